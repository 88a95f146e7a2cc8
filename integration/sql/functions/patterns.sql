--file lines.txt
--| 1;special deposits and requests;%special%requests%;^s\\w+
--| 2;requests are special;%special%requests%;(?i)ARE
--| 3;100% café;%\\% caf_;\\d{3}%
--| 4;a\\b;a\\b;
--| 5;\\N;%;(
CREATE TABLE texts (id INT, s STRING, pattern STRING, regex STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\073';
LOAD DATA LOCAL INPATH '${tmp}/lines.txt' INTO TABLE texts;

SELECT id, s LIKE pattern, s LIKE '%special%requests%', s LIKE 'req%', s LIKE '%é', s LIKE '%s_e_i%', s LIKE '___' FROM texts;
--> 1 | true | true | false | false | true | false
--> 2 | false | false | true | false | true | false
--> 3 | true | false | false | true | false | false
--> 4 | true | false | false | false | false | true
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL

SELECT id, s LIKE ANY ('a%', '%l'), s LIKE ALL ('%s%', pattern), s LIKE ANY ('%', NULL) FROM texts;
--> 1 | false | true | NULL
--> 2 | true | false | NULL
--> 3 | false | false | NULL
--> 4 | true | false | NULL
--> 5 | NULL | NULL | NULL

-- The empty expression never matches, and a bad one beside NULL is no error.
SELECT id, s RLIKE regex FROM texts;
--> 1 | true
--> 2 | true
--> 3 | true
--> 4 | false
--> 5 | NULL

-- Java's classes and (?i) know only ASCII, its dot stops at \r, and its $ also matches before a final line break.
SELECT 'é' RLIKE '\\w', 'É' RLIKE '(?i)é', 'É' RLIKE '(?iu)é', '\r' RLIKE '.', '\r' RLIKE '(?s).', 'a\r\n' RLIKE 'a$',
  'a\nb' RLIKE 'a$', 'a\nb' RLIKE '(?m)a$', '٣' RLIKE '\\d';
--> false | false | true | false | true | true | false | true | false

SELECT 'aab' RLIKE 'a*+ab', 'abab' RLIKE '^(?<x>ab)\\k<x>$', 'a.b' RLIKE '\\Q.b\\E', 'b' RLIKE '[a-c&&[^b]]',
  ']-' RLIKE '^[]a-]+$', '<é>' RLIKE '\\<\\p{L}\\>', '!' RLIKE '\\p{Punct}', 'ab' RLIKE '(?x) a b # both', '蜂' RLIKE '[\\u4e00-\\u9fa5]';
--> false | true | true | false | true | true | true | true | true

SELECT id, regexp_extract(s, '(\\w+) (\\w+)'), regexp_extract(s, '(x)?(?<=e)[a-z]+', 0), regexp_extract(s, '(x)?a', 1) FROM texts;
--> 1 | special | cial | NULL
--> 2 | requests | quests | NULL
--> 3 |  |  | NULL
--> 4 |  |  | NULL
--> 5 | NULL | NULL | NULL

SELECT regexp_replace('abc', 'b*', '-'), regexp_replace('abc', '(b)', '$12\\$'), regexp_replace('é.', '', '/'),
  regexp_replace('k=v', '(?<k>.)=(.)', '$2$' '{k}'), regexp_replace('1234567', '(?<=\\d)(?=(\\d{3})+$)', ',');
--> -a--c- | ab2$c | /é/./ | vk | 1,234,567

SELECT id, split(s, ' '), split(s, '[es]+') FROM texts;
--> 1 | ["special","deposits","and","requests"] | ["","p","cial d","po","it"," and r","qu","t",""]
--> 2 | ["requests","are","special"] | ["r","qu","t"," ar"," ","p","cial"]
--> 3 | ["100%","café"] | ["100% café"]
--> 4 | ["a\\b"] | ["a\\b"]
--> 5 | NULL | NULL

SELECT split('abc', ''), split(',a,,', ','), split('a.b', '.'), split('', ','), split('aBc', '(?=[A-Z])');
--> ["a","b","c",""] | ["","a","",""] | ["","","",""] | [""] | ["a","Bc"]

SELECT str_to_map('a:1,b,c:2:3,a:4,'), str_to_map('x = 1;y=2', ';', ' *= *'), str_to_map('');
--> {"a":"4","b":null,"c":"2:3"} | {"x":"1","y":"2"} | {"":null}

SELECT size(m), m['20'] FROM (SELECT str_to_map(regexp_replace(repeat('1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20:x,', 2), 'x,$', 'y')) AS m) t;
--> 20 | y

SELECT regexp_extract(s, 'a', 1) FROM texts;
--! No group 1

SELECT regexp_replace('a', 'a', '$');
--! a $ without a group

SELECT s RLIKE '[a' FROM texts;
--! Unclosed character class

SELECT split(s, '*') FROM texts;
--! Dangling meta character '*'

-- An automaton takes this in one pass; with a back-reference it needs backtracking, which gives up.
SELECT repeat('a', 5000) RLIKE '^(a+)+b';
--> false

SELECT repeat('a', 60) RLIKE '^(a+)+\\1b';
--! takes too many steps

SELECT regexp_extract('a123b a12c', '(?<=a\\d{1,2})[a-z]', 0);
--> c
