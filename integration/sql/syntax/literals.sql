SELECT 1, 2147483648, 9223372036854775808, 1Y, -128Y, 1S, 1L, 1.50, 0.05, 1.0, 1e3, 2D, 10BD, 1e2BD;
--: _c0 int | _c1 bigint | _c2 decimal(19,0) | _c3 tinyint | _c4 tinyint | _c5 smallint | _c6 bigint | _c7 decimal(2,1) | _c8 decimal(2,2) | _c9 decimal(1,0) | _c10 double | _c11 double | _c12 decimal(2,0) | _c13 decimal(3,0)
--> 1 | 2147483648 | 9223372036854775808 | 1 | -128 | 1 | 1 | 1.5 | 0.05 | 1 | 1000.0 | 2.0 | 10 | 100

SELECT 128Y;
--! SemanticException [Error 10029]: Line 1:7 Invalid numerical constant '128y': it fits no such type

SELECT 'it''s', "a'b", 'x' 'y', 'tab\there', '\d\%', '\u00e9\101', _UTF-8 0xC3A9;
--> its | a'b | xy | tab\there | d\% | éA | é

SELECT DATE '2024-02-29', TIMESTAMP '2024-02-29 01:02:03.5', INTERVAL '1-2' YEAR TO MONTH, 3 DAYS, INTERVAL (1 + 1) HOUR;
--> 2024-02-29 | 2024-02-29 01:02:03.5 | 1-2 | 3 00:00:00.000000000 | 0 02:00:00.000000000

SELECT DATE 'soon';
--! SemanticException Line 1:7 Unable to convert date literal string to date value: 'soon'

-- Names fold to lower case, may start with a digit, and may be most keywords.
CREATE TABLE 2024_Sales (`Unit Price` INT, date STRING, user STRING, `a``b` INT);
INSERT INTO 2024_sales VALUES (3, 'today', 'ann', 4);
SELECT `unit price`, DATE, user, `a``b` FROM syntax_literals.2024_SALES;
--: unit price int | date string | user string | a`b int
--> 3 | today | ann | 4

SELECT 1 sort, 2 limit, like('ab', 'a%') cluster FROM 2024_sales natural SORT BY sort LIMIT 1;
--: sort int | limit int | cluster boolean
--> 1 | 2 | true
