"""One worker's routes, called in this process."""

import json

import pandas as pd
import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

import ml4_assets as ml4
from ml4_assets.serving import messages
from ml4_assets.serving.app import create_app
from ml4_assets.serving.supply import Follower, ModelFile
from tests.tables import dated, orders, quick

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")


def as_json(frame):
    return json.loads(frame.to_json(orient="records", date_format="iso", double_precision=15))


ROWS = as_json(dated(orders(80, seed=1)).drop(columns="y"))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for problem in ("binary", "regression"):
        ml4.fit(dated(orders(400, problem)), quick()).save(folder / f"{problem}.ml4")
    return folder


@pytest.fixture
def client(files):
    with TestClient(create_app(ModelFile(files / "binary.ml4"))) as client:
        yield client


@pytest.mark.parametrize("problem", ["binary", "regression"])
@pytest.mark.parametrize("n_rows", [1, 3, 80])
def test_a_reply_holds_the_models_own_scores(files, problem, n_rows):
    path, rows = files / f"{problem}.ml4", ROWS[:n_rows]
    client = TestClient(create_app(ModelFile(path)))
    reply = client.post("/predict", json={"rows": rows, "uncertainty": True}).json()
    assert reply["model_id"] == client.get("/health").json()["model_id"]
    expected = ml4.load(path).score(pd.DataFrame(rows), uncertainty=True)
    pd.testing.assert_frame_equal(pd.DataFrame(reply["rows"]), expected, rtol=1e-9)


def test_reasons_are_given_on_request(client, files):
    [plain] = client.post("/predict", json={"rows": ROWS[:1]}).json()["rows"]
    assert list(plain) == ["prediction", "proba_no", "proba_yes"]
    [row] = client.post("/predict", json={"rows": ROWS[:1], "reasons": 1}).json()["rows"]
    [shares] = ml4.load(files / "binary.ml4").reasons(pd.DataFrame(ROWS[:1])).to_dict("records")
    strongest = max(shares, key=lambda name: abs(shares[name]))
    assert (row["reason_1"], row["reason_1_contribution"]) == (strongest, shares[strongest])


def test_nulls_other_spellings_and_no_rows_are_accepted(client):
    def scores(*rows):
        return client.post("/predict", json={"rows": rows}).json()["rows"]

    row = ROWS[0]
    respelled = {name.upper(): str(cell) for name, cell in row.items()} | {"extra": [1]}
    assert scores(respelled) == scores(row) != scores(row | {"price": None})
    assert scores() == []


def test_a_changed_input_is_scored_with_a_warning(client):
    assert "warnings" not in client.post("/predict", json={"rows": ROWS}).json()
    in_cents = [row | {"price": 100 * row["price"]} for row in ROWS]
    [warning] = client.post("/predict", json={"rows": in_cents}).json()["warnings"]
    assert "'price'" in warning


@pytest.mark.parametrize(
    ("row", "named"),
    [
        (ROWS[1] | {"price": "cheap"}, "rows[1]: 'price'"),
        (ROWS[1] | {"price": {"amount": 3}}, "rows[1]: 'price'"),
        (ROWS[1] | {"day": "2024-13-45"}, "rows[1]: 'day'"),
        ({"price": 1, "noise": 1, "store_id": 1, "day": None}, "no column 'city'"),
    ],
)
def test_a_bad_row_gets_a_422_that_names_its_column(client, row, named):
    response = client.post("/predict", json={"rows": [ROWS[0], row]})
    assert response.status_code == 422
    assert named in response.json()["error"]
    assert client.post("/predict", json={"rows": [row]}).status_code == 422


@pytest.mark.parametrize(
    "body",
    [b"", b"price=3", b"[]", b'{"rows": [3]}', b'{"row": []}', b"\xff", b'{"rows": ' + b"[" * 9999],
    ids=lambda body: repr(body[:12]),
)
def test_a_malformed_body_is_told_the_right_shape(client, body):
    response = client.post("/predict", content=body)
    assert response.status_code == 422
    assert '{"rows": [' in response.json()["error"]


def test_too_much_gets_a_413_that_states_the_limit(client):
    half = b" " * (messages.MOST_BYTES // 2 + 1)
    for content in (half * 2, iter([half, half])):  # of a declared length, and in chunks
        response = client.post("/predict", content=content)
        assert (response.status_code, "10,000,000 bytes" in response.text) == (413, True)
    response = client.post("/predict", json={"rows": [{}] * (messages.MOST_ROWS + 1)})
    assert (response.status_code, "10,000 rows" in response.text) == (413, True)


def test_a_token_guards_all_but_health(files):
    client = TestClient(create_app(ModelFile(files / "binary.ml4"), token="open-sesame"))
    for sent, status in {"": 401, "Bearer open": 401, "Bearer open-sesame": 200}.items():
        client.headers["Authorization"] = sent
        assert client.post("/predict", json={"rows": ROWS[:1]}).status_code == status
        assert client.get("/metrics").status_code == status
        assert client.get("/openapi.json").status_code == status
        assert client.get("/health").status_code == 200


def test_the_openapi_document_describes_this_model(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert set(schemas["Row"]["required"]) == set(ROWS[0])
    assert schemas["Row"]["properties"]["price"]["type"] == ["number", "null"]
    assert schemas["Score"]["properties"]["prediction"] == {"enum": ["no", "yes"]}
    [row] = client.post("/predict", json={"rows": ROWS[:1], "uncertainty": True}).json()["rows"]
    assert set(row) == set(schemas["Score"]["properties"])


def test_metrics_count_requests_and_show_which_column_drifted(client):
    def metrics():
        families = text_string_to_metric_families(client.get("/metrics").text)
        return {
            (sample.name, sample.labels.get("status") or sample.labels.get("column")): sample.value
            for family in families
            for sample in family.samples
        }

    client.post("/predict", json={"rows": ROWS})
    assert metrics()["ml4_drift", None] < 0.25
    client.post("/predict", json={"rows": [row | {"price": 16} for row in ROWS * 5]})
    client.post("/predict", json={"rows": [{}]})
    found = metrics()
    assert (found["ml4_requests_total", "200"], found["ml4_requests_total", "422"]) == (2, 1)
    assert found["ml4_rows_total", None] == 6 * len(ROWS)
    assert found["ml4_column_drift", "price"] > 1 > 0.25 > found["ml4_column_drift", "city"]


def test_a_replaced_file_is_followed_and_a_damaged_one_is_not(files, tmp_path):
    path = tmp_path / "model.ml4"
    path.write_bytes((files / "binary.ml4").read_bytes())
    follower = Follower(ModelFile(path))
    first = follower.endpoint
    path.write_bytes(b"half a copy")
    follower.refresh()
    assert follower.endpoint is first
    assert "damaged" in follower.fault
    path.write_bytes((files / "regression.ml4").read_bytes())
    follower.refresh()
    assert (follower.endpoint.model.recipe.problem_type, follower.fault) == ("regression", None)
    assert follower.endpoint.model_id != first.model_id
