CREATE TABLE sales (id INT, day DATE, n INT, price DECIMAL(5,2));
INSERT INTO sales VALUES (1, '2024-01-01', 1, 1.50), (2, '2024-01-02', 1, NULL), (3, '2024-01-02', 4, 0.25), (4, '2024-01-05', NULL, 2), (5, NULL, 6, 3), (6, NULL, 4, 0.25);

-- With ORDER BY the frame ends after the row's peers; without, it is the partition.
SELECT id, sum(n) OVER (ORDER BY day), count(*) OVER (PARTITION BY day), avg(price) OVER (), max(price) OVER (ORDER BY id) FROM sales;
--> 1 | 1 | 1 | 1.400000 | 1.50
--> 2 | 6 | 2 | 1.400000 | 1.50
--> 3 | 6 | 2 | 1.400000 | 1.50
--> 4 | 6 | 1 | 1.400000 | 2.00
--> 5 | 16 | 2 | 1.400000 | 3.00
--> 6 | 16 | 2 | 1.400000 | 3.00

SELECT id, sum(price) OVER w, avg(n) OVER w, min(n) OVER w, collect_list(n) OVER w, round(variance(n) OVER w, 3) FROM sales
WINDOW w AS (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING);
--> 1 | 1.50 | 1.0 | 1 | [1,1] | 0.0
--> 2 | 1.75 | 2.0 | 1 | [1,1,4] | 2.0
--> 3 | 3.75 | 2.0 | 1 | [1,1,4] | 2.0
--> 4 | 5.25 | 3.6666666666666665 | 1 | [1,4,6] | 4.222
--> 5 | 5.50 | 4.666666666666667 | 4 | [4,6,4] | 0.889
--> 6 | 5.25 | 5.0 | 4 | [6,4] | 1.0

-- Frames that leave out the row itself can be empty.
SELECT id, sum(n) OVER a, count(n) OVER a, max(id) OVER b, first_value(id) OVER b FROM sales
WINDOW a AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING), b AS (ORDER BY id ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING);
--> 1 | NULL | 0 | 6 | 3
--> 2 | NULL | 0 | 6 | 4
--> 3 | 1 | 1 | 6 | 5
--> 4 | 2 | 2 | 6 | 6
--> 5 | 5 | 2 | NULL | NULL
--> 6 | 4 | 1 | NULL | NULL

-- RANGE measures dates in days and decimals in whole units. NULLs are near only to each other.
SELECT id, sum(id) OVER (ORDER BY day RANGE 1 PRECEDING), sum(id) OVER (ORDER BY n DESC RANGE BETWEEN 2 PRECEDING AND 3 FOLLOWING),
  sum(id) OVER (ORDER BY price NULLS FIRST RANGE BETWEEN CURRENT ROW AND 1 FOLLOWING) FROM sales;
--> 1 | 1 | 3 | 10
--> 2 | 6 | 3 | 2
--> 3 | 6 | 17 | 14
--> 4 | 4 | 4 | 9
--> 5 | 11 | 14 | 5
--> 6 | 11 | 17 | 14

-- As in Hive, a RANGE to one side of the row leaves out what is exactly at its nearer bound.
SELECT id, count(*) OVER (ORDER BY day RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) FROM sales;
--> 1 | 3
--> 2 | 3
--> 3 | 3
--> 4 | 2
--> 5 | 0
--> 6 | 0

SELECT id, count(DISTINCT n) OVER (), sum(DISTINCT n) OVER (ORDER BY id), count(DISTINCT n) OVER (ORDER BY id ROWS 2 PRECEDING) FROM sales;
--> 1 | 3 | 1 | 1
--> 2 | 3 | 1 | 1
--> 3 | 3 | 5 | 2
--> 4 | 3 | 5 | 2
--> 5 | 3 | 11 | 2
--> 6 | 3 | 11 | 2

SELECT id, sum(DISTINCT n) OVER (ORDER BY id ROWS 1 PRECEDING) FROM sales;
--> 1 | 1
--> 2 | 1
--> 3 | 5
--> 4 | 4
--> 5 | 6
--> 6 | 10

SELECT id, percentile(n, 0.5) OVER (ORDER BY id ROWS 2 PRECEDING), percentile(n, array(0, 1)) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING) FROM sales;
--> 1 | 1.0 | NULL
--> 2 | 1.0 | [1.0,1.0]
--> 3 | 1.0 | [1.0,1.0]
--> 4 | 2.5 | [4.0,4.0]
--> 5 | 5.0 | NULL
--> 6 | 5.0 | [6.0,6.0]

-- Wide frames over many rows, against their closed forms.
CREATE TABLE line AS SELECT pos AS n FROM (SELECT posexplode(split(space(19999), ' ')) AS (pos, s)) t;

SELECT count(*) FROM (
  SELECT n, sum(n) OVER w AS total, min(n) OVER w AS low, variance(n) OVER w AS spread, percentile(n, 0.5) OVER w AS median
  FROM line WINDOW w AS (ORDER BY n ROWS 5000 PRECEDING)
) t WHERE low = greatest(n - 5000, 0) AND median = (n + low) / 2 AND total = (n + low) * (n - low + 1) DIV 2 AND abs(spread - (pow(n - low + 1, 2) - 1) / 12) < 0.001;
--> 20000
