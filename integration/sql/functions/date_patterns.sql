SET hive.local.time.zone=America/New_York;

SELECT date_format('2019-12-30 15:04:05.0678', 'yyyy YYYY-ww yy Q MMM MMMM D E EEEE e W h K k a S SSSS \'o\'\'clock\' G');
--> 2019 2020-01 19 4 Dec December 364 Mon Monday 2 5 3 3 15 PM 0 0678 o'clock AD

SELECT from_unixtime(1720000000), from_unixtime(1720000000, 'z zzzz Z X XXX O VV'), from_unixtime(-1, 'H:m z'),
  date_format('2024-03-10 02:30:00', 'HH:mm'), date_format('2024-03-10', 'b');
--> 2024-07-03 05:46:40 | EDT Eastern Daylight Time -0400 -04 -04:00 GMT-4 America/New_York | 18:59 EST | 03:30 | NULL

SELECT from_unixtime(0, 'yyyy-MM-ddTHH');
--! T means nothing

SELECT date_format('1970-01-02', 'g'), from_unixtime(unix_timestamp('40588', 'g'));
--> 40588 | 1970-01-02 00:00:00

SELECT date_format('2024-03-10', 'HH v');
--! Not supported by Skep: the letter v

--file inputs.txt
--| 2024-03-09 01:02:03;yyyy-MM-dd HH:mm:ss
--| 2024-3-9;yyyy-MM-dd
--| 2024-03-09 and more;yyyy-MM-dd
--| 2023-02-31;yyyy-MM-dd
--| 20240309010203456;yyyyMMddHHmmssSSS
--| 9-MAR-99 1:02 pm;d-MMM-yy h:mm a
--| Fri 2024-03-09;EEE yyyy-MM-dd
--| 09/Mar/2024:01:02:03 +0530;dd/MMM/yyyy:HH:mm:ss Z
--| 2024-07-01T00:00Z;yyyy-MM-dd'T'HH:mmXXX
--| 2024-07-01 00:00 PST;yyyy-MM-dd HH:mm z
--| 2024-069;yyyy-DDD
--| 2024-03;yyyy-MM
CREATE TABLE inputs (s STRING, pattern STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\073';
LOAD DATA LOCAL INPATH '${tmp}/inputs.txt' INTO TABLE inputs;

SELECT s, from_unixtime(unix_timestamp(s, pattern)), unix_timestamp(s) FROM inputs;
--> 09/Mar/2024:01:02:03 +0530 | 2024-03-08 14:32:03 | NULL
--> 2023-02-31 | 2023-02-28 00:00:00 | NULL
--> 2024-03 | NULL | NULL
--> 2024-03-09 01:02:03 | 2024-03-09 01:02:03 | 1709964123
--> 2024-03-09 and more | NULL | NULL
--> 2024-069 | 2024-03-09 00:00:00 | NULL
--> 2024-07-01 00:00 PST | 2024-07-01 03:00:00 | NULL
--> 2024-07-01T00:00Z | 2024-06-30 20:00:00 | NULL
--> 2024-3-9 | NULL | NULL
--> 20240309010203456 | 2024-03-09 01:02:03 | NULL
--> 9-MAR-99 1:02 pm | 2099-03-09 13:02:00 | NULL
--> Fri 2024-03-09 | NULL | NULL

SELECT unix_timestamp(date '2024-03-09'), to_unix_timestamp('2024-03-09', 'yyyy-MM-dd[ HH:mm]');
--> 1709960400 | 1709960400

SET hive.datetime.formatter.resolver.style=STRICT;
SELECT unix_timestamp('2023-02-31', 'uuuu-MM-dd'), unix_timestamp('2023-02-28', 'uuuu-MM-dd'), unix_timestamp('2023-02-28', 'yyyy-MM-dd');
--> NULL | 1677560400 | NULL

SET hive.datetime.formatter.resolver.style=LENIENT;
SELECT from_unixtime(unix_timestamp('2023-14-31 25', 'yyyy-MM-dd HH'));
--> 2024-03-03 01:00:00

-- Hive 2's patterns forgive nearly anything, and u and S mean other things.
SET hive.datetime.formatter=SIMPLE;
SELECT s, from_unixtime(unix_timestamp(s, pattern)), unix_timestamp(s) FROM inputs;
--> 09/Mar/2024:01:02:03 +0530 | 2024-03-08 14:32:03 | NULL
--> 2023-02-31 | 2023-03-03 00:00:00 | NULL
--> 2024-03 | 2024-03-01 00:00:00 | NULL
--> 2024-03-09 01:02:03 | 2024-03-09 01:02:03 | 1709964123
--> 2024-03-09 and more | 2024-03-09 00:00:00 | NULL
--> 2024-069 | 2024-03-09 00:00:00 | NULL
--> 2024-07-01 00:00 PST | 2024-07-01 04:00:00 | NULL
--> 2024-07-01T00:00Z | 2024-06-30 20:00:00 | NULL
--> 2024-3-9 | 2024-03-09 00:00:00 | NULL
--> 20240309010203456 | 2024-03-09 01:02:03 | NULL
--> 9-MAR-99 1:02 pm | 1999-03-09 13:02:00 | NULL
--> Fri 2024-03-09 | 2024-03-09 00:00:00 | NULL

SELECT date_format('2024-03-09 01:02:03.045', 'u S F ddd'), date_format('1000-01-10 12:00:00', 'yyyy-MM-dd');
--> 6 45 2 009 | 1000-01-05

-- They also read a time that comes twice as the second of the two.
SELECT unix_timestamp('2024-11-03 01:30:00'), unix_timestamp('2024-11-3 1:30', 'y-M-d H:m');
--> 1730615400 | 1730615400

-- The templates of the SQL standard.
SELECT CAST(t AS STRING FORMAT 'YYYY-MM-DD"T"HH24:MI:SS.FF'), CAST(t AS STRING FORMAT 'Dy DD MON RR, HH12 a.m.'),
  CAST(t AS STRING FORMAT 'IYYY-IW Q DDD SSSSS FF1'), CAST(t AS STRING FORMAT 'Month/FMMonth FMDD'), CAST(t AS VARCHAR(3) FORMAT 'YYYY')
FROM (SELECT timestamp '2021-01-03 15:04:05.67' AS t) x;
--> 2021-01-03T15:04:05.67 | Sun 03 JAN 21, 03 p.m. | 2020-53 1 003 54245 6 | January  /January 3 | 202

SELECT CAST('2024/3.9 1:2 pm' AS TIMESTAMP FORMAT 'YYYY-MM-DD HH:MI AM'), CAST('9 march 74' AS DATE FORMAT 'DD MONTH RR'),
  CAST('2020-53-7' AS DATE FORMAT 'IYYY-IW-ID'), CAST('2024-3-9' AS DATE FORMAT 'FXYYYY-MM-DD'), CAST('20230229' AS DATE FORMAT 'YYYYMMDD');
--> 2024-03-09 13:02:00 | 1974-03-09 | 2021-01-03 | NULL | NULL

SELECT CAST('2024-03' AS DATE FORMAT 'YYYY-MM');
--! it needs a year with a month and day

SELECT CAST(1 AS STRING FORMAT 'YYYY');
--! converts only between text and dates
