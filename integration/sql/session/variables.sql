SET hivevar:table=t;
SET hivevar:name_1=n;
SET day = 2024-01-31;
SET hivevar:which=1;
CREATE TABLE ${hivevar:table} AS SELECT '${hiveconf:day}' AS ${name_${which}};
SELECT n FROM ${table};
--> 2024-01-31
SET day;
--: set string
--> day=2024-01-31
SET;
--+ hivevar:table=t

SELECT '${hivevar:absent}', '${env:PATH}';
--> ${hivevar:absent} | ${env:PATH}
--+ WARN  : The variable ${hivevar:absent} is not defined

SET hive.variable.substitute=false;
SET hivevar:loop=${loop}x;
SELECT '${table}';
--> ${table}
RESET hive.variable.substitute;
SELECT '${loop}';
--! does a variable name itself?

SET hive.map.agr=false;
--+ hive.map.agr is not a setting, so it has no effect; did you mean hive.map.aggr?
SET tez.queue.name=etl;
--~ WARN
SET hive.map.aggr=maybe;
--! expects true or false
SET hive.local.time.zone=Mars/Olympus;
--! unknown zone
SET skep.trash.retention=0;
--! Cannot modify skep.trash.retention at runtime

RESET;
SET day;
--> day is undefined

--file script.py
--| pass
ADD FILE ${tmp}/script.py;
LIST FILES;
--> file:${tmp}/script.py
DELETE FILES;
LIST FILES;
ADD JAR ${tmp}/udf.jar;
--! Skep runs no Java

CREATE TEMPORARY MACRO twice(x INT) x * 2;
SELECT twice(4);
--> 8
DROP TEMPORARY MACRO twice;
SELECT twice(4);
--! Invalid function twice
