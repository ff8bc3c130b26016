"""TabM (Gorishniy et al., 2025), in its mini form: PyTorch trains it, and NumPy scores it."""

import math
import time
from importlib.util import find_spec
from typing import Any

import numpy as np

from ml4_assets.columns import Matrix
from ml4_assets.errors import InputError, install_extra
from ml4_assets.model.tabm import Ramps, TabM
from ml4_assets.steps.base import TrainingRows
from ml4_assets.training.family import FitTask, Fitted, ModelFamily, Params, unknown_among

_DEFAULTS = {
    "networks": 8,
    "width": 128,
    "depth": 2,
    "bins": 16,
    "learning_rate": 0.002,
    "dropout": 0.15,
    "patience": 10,
    "rounds": 300,
}
_STEPS_A_ROUND = 24
_MOST_BATCH_ROWS = 128
# What is judged and kept is a running mean of the weights, which forgets this share a step.
_FORGETTING = 0.03
# The gains decide which columns count, and must move further than any other weight.
_GAIN_SPEED = 10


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
            if number - best >= params["patience"] or time.time() > deadline:
                break
        return Fitted(training.scorer(kept), best or 1)


class _Training:
    """One fit, with a generator of its own so that fits can run side by side."""

    def __init__(self, task: FitTask, params: Params) -> None:
        import torch

        torch.set_num_threads(task.threads)
        self.torch, self.params, y = torch, params, task.train.y
        self.draws = torch.Generator().manual_seed(task.seed)
        self.ramps, self.n_classes = _ramps(task.train.matrix, params["bins"]), y.n_classes
        self.zero = 0 if y.n_classes else float(y.values.mean())
        self.unit = 1 if y.n_classes else float(y.values.std())
        self.rows = self.tensors(task.train)

        k, width, n_slots = params["networks"], params["width"], len(y.slots())
        # Later rows lie beyond the training rows in a column that moves with time.
        read = ~task.drifting | task.drifting.all()
        self.read = torch.from_numpy(np.append(read, read[self.ramps.columns]))
        self.weights = [self._uniform(1, k, 1, len(self.read)).sign()]
        for inputs in [len(self.read), *[width] * (params["depth"] - 1)]:
            self.weights += [self._uniform(inputs, inputs, width), self._uniform(inputs, width)]
        self.weights += [self._uniform(width, k, width, n_slots), torch.zeros(k, 1, n_slots)]
        if y.n_classes:
            logs = torch.tensor(np.bincount(y.values.astype(int))).log()
            self.weights[-1] += logs - logs.mean() if n_slots > 1 else logs[1] - logs[0]
        self.means = [weight.clone() for weight in self.weights]
        gains, *others = (weight.requires_grad_() for weight in self.weights)
        rate = params["learning_rate"]
        groups = [{"params": [gains], "lr": rate * _GAIN_SPEED}, {"params": others, "lr": rate}]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

        self.batch = (k, min(_MOST_BATCH_ROWS, max(32, len(y) // 16)))
        # Drawing a dropout mask costs more than a layer, so each is a window on one long draw.
        kept = torch.rand(2 * math.prod(self.batch) * width, generator=self.draws)
        self.masks = (kept > params["dropout"]) / (1 - params["dropout"])

    def tensors(self, rows: TrainingRows) -> tuple[Any, ...]:
        weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
        slots = (rows.y.slots().T - self.zero) / self.unit
        arrays = self.ramps.apply(rows.matrix), slots, weights / weights.mean()
        return tuple(self.torch.from_numpy(np.ascontiguousarray(a, np.float32)) for a in arrays)

    def run_round(self) -> None:
        inputs, slots, weights = self.rows
        shape = (_STEPS_A_ROUND, *self.batch)
        for rows in self.torch.randint(len(inputs), shape, generator=self.draws):
            outputs = self._outputs(self.weights, inputs[rows], dropping=True)
            self.optimiser.zero_grad()
            (self._losses(outputs, slots[rows]) * weights[rows]).mean().backward()
            self.optimiser.step()
            for mean, weight in zip(self.means, self.weights, strict=True):
                mean.lerp_(weight.detach(), _FORGETTING)

    def loss_on(self, inputs: Any, slots: Any, weights: Any) -> float:
        """Judge the networks together, as they will be used."""
        outputs = self.torch.cat([self._outputs(self.means, part) for part in inputs.split(512)], 1)
        if self.n_classes > 2:
            together = outputs.log_softmax(-1).logsumexp(0)
        else:
            together = outputs.sigmoid().mean(0).logit(1e-6) if self.n_classes else outputs.mean(0)
        return float((self._losses(together, slots) * weights).mean())

    def scorer(self, weights: list[Any]) -> TabM:
        gains, *shared, head, bias = (weight.double().numpy() for weight in weights)
        layers = list(zip(shared[::2], shared[1::2], strict=True))
        last = head * self.unit, bias * self.unit + self.zero
        return TabM(self.ramps, gains * self.read.numpy(), layers, last, bool(self.n_classes))

    def _outputs(self, weights: list[Any], inputs: Any, *, dropping: bool = False) -> Any:
        gains, *shared, head, bias = weights
        hidden = inputs * (gains * self.read)
        for matrix, biases in zip(shared[::2], shared[1::2], strict=True):
            hidden = (hidden @ matrix + biases).relu()
            if dropping:
                start = int(self.torch.randint(hidden.numel(), (), generator=self.draws))
                hidden = hidden * self.masks[start : start + hidden.numel()].view_as(hidden)
        return hidden @ head + bias

    def _losses(self, outputs: Any, slots: Any) -> Any:
        if self.n_classes > 2:
            return -(outputs.log_softmax(-1) * slots).sum(-1)
        if self.n_classes:
            return (self.torch.nn.functional.softplus(outputs) - outputs * slots).sum(-1)
        return (outputs - slots).square().sum(-1)

    def _uniform(self, n_inputs: int, *shape: int) -> Any:
        return (2 * self.torch.rand(*shape, generator=self.draws) - 1) / math.sqrt(n_inputs)


def _ramps(matrix: Matrix, n_bins: int) -> Ramps:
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
    return Ramps(
        np.array(columns, np.intp), np.array(starts, np.float32), np.array(widths, np.float32)
    )
