-- CSV as a spreadsheet saves it: quoted line breaks, doubled quotes, and backslashes that are only backslashes.
--file sheet/a.csv
--| Visitors
--|
--| "name\nand title",note
--| "Smith, J","said ""hi""\nand left"
--| C:\\tmp\\,5" nail
--| , "padded"
--|
--| short
CREATE EXTERNAL TABLE sheet (name STRING, note INT) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
LOCATION '${tmp}/sheet' TBLPROPERTIES ('skip.header.line.count' = '3');

SELECT translate(concat('<', name, '>'), '\\', '/') AS name, note FROM sheet;
--: name string | note string
--> <Smith, J> | said "hi"\nand left
--> <C:/tmp/> | 5" nail
--> <> | padded
--> <short> | NULL

SELECT count(note) FROM sheet;
--> 3
--+ 1 value of formats_csv.sheet.note lay beyond the line's last separator

--file declared/a.csv
--| 'it\\'s; here';a\\;b
CREATE EXTERNAL TABLE declared (a STRING, b STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
WITH SERDEPROPERTIES ('separatorChar' = '\;', 'quoteChar' = "'", 'escapeChar' = '\\') LOCATION '${tmp}/declared';
INSERT INTO declared VALUES ("o'clock", 'x\ny');

SELECT * FROM declared;
--> it's; here | a;b
--> o'clock | x\ny

--file open/a.csv
--| fine,1
--| "never closed,2
CREATE EXTERNAL TABLE unclosed (a STRING, b STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
LOCATION '${tmp}/open';

SELECT * FROM unclosed;
--! ${tmp}/open/a.csv: a quote in the row at offset 7 is never closed
