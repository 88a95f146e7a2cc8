CREATE TABLE pets (name STRING, kind STRING, age INT);
INSERT INTO pets VALUES ('rex', 'dog', 7), ('tom', 'cat', 3), ('kit', 'cat', 1), ('bo', 'dog', NULL), ('eel', NULL, 3);

SELECT age + 1 > 3 AND kind = 'cat', count(*) FROM pets GROUP BY kind, age + 1 > 3;
--> NULL | 1
--> false | 1
--> false | 1
--> false | 1
--> true | 1

SELECT kind, max(age) AS oldest FROM pets GROUP BY kind HAVING oldest > 3;
--> dog | 7

SELECT count(*) FILTER (WHERE age > 1), count(DISTINCT kind, age) FROM pets HAVING count(*) > 1;
--> 3 | 3

SELECT kind, age, count(*), grouping__id, grouping(age, kind) FROM pets WHERE age > 1 GROUP BY ROLLUP (kind, age);
--> NULL | 3 | 1 | 0 | 0
--> NULL | NULL | 1 | 1 | 2
--> NULL | NULL | 3 | 3 | 3
--> cat | 3 | 1 | 0 | 0
--> cat | NULL | 1 | 1 | 2
--> dog | 7 | 1 | 0 | 0
--> dog | NULL | 1 | 1 | 2

SELECT kind, length(kind), sum(age) FROM pets GROUP BY GROUPING SETS ((kind), (length(kind)), ());
--> NULL | 3 | 11
--> NULL | NULL | 14
--> NULL | NULL | 3
--> NULL | NULL | 3
--> cat | NULL | 4
--> dog | NULL | 7

SELECT kind, count(kind) FROM pets WHERE kind = 'cat' GROUP BY kind WITH CUBE;
--> NULL | 2
--> cat | 2

SELECT rank(3) WITHIN GROUP (ORDER BY age), dense_rank(7) WITHIN GROUP (ORDER BY age), cume_dist(3) WITHIN GROUP (ORDER BY age DESC), percentile_cont(0.25) WITHIN GROUP (ORDER BY age DESC) FROM pets;
--> 2 | 3 | 0.6666666666666666 | 4.0

SELECT name, count(*) FROM pets GROUP BY kind;
--! SemanticException [Error 10025]: Line 1:7 Expression not in GROUP BY key 'name'

SELECT upper(kind) AS k FROM pets GROUP BY k;
--> CAT
--> DOG
--> NULL

SELECT name FROM pets WHERE max(age) > 1;
--! SemanticException [Error 10128]: Line 1:28 Not yet supported place for UDAF 'max': it can stand in SELECT, HAVING and ORDER BY, and not in another aggregate

SELECT max(count(*)) FROM pets GROUP BY kind;
--! SemanticException [Error 10128]: Line 1:11 Not yet supported place for UDAF 'count': it can stand in SELECT, HAVING and ORDER BY, and not in another aggregate

-- A number is a constant, unless positions are turned on.
SELECT kind, count(*) FROM pets GROUP BY 1;
--! SemanticException [Error 10025]: Line 1:7 Expression not in GROUP BY key 'kind'

SET hive.groupby.position.alias=true;
SELECT kind, count(*) FROM pets GROUP BY 1;
--> NULL | 1
--> cat | 2
--> dog | 2
