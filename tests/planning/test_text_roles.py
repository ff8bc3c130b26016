import numpy as np
import pytest

from ml4_assets.columns import Levels
from ml4_assets.planning.roles.text import holds_words, text_roles

WORDS = [a + b for a in ("bel", "cor", "dun", "fal", "gri") for b in ("ton", "by", "wick", "ham")]


def drawn(n_words, joint=" ", n_rows=300, spelling="{}"):
    rng = np.random.default_rng(0)
    draws = (rng.choice(WORDS, n_words, replace=False) for _ in range(n_rows))
    return [joint.join(spelling.format(word) for word in words) for words in draws]


@pytest.mark.parametrize(
    ("values", "roles"),
    [
        (drawn(12), ["text_domain"]),
        (drawn(3), ["text_domain"]),
        ([f"{a}, {b}." for a, b in zip(drawn(5), drawn(6), strict=True)], ["text_domain"]),
        (drawn(12, n_rows=30) * 5, ["cat_features", "text_domain"]),
        (drawn(12, n_rows=3) * 50, ["cat_features"]),
        (drawn(2, n_rows=50) * 5, ["cat_features"]),
        (drawn(4, "|"), ["mt_domain"]),
        (drawn(2, ", ", n_rows=40) * 5, ["cat_features", "mt_domain"]),
        (drawn(3, ",", spelling="{}:0.5"), ["wt_domain"]),
        ([f"{town}, {state}" for town in WORDS for state in ("TX", "OH")] * 3, ["cat_features"]),
        ([f"{hour}:30, {hour + 1}:45" for hour in range(20)] * 3, ["cat_features"]),
        ([f"{hour}:30 - {hour + 1}:45" for hour in range(20)], ["cat_features"]),
        ([None] * 20, ["cat_features"]),
    ],
)
def test_roles_follow_the_values(values, roles):
    assert text_roles(Levels.of(values)) == roles


def test_codes_are_not_words():
    assert holds_words(Levels.of(drawn(2)))
    assert not holds_words(Levels.of(f"SKU-{n:05}" for n in range(99)))
    assert not holds_words(Levels.of(map(str, range(99))))
