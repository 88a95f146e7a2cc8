CREATE TABLE t (n INT, day STRING);
INSERT INTO t VALUES (1, 'a'), (2, 'b');
CREATE VIEW v (twice COMMENT 'doubled', day) PARTITIONED ON (day) AS SELECT n * 2, day FROM t;
CREATE VIEW IF NOT EXISTS v AS SELECT 1 AS other;
ALTER VIEW v ADD PARTITION (day = 'a');
SHOW PARTITIONS v;
--> day=a
SHOW VIEWS;
--> v
SHOW CREATE TABLE v;
--> CREATE VIEW `v` (`twice` COMMENT 'doubled', `day`) PARTITIONED ON (`day`) AS SELECT n * 2, day FROM t

-- A view's names belong to the database in which it was made.
USE default;
SELECT * FROM views_definitions.v;
--> 2 | a
--> 4 | b
USE views_definitions;

CREATE OR REPLACE VIEW v AS SELECT n FROM t;
--! [Error 10217]
ALTER VIEW v DROP PARTITION (day = 'a');
CREATE OR REPLACE VIEW v AS SELECT n FROM t;
CREATE VIEW w AS SELECT max(n) AS n FROM v;
ALTER VIEW v AS SELECT n FROM w;
--! Recursive view views_definitions.v
ALTER VIEW w RENAME TO top;
SELECT * FROM top;
--> 2

CREATE OR REPLACE VIEW t AS SELECT 1 AS n;
--! [Error 10218]
ALTER TABLE v ADD COLUMNS (m INT);
--! [Error 10131]
DROP TABLE v;
--! Cannot drop a view with DROP TABLE
DROP VIEW IF EXISTS t;
SELECT count(*) FROM t;
--> 2
