CREATE TABLE stock (item STRING NOT NULL, count INT DEFAULT 1 CHECK (count >= 0), note STRING) PARTITIONED BY (shop INT);

INSERT INTO stock PARTITION (shop = '01') (note, item) VALUES ('new', 'tea');
INSERT INTO stock PARTITION (shop) VALUES ('jam', DEFAULT, 1.5, 2), ('egg', '12', 'text', 2);
INSERT INTO stock (shop, item) SELECT 3, 'oil';
SELECT * FROM stock;
--> egg | 12 | text | 2
--> jam | 1 | 1.5 | 2
--> oil | 1 | NULL | 3
--> tea | 1 | new | 1

INSERT INTO stock VALUES ('ham', -1, NULL, 1);
--! Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.mr.MapRedTask. Either CHECK or NOT NULL constraint violated! ck_stock_1: CHECK (count >= 0)

INSERT INTO stock PARTITION (shop = 1) (note) VALUES ('no item');
--! Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.mr.MapRedTask. Either CHECK or NOT NULL constraint violated! nn_stock_1: item NOT NULL

INSERT INTO stock PARTITION (shop = 1) VALUES ('ham', 1);
--! SemanticException [Error 10044]: Line 1:12 Cannot insert into target table because column number/types are different 'stock': Table insclause-0 has 3 columns, but query has 2 columns.

INSERT INTO stock PARTITION (shop = 1) VALUES ('ham', array(1), '');
--! SemanticException [Error 10044]: Line 1:54 Cannot insert into target table because column number/types are different 'count': Cannot convert column from array<int> to int.

INSERT INTO stock PARTITION (shop = 1) (itme) VALUES ('ham');
--! SemanticException Line 1:40 'itme' in insert schema specification is not found among regular columns of inserts_columns.stock nor dynamic partition columns. Did you mean item?

INSERT INTO stock PARTITION (shop = 'north') VALUES ('ham', 1, '');
--! SemanticException [Error 10248]: Line 1:36 Cannot add partition column shop of type int as it cannot be converted from 'north'

INSERT OVERWRITE TABLE stock PARTITION (shop = '') VALUES ('ham', 1, '');
--! Partition not found: the value of shop is empty

CREATE TABLE few (item STRING);
CREATE TABLE totals (shop INT, count INT);
WITH known AS (SELECT * FROM stock WHERE shop < 3) FROM known
INSERT INTO few SELECT item WHERE count = 1
INSERT OVERWRITE TABLE totals SELECT shop, sum(count) GROUP BY shop;
SELECT * FROM few;
--> jam
--> tea

SELECT * FROM totals;
--> 1 | 1
--> 2 | 13

FROM stock INSERT OVERWRITE TABLE few SELECT item INSERT OVERWRITE TABLE few SELECT note;
--! SemanticException [Error 10087]: The same output cannot be present multiple times: inserts_columns.few

SET hive.exec.dynamic.partition.mode=strict;
INSERT INTO stock VALUES ('ham', 1, '', 1);
--! SemanticException [Error 10096]: Line 1:12 Dynamic partition strict mode requires at least one static partition column. To turn this off set hive.exec.dynamic.partition.mode=nonstrict
