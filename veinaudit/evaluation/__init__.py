"""Error rates and a demographic audit, from scores and a table of people."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from veinaudit.evaluation.audit import Audit, evaluate
    from veinaudit.evaluation.cohort import check_people
    from veinaudit.evaluation.trials import Trials, listed_trials, matrix_trials

__all__ = ["Audit", "Trials", "check_people", "evaluate", "listed_trials", "matrix_trials"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line can import the settings without pandas and numba.
    if name not in __all__:
        raise AttributeError(name)
    module = {"Audit": "audit", "evaluate": "audit", "check_people": "cohort"}.get(name, "trials")
    return getattr(import_module(f"{__name__}.{module}"), name)
