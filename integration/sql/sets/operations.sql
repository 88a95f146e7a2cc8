CREATE TABLE a (n INT);
CREATE TABLE b (n BIGINT);
INSERT INTO a VALUES (1), (1), (1), (2), (NULL), (NULL);
INSERT INTO b VALUES (1), (1), (3), (NULL);

SELECT n FROM a UNION SELECT n FROM b UNION ALL SELECT 1.5 ORDER BY n;
--: n decimal(20,1)
--> 1.0
--> 1.5
--> 2.0
--> 3.0
--> NULL

SELECT n FROM a INTERSECT SELECT n FROM b;
--> 1
--> NULL

SELECT n FROM a INTERSECT ALL SELECT n FROM b;
--> 1
--> 1
--> NULL

SELECT n FROM a EXCEPT SELECT n FROM b;
--> 2

SELECT n FROM a EXCEPT ALL SELECT n FROM b;
--> 1
--> 2
--> NULL

-- As in Hive, all three operators bind alike, from the left.
SELECT 2 UNION SELECT 3 INTERSECT SELECT n FROM b;
--> 3

(SELECT n FROM a ORDER BY n DESC NULLS LAST LIMIT 1) UNION ALL (SELECT n FROM b ORDER BY n LIMIT 1);
--> 1
--> 2

SELECT n FROM a LIMIT 1 UNION ALL SELECT n FROM b;
--! ParseException line 1:0 an operand of a set operation needs parentheses to have its own ordering or LIMIT

SELECT n, n FROM a UNION SELECT n FROM b;
--! SemanticException Line 1:25 Schema of both sides of union should match: they have 2 and 1 columns

SELECT n FROM a UNION SELECT array(n) FROM b;
--! SemanticException Line 1:22 Schema of both sides of union should match: column n is of type int on the first side and array<bigint> on the second

VALUES (1 AS n, 'a'), (2.5, NULL), ((SELECT max(n) FROM b), 'c');
--: n decimal(20,1) | col2 string
--> 1.0 | a
--> 2.5 | NULL
--> 3.0 | c

VALUES (1, 2), (3);
--! SemanticException Line 1:16 Each row of VALUES must have 2 values, as the first does; this one has 1
