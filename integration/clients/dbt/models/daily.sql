{{ config(materialized='incremental', incremental_strategy='insert_overwrite', partition_by=['harvested']) }}

select sum(jars) as jars, harvested from {{ ref('fruitful') }} where harvested = '{{ var("day") }}' group by harvested
