name: apiary
profile: skep
flags:
  send_anonymous_usage_stats: false
seeds:
  +column_types:
    harvested: string
