"""What a step tells Dagster: materialisations with their metadata, checks, and causes."""

import math
import re
import warnings
from base64 import b64encode
from collections.abc import Iterator
from typing import Any

import dagster as dg
import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.defs.loaded import Loaded
from ml4_assets.defs.runs import planned_assets
from ml4_assets.operations.building.build_keys import data_version
from ml4_assets.operations.building.builder import BuildResult
from ml4_assets.operations.experiment import CHAMPION, Experiment
from ml4_assets.operations.headlines import headlines, worst_failures
from ml4_assets.operations.redaction import redact
from ml4_assets.pipeline.asset import Asset, Stage
from ml4_assets.resources.store import RefusedError
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.manifest import Finding

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _CELL_WIDTH, _SHORT_HASH = 12, 30, 80, 19


def check_specs(
    asset: Asset, key: dg.AssetKey, partitions: dg.TimeWindowPartitionsDefinition | None
) -> list[dg.AssetCheckSpec]:
    # Without partitions on the spec, which Dagster calls a preview, April's pass would hide
    # January's failure.
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(
                check.name,
                asset=key,
                description=check.description,
                blocking=check.blocking,
                partitions_def=partitions,
            )
            for check in asset.stored_checks.values()
        ]


def results(
    context: dg.AssetExecutionContext, result: BuildResult, experiment: Experiment, loaded: Loaded
) -> Iterator[Any]:
    """Report a step's own asset and findings, and keep in sight what other windows have failed."""
    if artifact := result.artifact:
        described = describe(result.file, artifact, experiment)
        if advice := loaded.unlisted(experiment):
            described = {"next step": advice} | described
        version = dg.DataVersion(data_version(result.file.asset, artifact.manifest))
        yield dg.MaterializeResult(metadata=described, data_version=version)
    judged = {found.name: found for found in result.findings if found.passed is not None}
    for output, spec in context.assets_def.check_specs_by_output_name.items():
        if spec.name in judged:
            yield dg.AssetCheckResult(**_fields(judged[spec.name], result.incident))
        else:  # Dagster needs the output, and shows a check that has no result as skipped
            yield dg.Output(None, output)
    # The UI takes a check's message and icon from its last result, whichever window that was for.
    for file, finding in worst_failures(experiment, result.file.asset):
        if file != result.file:
            context.log_event(dg.AssetCheckEvaluation(**_place(file), **_fields(finding, None)))
    _fail_if_refused(result)


def report_aside(
    context: dg.AssetExecutionContext, result: BuildResult, experiment: Experiment
) -> None:
    """Put on record an asset that a step built on its way, as its own run would have."""
    file, place = result.file, _place(result.file)
    if artifact := result.artifact:
        described = describe(file, artifact, experiment)
        version = {"dagster/data_version": data_version(file.asset, artifact.manifest)}
        context.log_event(dg.AssetMaterialization(**place, metadata=described, tags=version))
    for finding in result.findings:
        if finding.passed is not None:
            context.log_event(dg.AssetCheckEvaluation(**place, **_fields(finding, result.incident)))
    _fail_if_refused(result)


def show_cause(
    context: dg.AssetExecutionContext, loaded: Loaded, failed: Asset, cause: dg.Failure
) -> None:
    """Put the cause among the events of each asset that now turns red: Dagster has only a link.

    An asset's first page shows only materialisations, and a false one would set off users' jobs.
    """
    red, planned = {failed.name}, planned_assets(context.instance, context.run.run_id)
    for name, asset in loaded.experiment.assets.items():
        key, windows = loaded.key(name), loaded.experiment.windows(name)
        if key in planned and (name in red or red & {on.name for on in asset.inputs}):
            red.add(name)
            partition = context.partition_key if windows else None
            shown = {"failed": cause.description}  # a description would be read as Markdown
            context.log_event(dg.AssetObservation(key, metadata=shown, partition=partition))


