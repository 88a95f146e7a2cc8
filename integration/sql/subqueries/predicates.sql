CREATE TABLE pets (name STRING, kind STRING, age INT);
INSERT INTO pets VALUES ('rex', 'dog', 7), ('tom', 'cat', 3), ('kit', 'cat', 1), ('bo', 'dog', NULL), ('eel', NULL, 3);

-- One NULL in the subquery leaves NOT IN no row, but an empty subquery keeps even a NULL.
SELECT name FROM pets WHERE age NOT IN (SELECT age FROM pets WHERE kind = 'dog');

SELECT name FROM pets WHERE age NOT IN (SELECT age FROM pets WHERE kind = 'cat');
--> rex

SELECT count(*) FROM pets WHERE age NOT IN (SELECT age FROM pets WHERE kind = 'cow');
--> 5

-- Text that is not a number matches no number, but is no NULL either.
SELECT count(*) FROM pets WHERE age NOT IN (SELECT name FROM pets);
--> 4

SELECT count(*) FROM pets p WHERE name NOT IN (SELECT age FROM pets q WHERE q.age > length(p.name));
--> 5

SELECT DISTINCT name IN (SELECT length(name) FROM pets) FROM pets;
--> false

SELECT name, age IN (SELECT age FROM pets q WHERE q.kind = p.kind AND q.name <> p.name) FROM pets p;
--> bo | NULL
--> eel | false
--> kit | false
--> rex | NULL
--> tom | false

SELECT name, age >= ALL (SELECT age FROM pets WHERE kind = 'cat'), age < ANY (SELECT age FROM pets) FROM pets;
--> bo | NULL | NULL
--> eel | true | true
--> kit | false | true
--> rex | true | NULL
--> tom | true | true

SELECT name FROM pets p WHERE NOT EXISTS (SELECT 1 FROM pets q WHERE q.kind = p.kind AND q.age > p.age);
--> bo
--> eel
--> rex
--> tom

-- An aggregate of outer columns belongs to the outer query.
SELECT kind FROM pets p GROUP BY kind HAVING EXISTS (SELECT 1 FROM pets q WHERE q.age > max(p.age));
--> NULL
--> cat

SELECT name FROM pets WHERE (kind, age) IN (SELECT kind, min(age) FROM pets GROUP BY kind);
--> kit
--> rex

SELECT name FROM pets WHERE age IN (SELECT age, name FROM pets);
--! SemanticException [Error 10250]: Line 1:32 Invalid SubQuery expression: it must select 1 here, and selects 2 columns

-- NOT IN stays a join on keys.
EXPLAIN SELECT name FROM pets WHERE age NOT IN (SELECT length(name) FROM pets);
--+ Anti Join
