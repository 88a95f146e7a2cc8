CREATE TABLE t (n INT, s STRING) STORED AS ORC;
INSERT INTO t VALUES (1, 'a');
INSERT INTO t VALUES (2, 'b');
INSERT INTO t VALUES (3, NULL);

SET hive.exec.mode.local.auto=false;
SET hive.input.format=org.apache.hadoop.hive.ql.io.HiveInputFormat;
CREATE TABLE merged AS SELECT * FROM t WHERE n > 0;
--+ Merged 3 small files into 1
SET hive.merge.mapfiles=false;
CREATE TABLE unmerged AS SELECT * FROM t WHERE n > 0;
SELECT count(DISTINCT INPUT__FILE__NAME), count(*), count(s) FROM merged;
--> 1 | 3 | 2
SELECT count(DISTINCT INPUT__FILE__NAME) FROM unmerged;
--> 3

ALTER TABLE t CONCATENATE;
SELECT count(DISTINCT INPUT__FILE__NAME), sum(n), max(s) FROM t;
--> 1 | 6 | b
ALTER TABLE unmerged CONCATENATE;
--! they take ORC, RCFILE and PARQUET

TRUNCATE TABLE t COLUMNS (s);
SELECT sum(n), count(s) FROM t;
--> 6 | 0
