"""Where the scores came from, which every output repeats."""

from dataclasses import dataclass, field

import pandas as pd

from veinaudit.outcomes import SYNTHETIC, Note


@dataclass(frozen=True)
class Context:
    """What the scores alone do not say. All of it is published.

    Parameters
    ----------
    dataset : str
        The data's name, for titles and footnotes.
    synthetic : bool
        Whether every output must say that it describes no real people.
    protocol, pipeline : str
        Which pairs were compared, and how they were scored. Empty if unknown.
    notes : list of Note
        Shown beside the audit's own.
    extra_tables : dict of DataFrame
        Further tables for the page and for `tables/`, by title.
    plusvein : bool
        Whether this is the paper's own data set, PLUSVein-FV3.
    """

    dataset: str = "scores"
    synthetic: bool = False
    protocol: str = ""
    pipeline: str = ""
    notes: list[Note] = field(default_factory=list)
    extra_tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    plusvein: bool = False

    @property
    def description(self) -> str:
        parts = {"Data": self.dataset, "Protocol": self.protocol, "Pipeline": self.pipeline}
        return " ".join(f"{name}: {value}." for name, value in parts.items() if value)

    def mark_synthetic(self, text: str) -> str:
        """The text, after a warning if the data is synthetic."""
        return f"{SYNTHETIC} {text}" if self.synthetic else text
