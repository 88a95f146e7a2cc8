SELECT current_database(), current_user(), typeof(array(1.5, NULL)), typeof(NULL);
--> functions_session | tester | array<decimal(2,1)> | void

SELECT count(DISTINCT u), count(DISTINCT k), min(u RLIKE '^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$')
FROM (SELECT uuid() AS u, surrogate_key() AS k FROM (SELECT explode(split(space(19999), ' '))) many) t;
--> 20000 | 20000 | true

SELECT reflect('java.lang.Math', 'abs', -1);
--! Not supported by Skep: reflect

SELECT ds_hll_estimate(NULL);
--! Not supported by Skep

SELECT st_point(1, 2);
--! Not supported by Skep
