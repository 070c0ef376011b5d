"""The fast reader against netCDF4, bit for bit."""

import h5py
import netCDF4
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from climbrief.sources.netcdf import chunks
from climbrief.sources.netcdf.chunks import ChunkedField, field_of
from climbrief.sources.netcdf.files import opened
from climbrief.sources.netcdf.time_axis import timed_fields


def ours(path, name, cells=None, time_axis=0):
    with opened(str(path)) as dataset, field_of(dataset, dataset.get(name), time_axis) as field:
        return np.concatenate(list(field.blocks(cells))), isinstance(field, ChunkedField)


def assert_identical(path, name, cells=None, time_axis=0):
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        expected = np.moveaxis(file[name][:], time_axis, 0)
    expected = expected.reshape(len(expected), -1)[:, slice(None) if cells is None else cells]
    found, fast = ours(path, name, cells, time_axis)
    assert found.shape == expected.shape
    assert found.tobytes() == expected.astype(expected.dtype.newbyteorder("=")).tobytes()
    return fast


def random_values(seed, shape, dtype):
    return np.frombuffer(np.random.default_rng(seed).bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)


@st.composite
def layouts(draw):
    shape = draw(st.lists(st.integers(1, 7), min_size=1, max_size=4))
    cells = draw(st.none() | st.sets(st.integers(0, int(np.prod(shape[1:])) - 1), min_size=1).map(sorted).map(np.array))
    return shape, [draw(st.integers(1, size)) for size in shape], cells


@settings(max_examples=200)
@given(
    layout=layouts(),
    kind=st.sampled_from(["f4", "f8", "i1", "u1", "i2", "i4", "i8"]),
    endian=st.sampled_from(["little", "big"]),
    filters=st.fixed_dictionaries(dict.fromkeys(["zlib", "shuffle", "fletcher32"], st.booleans())),
    written=st.integers(1, 7),
    largest_block=st.sampled_from([1, 100, 2**20]),
    by_hdf5=st.booleans(),
)
def test_any_layout(tmp_path_factory, layout, kind, endian, filters, written, largest_block, by_hdf5):
    """netCDF-C and HDF5 put the checksum at opposite ends of the filters."""
    shape, chunk, cells = layout
    path, dtype = tmp_path_factory.getbasetemp() / "layout.nc", np.dtype(kind).newbyteorder(endian)
    values = random_values(written, shape, dtype)[:written]
    if by_hdf5:
        with h5py.File(path, "w") as file:
            options = {"compression": "gzip" if filters["zlib"] else None, "chunks": tuple(chunk), "fillvalue": 7}
            options |= {name: filters[name] for name in ("shuffle", "fletcher32")}
            file.create_dataset("v", shape, dtype, **options)[: len(values)] = values
    else:
        with netCDF4.Dataset(path, "w") as file:
            names = [file.createDimension(f"d{axis}", size).name for axis, size in enumerate(shape)]
            file.createVariable("v", dtype, names, chunksizes=chunk, endian=endian, **filters)[: len(values)] = values
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "_LARGEST_BLOCK", largest_block)
        assert assert_identical(path, "v", cells) == (filters["zlib"] or not filters["fletcher32"])


@pytest.mark.parametrize("kind", ["i1", "<i2", ">u2", "<f4", ">f4", "<f8", ">i8"])
@pytest.mark.parametrize("cells", [1, 31, 33, 127, 128, 129, 1025, 2**16 + 1, 2**20 + 3])
def test_a_shuffled_block_of_any_size(tmp_path, kind, cells):
    """Blosc has a routine for each width, and another for what is left over after whole vectors."""
    dtype, path = np.dtype(kind), tmp_path / "v.nc"
    with h5py.File(path, "w") as file:
        file.create_dataset("v", data=random_values(0, (3, cells), dtype), chunks=(1, cells), shuffle=True)
    for wanted in (None, np.arange(0, cells, 3), np.arange(0)):
        assert assert_identical(path, "v", wanted)


@pytest.mark.parametrize(
    ("storage", "time_axis"), [({"compression": "zstd"}, 0), ({"contiguous": True}, 0), ({"zlib": True}, 2)]
)
def test_other_layouts_go_through_the_library(tmp_path, storage, time_axis):
    with netCDF4.Dataset(tmp_path / "v.nc", "w") as file:
        names = [file.createDimension(name, 6).name for name in "abc"]
        file.createVariable("v", "f4", names, **storage)[:] = np.arange(216).reshape(6, 6, 6)
    assert not assert_identical(tmp_path / "v.nc", "v", np.array([1, 8]), time_axis)


@pytest.mark.parametrize("filters", [{"zlib": True}, {"zlib": True, "fletcher32": True}, {"fletcher32": True}])
def test_a_damaged_chunk_is_never_data(tmp_path, filters):
    path, values = tmp_path / "v.nc", np.arange(40, dtype="f4")[None]
    with netCDF4.Dataset(path, "w") as file:
        names = [file.createDimension(name, size).name for name, size in zip("tx", values.shape, strict=True)]
        file.createVariable("v", "f4", names, **filters)[:] = values
    with h5py.File(path) as file:
        chunk = file["v"].id.get_chunk_info(0)
    sound, unnoticed = path.read_bytes(), 0
    for position in range(chunk.byte_offset, chunk.byte_offset + chunk.size):
        path.write_bytes(sound[:position] + bytes([sound[position] ^ 4]) + sound[position + 1 :])
        with opened(str(path)) as dataset, field_of(dataset, dataset["v"], 0) as field:
            [block] = field.blocks()
        assert field.damaged.all() or block.tobytes() == values.tobytes()
        unnoticed += not field.damaged.all()
    # A deflated stream has a few bits that mean nothing.
    assert unnoticed <= 2


def test_every_real_file(data):
    fast = []
    for path in sorted(data.rglob("*.nc")):
        with opened(str(path)) as dataset:
            names = timed_fields(dataset) or [name for name in dataset.names() if len(dataset.get(name).shape) > 1]
            names = [name for name in names if dataset.get(name).dtype.kind in "iuf"]
        assert names, path
        fast += [assert_identical(path, name) for name in names]
    assert any(fast)
    assert not all(fast)
