"""Write docs/reference.md from the config's fields and the steps' docstrings."""

import inspect
import json
from pathlib import Path

from ml4_assets.config import Ml4Config
from ml4_assets.config.presets import PRESETS
from ml4_assets.steps.registry import registry

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"


def row(*cells: str) -> str:
    """Write a row of a Markdown table, in which a cell holds no line break and no bare bar."""
    escaped = (" ".join(cell.split()).replace("|", r"\|") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def sections() -> list[str]:
    lines, defaults = [], Ml4Config().model_dump(mode="json")
    for name, section in Ml4Config():
        lines += ["", f"### `{name}`", "", inspect.getdoc(section) or "", ""]
        lines += [row("Key", "Default", "Meaning"), "|---|---|---|"]
        for key, field in type(section).model_fields.items():
            default = json.dumps(defaults[name][key])
            lines.append(row(f"`{key}`", f"`{default}`", field.description or ""))
    return lines


def presets() -> list[str]:
    def changes(preset: dict) -> str:
        keys = ((f"{s}.{k}", v) for s, section in preset.items() for k, v in section.items())
        return ", ".join(f"`{key}: {json.dumps(value)}`" for key, value in keys) or "none"

    rows = [row(f"`{name}`", changes(preset)) for name, preset in PRESETS.items()]
    return [row("Preset", "Departures from the defaults"), "|---|---|", *rows]


def steps() -> list[str]:
    rows = [
        row(
            f"`{kind}`", step.leakage.name, ", ".join(x.name for x in step.loci), step.__doc__ or ""
        )
        for kind, step in sorted(registry().items())
    ]
    return [row("Kind", "Leakage", "Locus", "What it gives"), "|---|---|---|---|", *rows]


def page() -> str:
    head = ["# Reference", "", "Generated from the code by `python scripts/make_reference.py`."]
    parts = {"Config": sections()[1:], "Presets": presets(), "Steps": steps()}
    body = [line for title, lines in parts.items() for line in ("", f"## {title}", "", *lines)]
    return "\n".join([*head, *body, ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
