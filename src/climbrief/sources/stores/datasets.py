"""A Zarr store, of format 2 or 3 and laid out as xarray writes it, as a `Dataset`."""

import base64
from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from zarr import AsyncArray, AsyncGroup

from climbrief.errors import InputError
from climbrief.sources.netcdf.time_axis import time_among
from climbrief.sources.netcdf.variables import Dataset, Variable
from climbrief.sources.stores.addresses import StoreError, is_url
from climbrief.sources.stores.transfer import WholeStore, absent, begin

_ahead: dict[str, Future["ZarrDataset"]] = {}


def _value(given: Any) -> Any:
    return np.array(given) if isinstance(given, list) else given


async def _read(array: AsyncArray[Any], selection: Any) -> NDArray[Any]:
    return np.asarray(await array.getitem(selection))


class ZarrVariable(Variable):
    def __init__(self, path: str, name: str, array: AsyncArray[Any]) -> None:
        self.path, self.name, self.array, self.shape, self.dtype = path, name, array, array.shape, array.dtype
        self._values: Future[NDArray[Any]] | None = None

    def attribute(self, name: str) -> Any:
        given = self.array.attrs.get(name)
        if name != "_FillValue":
            return _value(given)
        if isinstance(given, str) and self.dtype.kind == "f" and given.endswith("="):
            return np.frombuffer(base64.b64decode(given), "<f8")
        if given is None and self.array.metadata.zarr_format == 2:
            # Format 2 has one fill value for both purposes. Zero is only its default: a dry day, or the equator.
            fill = self.array.metadata.fill_value
            return fill if fill != 0 or any(self.numbers("add_offset")) else None
        return _value(given)

    @property
    def dimensions(self) -> tuple[str, ...]:
        names = getattr(self.array.metadata, "dimension_names", None) or self.array.attrs.get("_ARRAY_DIMENSIONS")
        return tuple(names) if isinstance(names, list | tuple) else (self.name,) * len(self.shape)

    async def part(self, selection: Any) -> NDArray[Any]:
        try:
            if self.array.shards and self.dtype.kind in "fiu":
                return await self._in_shards(selection)
            return await _read(self.array, selection)
        except StoreError:
            raise
        except Exception as fault:  # Each codec has errors of its own.
            raise StoreError(self.path, f"a chunk of {self.name} is damaged ({fault}). Copy the store again.") from None

    async def _in_shards(self, selection: Any) -> NDArray[Any]:
        """A shard may lack a chunk, and zarr does not say so. Only there do values follow a change of fill value."""
        # Data that hold the mark are read twice, so it is a rare value.
        least = (np.finfo if self.dtype.kind == "f" else np.iinfo)(self.dtype).min
        marks = np.array([least / 3, least / 5] if self.dtype.kind == "f" else [least + 3, least + 5], self.dtype)
        mark = marks[marks != self.array.metadata.fill_value][0]
        marked = AsyncArray(replace(self.array.metadata, fill_value=mark), self.array.store_path)
        values = await _read(marked, selection)
        if (suspect := values == mark).any() and ((await _read(self.array, selection))[suspect] != mark).any():
            raise StoreError(self.path, absent(f"a chunk in a shard of {self.name}"))
        return values

    def fetch(self) -> Future[NDArray[Any]]:
        self._values = self._values or begin(self.part(...))
        return self._values

    def raw(self) -> NDArray[Any]:
        return self.fetch().result().copy()


class ZarrDataset(Dataset):
    def __init__(self, path: str, attributes: dict[str, Any], variables: dict[str, ZarrVariable]) -> None:
        self.path, self.attributes, self.variables = path, attributes, variables

    def attribute(self, name: str) -> Any:
        return _value(self.attributes.get(name))

    def names(self) -> list[str]:
        return sorted(self.variables)

    def get(self, name: str) -> ZarrVariable | None:
        return self.variables.get(name)


def open_store(path: str) -> ZarrDataset:
    return (_ahead.get(path) or begin(_open(path))).result()


def open_ahead(urls: Collection[str]) -> None:
    """Start on all of a model's stores at once, and keep them open in place of the last model's."""
    for url in _ahead.keys() - urls:
        _ahead.pop(url).cancel()
    _ahead.update({url: begin(_open(url)) for url in urls if url not in _ahead})


async def _open(path: str) -> ZarrDataset:
    store, is_remote = WholeStore(path), is_url(path)
    try:
        # A server cannot be listed. A folder can, and its consolidated metadata may be stale.
        group = await AsyncGroup.open(store, zarr_format=None, use_consolidated=is_remote)
        arrays = {name: each async for name, each in group.members() if isinstance(each, AsyncArray)}
    except (OSError, ValueError, KeyError, TypeError) as fault:
        if not is_remote:
            raise InputError(f"it is damaged or not a Zarr store ({type(fault).__name__}). Copy it again.") from None
        raise StoreError(
            path, "it is not there, is not public, or lacks consolidated metadata. Check it, or refresh the catalogue."
        ) from None
    store.blosc_arrays = {name for name, array in arrays.items() if _is_blosc(array)}
    variables = {name: ZarrVariable(path, name, array) for name, array in arrays.items()}
    dataset = ZarrDataset(path, group.attrs, variables)
    if is_remote:
        # Every reading needs these, and would otherwise wait for each in turn.
        time = time_among(dataset, variables)
        bounds = time and (time.text("bounds") or f"{time.name}_bnds")
        for name, variable in variables.items():
            if variable.dimensions == (name,) or name == bounds:
                variable.fetch()
    return dataset


def _is_blosc(array: AsyncArray[Any]) -> bool:
    return not array.shards and "blosc" in "".join(type(codec).__name__ for codec in array.compressors[-1:]).lower()
