--file out/old/rows
--| stale
INSERT OVERWRITE DIRECTORY '${tmp}/out' ROW FORMAT DELIMITED FIELDS TERMINATED BY ';' SELECT 1, 'a';
CREATE EXTERNAL TABLE lines (line STRING) LOCATION '${tmp}/out';
SELECT line FROM lines;
--> 1;a
INSERT OVERWRITE DIRECTORY '${tmp}/out' SELECT concat(line, ';b') FROM lines;

CREATE TABLE managed (n INT);
INSERT OVERWRITE DIRECTORY '${warehouse}/writes_directories.db/managed' SELECT 1;
--! it holds the table writes_directories.managed
INSERT OVERWRITE DIRECTORY '${tmp}' SELECT 1;
--! it holds the table writes_directories.lines
INSERT OVERWRITE DIRECTORY '${tmp}/..' SELECT 1;
--! a folder given to --allow-path
INSERT OVERWRITE DIRECTORY '${warehouse}' SELECT 1;
--! the warehouse
INSERT OVERWRITE DIRECTORY '${warehouse}/writes_directories.db' SELECT 1;
--! it holds the database writes_directories
INSERT OVERWRITE DIRECTORY '${warehouse}/../metastore' SELECT 1;
--! belongs to the server
INSERT OVERWRITE LOCAL DIRECTORY '${tmp}/../../outside' SELECT 1;
--! --allow-path

-- A table that lies around another can neither overwrite it nor take it along when it is dropped.
CREATE TABLE around (line STRING) LOCATION '${tmp}';
INSERT OVERWRITE TABLE around VALUES ('x');
--! it holds the table writes_directories.lines
TRUNCATE TABLE around;
--! it holds the table writes_directories.lines
DROP TABLE around;
--+ stay where they are
SELECT line FROM lines;
--> 1;a;b
