"""A gridded variable in a Zarr store. Only the chunks that hold wanted cells are fetched, ahead of their use."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from climbrief.errors import InputError
from climbrief.sources.netcdf.chunks import BLOCK, Cells, Field, Tile, keep_freed_memory, tiles_of
from climbrief.sources.netcdf.variables import Layer, Variable
from climbrief.sources.stores.datasets import ZarrVariable
from climbrief.sources.stores.transfer import AT_ONCE, begin

LARGEST_SLAB = 2 * 2**30
"""The bytes of one chunk, or of the wanted cells over the steps of one."""
_AHEAD = _KEPT = 128 * 2**20
_SAMPLES = 3
"""The steps that a reduction looks at before its pass. Their chunks are kept for it, though they be large."""
_MEASURED = 8

Chunk = tuple[int, tuple[int, ...]]
"""Its first step and its corner."""


class ZarrField(Field):
    def __init__(self, variable: Variable, time_axis: int) -> None:
        super().__init__(variable, time_axis)
        self.time_axis = time_axis
        self.layers: list[Layer] = []
        while isinstance(variable, Layer):
            if len(variable.positions) > 1:
                raise InputError("it has several versions along one axis. Keep one.")
            self.layers.append(variable)
            variable = variable.whole
        assert isinstance(variable, ZarrVariable)
        self.variable = variable
        sizes = list(variable.array.chunks)
        self.chunk_bytes = self._within_limit(prod(sizes))
        for layer in reversed(self.layers):
            del sizes[layer.axis]
        self.depth = min(sizes.pop(time_axis), max(self.steps, 1))
        self.tile_shape = tuple(map(min, sizes, self.shape))
        if self.tile_shape != self.shape:
            self.worth_gathering = 1
        self.sampled: set[int] = set()
        """The first steps of the chunks from which a whole map has been taken."""
        self._kept: dict[Chunk, Future[NDArray[Any]]] = {}
        self._filled = np.zeros(self.steps, bool)
        """The steps at which a value other than zero has been seen."""
        self._passes = 0

    def _within_limit(self, values: int) -> int:
        if (size := values * self.dtype.itemsize) > LARGEST_SLAB:
            raise InputError(
                f"its chunks need {size >> 20} MiB at once, above the limit of {LARGEST_SLAB >> 20} MiB. "
                "Rechunk it with fewer steps in a chunk."
            )
        return size

    def step(self, index: int) -> NDArray[Any]:
        first, tiles = index - index % self.depth, tiles_of(self.shape, self.tile_shape, None)
        self.sampled.add(first)
        values = np.empty(self.size, self.dtype)
        for tile, chunk in zip(tiles, self._fetched([first], tiles, keep=True), strict=True):
            values[tile.outside] = chunk[index - first] if tile.inside is None else chunk[index - first, tile.inside]
        return values

    def is_blank(self, index: int) -> bool:
        """Mostly known already. Otherwise each dry day of a region would cost its chunks again."""
        return not self._filled[index] and super().is_blank(index)

    def blocks(self, cells: Cells = None, *, least_steps: int = 1) -> Iterator[NDArray[Any]]:
        tiles, firsts = tiles_of(self.shape, self.tile_shape, cells), range(0, self.steps, self.depth)
        width = self.size if cells is None else cells.size
        length = max(BLOCK * self.depth // max(self._within_limit(width * self.depth), 1), least_steps)
        # A field that is read twice has gaps, and will be read several times more.
        self._passes += 1
        chunks = self._fetched(firsts, tiles, keep=self._passes > 1)
        for first in firsts:
            if cells is None and len(tiles) == 1:
                slab = next(chunks)
            else:
                slab = np.empty((min(self.depth, self.steps - first), width), self.dtype)
                for tile, chunk in zip(tiles, chunks, strict=False):
                    slab[:, tile.outside] = chunk.take(np.asarray(tile.inside), axis=1)
            for start in range(0, len(slab), length):
                yield slab[start : start + length]

    def _fetched(self, firsts: Iterable[int], tiles: list[Tile], *, keep: bool) -> Iterator[NDArray[Any]]:
        """For each first step and each tile, its values by step and cell."""
        keep_freed_memory()
        waiting: deque[Future[NDArray[Any]]] = deque()
        room = max(_KEPT // self.chunk_bytes, min(_SAMPLES, LARGEST_SLAB // self.chunk_bytes))
        try:
            for chunk in product(firsts, [tile.corner for tile in tiles]):
                waiting.append(self._kept.get(chunk) or begin(self._values(chunk)))
                if keep:
                    self._kept[chunk] = waiting[-1]
                    if len(self._kept) > room:
                        del self._kept[next(iter(self._kept))]
                if len(waiting) > min(2 * AT_ONCE, max(_AHEAD // self.chunk_bytes, 1)):
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            for unwanted in set(waiting) - set(self._kept.values()):
                unwanted.cancel()

    def _selection(self, chunk: Chunk) -> list[slice]:
        first, corner = chunk
        spans = [slice(start, start + size) for start, size in zip(corner, self.tile_shape, strict=True)]
        spans.insert(self.time_axis, slice(first, first + self.depth))
        for layer in self.layers:
            spans.insert(layer.axis, slice(layer.positions[0], layer.positions[0] + 1))
        return spans

    async def _values(self, chunk: Chunk) -> NDArray[Any]:
        """By step and by cell of a tile, which is padded where it overhangs the grid."""
        values = await self.variable.part(tuple(self._selection(chunk)))
        for layer in reversed(self.layers):
            values = values.squeeze(layer.axis)
        values = np.moveaxis(values, self.time_axis, 0)
        if any(lacking := np.subtract(self.tile_shape, values.shape[1:]).tolist()):
            values = np.pad(values, [(0, each) for each in (0, *lacking)])
        values = np.ascontiguousarray(values, self.dtype).reshape(len(values), -1)
        self._filled[chunk[0] : chunk[0] + len(values)] |= values[:, :: values.shape[1] // 500 + 1].any(axis=1)
        return values

    def bytes_to_fetch(self, cells: Cells, *, first_map: bool) -> float:
        """About how many a reading of the cells takes, from the stored size of a few chunks."""
        own, every = ([tile.corner for tile in tiles_of(self.shape, self.tile_shape, each)] for each in (cells, None))
        whole = self.sampled | ({0} if first_map else set())
        firsts = range(0, self.steps, self.depth)
        chunks = [(first, corner) for first in firsts for corner in (every if first in whole else own)]
        picked = np.random.default_rng(0).permutation(len(chunks))[:_MEASURED]
        stored, held = np.sum([each.result() for each in [begin(self._sizes(chunks[at])) for at in picked]], axis=0)
        needed = sum(self._held(self._position(chunk, self.variable.array.chunks)) for chunk in chunks)
        return float(needed * stored / held)

    def _position(self, chunk: Chunk, sizes: tuple[int, ...]) -> list[tuple[int, int]]:
        """Along each axis, the number of the piece that holds the chunk, if pieces have these sizes; and its size."""
        spans = self._selection(chunk)
        return [(span.start // size, size) for span, size in zip(spans, sizes, strict=True)]

    def _held(self, position: list[tuple[int, int]]) -> int:
        extents = zip(position, self.variable.shape, strict=True)
        return prod(min(size, whole - number * size) for (number, size), whole in extents) * self.dtype.itemsize

    async def _sizes(self, chunk: Chunk) -> tuple[int, int]:
        """Of the object that holds a chunk: as stored, if the server says, and as values."""
        array = self.variable.array
        position = self._position(chunk, array.shards or array.chunks)
        key, held = array.metadata.encode_chunk_key(tuple(number for number, _ in position)), self._held(position)
        with suppress(OSError, ValueError):
            return await array.store.getsize(f"{array.path}/{key}"), held
        return held, held
