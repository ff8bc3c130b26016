"""Keep the mined candidates that pay."""

from collections import Counter
from collections.abc import Sequence

from ml4_assets.planning.candidates import Candidate, Pair, has_few_values, longer
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.instruments import Table, boost
from ml4_assets.planning.trial import Features, Trial

_TREES = 60
# These sorts most often help and least often harm, so their gain need clear only one standard
# error, where the others' must clear two.
_LIKELY = ("joint categories", "arithmetic")
_BEST_TERMS = 8
# Where pairs of categories lower the loss by this share, longer combinations are worth trying.
_GAIN_FOR_LONGER = 0.02


def thin(
    draft: Draft, operands: Sequence[str], found: list[Candidate]
) -> tuple[list[Candidate], dict[Pair, str]]:
    """Return the candidates to build, and why some pairs' were not."""
    settings = draft.cfg.stateful_fe
    kept = _few_per_pair(draft, _by_use(draft, operands, found))[: settings.tgi_max_final_survivors]
    if settings.tgi_min_gain is None or not kept or not Trial.is_possible(draft):
        return kept, {}

    # Trees gain on their training rows from any column, so each sort must also pass a trial.
    trial, refused = Trial(draft, operands, settings.tgi_min_gain), dict[Pair, str]()
    for sort, group in _sorts(draft, kept).items():
        if group and (why := trial.admit(group, 1 if sort in _LIKELY else 2)):
            refused |= {candidate.pair: f"{sort}: {why}" for candidate in group}
    joint = [c for c in trial.accepted if not c.operator and not c.binned]
    # Joint categories are tried first, so if any were accepted, the first gain is theirs.
    if joint and trial.gains[0] >= _GAIN_FOR_LONGER:
        return trial.accepted + _longer(draft, operands, joint, trial.accepted), refused
    return trial.accepted, refused


def _longer(
    draft: Draft, operands: Sequence[str], joint: list[Candidate], accepted: list[Candidate]
) -> list[Candidate]:
    """Grow joint categories one column at a time, keeping at each length the most used."""
    settings, kept, last = draft.cfg.stateful_fe, list[Candidate](), joint
    for _ in range(settings.tgi_max_joint_columns - 2):
        taken = {*draft.taken, *(c.name for c in (*accepted, *kept))}
        if not (grown := longer(draft, last, 2 * settings.tgi_max_longer_joints, taken)):
            break
        ranked = _by_use(draft, operands, [*joint, *kept, *grown])
        last = [c for c in ranked if c in grown][: settings.tgi_max_longer_joints]
        kept += last
    return kept


def _sorts(draft: Draft, kept: list[Candidate]) -> dict[str, list[Candidate]]:
    """Group the candidates, likeliest first. Tried as one, the good would hide the bad."""
    few = {c.binned for c in kept if c.binned and has_few_values(draft, c.binned)}
    terms = [c for c in kept if c.operator]
    return {
        "joint categories": [c for c in kept if not c.operator and not c.binned],
        "categories by a number of few values": [c for c in kept if c.binned in few],
        "arithmetic": terms[:_BEST_TERMS],
        "further arithmetic": terms[_BEST_TERMS:],
        "categories by bins": [c for c in kept if c.binned and c.binned not in few],
    }


def _by_use(draft: Draft, operands: Sequence[str], found: list[Candidate]) -> list[Candidate]:
    """Rank the candidates that one booster uses, beside the columns they came from, by gain."""
    features, y = Features(draft, operands, found), draft.data.y
    table = Table(features.whole(), features.all_names)
    booster = boost(table, y, draft.cfg, max(10, _TREES // len(y.slots())), feature_fraction=0.5)
    by_column = dict(zip(table.names, booster.feature_importance("gain"), strict=True))
    gains = {c.name: sum(by_column[name] for name in features.names[c.name]) for c in found}
    return sorted((c for c in found if gains[c.name]), key=lambda c: -gains[c.name])


def _few_per_pair(draft: Draft, ranked: list[Candidate]) -> list[Candidate]:
    variants, kept = Counter[Pair](), []
    for candidate in ranked:
        variants[candidate.pair] += 1
        if variants[candidate.pair] <= draft.cfg.stateful_fe.tgi_max_variants_per_pair:
            kept.append(candidate)
    return kept
