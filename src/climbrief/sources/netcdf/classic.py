"""The size that a classic NetCDF file should have."""

import os
import struct
from collections.abc import Iterator
from math import prod
from typing import BinaryIO

_CLASSIC_WIDTHS = dict(enumerate((1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8), start=1))


def classic_size(stream: BinaryIO, version: int) -> int:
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
