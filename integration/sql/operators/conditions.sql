CREATE TABLE truths (p BOOLEAN);
INSERT INTO truths VALUES (true), (false), (NULL);

SELECT a.p, b.p, a.p AND b.p, a.p OR b.p, NOT (a.p AND b.p) OR a.p FROM truths a CROSS JOIN truths b;
--> NULL | NULL | NULL | NULL | NULL
--> NULL | false | false | NULL | true
--> NULL | true | NULL | true | NULL
--> false | NULL | false | NULL | true
--> false | false | false | false | true
--> false | true | false | true | true
--> true | NULL | NULL | true | true
--> true | false | false | true | true
--> true | true | true | true | true

SELECT p, p IS TRUE, p IS NOT TRUE, p IS FALSE, p IS NOT FALSE, p IS NULL, if(p, 1, 2) FROM truths;
--> NULL | false | true | false | true | true | 2
--> false | false | true | true | false | false | 2
--> true | true | false | false | true | false | 1

CREATE TABLE numbers (n INT, word STRING);
INSERT INTO numbers VALUES (0, NULL), (2, 'a rather long word for two'), (5, 'five'), (NULL, NULL);

-- A branch or term is not computed for rows that do not reach it.
SELECT n, CASE WHEN n = 0 THEN -1 WHEN 10 DIV n > 2 THEN 10 DIV n END, n = 0 OR 10 DIV n = 5, coalesce(nullif(n, 5), 10 DIV n) FROM numbers;
--> 0 | -1 | true | 0
--> 2 | 5 | true | 2
--> 5 | NULL | false | 2
--> NULL | NULL | NULL | NULL

SELECT n FROM numbers WHERE n <> 0 AND 10 DIV n = 2;
--> 5

SELECT n, CASE n WHEN 2 THEN upper(word) WHEN 5 THEN n ELSE 'a rather long word for the rest' END, nvl(word, n), greatest(n, 1, 3), least(word, 'b') FROM numbers;
--> 0 | a rather long word for the rest | 0 | 3 | NULL
--> 2 | A RATHER LONG WORD FOR TWO | a rather long word for two | 3 | a rather long word for two
--> 5 | 5 | five | 5 | b
--> NULL | a rather long word for the rest | NULL | NULL | NULL

SELECT assert_true(n < 5) FROM numbers;
--! assertion failed

SELECT if(true, 1, array(1));
--! must have one type
