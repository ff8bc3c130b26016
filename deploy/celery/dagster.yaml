# Runs on Celery workers. Copy this to HOME/dagster_home/, and see docs/scale-out.md.

telemetry:
  enabled: false

nux:
  enabled: false

storage:
  postgres:
    postgres_url: {env: ML4_POSTGRES_URL}

run_launcher:
  module: ml4_assets.defs.celery_launcher
  class: WatchfulCeleryRunLauncher
  config:
    broker: {env: CELERY_BROKER_URL}
    backend: {env: CELERY_RESULT_BACKEND}

# Set this to the number of workers.
concurrency:
  runs:
    max_concurrent_runs: 2

# A run whose worker died is tried again. One that failed on its data is not.
run_retries:
  enabled: true
  max_retries: 2
  retry_on_asset_or_op_failure: false

run_monitoring:
  enabled: true
  poll_interval_seconds: 10
  # While a worker is down, a run may wait for the whole of another.
  start_timeout_seconds: 3600
  max_runtime_seconds: 86400

retention:
  sensor:
    purge_after_days: 7
