-- A value that does not parse is NULL, and the log says how many there were and where the first is.
--file values.txt
--| 1,1.5,2.675,true,2024-02-29,2024-01-02 03:04:05.5,AQI=
--|  2, 2.5 , 3 ,TRUE,2023-02-29,2024-01-02,not base64!
--| 3.9,1e3,123456,yes,,noon,
--| 128,NaN,-.005,\\N,\\N,\\N,\\N
CREATE EXTERNAL TABLE t (n TINYINT, x DOUBLE, d DECIMAL(5,2), b BOOLEAN, day DATE, at TIMESTAMP, raw BINARY)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${tmp}';

SELECT n, x, d, b, day, at, hex(raw) FROM t;
--> 1 | 1.5 | 2.68 | true | 2024-02-29 | 2024-01-02 03:04:05.5 | 0102
--> NULL | 2.5 | 3.00 | true | NULL | 2024-01-02 00:00:00 | 6E6F742062617365363421
--> 3 | 1000.0 | NULL | NULL | NULL | NULL | 
--> NULL | NaN | -0.01 | NULL | NULL | NULL | NULL

SELECT sum(n) FROM t;
--> 4
--+ 2 values of formats_text_values.t.n did not parse and read as NULL; the first is in ${tmp}/values.txt at offset 55

SELECT BLOCK__OFFSET__INSIDE__FILE FROM t WHERE n = 1 OR x = 2.5;
--> 0
--> 55

--file times/a.txt
--| 31/12/2023 23.59,t
--| 86400000,0
--| 2024-01-02 03:04:05,false
CREATE EXTERNAL TABLE times (at TIMESTAMP, b BOOLEAN) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${tmp}/times'
TBLPROPERTIES ('timestamp.formats' = 'dd/MM/yyyy HH.mm,millis', 'hive.lazysimple.extended_boolean_literal' = 'true');

SELECT * FROM times;
--> 2023-12-31 23:59:00 | true
--> 1970-01-02 00:00:00 | false
--> 2024-01-02 03:04:05 | false
