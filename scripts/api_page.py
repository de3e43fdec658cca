"""Write docs/api.md from the docstrings of the public functions and classes."""

import inspect
import textwrap
from pathlib import Path

from docstring_parser import DocstringStyle, parse

import extractors
import veinaudit

PAGE = Path(__file__).resolve().parent.parent / "docs" / "api.md"
HEADING = """# API reference

`scripts/api_page.py` makes this page from the docstrings. [Python](python.md) has examples."""


def public():
    """Each public object, by its full name."""
    found = {f"veinaudit.{name}": getattr(veinaudit, name) for name in veinaudit.__all__}
    found["veinaudit.matching.miura_scores"] = veinaudit.matching.miura_scores
    return found | {f"extractors.{name}": getattr(extractors, name) for name in extractors.__all__}


def docstring(item):
    return parse(inspect.getdoc(item), DocstringStyle.NUMPYDOC)


def signature(name, function):
    plain = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    call = f"{name.rpartition('.')[2]}{inspect.Signature(plain)}"
    return "```text\n" + textwrap.fill(call, 110, subsequent_indent="    ") + "\n```"


def cell(text):
    return " ".join((text or "").split()).replace("|", "\\|")


def section(name, item):
    parsed = docstring(item)
    blocks = [f"## `{name}`"]
    if inspect.isfunction(item):
        blocks.append(signature(name, item))
    blocks += filter(None, [parsed.short_description, parsed.long_description])
    if parsed.params:
        rows = [f"| `{p.arg_name}` | {cell(p.type_name)} | {cell(p.description)} |" for p in parsed.params]
        blocks.append("\n".join(["| Name | Type | Meaning |", "|---|---|---|", *rows]))
    for verb, entries in (("Returns", parsed.many_returns), ("Raises", parsed.raises)):
        blocks += [f"{verb} {cell(entry.type_name)}. {cell(entry.description)}".strip() for entry in entries]
    for part in parsed.meta:
        if part.args == ["references"]:
            blocks += filter(None, cell(part.description).split(".. "))
    return "\n\n".join(blocks).replace("]_", "]")  # reST's marks of a citation


def page():
    return "\n\n".join([HEADING, *(section(name, item) for name, item in public().items())]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
