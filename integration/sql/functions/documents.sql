--file events.txt
--| {"id": 1, "user": {"name": "a name of some length", "tags": ["x", "y"]}, "cart": [{"n": 1.50}, {"n": [2, 3]}, 4]}
--| {"id": 2, "id": 20, "us\\u0065r": {"name": "\\"\\ud83d\\udc1d\\"", "tags": []}, "cart": [{"n": 1e2}]} and more
--| {"id": 3, "user": null, "cart": [}
--| [{"id": 4}, {"id": true}]
--| \\N
CREATE TABLE events (j STRING);
LOAD DATA LOCAL INPATH '${tmp}/events.txt' INTO TABLE events;

-- A fault anywhere spoils a document, the last of two equal keys counts, and text after the end is ignored.
SELECT get_json_object(j, '$.id'), get_json_object(j, '$.user.name'), get_json_object(j, '$.user.tags[1]'),
  get_json_object(j, '$.user.tags'), get_json_object(j, '$[1].id') FROM events;
--> 1 | a name of some length | y | ["x","y"] | NULL
--> 20 | "🐝" | NULL | [] | NULL
--> NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | true

SELECT get_json_object(j, '$.cart[*]'), get_json_object(j, '$.cart.n'), get_json_object(j, '$.cart[*].n[0]'),
  get_json_object(j, '$[*].id'), get_json_object(j, 'id'), get_json_object(j, '$..id') FROM events;
--> NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | [4,true] | NULL | NULL
--> [{"n":1.5},{"n":[2,3]},4] | [1.5,2,3] | 1.5 | NULL | NULL | NULL
--> {"n":100.0} | [100.0] | NULL | NULL | NULL | NULL

SELECT get_json_object('{"a": 1, "b": 2}', concat('$.', key)) FROM (SELECT explode(array('a', 'b', 'c')) AS key) t;
--> 1
--> 2
--> NULL

SELECT json_tuple(j, 'id', 'cart', 'none') FROM events;
--> 1 | [{"n":1.5},{"n":[2,3]},4] | NULL
--> 20 | [{"n":100.0}] | NULL
--> NULL | NULL | NULL
--> NULL | NULL | NULL
--> NULL | NULL | NULL

SELECT get_json_object(concat(repeat('[', 100000), repeat(']', 100000)), '$[0]');
--> NULL

SELECT json_read('{"A": ["1", 2, null], "m": {"7": 1.25}, "d": "2024-03-09"}', 'struct<a:array<int>,m:map<int,decimal(4,2)>,d:date,z:string>');
--> {"a":[1,2,null],"m":{7:1.25},"d":"2024-03-09","z":null}

SELECT json_read('{"a": 1}', 'struct<b:int>');
--! the type has no field a

SELECT json_read('[1', 'array<int>');
--! Error parsing json

SELECT xpath(x, 'hive/bee/@id | hive/bee/text()'), xpath_string(x, '//bee[@id = 2]'), xpath_int(x, 'sum(//@id)'),
  xpath_double(x, 'hive/bee'), xpath_boolean(x, 'hive/wasp'), xpath_string(x, 'h:hive')
FROM (SELECT '<hive xmlns="urn:bees"><bee id="1">Ada</bee><bee id="2">B &amp; b</bee></hive>' AS x) t;
--> ["1","Ada","2","B & b"] | B & b | 3 | NaN | false |

SELECT xpath_string('<a>', 'a');
--! Invalid XML

SELECT xpath_string('<a/>', 'a[');
--! Invalid XPath

SELECT xpath_string(concat(repeat('<a>', 20000), repeat('</a>', 20000)), 'a');
--! nested over 256

SELECT xpath_int('<a/>', concat(repeat('(', 20000), '1', repeat(')', 20000)));
--! too many operators

--file urls.txt
--| HTTPS://me:secret@Example.org:8080/a/b.html?qq=0&q=wild%20bees#top
--| http://[::1]?q=
--| http://example.org:port/
--| gopher://example.org/
CREATE TABLE urls (u STRING);
LOAD DATA LOCAL INPATH '${tmp}/urls.txt' INTO TABLE urls;

SELECT parse_url(u, 'PROTOCOL'), parse_url(u, 'HOST'), parse_url(u, 'PATH'), parse_url(u, 'QUERY', 'q'), parse_url(u, 'host') FROM urls;
--> NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL
--> http | [::1] |  |  | NULL
--> https | Example.org | /a/b.html | wild%20bees | NULL

SELECT parse_url_tuple(u, 'AUTHORITY', 'USERINFO', 'FILE', 'REF', 'QUERY:qq') FROM urls;
--> NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL
--> [::1] | NULL | ?q= | NULL | NULL
--> me:secret@Example.org:8080 | me:secret | /a/b.html?qq=0&q=wild%20bees | top | 0
