-- The plans of a warehouse's everyday queries, in Hive's format.
SET hive.stats.column.autogather=false;
CREATE TABLE holding (trade_id STRING, prd_no STRING, mkt_val DOUBLE) PARTITIONED BY (busi_date STRING);
INSERT INTO holding VALUES
  ('11592', '7', 10.5, '2017-03-16'), ('11592', '0', 3.0, '2017-03-16'), ('20001', '8', 1.0, '2017-03-16'),
  ('11592', '9', 4.0, '2017-03-17');

EXPLAIN SELECT * FROM holding dt WHERE dt.busi_date = '2017-03-17' AND dt.trade_id = '11592';
--> STAGE DEPENDENCIES:
-->   Stage-1 is a root stage
-->   Stage-0 depends on stages: Stage-1
-->
--> STAGE PLANS:
-->   Stage: Stage-1
-->     Map Reduce
-->       Map Operator Tree:
-->           TableScan
-->             alias: dt
-->             filterExpr: ((busi_date = '2017-03-17') and (trade_id = '11592')) (type: boolean)
-->             Statistics: Num rows: 1 Data size: 64
-->             Filter Operator
-->               predicate: (trade_id = '11592') (type: boolean)
-->               Statistics: Num rows: 1 Data size: 64
-->               Select Operator
-->                 expressions: trade_id (type: string), prd_no (type: string), mkt_val (type: double), busi_date (type: string)
-->                 outputColumnNames: _col0, _col1, _col2, _col3
-->                 Statistics: Num rows: 1 Data size: 64
-->                 File Output Operator
-->                   Statistics: Num rows: 1 Data size: 64
-->                   table:
-->                       input format: org.apache.hadoop.mapred.SequenceFileInputFormat
-->                       output format: org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat
-->                       serde: org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe
-->       Execution mode: vectorized
-->
-->   Stage: Stage-0
-->     Fetch Operator
-->       limit: -1
-->       Processor Tree:
-->         ListSink
-->

EXPLAIN SELECT concat('11592', prd_no), CASE WHEN prd_no <> 0.0 THEN prd_no ELSE -1 END
FROM holding WHERE busi_date = '2017-03-16';
--+ expressions: concat('11592', prd_no) (type: string), CASE WHEN
--~ Filter Operator
--~ Reduce Operator Tree

EXPLAIN SELECT concat('11592', prd_no) FROM holding WHERE busi_date = '2017-03-16' AND substring(trade_id, 0, 3) = '115';
--+ Filter Operator
--~ Reduce Operator Tree

EXPLAIN SELECT trade_id, count(prd_no) FROM holding WHERE busi_date = '2017-03-16' GROUP BY trade_id;
--> STAGE DEPENDENCIES:
-->   Stage-1 is a root stage
-->   Stage-0 depends on stages: Stage-1
-->
--> STAGE PLANS:
-->   Stage: Stage-1
-->     Map Reduce
-->       Map Operator Tree:
-->           TableScan
-->             alias: holding
-->             filterExpr: (busi_date = '2017-03-16') (type: boolean)
-->             Statistics: Num rows: 3 Data size: 96
-->             Group By Operator
-->               aggregations: count(prd_no)
-->               keys: trade_id (type: string)
-->               mode: hash
-->               outputColumnNames: _col0, _col1
-->               Statistics: Num rows: 3 Data size: 72
-->               Reduce Output Operator
-->                 key expressions: _col0 (type: string)
-->                 null sort order: z
-->                 sort order: +
-->                 Map-reduce partition columns: _col0 (type: string)
-->                 Statistics: Num rows: 3 Data size: 72
-->                 value expressions: _col1 (type: bigint)
-->       Execution mode: vectorized
-->       Reduce Operator Tree:
-->         Group By Operator
-->           aggregations: count(VALUE._col0)
-->           keys: KEY._col0 (type: string)
-->           mode: mergepartial
-->           outputColumnNames: _col0, _col1
-->           Statistics: Num rows: 2 Data size: 48
-->           File Output Operator
-->             Statistics: Num rows: 2 Data size: 48
-->             table:
-->                 input format: org.apache.hadoop.mapred.SequenceFileInputFormat
-->                 output format: org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat
-->                 serde: org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe
-->
-->   Stage: Stage-0
-->     Fetch Operator
-->       limit: -1
-->       Processor Tree:
-->         ListSink
-->

