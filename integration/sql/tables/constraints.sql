CREATE TABLE shops (id INT, name STRING, PRIMARY KEY (id) DISABLE RELY);
CREATE TABLE sales (
  shop INT NOT NULL,
  amount INT DEFAULT 1,
  CONSTRAINT positive CHECK (amount > 0),
  CONSTRAINT of_shop FOREIGN KEY (shop) REFERENCES shops (id) DISABLE);
INSERT INTO sales (shop) VALUES (7);
INSERT INTO sales VALUES (8, 2), (NULL, 2);
--! constraint
INSERT INTO sales VALUES (8, 0);
--! constraint
ALTER TABLE sales DROP CONSTRAINT positive;
INSERT INTO sales VALUES (8, 0);
SELECT * FROM sales;
--> 7 | 1
--> 8 | 0

-- Constraints follow a renamed column.
ALTER TABLE sales CHANGE shop shop_id INT;
INSERT INTO sales VALUES (NULL, 1);
--! constraint
DESCRIBE FORMATTED sales;
--+ Parent Column Name:tables_constraints.shops.id
--+ Column Name:shop_id
--+ Default Value:1

ALTER TABLE sales DROP CONSTRAINT positive;
--! The constraint: positive does not exist
ALTER TABLE shops ADD CONSTRAINT again PRIMARY KEY (name) DISABLE;
--! Primary key already exists
ALTER TABLE shops ADD CONSTRAINT back FOREIGN KEY (id) REFERENCES sales (shop_id) DISABLE;
--! not the parent's primary key
CREATE TABLE enforced (id INT PRIMARY KEY ENABLE);
--! [Error 10326]
CREATE EXTERNAL TABLE outside (id INT NOT NULL);
--! Constraints are disallowed with External tables
