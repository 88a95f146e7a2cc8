CREATE TABLE t (k STRING, n INT) SKEWED BY (k) ON ('hot') STORED AS DIRECTORIES STORED AS ORC;
INSERT INTO t VALUES ('hot', 1), ('cold', 2);
INSERT OVERWRITE TABLE t SELECT k, n * 10 FROM t;
INSERT INTO t VALUES ('hot', 3), ('warm', 4);
ALTER TABLE t CONCATENATE;
SELECT n, regexp_extract(INPUT__FILE__NAME, '/t/(.*)', 1) FROM t;
--> 10 | k=hot/000000_0
--> 3 | k=hot/000000_0
--> 20 | HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME/000000_0
--> 4 | HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME/000000_0

-- Rows that were filed under the old values are still found.
ALTER TABLE t SKEWED BY (k) ON ('hot', 'warm') STORED AS DIRECTORIES;
INSERT INTO t VALUES ('warm', 5);
SELECT n FROM t WHERE k = 'warm';
--> 4
--> 5

-- Likewise under an old number of buckets.
CREATE TABLE b (n INT) CLUSTERED BY (n) INTO 2 BUCKETS TBLPROPERTIES ('bucketing_version' = '1');
INSERT INTO b VALUES (2), (3);
ALTER TABLE b CLUSTERED BY (n) INTO 4 BUCKETS;
INSERT INTO b VALUES (3);
SELECT count(*) FROM b WHERE n = 3;
--> 2
