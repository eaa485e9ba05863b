"""What is timed: one cell's operation through its interface."""

from abc import ABC, abstractmethod

import numpy as np
from servers import Daemon
from workload import Array


class Way(ABC):
    daemon: Daemon | None = None

    @abstractmethod
    def run(self, events: int) -> float:
        """The seconds for the next events, to the last answer. To merge or restart, for models."""

    def likelihoods(self) -> Array:
        """The probability of each row's class the first time that it was scored, or NaN."""
        return np.empty(0)
