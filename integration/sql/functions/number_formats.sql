--file amounts.txt
--| 1234567.891
--| -0.004
--| 2.5
--| 0.15
--| 999.995
--| \\N
CREATE TABLE amounts (d DOUBLE);
LOAD DATA LOCAL INPATH '${tmp}/amounts.txt' INTO TABLE amounts;

-- DecimalFormat rounds a double's exact value half to even: 0.15 is a little less than that.
SELECT format_number(d, 0), format_number(d, 1), format_number(d, 2), format_number(CAST(d AS DECIMAL(12,3)), 1) FROM amounts;
--> -0 | -0.0 | -0.00 | -0.0
--> 0 | 0.1 | 0.15 | 0.2
--> 1,000 | 1,000.0 | 1,000.00 | 1,000.0
--> 1,234,568 | 1,234,567.9 | 1,234,567.89 | 1,234,567.9
--> 2 | 2.5 | 2.50 | 2.5
--> NULL | NULL | NULL | NULL

SELECT format_number(d, '#.##'), format_number(d, '000.0%'), format_number(d, '$#,##0.00;(#)'), format_number(d, '0.0#E00'),
  format_number(d, '##0.0E0') FROM amounts;
--> -0 | -000.4% | (0.00) | -4.0E-03 | -4.0E-3
--> 0.15 | 015.0% | $0.15 | 1.5E-01 | 150E-3
--> 1000 | 99999.5% | $1,000.00 | 1.0E03 | 1.0E3
--> 1234567.89 | 123456789.1% | $1,234,567.89 | 1.23E06 | 1.235E6
--> 2.5 | 250.0% | $2.50 | 2.5E00 | 2.5E0
--> NULL | NULL | NULL | NULL | NULL

-- Formatter rounds its shortest digits half up.
SELECT printf('%.1f/%,14.2f/%+.2e/%.3g/%(010.2f/%-8s/', d, d, d, d, d, d) FROM amounts;
--> -0.0/         -0.00/-4.00e-03/-0.00400/(00000.00)/-0.004  /
--> 0.2/          0.15/+1.50e-01/0.150/0000000.15/0.15    /
--> 1000.0/      1,000.00/+1.00e+03/1.00e+03/0001000.00/999.995 /
--> 1234567.9/  1,234,567.89/+1.23e+06/1.23e+06/1234567.89/1234567.891/
--> 2.5/          2.50/+2.50e+00/2.50/0000002.50/2.5     /
--> n/            nu/nu/nul/        nu/null    /

SELECT printf('%5d/%-4d/%03d/%x/%#o/%c/%b/%B/%%', 1, 2, -3, -1Y, 8, 233, NULL, 'x'),
  printf('%2$s %1$S %<.2s %3$a %1$h %4$s', 'élan', date '2024-03-09', 3D, binary('ab'));
-->     1/2   /-03/ff/010/é/false/TRUE/% | 2024-03-09 ÉLAN él 0x1.8p1 6b8c10 61 62

SELECT trunc(d, 2), trunc(d, -2), trunc(CAST(d AS DECIMAL(12,3)), 1), trunc(CAST(d AS INT), -1), trunc(d) FROM amounts;
--> 0.0 | 0.0 | 0.0 | 0 | 0.0
--> 0.14 | 0.0 | 0.1 | 0 | 0.0
--> 1234567.89 | 1234500.0 | 1234567.8 | 1234560 | 1234567.0
--> 2.5 | 0.0 | 2.5 | 0 | 2.0
--> 999.99 | 900.0 | 999.9 | 990 | 999.0
--> NULL | NULL | NULL | NULL | NULL

SELECT printf('%d', 1.5D);
--! cannot write a value of type double with %d

SELECT printf('%s %s', 1);
--! needs more arguments

SELECT printf('%2000000000d', 1);
--! oversized

SELECT format_number(1, -1);
--! 0 or more places

SELECT format_number(1, '0#.0');
--! Malformed number pattern
