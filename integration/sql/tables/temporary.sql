CREATE TABLE t AS SELECT 'lasting' AS kind;
CREATE TEMPORARY TABLE t AS SELECT 'temporary' AS kind;
SELECT kind FROM t;
--> temporary
SHOW TABLES;
--> t

CREATE VIEW v AS SELECT * FROM t;
--! View definition references temporary table

CREATE TEMPORARY TABLE days (n INT) PARTITIONED BY (day INT);
CREATE TABLE copy (kind STRING);
FROM t INSERT INTO days PARTITION (day = 1) SELECT length(kind) INSERT INTO copy SELECT kind;
ALTER TABLE days RENAME TO renamed;
SELECT * FROM renamed, copy;
--> 9 | 1 | temporary

DROP TABLE t;
SELECT kind FROM t;
--> lasting
