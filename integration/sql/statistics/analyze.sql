CREATE TABLE t (n INT, s STRING, b BOOLEAN, x DOUBLE, l ARRAY<INT>) PARTITIONED BY (p INT);
INSERT INTO t (n, s, b, x, p) VALUES (1, 'a', true, 0.5, 1), (5, 'abc', false, 'NaN', 1), (NULL, 'abc', true, 2, NULL);
DESCRIBE FORMATTED t PARTITION (p = 1);
--+ numRows              | 2

-- A small write measures its columns, and adds that to what is known.
CREATE TABLE flat AS SELECT CAST(NULL AS INT) AS n;
INSERT INTO flat VALUES (4), (6);
INSERT INTO flat VALUES (7), (NULL);
DESCRIBE FORMATTED flat n;
--+ min | 4
--+ max | 7
--+ num_nulls | 2
--+ distinct_count | 3
SET hive.stats.column.autogather=false;
INSERT INTO flat VALUES (1);
SELECT min(n), count(n) FROM flat;
--> 1 | 4
INSERT OVERWRITE TABLE t SELECT * FROM t;
DESCRIBE FORMATTED t n;
--~ max | 5

SET hive.mapred.mode=strict;
ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS;
RESET;
DESCRIBE FORMATTED t PARTITION (p = 1) n;
--+ min | 1
--+ max | 5
--+ distinct_count | 2
DESCRIBE FORMATTED t n;
--+ num_nulls | 1
DESCRIBE FORMATTED t s;
--+ max_col_len | 3
DESCRIBE FORMATTED t b;
--+ num_trues | 2
--+ num_falses | 1
SELECT min(n), max(n), count(n), min(x), max(x) FROM t;
--> 1 | 5 | 2 | 0.5 | NaN

-- No answer comes from statistics that a write, an ALTER or a declaration has made untrue.
INSERT INTO t (n, p) VALUES (-10, 1);
SELECT min(n), count(*) FROM t;
--> -10 | 4
ANALYZE TABLE t PARTITION (p = 1) COMPUTE STATISTICS FOR COLUMNS n;
ALTER TABLE t PARTITION (p = 1) UPDATE STATISTICS SET ('numRows' = '1000');
SELECT count(*) FROM t WHERE p = 1;
--> 3
ALTER TABLE t CHANGE n n DECIMAL(5, 2);
SELECT min(n) FROM t WHERE p = 1;
--> -10.00
ALTER TABLE t SET TBLPROPERTIES ('skip.header.line.count' = '1');
SELECT count(*) FROM t WHERE p = 1;
--> 1

ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS l;
--! need a primitive type
ANALYZE TABLE t PARTITION (p = 7) COMPUTE STATISTICS;
--! Partition not found {p=7}
