"""From a blend's output to calibrated probabilities, labels, and conformal intervals or sets."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Bools, Floats, Ints
from ml4_assets.model.scorers import softmax

# Keeps a class that a member never saw, or gave no vote, from costing an infinite log loss.
FLOOR = 1e-6


@stored("decision")
@dataclass(frozen=True, eq=False)
class Decision:
    """All of it is learned from out-of-fold predictions."""

    sharpness: float = 1
    """Multiplies the log probabilities: the inverse of a temperature."""
    offsets: tuple[float, ...] = (0,)
    """Added to each class's log probability, to undo resampling."""
    threshold: float | None = None
    radius: float = 0
    """The conformal bound: on |error|, or on 1 minus the true class's probability."""

    def calibrate(self, blended: Floats) -> Floats:
        if blended.shape[1] == 1:
            return blended
        return softmax(np.log(np.maximum(blended, FLOOR)) * self.sharpness + self.offsets)

    def choose(self, probabilities: Floats) -> Ints:
        if self.threshold is None:
            return np.asarray(probabilities.argmax(axis=1))
        return (probabilities[:, 1] >= self.threshold).astype(np.intp)

    def plausible(self, probabilities: Floats) -> Bools:
        """Mark the classes in each row's conformal set."""
        return 1 - probabilities <= self.radius
