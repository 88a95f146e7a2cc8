models:
  - name: hive_totals
    columns:
      - name: hive
        data_tests: [unique, not_null]
