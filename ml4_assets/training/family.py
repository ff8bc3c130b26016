"""The interface of a model family: ours and a user's own are the same to the fold loop."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ml4_assets.columns import Bools
from ml4_assets.errors import quoted
from ml4_assets.model.member import OUTLYING_TAIL
from ml4_assets.model.scorers import Scorer
from ml4_assets.steps.base import TrainingRows

Params = Mapping[str, Any]
"""One member's hyperparameters."""


@dataclass(frozen=True, eq=False)
class FitTask:
    """All that one fit may know: the rows of one fold, already encoded without leaks.

    Attributes
    ----------
    train : TrainingRows
        `matrix`, `y.values`, `y.n_classes` and `weights`. Classes are numbered 0, 1, ... with no
        gap, and at least two occur; `n_classes` is 0 for a regression.
    valid : TrainingRows | None
        Rows to stop on, for a family that `stops_early`. None in a final fit.
    rounds : int | None
        The rounds that a final fit of such a family must run.
    params : Params
        The member's hyperparameters.
    signs : tuple[int, ...]
        For each column, 1 or -1 if it may only raise or only lower the prediction, else 0.
    drifting : Bools
        The parts of dates that move with time, in which later rows lie beyond these.
    loss : str
        What to minimise: `log_loss`, `rmse` or `mae`.
    seed : int
        For all that is random in the fit.
    threads : int
        The most that it may use.
    seconds : float | None
        The time allowed. A fit that can give nothing in it raises `TimeoutError`.
    power : float | None
        Set where a Tweedie deviance (1 is Poisson's) should be minimised in place of `loss`.
    in_logs : bool
        Whether the labels are the logarithms of the target, for a member with `log_target`.

    Examples
    --------
    The fold loop makes these. To try a family without it:

    >>> from ml4_assets.steps.base import TrainingRows
    >>> from ml4_assets.steps.target import Target
    >>> train = TrainingRows(np.eye(2, dtype="float32"), Target(np.array([3.0, 5.0])))
    >>> task = FitTask(train, None, None, {}, (0, 0), np.zeros(2, bool), "rmse", 0, 1, None)
    >>> task.train.y.values.tolist()
    [3.0, 5.0]
    """

    train: TrainingRows
    valid: TrainingRows | None
    rounds: int | None
    params: Params
    signs: tuple[int, ...]
    drifting: Bools
    loss: str
    seed: int
    threads: int
    seconds: float | None
    power: float | None = None
    in_logs: bool = False


@dataclass(frozen=True, eq=False)
class Fitted:
    """What a family's `fit` returns.

    Parameters
    ----------
    scorer : Scorer
        What a saved model will hold.
    rounds : int, optional
        The best round, for a family that `stops_early`.

    Examples
    --------
    >>> class Total(Scorer):
    ...     def predict(self, matrix):
    ...         return matrix.sum(axis=1, keepdims=True)
    >>> Fitted(Total(), rounds=40).rounds
    40
    """

    scorer: Scorer
    rounds: int | None = None


class ModelFamily(ABC):
    """A kind of model. Name a subclass in `training.models` to have it trained and blended.

    The name is `package.module:Class`, or that of an entry point in the group
    `ml4_assets.families`. Fits run side by side, so `fit` must depend on its task alone.

    Examples
    --------
    >>> import ml4_assets as ml4
    >>> class Mean(ml4.Scorer):
    ...     def __init__(self, means):
    ...         self.means = means
    ...     def predict(self, matrix):
    ...         return self.means[None].repeat(len(matrix), axis=0)
    >>> class MeanFamily(ml4.ModelFamily):
    ...     def fit(self, task):
    ...         return ml4.Fitted(Mean(task.train.y.slots().mean(axis=1)))
    >>> MeanFamily().stops_early
    False
    """

    members: ClassVar[Sequence[Params]] = ({},)
    """The hyperparameters of each member, unless `training.hyperparameters` gives others."""
    scaled: ClassVar[bool] = True
    """Whether columns arrive clipped, centred and scaled, with none missing."""
    clipped_tail: ClassVar[float] = OUTLYING_TAIL
    """The share of rows that scaling clips at each end."""
    stops_early: ClassVar[bool] = False
    """Whether it learns in rounds, whose number the folds settle."""
    monotone: ClassVar[bool] = False
    """Whether it obeys `FitTask.signs`. If not, it is refused under a monotone constraint."""

    def refusal(self, params: Params, n_classes: int) -> str | None:
        """Say, before any training, what in these hyperparameters cannot be served."""
        return None

    @abstractmethod
    def fit(self, task: FitTask) -> Fitted:
        """Train one member.

        Parameters
        ----------
        task : FitTask
            The rows, hyperparameters and limits of this fit.

        Returns
        -------
        Fitted
            The scorer that a saved model will hold.
        """


def unknown_among(params: Params, known: Params) -> str | None:
    """Word the `refusal` of hyperparameters that a family does not have."""
    unknown = sorted(params.keys() - known.keys())
    return f"{quoted(unknown)}, where it takes {quoted(known)}" if unknown else None
