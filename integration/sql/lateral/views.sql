CREATE TABLE posts AS SELECT 1 AS id, array('a', 'b') AS tags UNION ALL SELECT 2, NULL;

SELECT * FROM posts LATERAL VIEW posexplode(tags) t;
--: posts.id int | posts.tags array | t.pos int | t.val string
--> 1 | ["a","b"] | 0 | a
--> 1 | ["a","b"] | 1 | b

SELECT id, tag, n FROM posts LATERAL VIEW OUTER explode(tags) t AS tag LATERAL VIEW explode(array(id, 10)) u AS n;
--> 1 | a | 1
--> 1 | a | 10
--> 1 | b | 1
--> 1 | b | 10
--> 2 | NULL | 10
--> 2 | NULL | 2

SELECT p.id, t.tag, q.id FROM posts p LATERAL VIEW explode(tags) t AS tag JOIN posts q ON q.id > p.id;
--> 1 | a | 2
--> 1 | b | 2

SELECT explode(map('x', id)) AS (k, v) FROM posts ORDER BY v DESC;
--> x | 2
--> x | 1

SELECT stack(1 + 1, 'a', 1, 'b', 2);
--> a | 1
--> b | 2

SELECT id FROM posts p WHERE EXISTS (SELECT 1 FROM (SELECT explode(p.tags) AS tag) t WHERE tag = 'b');
--> 1

SELECT id, explode(tags) FROM posts;
--! SemanticException [Error 10081]: Line 1:11 Only a single expression in the SELECT clause is supported with UDTF's: use LATERAL VIEW

SELECT upper(explode(tags)) FROM posts;
--! SemanticException [Error 10081]: Line 1:13 UDTF's are not supported outside the SELECT clause, nor nested in expressions: use LATERAL VIEW explode

SELECT * FROM posts LATERAL VIEW explode(tags) t AS a, b;
--! SemanticException [Error 10083]: Line 1:33 The number of aliases supplied in the AS clause does not match the number of columns output by the UDTF expected 1 aliases but got 2
