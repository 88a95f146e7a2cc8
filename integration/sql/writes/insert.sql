CREATE TABLE t (n INT);
INSERT INTO t VALUES (1);
INSERT INTO t VALUES (2);
--+ Loading data to table writes_insert.t
--+ Table writes_insert.t stats: [numFiles=2, numRows=2, totalSize=4]
SELECT n, regexp_extract(INPUT__FILE__NAME, '[^/]*$', 0) FROM t;
--> 1 | 000000_0
--> 2 | 000000_0_copy_1

INSERT OVERWRITE TABLE t SELECT a.n * 10 + b.n FROM t a, t b WHERE a.n < b.n;
SELECT n FROM t;
--> 12

-- A dynamic overwrite replaces only the partitions that get rows; a static one needs no rows.
CREATE TABLE p (n INT) PARTITIONED BY (k INT);
INSERT INTO p VALUES (1, 1), (2, 2), (3, 3);
INSERT OVERWRITE TABLE p PARTITION (k) VALUES (20, 2);
INSERT OVERWRITE TABLE p PARTITION (k = 3) SELECT n FROM t WHERE false;
INSERT OVERWRITE TABLE p PARTITION (k = 1) IF NOT EXISTS SELECT 99;
SELECT * FROM p;
--> 1 | 1
--> 20 | 2

-- One target that fails keeps all of them as they were.
FROM p
INSERT OVERWRITE TABLE t SELECT n
INSERT OVERWRITE DIRECTORY '${tmp}/out' SELECT n
INSERT INTO p PARTITION (k = 4) SELECT n WHERE assert_true(n < 20) IS NULL;
--! ASSERT_TRUE
SELECT n FROM t UNION ALL SELECT count(*) FROM p;
--> 12
--> 2

FROM p INSERT INTO t SELECT n WHERE k = 1 INSERT INTO t SELECT n WHERE k = 2;
SELECT count(*) FROM t;
--> 3

TRUNCATE TABLE p PARTITION (k = 1);
SELECT * FROM p;
--> 20 | 2
TRUNCATE TABLE p;
SELECT count(*) FROM p;
--> 0
SHOW PARTITIONS p;
--> k=1
--> k=2
--> k=3

ALTER TABLE t SET TBLPROPERTIES ('immutable' = 'true');
INSERT INTO t VALUES (1);
--! non-empty immutable table
INSERT OVERWRITE TABLE t VALUES (1);
