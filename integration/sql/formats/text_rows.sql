-- Missing fields are NULL, extra ones are ignored, and a blank line is a row.
--file ragged/a.txt
--| a\tb\tc\td
--| only
--|
--| none\t\t
CREATE EXTERNAL TABLE ragged (x STRING, y STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
WITH SERDEPROPERTIES ('field.delim' = '9', 'serialization.null.format' = 'none') LOCATION '${tmp}/ragged';

SELECT concat('<', x, '>'), concat('<', y, '>') FROM ragged;
--> <a> | <b>
--> <only> | NULL
--> <> | NULL
--> NULL | <>

ALTER TABLE ragged SET SERDEPROPERTIES ('serialization.last.column.takes.rest' = 'true');
SELECT y FROM ragged WHERE x = 'a';
--> b\tc\td

-- Each level of nesting has its separator. A map keeps the first of equal keys, and no NULL key.
--file nested/a.txt
--| 1,\\N,3|a:1,a:2,b,\\N:4|x,7:8|1,hi
--| ||x|0,5
CREATE EXTERNAL TABLE nested (a ARRAY<INT>, m MAP<STRING,INT>, s STRUCT<name:STRING, more:ARRAY<INT>>, u UNIONTYPE<INT,STRING>)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':'
LOCATION '${tmp}/nested';

SELECT * FROM nested;
--> [1,null,3] | {"a":1,"b":null} | {"name":"x","more":[7,8]} | {1:"hi"}
--> [] | {} | {"name":"x","more":null} | {0:5}

-- The header and footer of every file are skipped.
--file report/1.txt
--| Sales
--| 1
--| 2
--| total
--file report/2.txt
--| Sales
--| total
CREATE EXTERNAL TABLE report (n INT) LOCATION '${tmp}/report'
TBLPROPERTIES ('skip.header.line.count' = '1', 'skip.footer.line.count' = '1');

SELECT count(*), sum(n) FROM report;
--> 2 | 3

-- A separator of several bytes.
--file wide/a.txt
--| 蜂，1
CREATE EXTERNAL TABLE wide (s STRING, n INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '，' LOCATION '${tmp}/wide';
SELECT * FROM wide;
--> 蜂 | 1
