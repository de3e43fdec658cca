"""Users' labels, made to stay plain text in a figure, in Markdown and in LaTeX."""

import re
import unicodedata

LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: "{" + mark + "}" for mark in "[]*`-"},  # these act on a preceding \\, or form ligatures
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "\\": r"\textbackslash{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "–": "--",
    "—": "---",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "×": r"$\times$",
    "\N{TILDE OPERATOR}": r"$\sim$",
    "†": r"$\dagger$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
}
LATEX_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": r"\`",
    "\N{COMBINING ACUTE ACCENT}": r"\'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": r"\^",
    "\N{COMBINING TILDE}": r"\~",
    "\N{COMBINING MACRON}": r"\=",
    "\N{COMBINING BREVE}": r"\u",
    "\N{COMBINING DOT ABOVE}": r"\.",
    "\N{COMBINING DIAERESIS}": r"\"",
    "\N{COMBINING RING ABOVE}": r"\r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": r"\H",
    "\N{COMBINING CARON}": r"\v",
    "\N{COMBINING CEDILLA}": r"\c",
}


def one_line(text: object) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def short(text: object, width: int = 26) -> str:
    """Cut in the middle, where long labels differ least."""
    label = one_line(text)
    if len(label) <= width:
        return label
    half = width // 2
    return f"{label[:half]}…{label[1 - half :]}"


def markdown(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", one_line(text))


def latex(text: object) -> str:
    """Safe for pdflatex with no packages. A letter that its fonts lack is written as its code point."""
    composed = unicodedata.normalize("NFC", one_line(text))
    return "".join(map(_latex_letter, composed))


def _latex_letter(letter: str) -> str:
    if letter in LATEX:
        return LATEX[letter]
    if letter.isascii():
        return letter
    decomposed = unicodedata.normalize("NFD", letter)
    base = decomposed[0]
    accent = decomposed[1:]
    if base.isascii() and base.isalpha() and accent in LATEX_ACCENTS:
        return LATEX_ACCENTS[accent] + "{" + base + "}"
    return "{[}" + f"U+{ord(letter):04X}" + "{]}"
