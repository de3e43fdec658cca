"""Keys for stored work. Code is known by the digest of its source, so no version can be forgotten."""

import ast
import hashlib
from dataclasses import is_dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]  # a wrong one is an error below, never a constant digest
PACKAGES = ("veinaudit", "extractors", "data_manifests")
SHIPPED = (".py", ".jinja", ".toml", ".onnx")
IMAGE_LIBRARIES = ("cv2", "onnxruntime", "imagecodecs", "tifffile")  # modules, as some have several packages
KEY_LENGTH = 32  # hexadecimal digits


def digest(*parts: object) -> str:
    data = b"\0".join(part if isinstance(part, bytes) else repr(part).encode() for part in parts)
    return hashlib.sha256(data).hexdigest()[:KEY_LENGTH]


def fingerprint(value: Any) -> str:
    """The digest of one of our functions or classes: its source, and any values bound to it."""
    if isinstance(value, partial):
        arguments = [fingerprint(argument) for argument in value.args]
        keywords = {name: fingerprint(argument) for name, argument in value.keywords.items()}
        return digest(fingerprint(value.func), arguments, keywords)
    if is_dataclass(value) and not isinstance(value, type):
        fields = {name: fingerprint(field) for name, field in vars(value).items()}
        return digest(fingerprint(type(value)), fields)
    if callable(value):
        return digest(value.__qualname__, source_digest(value.__module__))
    return digest(value)


@cache
def source_digest(module: str) -> str:
    """The digest of one of our modules, and of all ours that it imports, directly or not."""
    first = _source_file(module)
    if first is None:
        raise FileNotFoundError(f"The source of {module} is not installed, so its work cannot be reused.")
    files = [first]
    for file in files:  # which grows as imports are found
        files += sorted(_imports(file) - set(files))
    return digest(*(file.read_bytes() for file in files))


def _source_file(module: str) -> Path | None:
    parts = module.split(".")
    if parts[0] not in PACKAGES:
        return None
    place = ROOT.joinpath(*parts)
    for file in (place.with_suffix(".py"), place / "__init__.py"):
        if file.is_file():
            return file
    return None


@cache
def _imports(file: Path) -> set[Path]:
    package = file.relative_to(ROOT).parent.parts
    found = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            found |= {_source_file(alias.name) for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            parents = package[: len(package) + 1 - node.level] if node.level else ()
            module = ".".join(filter(None, [*parents, node.module]))
            # Each name is a module of its own, or else something in `module`.
            found |= {_source_file(f"{module}.{alias.name}") or _source_file(module) for alias in node.names}
    return {path for path in found if path}


@cache
def image_libraries() -> dict[str, str]:
    """The versions of the libraries that a template depends on."""
    return {library: import_module(library).__version__ for library in IMAGE_LIBRARIES}


@cache
def product_version() -> str:
    """The digest of everything that we ship."""
    contents = []
    for package in PACKAGES:
        files = sorted((ROOT / package).rglob("*"))
        shipped = [file for file in files if file.suffix in SHIPPED]
        if not shipped:
            raise FileNotFoundError(f"The package {package} is not installed beside veinaudit.")
        contents += [file.read_bytes() for file in shipped]
    return digest(*contents)
