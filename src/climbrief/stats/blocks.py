"""Many locations at once, but in blocks, so that the working arrays stay small however large the map."""

from collections.abc import Callable, Iterator
from functools import cache
from math import prod

import numpy as np
from threadpoolctl import ThreadpoolController

from climbrief.stats._arrays import Array, Fields

BLOCK = 2**19
"""The values in one working array."""

_thread_pools = cache(ThreadpoolController)


def blockwise(kernel: Callable[..., Fields], places: tuple[int, ...], *arrays: Array, size: int) -> Fields:
    """What a kernel gives at all `places`, the shape of the arrays' leading axes, when each takes `size` values.

    The kernel's arguments and results have one first axis for the places of a block. An axis of length 1 in a result
    stands for any length, and stays so unless another block has more.
    """
    arrays = tuple(np.broadcast_to(array, places + array.shape[len(places) :]) for array in arrays)
    found: Fields = {}
    done = 0
    for at, count in _blocks(places, max(BLOCK // max(size, 1), 1)):
        # A block's matrices are small: further threads of BLAS would only wait, at the full cost of a core each.
        with _thread_pools().limit(limits=1, user_api="blas"):
            parts = kernel(*(array[at].reshape(count, *array.shape[len(places) :]) for array in arrays))
        for name, part in parts.items():
            if name not in found:
                found[name] = np.empty((prod(places), *part.shape[1:]), part.dtype)
            if (shape := np.broadcast_shapes(found[name].shape, (1, *part.shape[1:]))) != found[name].shape:
                found[name] = np.broadcast_to(found[name], shape).copy()
            found[name][done : done + count] = part
        done += count
    return {name: whole.reshape(places + whole.shape[1:]) for name, whole in found.items()}


def _blocks(shape: tuple[int, ...], most: int) -> Iterator[tuple[tuple[int | slice, ...], int]]:
    """The index of each block in turn, and the number of its places."""
    row = prod(shape[1:])
    if prod(shape) <= most:
        yield (), prod(shape)
    elif row > most:
        yield from (((first, *rest), count) for first in range(shape[0]) for rest, count in _blocks(shape[1:], most))
    else:
        for first in range(0, shape[0], step := most // row):
            yield (slice(first, first + step),), min(step, shape[0] - first) * row
