"""Hold a stored recipe to what the registry says of each step kind."""

import json

from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.steps.registry import step_class


def locus_legality(recipe_json: str) -> Verdict:
    steps, faults = json.loads(recipe_json)["steps"], []
    for step in steps:
        name, known = step["step_id"], step_class(step["kind"])
        if known is None:
            faults.append(f"{name!r} is of the unknown kind {step['kind']!r}")
        elif step["leakage"] != known.leakage or step["locus"] not in known.loci:
            faults.append(
                f"{name!r} is recorded as {step['leakage']} in {step['locus']}, but {known.kind} "
                f"is {known.leakage} and runs in {' or '.join(known.loci)}"
            )
    if faults:
        return Verdict("locus_legality", False, f"Step {'; '.join(faults)}. Plan the recipe again.")
    return Verdict("locus_legality", True, f"All {len(steps)} steps run where their kind may.")
