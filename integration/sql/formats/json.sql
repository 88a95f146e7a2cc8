--file events/a.json
--| {"ID": 1, "who": {"Name": "Zo\\u00eb", "other": [1, "]"]}, "tags": ["a", null], "sizes": {"1": 2.5}, "unknown": {}}
--|
--| {"who": null, "id": "2", "extra": {"kept": [true]}, "tags": []}
--| {"id": "many", "tags": "not a list", "extra": 7}
CREATE EXTERNAL TABLE events (id INT, who STRUCT<name:STRING>, tags ARRAY<STRING>, sizes MAP<INT,DOUBLE>, extra STRING)
STORED AS JSONFILE LOCATION '${tmp}/events';

SELECT * FROM events;
--> 1 | {"name":"Zoë"} | ["a",null] | {1:2.5} | NULL
--> 2 | NULL | [] | NULL | {"kept": [true]}
--> NULL | NULL | NULL | NULL | 7

SELECT max(id), max(size(tags)) FROM events;
--+ 1 value of formats_json.events.id did not parse
--+ 1 value of formats_json.events.tags did not parse

--file events/b.json
--| {"id": 4,
--|  "extra": "on two lines"}
SELECT id FROM events;
--! b.json: each line must be one JSON object
