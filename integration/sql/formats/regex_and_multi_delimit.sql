--file log/a.log
--| GET /hive 200 1.5
--| post /comb 404
--| no match
CREATE EXTERNAL TABLE log (method STRING, path STRING, status INT, seconds DECIMAL(3,1))
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
WITH SERDEPROPERTIES ('input.regex' = '(GET|POST) (?=/)(\\S+) (\\d{3})(?: (.*))?', 'input.regex.case.insensitive' = 'true')
LOCATION '${tmp}/log';

SELECT * FROM log;
--> GET | /hive | 200 | 1.5
--> post | /comb | 404 | NULL
--> NULL | NULL | NULL | NULL

INSERT INTO log SELECT * FROM log;
--! writing rows with org.apache.hadoop.hive.serde2.RegexSerDe

--file parts/a.txt
--| a|b||1||x
--| ||2
CREATE EXTERNAL TABLE parts (s STRING, n INT) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.MultiDelimitSerDe'
WITH SERDEPROPERTIES ('field.delim' = '||') LOCATION '${tmp}/parts';

SELECT length(s), n FROM parts;
--> 3 | 1
--> 0 | 2

INSERT INTO parts VALUES ('a|', 3);
--! a value of the column s holds

CREATE TABLE odd (s STRING) ROW FORMAT SERDE 'com.example.HomeMadeSerDe';
--! the SerDe com.example.HomeMadeSerDe
