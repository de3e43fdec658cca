"""Scores in NumPy's and MATLAB's files."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.comparisons.matrices import open_array
from veinaudit.datasets.limits import check_size
from veinaudit.datasets.tables import Source, Table, read_table, table_name
from veinaudit.errors import InputError, some

LAYOUTS = {".npy": "a NumPy array", ".npz": "a NumPy archive", ".mat": "a MATLAB file"}
# Vectors whose names start so are bare scores of that kind.
KINDS = {"genuine": ("gen", "pos", "mated", "target"), "impostor": ("imp", "neg", "non")}


class Array(NamedTuple):
    source: np.ndarray | Path  # a .npy file stays on disk
    shape: tuple[int, ...]  # without MATLAB's axes of length 1


def is_array(source: Source | np.ndarray) -> bool:
    if isinstance(source, Path | str):
        return Path(source).suffix.lower() in LAYOUTS
    return isinstance(source, np.ndarray)


def read_arrays(source: Source | np.ndarray, chosen: Sequence[str]) -> tuple[dict[str, Array], str]:
    """The matrices of scores by method, or else the vectors by name; and the layout, for the user."""
    arrays, layout = _load(source)
    matrices = {name: array for name, array in arrays.items() if len(array.shape) == 2}
    if not matrices:
        return arrays, layout
    name = table_name(source)
    if absent := [each for each in chosen if each not in matrices]:
        raise InputError(f"{name} has no matrix {absent[0]!r}. Its matrices are: {some(matrices)}.")
    if len(matrices) > 1 and not chosen:
        raise InputError(
            f"{name} holds the matrices {some(matrices)}. Pick with --score {next(iter(matrices))}."
        )
    names = list(chosen or matrices)
    if unused := [repr(each) for each in arrays if each not in names]:
        layout += f", of which {some(unused)} went unused"
    return {each if len(names) > 1 else "scores": matrices[each] for each in names}, layout


def vectors_as_table(source: Source | np.ndarray) -> Table:
    """One vector of scores, a genuine and an impostor vector, or a vector for each column of a list."""
    arrays, layout = _load(source)
    vectors = {name: open_array(each.source).ravel() for name, each in arrays.items() if len(each.shape) == 1}
    if len(vectors) == 1:
        frame = pd.DataFrame({"score": next(iter(vectors.values()))})
    elif kinds := kinds_of_vectors(list(vectors), alone=False):
        frame = pd.concat(
            pd.DataFrame({"label": kind, "score": vectors[name]}) for name, kind in kinds.items()
        )
        layout += f" with the vectors {some(map(repr, kinds))}"
    elif len({len(vector) for vector in vectors.values()}) == 1:
        frame = pd.DataFrame(vectors)
    else:
        raise InputError(
            f"{table_name(source)} holds no matrix of numbers, no vectors named genuine and impostor, and no "
            f"vectors of one length. Its arrays of numbers are: {some(arrays) or 'none'}."
        )
    table = read_table(frame.astype({"score": "str"}).fillna("nan") if list(frame) == ["score"] else frame)
    return replace(table, name=table_name(source), layout=layout)


def kinds_of_vectors(names: list[str], alone: bool = True) -> dict[str, str]:
    """The kind of each of two, if one is named as genuine and one as impostor. `alone` allows no others."""
    kinds = {name: kind for name in names for kind in KINDS if name.lower().startswith(KINDS[kind])}
    is_pair = sorted(kinds.values()) == sorted(KINDS) and (len(names) == 2 or not alone)
    return kinds if is_pair else {}


def _load(source: Source | np.ndarray) -> tuple[dict[str, Array], str]:
    if not isinstance(source, Path | str):
        return {"scores": Array(np.asarray(source), _shape(open_array(source)))}, "an array"
    path = Path(source)
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return {"scores": Array(path, _shape(open_array(path)))}, LAYOUTS[suffix]
    try:
        variables = _load_matlab(path) if suffix == ".mat" else _load_archive(path)
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(f"{path} is in MATLAB's format 7.3. Save it again with the flag -v7.") from None
    except Exception as error:  # the readers have many errors of their own
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    numeric = {name: array for name, array in variables.items() if array.dtype.kind in "fiub"}
    return {name: Array(array, _shape(array)) for name, array in numeric.items()}, LAYOUTS[suffix]


def _shape(array: np.ndarray) -> tuple[int, ...]:
    return tuple(length for length in array.shape if length != 1)


def _load_matlab(path: Path) -> dict[str, np.ndarray]:
    from scipy.io import loadmat, whosmat  # slow to import

    listed = whosmat(path, appendmat=False)
    shapes = {name: shape for name, shape, kind in listed if kind not in ("struct", "cell", "char", "sparse")}
    check_size(str(path), sum(8 * int(np.prod(shape)) for shape in shapes.values()), path.stat().st_size)
    variables = loadmat(path, appendmat=False, variable_names=list(shapes))
    return {name: variables[name] for name in shapes}


def _load_archive(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        check_size(str(path), sum(member.file_size for member in archive.infolist()), path.stat().st_size)
    with np.load(path) as arrays:
        return dict(arrays)
