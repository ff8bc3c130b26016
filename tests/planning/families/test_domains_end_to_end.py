"""A default fit on a small fraud table, told only its target."""

import json
import logging
import socket
import warnings
import zipfile
from io import StringIO
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import ml4_assets as ml4
from benchmarks.fraud import TARGET, fraud_table
from benchmarks.identities import MAKERS
from ml4_assets.steps.stateless import url


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Fit, save, load and score with the network cut off and a database missing."""
    folder, attempts, log = tmp_path_factory.mktemp("fraud"), [], StringIO()
    train, _ = fraud_table(700, list(MAKERS))
    train["creditcard"] = train["creditcard"].astype("int64")
    test, _ = fraud_table(400, list(MAKERS), seed=1)
    cfg = ml4.Ml4Config(
        data={"target_column": TARGET},
        domains={"geoip_asn_database": str(folder / "absent.mmdb")},
    )

    def refuse(*args, **kwargs):
        attempts.append(args)  # some libraries would swallow the error
        raise OSError("no network")

    logger = logging.getLogger("ml4_assets")
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for method in ("connect", "connect_ex", "sendto"):
            patch.setattr(socket.socket, method, refuse)
        patch.setattr(socket, "getaddrinfo", refuse)
        patch.setattr(logger, "handlers", [logging.StreamHandler(log)])
        level = logger.level
        logger.setLevel(logging.DEBUG)
        # tldextract would fetch its list on first use, which may have been in another test.
        url._extractor.cache_clear(), url._site.cache_clear()
        try:
            ml4.fit(train, cfg).save(folder / "model")
            model = ml4.load(folder / "model")
            scores = model.predict_proba(test)[1]
        finally:
            logger.setLevel(level)
    return SimpleNamespace(
        train=train,
        test=test,
        model=model,
        scores=scores,
        attempts=attempts,
        file=folder / "model",
        log=log.getvalue(),
        warned=[str(warning.message) for warning in caught],
    )


def test_every_domain_is_wired_and_the_signal_found(run):
    assert {f"stateless.{domain}" for domain in MAKERS} <= {s.kind for s in run.model.recipe.steps}
    assert roc_auc_score(run.test[TARGET], run.scores) > 0.8


def test_nothing_reaches_for_the_network(run):
    assert run.attempts == []


def test_no_card_number_or_iban_is_kept(run):
    with zipfile.ZipFile(run.file) as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
    texts = (run.model.recipe.to_json(), json.dumps(run.model.measures), run.log, *run.warned)
    kept = saved + "".join(texts).encode()
    assert run.log
    assert b"yopmail.com" in saved, "the search must be able to find a level"
    for number in (*run.train["creditcard"][::5], *run.train["iban"][::5]):
        assert str(number).encode() not in kept
    for number in run.train["creditcard"][::5]:
        assert np.int64(number).tobytes() not in saved
        assert np.float64(number).tobytes() not in saved


def test_a_missing_database_gives_one_warning_and_a_ledger_entry(run):
    (warning,) = [message for message in run.warned if "absent.mmdb" in message]
    assert "ip_ASN" in warning
    entries = run.model.measures["degradations"]
    assert ["ip_ASN", "ip_ORG"] in [e["columns"] for e in entries if "absent.mmdb" in e["cause"]]


def test_one_row_with_a_spaced_card_scores_as_in_the_batch(run):
    row = run.train.iloc[0].to_dict()
    row["creditcard"] = " ".join(str(row["creditcard"])[i : i + 4] for i in range(0, 16, 4))
    expected = run.model.predict_proba(run.train)[1].iloc[0]
    assert run.model.predict_one(row)["proba_1"] == pytest.approx(expected, abs=1e-6)
