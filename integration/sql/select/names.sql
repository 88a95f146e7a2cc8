CREATE TABLE pets (name STRING, kind STRING, age INT);
INSERT INTO pets VALUES ('rex', 'dog', 7), ('tom', 'cat', 3), ('kit', 'cat', 1), ('bo', 'dog', NULL), ('eel', NULL, 3);

SELECT *, p.age, age + 1, named_struct('a', 1).a FROM pets p WHERE name = 'rex';
--: p.name string | p.kind string | p.age int | p.age_1 int | _c2 int | a int
--> rex | dog | 7 | 7 | 8 | 1

SELECT select_names.pets.name FROM select_names.pets WHERE age = 7;
--> rex

SELECT n, a FROM (SELECT name, age FROM pets) p (n, a) WHERE a = 1;
--> kit | 1

FROM pets SELECT name WHERE age = 1;
--> kit

-- A repeated name is an error only where it is used.
SELECT * FROM (SELECT name, kind AS name FROM pets WHERE age = 7) p;
--> rex | dog

SELECT name FROM (SELECT name, kind AS name FROM pets) p;
--! SemanticException [Error 10007]: Line 1:7 Ambiguous column reference name in p

-- As in Hive, the first of a star's columns hides later ones of its name.
SELECT name FROM (SELECT * FROM pets a JOIN pets b ON a.age = 7 AND b.age = 1) p;
--> rex

SELECT kind FROM pets a JOIN pets b ON a.age = 7 GROUP BY a.kind;
--> dog

SELECT struct(*) FROM pets WHERE age = 7;
--> {"col1":"rex","col2":"dog","col3":7}

SELECT input__file__name LIKE '%/pets/000000_0', block__offset__inside__file FROM pets WHERE name = 'tom';
--> true | 10

SET hive.support.quoted.identifiers=none;
SELECT `(kind)?+.+` FROM pets WHERE age = 7;
--: pets.name string | pets.age int
--> rex | 7

CREATE TABLE cased (s STRUCT<Ab:INT>) STORED AS PARQUET;
CREATE TABLE folded (s STRUCT<Ab:INT>);
INSERT INTO cased SELECT named_struct('ab', 1);
INSERT INTO folded SELECT s FROM cased;
SELECT c.s, f.s, c.s.aB FROM cased c JOIN folded f ON c.s = f.s;
--> {"ab":1} | {"ab":1} | 1

SELECT s, named_struct('Cd', 2) FROM cased;
--> {"Ab":1} | {"cd":2}

SET hive.support.quoted.identifiers=column;
SELECT a.age, b.age, 1 AS n, 2 AS n, b.name, rank() OVER (ORDER BY a.age) FROM pets a JOIN pets b ON FALSE;
--: a.age int | b.age int | n int | n_1 int | name string | rank_window_0 int
