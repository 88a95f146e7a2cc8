--file in/a.txt
--| 1
CREATE EXTERNAL TABLE e (n INT) LOCATION '${tmp}/in';
ANALYZE TABLE e COMPUTE STATISTICS;

-- A file that another tool drops in is seen at once, whatever the statistics say.
--file in/b.txt
--| 2
SELECT count(*), sum(n) FROM e;
--> 2 | 3

TRUNCATE TABLE e;
--! [Error 10146]: Cannot truncate non-managed table e
DROP TABLE e;
CREATE EXTERNAL TABLE e (n INT) LOCATION '${tmp}/in' TBLPROPERTIES ('external.table.purge' = 'true');
SELECT count(*) FROM e;
--> 2
DROP TABLE e;
CREATE EXTERNAL TABLE e (n INT) LOCATION '${tmp}/in';
SELECT count(*) FROM e;
--> 0

-- A renamed external table keeps its folder, and a new table of the old name does not take it.
CREATE EXTERNAL TABLE first AS SELECT 1 AS n;
ALTER TABLE first RENAME TO second;
CREATE TABLE first AS SELECT 2 AS n;
DROP TABLE first;
SELECT n FROM second;
--> 1

CREATE TABLE adopted AS SELECT 3 AS n;
ALTER TABLE adopted SET TBLPROPERTIES ('EXTERNAL' = 'TRUE');
SHOW TABLES WHERE `table_type` = 'MANAGED_TABLE';
