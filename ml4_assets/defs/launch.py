"""Runs tasks inside a command, recording them in the home's Dagster instance."""

import glob
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path

import dagster as dg
import yaml
from dagster_shared.check import CheckError
from sqlalchemy.exc import OperationalError

from ml4_assets.defs.definitions import definitions_of
from ml4_assets.defs.loaded import Loaded
from ml4_assets.defs.runs import COMMAND_TAG, fail_orphans, faults, post_alerts, request
from ml4_assets.errors import InputError, Ml4Error, install_extra
from ml4_assets.operations import alerts
from ml4_assets.operations.building.schedule import Fault, Task
from ml4_assets.operations.experiment import Experiment
from ml4_assets.store.disk import WriteError, locked, write_text

# Capturing a run's output takes four helper processes, and it is on the user's screen anyway.
_NO_CAPTURE = {
    "module": "dagster.core.storage.noop_compute_log_manager",
    "class": "NoOpComputeLogManager",
}
_OVERRIDES = {"compute_logs": _NO_CAPTURE, "telemetry": {"enabled": False}}
_INTERRUPTS = ("KeyboardInterrupt", "DagsterExecutionInterruptedError")


def dagster_home(home: Path) -> Path:
    """Return the home's Dagster folder, with our settings unless it has its own."""
    settings = home / "dagster_home" / "dagster.yaml"
    if not settings.exists():
        write_text(settings, files(__package__).joinpath(settings.name).read_text())
    return settings.parent


def findable(folder: Path) -> Path:
    """Return a DAGSTER_HOME for a folder. Dagster globs for its settings, and so would run with
    telemetry and without retries in one named like `[old]`: that one is reached by a link."""
    if glob.escape(str(folder)) == str(folder):
        return folder
    link = Path(tempfile.mkdtemp(prefix="ml4-")) / folder.name
    link.symlink_to(folder, target_is_directory=True)
    return link


def _postgres_errors() -> tuple[type[Exception], ...]:
    """The library is optional, and can have raised only if the settings made Dagster load it."""
    module = sys.modules.get("dagster_postgres.utils")
    return (module.DagsterPostgresException,) if module else ()


@contextmanager
def _recording(home: Path) -> Iterator[None]:
    """Put the troubles of Dagster's own files, and its word for Ctrl-C, in the user's terms."""
    try:
        yield
    except OperationalError as error:
        raise WriteError.at(dagster_home(home), error.orig or error) from error
    except _postgres_errors() as error:
        raise Ml4Error(
            f"Cannot use the PostgreSQL server that {dagster_home(home)}/dagster.yaml names. "
            f"Start it or correct its URL. {getattr(error.__cause__, 'orig', error)}"
        ) from error
    except dg.DagsterInvalidConfigError as error:
        raise InputError(
            f"Correct {dagster_home(home)}/dagster.yaml, or set the variables it reads. {error}"
        ) from error
    except dg.DagsterExecutionInterruptedError as error:
        raise KeyboardInterrupt from error


@cache
def instance_of(home: Path) -> dg.DagsterInstance:
    folder = dagster_home(home)
    settings = yaml.safe_load((folder / "dagster.yaml").read_bytes()) or {}  # see `findable`
    # Two first uses at once would both create the tables.
    with locked(folder / "lock"), _recording(home):
        try:
            return dg.DagsterInstance.local_temp(str(folder), settings | _OVERRIDES)
        except CheckError as error:
            if not isinstance(missing := error.__context__, ModuleNotFoundError):
                raise
            raise InputError(
                f"{folder}/dagster.yaml needs {missing.name}. Install it. For what PostgreSQL and "
                f"Celery need, {install_extra('celery')}."
            ) from error


def prepare(experiment: Experiment) -> None:
    """Close the runs that a killed command left open. Call this before starting any."""
    with _recording(experiment.home):
        fail_orphans(instance_of(experiment.home), experiment.name)


def launch(experiment: Experiment, task: Task, num_cpus: int | None = None) -> list[Fault]:
    """Run a task to its end, and return what went wrong."""
    home, asked = experiment.home, request(experiment.name, task)
    instance, definitions = instance_of(home), definitions_of(Loaded(experiment))
    overrides = {"training": {"num_cpus": num_cpus}} if num_cpus else {}
    config = {
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        "resources": {"ml4": {"config": {"overrides": overrides}}},
    }
    with _recording(home):
        result = definitions.resolve_job_def(str(asked.job_name)).execute_in_process(
            config,
            instance,
            asked.partition_key,
            raise_on_error=False,
            asset_selection=asked.asset_selection,
            tags={**asked.tags, COMMAND_TAG: "true", "dagster/max_retries": "0"},
        )
    # Dagster records Ctrl-C as a failure and returns, which would let the next task start.
    errors = [getattr(event.event_specific_data, "error", None) for event in result.all_events]
    if any(error and error.cls_name in _INTERRUPTS for error in errors):
        raise KeyboardInterrupt
    if alerts.alert_urls():
        post_alerts(instance, result.dagster_run, experiment)
    return [] if result.success else faults(instance, result.run_id)
