import pytest

from ml4_assets.operations.redaction import redact


@pytest.mark.parametrize(
    "secret",
    [
        "4111111111111111",
        "4111 1111 1111 1111",
        "3782-822463-10005",
        "378282246310005.0",
        "GB82WEST12345698765432",
        "de89 3704 0044 0532 0130 00",
    ],
)
def test_an_account_number_is_masked_however_it_is_spelled(secret):
    assert redact(f"level_{secret}, '{secret}'.") == "level_[redacted], '[redacted]'."


def test_dates_figures_and_hashes_are_left_alone():
    text = f"2024-01-01 05:00:00, 0.8787767591186733 of 1,234,567,890,123, sha256:ab12{'3' * 60}"
    assert redact(text) == text
