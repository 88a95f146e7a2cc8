CREATE TABLE t (a INT, b STRING) PARTITIONED BY (p INT);
INSERT INTO t VALUES (1, 'x', 1);

ALTER TABLE t ADD COLUMNS (c DOUBLE COMMENT 'new');
INSERT INTO t VALUES (2, 'y', 2.5, 2);
SELECT * FROM t;
--> 1 | x | NULL | 1
--> 2 | y | 2.5 | 2

-- As in Hive, rows that join an older partition show the new column only after a CASCADE.
INSERT INTO t VALUES (3, 'z', 3.5, 1);
--+ Partition {p=1} has older columns than its table
SELECT a, c FROM t WHERE p = 1;
--> 1 | NULL
--> 3 | NULL

ALTER TABLE t CHANGE a id BIGINT;
ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS;
DESCRIBE t PARTITION (p = 1);
--+ a | int
ALTER TABLE t CHANGE id id BIGINT CASCADE;
DESCRIBE t PARTITION (p = 1);
--+ id | bigint
SELECT max(c) FROM t WHERE p = 1;
--> 3.5
ALTER TABLE t CHANGE b b INT;
--! types incompatible with the existing columns in their respective positions: b
ALTER TABLE t CHANGE b c STRING;
--! Duplicate column name: c
ALTER TABLE t REPLACE COLUMNS (id STRING) CASCADE;
SELECT * FROM t WHERE p = 2;
--: t.id string | t.p int
--> 2 | 2

-- Each partition keeps the format that it was written in, also when rows are added to it.
ALTER TABLE t SET FILEFORMAT PARQUET;
INSERT INTO t PARTITION (p = 2) VALUES ('text');
INSERT INTO t PARTITION (p = 3) VALUES ('parquet');
INSERT INTO t PARTITION (p) SELECT 'mixed', CAST(rand() + 2 AS INT);
--! Partition {p=2} is stored in another format than its table
INSERT OVERWRITE TABLE t PARTITION (p = 1) VALUES ('now parquet');
SELECT * FROM t;
--> now parquet | 1
--> 2 | 2
--> text | 2
--> parquet | 3
DESCRIBE FORMATTED t PARTITION (p = 2);
--+ LazySimpleSerDe

ALTER TABLE t RENAME TO u;
SELECT DISTINCT regexp_extract(INPUT__FILE__NAME, '[^/]+/p=3', 0) FROM u WHERE p = 3;
--> u/p=3
CREATE TABLE t (n INT) STORED AS ORC;
ALTER TABLE u RENAME TO t;
--! new table tables_alter.t already exists

ALTER TABLE t ADD COLUMNS (m INT);
ALTER TABLE t CHANGE m m INT FIRST;
--! Reordering columns is not supported

ALTER TABLE t SET TBLPROPERTIES ('k' = 'v', 'api.key' = 'hunter2');
SHOW TBLPROPERTIES t ('api.key');
--> api.key | ***
ALTER TABLE t UNSET TBLPROPERTIES ('k');
ALTER TABLE t UNSET TBLPROPERTIES IF EXISTS ('k');
ALTER TABLE t UNSET TBLPROPERTIES ('k');
--! The following property k does not exist in t

--file moved/rows.csv
--| 7;seven
CREATE TABLE words (n INT, word STRING);
ALTER TABLE words SET LOCATION '${tmp}/moved';
ALTER TABLE words SET SERDEPROPERTIES ('field.delim' = '\;');
SELECT * FROM words;
--> 7 | seven

ALTER TABLE words DROP COLUMN n;
--! Only the last column of tables_alter.words can be dropped
ALTER TABLE words DROP COLUMN word;
ALTER TABLE words DROP COLUMN IF EXISTS word;
SELECT * FROM words;
--> 7
CREATE TABLE named STORED AS PARQUET AS SELECT 'gone' AS a, 2 AS b;
ALTER TABLE named DROP COLUMN a;
SELECT * FROM named;
--> 2

-- What was measured of a column that a partition did not have goes when it gets it.
CREATE TABLE late (a INT) PARTITIONED BY (p INT);
INSERT INTO late VALUES (1, 1);
ALTER TABLE late ADD COLUMNS (b INT);
INSERT INTO late VALUES (2, 20, 1);
ANALYZE TABLE late COMPUTE STATISTICS FOR COLUMNS;
ALTER TABLE late CHANGE b b INT CASCADE;
SELECT count(b) FROM late;
--> 1
