CREATE TABLE pairs (a INT, b INT);
INSERT INTO pairs VALUES (7, 2), (-7, 2), (7, -2), (1, 0), (-2147483648, -1), (NULL, 1);

SELECT a, b, a + b, a * b, a / b, a % b, pmod(a, b), -a FROM pairs;
--> -2147483648 | -1 | 2147483647 | -2147483648 | 2.147483648E9 | 0 | 0 | -2147483648
--> -7 | 2 | -5 | -14 | -3.5 | -1 | 1 | 7
--> 1 | 0 | 1 | 0 | NULL | NULL | NULL | -1
--> 7 | -2 | 5 | -14 | -3.5 | 1 | -1 | -7
--> 7 | 2 | 9 | 14 | 3.5 | 1 | 1 | -7
--> NULL | 1 | NULL | NULL | NULL | NULL | NULL | NULL

SELECT a DIV b, a & b, a | b, a ^ b, ~a, shiftleft(a, b) FROM pairs WHERE b > 0;
--> -3 | 0 | -5 | -5 | 6 | -28
--> 3 | 2 | 7 | 5 | -8 | 28
--> NULL | NULL | NULL | NULL | NULL | NULL

SELECT a DIV b FROM pairs;
--! division by zero

SELECT 127Y + 1Y AS a, 1 + 1L AS b, '2' * 3 AS c, cast(1 AS float) + 1.5 AS d, 1.0D / -0.0D AS e, 5.5D % 2 AS f;
--: a tinyint | b bigint | c double | d float | e double | f double
--> -128 | 2 | 6.0 | 2.5 | NULL | 1.5

SELECT round(2.5D), bround(2.5D), round(1.005D, 2), bround(2.50001D), round(-0.4D), round(1250, -2), bround(1250, -2), bround(1250.1D, -2), floor(-0.5D);
--> 3.0 | 2.0 | 1.01 | 3.0 | 0.0 | 1300 | 1200 | 1300.0 | -1

SELECT sqrt(-1), ln(0), log(1, 2), acos(2), factorial(21), conv('-1', 10, 16), conv('zz', 36, -2), width_bucket(10, 10, 0, 5);
--> NULL | NULL | NULL | NULL | NULL | FFFFFFFFFFFFFFFF | 10100001111 | 1

SELECT pmod(127S, 32767S), pmod(-1S, 32767S), pmod(2000000000, 2000000001);
--> 127 | 32766 | -294967295

SELECT true + 1;
--! No matching method for + with (boolean, int)

SET hive.compat=latest;
SELECT a / 3 AS q FROM pairs WHERE a = -7;
--: q decimal(16,6)
--> -2.333333
