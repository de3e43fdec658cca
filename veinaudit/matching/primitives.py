"""Small pieces that the pair-by-pair matchers share."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from extractors.compiling import njit

WALL = np.float32(-1e9)  # a gain that no chain would take


@intrinsic
def count_bits(typing_context: Any, word: Any) -> Any:
    """How many bits of a word are set."""
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic(prefer_literal=True)
def intersection(typing_context: Any, a: Any, i: Any, b: Any, j: Any, length: Any) -> Any:
    """The sum of the smaller of each two bytes, over a constant `length` of them from `a[i]` and `b[j]`.

    As one vector operation it runs four times as fast as the loop that numba would make of it.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        narrow, wide = (ir.VectorType(ir.IntType(bits), length.literal_value) for bits in (8, 32))

        def load(k: int) -> Any:
            array = context.make_array(signature.args[k])(context, builder, values[k])
            start = builder.gep(array.data, [values[k + 1]])
            pointer = builder.bitcast(start, narrow.as_pointer())
            return builder.load(pointer, typ=narrow, align=1)

        x, y = load(0), load(2)  # the arguments a and b, each followed by its index
        least = builder.select(builder.icmp_unsigned("<", x, y), x, y)
        name = f"llvm.vector.reduce.add.v{wide.count}i32"
        reduction = ir.FunctionType(wide.element, [wide])
        total = cgutils.get_or_insert_function(builder.module, reduction, name)
        return builder.call(total, [builder.zext(least, wide)])

    return types.int32(a, i, b, j, length), emit


@njit(cache=True, nogil=True)
def in_order(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two flat templates, sorted by content, so that a score cannot depend on which came first."""
    for k in range(len(a)):
        if a[k] != b[k]:
            return (a, b) if a[k] < b[k] else (b, a)
    return a, b


def chain_table(strips: int, rolls: int, slides: int) -> np.ndarray:
    """Room for each strip's gain at each shift, walled in so that `best_chain` needs no bounds checks.

    The gains go in `[:-1, 1:-1, 1:-1]`. The last layer is scratch space.
    """
    return np.full((strips + 1, rolls + 2, slides + 2), WALL, np.float32)


@njit(cache=True, nogil=True)
def best_chain(table: np.ndarray, cost: np.float32, path: np.ndarray) -> float:
    """The largest total gain when each strip sits at most one step, each way, from its neighbour.

    Every step costs `cost`. The strips' (roll, slide) indices go into `path`; the gains are overwritten.
    """
    strips = len(table) - 1
    pitch = table.shape[2]
    size = table.shape[1] * pitch
    flat = table.reshape(-1)
    slid = flat[strips * size :]

    # Forwards, each gain becomes the total of the best chain that ends there: the best slide first, and
    # then the best roll. Neighbours are views that start at zero, because LLVM vectorises only those loops.
    for s in range(1, strips):
        previous = (s - 1) * size
        left = flat[previous:]
        here = flat[previous + 1 :]
        right = flat[previous + 2 :]
        out = slid[1:]
        for k in range(size - 2):
            stepped = max(left[k], right[k]) - cost
            out[k] = max(here[k], stepped)
        here = slid[pitch:]
        below = slid[2 * pitch :]
        out = flat[s * size + pitch :]
        for k in range(size - 2 * pitch):
            stepped = max(slid[k], below[k]) - cost
            chained = out[k] + max(here[k], stepped)
            out[k] = max(chained, WALL)

    last = flat[(strips - 1) * size :]
    total = WALL
    end = 0
    for k in range(size):
        if last[k] > total:
            total = last[k]
            end = k

    # Backwards, each strip takes the neighbouring shift that its successor's total came from.
    row, column = divmod(end, pitch)
    for s in range(strips - 1, -1, -1):
        path[s, 0] = row - 1
        path[s, 1] = column - 1
        if s == 0:
            break
        best = WALL
        for down in range(-1, 2):
            for across in range(-1, 2):
                r = path[s, 0] + 1 + down
                c = path[s, 1] + 1 + across
                steps = np.float32(abs(down) + abs(across))
                value = table[s - 1, r, c] - cost * steps
                if value > best:
                    best = value
                    row, column = r, c
    return float(total)
