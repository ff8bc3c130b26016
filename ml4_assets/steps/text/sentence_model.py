"""A sentence model in ONNX form, from a local folder or the Hugging Face hub."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ml4_assets.errors import InputError, install_extra

_TOKENIZER = "tokenizer.json"
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256


class SentenceModel:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from onnxruntime.capi import onnxruntime_pybind11_state as faults
        from tokenizers import Tokenizer

        graph = next((folder / name for name in _GRAPHS if (folder / name).exists()), None)
        if graph is None:
            raise InputError(f"{folder} holds neither {' nor '.join(_GRAPHS)}")
        with graph.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        self.folder = folder
        self._tokenizer = Tokenizer.from_buffer((folder / _TOKENIZER).read_bytes())
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except (faults.Fail, faults.InvalidArgument, faults.InvalidProtobuf) as error:
            raise InputError(f"{graph} cannot be run: {error}") from error
        self._inputs = [given.name for given in self._session.get_inputs()]

    def embed(self, text: str) -> NDArray[np.float32]:
        """Embed one text at a time: in a padded batch its last digits would depend on the rest."""
        tokens = self._tokenizer.encode(text.encode(errors="replace").decode())
        offered = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: np.array([offered[name]], dtype=np.int64) for name in self._inputs}
        pooled = np.atleast_2d(self._session.run(None, feed)[0][0]).mean(axis=0)
        unit: NDArray[np.float32] = pooled / np.linalg.norm(pooled)
        return unit


@lru_cache(maxsize=2)
def load_model(name: str, revision: str | None = None) -> SentenceModel:
    """Open a model once per process. A hub revision that is already cached needs no network."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        return SentenceModel(Path(name).expanduser() if is_folder(name) else _fetch(name, revision))
    except ImportError as error:
        raise InputError(f"{error.name} is missing: {install_extra('embeddings')}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"the model {name!r} cannot be loaded: {error}") from error


def is_folder(name: str) -> bool:
    """Whether a name is a path. A hub name reads `owner/model`."""
    return name.count("/") != 1 or name.startswith(("/", ".", "~")) or Path(name).is_dir()


def _fetch(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, hf_hub_download

    def download(*, offline: bool) -> Path:
        path = hf_hub_download(name, _TOKENIZER, revision=revision, local_files_only=offline)
        folder = Path(path).parent
        hf_hub_download(name, _GRAPHS[0], revision=folder.name, local_files_only=offline)
        return folder

    try:
        return download(offline=False)
    except errors.HTTPError as error:  # such as a proxy's, past which the hub tries no cache
        try:
            return download(offline=True)
        except errors.LocalEntryNotFoundError:
            raise OSError(f"{type(error).__name__}: {error}") from error
