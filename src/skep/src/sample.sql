-- The database of `skep serve --sample`: what 1,000 invented accounts hold of eight products, over three days.

CREATE DATABASE IF NOT EXISTS sample COMMENT 'Invented data to try Skep on';

CREATE TABLE IF NOT EXISTS sample.product AS
SELECT prd_no, name, kind, CAST(price AS DECIMAL(8,2)) AS price
FROM (
  SELECT stack(8,
    '100', 'Clover Growth', 'fund', 12.40,
    '101', 'Heather Income', 'fund', 10.85,
    '102', 'Linden Mills', 'share', 47.10,
    '103', 'Acacia Freight', 'share', 23.75,
    '104', 'Thyme Energy', 'share', 81.30,
    '105', 'Meadow 2027', 'bond', 99.20,
    '106', 'Orchard 2032', 'bond', 96.55,
    '107', 'Wax and Wick', 'share', 15.05) AS (prd_no, name, kind, price)
) products;

CREATE TABLE IF NOT EXISTS sample.holding PARTITIONED BY (busi_date) AS
SELECT
  CAST(11000 + account AS STRING) AS trade_id,
  prd_no,
  CAST(price * (10 + (account * 37 + CAST(prd_no AS INT) * 101 + age * 7) % 490) AS DECIMAL(12,2)) AS mkt_val,
  CAST(date_add('2017-03-15', age) AS STRING) AS busi_date
FROM sample.product
LATERAL VIEW posexplode(split(space(999), ' ')) accounts AS account, blank
LATERAL VIEW explode(array(0, 1, 2)) dates AS age
WHERE (account * account + CAST(prd_no AS INT) * (account % 13 + 1)) % 5 < 3;
