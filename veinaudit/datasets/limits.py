"""How large a table may be. Each limit is far above real use, and is checked before memory is spent."""

from veinaudit.errors import InputError

MEGABYTE = 10**6
MAX_BYTES = 16_000 * MEGABYTE
MAX_EXPANSION = 100  # real tables shrink to a tenth or a twentieth when compressed
ANY_EXPANSION = 32 * MEGABYTE  # up to this size, the ratio does not matter
MAX_ROWS = 200_000_000
MAX_COLUMNS = 2_000
MAX_BLANK_CELLS = 10_000_000  # that a file does not hold, but its table would
MAX_ATTRIBUTES = 60


def most_bytes(stored: int) -> int:
    """What a file of this size may expand to."""
    return min(MAX_BYTES, max(ANY_EXPANSION, MAX_EXPANSION * stored))


def check_size(name: str, expanded: int, stored: int) -> None:
    if expanded > MAX_BYTES:
        raise InputError(f"{name} holds more than {MAX_BYTES // MEGABYTE:,} MB, which is the limit.")
    if expanded > most_bytes(stored):
        raise InputError(
            f"{name} expands to more than {most_bytes(stored) // MEGABYTE:,} MB, and the limit is "
            f"{MAX_EXPANSION} times its size. If it really is that large, give it as an uncompressed file."
        )


def check_shape(name: str, rows: int = 0, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{name} has more than {MAX_ROWS:,} rows, which is the limit. More scores go in a .npy matrix."
        )
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "A larger matrix of scores goes in a .npy or .mat file."
        )


def check_density(name: str, rows: int, columns: int, held: int) -> None:
    """`held` is the most cells that the file can hold."""
    if rows * columns - held > MAX_BLANK_CELLS:
        raise InputError(
            f"{name} spans {rows:,} rows and {columns:,} columns, with more than {MAX_BLANK_CELLS:,} cells "
            "left out, which is the limit. Delete its empty rows and stray cells."
        )
