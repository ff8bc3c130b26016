"""The app that `celery -A ml4_assets.defs.celery_worker worker` runs. Needs the extra `celery`."""

import os
from pathlib import Path

import dagster as dg
from dagster_celery.app import app

# This imports the definitions once for all runs: Dagster does not watch one that is importing.
from ml4_assets.defs.launch import findable

_VARIABLES = ("ML4_HOME", "CELERY_BROKER_URL", "CELERY_RESULT_BACKEND")

# A worker that is set up wrongly must stop here, before it takes runs from those that are not.
if missing := [name for name in _VARIABLES if not os.environ.get(name)]:
    raise SystemExit(f"Error: set {', '.join(missing)} as on the machine that runs `ml4 ui`.")
_home = Path(os.environ["ML4_HOME"]).expanduser().resolve()
_settings = _home / "dagster_home" / "dagster.yaml"
if not _settings.exists():
    raise SystemExit(f"Error: there is no {_settings}. Mount the home, or correct ML4_HOME.")
os.environ["DAGSTER_HOME"] = str(findable(_settings.parent))
dg.DagsterInstance.get().dispose()

app.conf.update(
    worker_concurrency=1,  # a run uses every core
    worker_disable_prefetch=True,  # a run held in reserve would wait while other workers idle
    worker_max_tasks_per_child=1,  # a new process loads today's experiments, and frees memory
    worker_redirect_stdouts=False,  # Dagster captures a run's output from the real streams
    result_extended=True,  # keeps the name of the worker that did a run
)
