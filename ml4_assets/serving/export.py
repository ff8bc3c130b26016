"""A folder that MLflow opens, and that Docker serves, with the code that scores it inside."""

import json
import platform
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from ml4_assets.errors import InputError
from ml4_assets.model import Model
from ml4_assets.model.log_target import Exponential
from ml4_assets.serving import mlflow_loader
from ml4_assets.serving.requirements import requirements
from ml4_assets.serving.tables import FOLDER, save_with_tables

_MLFLOW = "mlflow-skinny>=3,<4"
_DOCKERFILE = """\
# docker build -t model .
# docker run -p 127.0.0.1:8000:8000 -e ML4_SERVE_TOKEN=a-long-secret model
FROM python:{python}-slim
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \\
    && rm -rf /var/lib/apt/lists/*
WORKDIR /model
COPY requirements-serve.txt .
RUN pip install --no-cache-dir -r requirements-serve.txt
{folders}COPY model.ml4 .
ENV PYTHONPATH=code NUMBA_CACHE_DIR=/tmp/numba
USER nobody
EXPOSE 8000
CMD ["python", "-m", "ml4_assets", "serve", "model.ml4", "--host", "0.0.0.0", "--port", "8000"]
"""


def export(model: Model, model_id: str, folder: Path) -> list[str]:
    """Write the folder, or replace an earlier export's files in it. Return its requirements."""
    if folder.exists() and not _is_free(folder):
        raise InputError(f"{folder} holds other files. Name a new or an empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".export-") as name:
        aside = Path(name).absolute()
        save_with_tables(model, aside / "model.ml4")
        _copy_code(model, aside / "code")
        needed = requirements(aside / "model.ml4", aside / "code")
        to_score, python = [_MLFLOW, *needed.to_score], platform.python_version()
        environment = {"python": python, "dependencies": ["-r requirements.txt"]}
        folders = ["code", FOLDER] if model.tables_needed else ["code"]
        copies = "".join(f"COPY {name} {name}\n" for name in folders)
        texts = {
            "requirements.txt": "\n".join([*to_score, ""]),
            "requirements-serve.txt": "\n".join([*needed.to_serve, ""]),
            "python_env.yaml": yaml.safe_dump(environment | {"build_dependencies": ["pip"]}),
            "Dockerfile": _DOCKERFILE.format(python=python.rpartition(".")[0], folders=copies),
            "MLmodel": yaml.safe_dump(_description(model, model_id, python)),
        }
        for file, text in texts.items():
            (aside / file).write_text(text, encoding="utf-8")
        for name in folders:
            if (folder / name).exists():
                (folder / name).rename(aside / f"earlier {name}")
        for file in (*folders, "model.ml4", *texts):
            (aside / file).replace(folder / file)
    return to_score


def _is_free(folder: Path) -> bool:
    if (described := folder / "MLmodel").is_file():
        return mlflow_loader.__name__.encode() in described.read_bytes()
    return folder.is_dir() and not any(folder.glob("[!.]*"))


def _copy_code(model: Model, code: Path) -> None:
    """Copy this package, and those of the user's own steps and families: no registry has them."""
    code.mkdir()
    scorers = [member.scorer for member in model.members]
    scorers += [scorer.logarithm for scorer in scorers if isinstance(scorer, Exponential)]
    parts = [*model.chain.steps, *model.local_chain.steps, *scorers]
    for name in {type(part).__module__.partition(".")[0] for part in parts}:
        if name == "__main__":
            raise InputError("A step is defined in a script. Move it to a module, and fit again.")
        module = sys.modules[name]
        for place in getattr(module, "__path__", []):
            skipped = shutil.ignore_patterns("__pycache__", ".*", "demo_data")
            shutil.copytree(place, code / name, ignore=skipped, dirs_exist_ok=True)
        if not hasattr(module, "__path__"):
            shutil.copy(str(module.__file__), code)


def _description(model: Model, model_id: str, python: str) -> dict[str, object]:
    # MLflow refuses integers for a `double` and a Categorical for a `string`. The model takes
    # both, and types each cell as training did, so MLflow is left to check the names.
    inputs = [{"name": name, "type": "any", "required": True} for name in model.input_names]
    label_types = {bool: "boolean", int: "long", float: "double", str: "string"}
    kinds = {label_types[type(label)] for label in model.recipe.classes} or {"double"}
    outputs = {"prediction": kinds.pop() if len(kinds) == 1 else "any"}
    outputs |= {f"proba_{label}": "double" for label in model.recipe.classes}
    signature = {
        "inputs": inputs,
        "outputs": [
            {"name": name, "type": kind, "required": True} for name, kind in outputs.items()
        ],
        "params": [{"name": "uncertainty", "type": "boolean", "default": False, "shape": None}],
    }
    flavor = {
        "loader_module": mlflow_loader.__name__,
        "data": "model.ml4",
        "code": "code",
        "env": {"virtualenv": "python_env.yaml"},
        "python_version": python,
    }
    return {
        "flavors": {"python_function": flavor},
        "signature": {part: json.dumps(columns) for part, columns in signature.items()},
        "metadata": {"model_id": model_id, "target": model.config.target},
    }
