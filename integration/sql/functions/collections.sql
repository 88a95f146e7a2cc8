--file bags.txt
--| 1;3,1,\\N,3,2;2,5,\\N;b:2,a:\\N
--| 2;7;;x:1
--| 3;;1;
--| 4;\\N;1;\\N
CREATE TABLE bags (id INT, a ARRAY<INT>, b ARRAY<INT>, m MAP<STRING,INT>)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\073' COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':';
LOAD DATA LOCAL INPATH '${tmp}/bags.txt' INTO TABLE bags;

SELECT id, size(a), size(m), map_keys(m), map_values(m), array_contains(a, id), array_position(a, 2), array_contains(array(2, 3), id)
FROM bags;
--> 1 | 5 | 2 | ["b","a"] | [2,null] | true | 5 | false
--> 2 | 1 | 1 | ["x"] | [1] | false | 0 | true
--> 3 | 0 | 0 | [] | [] | false | 0 | true
--> 4 | -1 | -1 | [] | [] | false | NULL | false

SELECT id, array_min(a), array_max(a), array_join(a, '-'), array_join(a, '-', '?'), array_slice(a, 1, 2) FROM bags;
--> 1 | 1 | 3 | 3-1-3-2 | 3-1-?-3-2 | [1,null]
--> 2 | 7 | 7 | 7 | 7 | []
--> 3 | NULL | NULL | NULL | NULL | []
--> 4 | NULL | NULL | NULL | NULL | NULL

SELECT id, sort_array(a), array_distinct(a), array_compact(a), array_remove(a, 3), array_append(a, id) FROM bags;
--> 1 | [null,1,2,3,3] | [3,1,null,2] | [3,1,3,2] | [1,null,2] | [3,1,null,3,2,1]
--> 2 | [7] | [7] | [7] | [7] | [7,2]
--> 3 | [] | [] | [] | [] | [3]
--> 4 | NULL | NULL | NULL | NULL | NULL

SELECT id, array_union(a, b), array_intersect(a, b), array_except(a, b), array_except(array(1, 2, 3), b) FROM bags;
--> 1 | [3,1,null,2,5] | [null,2] | [3,1] | [1,3]
--> 2 | [7] | [] | [7] | [1,2,3]
--> 3 | [1] | [] | [] | [2,3]
--> 4 | NULL | NULL | NULL | [2,3]

SELECT sort_array(array(array('b'), array('a', 'z'), array('a'))), array_distinct(array(struct(1, 'a'), struct(1, 'a'))),
  array_contains(array(map(1, 2)), map(1, 2));
--> [["a"],["a","z"],["b"]] | [{"col1":1,"col2":"a"}] | true

SELECT sort_array_by(array(struct(1, 'b'), struct(2, 'a'), struct(1, 'a')), 'col2', 'COL1', 'desc');
--> [{"col1":1,"col2":"b"},{"col1":2,"col2":"a"},{"col1":1,"col2":"a"}]

SELECT id, u, extract_union(u), extract_union(u, 1), extract_union(array(u))
FROM (SELECT id, create_union(id % 2, id, m) AS u FROM bags WHERE id < 3) t;
--> 1 | {1:{"b":2,"a":null}} | {"tag_0":null,"tag_1":{"b":2,"a":null}} | {"b":2,"a":null} | [{"tag_0":null,"tag_1":{"b":2,"a":null}}]
--> 2 | {0:2} | {"tag_0":2,"tag_1":null} | NULL | [{"tag_0":2,"tag_1":null}]

SELECT array_contains(a, 'x') FROM bags;
--! Argument type mismatch

SELECT sort_array_by(array(struct(1)), 'weight');
--! cannot find field weight

SELECT array_slice(a, -1, 1) FROM bags;
--! no negative start or length

SELECT create_union(id, 'a', 'b') FROM bags;
--! the tag 2 for a union of 2 members

-- Table functions.
SELECT id, pos, val FROM bags LATERAL VIEW OUTER posexplode(b) t;
--> 1 | 0 | 2
--> 1 | 1 | 5
--> 1 | 2 | NULL
--> 2 | NULL | NULL
--> 3 | 0 | 1
--> 4 | 0 | 1

SELECT explode(m) FROM bags;
--: key string | value int
--> a | NULL
--> b | 2
--> x | 1

SELECT id, n FROM bags LATERAL VIEW explode(array(10, 20)) t AS n WHERE id > 2;
--> 3 | 10
--> 3 | 20
--> 4 | 10
--> 4 | 20

SELECT inline(array(named_struct('n', id, 'items', b), if(id = 1, named_struct('n', 0, 'items', a), NULL))) FROM bags WHERE id < 3;
--> 0 | [3,1,null,3,2]
--> 1 | [2,5,null]
--> 2 | []
--> NULL | NULL

SELECT stack(2, id, 'first', id * 10) FROM bags WHERE id < 3;
--> 1 | first
--> 10 | NULL
--> 2 | first
--> 20 | NULL

SELECT replicate_rows(CAST(3 - id AS BIGINT), id) FROM bags;
--> 1 | 2
--> 2 | 1
--> 2 | 1

SELECT count(*) FROM bags LATERAL VIEW replicate_rows(9000000000L, id) t;
--! items or rows from one batch

SELECT explode(id) FROM bags;
--! takes an array or a map
