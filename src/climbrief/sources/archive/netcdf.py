"""One view of NetCDF-4 and classic files.

NetCDF-4 goes through HDF5's own calls, which read only what is asked for. With a file for each year, reading every
attribute, as netCDF4 does on opening, would cost as much as reading the field.
"""

import os
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from math import prod
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from climbrief.errors import InputError
from climbrief.sources.rules.missing import HUGE, Limits, declared_codes

# Cluster file systems deny locks, and the library reads this as it loads.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

from h5py import h5a, h5d, h5f, h5i, h5o, h5p, h5r, h5s, h5t, h5z

_DEFAULT_FILLS = {"i1": -127, "i2": -32767, "u2": 65535, "i4": -2147483647, "u4": 4294967295}
_CLASSIC_WIDTHS = dict(enumerate((1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8), start=1))
BUILT_IN_FILTERS = {h5z.FILTER_DEFLATE, h5z.FILTER_SHUFFLE, h5z.FILTER_FLETCHER32}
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
                return _text(value)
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
    def kind(self) -> np.dtype[Any]:
        """That of the stored numbers. Classic files have only signed integers, and mark those meant otherwise."""
        meant = {"true": "u", "false": "i"}.get(self.text("_Unsigned").lower()) if self.dtype.kind in "iu" else None
        return np.dtype(f"{meant or self.dtype.kind}{self.dtype.itemsize}")

    @cached_property
    def packing(self) -> tuple[float, float]:
        """Scale and offset."""
        return (self.numbers("scale_factor") or [1.0])[0], (self.numbers("add_offset") or [0.0])[0]

    def packed(self, values: Iterable[float]) -> NDArray[np.float64]:
        return (np.array(list(values), np.float64) - self.packing[1]) / self.packing[0]

    def limits(self, missing: Iterable[str] = ()) -> Limits:
        """Which stored numbers stand for none. A user's code may be as it is stored, or as other tools show it."""

        def stored(name: str) -> list[float]:
            given = self.attribute(name)
            if given is not None and np.asarray(given).dtype == self.dtype.newbyteorder("="):
                return list(map(float, np.ravel(given).view(self.kind)))
            return self.numbers(name)

        def valid(name: str) -> list[float]:
            # CF wants these packed, but some files give them in the type and the unit of the unpacked values.
            unpacked = self.kind.kind != "f" and np.asarray(self.attribute(name)).dtype.kind == "f"
            return self.packed(self.numbers(name)).tolist() if unpacked else stored(name)

        declared = declared_codes(missing)
        fills = stored("_FillValue") or [_DEFAULT_FILLS.get(self.kind.str[1:], np.nan)]
        shown = self.packed(declared) if self.kind.kind == "f" else self.packed(declared).round()
        ends = sorted(valid("valid_range")) or [-HUGE, HUGE]
        lowest, highest = max([-HUGE, ends[0], *valid("valid_min")]), min([HUGE, ends[-1], *valid("valid_max")])
        return Limits(np.array([*fills, *stored("missing_value"), *declared, *shown]), (lowest, highest))

    def values(self, limits: Limits) -> NDArray[np.float64]:
        """All of them, unpacked, with NaN for missing ones."""
        stored = self.raw().astype(self.kind, copy=False)
        values = stored.astype(np.float64, copy=False)
        values[~limits.present(stored)] = np.nan
        values *= self.packing[0]
        values += self.packing[1]
        return values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float64]:
        """For coordinates and fixed fields, whose valid range is often stale: tools shift longitudes and keep it."""
        return self.values(Limits(self.limits().codes))

    def texts(self) -> NDArray[np.object_]:
        """As labels."""
        if self.dtype.kind in "fiu":
            return np.array([f"{value:.12g}" for value in np.ravel(self)], dtype=object)
        cells = self.raw()
        if cells.dtype == "S1" and cells.ndim:
            cells = np.ascontiguousarray(cells).view(f"S{cells.shape[-1]}")
        return np.array([_text(cell) for cell in cells.ravel()], dtype=object)


