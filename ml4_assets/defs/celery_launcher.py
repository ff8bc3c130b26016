"""Dagster's Celery run launcher, made to notice a dead worker. Needs the extra `celery`."""

import dagster as dg
from dagster_celery.launcher import CeleryRunLauncher, CheckRunHealthResult, WorkerStatus
from dagster_celery.tags import DAGSTER_CELERY_TASK_ID_TAG

# A worker wrongly taken for dead costs a repeated run, and never a wrong result.
_ANSWER_SECONDS = 20


class WatchfulCeleryRunLauncher(CeleryRunLauncher):  # type: ignore[misc]
    def check_run_worker_health(self, run: dg.DagsterRun) -> CheckRunHealthResult:
        """Ask the worker itself: in Redis, a killed worker's task stays started for good."""
        task_id = run.tags.get(DAGSTER_CELERY_TASK_ID_TAG)
        if task_id is None:  # the run lives inside a command
            return CheckRunHealthResult(WorkerStatus.RUNNING)
        task = self.celery.backend.get_task_meta(task_id)
        if task["status"] != "STARTED":
            return CheckRunHealthResult(WorkerStatus.FAILED, f"Its task is {task['status']}.")
        worker = task["result"]["hostname"]
        answers = self.celery.control.inspect([worker], _ANSWER_SECONDS).query_task(task_id)
        if answers and answers.get(worker):
            return CheckRunHealthResult(WorkerStatus.RUNNING)
        return CheckRunHealthResult(WorkerStatus.FAILED, f"{worker} has stopped.")

    def terminate(self, run_id: str) -> bool:
        run = self._instance.get_run_by_id(run_id)
        if not run or run.is_finished or DAGSTER_CELERY_TASK_ID_TAG not in run.tags:
            return False
        # Or the run would seem to have crashed, and be tried again.
        self._instance.report_run_canceling(run)
        return bool(super().terminate(run_id))
