-- A value that would come back as other rows or columns is refused, and nothing is written.
CREATE TABLE plain (s STRING, tags ARRAY<STRING>) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' COLLECTION ITEMS TERMINATED BY ';';

INSERT INTO plain SELECT 'two\nlines', array('a');
--! a value of the column s holds '\n'

INSERT INTO plain SELECT 'a long value, with a comma', array('a');
--! a value of the column s holds ','

INSERT INTO plain SELECT 'a;b', array('a;b');
--! a value of the column tags holds ';'

CREATE TABLE spaced (at TIMESTAMP, n INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ' ';
INSERT INTO spaced VALUES ('2024-01-02 03:04:05', 1);
--! a value of the column at holds ' '

SELECT count(*) FROM plain;
--> 0

SET skep.text.allow.separators=true;
INSERT INTO plain SELECT 'a,b', array('c');
SELECT * FROM plain;
--> a | ["b"]
SET skep.text.allow.separators=false;

CREATE TABLE escaped (s STRING, tags ARRAY<STRING>)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\' COLLECTION ITEMS TERMINATED BY ';';
INSERT INTO escaped SELECT 'a,b\r\nc', array('d;e', '\\N');

SELECT s, tags[0], length(tags[1]) FROM escaped;
--> a,b\r\nc | d;e | 2
