select * from {{ ref('harvest') }} where jars > 0
