"""The values of a gridded variable, some steps and some cells at a time.

Most of the time that it takes to read an archive is spent inflating chunks. `ChunkedField` does that with libdeflate
and unshuffles only the cells that are wanted. Every layout that it does not know goes through netCDF4.
"""

import os
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import prod
from typing import Any

import deflate
import numpy as np
from h5py import h5d, h5z
from numcodecs import blosc
from numpy.typing import NDArray

from climbrief.errors import InputError
from climbrief.sources.netcdf.files import HdfVariable, filters_of, with_library
from climbrief.sources.netcdf.variables import Dataset, Layer, Variable
from climbrief.sources.stores.addresses import is_store

LARGEST_CHUNK = 128 * 2**20
BLOCK = 2**20
"""Bytes of values to work on at a time: they should stay in the processor's cache."""
_LARGEST_BLOCK = 48 * 2**20
_BLOSC_HEADER = struct.Struct("<4B5i")
blosc.use_threads = False

Cells = NDArray[np.intp] | None
"""Increasing positions in the flattened grid. None is all of them."""


@cache
def keep_freed_memory() -> None:
    """Once glibc has freed a large buffer it reuses smaller ones, and stops faulting in new pages for each chunk."""
    np.empty(30 * 2**20, np.uint8)


class _DamagedChunk(Exception):
    pass


class Field(ABC):
    worth_gathering = 0.3
    """Above this share of the grid, it is quicker to read every cell than to pick some out first."""

    def __init__(self, variable: Variable, time_axis: int) -> None:
        self.steps = variable.shape[time_axis]
        self.shape = variable.shape[:time_axis] + variable.shape[time_axis + 1 :]
        self.size = prod(self.shape)
        self.dtype = variable.kind
        self.depth = 1
        """The steps in a chunk."""
        self.damaged = np.zeros(self.steps, bool)
        """The steps that could not be read, so far. They come as zeros."""

    @abstractmethod
    def step(self, index: int) -> NDArray[Any]: ...

    def is_blank(self, index: int) -> bool:
        return not self.step(index).any()

    @abstractmethod
    def blocks(self, cells: Cells = None, *, least_steps: int = 1) -> Iterator[NDArray[Any]]:
        """The stored values, by step and cell, in bounded pieces that follow the chunks."""


