"""One view of NetCDF-4 and classic files.

NetCDF-4 goes through HDF5's own calls, which read only what is asked for. With a file for each year, reading every
attribute, as netCDF4 does on opening, would cost as much as reading the field.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from climbrief.errors import InputError

# Cluster file systems deny locks, and the library reads this as it loads.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

from h5py import h5a, h5d, h5f, h5i, h5o, h5p, h5r, h5s, h5t

_DEFAULT_FILLS = {"i1": -127, "i2": -32767, "u2": 65535, "i4": -2147483647, "u4": 4294967295}
_CLOSING = h5p.create(h5p.FILE_ACCESS)
_CLOSING.set_fclose_degree(h5f.CLOSE_STRONG)


class Described(ABC):
    @abstractmethod
    def attribute(self, name: str) -> Any:
        """Text, an array or a number. None if absent."""

    def text(self, *names: str) -> str:
        """The first of these attributes that is there, or nothing."""
        for name in names:
            value = self.attribute(name)
            if isinstance(value, np.ndarray):
                value = value.flat[0] if value.size else None
            if value is not None:
                return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip("\0 ")
        return ""

    def numbers(self, name: str) -> list[float]:
        value = self.attribute(name)
        return [] if value is None else np.asarray(value).astype(np.float64).ravel().tolist()


class Variable(Described):
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    @abstractmethod
    def dimensions(self) -> tuple[str, ...]: ...

    @abstractmethod
    def raw(self) -> NDArray[Any]:
        """All the values as they are stored."""

    @cached_property
    def fills(self) -> list[float]:
        declared = self.numbers("_FillValue") or [_DEFAULT_FILLS.get(self.dtype.str[1:], np.nan)]
        return [fill for fill in (*declared, *self.numbers("missing_value")) if np.isfinite(fill)]

    @cached_property
    def packing(self) -> tuple[float, float]:
        """Scale and offset."""
        return (self.numbers("scale_factor") or [1.0])[0], (self.numbers("add_offset") or [0.0])[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float64]:
        """All the values, unpacked, with NaN for missing ones. For coordinates and fixed fields."""
        values = self.raw().astype(np.float64, copy=False)
        values[np.isin(values, self.fills) | (values > 1e19) | (values < -1e19)] = np.nan
        values *= self.packing[0]
        values += self.packing[1]
        return values


class Layer(Variable):
    """A variable at one position along a dimension, such as one model of several."""

    def __init__(self, whole: Variable, dimension: str, position: int) -> None:
        self.whole, self.axis, self.position = whole, whole.dimensions.index(dimension), position
        self.name, self.dtype = whole.name, whole.dtype
        self.shape = whole.shape[: self.axis] + whole.shape[self.axis + 1 :]

    def attribute(self, name: str) -> Any:
        return self.whole.attribute(name)

    @property
    def dimensions(self) -> tuple[str, ...]:
        return self.whole.dimensions[: self.axis] + self.whole.dimensions[self.axis + 1 :]

    def raw(self) -> NDArray[Any]:
        return np.asarray(self.whole.raw().take(self.position, self.axis))


class Dataset(Described):
    path: str

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def get(self, name: str) -> Variable | None: ...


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


class HdfVariable(Variable):
    def __init__(self, file: Any, name: str, stored: Any) -> None:
        self.file, self.name, self.stored = file, name, stored
        self.shape, self.dtype = stored.shape, stored.dtype

    def attribute(self, name: str) -> Any:
        return _hdf_attribute(self.stored, name)

    @cached_property
    def _dimensions(self) -> tuple[str, ...]:
        scales = self.attribute("DIMENSION_LIST")
        if scales is None:
            return (self.name,) * len(self.shape)
        paths = [h5i.get_name(h5r.dereference(each[0], self.file)) for each in scales]
        return tuple(path.decode().rpartition("/")[2] for path in paths)

    @property
    def dimensions(self) -> tuple[str, ...]:
        return self._dimensions

    def raw(self) -> NDArray[Any]:
        values = np.empty(self.shape, self.dtype)
        self.stored.read(h5s.ALL, h5s.ALL, values)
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
        self._attributes = set(file.ncattrs())

    def attribute(self, name: str) -> Any:
        return self.file.getncattr(name) if name in self._attributes else None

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
        yield LibraryDataset(path, file)


@contextmanager
def opened(path: str) -> Iterator[Dataset]:
    """Open a file for reading. Any failure to read it, now or within the block, is an `InputError`."""
    size = 0
    try:
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
            size, signature = os.fstat(stream.fileno()).st_size, stream.read(4)
        if signature[:3] == b"CDF":
            with with_library(path) as dataset:
                # The library would make up zeros for the missing part.
                if size < (needed := _classic_size(dataset.file, signature[3])):
                    raise InputError(f"it is cut short: {size} of {needed} bytes. Download it again.")
                yield dataset
        else:
            file = h5f.open(os.fsencode(path), h5f.ACC_RDONLY, _CLOSING)
            try:
                yield HdfDataset(path, file)
            finally:
                file.close()
    except (OSError, RuntimeError, KeyError, UnicodeError) as fault:
        raise InputError(_failure(fault, size)) from None
    except (ValueError, TypeError, IndexError) as fault:
        raise InputError(f"it is not laid out as CF describes ({fault}).") from None


def _failure(fault: Exception, size: int) -> str:
    if "lock" in str(fault).lower().replace("block", ""):
        return "the file system denies it a lock. Set HDF5_USE_FILE_LOCKING=FALSE."
    if isinstance(fault, PermissionError | FileNotFoundError):
        return f"it cannot be opened: {fault.strerror}. Check its permissions and links."
    return f"it is damaged or not NetCDF ({size} bytes). Download it again."


def _classic_size(file: Any, version: int) -> int:
    """The least size of a classic file with this header, by the format's specification."""
    count, offset = (8 if version == 5 else 4), (4 if version == 1 else 8)

    def padded(size: int) -> int:
        return -(-size // 4) * 4

    def string(size: int) -> int:
        return count + padded(size)

    def attributes(owner: Any) -> int:
        values = {name: owner.getncattr(name, encoding="latin-1") for name in owner.ncattrs()}
        sizes = {name: len(value) if isinstance(value, str | bytes) else value.nbytes for name, value in values.items()}
        return 4 + count + sum(string(len(name)) + 4 + string(size) for name, size in sizes.items())

    total = 4 + count + attributes(file) + 2 * (4 + count) + sum(string(len(name)) + count for name in file.dimensions)
    for name, variable in file.variables.items():
        total += string(len(name)) + count * (2 + variable.ndim) + attributes(variable) + 4 + offset
        total += prod(variable.shape) * variable.dtype.itemsize
    return total
