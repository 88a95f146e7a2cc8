--file hives.txt
--| north,3
--| south,\\N
--| north,4
CREATE TABLE hives (site STRING, frames INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH '${tmp}/hives.txt' INTO TABLE hives;

-- Without AS, the first field is the key and the rest of the line is the value.
SELECT TRANSFORM(site, frames, 'x') USING 'cat' FROM hives;
--: key string | value string
--> north | 3\tx
--> north | 4\tx
--> south | \N\tx

-- Fields that the script leaves out are NULL, and those that do not fit their type too.
SELECT TRANSFORM(frames, site) USING 'cat' AS (n INT, site DOUBLE, missing STRING) FROM hives;
--> 3 | NULL | NULL
--> 4 | NULL | NULL
--> NULL | NULL | NULL

SELECT TRANSFORM(site, frames) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' USING 'tr n N'
AS (site, frames) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' FROM hives WHERE frames > 0;
--> North | 3
--> North | 4

-- A reducing script sees each key's rows together.
FROM (FROM hives MAP site USING 'cat' AS site CLUSTER BY site) mapped REDUCE site USING 'uniq' AS site;
--> north
--> south

--file shout.sh
--| tr a-z A-Z
ADD FILE ${tmp}/shout.sh;
SELECT TRANSFORM(site) USING 'sh shout.sh' AS site FROM hives;
--> NORTH
--> NORTH
--> SOUTH

SELECT TRANSFORM(site) USING 'cat' AS site FROM hives WHERE frames > 9;

SELECT TRANSFORM(site) USING 'false' AS site FROM hives;
--! script
