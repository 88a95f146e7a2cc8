CREATE TABLE t (n INT) PARTITIONED BY (day INT, hour INT);
INSERT INTO t VALUES (1, 1, 1), (2, 1, 2), (3, 2, 1);

ALTER TABLE t PARTITION (day = 2, hour = 1) RENAME TO PARTITION (day = 3, hour = 0);
SELECT n, regexp_extract(INPUT__FILE__NAME, 'day=.*/', 0) FROM t WHERE day > 1;
--> 3 | day=3/hour=0/
ALTER TABLE t PARTITION (day = 1, hour = 1) RENAME TO PARTITION (day = 1, hour = 2);
--! Partition already exists

CREATE TABLE archive LIKE t;
ALTER TABLE archive EXCHANGE PARTITION (day = 1) WITH TABLE t;
DROP TABLE t;
SELECT * FROM archive;
--> 1 | 1 | 1
--> 2 | 1 | 2

CREATE TABLE t LIKE archive;
INSERT INTO t VALUES (4, 1, 3);
ALTER TABLE archive EXCHANGE PARTITION (day = 1) WITH TABLE t;
--! [Error 10118]
ALTER TABLE archive EXCHANGE PARTITION (hour = 3) WITH TABLE t;
--! [Error 10234]
ALTER TABLE t ADD COLUMNS (m INT);
ALTER TABLE archive EXCHANGE PARTITION (day = 1, hour = 3) WITH TABLE t;
--! [Error 10235]