def _text(value: object) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip("\0 ")


class Layer(Variable):
    """A variable at one position along a dimension, such as one model of several; or at the first with a value."""

    def __init__(self, whole: Variable, dimension: str, *positions: int) -> None:
        self.whole, self.axis, self.positions = whole, whole.dimensions.index(dimension), list(positions)
        self.name, self.dtype = whole.name, whole.dtype
        self.shape = whole.shape[: self.axis] + whole.shape[self.axis + 1 :]

    def attribute(self, name: str) -> Any:
        return self.whole.attribute(name)

    @property
    def dimensions(self) -> tuple[str, ...]:
        return self.whole.dimensions[: self.axis] + self.whole.dimensions[self.axis + 1 :]

    def first_present(self, layers: list[NDArray[Any]]) -> NDArray[Any]:
        values, limits = layers[0], self.limits()
        for layer in layers[1:]:
            values = np.where(limits.present(values.astype(self.kind)), values, layer)
        return values

    def raw(self) -> NDArray[Any]:
        return self.first_present(list(np.moveaxis(self.whole.raw(), self.axis, 0)[self.positions]))


def final_values(dataset: "Dataset", variable: Variable) -> Variable:
    """ERA5 keeps its preliminary months under another `expver` than the final ones, which have the lowest."""
    if "expver" not in variable.dimensions or not (versions := dataset.get("expver")):
        return variable
    return Layer(variable, "expver", *np.argsort(versions.texts()).tolist())


class Dataset(Described):
    path: str

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def get(self, name: str) -> Variable | None: ...

    def __getitem__(self, name: str) -> Variable:
        if not (found := self.get(name)):
            raise InputError(f"it holds no variable '{name}'.")
        return found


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
        if not BUILT_IN_FILTERS.issuperset(filters_of(self.stored.get_create_plist())):
            with with_library(os.fsdecode(self.file.name)) as library:
                return np.asarray(library.file[self.name][...])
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
    """Open a file, if `whole` with all its attributes. Any failure to read it, now or later, is an `InputError`."""
    size = 0
    try:
        with open(path, "rb", buffering=512) as stream:  # noqa: PTH123
            size, signature = os.fstat(stream.fileno()).st_size, stream.read(4)
            # The library would make up zeros for the missing part.
            if signature[:3] == b"CDF" and size < (needed := _classic_size(stream, signature[3])):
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


def _classic_size(stream: BinaryIO, version: int) -> int:
    """Where the last value of a classic file ends, by its header and the format's specification."""
    count, offset = (">Q" if version == 5 else ">I"), (">I" if version == 1 else ">Q")

    def read(form: str = count) -> int:
        return int(struct.unpack(form, stream.read(struct.calcsize(form)))[0])

    def entries() -> Iterator[None]:
        """Of a list of dimensions, attributes or variables, each of which starts with its name."""
        read(">I")
        for _ in range(read()):
            stream.seek(-(-read() // 4) * 4, os.SEEK_CUR)
            yield

    def skip_attributes() -> None:
        for _ in entries():
            stream.seek(-(-_CLASSIC_WIDTHS[read(">I")] * read() // 4) * 4, os.SEEK_CUR)

    records, lengths = read(), [read() for _ in entries()]
    skip_attributes()
    ends, by_record = [0], []
    for _ in entries():
        shape = [lengths[read()] for _ in range(read())]
        skip_attributes()
        size, _, begin = _CLASSIC_WIDTHS[read(">I")] * prod(filter(None, shape)), read(), read(offset)
        if 0 in shape:
            by_record.append((begin, size))
        else:
            ends.append(begin + size)
    stride = sum(-(-size // 4) * 4 if by_record[1:] else size for _, size in by_record)
    return max(ends + [begin + (records - 1) * stride + size for begin, size in by_record if records])
