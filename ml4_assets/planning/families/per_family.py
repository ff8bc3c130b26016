"""Each model family's own view of the categoricals, beside the twins that all share."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ml4_assets.config.encoding import Encoding, EncodingConfig
from ml4_assets.errors import InputError
from ml4_assets.planning.categoricals import Categorical, categoricals
from ml4_assets.planning.draft import Draft
from ml4_assets.steps.base import Step
from ml4_assets.steps.encoders.binary import BinaryEncode
from ml4_assets.steps.encoders.hashing import HashEncode
from ml4_assets.steps.encoders.label import LabelEncode
from ml4_assets.steps.encoders.one_hot import OneHot
from ml4_assets.steps.encoders.ordinal import OrdinalEncode
from ml4_assets.steps.encoders.target_encode import TargetEncode

_TREES = ("GBM", "CAT", "XGB", "RF", "XT")


@dataclass(frozen=True)
class Choice:
    """Families whose choices are equal share a step, whatever their reasons."""

    encoding: Encoding | Literal["number"]
    reason: str = field(compare=False)
    smoothing: float = 0


def plan_per_family(draft: Draft) -> None:
    """Add a step for each encoding and set of model families, over the columns that get it."""
    members: dict[tuple[Choice, tuple[str, ...]], list[Categorical]] = defaultdict(list)
    reasons: dict[tuple[Choice, tuple[str, ...]], dict[str, None]] = defaultdict(dict)
    # A random threshold rarely singles out one label, so the planner's forest reads indicators.
    alike = {} if draft.cfg.families else {"XT": "LR"}
    for column in categoricals(draft):
        chosen = [
            (choice, family)
            for family in draft.cfg.families or draft.portfolio
            for choice in _choices(column, alike.get(family, family), draft.cfg.encoding)
        ]
        for choice in dict.fromkeys(choice for choice, _ in chosen):
            key = choice, tuple(family for other, family in chosen if other == choice)
            members[key].append(column)
            reasons[key] |= {other.reason: None for other, _ in chosen if other == choice}
    for (choice, families), columns in members.items():
        rationale = " ".join(reasons[choice, families])
        draft.add(_step(choice, columns, draft), rationale, families=families)


def _choices(column: Categorical, family: str, cfg: EncodingConfig) -> Iterator[Choice]:
    chosen, usual = (cfg.tree_smoothing, 20) if family in _TREES else (cfg.linear_smoothing, 10)
    smoothing = float(chosen or usual)
    if cfg.strategy == "shared":
        if not column.twins:
            plain: Encoding = "label" if family in (*_TREES, "NN") else "onehot"
            yield Choice(plain, "With no twins, this is how a category reaches the model.")
        if column.name in cfg.ordinal_orders:
            yield Choice("ordinal", "The levels have a declared order.")
    elif asked := cfg.overrides.get(column.name):
        yield _override(asked, column, smoothing)
    elif column.ranks:
        yield Choice("ordinal", "The levels have a natural order.")
    else:
        encoding, reason = _suited(len(column.counts), family, cfg)
        if encoding != "target":
            yield Choice(encoding, reason)
        elif chosen or column.twins <= {"CN"}:  # else a twin is the target statistic
            yield Choice(encoding, reason, smoothing)
        if family in _TREES and column.spells_numbers:
            yield Choice("number", "The levels are numbers, and may be a quantity.")


def _suited(n_levels: int, family: str, cfg: EncodingConfig) -> tuple[Encoding, str]:
    if family in _TREES:
        if n_levels <= cfg.high_cardinality:
            return "label", f"Trees split on labels, up to {cfg.high_cardinality} levels."
        return "target", f"Over {cfg.high_cardinality} levels are too many for trees to split on."
    if n_levels <= 2:
        return "dummy", "One column tells two levels apart."
    few, several = cfg.low_cardinality, cfg.medium_cardinality
    if family == "NN":
        if n_levels <= few:
            return "onehot", f"Up to {few} levels are too few for a network to embed."
        return "label", f"A network learns an embedding from the labels of over {few} levels."
    if family == "KNN":
        if n_levels <= several:
            return "onehot", f"Indicators keep up to {several} levels equally far apart."
        return "hash", f"Hashing keeps over {several} levels apart in a fixed width."
    if n_levels <= few:
        return "dummy", f"A linear model gets a coefficient for each of up to {few} levels."
    if n_levels <= several:
        return "onehot", f"A linear model gets a coefficient per common level, up to {several}."
    return "target", f"Over {several} levels are too many for a coefficient each."


def _override(asked: Encoding, column: Categorical, smoothing: float) -> Choice:
    reason = f"encoding.overrides asks for {asked}."
    if asked == "ordinal" and not column.ranks:
        if column.spells_numbers:
            return Choice("number", reason)
        raise InputError(
            f"encoding.overrides makes {column.name!r} ordinal, but its levels have no "
            "known order. List them in encoding.ordinal_orders, lowest first."
        )
    if asked == "target":
        return Choice(asked, reason, smoothing)
    return Choice("label" if asked == "embedding" else asked, reason)


def _step(choice: Choice, columns: list[Categorical], draft: Draft) -> Step:
    cfg, names = draft.cfg.encoding, tuple(column.name for column in columns)
    match choice.encoding:
        case "ordinal":
            ranks = {column.name: column.ranks for column in columns}
            return OrdinalEncode(ranks=ranks, unknown_value=cfg.unknown_value)
        case "number":
            return OrdinalEncode(numeric=names)
        case "onehot" | "dummy":
            kept = {column.name: _levels_kept(column, cfg) for column in columns}
            pooled = tuple(c.name for c in columns if kept[c.name] < len(c.counts))
            return OneHot(n_levels=kept, pooled=pooled, drop_first=choice.encoding == "dummy")
        case "binary":
            bits = {c.name: c.most_levels(draft.n_rows).bit_length() for c in columns}
            return BinaryEncode(n_bits=bits)
        case "hash":
            return HashEncode(columns=names, n_components=cfg.n_components)
        case "target":
            return TargetEncode(
                columns=names,
                encoders=("ME",),
                n_classes=draft.n_classes,
                prior_count=choice.smoothing,
                suffix=f"{choice.smoothing:g}",
            )
        case _:
            return LabelEncode(
                columns=names, by_frequency=cfg.use_frequency_order, unknown_value=cfg.unknown_value
            )


def _levels_kept(column: Categorical, cfg: EncodingConfig) -> int:
    """Count the levels that get a column of their own. If any is left, the pool takes a column."""
    n_levels = common = len(column.counts)
    if n_levels > cfg.low_cardinality:
        common = int(np.count_nonzero(column.counts >= cfg.min_frequency * column.counts.sum()))
    if common == n_levels <= cfg.max_categories:
        return n_levels
    return max(1, min(common, cfg.max_categories - 1))
