"""Reading a finished folder."""

from pathlib import Path

from veinaudit.runs.folder import RunFolder
from veinaudit.runs.result import Result


def load(folder: Path | str) -> Result:
    """Read the result in a finished folder. Nothing is computed again.

    Parameters
    ----------
    folder : path
        Written by this or any earlier release.

    Returns
    -------
    Result
    """
    return RunFolder(folder).result()
