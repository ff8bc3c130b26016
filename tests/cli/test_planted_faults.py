"""A blocking check stops the command, names the cause, and lets nothing downstream through."""

import shutil

import duckdb
import pytest

from ml4_assets.archive import pack
from ml4_assets.operations.champion import load_model
from ml4_assets.pipeline import work
from ml4_assets.recipe import Leakage
from ml4_assets.splits import Isolation
from tests.cli.homes import FRAMES, TRAINING, orders
from tests.faults import LabelReader, SelfEncoding, plant

ASSETS = [*FRAMES, *TRAINING, "champion", "predictions"]


def stops_at(home, asset, check, cause):
    before = home.files()
    error = home.ml4("run", "orders", status=1).stderr
    assert f"{asset} was not published: {check} failed" in error
    assert cause in error
    assert not {name for name, _ in home.rebuilt_since(before)} & set(ASSETS[ASSETS.index(asset) :])
    assert home.sql("SELECT asset, name FROM orders.checks WHERE blocking AND NOT passed") == [
        (asset, check)
    ]


@pytest.fixture
def new(empty):
    empty.save(1, orders().assign(customer=lambda frame: frame.index // 4))
    empty.configure()
    return empty


def test_a_vanished_column(home):
    for month in (1, 2, 3):
        home.save(month, orders(month).drop(columns="price"))
    stops_at(home, "raw_frame", "schema_contract", "'price'")
    assert load_model(home.file("champion")).input_names


def test_a_copy_of_the_target_until_it_is_dropped(new):
    new.save(1, orders().assign(refund=lambda frame: frame["returned"] == "yes"))
    stops_at(new, "cleaned_frame", "target_leak", "'refund'")
    new.ml4("run", "orders", "--drop", "refund")


def test_a_group_across_a_split(new, monkeypatch):
    carve = Isolation.carve
    monkeypatch.setattr(
        Isolation, "carve", lambda self, share: carve(Isolation(self.n_rows), share)
    )
    new.configure(split={"group_column": "customer"})
    stops_at(new, "holdout_split", "split_isolation", "'customer'")


def test_a_self_encoding_step(new, monkeypatch):
    plant(monkeypatch, SelfEncoding(columns=("shop",), suffix="_SELF", n_classes=2))
    stops_at(new, "recipe", "label_blindness", "shop_TE_SELF")


def test_a_global_step_that_reads_labels(new, monkeypatch):
    plant(monkeypatch, LabelReader(target="returned"))
    stops_at(new, "recipe", "label_blindness", "GLOBAL")


def test_a_step_that_misstates_its_leakage(new, monkeypatch):
    def misstated(*given, plan=work.recipe):
        recipe = plan(*given)
        first = recipe.steps[0].model_copy(update={"leakage": Leakage.UNSUPERVISED_FITTED})
        return recipe.model_copy(update={"steps": (first, *recipe.steps[1:])})

    monkeypatch.setattr(work, "recipe", misstated)
    stops_at(new, "recipe", "locus_legality", "clean")


def test_a_predictor_that_changes_when_stored(home, monthly, monkeypatch):
    other = load_model(monthly.file("champion"))
    monkeypatch.setattr(work, "pack", lambda model: pack(other))
    home.file("predictor").path.unlink()
    stops_at(home, "predictor", "replay", "loaded afresh")


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE rows SET locus = 'GLOBAL'",
        "UPDATE files SET content = encode(replace(decode(content), 'fold_local', 'global'))",
    ],
)
def test_a_tampered_recipe_until_it_is_rebuilt(home, edit):
    with duckdb.connect(home.file("recipe").path) as connection:
        connection.execute(edit)
    stops_at(home, "recipe", "fingerprint_chain", "not match")
    before = home.files()
    home.ml4("run", "orders")
    assert home.rebuilt_since(before) == {("recipe", "all")}


def test_a_swapped_predictor(home, monthly):
    shutil.copy(monthly.file("predictor", "2024-01-01").path, home.file("predictor").path)
    home.ml4("predict", "orders", home.path / "in", "--model", "all", status=1)
    stops_at(home, "predictor", "fingerprint_chain", "it is from orders/predictor/2024-01-01")


def test_a_truncated_champion_scores_nothing_until_it_is_rebuilt(home):
    path = home.file("champion").path
    path.write_bytes(path.read_bytes()[:9000])
    assert "Run again" in home.ml4("predict", "orders", home.path / "in", status=1).stderr
    stops_at(home, "champion", "fingerprint_chain", "cannot be read")
    home.ml4("run", "orders")
    home.ml4("predict", "orders", home.path / "in")


def test_a_store_of_a_newer_format_is_left_alone(home):
    with duckdb.connect(home.file("predictor").path) as connection:
        connection.execute("UPDATE manifest SET format_version = 99")
    before = home.files()
    assert "format version 99" in home.ml4("run", "orders", status=2).stderr
    assert home.files() == before
