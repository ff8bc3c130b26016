"""Computes each asset from its stored inputs. Imported only when there is something to build."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

from ml4_assets.archive import pack
from ml4_assets.errors import InputError, TooFewRowsError, quoted
from ml4_assets.evaluation.checks import schema_contract, target_leak
from ml4_assets.evaluation.related import table_contract
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.operations.building.build_keys import REVISED
from ml4_assets.operations.building.products import Product, value_of
from ml4_assets.operations.building.state import TABLES, NotReadyError, StoreState
from ml4_assets.operations.champion import why_no_champion
from ml4_assets.operations.experiment import (
    CHAMPION,
    CLEANED,
    EVALUATION_MODEL,
    HOLDOUT,
    MEASURES,
    PLANNING,
    PREDICTIONS,
    PREDICTOR,
    RAW,
    RECIPE,
    Experiment,
)
from ml4_assets.operations.models.keeping import Evidence, keep
from ml4_assets.operations.models.succession import as_it_stands, succession
from ml4_assets.operations.scoring.forward import score_partition
from ml4_assets.operations.scoring.open_rows import score_open_rows
from ml4_assets.operations.scoring.tables import with_stored_tables
from ml4_assets.operations.source.file_checks import (
    labelled_files,
    lost_labels,
    naming_files,
    snapshot_overlap,
)
from ml4_assets.operations.source.tables import copied_tables, stored_tables
from ml4_assets.pipeline.asset import Stage
from ml4_assets.pipeline.cleaning import clean_frame
from ml4_assets.pipeline.run import Run
from ml4_assets.pipeline.tables import TableAsset
from ml4_assets.planning.labelled import labelled
from ml4_assets.steps.related.database import Database
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.frames import stack
from ml4_assets.store.manifest import LIMITS, Manifest
from ml4_assets.store.slot import WHOLE, Slot

_NO_ROWS = "The window has no rows."


class Producer:
    """Keeps the last training window's rows, so that its stages load them once."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._cfg = experiment, experiment.cfg
        self._runs: dict[tuple[str | None, ...], Run] = {}

    def make(
        self, state: StoreState, slot: Slot, inputs: dict[str, str], stored: Manifest | None
    ) -> Product:
        """Compute an asset. ``stored`` describes its last value, which a stage may build on."""
        if isinstance(asset := self._experiment.assets[slot.asset], TableAsset):
            copies = Database(copied_tables(self._experiment))
            verdict = table_contract(asset.table, copies, self._cfg)
            return Product(copies.frame(asset.table), verdicts=(verdict,))
        if slot.asset == RAW:
            return self._raw(state, slot.partition)
        if slot.asset == CLEANED:
            return self._cleaned(self._input(state, RAW, slot.partition))
        if slot.asset == PREDICTIONS and slot.partition == WHOLE:
            return score_open_rows(self._experiment, self._input(state, CHAMPION, WHOLE))
        if slot.asset == self._experiment.forward:
            return self._forward(state, slot.partition, inputs)
        if slot.asset == CHAMPION:
            return self._champion(state, inputs)
        assert isinstance(asset, Stage)
        return self._stage(state, asset, slot.partition, inputs, stored)

    def _raw(self, state: StoreState, partition: str) -> Product:
        if self._experiment.excludes(partition):
            return Product.skipping("The window is excluded, or before the first partition.")
        if not len(rows := state.source.rows(partition)):
            raise TooFewRowsError(
                f"{self._cfg.source} has no rows." if partition == WHOLE else _NO_ROWS
            )
        schema = schema_contract(rows, self._cfg)
        if self._experiment.data_windows or self._cfg.data.id_column:  # files were read apart
            schema = naming_files(schema, state.source.holding(partition), partition, self._cfg)
        sizes = state.source.sizes(partition)
        schema = lost_labels(schema, rows, sizes, self._experiment.slot(RAW, partition), self._cfg)
        if schema.failed:
            return Product(rows, verdicts=(schema,))
        overlap = snapshot_overlap(rows, sizes, self._cfg)
        facts = {
            "target": self._cfg.target,
            "labelled_files": labelled_files(rows, sizes, self._cfg),
        }
        return Product(rows, verdicts=(schema, overlap), facts=facts)

    def _cleaned(self, raw: Artifact) -> Product:
        if raw.manifest.skipped:
            return Product.skipping(raw.manifest.skipped)
        rows, facts = clean_frame(raw.rows, self._cfg), {}
        verdict = Verdict.not_run("target_leak", "There are too few labelled rows to tell.")
        with suppress(TooFewRowsError):
            verdict = target_leak(labelled(rows, self._cfg), self._cfg)
        time_column = self._cfg.split.time_column
        if self._cfg.is_dated and rows[time_column].notna().any():
            facts["last_time"] = rows[time_column].max().isoformat()
        return Product(rows, verdicts=(verdict,), facts=facts)

    def _stage(
        self,
        state: StoreState,
        stage: Stage[Any],
        partition: str,
        inputs: dict[str, str],
        stored: Manifest | None,
    ) -> Product:
        windows, history = self._experiment.training_windows, state.history(partition)
        if windows and not any(found.facts["last_time"] >= partition for found in history.values()):
            return Product.skipping(_NO_ROWS)
        upstream = {name: self._input(state, name, partition) for name in stage.earlier}
        if reasons := [
            found.manifest.skipped for found in upstream.values() if found.manifest.skipped
        ]:
            return Product.skipping(reasons[0])
        rows_key = (inputs[CLEANED], inputs["as_of"], inputs.get(TABLES))
        if rows_key not in self._runs:
            frame, tables = self._frame(state, partition), Database(stored_tables(self._experiment))
            self._runs = {rows_key: Run(self._cfg, frame, state.as_of(partition), tables=tables)}
        run = self._runs[rows_key]
        run.results = {name: value_of(artifact) for name, artifact in upstream.items()}
        value = self._value(state, stage, partition, run, _changed(stored, inputs))
        verdicts = tuple(check.judge(run, value) for check in stage.checks if check.judge)
        facts = _facts(stage.name, value, upstream, run)
        product = Product(stage.rows(value), pack(value), verdicts, facts)
        if stage.name == PREDICTOR and not any(verdict.failed for verdict in verdicts):
            holdout = value_of(self._input(state, HOLDOUT, partition))
            evidence = Evidence.of(run, run.results[EVALUATION_MODEL], holdout)
            slot = self._experiment.slot(PREDICTOR, partition)
            keep(
                self._experiment,
                product.artifact(self._experiment, slot, inputs),
                partition,
                evidence,
            )
        return product

    def _value(
        self, state: StoreState, stage: Stage[Any], partition: str, run: Run, changed: set[str]
    ) -> Any:
        """Do the least work that gives a stage's value, given which of its inputs have changed."""
        slot, revision = self._experiment.slot(stage.name, partition), stage.revision
        if changed <= {LIMITS}:
            return value_of(slot.load())
        if revision and changed <= {LIMITS, REVISED, *(asset.name for asset in revision.inputs)}:
            return revision.apply(run, value_of(slot.load()))
        frozen = self._experiment.planned_by(partition) if stage.name in PLANNING else None
        return self._frozen(state, stage.name, frozen, run) if frozen else stage.compute(run)

    def _frozen(self, state: StoreState, asset: str, key: str, run: Run) -> Any:
        """Take a planning stage's value from the window ``key``, in place of computing it."""
        artifact = self._input(state, asset, key)
        remedy = "Choose a later operations.frozen_recipe."
        if artifact.manifest.skipped:
            raise InputError(f"{key} has no recipe. {artifact.manifest.skipped} {remedy}")
        value = value_of(artifact)
        if asset == RECIPE and value.classes != run.data.classes:
            raise InputError(
                f"The recipe of {key} is for the classes {quoted(value.classes)}, and the labels "
                f"are now {quoted(run.data.classes)}. {remedy}"
            )
        return value

    def _forward(self, state: StoreState, partition: str, inputs: dict[str, str]) -> Product:
        cleaned = self._input(state, CLEANED, partition)
        if cleaned.manifest.skipped or "model" not in inputs:
            return Product.skipping(cleaned.manifest.skipped or "No earlier window has a model.")
        predictor, key = self._predictor(inputs), inputs["model"]
        model = value_of(predictor)
        windows, interim = self._experiment.training_windows, state.interim(key, partition)
        if windows and interim and model.reads_history:
            rows = self._stacked(state, interim)
            model = model.with_history(rows[rows[self._cfg.split.time_column] >= windows.end(key)])
        with self._experiment.record.issuing(predictor, key) as issue:
            as_of = state.labels_as_of(partition)
            reading = partial(with_stored_tables, experiment=self._experiment)
            return score_partition(cleaned.rows, partition, model, issue, self._cfg, as_of, reading)

    def _champion(self, state: StoreState, inputs: dict[str, str]) -> Product:
        if "model" not in inputs:
            return Product.skipping(why_no_champion(self._experiment))
        slot = self._experiment.slot(CHAMPION)
        reigning = slot.load() if (found := slot.manifest()) and not found.skipped else None
        # A forced run keeps the reigning model, whose predictor may since have been rebuilt.
        if reigning and reigning.manifest.inputs == inputs:
            return as_it_stands(reigning)
        return succession(
            self._experiment, reigning, self._predictor(inputs), state.refusal(inputs)
        )

    def _frame(self, state: StoreState, partition: str) -> pd.DataFrame:
        frame = self._stacked(state, state.history(partition))
        return self._experiment.within(frame, partition).reset_index(drop=True)

    def _stacked(self, state: StoreState, partitions: Iterable[str]) -> pd.DataFrame:
        return stack([self._input(state, CLEANED, key).rows for key in partitions])

    def _predictor(self, inputs: dict[str, str]) -> Artifact:
        slot = self._experiment.slot(PREDICTOR, inputs["model"])
        artifact = slot.load()
        if artifact.manifest.pruned or artifact.manifest.build_key != inputs[PREDICTOR]:
            raise NotReadyError.because_of(slot)
        return artifact

    def _input(self, state: StoreState, asset: str, partition: str) -> Artifact:
        """Load an input, making sure that it is the one which the build key names."""
        slot = self._experiment.slot(asset, partition)
        named, artifact = state.require(asset, partition), slot.load()
        if artifact.manifest.pruned or artifact.manifest.inputs != named.inputs:
            raise NotReadyError.because_of(slot)
        return artifact


def _changed(stored: Manifest | None, inputs: dict[str, str]) -> set[str]:
    """Name the inputs that differ from a stored value's: all of them, if there is no value."""
    before = stored.inputs if stored and stored.file_hashes else {}
    return {name for name, _ in before.items() ^ inputs.items()}


def _facts(asset: str, value: Any, upstream: dict[str, Artifact], run: Run) -> dict[str, Any]:
    """Pick what goes into the manifest, where it can be read without loading the value."""
    if asset == RECIPE:
        return {"fingerprint": value.fingerprint, "n_features": len(value.features())}
    if asset == MEASURES:
        return {f"holdout.{name}": figure for name, figure in value["holdout"].items()}
    if asset == PREDICTOR:
        findings, times = upstream[MEASURES].manifest.findings, run.data.isolation.times
        return {
            "learned_until": None if times is None else float(times.max()),
            "fingerprint": value.recipe.fingerprint,
            "beats_baseline": all(f.passed for f in findings if f.name == "beats_baseline"),
        }
    return {}