EXPLAIN SELECT prd_no, row_number() OVER (PARTITION BY trade_id ORDER BY mkt_val) FROM holding WHERE busi_date = '2017-03-16';
--> STAGE DEPENDENCIES:
-->   Stage-1 is a root stage
-->   Stage-0 depends on stages: Stage-1
-->
--> STAGE PLANS:
-->   Stage: Stage-1
-->     Map Reduce
-->       Map Operator Tree:
-->           TableScan
-->             alias: holding
-->             filterExpr: (busi_date = '2017-03-16') (type: boolean)
-->             Statistics: Num rows: 3 Data size: 120
-->             Reduce Output Operator
-->               key expressions: trade_id (type: string)
-->               null sort order: z
-->               sort order: +
-->               Map-reduce partition columns: trade_id (type: string)
-->               Statistics: Num rows: 3 Data size: 120
-->               value expressions: prd_no (type: string), mkt_val (type: double)
-->       Execution mode: vectorized
-->       Reduce Operator Tree:
-->         Select Operator
-->           expressions: KEY.reducesinkkey0 (type: string), VALUE._col0 (type: string), VALUE._col1 (type: double)
-->           outputColumnNames: _col0, _col1, _col2
-->           Statistics: Num rows: 3 Data size: 120
-->           PTF Operator
-->             Function definitions:
-->                 Input definition
-->                   input alias: ptf_0
-->                   type: WINDOWING
-->                 Windowing table definition
-->                   input alias: ptf_1
-->                   name: windowingtablefunction
-->                   order by: _col2 ASC NULLS LAST
-->                   partition by: _col0
-->                   window functions:
-->                       window function definition
-->                         alias: row_number_window_0
-->                         name: row_number
-->                         window frame: RANGE PRECEDING(MAX)~CURRENT
-->             Statistics: Num rows: 3 Data size: 60
-->             Select Operator
-->               expressions: _col1 (type: string), row_number_window_0 (type: int)
-->               outputColumnNames: _col0, _col1
-->               Statistics: Num rows: 3 Data size: 60
-->               File Output Operator
-->                 Statistics: Num rows: 3 Data size: 60
-->                 table:
-->                     input format: org.apache.hadoop.mapred.SequenceFileInputFormat
-->                     output format: org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat
-->                     serde: org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe
-->
-->   Stage: Stage-0
-->     Fetch Operator
-->       limit: -1
-->       Processor Tree:
-->         ListSink
-->

EXPLAIN DEPENDENCY SELECT * FROM holding WHERE busi_date > '2017-03-16';
--> {"input_tables":[{"tablename":"optimizer_explain@holding","tabletype":"MANAGED_TABLE"}],"input_partitions":[{"partitionName":"optimizer_explain@holding@busi_date=2017-03-17"}]}

EXPLAIN FORMATTED SELECT trade_id FROM holding WHERE mkt_val > 5;
--+ {"STAGE DEPENDENCIES":{"Stage-1":{"ROOT STAGE":"TRUE"},"Stage-0":{"DEPENDENT STAGES":"Stage-1"}}
--+ "children":{"Filter Operator":{"predicate:":"(mkt_val > 5.0D) (type: boolean)"

EXPLAIN EXTENDED SELECT * FROM holding WHERE busi_date > '2017-03-16';
--+ holding/busi_date=2017-03-17 [1 files]
--~ busi_date=2017-03-16

EXPLAIN ANALYZE SELECT trade_id, count(*) FROM holding GROUP BY trade_id;
--+ Num rows: 4/4
--+ Spilled bytes: 0
--+ reducers: 1, slowest

-- A hint inside a hinted subquery: two map joins, and no common one.
CREATE TABLE log (uid INT) PARTITIONED BY (pt_date INT);
INSERT INTO log VALUES (1, 20190228), (1, 20190228), (2, 20190228), (3, 20190227);
CREATE TABLE user_info (uid INT);
INSERT INTO user_info VALUES (1), (3);
SET hive.auto.convert.join=false;

EXPLAIN RULES SELECT /*+mapjoin(b)*/ a.uid FROM log a LEFT OUTER JOIN
  (SELECT /*+mapjoin(s)*/ t.uid FROM (SELECT DISTINCT uid FROM log WHERE pt_date = 20190228) s
   JOIN user_info t ON s.uid = t.uid) b ON a.uid = b.uid
WHERE a.pt_date = 20190228;
--+ MapJoinHint: log is hashed for t
--+ MapJoinHint: log+t is hashed for a
--~ RULES NOT APPLIED

SET hive.enforce.bucketmapjoin=true;

SELECT /*+mapjoin(t)*/ count(*) FROM log JOIN user_info t ON log.uid = t.uid;
--! Bucketed mapjoin cannot be performed
