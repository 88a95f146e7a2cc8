-- Where a careless rule would change the answer.
CREATE TABLE t (k INT, v INT);
INSERT INTO t VALUES (1, 10), (1, 20), (2, NULL), (NULL, 40);
CREATE TABLE nothing (k INT, v INT);

-- Aggregates of no rows.
SELECT count(*), count(DISTINCT k), sum(DISTINCT v), avg(v), size(collect_list(v)) FROM nothing;
--> 0 | 0 | NULL | NULL | 0

SELECT k, count(*), sum(v) FROM t WHERE false GROUP BY ROLLUP (k);
--> NULL | 0 | NULL

SELECT k, count(*), count(DISTINCT v) FROM nothing GROUP BY ROLLUP (k);
--> NULL | 0 | 0

SELECT * FROM (SELECT count(*) AS n FROM t) c WHERE 1 = 0;

-- Several DISTINCT arguments beside plain aggregates.
SELECT k, count(DISTINCT v), count(DISTINCT k, v), count(DISTINCT v) FILTER (WHERE v > 10), avg(v), sort_array(collect_list(v))
FROM t GROUP BY k;
--> 1 | 2 | 2 | 1 | 15.0 | [10,20]
--> 2 | 0 | 0 | 0 | NULL | []
--> NULL | 1 | 0 | 1 | 40.0 | [40]

-- A filter on a key that a grouping set rolls up stays above the aggregation.
SELECT k, sum(v) FROM t GROUP BY ROLLUP (k) HAVING k IS NULL;
--> NULL | 40
--> NULL | 70

-- A random value is drawn once, however often it is used.
SELECT count(*) FROM (SELECT rand() AS r FROM t) s WHERE r = r AND r + 1 > r;
--> 4

WITH drawn AS (SELECT uuid() AS u FROM t) SELECT count(*) FROM drawn a JOIN drawn b ON a.u = b.u;
--> 4

-- A constant is NULL-padded like any other column.
SELECT t.k, c.one FROM t LEFT JOIN (SELECT 2 AS k, 1 AS one) c ON t.k = c.k WHERE t.v IS NULL OR t.v = 40;
--> 2 | 1
--> NULL | NULL

-- A comparison in a wider type is narrowed only where that is exact.
SELECT count(*) FROM t WHERE v > 19.5 AND v <> 20.5 AND v < 3000000000;
--> 2

CREATE TABLE days (d DATE);
INSERT INTO days VALUES ('1969-12-30'), ('1969-12-31'), ('1970-01-01');

SELECT d FROM days WHERE d >= timestamp '1969-12-30 12:00:00' AND d < timestamp '1970-01-01 00:00:00';
--> 1969-12-31

-- An empty partition is not the latest one.
CREATE TABLE parts (v INT) PARTITIONED BY (dt STRING);
INSERT INTO parts VALUES (1, 'a');
ALTER TABLE parts ADD PARTITION (dt = 'b');

SELECT max(dt), count(DISTINCT dt) FROM parts;
--> a | 1

-- Files that the server did not write are neither counted from statistics nor trusted to be buckets.
CREATE EXTERNAL TABLE outside (k INT) CLUSTERED BY (k) INTO 2 BUCKETS LOCATION '${tmp}';
INSERT INTO outside VALUES (1), (2);

--file 000000_0_copy_7
--| 1
--| 2
SELECT count(*) FROM outside;
--> 4

SELECT k, count(*) FROM outside WHERE k IN (1, 2) GROUP BY k;
--> 1 | 2
--> 2 | 2

EXPLAIN RULES SELECT * FROM outside WHERE k = 1;
--+ outside has files that were not written as buckets by this server

-- The compile-time skew join keeps an outer join's NULL keys.
CREATE TABLE lopsided (k INT) SKEWED BY (k) ON (1);
INSERT INTO lopsided VALUES (1), (2), (NULL);
SET hive.optimize.skewjoin.compiletime=true;

SELECT a.k, t.k, t.v FROM lopsided a FULL JOIN t ON a.k = t.k;
--> 1 | 1 | 10
--> 1 | 1 | 20
--> 2 | 2 | NULL
--> NULL | NULL | 40
--> NULL | NULL | NULL
