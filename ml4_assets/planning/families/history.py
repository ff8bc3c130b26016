"""Look-backs over each entity's earlier rows and labels."""

from ml4_assets.errors import InputError, quoted
from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind
from ml4_assets.steps.history.target_lags import TargetLags
from ml4_assets.steps.history.temporal_lags import TemporalLags


def plan_history(draft: Draft) -> None:
    cfg, split = draft.cfg.temporal, draft.cfg.split
    if not cfg.enabled:
        return
    if (time := cfg.event_time_column or split.time_column) is None:
        raise InputError(
            "temporal.enabled needs a column that orders the rows. "
            "Set split.time_column or temporal.event_time_column."
        )
    _require_usable(draft, time)
    entities: list[str | None] = [*sorted(set(cfg.entity_columns))]
    for entity in entities or [None]:
        whose = f"the same {entity!r}" if entity else "the table"
        draft.add(row_lags(draft, time, entity), f"Earlier rows of {whose}.")
        if cfg.add_target_lags:
            draft.add(label_lags(draft, entity), f"Final labels of earlier rows of {whose}.")


def row_lags(draft: Draft, time: str, entity: str | None) -> TemporalLags:
    cfg = draft.cfg.temporal
    return TemporalLags(
        time=time,
        entity=entity,
        lags=tuple(sorted(set(cfg.lags))),
        windows=tuple(sorted(set(cfg.rolling_windows))),
        alpha=cfg.ewma_alpha,
        features=tuple(sorted(set(cfg.lag_features))),
        distinct=tuple(sorted(set(cfg.distinct_features) - {entity})),
        spans=tuple(sorted({span.total_seconds() for span in cfg.time_windows})),
        keep_all=time != draft.cfg.split.time_column,
    )


def label_lags(draft: Draft, entity: str | None) -> TargetLags:
    cfg, split = draft.cfg.temporal, draft.cfg.split
    if split.time_column is None:
        raise InputError(
            "temporal.add_target_lags needs a forward split, or rows would be judged with "
            "labels that are not yet known. Set split.time_column."
        )
    return TargetLags(
        time=split.time_column,
        entity=entity,
        lags=tuple(sorted(set(cfg.lags))),
        windows=tuple(sorted(set(cfg.rolling_windows))),
        alpha=cfg.ewma_alpha,
        n_classes=draft.n_classes,
        delay=split.label_delay.total_seconds(),
    )


def _require_usable(draft: Draft, time: str) -> None:
    cfg, named = draft.cfg, {time, *draft.cfg.temporal.columns()}
    if cfg.data.target_column in named:
        raise InputError(
            f"The target {cfg.target!r} cannot be listed under temporal, where it would leak. "
            "Remove it there, and set temporal.add_target_lags to look back on labels."
        )
    if cfg.split.group_column in named:
        raise InputError(
            f"{cfg.split.group_column!r} is split.group_column, from which no feature is built. "
            "If the entities to be scored recur from training, split by time alone. If they are "
            "new, copy the column under another name for temporal."
        )
    if barred := sorted(named - set(draft.kinds)):
        raise InputError(
            f"temporal reads {quoted(barred)}, which is dropped, or is the id or the weight. "
            "Remove it from one of the two settings."
        )
    if strings := [name for name in cfg.temporal.lag_features if draft.kinds[name] != Kind.NUMBER]:
        raise InputError(
            f"temporal.lag_features takes numbers, and {quoted(strings)} is not one. List it "
            "under data.num_features, or count its values with temporal.distinct_features."
        )
    if draft.kinds[time] not in (Kind.TIME, Kind.NUMBER):
        raise InputError(f"{time!r} cannot order rows. List it under data.date_columns.")
