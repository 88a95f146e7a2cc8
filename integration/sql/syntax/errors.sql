CREATE TABLE orders (order_id INT, amount INT);

SELECT order_id,
FROM orders;
--! ParseException line 2:0 cannot recognize input near 'FROM' 'orders' '<EOF>': expected an expression

SELECT 'unclosed FROM orders;
--! ParseException line 1:7 Unterminated string literal

SELECT amont FROM orders;
--! SemanticException [Error 10004]: Line 1:7 Invalid table alias or column reference 'amont': (possible column names are: order_id, amount). Did you mean amount?

SELECT o.amont FROM orders o;
--! SemanticException [Error 10002]: Line 1:9 Invalid column reference 'amont': o has no such column. Did you mean amount?

SELECT ordrs.* FROM orders;
--! SemanticException [Error 10009]: Line 1:7 Invalid table alias 'ordrs'. Did you mean orders?

SELECT * FROM oders;
--! SemanticException [Error 10001]: Line 1:14 Table not found 'oders'. Did you mean orders?

SELECT amount FROM orders a JOIN orders b;
--! SemanticException [Error 10007]: Line 1:7 Ambiguous column reference amount: it is in both a and b

SELECT 1 FROM orders JOIN orders;
--! SemanticException [Error 10008]: Line 1:26 Ambiguous table alias 'orders'

SELECT cast(1 AS VARCHAR(0));
--! SemanticException Line 1:24 Varchar length 0 out of allowed range [1, 65535]

-- What Skep lacks is refused by name.
UPDATE orders SET amount = 1;
--! SemanticException Not supported by Skep: UPDATE, DELETE and MERGE, which need transactional (ACID) tables

GRANT SELECT ON orders TO USER ann;
--! SemanticException Not supported by Skep: SQL authorization (roles, GRANT and REVOKE)

CREATE MATERIALIZED VIEW v AS SELECT 1;
--! SemanticException Not supported by Skep: materialized views

CREATE FUNCTION f AS 'com.example.F';
--! SemanticException Not supported by Skep: Java UDFs; CREATE TEMPORARY MACRO defines a function in SQL

WITH RECURSIVE n AS (SELECT 1) SELECT * FROM n;
--! SemanticException Not supported by Skep: WITH RECURSIVE

CREATE TABLE bad (s ARRAY<STRUCT<a:INT, A:INT>>);
--! SemanticException [Error 10423]: Line 1:40 Struct field is not unique: A
