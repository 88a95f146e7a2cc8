CREATE TABLE visits (who STRING, page STRING) PARTITIONED BY (dt STRING);
INSERT INTO visits VALUES ('ann', 'home', 'mon'), ('bob', 'cart', 'mon'), ('ann', 'cart', 'tue');
CREATE TABLE members (who STRING, age INT);
INSERT INTO members VALUES ('ann', 30), ('bob', 40);
SET hive.mapred.mode=strict;

SELECT page FROM visits WHERE who = 'ann';
--! No partition predicate for Alias "visits" Table "visits"

SELECT page FROM (SELECT * FROM visits) v WHERE dt = 'tue';
--> cart

-- The filter reaches the second table through the join.
SELECT b.who FROM visits a JOIN visits b ON a.dt = b.dt WHERE a.dt = 'tue';
--> ann

SELECT who FROM members ORDER BY age;
--! Order by-s without limit are disabled for safety reasons

SELECT who FROM members ORDER BY age DESC LIMIT 1;
--> bob

SELECT count(*) FROM members a, members b;
--! Cartesian products are disabled for safety reasons

-- Neither tables that a later equality links nor a single row make a product.
SELECT count(*) FROM members a, members b, members c WHERE a.who = c.who AND b.age = c.age;
--> 2

SELECT who FROM members WHERE age > (SELECT avg(age) FROM members);
--> bob

-- Each check has a setting of its own, which counts while the mode is not set.
RESET hive.mapred.mode;
SET hive.strict.checks.cartesian.product=true;

SELECT count(*) FROM members a JOIN members b ON a.age < b.age;
--! Cartesian products

SELECT count(*) FROM visits;
--> 3

SET hive.mapred.mode=nonstrict;

SELECT count(*) FROM members a, members b;
--> 4
--+ the join of a with b is a cross product
