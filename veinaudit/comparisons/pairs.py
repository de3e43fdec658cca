"""Which pairs of samples an experiment compares."""

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Split:
    """One set of trials. Every array has an entry for each row of the table of samples."""

    name: str  # "all", or "development" and "evaluation"
    finger: np.ndarray  # equal integers mark samples of one finger
    references: np.ndarray  # bool
    probes: np.ndarray  # bool
    impostors: np.ndarray  # bool: an impostor pair counts only if both of its samples are marked
    order: Literal["unordered", "ordered", "ordered_with_self"] = "unordered"

    def mask(self, rows: slice | np.ndarray, columns: slice | np.ndarray) -> np.ndarray:
        """The cells in these rows and columns of the scores that are trials. References are rows."""
        index = np.arange(len(self.finger))
        wanted = self.references[rows, None] & self.probes[columns]
        if not self.impostors.all():
            genuine = self.finger[rows, None] == self.finger[columns]
            wanted &= genuine | (self.impostors[rows, None] & self.impostors[columns])
        if self.order == "unordered":
            wanted &= index[rows, None] < index[columns]
        elif self.order == "ordered":
            wanted &= index[rows, None] != index[columns]
        return wanted
