CREATE TABLE scores (team STRING, id INT, score INT);
INSERT INTO scores VALUES ('a', 1, 10), ('a', 2, 10), ('a', 3, NULL), ('a', 4, 30), ('a', 5, NULL), ('b', 6, 10), (NULL, 7, 5);

SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w FROM scores WINDOW w AS (PARTITION BY team ORDER BY score);
--> 1 | 1 | 1 | 0.0 | 0.4
--> 2 | 1 | 1 | 0.0 | 0.4
--> 3 | 4 | 3 | 0.75 | 1.0
--> 4 | 3 | 2 | 0.5 | 0.6
--> 5 | 4 | 3 | 0.75 | 1.0
--> 6 | 1 | 1 | 0.0 | 1.0
--> 7 | 1 | 1 | 0.0 | 1.0

SELECT id, row_number() OVER w, ntile(3) OVER w, ntile(9) OVER w FROM scores WINDOW w AS (PARTITION BY team ORDER BY id DESC);
--> 1 | 5 | 3 | 5
--> 2 | 4 | 2 | 4
--> 3 | 3 | 2 | 3
--> 4 | 2 | 1 | 2
--> 5 | 1 | 1 | 1
--> 6 | 1 | 1 | 1
--> 7 | 1 | 1 | 1

-- The default stands for a missing row, not for a NULL in one.
SELECT id, lag(score) OVER w, lag(score, 1, -id) OVER w, lead(score, 2, 0) OVER w, lead(score, 0) OVER w FROM scores WINDOW w AS (PARTITION BY team ORDER BY id);
--> 1 | NULL | -1 | NULL | 10
--> 2 | 10 | 10 | 30 | 10
--> 3 | 10 | 10 | NULL | NULL
--> 4 | NULL | NULL | 0 | 30
--> 5 | 30 | 30 | 0 | NULL
--> 6 | NULL | -6 | 0 | 10
--> 7 | NULL | -7 | 0 | 5

SELECT id, first_value(score) OVER w, first_value(score, true) OVER w, last_value(score) OVER w, last_value(score, true) OVER w FROM scores
WINDOW w AS (ORDER BY id ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING);
--> 1 | 10 | 10 | 10 | 10
--> 2 | 10 | 10 | NULL | 10
--> 3 | NULL | 30 | 30 | 30
--> 4 | 30 | 30 | NULL | 30
--> 5 | NULL | 10 | 10 | 10
--> 6 | 10 | 10 | 5 | 5
--> 7 | 5 | 5 | 5 | 5

SELECT row_number() OVER (ORDER BY id) FROM scores WHERE id > 100;
