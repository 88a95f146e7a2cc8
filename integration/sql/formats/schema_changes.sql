CREATE EXTERNAL TABLE in_parquet (n INT, price DECIMAL(6,2), x FLOAT, s STRUCT<a:INT, b:INT>) STORED AS PARQUET LOCATION '${tmp}/parquet';
CREATE EXTERNAL TABLE in_orc (n INT, price DECIMAL(6,2), x FLOAT, s STRUCT<a:INT, b:INT>) STORED AS ORC LOCATION '${tmp}/orc';
FROM (SELECT 300, 1.50, 0.1, named_struct('a', 1, 'b', 2) UNION ALL SELECT 7, 20, NULL, named_struct('a', 3, 'b', 4)) source
INSERT INTO in_parquet SELECT * INSERT INTO in_orc SELECT *;

-- Parquet matches by name. A number that does not fit is NULL.
CREATE EXTERNAL TABLE by_name (s STRUCT<b:BIGINT, c:INT>, PRICE INT, n TINYINT, renamed FLOAT) STORED AS PARQUET LOCATION '${tmp}/parquet';
SELECT * FROM by_name;
--> {"b":2,"c":null} | NULL | NULL | NULL
--> {"b":4,"c":null} | 20 | 7 | NULL

SELECT count(*) FROM by_name WHERE n IS NULL;
--> 1

ALTER TABLE by_name SET TBLPROPERTIES ('parquet.column.index.access' = 'true');
SELECT s FROM by_name;
--! column s: the file holds int, which cannot be read as struct<b:bigint,c:int>

-- ORC matches columns by position, and the fields of structs by name.
CREATE EXTERNAL TABLE by_position (m TINYINT, cost STRING, y STRING, t STRUCT<b:STRING>, added INT) STORED AS ORC LOCATION '${tmp}/orc';
SELECT * FROM by_position;
--> NULL | 1.5 | 0.10000000149011612 | {"b":"2"} | NULL
--> 7 | 20 | NULL | {"b":"4"} | NULL

-- A partition is read in its own format and types, and then converted.
CREATE TABLE mixed (n DOUBLE) PARTITIONED BY (p INT);
INSERT INTO mixed PARTITION (p = 1) VALUES (1e10);
ALTER TABLE mixed SET FILEFORMAT RCFILE;
INSERT INTO mixed PARTITION (p = 2) VALUES (2);
ALTER TABLE mixed CHANGE n n STRING;
ALTER TABLE mixed ADD COLUMNS (added INT);

SELECT * FROM mixed;
--> 1.0E10 | NULL | 1
--> 2.0 | NULL | 2

-- A file of another format is named, with what it is.
CREATE EXTERNAL TABLE mistaken (line STRING) LOCATION '${tmp}/orc';
SELECT * FROM mistaken;
--! it is ORC, but the table is stored as TEXTFILE

CREATE TABLE loaded (n INT) STORED AS ORC;
LOAD DATA LOCAL INPATH '${tmp}/parquet' INTO TABLE loaded;
--! it is PARQUET, but the table is stored as ORC