class _FileField(Field):
    @abstractmethod
    def _reader(self, cells: Cells) -> Callable[[int, int], NDArray[Any]]: ...

    def step(self, index: int) -> NDArray[Any]:
        values: NDArray[Any] = self._read(self._reader(None), index, index + 1, self.size)[0]
        return values

    def blocks(self, cells: Cells = None, *, least_steps: int = 1) -> Iterator[NDArray[Any]]:
        keep_freed_memory()
        read = self._reader(cells)
        step_bytes = max(self._cells_held(cells), 1) * self.dtype.itemsize
        length = -(-max(BLOCK // step_bytes, least_steps) // self.depth) * self.depth
        length = min(length, max(_LARGEST_BLOCK // step_bytes, 1))
        for start in range(0, self.steps, length):
            yield self._read(read, start, min(start + length, self.steps), self.size if cells is None else cells.size)

    def _read(self, read: Callable[[int, int], NDArray[Any]], start: int, stop: int, width: int) -> NDArray[Any]:
        try:
            return read(start, stop)
        except (_DamagedChunk, RuntimeError):
            cuts = [start, *range(start - start % self.depth + self.depth, stop, self.depth), stop]
        if len(cuts) > 2:
            return np.concatenate([self._read(read, *chunk, width) for chunk in pairwise(cuts)])
        self.damaged[start:stop] = True
        return np.zeros((stop - start, width), self.dtype)

    def _cells_held(self, cells: Cells) -> int:
        return self.size if cells is None else cells.size


class LibraryField(_FileField):
    def __init__(self, variable: Variable, time_axis: int, stored: Any) -> None:
        super().__init__(variable, time_axis)
        self.variable, self.stored, self.time_axis = variable, stored, time_axis
        if isinstance(chunk := stored.chunking(), list):
            sizes = dict(zip(stored.dimensions, chunk, strict=True))
            self.depth = int(sizes.get(variable.dimensions[time_axis]) or chunk[time_axis])

    def _slice(self, variable: Variable, index: tuple[slice | int, ...]) -> NDArray[Any]:
        if not isinstance(variable, Layer):
            return np.asarray(self.stored[index])
        within = [(*index[: variable.axis], position, *index[variable.axis :]) for position in variable.positions]
        return variable.first_present([self._slice(variable.whole, each) for each in within])

    def _cells_held(self, cells: Cells) -> int:
        return self.size

    def _reader(self, cells: Cells) -> Callable[[int, int], NDArray[Any]]:
        def read(start: int, stop: int) -> NDArray[Any]:
            index = [
                slice(start, stop) if axis == self.time_axis else slice(None) for axis in range(1 + len(self.shape))
            ]
            values = self._slice(self.variable, tuple(index))
            flat = np.moveaxis(values, self.time_axis, 0).reshape(stop - start, self.size)
            return np.ascontiguousarray(flat if cells is None else flat.take(cells, axis=1), self.dtype)

        return read


@dataclass(frozen=True)
class Tile:
    """The wanted cells that lie in one column of chunks."""

    corner: tuple[int, ...]
    inside: Cells
    """Where they are in a step of the chunk."""
    outside: NDArray[np.intp] | slice
    """Where they go in a step of the result."""


def tiles_of(shape: tuple[int, ...], tile_shape: tuple[int, ...], cells: Cells) -> list[Tile]:
    if tile_shape == shape:
        return [Tile((0,) * len(shape), cells, slice(None))]
    position = np.array(np.unravel_index(np.arange(prod(shape)) if cells is None else cells, shape))
    within = position % np.array(tile_shape)[:, None]
    corners = position - within
    inside = np.ravel_multi_index(tuple(within), tile_shape)
    tile_of = np.ravel_multi_index(tuple(corners), shape)
    order = np.argsort(tile_of, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(tile_of[order])) + 1)
    return [Tile(tuple(corners[:, group[0]].tolist()), inside[group], group) for group in groups if group.size]


class ChunkedField(_FileField):
    """HDF5 chunks with time first, deflated or plain, shuffled or not."""

    def __init__(self, variable: HdfVariable, layout: Any, chunks: dict[tuple[int, ...], tuple[int, int]]) -> None:
        super().__init__(variable, 0)
        self.chunks, self.descriptor, self.stored_type = chunks, variable.file.get_vfd_handle(), variable.dtype
        self.depth, *self.tile_shape = layout.get_chunk()
        self.tile_size = prod(self.tile_shape)
        filters = filters_of(layout)
        self.deflated, self.shuffled = h5z.FILTER_DEFLATE in filters, h5z.FILTER_SHUFFLE in filters
        # A Fletcher checksum is four more bytes, inside the deflated stream or after it. The stream has its own.
        summed = h5z.FILTER_FLETCHER32 in filters
        self.trailer = 4 * (summed and filters[-1] == h5z.FILTER_FLETCHER32)
        self.length = self.depth * self.tile_size * self.dtype.itemsize + 4 * summed - self.trailer
        self.fill = np.zeros(1, variable.dtype.newbyteorder("="))
        if layout.fill_value_defined():
            layout.get_fill_value(self.fill)

    def _reader(self, cells: Cells) -> Callable[[int, int], NDArray[Any]]:
        tiles = tiles_of(self.shape, tuple(self.tile_shape), cells)

        width = self.dtype.itemsize
        # Shuffled values stay as byte planes until a whole block is gathered.
        planes, kind = (width, np.dtype(np.uint8)) if self.shuffled else (1, self.stored_type)
        shape, fill = (planes, self.depth, self.tile_size), self.fill.astype(self.stored_type).view(kind)
        strides = (self.length // width, self.tile_size * kind.itemsize, kind.itemsize)

        def read(start: int, stop: int) -> NDArray[Any]:
            size = (stop - start, self._cells_held(cells))
            frame = np.empty(_BLOSC_HEADER.size + prod(size) * width, np.uint8)
            block = frame[_BLOSC_HEADER.size :].view(kind).reshape(planes, *size)
            for first in range(start - start % self.depth, stop, self.depth):
                begin, end = max(start, first), min(stop, first + self.depth)
                rows, steps = slice(begin - start, end - start), slice(begin - first, end - first)
                for tile in tiles:
                    if chunk := self.chunks.get((first, *tile.corner)):
                        stored = np.ndarray(shape, kind, self._inflated(*chunk), 0, strides)
                        stored = stored if tile.inside is None else stored.take(tile.inside, axis=2, mode="clip")
                        block[:, rows, tile.outside] = stored[:, steps]
                    else:
                        block[:, rows, tile.outside] = fill[:, None, None]
            values = _unshuffled(frame, width) if self.shuffled and block.size else block
            return np.asarray(values.ravel().view(self.stored_type).reshape(size), self.dtype)

        return read

    def _inflated(self, offset: int, size: int) -> bytes | bytearray:
        data: bytes | bytearray = os.pread(self.descriptor, size - self.trailer, offset)
        try:
            data = deflate.zlib_decompress(data, self.length) if self.deflated else data
        except deflate.DeflateError:
            raise _DamagedChunk from None
        if len(data) != self.length:
            raise _DamagedChunk
        return data


def _unshuffled(frame: NDArray[np.uint8], width: int) -> NDArray[np.uint8]:
    """Join the byte planes that follow the room for a header.

    Blosc shuffles as HDF5 does, and undoes it three times as fast as numpy can, but only as it decompresses. So the
    planes are labelled as a chunk of Blosc's format 2 that has one block, shuffled, unsplit and stored as it is.
    """
    values, shuffled_and_unsplit = np.empty(frame.size - _BLOSC_HEADER.size, np.uint8), 0x11
    sizes, block = (values.size, values.size, frame.size), (_BLOSC_HEADER.size - 4, values.size)
    _BLOSC_HEADER.pack_into(frame.data, 0, 2, 1, shuffled_and_unsplit, width, *sizes, *block)
    blosc.decompress(frame, values)
    return values


def _chunked(variable: Variable, time_axis: int) -> ChunkedField | None:
    if (
        not isinstance(variable, HdfVariable)
        or (layout := variable.stored.get_create_plist()).get_layout() != h5d.CHUNKED
    ):
        return None
    if (size := prod(layout.get_chunk()) * variable.dtype.itemsize) > LARGEST_CHUNK:
        raise InputError(
            f"its chunks hold {size >> 20} MiB, above the limit of {LARGEST_CHUNK >> 20} MiB. "
            "Rechunk it, as with 'nccopy -c time/1'."
        )
    deflated, shuffled, summed = h5z.FILTER_DEFLATE, h5z.FILTER_SHUFFLE, h5z.FILTER_FLETCHER32
    cores = ([deflated], [shuffled, deflated])
    known = [[], [shuffled], *cores, *([summed, *core] for core in cores), *([*core, summed] for core in cores)]
    if time_axis or filters_of(layout) not in known or variable.file.get_create_plist().get_userblock():
        return None
    found: list[Any] = []
    variable.stored.chunk_iter(found.append)
    if any(chunk.filter_mask for chunk in found):
        return None
    return ChunkedField(variable, layout, {chunk.chunk_offset: (chunk.byte_offset, chunk.size) for chunk in found})


@contextmanager
def field_of(dataset: Dataset, variable: Variable, time_axis: int) -> Iterator[Field]:
    if variable.dtype.kind not in "iuf":
        raise InputError(f"its {variable.name} holds no numbers.")
    if is_store(dataset.path):
        from climbrief.sources.stores.fields import ZarrField

        yield ZarrField(variable, time_axis)
    elif chunked := _chunked(variable, time_axis):
        yield chunked
    else:
        with with_library(dataset.path) as library:
            yield LibraryField(variable, time_axis, library.file[variable.name])
