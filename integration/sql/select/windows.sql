CREATE TABLE pets (name STRING, kind STRING, age INT);
INSERT INTO pets VALUES ('rex', 'dog', 7), ('tom', 'cat', 3), ('kit', 'cat', 1), ('bo', 'dog', NULL), ('eel', NULL, 3);

SELECT name, sum(age) OVER w, count(*) OVER (w ROWS 1 PRECEDING) FROM pets WINDOW by_kind AS (PARTITION BY kind), w AS (by_kind ORDER BY name);
--> bo | NULL | 1
--> eel | 3 | 1
--> kit | 1 | 1
--> rex | 7 | 2
--> tom | 4 | 2

SELECT kind, rank() OVER (ORDER BY sum(age) DESC), sum(count(*)) OVER () FROM pets GROUP BY kind;
--> NULL | 3 | 5
--> cat | 2 | 5
--> dog | 1 | 5

SELECT kind, max(age) AS age, rank() OVER (ORDER BY age) FROM pets GROUP BY kind;
--> NULL | 3 | 1
--> cat | 3 | 1
--> dog | 7 | 3

SELECT name FROM pets QUALIFY row_number() OVER (PARTITION BY kind ORDER BY name) = 1;
--> bo
--> eel
--> kit

SELECT name, rank() OVER (ORDER BY age) AS r FROM pets QUALIFY r = 2 ORDER BY name;
--> eel | 2
--> tom | 2

-- Inside a window function, LAG without OVER uses that function's window.
SELECT DISTINCT sum(age - lag(age)) OVER (ORDER BY age ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM pets;
--> 6

SELECT name FROM noop(ON pets PARTITION BY kind ORDER BY name) WHERE age = 3;
--> eel
--> tom

SELECT rank() FROM pets;
--! SemanticException [Error 10247]: Line 1:7 Missing over clause for function : rank

SELECT name FROM pets WHERE rank() OVER (ORDER BY age) = 1;
--! SemanticException [Error 10002]: Line 1:28 Invalid column reference 'rank': a window function can stand in SELECT, QUALIFY and ORDER BY, and not in an aggregate

SELECT sum(age) OVER (ORDER BY age ROWS BETWEEN 1 FOLLOWING AND 1 PRECEDING) FROM pets;
--! SemanticException Line 1:7 Window range invalid, start boundary is greater than end boundary

SELECT sum(age) OVER a FROM pets WINDOW a AS b, b AS a;
--! SemanticException Line 1:7 Cycle in Window references
