--file times.txt
--| 2024-02-29 23:59:58.125
--| 2021-1-3
--| 1969-12-31T01:02:03
--| 2023-02-29
--| \\N
CREATE TABLE times (s STRING);
LOAD DATA LOCAL INPATH '${tmp}/times.txt' INTO TABLE times;

SELECT s, year(s), quarter(s), month(s), weekofyear(s), day(s), dayofweek(s), hour(s), minute(s), second(s) FROM times;
--> 1969-12-31T01:02:03 | 1969 | 4 | 12 | 1 | 31 | 4 | 1 | 2 | 3
--> 2021-1-3 | 2021 | 1 | 1 | 53 | 3 | 1 | 0 | 0 | 0
--> 2023-02-29 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 2024-02-29 23:59:58.125 | 2024 | 1 | 2 | 9 | 29 | 5 | 23 | 59 | 58
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

SELECT hour('07:08:09'), year(i), month(i), day(j), hour(j), second(j)
FROM (SELECT interval '-1-2' year to month AS i, interval '3 4:5:6.7' day to second AS j) t;
--> 7 | -1 | -2 | 3 | 4 | 6

SELECT to_date(s), date_add(s, 1), date_sub(s, 365), datediff(s, '2021-01-01'), last_day(s), next_day(s, 'thu'), trunc(s, 'Q'),
  trunc(s, 'DD') FROM times;
--> 1969-12-31 | 1970-01-01 | 1968-12-31 | -18629 | 1969-12-31 | 1970-01-01 | 1969-10-01 | NULL
--> 2021-01-03 | 2021-01-04 | 2020-01-04 | 2 | 2021-01-31 | 2021-01-07 | 2021-01-01 | NULL
--> 2024-02-29 | 2024-03-01 | 2023-03-01 | 1154 | 2024-02-29 | 2024-03-07 | 2024-01-01 | NULL
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

SELECT add_months(s, 1), add_months(s, -12, 'dd.MM.yy HH:mm'), months_between(s, '2020-12-31'), months_between(s, '2021-01-01', false)
FROM times;
--> 1970-01-31 | 31.12.68 01:02 | -612.0 | -612.0308680555555
--> 2021-02-03 | 03.01.20 00:00 | 0.09677419 | 0.06451612903225806
--> 2024-03-31 | 28.02.23 23:59 | 38.0 | 37.93548312425329
--> NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL

SELECT floor(t TO year), floor(t TO week), floor(t TO hour), floor_second(t), tumbling_window(t, interval '7' minute), to_epoch_milli(t)
FROM (SELECT CAST(s AS TIMESTAMP) AS t FROM times) x;
--> 1969-01-01 00:00:00 | 1969-12-29 00:00:00 | 1969-12-31 01:00:00 | 1969-12-31 01:02:03 | 1969-12-31 01:01:00 | -82677000
--> 2021-01-01 00:00:00 | 2020-12-28 00:00:00 | 2021-01-03 00:00:00 | 2021-01-03 00:00:00 | 2021-01-02 23:59:00 | 1609632000000
--> 2024-01-01 00:00:00 | 2024-02-26 00:00:00 | 2024-02-29 23:00:00 | 2024-02-29 23:59:58 | 2024-02-29 23:55:00 | 1709251198125
--> NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL | NULL

-- 02:30 is skipped in March, and 01:30 comes twice in November.
SELECT to_utc_timestamp('2024-03-10 02:30:00', 'America/New_York'), to_utc_timestamp('2024-11-03 01:30:00', 'America/New_York'),
  from_utc_timestamp('2024-07-01', 'PST'), from_utc_timestamp(1500, 'GMT+05:30');
--> 2024-03-10 07:30:00 | 2024-11-03 05:30:00 | 2024-06-30 17:00:00 | 1970-01-01 05:30:01.5

SELECT from_utc_timestamp('2024-07-01', 'Mars/Olympus');
--! Unknown time-zone ID: Mars/Olympus

SELECT datetime_legacy_hybrid_calendar(date '1582-10-14'), datetime_legacy_hybrid_calendar(timestamp '1582-10-15 01:00:00');
--> 1582-10-04 | 1582-10-15 01:00:00

-- A time needs its seconds, and unix_timestamp takes no zone after them.
SELECT hour('2024-03-09 10:39'), hour('2024-3-9 10:39:0'), hour('10:39'), unix_timestamp('1970-01-01 00:01:00 UTC'),
  unix_timestamp('1970-1-1 0:1:0.5');
--> 0 | 10 | 10 | NULL | 60

SELECT last_day(20240101);
--! Argument type mismatch

SET hive.local.time.zone=Asia/Tokyo;
SET hive.test.currenttimestamp=2024-03-09 08:00:00;
SELECT current_date, current_timestamp, unix_timestamp();
--> 2024-03-09 | 2024-03-09 08:00:00 | 1709938800
