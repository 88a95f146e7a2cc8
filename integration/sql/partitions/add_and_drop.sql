CREATE TABLE t (n INT) PARTITIONED BY (day DATE, hour INT);
ALTER TABLE t ADD PARTITION (day = '2024-01-01', hour = '09') PARTITION (hour = 10, day = '2024-01-01');
ALTER TABLE t ADD IF NOT EXISTS PARTITION (day = '2024-01-01', hour = 9) PARTITION (day = '2024-01-02', hour = 0);
INSERT INTO t VALUES (1, '2024-01-02', NULL);
SHOW PARTITIONS t;
--: partition string
--> day=2024-01-01/hour=10
--> day=2024-01-01/hour=9
--> day=2024-01-02/hour=0
--> day=2024-01-02/hour=__HIVE_DEFAULT_PARTITION__
SHOW PARTITIONS t WHERE hour < 10 ORDER BY hour DESC LIMIT 1;
--> day=2024-01-01/hour=9
SHOW PARTITIONS t PARTITION (day = '2024-01-02') WHERE hour = '__HIVE_DEFAULT_PARTITION__';
--> day=2024-01-02/hour=__HIVE_DEFAULT_PARTITION__

-- One partition that exists fails the whole statement.
ALTER TABLE t ADD PARTITION (day = '2024-01-03', hour = 0) PARTITION (day = '2024-01-02', hour = 0);
--! Partition already exists: {day=2024-01-02, hour=0}
SHOW PARTITIONS t PARTITION (day = '2024-01-03');
ALTER TABLE t ADD PARTITION (day = '2024-01-03');
--! hour has no value
ALTER TABLE t ADD PARTITION (day = 'today', hour = 1);
--! [Error 10248]

-- Values are compared as their type, so 10 is not below 9; and an empty value is not the default partition.
ALTER TABLE t DROP PARTITION (hour <= 9, day < '2024-01-02'), PARTITION (hour = 0);
ALTER TABLE t DROP IF EXISTS PARTITION (hour = '');
SHOW PARTITIONS t;
--> day=2024-01-01/hour=10
--> day=2024-01-02/hour=__HIVE_DEFAULT_PARTITION__
ALTER TABLE t DROP PARTITION (hour = '__HIVE_DEFAULT_PARTITION__');
ALTER TABLE t DROP PARTITION (n = 1);
--! it is not a partition column
MSCK REPAIR TABLE t;
SHOW PARTITIONS t;
--> day=2024-01-01/hour=10

--file elsewhere/rows
--| 5
ALTER TABLE t ADD PARTITION (day = '2024-02-01', hour = 1) LOCATION '${tmp}/elsewhere';
INSERT INTO t PARTITION (day = '2024-02-01', hour = 1) VALUES (6);
SELECT n, INPUT__FILE__NAME LIKE '%/elsewhere/%' FROM t;
--> 5 | true
--> 6 | true

ALTER TABLE t PARTITION COLUMN (day INT);
--! 2024-01-01
ALTER TABLE t PARTITION COLUMN (hour STRING);
SELECT DISTINCT hour FROM t;
--: hour string
--> 1
