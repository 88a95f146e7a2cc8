-- Long values are views into a shared buffer and short ones are inline, so the table has both, in and beyond ASCII.
--file words.txt
--| 1,bee
--| 2,  a swarm of forty bees
--| 3,déjà vu à la ruche dorée
--| 4,
--| 5,\\N
CREATE TABLE words (id INT, s STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH '${tmp}/words.txt' INTO TABLE words;

SELECT id, length(s), octet_length(s), ascii(s), upper(s), initcap(s), reverse(s) FROM words;
--> 1 | 3 | 3 | 98 | BEE | Bee | eeb
--> 2 | 23 | 23 | 32 |   A SWARM OF FORTY BEES |   A Swarm Of Forty Bees | seeb ytrof fo mraws a
--> 3 | 24 | 28 | 100 | DÉJÀ VU À LA RUCHE DORÉE | Déjà Vu À La Ruche Dorée | eérod ehcur al à uv àjéd
--> 4 | 0 | 0 | 0 |  |  |
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL

SELECT id, substr(s, 3), substr(s, -5, 3), substr(s, 0, id), substr(s, id, -1), substr(s, -30) FROM words;
--> 1 | e |  | b |  |
--> 2 | a swarm of forty bees |  be |    |  |
--> 3 | jà vu à la ruche dorée | dor | déj |  |
--> 4 |  |  |  |  |
--> 5 | NULL | NULL | NULL | NULL | NULL

SELECT id, trim(s), rtrim(s, 'es'), ltrim(s, 'éd '), lpad(s, 5, 'é-'), rpad(s, id, '.'), lpad(s, 5, '') FROM words;
--> 1 | bee | b | bee | é-bee | b | NULL
--> 2 | a swarm of forty bees |   a swarm of forty b | a swarm of forty bees |   a s |    | NULL
--> 3 | déjà vu à la ruche dorée | déjà vu à la ruche doré | jà vu à la ruche dorée | déjà  | déj | NULL
--> 4 |  |  |  | é-é-é | .... | NULL
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL

SELECT id, instr(s, 'e'), instr(s, 'la r'), locate('a', s, 4), locate('b', s, 0), locate('b', s, NULL) FROM words;
--> 1 | 2 | 0 | 0 | 0 | 0
--> 2 | 21 | 0 | 7 | 0 | 0
--> 3 | 18 | 11 | 12 | 0 | 0
--> 4 | 0 | 0 | 0 | 0 | 0
--> 5 | NULL | NULL | NULL | NULL | NULL

SELECT id, replace(s, 'ee', 'ü'), translate(s, 'éàe ', 'EA3'), substring_index(s, ' ', 3), substring_index(s, ' ', -2)
FROM words;
--> 1 | bü | b33 | bee | bee
--> 2 |   a swarm of forty büs | aswarmoffortyb33s |   a | forty bees
--> 3 | déjà vu à la ruche dorée | dEjAvuAlaruch3dorE3 | déjà vu à | ruche dorée
--> 4 |  |  |  |
--> 5 | NULL | NULL | NULL | NULL

SELECT id, concat(s, '/', id), concat_ws('/', s, 'x', split(s, 'a')), elt(id, s, 'two'), repeat(substr(s, 1, 2), id - 2)
FROM words;
--> 1 | bee/1 | bee/x/bee | bee |
--> 2 |   a swarm of forty bees/2 |   a swarm of forty bees/x/  / sw/rm of forty bees | two |
--> 3 | déjà vu à la ruche dorée/3 | déjà vu à la ruche dorée/x/déjà vu à l/ ruche dorée | NULL | dé
--> 4 | /4 | /x/ | NULL |
--> 5 | NULL | x | NULL | NULL

SELECT id, levenshtein(s, 'bees'), levenshtein(s, 'déjà'), soundex(s), field(s, '', 'bee'), find_in_set(s, 'ant,bee,')
FROM words;
--> 1 | 1 | 4 | B000 | 2 | 2
--> 2 | 19 | 23 | A265 | 0 | 0
--> 3 | 23 | 20 | NULL | 0 | 0
--> 4 | 4 | 4 |  | 1 | 3
--> 5 | NULL | NULL | NULL | 0 | NULL

SELECT soundex('Ashcraft'), soundex('Tymczak'), quote('it\'s'), replace('abc', '', '-'), concat_ws(',', array('a', NULL));
--> A261 | T522 | 'it\'s' | -a-b-c- | a,null

SELECT sentences('It hums! The e-mail said 3.5 kg. of wax, didn\'t it? Yes.');
--> [["It","hums"],["The","e-mail","said","3.5","kg","of","wax","didn't","it"],["Yes"]]

-- A column that is all ASCII is measured and changed in one pass.
SELECT upper(w), lower(w), length(w), upper(w) = 'A SWARM OF FORTY BEES'
FROM (SELECT explode(split('Bee/A swarm of forty bees//Twelve bytes/Thirteen more', '/')) AS w) t;
-->  |  | 0 | false
--> A SWARM OF FORTY BEES | a swarm of forty bees | 21 | true
--> BEE | bee | 3 | false
--> THIRTEEN MORE | thirteen more | 13 | false
--> TWELVE BYTES | twelve bytes | 12 | false

SELECT count(*), count(DISTINCT w), max(length(w)) FROM (SELECT explode(split(repeat('a,thirteen more,,', 40), ',')) AS w) t;
--> 121 | 3 | 13

-- CHAR and VARCHAR keep their kind.
SELECT concat(CAST('a' AS CHAR(3)), CAST('b' AS CHAR(2))) AS c, concat(CAST('a' AS CHAR(3)), CAST('b' AS VARCHAR(2))) AS v,
  upper(CAST('aß' AS VARCHAR(2))) AS u, length(CAST('a' AS CHAR(3))) AS n;
--: c char(5) | v varchar(5) | u varchar(2) | n int
--> ab    | ab | AS | 1

-- A character beyond the basic plane counts once.
SELECT length('a🐝b'), substr('a🐝b', 2, 1), instr('a🐝b', 'b'), lpad('🐝', 2, '🍯');
--> 3 | 🐝 | 3 | 🍯🐝

--file allowed.txt
--| ant
--| bee\r
SELECT id, in_file(s, '${tmp}/allowed.txt') FROM words;
--> 1 | true
--> 2 | false
--> 3 | false
--> 4 | false
--> 5 | NULL

SELECT in_file(s, '${warehouse}/../elsewhere.txt') FROM words;
--! Path

SELECT length(repeat(s, 1000000000)) FROM words;
--! over the limit of 64 MB

SELECT length(lpad('a', 2147483647, 'b'));
--! over the limit of 64 MB

SELECT concat_ws(',', array(1));
--! Argument type mismatch

SELECT locate('a');
--! Arguments length mismatch
