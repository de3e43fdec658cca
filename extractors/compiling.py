"""numba's decorator, for installs where nothing can be written."""

from collections.abc import Callable
from typing import Any

import numba


def njit(**options: Any) -> Callable[[Callable], Any]:
    """As `numba.njit`. With no folder for its cache, it compiles in each process instead of failing."""

    def compile_lazily(function: Callable) -> Any:
        try:
            return numba.njit(**options)(function)
        except RuntimeError:
            uncached: dict[str, Any] = options | {"cache": False}
            return numba.njit(**uncached)(function)

    return compile_lazily
