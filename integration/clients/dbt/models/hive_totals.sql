{{ config(materialized='table', file_format='parquet') }}

select hive, sum(jars) as jars from {{ ref('fruitful') }} group by hive
