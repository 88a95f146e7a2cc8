CREATE TABLE pets (name STRING, kind STRING, age INT);
INSERT INTO pets VALUES ('rex', 'dog', 7), ('tom', 'cat', 3), ('kit', 'cat', 1), ('bo', 'dog', NULL), ('eel', NULL, 3);

WITH old AS (SELECT * FROM cats WHERE years > 1), cats (cat, years) AS (SELECT name, age FROM pets WHERE kind = 'cat') SELECT old.cat, cats.cat FROM old, cats;
--> tom | kit
--> tom | tom

-- In its own text, a CTE's name means the table.
WITH pets AS (SELECT max(age) AS age FROM pets) SELECT * FROM pets;
--> 7

-- A CTE has the same rows wherever it is read.
WITH r AS (SELECT name, rand() AS x FROM pets) SELECT count(*) FROM r a JOIN r b ON a.x = b.x;
--> 5

WITH loop AS (SELECT * FROM loop) SELECT * FROM loop;
--! SemanticException [Error 10001]: Line 1:28 Table not found 'loop': a CTE cannot read itself

-- A view sees no CTE of its reader, and keeps its columns when the table gains one.
CREATE VIEW dogs AS SELECT * FROM pets WHERE kind = 'dog';
CREATE VIEW swapped (kind, name) AS SELECT name, kind FROM pets;
ALTER TABLE pets ADD COLUMNS (weight INT);
WITH pets AS (SELECT 1) SELECT * FROM dogs;
--> bo | dog | NULL
--> rex | dog | 7

SELECT kind FROM swapped WHERE name = 'cat';
--> kit
--> tom

CREATE TABLE pair (a INT, b INT);
CREATE VIEW of_pair (x, y, z) AS SELECT *, b + 1 FROM pair;
ALTER TABLE pair REPLACE COLUMNS (c INT, b INT, a INT);
INSERT INTO pair VALUES (3, 2, 1);
SELECT * FROM of_pair;
--> 1 | 2 | 3

ALTER TABLE pair CHANGE a renamed INT;
SELECT * FROM of_pair;
--! Invalid column reference 'x': the view's query no longer yields it (in view select_definitions.of_pair)

CREATE TEMPORARY MACRO months(years INT) years * 12;
CREATE TEMPORARY MACRO days(age INT) months(age) * 30;
SELECT days('2'), sum(months(age)) FROM pets;
--> 720 | 168

SELECT months(1, 2);
--! SemanticException [Error 10015]: Line 1:7 Arguments length mismatch: the macro months takes 1 arguments, got 2

CREATE TEMPORARY MACRO open(x INT) x + age;
--! SemanticException [Error 10004]: Line 1:39 Invalid table alias or column reference 'age': (possible column names are: x)

-- Nesting that doubles the work at each level is stopped.
CREATE TEMPORARY MACRO twice(x INT) x + x;
CREATE TEMPORARY MACRO sixteen(x INT) twice(twice(twice(twice(x))));
SELECT sixteen(sixteen(sixteen(sixteen(sixteen(sixteen(sixteen(sixteen(age)))))))) FROM pets;
--! SemanticException Line 1:31 With its views, macros and CTEs written out, the statement has an expression of over 500000 parts or 1000 levels
