CREATE TABLE amounts (small DECIMAL(5,2), money DECIMAL(15,2), huge DECIMAL(38,10));
INSERT INTO amounts VALUES (2, 3, 3), (-999.99, 9999999999999.99, 9999999999999999999999999999.9999999999), (0.05, 0, -0.0000000005), (NULL, 1, NULL);

SELECT small + money AS a, small * money AS b, small / money AS c, small % money AS d, small * 10 AS e FROM amounts;
--: a decimal(16,2) | b decimal(21,4) | c decimal(23,18) | d decimal(5,2) | e decimal(8,2)
--> 0.05 | 0.0000 | NULL | NULL | 0.50
--> 5.00 | 6.0000 | 0.666666666666666667 | 2.00 | 20.00
--> 9999999999000.00 | -9999899999999990.0001 | -0.000000000099999000 | -999.99 | -9999.90
--> NULL | NULL | NULL | NULL | NULL

-- Past 38 digits the scale gives way, results are rounded half up, and overflow is NULL.
SELECT huge + huge AS a, huge * small AS b, huge * huge AS c, huge / small AS d, huge - money AS e FROM amounts;
--: a decimal(38,9) | b decimal(38,6) | c decimal(38,6) | d decimal(38,8) | e decimal(38,9)
--> -0.000000001 | 0.000000 | 0.000000 | -0.00000001 | -0.000000001
--> 20000000000000000000000000000.000000000 | -9999900000000000000000000000000.000000 | NULL | -10000100001000010000100001.00001000 | 9999999999999990000000000000.010000000
--> 6.000000000 | 6.000000 | 9.000000 | 1.50000000 | 0.000000000
--> NULL | NULL | NULL | NULL | NULL

SELECT money * (1 - small) * (1 + small) FROM amounts;
--> -9.000000
--> -9999790000999990000.209999
--> 0.000000
--> NULL

SELECT sum(small) AS a, avg(small) AS b, sum(huge) AS c, avg(huge) AS d FROM amounts WHERE money < 10;
--: a decimal(15,2) | b decimal(9,6) | c decimal(38,10) | d decimal(38,10)
--> 2.05 | 1.025000 | 2.9999999995 | 1.4999999998

SELECT sum(huge) FROM amounts;
--> NULL

SELECT round(small, 1) AS a, bround(small, 1) AS b, round(small, -1) AS c, floor(small) AS d, ceil(small) AS e, abs(small) AS f, sign(small) AS g FROM amounts;
--: a decimal(5,1) | b decimal(5,1) | c decimal(4,0) | d decimal(4,0) | e decimal(4,0) | f decimal(5,2) | g int
--> -1000.0 | -1000.0 | -1000 | -1000 | -999 | 999.99 | -1
--> 0.1 | 0.0 | 0 | 0 | 1 | 0.05 | 1
--> 2.0 | 2.0 | 0 | 2 | 2 | 2.00 | 1
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- A constant with more places than the column is not rounded to fit it.
SELECT small, small = 0.051, small < 0.051, small IN (2, 0.049), small < 1000000 FROM amounts;
--> -999.99 | false | true | false | true
--> 0.05 | false | true | false | true
--> 2.00 | false | false | true | true
--> NULL | NULL | NULL | NULL | NULL
