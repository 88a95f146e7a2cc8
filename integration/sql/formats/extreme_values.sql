-- What the Python tests cannot pass through Arrow: all of TIMESTAMP's range, CHAR, unions and NaN.
CREATE TABLE source (t TIMESTAMP, d DATE, c CHAR(3), x DOUBLE);
INSERT INTO source VALUES
  ('0001-01-01 00:00:00.000000001', '0001-01-01', 'é', 'NaN'),
  ('1582-10-10 12:00:00', '1582-10-10', 'abc', '-0.0'),
  ('1969-12-31 23:59:59.5', '1969-12-31', '', '-Infinity'),
  ('2024-03-10 02:30:00', NULL, NULL, NULL),
  ('9999-12-31 23:59:59.999999999', '9999-12-31', 'a b', 1);

-- The zone has no bearing on what is stored, even for a time that it skips.
SET hive.local.time.zone=America/New_York;
CREATE TABLE a STORED AS PARQUET AS SELECT * FROM source;
CREATE TABLE b STORED AS ORC AS SELECT *, create_union(if(x = 1, 0, 1), d, array(c)) AS u FROM a;
CREATE TABLE c STORED AS RCFILE AS SELECT * FROM b;
CREATE TABLE d ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe' STORED AS SEQUENCEFILE AS SELECT * FROM c;
SET hive.local.time.zone=Asia/Kolkata;

SELECT t, d, length(c), x, u FROM d ORDER BY t;
--> 0001-01-01 00:00:00.000000001 | 0001-01-01 | 1 | NaN | {1:["é  "]}
--> 1582-10-10 12:00:00 | 1582-10-10 | 3 | -0.0 | {1:["abc"]}
--> 1969-12-31 23:59:59.5 | 1969-12-31 | 0 | -Infinity | {1:["   "]}
--> 2024-03-10 02:30:00 | NULL | NULL | NULL | {1:[null]}
--> 9999-12-31 23:59:59.999999999 | 9999-12-31 | 3 | 1.0 | {0:"9999-12-31"}

SELECT count(*) FROM a JOIN b ON a.t = b.t JOIN source ON source.t = a.t;
--> 5

CREATE TABLE e STORED AS PARQUET AS SELECT u FROM b;
--! in Parquet files
