CREATE TABLE t (n INT COMMENT 'count', m MAP<STRING,DECIMAL(4,1)>) PARTITIONED BY (p STRING)
CLUSTERED BY (n) SORTED BY (n DESC) INTO 2 BUCKETS STORED AS PARQUET;
INSERT INTO t SELECT 1, map('k', 1.5), 'a/b' UNION ALL SELECT 2, map('k', 2.5), 'c';
EXPORT TABLE t TO '${tmp}/all';
EXPORT TABLE t PARTITION (p = 'c') TO '${tmp}/all';
--! Target is not an empty directory
DROP TABLE t;

IMPORT FROM '${tmp}/all';
SELECT * FROM t;
--> 1 | {"k":1.5} | a/b
--> 2 | {"k":2.5} | c
SHOW CREATE TABLE t;
--+ `n` int COMMENT 'count'
--+ `n` DESC
IMPORT FROM '${tmp}/all';
--! [Error 10118]

IMPORT EXTERNAL TABLE part PARTITION (p = 'c') FROM '${tmp}/all';
SELECT n, INPUT__FILE__NAME LIKE '%/all/p=c/%' FROM part;
--> 2 | true

CREATE TABLE flat AS SELECT 3 AS n;
EXPORT TABLE flat TO '${tmp}/flat';
IMPORT FROM '${tmp}/flat';
--! [Error 10119]
IMPORT TABLE t FROM '${tmp}/flat';
--! Column Schema does not match
TRUNCATE TABLE flat;
IMPORT FROM '${tmp}/flat';
SELECT n FROM flat;
--> 3
