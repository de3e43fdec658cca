"""Can sums over groups be added and subtracted until only one or two people are left?"""

import numpy as np
from scipy import sparse

ROUNDING = 1e-7
RANK_ROUNDING = 1e-11
NOBODY = -1


def exposed(codes: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The people whom some combination of the groups' sums is about, alone or with one other.

    Such a combination is a vector in the span of the groups' indicators that is 0 for everybody else.
    It exists just if the projection onto that span, restricted to those people, has an eigenvalue of 1.

    Parameters
    ----------
    codes : (units, attributes) int array
        Each unit's group in each attribute, from 0. A unit is a person, or one of their samples.
    person : (units,) int array
    """
    cells, owners = _cells(codes, person)
    small = owners[:, 0] != NOBODY
    if not small.any():
        return np.empty(0, int)
    basis = _basis(cells, small)
    owners = owners[small]
    leverage = np.square(basis).sum(axis=1)
    # No eigenvalue exceeds the trace, so one of the two must have half of it. Few people do.
    trace = np.bincount(owners[:, 0], leverage, owners.max() + 1)
    trace += np.bincount(owners[:, 1], leverage * (owners[:, 0] != owners[:, 1]), len(trace))
    found = set()
    for first in np.flatnonzero(trace > 0.5 - ROUNDING):
        if _has_own_vector(basis[(owners == first).all(axis=1)]):
            found.add(first)
    traces_left = np.where(np.isin(np.arange(len(trace)), list(found)), -np.inf, trace)
    for first in np.flatnonzero(traces_left > 0.5 - ROUNDING):
        for second in np.flatnonzero(traces_left > 1 - traces_left[first] - ROUNDING):
            if _has_own_vector(basis[((owners == first) | (owners == second)).all(axis=1)]):
                found |= {first, second}
    return np.array(sorted(found), int)


def _cells(codes: np.ndarray, person: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of `codes`, and each one's first and last person; NOBODY if it has over two."""
    cells, cell = np.unique(codes, axis=0, return_inverse=True)
    cell, person = np.unique([cell.ravel(), person], axis=1)
    first = np.searchsorted(cell, np.arange(len(cells)))
    last = np.append(first[1:], len(cell)) - 1
    owners = np.column_stack([person[first], person[last]])
    owners[last - first > 1] = NOBODY
    return cells, owners


def _basis(cells: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The `wanted` cells' rows of an orthonormal basis for the groups' indicators."""
    sizes = cells.max(axis=0) + 1
    columns = (cells + np.cumsum(sizes) - sizes).ravel()
    rows = np.arange(len(cells)).repeat(cells.shape[1])
    indicators = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
    values, vectors = np.linalg.eigh((indicators.T @ indicators).toarray())
    kept = values > RANK_ROUNDING * values.max()
    return indicators[wanted] @ (vectors[:, kept] / np.sqrt(values[kept]))


def _has_own_vector(rows: np.ndarray) -> bool:
    return len(rows) > 0 and np.linalg.eigvalsh(rows @ rows.T)[-1] > 1 - ROUNDING
