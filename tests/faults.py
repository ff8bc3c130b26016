"""Steps that leak, and a way to plant one in every recipe."""

from dataclasses import dataclass

from ml4_assets.planning import families
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.registry import registry


@dataclass(kw_only=True)
class SelfEncoding(TargetEncode):
    kind = "self_encoding"

    def fit_transform(self, columns, y, inner):
        self.fit(columns, y)
        return self.transform(columns)


@dataclass(kw_only=True)
class SeldomSelfEncoding(TargetEncode):
    """Shows one row in fifty its own label."""

    kind = "seldom_self_encoding"

    def fit_transform(self, columns, y, inner):
        produced = super().fit_transform(columns, y, inner)
        for values in produced.values():
            values[7::50] = y.values[7::50]
        return produced


@dataclass(kw_only=True)
class LabelReader(LabelFreeStep):
    kind = "label_reader"
    leakage = Leakage.ROW_LOCAL

    target: str

    def outputs(self):
        return [Output(name="peek", sources=(self.target,))]

    def transform(self, columns):
        return {"peek": columns[self.target] * 2.0}


def plant(monkeypatch, step):
    monkeypatch.setitem(registry(), step.kind, type(step))
    planted = (*families.AFTER_MINING, lambda draft: draft.add(step, "A planted fault."))
    monkeypatch.setattr(families, "AFTER_MINING", planted)
