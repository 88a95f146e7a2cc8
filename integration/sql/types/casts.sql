-- Text that is no value of the type becomes NULL; no cast fails a query.
CREATE TABLE words (word STRING);
INSERT INTO words VALUES (' 12 '), ('1.9'), ('-129'), ('1e3'), (''), ('1d'), ('NaN'), ('off'), (NULL);

SELECT concat('<', word, '>'), cast(word AS tinyint), cast(word AS int), cast(word AS double), cast(word AS decimal(4,1)), cast(word AS boolean) FROM words;
--> < 12 > | 12 | 12 | 12.0 | 12.0 | true
--> <-129> | NULL | -129 | -129.0 | -129.0 | true
--> <1.9> | 1 | 1 | 1.9 | 1.9 | true
--> <1d> | NULL | NULL | 1.0 | NULL | true
--> <1e3> | NULL | NULL | 1000.0 | NULL | true
--> <> | NULL | NULL | NULL | NULL | false
--> <NaN> | NULL | NULL | NaN | NULL | true
--> <off> | NULL | NULL | NULL | NULL | false
--> NULL | NULL | NULL | NULL | NULL | NULL

-- Integers keep their low bits, doubles saturate, and decimals that do not fit are NULL.
SELECT cast(300 AS tinyint), cast(1e20 AS int), cast(-1.9D AS bigint), cast(300.5D AS tinyint), cast(300.5 AS tinyint), cast(-1.9 AS int);
--> 44 | 2147483647 | -1 | 44 | NULL | -1

-- A double is rounded as it prints, not as it is stored.
SELECT cast(1.005D AS decimal(3,2)), cast(cast(0.1 AS float) AS decimal(20,18)), cast(99.95 AS decimal(3,1)), cast(-0.05 AS decimal(1,1));
--> 1.01 | 0.100000000000000000 | NULL | -0.1

SELECT cast(1e7 AS string), cast(0.0001D AS string), cast(true AS string), cast(cast(1.5 AS decimal(5,3)) AS string), cast(array(1, 2) AS string);
--> 1.0E7 | 1.0E-4 | TRUE | 1.500 | [1,2]

-- Lengths count characters. CHAR is padded in results, and nowhere else.
SELECT cast('héllo' AS varchar(2)), concat('<', cast('a  ' AS char(5)), '>'), array(cast('a' AS char(3))), cast('a ' AS char(2)) = cast('a' AS char(9));
--> hé | <a> | ["a  "] | true

SELECT cast('2024-2-9' AS date), cast('2023-02-29' AS date), cast('2024-02-09T10:00:00' AS date), cast('0001-01-01 00:00:00.000000001' AS timestamp), cast('9999-12-31' AS timestamp);
--> 2024-02-09 | NULL | 2024-02-09 | 0001-01-01 00:00:00.000000001 | 9999-12-31 00:00:00

SELECT cast(timestamp '2024-01-01 00:00:00' AS bigint);
--! hive.strict.timestamp.conversion

SET hive.strict.timestamp.conversion=false;
SELECT cast(timestamp '1969-12-31 23:59:58.5' AS bigint), cast(timestamp '1970-01-01 00:00:01.25' AS double), cast(1500 AS timestamp), cast(1.5 AS timestamp);
--> -2 | 1.25 | 1970-01-01 00:00:01.5 | 1970-01-01 00:00:01.5

SELECT cast(1.9999999999 AS timestamp), cast(1e12 AS timestamp);
--> 1970-01-01 00:00:01.999999999 | NULL

SET hive.int.timestamp.conversion.in.seconds=true;
SELECT cast(1500 AS timestamp);
--> 1970-01-01 00:25:00

SET hive.local.time.zone=Asia/Tokyo;
SELECT cast('2024-07-01 00:00:00 America/New_York' AS timestamp with local time zone), cast(cast('2024-07-01 20:00:00 UTC' AS timestamp with local time zone) AS date);
--> 2024-07-01 13:00:00.0 Asia/Tokyo | 2024-07-02

SELECT int('1.9'), date('2024-2-9'), interval_year_month('1-2');
--> 1 | 2024-02-09 | 1-2

SELECT cast(1 AS date);
--! int cannot be converted to date