def _place(file: AssetFile) -> dict[str, Any]:
    partition = None if file.partition == WHOLE else file.partition
    return {"asset_key": dg.AssetKey([file.experiment, file.asset]), "partition": partition}


def _fail_if_refused(result: BuildResult) -> None:
    if causes := [f"{f.name} failed. {f.message}" for f in result.findings if f.blocks]:
        raise RefusedError(f"{result.file} was not published: {' '.join(causes)}")


def _fields(finding: Finding, incident: str | None) -> dict[str, Any]:
    return {
        "check_name": finding.name,
        "passed": finding.passed,
        "severity": dg.AssetCheckSeverity.ERROR if finding.blocking else dg.AssetCheckSeverity.WARN,
        "description": escaped(finding.message),
        "metadata": {
            "message": finding.message,
            "columns": list(finding.columns),
            "incident": incident or "",
        },
    }


def describe(file: AssetFile, artifact: Artifact, experiment: Experiment) -> dict[str, Any]:
    """Lead with how good the model is. Numbers among these are plotted across partitions."""
    manifest, rows, cfg = artifact.manifest, artifact.rows, experiment.cfg
    lead = {name: redact(text) for name, text in headlines(experiment, file, artifact).items()}
    if manifest.skipped:
        return lead
    columns = [dg.TableColumn(redact(str(name)), str(dtype)) for name, dtype in rows.dtypes.items()]
    facts = {name: fact for name, fact in manifest.facts.items() if _is_shown(fact)}
    # The page puts columns above all else, and those of a stage's view say little.
    if not (file.asset == CHAMPION or isinstance(experiment.assets[file.asset], Stage)):
        facts["dagster/column_schema"] = dg.TableSchema(columns)
        secret = sorted(cfg.data.account_columns())
        rows = rows.head(_PREVIEW_ROWS // 2).drop(columns=secret, errors="ignore")
    elif "fingerprint" in facts:  # one long word would keep every line of the page from wrapping
        facts["fingerprint"] = facts["fingerprint"][:_SHORT_HASH]
        rows = rows.drop(columns=["fingerprint", "model", "model_id"], errors="ignore")
    return {
        **lead,
        **_pictures(file, artifact, cfg),
        **{name: fact for name, fact in facts.items() if name not in lead},
        "dagster/row_count": manifest.n_rows,
        "dagster/table_name": f"{file.experiment}.{file.asset}",
        "preview": dg.MetadataValue.md(_table(rows.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS])),
    }


def escaped(text: str) -> str:
    """Make text show as it is in Markdown: no links, images, HTML or table cells."""
    return re.sub(r"[\\`*_\[\]<>|~&#!$]", r"\\\g<0>", " ".join(text.split()))


def _is_shown(fact: object) -> bool:
    """A list holds a figure for each column, and is drawn instead."""
    return math.isfinite(fact) if isinstance(fact, float) else not isinstance(fact, list | None)


def _pictures(
    file: AssetFile, artifact: Artifact, cfg: Ml4Config
) -> dict[str, dg.MetadataValue[str]]:
    from ml4_assets.report.pictures import pictures_of  # loading definitions draws nothing

    # The UI shows SVG only as an image.
    return {
        f"picture.{name}": dg.MetadataValue.md(
            f"**{escaped(redact(picture.title))}**\n\n{escaped(redact(picture.note))}\n\n"
            f"![{name}](data:image/svg+xml;base64,{b64encode(picture.svg.encode()).decode()})"
        )
        for name, picture in pictures_of(file, artifact, cfg).items()
    }


def _table(rows: pd.DataFrame) -> str:
    cells = [rows.columns, *rows.itertuples(index=False)]
    lines = [[escaped(redact(_shown(cell))[:_CELL_WIDTH]) for cell in row] for row in cells]
    lines.insert(1, ["---"] * rows.shape[1])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _shown(cell: object) -> str:
    if pd.isna(cell) is True:
        return ""
    return f"{cell:.6g}" if isinstance(cell, float) else str(cell)
