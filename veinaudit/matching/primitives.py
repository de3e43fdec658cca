"""Small pieces that the pair-by-pair matchers share."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

WALL = np.float32(-1e9)


@intrinsic
def count_bits(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic(prefer_literal=True)
def intersection(typing_context: Any, a: Any, i: Any, b: Any, j: Any, length: Any) -> Any:
    """The sum of the smaller of each two bytes, over a constant `length` of them from `a[i]` and `b[j]`.

    As one vector operation it runs four times as fast as the loop that numba would make of it.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        narrow, wide = (ir.VectorType(ir.IntType(bits), length.literal_value) for bits in (8, 32))

        def load(k: int) -> Any:
            start = builder.gep(
                context.make_array(signature.args[k])(context, builder, values[k]).data, [values[k + 1]]
            )
            return builder.load(builder.bitcast(start, narrow.as_pointer()), typ=narrow, align=1)

        x, y = load(0), load(2)
        least = builder.select(builder.icmp_unsigned("<", x, y), x, y)
        name = f"llvm.vector.reduce.add.v{wide.count}i32"
        total = cgutils.get_or_insert_function(builder.module, ir.FunctionType(wide.element, [wide]), name)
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
    strips, pitch = len(table) - 1, table.shape[2]
    size = table.shape[1] * pitch
    flat = table.reshape(-1)
    eased = flat[strips * size :]
    for s in range(1, strips):
        # Views that start at zero, because LLVM vectorises only those loops.
        left, here, right, out = (
            flat[(s - 1) * size :],
            flat[(s - 1) * size + 1 :],
            flat[(s - 1) * size + 2 :],
            eased[1:],
        )
        for k in range(size - 2):
            out[k] = max(here[k], max(left[k], right[k]) - cost)
        here, below, out = eased[pitch:], eased[2 * pitch :], flat[s * size + pitch :]
        for k in range(size - 2 * pitch):
            out[k] = max(out[k] + max(here[k], max(eased[k], below[k]) - cost), WALL)
    total, at = WALL, 0
    last = flat[(strips - 1) * size :]
    for k in range(size):
        if last[k] > total:
            total, at = last[k], k
    row, column = divmod(at, pitch)
    for s in range(strips - 1, -1, -1):
        path[s, 0], path[s, 1] = row - 1, column - 1
        best = WALL
        for down in range(-1, 2 if s else -1):
            for across in range(-1, 2):
                r, c = path[s, 0] + 1 + down, path[s, 1] + 1 + across
                value = table[s - 1, r, c] - cost * np.float32(abs(down) + abs(across))
                if value > best:
                    best, row, column = value, r, c
    return float(total)
