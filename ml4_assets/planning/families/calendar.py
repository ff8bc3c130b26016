"""Calendar parts for every date."""

import numpy as np

from ml4_assets.columns.zones import local
from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind
from ml4_assets.steps.stateless.time import PARTS, Calendar


def plan_calendar(draft: Draft) -> None:
    country, subdivision = draft.cfg.domains.holiday_country, draft.cfg.domains.holiday_subdivision
    for name in draft.of_kind(Kind.TIME):
        times = local(draft.sample([name]).times(name))
        present = times[~np.isnat(times)]
        parts = tuple(part for part in PARTS if len(np.unique(PARTS[part](present))) > 1)
        if parts:
            step = Calendar(column=name, parts=parts, country=country, subdivision=subdivision)
            draft.add(step, f"The parts of {name!r} that vary.")
