CREATE EXTERNAL TABLE bees STORED AS AVRO LOCATION '${tmp}/bees' TBLPROPERTIES ('avro.schema.literal' = '{
  "type": "record", "name": "Bee", "fields": [
    {"name": "Id", "type": "int"},
    {"name": "caste", "type": {"type": "enum", "name": "Caste", "symbols": ["QUEEN", "DRONE"]}},
    {"name": "mother", "type": ["Caste", "null"]},
    {"name": "weight", "type": {"type": "fixed", "name": "Grams", "size": 4, "logicalType": "decimal", "precision": 5, "scale": 2}},
    {"name": "home", "type": {"type": "record", "name": "Home", "fields": [{"name": "frame", "type": ["int", "string"]}]}}]}');

INSERT INTO bees SELECT 1, 'DRONE', 'QUEEN', -0.25, named_struct('frame', create_union(1, 0, 'top'));
SELECT id, caste, mother, weight, home FROM bees;
--: id int | caste string | mother string | weight decimal(5,2) | home struct
--> 1 | DRONE | QUEEN | -0.25 | {"frame":{1:"top"}}

INSERT INTO bees SELECT NULL, caste, mother, weight, home FROM bees;
--! the Avro schema of Id does not allow NULL

INSERT INTO bees SELECT id, 'WASP', mother, weight, home FROM bees;
--! not among its symbols

-- A newer schema finds old fields by their aliases, and gives new ones their defaults.
--file bee.avsc
--| {"type": "record", "name": "Bee", "fields": [
--|   {"name": "number", "aliases": ["Id"], "type": "long"},
--|   {"name": "jobs", "type": {"type": "array", "items": "string"}, "default": ["nurse"]},
--|   {"name": "home", "type": {"type": "record", "name": "Home", "fields": [{"name": "hive", "type": "int", "default": 9}]}}]}
CREATE EXTERNAL TABLE later STORED AS AVRO LOCATION '${tmp}/bees' TBLPROPERTIES ('avro.schema.url' = '${tmp}/bee.avsc');

SELECT * FROM later;
--> 1 | ["nurse"] | {"hive":9}

CREATE TABLE secret STORED AS AVRO TBLPROPERTIES ('avro.schema.url' = '/outside/bee.avsc');
--! --allow-path

CREATE TABLE chain STORED AS AVRO TBLPROPERTIES ('avro.schema.literal' =
  '{"type": "record", "name": "Link", "fields": [{"name": "next", "type": ["null", "Link"]}]}');
--! the recursive Avro type Link
