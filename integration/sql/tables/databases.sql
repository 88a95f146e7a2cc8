CREATE DATABASE tables_databases_b COMMENT 'second' LOCATION '${tmp}/b' WITH DBPROPERTIES ('team' = 'sales');
CREATE DATABASE IF NOT EXISTS tables_databases_b COMMENT 'ignored';
CREATE DATABASE tables_databases_b;
--! Database tables_databases_b already exists

SHOW DATABASES LIKE 'tables_databases%';
--: database_name string
--> tables_databases
--> tables_databases_b

ALTER DATABASE tables_databases_b SET DBPROPERTIES ('tier' = '2');
ALTER DATABASE tables_databases_b SET OWNER USER ann;
DESCRIBE DATABASE EXTENDED tables_databases_b;
--> tables_databases_b | second | file:${tmp}/b |  | ann | USER |  |  | {team=sales, tier=2}

-- Managed tables go to the managed location, and external ones to the other.
ALTER DATABASE tables_databases_b SET MANAGEDLOCATION '${tmp}/managed';
CREATE TABLE tables_databases_b.m AS SELECT 1 AS n;
CREATE EXTERNAL TABLE tables_databases_b.e AS SELECT 2 AS n;
SELECT INPUT__FILE__NAME FROM tables_databases_b.m;
--+ ${tmp}/managed/m/000000_0

DROP DATABASE tables_databases_b;
--! Database tables_databases_b is not empty. One or more tables exist.

-- An external table's files outlive its database.
DROP DATABASE tables_databases_b CASCADE;
CREATE EXTERNAL TABLE survivor (n INT) LOCATION '${tmp}/b/e';
CREATE EXTERNAL TABLE casualty (n INT) LOCATION '${tmp}/managed/m';
SELECT n FROM survivor UNION ALL SELECT n FROM casualty;
--> 2

DROP DATABASE IF EXISTS tables_databases_b;
DROP DATABASE tables_databases_b;
--! [Error 10072]: Database does not exist: tables_databases_b
USE tables_database;
--! Did you mean tables_databases?
DROP DATABASE default;
--! Can not drop default database
CREATE DATABASE `..`;
--! is not a valid object name
