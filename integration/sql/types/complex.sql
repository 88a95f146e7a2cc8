CREATE TABLE things AS
SELECT 1 AS id, array(10, NULL, 30) AS a, map('x', 1.5D, 'y', NULL) AS m, array(named_struct('n', 1, 's', 'a"b')) AS s
UNION ALL SELECT 2, array(20), map('y', 2D), array(named_struct('n', 2, 's', 'c'), named_struct('n', 3, 's', 'd'));

SELECT a, m, s, s.n, s[1].s FROM things;
--> [10,null,30] | {"x":1.5,"y":null} | [{"n":1,"s":"a\"b"}] | [1] | NULL
--> [20] | {"y":2.0} | [{"n":2,"s":"c"},{"n":3,"s":"d"}] | [2,3] | d

SELECT a[0], a[id], a[-1], m['x'], m[if(id = 1, 'x', 'y')] FROM things;
--> 10 | NULL | NULL | 1.5 | 1.5
--> 20 | NULL | NULL | NULL | 2.0

SELECT array(1, 2.5), array(1, 'a'), array(), map(1, 'a', 2, 'b', 1, 'c'), struct(1, NULL);
--> [1,2.5] | ["1","a"] | [] | {1:"c",2:"b"} | {"col1":1,"col2":null}

-- Inside a complex value NULL equals NULL, and a map's order does not count.
SELECT array(1, NULL) = array(1, NULL), struct(1, 'a') < struct(1, 'b'), map(1, 2, 3, 4) = map(3, 4, 1, 2), array(1) <> array(1, 1);
--> true | true | true | true

SELECT id, CASE WHEN id = 1 THEN a ELSE array(0) END, coalesce(s[1], s[0]) FROM things;
--> 1 | [10,null,30] | {"n":1,"s":"a\"b"}
--> 2 | [0] | {"n":3,"s":"d"}

CREATE TABLE capitals (s STRUCT<Name:STRING>);
INSERT INTO capitals SELECT named_struct('name', 'Ada');
SELECT s FROM capitals;
--> {"name":"Ada"}

SELECT map(1, 2) < map(1, 3);
--! have no order

SELECT s.missing FROM things;
--! missing
