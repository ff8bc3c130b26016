import numpy as np
import pytest
from stdnum import ean, luhn

from ml4_assets.config import Ml4Config
from ml4_assets.operations.redaction import redact
from ml4_assets.operations.scoring.reasons import shown

CODES = np.random.default_rng(0).integers(10**12, 10**13, 2_000).astype(str)


@pytest.mark.parametrize(
    "text",
    ["FY24TotalRevenue", "PM25Concentration", "CO20 peak load rate", "2021 2022 2023 2024",
     "4111111111111112", "GB82WEST12345698765433", "1704067200008", "1704067200000009"],
)  # fmt: skip
def test_what_is_no_account_number_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("4222222222222", "[redacted]"),
        ("4111 1111 1111 1111 123", "[redacted] 123"),
        ("2024 4111 1111 1111 1111", "2024 [redacted]"),
        ("BE68 5390 0754 7034 paid", "[redacted] paid"),
        ("4111 1111 1111 1111 5555 5555 5555 4444", "[redacted] [redacted]"),
    ],
)
def test_a_number_is_found_among_its_neighbours(text, masked):
    assert redact(text) == masked


def test_barcodes_survive_even_if_they_pass_the_card_checksum():
    barcodes = [code[:12] + ean.calc_check_digit(code[:12]) for code in CODES]
    assert any(code[0] == "4" and luhn.is_valid(code) for code in barcodes)
    assert list(map(redact, barcodes)) == barcodes


def test_a_column_of_product_codes_keeps_those_that_pass_by_chance():
    assert any(redact(code) != code for code in CODES)
    assert shown("product", CODES.astype(object), Ml4Config()).tolist() == CODES.tolist()
