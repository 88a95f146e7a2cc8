--file in/a.txt
--| 1,x
--file in/b.txt
--| 2,y
--file in/_SUCCESS
--| 9,z
CREATE TABLE t (n INT, s STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH '${tmp}/in' INTO TABLE t;
LOAD DATA LOCAL INPATH 'file://${tmp}/in/a*' INTO TABLE t;
SELECT n, regexp_extract(INPUT__FILE__NAME, '[^/]*$', 0) FROM t;
--> 1 | a.txt
--> 1 | a_copy_1.txt
--> 2 | b.txt

-- A table's own file may replace all of its others, but cannot be added again.
LOAD DATA INPATH '${warehouse}/writes_load.db/t/b.txt' INTO TABLE t;
--! is already in the folder
LOAD DATA INPATH '${warehouse}/writes_load.db/t/b.txt' OVERWRITE INTO TABLE t;
SELECT * FROM t;
--> 2 | y

-- Without a value for it, a partition column comes from the files.
CREATE TABLE p (n INT) PARTITIONED BY (s STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH '${tmp}/i?/{a,b,*}.txt' INTO TABLE p;
SELECT * FROM p;
--> 1 | x
--> 2 | y

CREATE TABLE b (n INT, s STRING) CLUSTERED BY (n) INTO 2 BUCKETS ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
TBLPROPERTIES ('bucketing_version' = '1');
LOAD DATA LOCAL INPATH '${tmp}/in' INTO TABLE b;
SELECT n, regexp_extract(INPUT__FILE__NAME, '[^/]*$', 0) FROM b;
--> 2 | 000000_0
--> 1 | 000001_0

-- A file's name is no proof that its rows belong to that bucket.
--file named/000000_0
--| 3,z
LOAD DATA LOCAL INPATH '${tmp}/named' INTO TABLE b;
SELECT s FROM b WHERE n = 3;
--> z

CREATE TABLE columnar (n INT, s STRING) STORED AS PARQUET;
LOAD DATA LOCAL INPATH '${tmp}/in' OVERWRITE INTO TABLE columnar;
--! a.txt

-- Without LOCAL the files move.
LOAD DATA INPATH '${tmp}/in/a.txt' OVERWRITE INTO TABLE p PARTITION (s = 'y');
LOAD DATA INPATH '${tmp}/in/a.txt' OVERWRITE INTO TABLE p PARTITION (s = 'y');
--! No files matching path
SELECT * FROM p;
--> 1 | x
--> 1 | y
