-- Hive's precedence: ^ binds tighter than *, and || looser than +.
SELECT 2 ^ 3 * 4, 1 + 2 || 3, 6 & 3 | 8, -2 ^ 1, 7 DIV 2 * 2, NOT 1 = 2, !TRUE, 1 < 2 = TRUE, 1 + NULL IS NULL;
--> 4 | 33 | 10 | -1 | 6 | true | false | true | true

SELECT 2 NOT BETWEEN 1 AND 3 OR TRUE, 'ab' NOT LIKE 'a%', 'ab' LIKE ANY ('x%', '%b'), NULL IS DISTINCT FROM 1, NULL IS UNKNOWN;
--> true | false | true | true | true

SELECT (1, 'a') IN ((1, 'b'), (1, 'a')), 1 NOT IN (2, NULL), CASE 2 WHEN 1 THEN 'one' WHEN 2 THEN 'two' END;
--> true | NULL | two

SELECT extract(MONTH FROM DATE '2024-05-06'), floor(TIMESTAMP '2024-05-06 07:08:09' TO HOUR), substring('hello' FROM 2 FOR 3), position('l' IN 'hello');
--> 5 | 2024-05-06 07:00:00 | ell | 3

SELECT int('7') + 1, string(1.50), date('2024-05-06 07:08:09');
--> 8 | 1.5 | 2024-05-06

SELECT trim(LEADING 'x' FROM 'xxaxx'), trim(BOTH FROM ' a '), trim('x' FROM 'xax');
--> axx | a | a

SELECT /* a comment */ 1 -- and another
  + 1, ((SELECT 1) + 2), ((SELECT 4) UNION (SELECT 4));
--> 2 | 3 | 4
