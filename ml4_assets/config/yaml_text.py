"""YAML as configs are read and written."""

import re
from typing import Any

import yaml


class _StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key. PyYAML keeps the last, which would drop a whole section unseen."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.YAMLError(
                    f"{name!r} comes a second time in line {key.start_mark.line + 1}. Join the two."
                )
            seen.add(name)
        return node

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """Keep `010` and `+10:00` as they are written. PyYAML would read 8 and 600."""
        if kind is yaml.ScalarNode and re.fullmatch(r"[-+]?(0\d+|\d+(:\d+)+)", value):
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """Have a number remember its spelling: to a setting for text, `1.10` is not `1.1`."""
        value = super().construct_object(node, deep)
        if type(value) in (int, float) and str(value) != node.value:
            return type("AsWritten", (type(value),), {"__str__": lambda _: node.value})(value)
        return value


def read_yaml(text: str) -> Any:
    return yaml.load(text, _StrictLoader)


def write_yaml(document: object) -> str:
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)
