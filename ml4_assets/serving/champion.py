"""An experiment's champion, as what a server follows."""

from collections.abc import Hashable
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from pathlib import Path

from ml4_assets.operations.champion import chosen_model
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.scoring.current import current_model, current_stamp
from ml4_assets.serving.endpoint import Endpoint
from ml4_assets.serving.journal import Issuer, Journal


class Champion:
    def __init__(self, home: Path, name: str, record: bool = True) -> None:
        self._experiment = Experiment.named(home, name)
        self._journal = Journal(self._experiment) if record else None

    def stamp(self) -> Hashable:
        return current_stamp(self._experiment)

    def load(self) -> Endpoint:
        self._experiment = experiment = Experiment.load(
            self._experiment.home, self._experiment.name
        )
        artifact = chosen_model(experiment, None)
        cfg = (model := current_model(artifact, experiment)).config
        with experiment.record.writer(artifact) as writer:
            if not (self._journal and cfg.data.id_column):
                return Endpoint(model, writer.model_id)
            writer.keep_model()  # by the time its lines are moved, there may be another champion
        issuer = Issuer(writer.model_id, cfg.target, cfg.data.problem_type, cfg.data.id_column)
        return Endpoint(model, writer.model_id, partial(self._journal.add, issuer))

    def running(self) -> AbstractAsyncContextManager[object]:
        return self._journal.running() if self._journal else nullcontext()
