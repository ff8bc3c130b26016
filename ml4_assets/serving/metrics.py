"""Counts, latency and drift, in Prometheus' format and summed over the workers."""

import os
import time
from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from ml4_assets.serving.endpoint import Endpoint

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_SHARE_FOR_DRIFT = 0.01


class Metrics:
    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        self._requests = Counter("ml4_requests", "Calls of /predict.", ["status"], registry=own)
        self._rows = Counter("ml4_rows", "Rows scored.", ["model_id"], registry=own)
        self._seconds = Histogram(
            "ml4_request_seconds", "Time to answer /predict.", buckets=_SECONDS, registry=own
        )
        self._drift, self._column_drift = (
            Gauge(name, text, labels, registry=own, multiprocess_mode="mostrecent")
            for name, text, labels in (
                ("ml4_drift", "PSI of the latest rows, weighted by importance.", ["model_id"]),
                ("ml4_column_drift", "PSI of one column's latest rows.", ["model_id", "column"]),
            )
        )
        if os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def answered(self, status: int, seconds: float) -> None:
        self._requests.labels(status).inc()
        self._seconds.observe(seconds)

    def scored(self, model_id: str, n_rows: int) -> None:
        self._rows.labels(model_id).inc(n_rows)

    def measure_drift(self, endpoint: Endpoint) -> float:
        """Update the drift. Return a pause that keeps this a small share of the time."""
        started = time.thread_time()
        if found := endpoint.new_drift():
            self._drift.labels(endpoint.model_id).set(sum(psi * w for psi, w in found.values()))
            for name, (psi, _) in found.items():
                self._column_drift.labels(endpoint.model_id, name).set(psi)
        return (time.thread_time() - started) / _SHARE_FOR_DRIFT

    def page(self, endpoint: Endpoint) -> bytes:
        self.measure_drift(endpoint)
        return generate_latest(_Reigning(self._registry, endpoint.model_id))


class _Reigning:
    """Leaves out the drift of earlier models, which would keep an alert firing."""

    def __init__(self, registry: CollectorRegistry, model_id: str) -> None:
        self._registry, self._model_id = registry, model_id

    def collect(self) -> Iterable[Metric]:
        for metric in self._registry.collect():
            if metric.type == "gauge":
                own = [
                    s for s in metric.samples if s.labels.get("model_id") in (None, self._model_id)
                ]
                metric.samples = own
            yield metric
