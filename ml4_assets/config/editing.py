"""Change settings in a YAML text that a user wrote, keeping its comments and its order."""

import re
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.resolver import VersionedResolver

from ml4_assets.config.root import Ml4Config, Sections
from ml4_assets.config.yaml_text import write_yaml
from ml4_assets.errors import InputError, quoted

_COMMENT = re.compile(r"(?<!\S)#.*")


class _AsWritten(VersionedResolver):
    """Leaves numbers, dates and booleans as text, so that each is written back as it was."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        typed = str(tag).endswith((":int", ":float", ":timestamp", ":bool"))
        return self.DEFAULT_SCALAR_TAG if typed else tag


def edited(text: str, changes: Sections) -> str:
    """Return ``text`` with the given keys of each section replaced."""
    wanted = Ml4Config.from_yaml(text).updated(**changes)
    editor, stream = YAML(), StringIO()
    editor.Resolver, editor.preserve_quotes, editor.width = _AsWritten, True, 4096
    document = editor.load(text) or {}
    # Going through text puts quotes round words such as `no`, which the config reads as false.
    for name, keys in editor.load(write_yaml(changes)).items():
        section = document.setdefault(name, {})
        for key, value in keys.items():
            if not _extend(section.get(key), value):
                section[key] = value
    editor.dump(document, stream)
    result = stream.getvalue()
    # A comment inside a value goes when the value is replaced, so it is put back at the end.
    kept = _COMMENT.findall(result)
    result += "".join(f"{note}\n" for note in _COMMENT.findall(text) if note not in kept)
    if Ml4Config.from_yaml(result) != wanted:
        raise InputError(
            f"Changing {quoted(changes)} would change other settings too, as happens when they "
            "share a YAML anchor. Write the shared values out, or make the change by hand."
        )
    return result


def _extend(old: Any, new: Any) -> bool:
    """Grow a list or a mapping where it stands, if ``new`` only adds to it. Say whether it did."""
    if isinstance(old, list) and isinstance(new, list) and new[: len(old)] == old:
        old.extend(new[len(old) :])
        return True
    if isinstance(old, dict) and isinstance(new, dict) and new == {**new, **old}:
        old.update({key: value for key, value in new.items() if key not in old})
        return True
    return False
