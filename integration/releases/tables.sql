CREATE DATABASE shop COMMENT 'kept since the first release' WITH DBPROPERTIES ('tier' = 'gold');
CREATE TABLE shop.items (
  id INT NOT NULL,
  price DECIMAL(6, 2) DEFAULT 1.5 COMMENT 'net',
  tags MAP<STRING, ARRAY<STRUCT<since: DATE>>>,
  PRIMARY KEY (id) DISABLE)
CLUSTERED BY (id) SORTED BY (id) INTO 2 BUCKETS STORED AS PARQUET;
INSERT INTO shop.items (id) VALUES (1), (2);
CREATE TABLE shop.sales (item INT) PARTITIONED BY (day DATE, place STRING) SKEWED BY (item) ON (1) STORED AS DIRECTORIES;
INSERT INTO shop.sales VALUES (1, '2024-01-31', 'a/b'), (2, '2024-01-31', NULL);
ALTER TABLE shop.sales SET FILEFORMAT ORC;
INSERT INTO shop.sales VALUES (1, '2024-02-01', 'Köln');
ANALYZE TABLE shop.sales COMPUTE STATISTICS FOR COLUMNS;
CREATE VIEW shop.takings AS SELECT day, place, price FROM shop.sales JOIN shop.items ON item = id;
