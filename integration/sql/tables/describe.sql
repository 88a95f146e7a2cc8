CREATE TABLE t (a INT COMMENT 'it\'s a', s STRUCT<x:INT,y:MAP<STRING,ARRAY<DATE>>>)
COMMENT 'two\nlines' PARTITIONED BY (day STRING COMMENT 'ISO')
CLUSTERED BY (a) SORTED BY (a DESC) INTO 4 BUCKETS SKEWED BY (a) ON (1, 2)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t';

DESCRIBE t;
--: col_name string | data_type string | comment string
--> a | int | it's a
--> s | struct<x:int,y:map<string,array<date>>> |
--> day | string | ISO
-->  | NULL | NULL
--> # Partition Information | NULL | NULL
--> # col_name | data_type | comment
--> day | string | ISO

DESCRIBE t s;
--> x | int | from deserializer
--> y | map<string,array<date>> | from deserializer
DESCRIBE t s.y.$value$.$elem$;
--> $elem$ | date | from deserializer

DESCRIBE FORMATTED t;
--+ # Detailed Table Information | NULL | NULL
--+ Table Type:          | MANAGED_TABLE
--+ Sort Columns:        | [Order(col:a, order:0)]
--+ Skewed Values:       | [[1], [2]]
DESCRIBE EXTENDED t;
--+ Detailed Table Information | Table(tableName:t, dbName:tables_describe, owner:tester

SHOW COLUMNS IN t;
--> a
--> s
--> day
SHOW TABLE EXTENDED LIKE 't';
--+ partitionColumns:struct partition_columns { string day}
DESCRIBE t PARTITION (day = 'never');
--! [Error 10006]: Partition not found {day=never}
DESCRIBE tables_describe.absent;
--! [Error 10001]: Table not found tables_describe.absent
DESCRIBE FUNCTION absent;
--> Function 'absent' does not exist.
SHOW FUNCTIONS LIKE 'xpath_s%';
--> xpath_short
--> xpath_string
EXPLAIN DROP TABLE t;
--+ Drop Table
SHOW TABLES;
--> t
