--file logs/day=a%2Fb/hour=01/rows
--| 1
--file logs/DAY=c/hour=2/rows
--| 2
--file logs/_SUCCESS
--|
--file logs/day=c/.staging/rows
--| 9
CREATE EXTERNAL TABLE logs (n INT) PARTITIONED BY (day STRING, hour INT) LOCATION '${tmp}/logs';
MSCK TABLE logs;
--+ Partitions not in metastore: logs:day=a%2Fb/hour=1 logs:day=c/hour=2
SELECT * FROM logs;
MSCK REPAIR TABLE logs;
SELECT * FROM logs;
--> 1 | a/b | 1
--> 2 | c | 2

--file logs/day=d/hour=noon/rows
--| 3
--file logs/day=d/hour=4/rows
--| 4
ALTER TABLE logs RECOVER PARTITIONS;
--! hour=noon is not a partition's folder
SET hive.msck.path.validation=skip;
ALTER TABLE logs PARTITION (day = 'c', hour = 2) SET LOCATION '${tmp}/gone';
MSCK REPAIR TABLE logs SYNC PARTITIONS;
--+ WARN
SHOW PARTITIONS logs;
--> day=a%2Fb/hour=1
--> day=d/hour=4
