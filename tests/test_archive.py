import json
import pkgutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets import archive
from ml4_assets.archive import MANIFEST, pack, unpack
from ml4_assets.errors import FormatError

PLAIN = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text()
    | st.binary(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(PLAIN)
def test_plain_data_round_trips(value):
    assert unpack(pack(value)) == value


def test_arrays_keep_their_dtype():
    for array in (np.float32([[1, 2]]), np.array(["a", "é"], object), np.zeros(2, "M8[us]")):
        np.testing.assert_array_equal(unpack(pack(array)), array, strict=True)


def test_only_marked_classes_are_stored_or_built():
    with pytest.raises(TypeError, match="plain data"):
        pack(range(3))
    with pytest.raises(FormatError, match=r"os\.system"):
        unpack({MANIFEST: json.dumps({"version": 1, "value": {"object": ["os.system", {}]}})})


def test_another_version_is_refused():
    with pytest.raises(FormatError, match="format version 99"):
        unpack({MANIFEST: json.dumps({"version": 99, "value": None})})


def test_every_stored_class_is_found_in_the_source_by_its_tag():
    for module in pkgutil.walk_packages([str(Path(archive.__file__).parent)], "ml4_assets."):
        if module.name.split(".")[1] in ("model", "planning", "recipe", "splits", "steps"):
            import_module(module.name)
    ours = {tag: cls.__module__ for tag, cls in archive._CLASSES.items()}
    ours = {tag: module for tag, module in ours.items() if module.startswith("ml4_assets.")}
    assert len(ours) > 70
    assert ours.items() <= archive.modules_by_tag().items()
