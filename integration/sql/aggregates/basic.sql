CREATE TABLE readings (site STRING, n INT, x DOUBLE, label STRING, ok BOOLEAN);
INSERT INTO readings VALUES ('a', 1, 0.5, 'the same long start, b', true), ('a', 1, NULL, 'the same long start, a', false), ('b', NULL, NULL, NULL, NULL);
INSERT INTO readings VALUES ('a', 4, -2, 'z', true), ('c', 2147483647, 'NaN', '', true), ('c', 2147483647, 1, '7', NULL);

SELECT site, count(*), count(n), sum(n), avg(n), sum(x), min(x), max(x), min(label), max(label), min(ok), max(struct(n, label)) FROM readings GROUP BY site;
--> a | 3 | 3 | 6 | 2.0 | -1.5 | -2.0 | 0.5 | the same long start, a | z | false | {"col1":4,"col2":"z"}
--> b | 1 | 0 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | {"col1":null,"col2":null}
--> c | 2 | 2 | 4294967294 | 2.147483647E9 | NaN | 1.0 | NaN |  | 7 | true | {"col1":2147483647,"col2":"7"}

SET hive.map.aggr=false;
SELECT site, count(*), count(n), sum(n), avg(n), sum(x), min(x), max(x), min(label), max(label), min(ok), max(struct(n, label)) FROM readings GROUP BY site;
--> a | 3 | 3 | 6 | 2.0 | -1.5 | -2.0 | 0.5 | the same long start, a | z | false | {"col1":4,"col2":"z"}
--> b | 1 | 0 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | {"col1":null,"col2":null}
--> c | 2 | 2 | 4294967294 | 2.147483647E9 | NaN | 1.0 | NaN |  | 7 | true | {"col1":2147483647,"col2":"7"}
SET hive.map.aggr=true;

SELECT count(*), count(n), sum(n), avg(x), min(label), collect_list(n), stddev(x), percentile(n, 0.5), approx_distinct(n) FROM readings WHERE site = 'none';
--> 0 | 0 | NULL | NULL | NULL | [] | NULL | NULL | 0

SELECT site, sort_array(collect_list(n)), sort_array(collect_set(n)), size(collect_set(array(n))), approx_distinct(label) FROM readings GROUP BY site;
--> a | [1,1,4] | [1,4] | 2 | 3
--> b | [] | [] | 1 | 0
--> c | [2147483647,2147483647] | [2147483647] | 1 | 2

-- Enough rows for the loops that keep several totals for a group.
CREATE TABLE many AS SELECT pos AS n, if(pos % 7 = 0, NULL, cast(pos / 100 AS decimal(9,2))) AS d FROM (SELECT posexplode(split(space(19999), ' ')) AS (pos, s)) t;

SELECT n % 3, count(d), sum(n), sum(d), avg(d), min(d), max(n) FROM many GROUP BY n % 3;
--> 0 | 5714 | 66663333 | 571371.45 | 99.995004 | 0.03 | 19998
--> 1 | 5714 | 66670000 | 571371.41 | 99.994996 | 0.01 | 19999
--> 2 | 5714 | 66656667 | 571371.43 | 99.995000 | 0.02 | 19997

SELECT count(*), sum(c), sum(s), count(s) FROM (SELECT count(d) AS c, sum(d) AS s FROM many GROUP BY n % 7000) t;
--> 7000 | 17142 | 1714114.29 | 6000

SELECT abs(approx_distinct(n) - 20000) < 500, approx_distinct(n % 1000), abs(percentile_approx(n, 0.9, 200) - 18000) < 200 FROM many;
--> true | 1000 | true

SELECT max(map(1, 2)) FROM readings;
--! a type without maps or unions
