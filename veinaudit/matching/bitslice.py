"""Counting for 256 probes at once: bit k of a 256-bit vector belongs to probe k.

A count is held as bit planes, one vector for each binary digit, and a run is a row of vectors, one
for each shift. LLVM does not vectorise a loop over 32 input streams by itself, so the two inner
loops are emitted as vector instructions, which it then lowers for any processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 256
WORDS = LANES // 64  # uint64 words in a vector
FAN_IN = 32  # runs that one call adds
DIGITS = 4  # planes that one call updates; what overflows them leaves as two carries

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)


def _arrays(context: Any, builder: Any, signature: Any, values: Any) -> list:
    return [context.make_array(t)(context, builder, v) for t, v in zip(signature.args, values, strict=True)]


def _address(builder: Any, run: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(run, [at]), _VECTOR.as_pointer())


def _load(builder: Any, run: Any, at: Any) -> Any:
    return builder.load(_address(builder, run, at), typ=_VECTOR, align=8)


def _store(builder: Any, value: Any, run: Any, at: Any) -> None:
    builder.store(value, _address(builder, run, at), align=8)


def _each_vector(builder: Any, words: Any) -> Any:
    return cgutils.for_range_slice(builder, _WORD(0), words, _WORD(WORDS))


def _add_tree(builder: Any, runs: list, at: Any, digits: list) -> tuple[Any, Any]:
    """Add one vector of each run into `digits`, and return the two carries.

    Two bits (x, y) travel as (x, x ^ y): adding four to a digit then takes 8 gates, not 10.
    """
    if len(runs) == 2:
        x = _load(builder, runs[0], at)
        return x, builder.xor(x, _load(builder, runs[1], at))
    half = len(runs) // 2
    x1, differ1 = _add_tree(builder, runs[:half], at, digits)
    x2, differ2 = _add_tree(builder, runs[half:], at, digits)
    level = len(runs).bit_length() - 3  # 4 runs add to digit 0, 8 to digit 1, and so on
    partial = builder.xor(digits[level], differ1)
    t1 = builder.or_(builder.xor(x1, digits[level]), differ1)
    t2 = builder.and_(builder.xor(x2, partial), builder.not_(differ2))
    digits[level] = builder.xor(partial, differ2)
    return builder.xor(t1, partial), builder.xor(t1, t2)


@intrinsic
def add_runs(typing_context: Any, source: Any, starts: Any, planes: Any, carries: Any) -> Any:
    """Add the FAN_IN runs that begin at the word offsets `starts` in `source` to `planes`.

    `planes` is (DIGITS or more, words) and `carries` is (2 or more, words), both C-ordered uint64.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source, starts, planes, carries = _arrays(context, builder, signature, values)
        words = builder.extract_value(planes.shape, 1)
        offsets = [builder.load(builder.gep(starts.data, [_WORD(k)])) for k in range(FAN_IN)]
        runs = [builder.gep(source.data, [offset]) for offset in offsets]
        sums = [builder.gep(planes.data, [builder.mul(words, _WORD(k))]) for k in range(DIGITS)]
        with _each_vector(builder, words) as (at, _):
            digits = [_load(builder, plane, at) for plane in sums]
            x, differ = _add_tree(builder, runs, at, digits)
            for digit, plane in zip(digits, sums, strict=True):
                _store(builder, digit, plane, at)
            _store(builder, x, carries.data, at)
            y = builder.xor(x, differ)
            _store(builder, y, builder.gep(carries.data, [words]), at)

    return types.void(source, starts, planes, carries), emit


@intrinsic
def narrow_lead(typing_context: Any, plane: Any, lead: Any, best: Any, best_leads: Any) -> Any:
    """One digit of a search for each probe's largest count, walking from the top digit down.

    Shifts in `lead` that lack a digit which another leader has drop out. The best count so far
    competes too: `best` is its digit, and becomes the winner's; `best_leads` is its entry in `lead`.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = _arrays(context, builder, signature, values)
        words = arrays[0].nitems
        zero = _WORD(0)
        plane, lead, best, best_leads = (array.data for array in arrays)

        def has_digit(plane: Any, lead: Any, at: Any) -> Any:
            return builder.and_(_load(builder, plane, at), _load(builder, lead, at))

        def narrow(plane: Any, lead: Any, at: Any) -> None:
            digit = _load(builder, plane, at)
            none_has_it = builder.not_(builder.load(found))
            stays = builder.or_(digit, none_has_it)
            leads = builder.and_(_load(builder, lead, at), stays)
            _store(builder, leads, lead, at)

        found = cgutils.alloca_once_value(builder, has_digit(best, best_leads, zero))
        with _each_vector(builder, words) as (at, _):
            so_far = builder.or_(builder.load(found), has_digit(plane, lead, at))
            builder.store(so_far, found)
        with _each_vector(builder, words) as (at, _):
            narrow(plane, lead, at)
        narrow(best, best_leads, zero)
        _store(builder, builder.load(found), best, zero)

    return types.void(plane, lead, best, best_leads), emit
