import shutil
import sys
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from ml4_assets.archive import pack, unpack
from ml4_assets.columns import Columns, Levels
from ml4_assets.config.encoding import TextConfig
from ml4_assets.errors import InputError
from ml4_assets.steps.registry import registry
from ml4_assets.steps.text import embedding
from ml4_assets.steps.text.embedding import Embedding
from ml4_assets.steps.text.sentence_model import load_model

TEXTS = ["The dog barked", "My puppy is loud", "Interest rates rose", "Loans cost more now"]


def notes(values):
    return Columns({"note": Levels.of(values)})


def encode(step, values):
    return np.column_stack(list(step.transform(notes(values)).values()))


def fitted(model):
    step = Embedding(column="note", width=5, model=str(model))
    step.fit(notes(TEXTS))
    return step


def test_a_missing_model_gives_inert_columns_and_a_ledger_entry(tmp_path):
    step = fitted(tmp_path)
    np.testing.assert_array_equal(encode(step, TEXTS), np.zeros((4, 5)))
    assert step.degradations_[0].columns == tuple(step.output_names())


class RefusingProxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(407)


def test_a_proxy_that_refuses_gives_inert_columns_and_is_named(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    with HTTPServer(("127.0.0.1", 0), RefusingProxy) as proxy:
        Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        local = partial(hub.hf_hub_download, endpoint="https://127.0.0.1", cache_dir=tmp_path)
        monkeypatch.setattr(hub, "hf_hub_download", local)
        hub.close_session()
        step = fitted("owner/model")
        hub.close_session()
        proxy.shutdown()
    np.testing.assert_array_equal(encode(step, TEXTS), np.zeros((4, 5)))
    assert "ProxyError: 407" in step.degradations_[0].cause


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert 'pip install ".[embeddings]"' in fitted(tmp_path).degradations_[0].cause


@pytest.mark.parametrize("limit", [1, 2])
def test_texts_are_embedded_on_as_many_threads_as_training_may_use(monkeypatch, limit):
    sizes, real = [], embedding.ThreadPoolExecutor
    monkeypatch.setattr(embedding, "ThreadPoolExecutor", lambda n: sizes.append(n) or real(n))
    model = SimpleNamespace(digest="stand-in", embed=lambda text: np.ones(3))
    with threadpool_limits(limit):
        embedding._embed(model, Levels.of(TEXTS))
    assert sizes == [limit]


@pytest.mark.services
def test_a_real_model_reads_meaning_alone_as_in_a_batch():
    registry()
    step = fitted(TextConfig().embedding_model)
    assert not step.degradations_
    known, new = encode(step, TEXTS), encode(step, ["A hound howls", "The bank raised its fees"])
    nearest = np.linalg.norm(known - new[:, np.newaxis], axis=2).argmin(axis=1)
    assert list(nearest // 2) == [0, 1]
    np.testing.assert_allclose(encode(unpack(pack(step)), TEXTS[2:3]), known[2:3], atol=1e-12)


@pytest.mark.services
def test_a_folder_that_changes_or_goes_after_fitting_is_an_error(tmp_path):
    folder = shutil.copytree(load_model(TextConfig().embedding_model).folder, tmp_path / "model")
    step = fitted(folder)
    assert encode(step, TEXTS).any()
    graph = folder / "onnx" / "model.onnx"
    with graph.open("ab") as file:
        file.write(b"\x32\x01x")  # sets the graph's doc string
    for change, message in ((lambda: None, "has changed"), (graph.unlink, "cannot be loaded")):
        change()
        load_model.cache_clear()
        with pytest.raises(InputError, match=message):
            encode(step, TEXTS)
    graph.write_text("not a graph")
    assert "cannot be run" in fitted(folder).degradations_[0].cause
