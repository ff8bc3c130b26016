"""TabM (Gorishniy et al., 2025), in its mini form: PyTorch trains it, and NumPy scores it.

A regression is learned as the chances of a ladder of values (Imani and White, 2018), and the
shared layers take Muon's steps (Jordan et al., 2024).
"""

import math
import time
from importlib.util import find_spec
from typing import Any

import numpy as np

from ml4_assets.columns import Floats, Ints, Matrix
from ml4_assets.errors import InputError, install_extra
from ml4_assets.model.tabm import Ramps, TabM
from ml4_assets.steps.base import TrainingRows
from ml4_assets.steps.target import Target
from ml4_assets.training.family import FitTask, Fitted, ModelFamily, Params, unknown_among

_DEFAULTS = {
    "networks": 8,
    "width": 128,
    "depth": 2,
    "bins": 16,
    "decorrelate": False,
    "learning_rate": 0.002,
    "dropout": 0.15,
    "sparsity": 0.02,
    "patience": 6,
    "rounds": 300,
}
_STEPS_A_ROUND = 24
_STEP_ROWS = 1_024
_RUNGS = 24
# What is judged and kept is a running mean of the weights, which forgets this share a step.
_FORGETTING = 0.03
# The gains decide which columns count, and must move further than any other weight.
_GAIN_SPEED = 10
_MOMENTUM = 0.95


