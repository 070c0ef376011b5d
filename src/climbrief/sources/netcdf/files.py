"""Opening NetCDF-4 and classic files.

NetCDF-4 goes through HDF5's own calls, which read only what is asked for. With a file for each year, reading every
attribute, as netCDF4 does on opening, would cost as much as reading the field.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from h5py import h5a, h5d, h5f, h5o, h5p, h5r, h5s, h5t, h5z
from numpy.typing import NDArray

from climbrief.errors import InputError
from climbrief.sources.netcdf.classic import classic_size
from climbrief.sources.netcdf.variables import Dataset, Variable
from climbrief.sources.stores.addresses import is_store

_ROWS_AT_ONCE = 2000
"""HDF5 takes kilobytes for each chunk in one read, and the bounds of a daily axis have a chunk a day."""
BUILT_IN_FILTERS = {h5z.FILTER_DEFLATE, h5z.FILTER_SHUFFLE, h5z.FILTER_FLETCHER32}
_CLOSING = h5p.create(h5p.FILE_ACCESS)
_CLOSING.set_fclose_degree(h5f.CLOSE_STRONG)


def _hdf_attribute(owner: Any, name: str) -> Any:
    key = name.encode()
    if not h5a.exists(owner, key):
        return None
    attribute = h5a.open(owner, key)
    kind = attribute.get_type()
    if isinstance(kind, h5t.TypeStringID) and not kind.is_variable_str():
        size = kind.get_size()
        text = np.zeros(max(h5a.get_info(attribute).data_size // size, 1), f"S{size}")
        attribute.read(text, mtype=kind)
        return text
    if (shape := attribute.shape) is None:
        return None
    value = np.empty(shape, kind.dtype)
    attribute.read(value)
    return value


def filters_of(layout: Any) -> list[int]:
    return [layout.get_filter(position)[0] for position in range(layout.get_nfilters())]


class HdfVariable(Variable):
    def __init__(self, file: Any, name: str, stored: Any) -> None:
        self.file, self.name, self.stored = file, name, stored
        self.shape, self.dtype = stored.shape, stored.dtype
        self._attributes: dict[str, Any] = {}

    def attribute(self, name: str) -> Any:
        if name not in self._attributes:
            self._attributes[name] = _hdf_attribute(self.stored, name)
        return self._attributes[name]

    @cached_property
    def _dimensions(self) -> tuple[str, ...]:
        scales = self.attribute("DIMENSION_LIST")
        if scales is None:
            return (self.name,) * len(self.shape)
        paths = [h5r.get_name(each[0], self.file) for each in scales]
        return tuple(path.decode().rpartition("/")[2] for path in paths)

    @property
    def dimensions(self) -> tuple[str, ...]:
        return self._dimensions

    def raw(self) -> NDArray[Any]:
        if not BUILT_IN_FILTERS.issuperset(filters_of(self.stored.get_create_plist())):
            with with_library(os.fsdecode(self.file.name)) as library:
                return np.asarray(library.file[self.name][...])
        values = np.empty(self.shape, self.dtype)
        if values.ndim == 0 or len(values) <= _ROWS_AT_ONCE:
            self.stored.read(h5s.ALL, h5s.ALL, values)
            return values
        space = self.stored.get_space()
        for start in range(0, len(values), _ROWS_AT_ONCE):
            part = values[start : start + _ROWS_AT_ONCE]
            space.select_hyperslab((start, *[0] * (values.ndim - 1)), part.shape)
            self.stored.read(h5s.create_simple(part.shape), space, part)
        return values


class HdfDataset(Dataset):
    def __init__(self, path: str, file: Any) -> None:
        self.path, self.file = path, file
        self._variables: dict[str, Variable | None] = {}

    def attribute(self, name: str) -> Any:
        return _hdf_attribute(self.file, name)

    def names(self) -> list[str]:
        return [name for name in sorted(key.decode() for key in self.file) if self.get(name)]

    def get(self, name: str) -> Variable | None:
        if name not in self._variables:
            exists = name and "/" not in name and self.file.links.exists(name.encode())
            stored = h5o.open(self.file, name.encode()) if exists else None
            found = HdfVariable(self.file, name, stored) if isinstance(stored, h5d.DatasetID) else None
            is_bare_dimension = found and found.dtype == ">f4" and "not a netCDF variable" in found.text("NAME")
            self._variables[name] = None if is_bare_dimension else found
        return self._variables[name]


class LibraryVariable(Variable):
    def __init__(self, stored: Any) -> None:
        self.stored, self.name, self.shape, self.dtype = stored, stored.name, stored.shape, np.dtype(stored.dtype)

    def attribute(self, name: str) -> Any:
        return self.stored.getncattr(name) if name in self.stored.ncattrs() else None

    @property
    def dimensions(self) -> tuple[str, ...]:
        return tuple(self.stored.dimensions)

    def raw(self) -> NDArray[Any]:
        return np.asarray(self.stored[...])


class LibraryDataset(Dataset):
    def __init__(self, path: str, file: Any) -> None:
        self.path, self.file = path, file
        self.attribute_names: list[str] = file.ncattrs()

    def attribute(self, name: str) -> Any:
        return self.file.getncattr(name) if name in self.attribute_names else None

    def names(self) -> list[str]:
        return sorted(self.file.variables)

    def get(self, name: str) -> Variable | None:
        return LibraryVariable(self.file.variables[name]) if name in self.file.variables else None


@contextmanager
def with_library(path: str) -> Iterator[LibraryDataset]:
    """Open a file with netCDF4, which knows every format and filter."""
    import netCDF4

    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        file.set_auto_chartostring(False)
        yield LibraryDataset(path, file)


@contextmanager
def opened(path: str, *, whole: bool = False) -> Iterator[Dataset]:
    """Open a store, or a file, if `whole` with all its attributes. A fault in it, now or later, is an `InputError`."""
    size = 0
    try:
        if is_store(path):
            from climbrief.sources.stores.datasets import open_store

            yield open_store(path)
            return
        with open(path, "rb", buffering=512) as stream:  # noqa: PTH123
            size, signature = os.fstat(stream.fileno()).st_size, stream.read(4)
            # The library would make up zeros for the missing part.
            if signature[:3] == b"CDF" and size < (needed := classic_size(stream, signature[3])):
                raise InputError(f"it is cut short: {size} of {needed} bytes. Download it again.")
        if whole or signature[:3] == b"CDF":
            with with_library(path) as dataset:
                yield dataset
        else:
            file = h5f.open(os.fsencode(path), h5f.ACC_RDONLY, _CLOSING)
            try:
                yield HdfDataset(path, file)
            finally:
                file.close()
    except (OSError, RuntimeError, KeyError, UnicodeError, struct.error) as fault:
        raise InputError(_failure(fault, size)) from None
    except (ValueError, TypeError, IndexError) as fault:
        raise InputError(f"it is not laid out as CF describes ({fault}).") from None


def _failure(fault: Exception, size: int) -> str:
    if "lock" in str(fault).lower().replace("block", ""):
        return "the file system denies it a lock. Set HDF5_USE_FILE_LOCKING=FALSE."
    if isinstance(fault, PermissionError | FileNotFoundError):
        return f"it cannot be opened: {fault.strerror}. Check its permissions and links."
    return f"it is damaged or not NetCDF ({size} bytes). Download it again."
