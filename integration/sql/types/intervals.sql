CREATE TABLE moments (d DATE, t TIMESTAMP, n INT);
INSERT INTO moments VALUES ('2024-01-31', '2024-03-31 12:00:00.5', 1), ('1969-12-31', '1969-12-30 23:59:59', -13), (NULL, NULL, NULL);

-- Months stop at the month's end. A date and a day-time interval make a timestamp.
SELECT d + interval '1' month AS a, t - interval '1-1' year to month AS b, d + interval '36' hour AS c, d + n AS e FROM moments;
--: a date | b timestamp | c timestamp | e date
--> 1970-01-31 | 1968-11-30 23:59:59 | 1970-01-01 12:00:00 | 1969-12-18
--> 2024-02-29 | 2023-02-28 12:00:00.5 | 2024-02-01 12:00:00 | 2024-02-01
--> NULL | NULL | NULL | NULL

SELECT t - d, d - t, interval (n) month, d + interval (n) day FROM moments;
--> -0 00:00:01.000000000 | 0 00:00:01.000000000 | -1-1 | 1969-12-18 00:00:00
--> 60 12:00:00.500000000 | -60 12:00:00.500000000 | 0-1 | 2024-02-01 00:00:00
--> NULL | NULL | NULL | NULL

SELECT interval '1' day - interval '1.5' second, -interval '14' month, interval '24' hour = interval '1' day;
--> 0 23:59:58.500000000 | -1-2 | true

SELECT d FROM moments WHERE d BETWEEN '2024-01-01' AND date '2024-01-01' + interval '30' day;
--> 2024-01-31

SELECT interval '1' month + interval '1' day;
--! No matching method for + with (interval_year_month, interval_day_time)
