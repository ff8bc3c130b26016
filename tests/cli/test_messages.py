"""What commands say besides their results."""

import warnings

from ml4_assets.cli.messages import relayed_warnings


def test_the_batches_of_a_file_warn_once_of_each_change(capsys):
    with relayed_warnings():
        for name, size in (("x1", 5), ("x2", 6), ("x1", 7)):
            message = f"{name!r} is about {size} in size. Check: these scores may be wrong."
            warnings.warn(message, stacklevel=1)
    assert [line.split()[1] for line in capsys.readouterr().err.splitlines()] == ["'x1'", "'x2'"]
