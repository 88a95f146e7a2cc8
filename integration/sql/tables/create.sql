CREATE TABLE t (a INT, b STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' TBLPROPERTIES ('owner' = 'me');
CREATE TABLE IF NOT EXISTS t (other INT);
CREATE TABLE t (other INT);
--! AlreadyExistsException(message:Table hive.tables_create.t already exists)
INSERT INTO t VALUES (1, 'x'), (2, NULL);

-- LIKE copies the shape and the format, but neither rows nor properties.
CREATE TABLE twin LIKE t;
SELECT * FROM twin;
--: twin.a int | twin.b string
SHOW CREATE TABLE twin;
--+ 'field.delim'=','
--~ 'owner'

CREATE TABLE by_b PARTITIONED BY (b) STORED AS PARQUET AS SELECT b, a, a * 2 FROM t;
SELECT * FROM by_b;
--: by_b.a int | by_b._c2 int | by_b.b string
--> 1 | 2 | x
--> 2 | 4 | __HIVE_DEFAULT_PARTITION__
CREATE TABLE IF NOT EXISTS by_b AS SELECT 1 AS n;
SELECT count(*) FROM by_b;
--> 2

-- A query that fails leaves no table behind.
CREATE TABLE failed AS SELECT CAST(assert_true(a < 2) AS STRING) AS s FROM t;
--! ASSERT_TRUE
SHOW TABLES;
--> by_b
--> t
--> twin
SHOW TABLES LIKE 't_i%';
--> twin
SHOW TABLES 'by*|t';
--> by_b
--> t

CREATE TABLE nothing AS SELECT NULL AS n;
--! [Error 10305]
CREATE TABLE twice (a INT, A STRING);
--! [Error 10036]: Duplicate column name: a
CREATE TABLE both_ways (a INT) PARTITIONED BY (a INT);
--! [Error 10035]
CREATE TABLE listed (a INT) PARTITIONED BY (p ARRAY<INT>);
--! [Error 10126]
CREATE TABLE members (a ARRAY<STRUCT<x:INT,X:INT>>);
--! [Error 10423]
CREATE TABLE buckets (a INT) CLUSTERED BY (b) INTO 2 BUCKETS;
--! Invalid column reference 'b'
CREATE TABLE acid (a INT) TBLPROPERTIES ('transactional' = 'true');
--! Not supported by Skep: transactional (ACID) tables
CREATE TABLE remote (a INT) LOCATION 's3a://bucket/t';
--! Not supported by Skep: s3a:// locations

-- A name is never a path.
CREATE TABLE `a/b` AS SELECT 1 AS n;
SELECT INPUT__FILE__NAME FROM `a/b`;
--+ tables_create.db/a%2Fb/000000_0

SET hive.table.parameters.default=bucketing_version=1, tier=gold;
SET hive.default.fileformat.managed=parquet;
CREATE TABLE preset (a INT) TBLPROPERTIES ('tier' = 'tin');
SHOW CREATE TABLE preset;
--+ 'bucketing_version'='1'
--+ 'tier'='tin'
--+ ParquetHiveSerDe

DROP TABLE absent;
SET hive.exec.drop.ignorenonexistent=false;
DROP TABLE IF EXISTS absent;
DROP TABLE twins;
--! Table not found twins. Did you mean twin?
