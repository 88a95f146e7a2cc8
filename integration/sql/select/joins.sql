CREATE TABLE pets (name STRING, kind STRING, age INT);
INSERT INTO pets VALUES ('rex', 'dog', 7), ('tom', 'cat', 3), ('kit', 'cat', 1), ('bo', 'dog', NULL), ('eel', NULL, 3);

CREATE TABLE sounds (sound STRING, kind STRING);
INSERT INTO sounds VALUES ('woof', 'dog'), ('moo', 'cow');

SELECT * FROM pets FULL JOIN sounds USING (kind) WHERE kind IN ('dog', 'cow');
--: kind string | pets.name string | pets.age int | sounds.sound string
--> cow | NULL | NULL | moo
--> dog | bo | NULL | woof
--> dog | rex | 7 | woof

SELECT kind, pets.kind FROM pets RIGHT JOIN sounds USING (kind);
--> cow | NULL
--> dog | dog
--> dog | dog

SELECT * FROM sounds s LEFT ANTI JOIN pets p ON s.kind = p.kind;
--> moo | cow

SELECT p.name FROM sounds s LEFT SEMI JOIN pets p ON s.kind = p.kind;
--! SemanticException [Error 10004]: Line 1:7 Invalid table alias or column reference 'p': (possible column names are: sound, kind)

SELECT s.sound, q.name FROM sounds s LEFT JOIN (pets p JOIN pets q ON p.age > q.age AND q.age = 1) ON s.kind = p.kind;
--> moo | NULL
--> woof | kit

SELECT s.kind, youngest.name FROM sounds s LEFT JOIN LATERAL (SELECT name FROM pets WHERE kind = s.kind ORDER BY age LIMIT 1) youngest;
--> cow | NULL
--> dog | rex

FROM UNIQUEJOIN PRESERVE sounds s (s.kind), pets p (p.kind) SELECT s.sound, p.name;
--> moo | NULL
--> woof | bo
--> woof | rex

SELECT /*+ MAPJOIN(s), COALESCE(3) */ count(*) FROM pets p JOIN sounds s ON s.kind = p.kind;
--> 2
--+ The hint COALESCE is ignored
