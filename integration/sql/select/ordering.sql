CREATE TABLE pets (name STRING, kind STRING, age INT);
INSERT INTO pets VALUES ('rex', 'dog', 7), ('tom', 'cat', 3), ('kit', 'cat', 1), ('bo', 'dog', NULL), ('eel', NULL, 3);

SELECT name FROM pets ORDER BY age DESC, 1;
--> bo
--> rex
--> eel
--> tom
--> kit

-- An alias hides the column of the same name.
SELECT -age AS age FROM pets ORDER BY age NULLS FIRST LIMIT 1, 2;
--> -7
--> -3

SELECT kind, sum(age) total FROM pets GROUP BY kind ORDER BY count(*), total + 1 DESC LIMIT 2 OFFSET 1;
--> dog | 7
--> cat | 4

SELECT DISTINCT upper(kind) FROM pets ORDER BY upper(kind) DESC;
--> NULL
--> DOG
--> CAT

SELECT DISTINCT kind FROM pets ORDER BY age;
--! SemanticException [Error 10004]: Line 1:40 Invalid table alias or column reference 'age': SELECT DISTINCT can sort only by what it selects

SELECT name FROM pets ORDER BY 2;
--! SemanticException [Error 10221]: Line 1:31 Invalid position alias in Order By. Position alias: 2 does not exist; the select list has 1

SELECT name FROM pets ORDER BY name SORT BY age;
--! SemanticException Line 1:22 Cannot have both ORDER BY and SORT BY clauses

SET hive.default.nulls.last=false;
SELECT age FROM pets ORDER BY age LIMIT 2;
--> NULL
--> 1

SELECT count(*) FROM (SELECT name FROM pets ORDER BY age) p;
--> 5
--+ ORDER BY without LIMIT in a subquery or view has no effect
