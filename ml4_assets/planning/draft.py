"""A recipe while it is being planned."""

from collections.abc import Iterable, Sequence

from pydantic import JsonValue

from ml4_assets.columns import Columns
from ml4_assets.config import Ml4Config
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe, Kind, Locus, Output, RecipeStep
from ml4_assets.recipe.step import steps_making
from ml4_assets.steps.base import Step
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.registry import describe


class Draft:
    """What a family reads to decide on its steps, and where it adds them."""

    def __init__(self, train: Dataset, cfg: Ml4Config, survivors: Iterable[str]) -> None:
        self.cfg = cfg
        self.n_rows = len(train)
        self.n_classes = train.y.n_classes
        self.train = train
        self.sampled = train.isolation.sample(cfg.feature_selection.fs_sample_rows)
        self.data = train.take(self.sampled) if len(self.sampled) < len(train) else train
        """A bounded sample, so that planning does not grow with the table."""
        self.survivors = sorted(survivors)
        """The declared columns that selection kept."""
        self.steps: list[RecipeStep] = []
        self.kinds: dict[str, Kind] = {}
        """The columns that exist so far and that every model family sees."""
        self.ranked_pairs: Sequence[tuple[str, str]] = ()
        """The miner's pairs, best first. Empty before mining, or with mining off."""
        self.monotone: dict[str, int] = {}
        self.portfolio: dict[str, list[dict[str, JsonValue]]] = {}
        self._columns = self.data.columns
        self._pending: list[RecipeStep] = []
        """The GLOBAL steps that have not run on the sample yet."""

    @property
    def taken(self) -> set[str]:
        """The names that steps have given so far, to columns since dropped too."""
        return {output.name for step in self.steps for output in step.outputs}

    def declared(self, names: Iterable[str]) -> list[str]:
        """Return those of a role's columns that survived selection, in name order."""
        return sorted(set(names) & set(self.survivors))

    def of_kind(self, kind: Kind) -> list[str]:
        """Return the columns of a kind so far, declared and engineered."""
        return [name for name, found in self.kinds.items() if found is kind]

    def operands(self, kind: Kind) -> list[str]:
        """Return the declared columns of a kind that others may be derived from.

        A monotone column is not one: a model could turn against it through its derivatives.
        """
        barred = {*self.monotone, self.cfg.split.time_column}
        return [name for name in self.declared(self.of_kind(kind)) if name not in barred]

    def add(
        self,
        step: Step,
        rationale: str,
        *,
        families: tuple[str, ...] = (),
        locus: Locus | None = None,
        step_id: str | None = None,
    ) -> dict[str, str]:
        """Append a step, and return the name that each of its outputs goes by.

        An output may take an existing name only to replace its own source. Otherwise it gains an
        underscore, as `shop_TE_` does beside a raw `shop_TE`.
        """
        alike = sum(planned.kind == step.kind for planned in self.steps)
        step_id = step_id or (f"{step.kind}_{alike + 1}" if alike else step.kind)
        planned = describe(step, step_id, locus=locus, families=families, rationale=rationale)
        names = _free_names(planned.outputs, self.taken)
        outputs = tuple(o.model_copy(update={"name": names[o.name]}) for o in planned.outputs)
        planned = planned.model_copy(update={"outputs": outputs})
        self.steps.append(planned)
        if not families:
            self.kinds |= {output.name: output.kind for output in planned.outputs}
            for name in planned.drops:
                self.kinds.pop(name, None)
        if planned.locus is Locus.GLOBAL:
            self._pending.append(planned)
        return names

    def sample(self, names: Iterable[str]) -> Columns:
        """Return GLOBAL columns on the sample, running only the steps that they need."""
        due = steps_making(names := list(names), self._pending)
        self._pending = [step for step in self._pending if not any(step is d for d in due)]
        self._columns = Chain.of(due).fit_transform(self._columns)
        return self._columns.only(names)

    def recipe(self) -> FeatureRecipe:
        """Freeze the steps so far."""
        assert self.cfg.data.problem_type is not None
        return FeatureRecipe(
            problem_type=self.cfg.data.problem_type,
            classes=self.data.classes,
            steps=tuple(self.steps),
            dropped_features=tuple(sorted(set(self.cfg.input_columns()) - set(self.survivors))),
            monotone=self.monotone,
            portfolio=self.portfolio,
        )


def _free_names(outputs: Sequence[Output], taken: set[str]) -> dict[str, str]:
    names = {output.name: output.name for output in outputs}
    used = {*taken, *names}
    for output in outputs:
        if output.name in taken and output.name not in output.sources:
            while names[output.name] in used:
                names[output.name] += "_"
            used.add(names[output.name])
    return names
