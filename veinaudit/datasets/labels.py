"""The labels of a sample, and when two spellings are the same label."""

import re
import unicodedata
from collections.abc import Callable

import pandas as pd

LABELS = ["subject", "finger", "session", "sample"]


def loose_id(identifier: str) -> str:
    """An identifier without what spreadsheets change: `001`, `1` and `1.0` are alike, and so is case."""
    number = re.fullmatch(r"0*([0-9]+)(?:[.,]0+)?", identifier)
    if number:
        return number[1]
    if re.fullmatch(r"[0-9]\.[0-9]{7,}[eE]\+0[0-7]", identifier) and float(identifier).is_integer():
        return str(int(float(identifier)))  # as NumPy and MATLAB write every number
    return loose_text(identifier)


def loose_text(label: str) -> str:
    """A label without its case, spacing and way of encoding accents."""
    composed = unicodedata.normalize("NFKC", label)
    words = composed.casefold().split()
    return " ".join(words)


def one_spelling(labels: pd.Series, key: Callable[[str], str] = loose_text) -> pd.Series:
    """Labels with equal keys all take their commonest spelling; in a tie, the one that sorts first."""
    counts = labels.value_counts().sort_index()
    counts = counts.sort_values(ascending=False, kind="stable")
    commonest: dict[str, str] = {}
    respelled = {}
    for label in counts.index:
        respelled[label] = commonest.setdefault(key(label), label)
    return labels.map(respelled).astype("str")


def join_hands(samples: pd.DataFrame) -> pd.DataFrame:
    """With the hand in the finger's label, if one label names a finger on each of somebody's hands."""
    if "hand" not in samples:
        return samples
    labels = list(samples.columns.intersection(["subject", "finger"]))
    hands = one_spelling(samples["hand"], loose_id)
    if hands.groupby([samples[name] for name in labels]).nunique().max() < 2:
        return samples
    fingers = hands + "_" + samples["finger"] if "finger" in samples else hands
    return samples.drop(columns="hand").assign(finger=fingers)


def natural(text: str) -> tuple:
    """A sort key under which 2 comes before 10."""
    parts: list = re.split(r"([0-9]+)", text.casefold())
    parts[1::2] = map(int, parts[1::2])  # text and numbers alternate
    return parts, text
