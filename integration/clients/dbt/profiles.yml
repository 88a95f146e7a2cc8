skep:
  target: test
  outputs:
    test:
      type: hive
      host: 127.0.0.1
      port: "{{ env_var('HIVE_PORT') | as_number }}"
      schema: "{{ env_var('HIVE_SCHEMA') }}"
      usage_tracking: false
