-- Hive's files are bucketed by these very numbers.
SELECT hash(NULL), hash(true), hash(-3Y), hash(5000000000L), hash(cast(2.5 AS float)), hash(-2.5D), hash('né'), hash(cast('né' AS varchar(9))), hash(-12.50), hash(date '2024-02-29');
--> 0 | 1 | -3 | 705032705 | 1075838976 | -1073479680 | 103732 | 133523 | -3874 | 19782

SELECT hash(1, 'a'), hash(array(1, 2)), hash(map(1, 2, 3, 4)), hash(struct(1, NULL, 2)), hash(timestamp '2024-02-29 01:02:03.4');
--> 128 | 33 | 10 | 963 | -828345886

SELECT murmur_hash(-3Y), murmur_hash(300S), murmur_hash(7), murmur_hash(7L), murmur_hash(2.5D), murmur_hash(''), murmur_hash('né'), murmur_hash(date '2024-02-29'), murmur_hash(1, 'abcde');
--> -3 | 2107031704 | -970880120 | 44066459 | -1791779249 | -965378730 | 541747428 | -476630087 | 1844031889

SELECT murmur_hash(12.5), murmur_hash(-128.0), murmur_hash(1.28), murmur_hash(timestamp '2024-02-29 01:02:03'), murmur_hash(timestamp '2024-02-29 01:02:03.4567'), murmur_hash(timestamp '1900-01-01 00:00:00.123');
--> -939488976 | 1104592682 | -1144278644 | -1616835005 | -321059168 | -1762186100
