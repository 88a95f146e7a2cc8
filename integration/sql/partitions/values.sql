CREATE TABLE t (n INT) PARTITIONED BY (p STRING);
INSERT INTO t VALUES (1, '../../x'), (2, 'a b:c%'), (3, ''), (4, NULL), (5, 'Ünï'), (6, '..');
SHOW PARTITIONS t;
--> p=..
--> p=..%2F..%2Fx
--> p=__HIVE_DEFAULT_PARTITION__
--> p=a b%3Ac%25
--> p=Ünï
SELECT n FROM t WHERE p IN ('../../x', 'a b:c%', '..', 'ünï');
--> 1
--> 2
--> 6
SELECT n FROM t WHERE p = '__HIVE_DEFAULT_PARTITION__';
--> 3
--> 4

SET hive.exec.default.partition.name=unknown;
INSERT INTO t VALUES (7, NULL);
SELECT p FROM t WHERE n = 7;
--> unknown

SET hive.metastore.partition.name.whitelist.pattern=[a-z]*;
INSERT INTO t VALUES (8, 'fine'), (9, 'Not fine');
--! Partition value 'Not fine' contains a character not matched
RESET;
SET hive.exec.max.dynamic.partitions=2;
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
--! hive.exec.max.dynamic.partitions
SELECT count(*) FROM t;
--> 7
