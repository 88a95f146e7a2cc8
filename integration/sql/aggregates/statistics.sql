CREATE TABLE points (g INT, x INT, y DOUBLE);
INSERT INTO points VALUES (1, 1, 3), (1, 3, 7), (1, NULL, 100), (2, 4, 4), (3, NULL, NULL);
INSERT INTO points VALUES (1, 5, 5), (1, 7, 13), (4, 1, 2), (4, 1, 4);

-- stddev and variance are those of a population.
SELECT g, variance(x), round(var_samp(x), 6), round(stddev(x), 6), round(stddev_samp(x), 6) FROM points GROUP BY g;
--> 1 | 5.0 | 6.666667 | 2.236068 | 2.581989
--> 2 | 0.0 | NULL | 0.0 | NULL
--> 3 | NULL | NULL | NULL | NULL
--> 4 | 0.0 | 0.0 | 0.0 | 0.0

SELECT g, regr_count(y, x), regr_avgx(y, x), regr_avgy(y, x), round(covar_pop(y, x), 6), round(covar_samp(y, x), 6), round(corr(y, x), 6) FROM points GROUP BY g;
--> 1 | 4 | 4.0 | 7.0 | 7.0 | 9.333333 | 0.83666
--> 2 | 1 | 4.0 | 4.0 | 0.0 | NULL | NULL
--> 3 | 0 | NULL | NULL | NULL | NULL | NULL
--> 4 | 2 | 1.0 | 3.0 | 0.0 | 0.0 | NULL

SELECT g, round(regr_slope(y, x), 6), round(regr_intercept(y, x), 6), round(regr_r2(y, x), 6), round(regr_sxx(y, x), 6), round(regr_syy(y, x), 6), round(regr_sxy(y, x), 6) FROM points GROUP BY g;
--> 1 | 1.4 | 1.4 | 0.7 | 20.0 | 56.0 | 28.0
--> 2 | NULL | NULL | NULL | 0.0 | 0.0 | 0.0
--> 3 | NULL | NULL | NULL | NULL | NULL | NULL
--> 4 | NULL | NULL | NULL | 0.0 | 2.0 | 0.0

-- Large values close together lose no precision.
SELECT round(variance(x + 1e12), 3) FROM points WHERE g = 1;
--> 5.0

SELECT percentile(x, array(0, 0.5, 1)), percentile_cont(0.25) WITHIN GROUP (ORDER BY x DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY x), percentile_approx(x, 0.6) FROM points WHERE g = 1;
--> [1.0,4.0,7.0] | 5.5 | 5.0 | 3.8

SELECT histogram_numeric(y, 2) FROM points WHERE g = 1;
--> [{"x":7.0,"y":4.0},{"x":100.0,"y":1.0}]

SELECT ngrams(words, 2, 2), context_ngrams(words, array('to', NULL), 1) FROM (SELECT split('to be or not to be or to go', ' ') AS words) t;
--> [{"ngram":["be","or"],"estfrequency":2.0},{"ngram":["to","be"],"estfrequency":2.0}] | [{"ngram":["be"],"estfrequency":2.0}]

SELECT percentile(x, 2) FROM points;
--! within the range of 0 to 1
