import io

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from ml4_assets.cli.output import write_csv
from ml4_assets.spreadsheet import inert


def written(*batches):
    write_csv(batches, file := io.BytesIO())
    return file.getvalue().decode()


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.text('aé ,"\n=-1', min_size=1), min_size=4, max_size=4))
def test_csv_is_written_as_pandas_writes_it(texts):
    frame = pd.DataFrame(
        {
            'a "name", quoted': pd.Series(texts, dtype=object),
            "id": pd.array([2**53 + 1, None, -1, 0]),
            "x": [1.0, np.nan, 0.1 + 0.2, -np.inf],
            "flag": pd.array([True, None, False, True]),
            "day": pd.to_datetime(["2024-01-02", None, "2024-01-03", "2024-01-04"]),
            "wait": pd.to_timedelta(["-1h", None, "2h", "3d"]),
            "size": pd.Categorical(["S", None, "M", "S"]),
        }
    )
    name = frame.columns[0]
    expected = frame.assign(**{name: frame[name].map(inert)})
    assert written(frame, frame[:0], frame) == pd.concat([expected] * 2).to_csv(index=False)
    assert written(frame[[name]]) == expected[[name]].to_csv(index=False)


def test_every_float_comes_back_exactly():
    values = np.random.default_rng(0).normal(size=600) * 10.0 ** np.arange(-300, 300)
    assert list(map(float, written(pd.DataFrame({"x": values})).split()[1:])) == list(values)
