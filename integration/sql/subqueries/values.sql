CREATE TABLE pets (name STRING, kind STRING, age INT);
INSERT INTO pets VALUES ('rex', 'dog', 7), ('tom', 'cat', 3), ('kit', 'cat', 1), ('bo', 'dog', NULL), ('eel', NULL, 3);

-- Where no row matches, a count is 0 and other aggregates are NULL.
SELECT name, (SELECT count(*) FROM pets q WHERE q.age < p.age), (SELECT sum(age) FROM pets q WHERE q.kind = p.kind) FROM pets p;
--> bo | 0 | 7
--> eel | 1 | NULL
--> kit | 0 | 4
--> rex | 3 | 7
--> tom | 1 | 4

SELECT name, (SELECT collect_list(q.name) FROM pets q WHERE q.age = p.age - 2) FROM pets p WHERE kind = 'cat';
--> kit | []
--> tom | ["kit"]

SELECT name, (SELECT array(q.name) FROM pets q WHERE q.kind = p.kind AND q.name <> p.name) FROM pets p;
--> bo | ["rex"]
--> eel | NULL
--> kit | ["tom"]
--> rex | ["bo"]
--> tom | ["kit"]

SELECT (SELECT name FROM pets WHERE age > 9), (SELECT name FROM pets WHERE age = 7);
--> NULL | rex

SELECT (SELECT name FROM pets);
--! Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.mr.MapRedTask. Scalar subquery expression returns more than one row.

-- Only the rows that an outer row asks for must be single.
SELECT (SELECT name FROM pets q WHERE q.age = p.age) FROM pets p WHERE p.age = 7;
--> rex

SELECT (SELECT name FROM pets q WHERE q.age = p.age) FROM pets p;
--! Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.mr.MapRedTask. Scalar subquery expression returns more than one row.

SELECT sum((SELECT max(age) FROM pets q WHERE q.kind = p.kind)) FROM pets p;
--> 20

SELECT kind, (SELECT count(*) FROM pets q WHERE q.kind = p.kind) FROM pets p GROUP BY ROLLUP (kind);
--> NULL | 0
--> NULL | 0
--> cat | 2
--> dog | 2

SELECT (SELECT count(*) FROM pets q WHERE q.age = p.age) FROM pets p GROUP BY kind;
--! SemanticException [Error 10025]: Line 1:52 Expression not in GROUP BY key 'age'

SELECT name FROM pets p ORDER BY (SELECT count(*) FROM pets q WHERE q.name > p.name) LIMIT 2;
--> tom
--> rex

SELECT name, (WITH same AS (SELECT age FROM pets q WHERE q.kind = p.kind) SELECT count(*) FROM same a, same b) FROM pets p;
--> bo | 4
--> eel | 0
--> kit | 4
--> rex | 4
--> tom | 4

-- A grand total has its row even where the subquery has no input.
SELECT name, (SELECT sum(n) FROM (SELECT count(*) AS n FROM pets q WHERE q.age < p.age GROUP BY ROLLUP (q.kind)) r) FROM pets p;
--> bo | 0
--> eel | 2
--> kit | 0
--> rex | 6
--> tom | 2
