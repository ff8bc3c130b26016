telemetry:
  enabled: false

nux:
  enabled: false

# Each run uses every core it is allowed, so few at a time.
concurrency:
  runs:
    max_concurrent_runs: 2

# A run whose process died is tried again. One that failed on its data is not.
run_retries:
  enabled: true
  max_retries: 2
  retry_on_asset_or_op_failure: false

run_monitoring:
  enabled: true
  max_runtime_seconds: 86400

retention:
  sensor:
    purge_after_days: 7
