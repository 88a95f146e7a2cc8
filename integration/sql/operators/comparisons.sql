CREATE TABLE ids (s STRING, n BIGINT);
INSERT INTO ids VALUES ('9007199254740993', 9007199254740992), ('07', 7), ('7.5', 7), ('-7.5', -7), ('1e30', 1), ('x', 1), (NULL, NULL);

-- Text meets BIGINT and DECIMAL digit for digit. As doubles, the first pair would be equal.
SELECT s, s = n, s <> n, s < n, s <= n, n < s, n <= s, s <=> n FROM ids;
--> -7.5 | false | true | true | true | false | false | false
--> 07 | true | false | false | true | false | true | true
--> 1e30 | false | true | false | false | true | true | false
--> 7.5 | false | true | false | false | true | true | false
--> 9007199254740993 | false | true | false | false | true | true | false
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | true
--> x | NULL | NULL | NULL | NULL | NULL | NULL | false

SELECT a.s, b.n FROM ids a JOIN ids b ON a.s = b.n;
--> 07 | 7
--> 07 | 7

SELECT s, s = 7, s = 7.5, s IN (7, '7.5'), n = '7.0', n IN ('7', 1.5, NULL) FROM ids;
--> -7.5 | false | false | false | false | NULL
--> 07 | true | false | true | true | true
--> 1e30 | false | false | false | false | NULL
--> 7.5 | false | true | true | true | true
--> 9007199254740993 | false | false | false | false | NULL
--> NULL | NULL | NULL | NULL | NULL | NULL
--> x | NULL | NULL | NULL | false | NULL

SELECT 'NaN' > 2.0, '-Infinity' < 2.5, 'NaN' <> 2L, '2.5d' = 2.5;
--> true | true | true | true

CREATE TABLE reals (x DOUBLE, f FLOAT);
INSERT INTO reals VALUES ('NaN', 0.2), ('-0.0', 0.3), ('Infinity', NULL);

-- NaN equals itself and is the greatest number. A constant takes a FLOAT column's type.
SELECT x, x = x, x = 0, x > 1e308, x IN (0, 1, 2, 3, 4, 5, 6, 8, 9, cast('NaN' AS double)), f = 0.2, f > 0.2D FROM reals;
--> -0.0 | true | true | false | true | false | true
--> Infinity | true | false | true | false | NULL | NULL
--> NaN | true | false | true | true | true | false

CREATE TABLE names (name STRING, code CHAR(4), n INT);
INSERT INTO names VALUES ('a long name, the first', 'ab', 1), ('a long name, the other', 'abc', 70000), ('short', NULL, -3), ('', 'ab  ', NULL);

SELECT name, name = 'a long name, the other', name IN ('short', 'a long name, the first', 'b', 'c', 'd', 'e', 'f', 'g', 'h'), name < 'b', code = 'ab ' FROM names;
-->  | false | false | true | true
--> a long name, the first | false | true | true | true
--> a long name, the other | true | false | true | false
--> short | false | true | false | NULL

-- Short, dense and sparse lists.
SELECT n, n IN (1, 2), n IN (-3, 2, 3, 4, 5, 6, 8, 9, 7), n NOT IN (1, 2, 3, 4, 5, 6, 8, 9, 70000), n NOT IN (1, NULL), (n, name) IN ((-3, 'short'), (2, '')) FROM names;
--> -3 | false | true | true | NULL | true
--> 1 | true | false | false | false | false
--> 70000 | false | false | false | NULL | false
--> NULL | NULL | NULL | NULL | NULL | NULL

SET hive.strict.checks.type.safety=true;
SELECT s = n FROM ids;
--! Unsafe compares between different types
