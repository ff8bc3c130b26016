"""Computes each asset from its stored inputs. Imported only when there is something to build."""

from typing import Any

from ml4_assets.archive import pack
from ml4_assets.errors import InputError, TooFewRowsError, quoted
from ml4_assets.operations.building.build_keys import REVISED
from ml4_assets.operations.building.ingestion import NO_ROWS, cleaned_frame, raw_frame, table_frame
from ml4_assets.operations.building.products import Product
from ml4_assets.operations.building.state import TABLES, StoreState
from ml4_assets.operations.experiment import (
    CHAMPION,
    CLEANED,
    EVALUATION_MODEL,
    FROZEN,
    HOLDOUT,
    MEASURES,
    PREDICTOR,
    RAW,
    RECIPE,
)
from ml4_assets.operations.models.keeping import Validation, keep
from ml4_assets.operations.models.promotion import next_champion
from ml4_assets.operations.scoring.predictions import score_open_rows, score_partition
from ml4_assets.operations.source.tables import stored_tables
from ml4_assets.pipeline.asset import Stage
from ml4_assets.pipeline.run import Run
from ml4_assets.pipeline.tables import TableAsset
from ml4_assets.steps.related.database import Database
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.frames import stack
from ml4_assets.store.manifest import LIMITS, Manifest, digest

_FREEZE_LATER = "Choose a later operations.frozen_recipe."


def produce(
    state: StoreState,
    file: AssetFile,
    inputs: dict[str, str],
    stored: Manifest | None,
    runs: dict[str, Run],
) -> Product:
    """Compute an asset. A stage may build on its ``stored`` value, and on the rows in ``runs``."""
    experiment, partition = state.experiment, file.partition
    if isinstance(asset := experiment.assets[file.asset], TableAsset):
        return table_frame(experiment, asset.table)
    if asset.name == RAW:
        return raw_frame(state, partition)
    if asset.name == CLEANED:
        return cleaned_frame(state.load(RAW, partition), experiment.cfg)
    if asset.name == CHAMPION:
        return next_champion(state, inputs)
    if not isinstance(asset, Stage):
        whole = partition == WHOLE
        return score_open_rows(state) if whole else score_partition(state, partition, inputs)

    partition = experiment.window_of(asset.name, partition)
    history = state.history(partition).values()
    if partition != WHOLE and not any(found.facts["last_time"] >= partition for found in history):
        raise TooFewRowsError(NO_ROWS)
    earlier = experiment.earlier(asset.name, partition)
    upstream = {name: state.load(name, key) for name, key in earlier.items()}
    if FROZEN in upstream and (reason := upstream[FROZEN].manifest.skipped):
        raise InputError(f"{experiment.frozen} has no recipe. {reason} {_FREEZE_LATER}")
    if reasons := [found.manifest.skipped for found in upstream.values() if found.manifest.skipped]:
        return Product.skipping(reasons[0])
    if (rows := digest([inputs[CLEANED], inputs["as_of"], inputs.get(TABLES)])) not in runs:
        runs.clear()
        runs[rows] = _run_of(state, partition)
    run = runs[rows]
    run.results = {name: artifact.value() for name, artifact in upstream.items()}
    before = stored.inputs if stored and stored.file_hashes else {}
    value = _value(asset, file, run, {name for name, _ in before.items() ^ inputs.items()})
    verdicts = tuple(check.judge(run, value) for check in asset.checks if check.judge)
    facts = _facts(asset.name, value, upstream, run)
    product = Product(asset.rows(value), pack(value), verdicts, facts)
    if asset.name == PREDICTOR and not any(verdict.failed for verdict in verdicts):
        validation = Validation.of(run, run.results[EVALUATION_MODEL], run.results[HOLDOUT])
        keep(experiment, product.artifact(experiment, file, inputs), validation)
    return product


def _run_of(state: StoreState, partition: str) -> Run:
    experiment, tables = state.experiment, Database(stored_tables(state.experiment))
    frame = stack([state.load(CLEANED, key).rows for key in state.history(partition)])
    return Run(experiment.cfg, experiment.within(frame, partition), state.as_of(partition), tables)


def _value(stage: Stage[Any], file: AssetFile, run: Run, changed: set[str]) -> Any:
    """Do the least work that gives a stage's value, given which of its inputs have changed."""
    if changed <= {LIMITS}:
        return file.load().value()
    revision = stage.revision
    if revision and changed <= {LIMITS, REVISED, *(asset.name for asset in revision.inputs)}:
        return revision.apply(run, file.load().value())
    if (value := run.results.get(FROZEN, {}).get(stage.name)) is None:
        return stage.compute(run)
    if stage.name == RECIPE and value.classes != run.data.classes:
        raise InputError(
            f"The frozen recipe is for the classes {quoted(value.classes)}, and the labels are "
            f"now {quoted(run.data.classes)}. {_FREEZE_LATER}"
        )
    return value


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
