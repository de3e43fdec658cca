"""Counting for 256 probes at once: bit k of a 256-bit vector belongs to probe k.

A count is held as bit planes, one vector for each binary digit. LLVM does not vectorise a loop over
32 input streams by itself, so the adder is emitted as vector instructions.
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


def _add_pairs(builder: Any, digit: Any, first: tuple, second: tuple) -> tuple[Any, tuple]:
    """Add four bits to `digit`, giving the new digit and two carries.

    Two bits (x, y) travel as (x, x ^ y), which takes 8 gates where two full adders take 10.
    """
    (x1, differ1), (x2, differ2) = first, second
    partial = builder.xor(digit, differ1)
    t1 = builder.or_(builder.xor(x1, digit), differ1)
    t2 = builder.and_(builder.xor(x2, partial), builder.not_(differ2))
    return builder.xor(partial, differ2), (builder.xor(t1, partial), builder.xor(t1, t2))


@intrinsic
def add_runs(typing_context: Any, source: Any, starts: Any, planes: Any, carries: Any) -> Any:
    """Add FAN_IN runs of vectors, which begin at the word offsets `starts` in `source`, to `planes`.

    `planes` is (DIGITS or more, words) and `carries` is (2 or more, words), both C-ordered uint64.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, starts, planes, carries = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        words = builder.extract_value(planes.shape, 1)
        vector = ir.VectorType(ir.IntType(64), WORDS)
        runs = [
            builder.gep(source.data, [builder.load(builder.gep(starts.data, [words.type(k)]))])
            for k in range(FAN_IN)
        ]

        def row(array: Any, k: int) -> Any:
            return builder.gep(array.data, [builder.mul(words, words.type(k))])

        with cgutils.for_range_slice(builder, words.type(0), words, words.type(WORDS)) as (at, _):

            def address(run: Any) -> Any:
                return builder.bitcast(builder.gep(run, [at]), vector.as_pointer())

            def load(run: Any) -> Any:
                return builder.load(address(run), typ=vector, align=8)

            digits = [load(row(planes, k)) for k in range(DIGITS)]

            def reduce(runs: list, level: int) -> tuple:
                if level < 0:
                    x = load(runs[0])
                    return x, builder.xor(x, load(runs[1]))
                half = len(runs) // 2
                first, second = reduce(runs[:half], level - 1), reduce(runs[half:], level - 1)
                digits[level], pair = _add_pairs(builder, digits[level], first, second)
                return pair

            x, differ = reduce(runs, DIGITS - 1)
            for k, digit in enumerate(digits):
                builder.store(digit, address(row(planes, k)), align=8)
            builder.store(x, address(row(carries, 0)), align=8)
            builder.store(builder.xor(x, differ), address(row(carries, 1)), align=8)

    return types.void(source, starts, planes, carries), emit
