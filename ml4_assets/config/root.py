"""The whole config, and its YAML form."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError
from yaml import YAMLError

from ml4_assets.archive import stored
from ml4_assets.config.data import DataConfig, SplitConfig
from ml4_assets.config.encoding import (
    DomainsConfig,
    EncodingConfig,
    TargetEncodingConfig,
    TextConfig,
)
from ml4_assets.config.features import CustomConfig, SelectionConfig, StatefulConfig, TemporalConfig
from ml4_assets.config.operations import ChecksConfig, OperationsConfig
from ml4_assets.config.presets import PRESETS
from ml4_assets.config.related import QuestionConfig, RelatedConfig
from ml4_assets.config.section import Section
from ml4_assets.config.source import ScoreConfig, SourceConfig
from ml4_assets.config.training import ConstraintsConfig, SamplingConfig, TrainingConfig
from ml4_assets.config.yaml_text import read_yaml, write_yaml
from ml4_assets.errors import InputError, quoted

Sections = dict[str, dict[str, Any]]
"""Some keys of some sections, with their values."""


@stored("config")
class Ml4Config(Section):
    """Everything about an experiment.

    An unknown key or a wrong value raises `InputError`, here or on assignment.

    Parameters
    ----------
    **sections : dict
        Some keys of each section, as in the YAML file. `model_json_schema` describes them all.

    Examples
    --------
    >>> cfg = Ml4Config(data={"target_column": "returned"}, split={"time_column": "placed"})
    >>> cfg.training.num_bag_folds = 3
    >>> Ml4Config.from_yaml(cfg.to_yaml()) == cfg
    True
    >>> Ml4Config.preset("real_time", data={"target_column": "returned"}).training.models
    ['GBM']
    """

    source: SourceConfig = SourceConfig()
    score: ScoreConfig = ScoreConfig()
    data: DataConfig = DataConfig()
    split: SplitConfig = SplitConfig()
    feature_selection: SelectionConfig = SelectionConfig()
    target_encoding: TargetEncodingConfig = TargetEncodingConfig()
    stateful_fe: StatefulConfig = StatefulConfig()
    encoding: EncodingConfig = EncodingConfig()
    domains: DomainsConfig = DomainsConfig()
    text: TextConfig = TextConfig()
    temporal: TemporalConfig = TemporalConfig()
    related: RelatedConfig = RelatedConfig()
    question: QuestionConfig = QuestionConfig()
    custom: CustomConfig = CustomConfig()
    constraints: ConstraintsConfig = ConstraintsConfig()
    sampling: SamplingConfig = SamplingConfig()
    training: TrainingConfig = TrainingConfig()
    checks: ChecksConfig = ChecksConfig()
    operations: OperationsConfig = OperationsConfig()

    if not TYPE_CHECKING:  # which would lose the signature that the fields give

        def __init__(self, /, **sections):
            try:
                super().__init__(**sections)
            except ValidationError as error:
                raise self.refusal(error) from None

    @classmethod
    def preset(cls, name: str, **sections: dict[str, object]) -> Self:
        """Start from a preset, with the given keys of each section laid over it."""
        return cls().with_preset(name).updated(**sections)

    def with_preset(self, name: str) -> Self:
        """Return a copy under another preset: what the last one had set goes, and the rest stays.

        The last is the one of whose settings the config holds the largest share, if over half.
        """
        if name not in PRESETS:
            raise InputError(f"There is no preset {name!r}. Choose one of {quoted(PRESETS)}.")
        document = self.model_dump()

        def held(preset: dict[str, Any]) -> tuple[float, list[tuple[str, str]]]:
            keys = [(section, key) for section in preset for key in preset[section]]
            same = [(s, key) for s, key in keys if document[s][key] == preset[s][key]]
            return len(same) / (len(keys) or 1), same

        share, last = max(map(held, PRESETS.values()))
        for section, key in last if share > 0.5 else ():
            del document[section][key]
        return self._checked(document).updated(**PRESETS[name])

    def updated(self, **sections: dict[str, object]) -> Self:
        """Return a copy with the given keys of each section replaced."""
        document = self.model_dump()
        for name, keys in sections.items():
            document[name] = {**document.get(name, {}), **keys}
        return self._checked(document)

    def with_setting(self, text: str) -> Self:
        """Return a copy with one key set, given as `section.key=VALUE` with the value in YAML."""
        try:
            path, value = text.split("=", 1)
            section, key = path.strip().split(".")
            parsed = read_yaml(value)
        except (ValueError, YAMLError) as error:
            raise InputError(
                f"Cannot read the setting {text!r}. Write section.key=VALUE with the value in "
                """YAML, as in 'data.date_formats={day: "%d/%m/%Y"}'."""
            ) from error
        return self.updated(**{section: {key: parsed}})

    @classmethod
    def from_yaml(cls, text: str) -> Self:
        try:
            return cls._checked(read_yaml(text) or {})
        except YAMLError as error:
            raise InputError(f"The config is not valid YAML: {error}") from error

    def to_yaml(self) -> str:
        """Write the keys that differ from their defaults."""
        return write_yaml(self.model_dump(mode="json", exclude_defaults=True))

    def changes_from(self, earlier: "Ml4Config") -> Sections:
        """Return the keys whose values differ from those in ``earlier``."""
        before = earlier.model_dump(mode="json")
        return {
            name: {key: value for key, value in keys.items() if value != before[name][key]}
            for name, keys in self.model_dump(mode="json").items()
            if keys != before[name]
        }

    @classmethod
    def _checked(cls, document: object) -> Self:
        if not isinstance(document, dict):
            raise InputError("Correct the config. top level: write sections, such as `data:`.")
        return cls(**{str(name): keys for name, keys in document.items()})

    @property
    def has_source(self) -> bool:
        """Whether the rows can be found: a question needs only its tables."""
        return self.source.is_set or bool(self.question.is_asked and self.related.tables)

    @property
    def is_dated(self) -> bool:
        """Whether the rows have a time column, and it holds dates and not plain numbers."""
        return self.split.time_column in self.data.date_columns

    @property
    def target(self) -> str:
        if self.data.target_column is None:
            raise InputError("No target is named. Set data.target_column.")
        return self.data.target_column

    @property
    def families(self) -> list[str]:
        """The model families to train: a scorecard is a linear model whatever else is listed."""
        if self.constraints.regulated_kind == "scorecard":
            return ["LR"]
        return list(dict.fromkeys(self.training.models))

    def structural_columns(self) -> set[str]:
        """Return the columns that label, name, weigh or split rows, and are never features."""
        data, split = self.data, self.split
        named = (
            *(data.target_column, data.id_column, data.weight_column, data.exposure_column),
            *(split.group_column, split.fold_column, split.holdout_column),
        )
        return {name for name in named if name}

    def input_columns(self) -> list[str]:
        """Return the declared columns and the links, which steps may read, in name order."""
        barred = {*self.structural_columns(), *self.data.drop_columns}
        return sorted(self.data.declared_columns() - barred | self.related.links.keys())

    def named_columns(self) -> set[str]:
        """Return the columns that a setting names."""
        return self._raw_columns() | {*self.encoding.ordinal_orders, *self.encoding.overrides}

    def missing_columns(self, present: Collection[str]) -> list[str]:
        """Return the named columns that a table lacks.

        An encoding may name what is parsed from a column, such as `email_DOMAIN`. The planner
        checks those, once it knows them.
        """
        stems = tuple(f"{name}_" for name in present)
        needed = {name for name in self.named_columns() if not name.startswith(stems)}
        return sorted((needed | self._raw_columns()) - set(present))

    def _raw_columns(self) -> set[str]:
        return {
            *filter(None, [self.split.time_column]),
            *self.structural_columns(),
            *self.data.declared_columns(),
            *self.data.drop_columns,
            *self.temporal.columns(),
            *self.related.links,
            *self.constraints.monotone,
        }