class TabMFamily(ModelFamily):
    members = ({"twins": False},)
    stops_early = True

    def __init__(self) -> None:
        if find_spec("torch") is None:
            raise InputError(f"The TABM family needs PyTorch: {install_extra('nn')}.")
        import torch

        # The first optimiser takes seconds to load, which a time limit would expect of every fold.
        torch.optim.AdamW([torch.zeros(1)])

    def refusal(self, params: Params, n_classes: int) -> str | None:
        return unknown_among(params, _DEFAULTS)

    def fit(self, task: FitTask) -> Fitted:
        params: Params = {**_DEFAULTS, **task.params}
        deadline, training = time.time() + (task.seconds or math.inf), _Training(task, params)
        if task.valid is None:
            for _ in range(task.rounds or params["rounds"]):
                training.run_round()
            return Fitted(training.scorer(training.means))
        valid, least, best, kept = training.tensors(task.valid), math.inf, 0, training.means
        for number in range(1, params["rounds"] + 1):
            training.run_round()
            if (loss := training.loss_on(*valid)) < least:
                least, best, kept = loss, number, [mean.clone() for mean in training.means]
            if number - best >= min(params["patience"], 3 + best // 2) or time.time() > deadline:
                break
        return Fitted(training.scorer(kept), best or 1)


class _Training:
    """One fit, with a generator of its own so that fits can run side by side."""

    def __init__(self, task: FitTask, params: Params) -> None:
        import torch

        torch.set_num_threads(task.threads)
        self.torch, self.params, matrix, y = torch, params, task.train.matrix, task.train.y
        self.draws = torch.Generator().manual_seed(task.seed)
        # Later rows lie beyond the training rows in a column that moves with time.
        read = ~task.drifting | task.drifting.all()
        contrasts = _contrasts(matrix * read) if params["decorrelate"] else None
        self.ramps = Ramps(*_bins(matrix, params["bins"]), contrasts)
        self.rungs = None if y.n_classes else _rungs(y)
        self.rows = self.tensors(task.train)
        self.sources = torch.from_numpy(np.append(np.arange(len(read)), self.ramps.columns))

        k, width, shares = params["networks"], params["width"], self.rows[1].mean(0)
        gates, gains = torch.tensor(read).float(), self._uniform(1, k, 1, len(self.sources)).sign()
        self.read, self.weights = gates.clone(), [gates, gains]
        for inputs in [len(self.sources), *[width] * (params["depth"] - 1)]:
            self.weights += [self._uniform(inputs, inputs, width), self._uniform(inputs, width)]
        self.weights += [self._uniform(width, k, width, len(shares))]
        self.weights += [(shares + 1e-6).log().repeat(k, 1, 1)]
        self.means = [weight.clone() for weight in self.weights]
        *shared, head, bias = [weight.requires_grad_() for weight in self.weights][2:]
        self.momenta = [(matrix, torch.zeros_like(matrix)) for matrix in shared[::2]]
        groups = [
            {"params": [gates, gains], "lr": params["learning_rate"] * _GAIN_SPEED},
            {"params": [*shared[1::2], head, bias], "lr": params["learning_rate"]},
        ]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

        self.batch = (k, min(_STEP_ROWS // k + 1, max(32, len(y) // 16)))
        # Drawing a dropout mask costs more than a layer, so each is a window on one long draw.
        kept = torch.rand(2 * math.prod(self.batch) * width, generator=self.draws)
        self.masks = (kept > params["dropout"]) / (1 - params["dropout"])

    def tensors(self, rows: TrainingRows) -> tuple[Any, ...]:
        """Return the inputs, each output's share of the label, and the weights."""
        weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
        # A value is shared between the rungs on either side, so that their mean is the value.
        rungs = np.arange(rows.y.n_classes) if self.rungs is None else self.rungs
        shares = np.array([np.interp(rows.y.values, rungs, own) for own in np.eye(len(rungs))]).T
        arrays = self.ramps.apply(rows.matrix), shares, weights / weights.mean()
        return tuple(self.torch.from_numpy(np.ascontiguousarray(a, np.float32)) for a in arrays)

    def run_round(self) -> None:
        inputs, shares, weights = self.rows
        shape, penalty = (_STEPS_A_ROUND, *self.batch), self.params["sparsity"] / len(inputs) ** 0.5
        for rows in self.torch.randint(len(inputs), shape, generator=self.draws):
            logs = self._outputs(self.weights, inputs[rows], dropping=True).log_softmax(-1)
            loss = -((logs * shares[rows]).sum(-1) * weights[rows]).mean()
            (loss + penalty * self.weights[0].abs().sum()).backward()
            self.optimiser.step()
            for matrix, momentum in self.momenta:
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                step = _evened(matrix.grad.lerp(momentum, _MOMENTUM))
                matrix.detach().sub_(step, alpha=self.params["learning_rate"])
            for mean, weight in zip(self.means, self.weights, strict=True):
                mean.lerp_(weight.detach(), _FORGETTING)
                weight.grad = None

    def loss_on(self, inputs: Any, shares: Any, weights: Any) -> float:
        """Judge the networks together, as they will be used."""
        parts = [self._outputs(self.means, part).softmax(-1).mean(0) for part in inputs.split(512)]
        chances, weights = self.torch.cat(parts), weights / len(weights)
        if self.rungs is None:
            return float(-(chances * shares).sum(-1).add(1e-7).log() @ weights)
        errors = (chances - shares).double() @ self.torch.from_numpy(self.rungs - self.rungs[0])
        return float(errors.square() @ weights.double())

    def scorer(self, weights: list[Any]) -> TabM:
        *shared, head, bias = (weight.double().numpy() for weight in weights[2:])
        classes = np.eye(n := head.shape[-1])[:, n == 2 :]
        levels = classes if self.rungs is None else self.rungs[:, np.newaxis]
        layers = list(zip(shared[::2], shared[1::2], strict=True))
        return TabM(self.ramps, self._gains(weights).double().numpy(), layers, (head, bias), levels)

    def _gains(self, weights: list[Any]) -> Any:
        """A column's inputs share one gate, which the penalty closes if the column says little."""
        return weights[1] * (weights[0] * self.read)[self.sources]

    def _outputs(self, weights: list[Any], inputs: Any, *, dropping: bool = False) -> Any:
        *shared, head, bias = weights[2:]
        hidden = inputs * self._gains(weights)
        for matrix, biases in zip(shared[::2], shared[1::2], strict=True):
            hidden = (hidden @ matrix + biases).relu()
            if dropping:
                start = int(self.torch.randint(hidden.numel(), (), generator=self.draws))
                hidden = hidden * self.masks[start : start + hidden.numel()].view_as(hidden)
        return hidden @ head + bias

    def _uniform(self, n_inputs: int, *shape: int) -> Any:
        return (2 * self.torch.rand(*shape, generator=self.draws) - 1) / math.sqrt(n_inputs)


def _evened(step: Any) -> Any:
    """Make a step about as long in every direction, and as large as AdamW's.

    `torch.optim.Muon` does this in bfloat16, which most processors are slow at.
    """
    if step.shape[0] > step.shape[1]:
        return _evened(step.T).T
    step = step / (step.norm() + 1e-12)
    for _ in range(5):
        square = step @ step.T
        step = step.addmm(
            square.addmm(square, square, beta=-4.775, alpha=2.0315), step, beta=3.4445
        )
    return step * (0.2 * math.sqrt(step.shape[1]))


def _rungs(y: Target) -> Floats:
    """Space the values halfway between evenly and by their quantiles."""
    quantiles = np.quantile(y.values, np.linspace(0, 1, _RUNGS))
    return np.asarray((quantiles + np.linspace(quantiles[0], quantiles[-1], _RUNGS)) / 2)


def _contrasts(matrix: Matrix) -> Floats:
    """Return the whitening that changes each column least. It widens a narrow gap between two."""
    sample = matrix[:: len(matrix) // 20_000 + 1].astype(float)
    sizes, directions = np.linalg.eigh(sample.T @ sample / len(sample))
    varies = sample.any(axis=0)
    return np.asarray(directions / np.sqrt(sizes + 1e-3) @ directions.T * np.outer(varies, varies))


def _bins(matrix: Matrix, n_bins: int) -> tuple[Ints, Matrix, Matrix]:
    """Cut each column of more than two values into bins, fewer where the rows are few."""
    levels = np.linspace(0, 1, min(n_bins, max(2, len(matrix) // 200)) + 1)
    columns, starts, widths = [], [], []
    for position, column in enumerate(matrix[:: len(matrix) // 20_000 + 1].T):
        values, counts = np.unique(column, return_counts=True)
        # By the root of its count, a common value such as 0 leaves bins for the others.
        edges = np.unique(np.quantile(values, levels, weights=counts**0.5, method="inverted_cdf"))
        if len(edges) > 2:
            columns += [position] * (len(edges) - 1)
            starts += list(edges[:-1])
            widths += list(np.diff(edges))
    return np.array(columns, np.intp), np.array(starts, np.float32), np.array(widths, np.float32)
