"""A column for each number of a vector."""

from ml4_assets.planning.draft import Draft
from ml4_assets.planning.roles.shapes import usual_length
from ml4_assets.steps.numeric.vector import Vector, vectors_of


def plan_vectors(draft: Draft) -> None:
    for name in draft.declared(draft.cfg.data.vector_domain):
        length = usual_length(vectors_of(draft.sample([name]).levels(name).compact().values[:500]))
        reason = "The numbers of" if length else "Summaries of the lists, of many lengths, in"
        draft.add(Vector(column=name, length=length), f"{reason} {name!r}.")
