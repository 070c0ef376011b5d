"""The bytes of a store: several requests at a time, each tried again, and none taken for a fill value."""

import asyncio
import atexit
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import aiohttp
from fsspec.asyn import get_loop
from fsspec.implementations.asyn_wrapper import AsyncFileSystemWrapper
from fsspec.implementations.http import HTTPFileSystem
from fsspec.implementations.local import LocalFileSystem
from zarr.abc.store import ByteRequest, RangeByteRequest, SuffixByteRequest
from zarr.core.buffer import Buffer, BufferPrototype
from zarr.storage import FsspecStore

from climbrief.sources import retries
from climbrief.sources.stores.addresses import StoreError, is_url

AT_ONCE = 64
_MOST_SECONDS = 1800
_METADATA = ("zarr.json", ".zgroup", ".zattrs", ".zarray", ".zmetadata")
_TURNS = asyncio.Semaphore(AT_ONCE)
_AGAIN = "Run again: the models that are finished are kept."

T = TypeVar("T")


def begin(work: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, get_loop())


def absent(chunk: str) -> str:
    return (
        f"{chunk} is not there. It is lost, or was left out as empty, and nothing says which. Copy the store again, or "
        "write it with write_empty_chunks=True."
    )


@cache
def _web() -> HTTPFileSystem:
    silent = retries.SILENT_SECONDS
    timeout = aiohttp.ClientTimeout(total=_MOST_SECONDS, sock_connect=silent, sock_read=silent)
    client = {"timeout": timeout, "trust_env": True, "read_bufsize": 2**22}
    web = HTTPFileSystem(asynchronous=True, client_kwargs=client)

    async def close() -> None:
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()
        await (await web.set_session()).close()

    atexit.register(lambda: begin(close()).result())
    return web


class WholeStore(FsspecStore):
    """Zarr takes an absent chunk for one of fill values. A lost chunk looks just the same, so here it is an error.

    It is no `WrapperStore`, which in newer releases hands the reading of shards straight to the store that it wraps.
    """

    def __init__(self, address: str) -> None:
        if is_url(address):
            super().__init__(_web(), True, address.rstrip("/"))
        else:
            disk = AsyncFileSystemWrapper(LocalFileSystem(), asynchronous=True)
            super().__init__(disk, True, str(Path(address).resolve()))
        self.address = address
        self.blosc_arrays: set[str] = set()

    async def get(self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None) -> Buffer | None:
        for attempt in count(1):
            try:
                async with _TURNS:
                    found = await super().get(key, prototype, byte_range)
                if found is None or self._is_whole(key, found, byte_range):
                    break
                pause, cause = retries.pause_after(attempt), "it has the wrong length"
            except aiohttp.ClientResponseError as reply:
                # A bucket that may not be listed answers so for what is not there, such as the other format's metadata.
                if reply.status == 403 and key in _METADATA:
                    return None
                pause = retries.pause_after(attempt, reply.status, reply.headers)
                cause = retries.answered(reply.status, reply.message, reply.headers)
            except aiohttp.ClientPayloadError:
                pause, cause = retries.pause_after(attempt), "the reply was cut off"
            except (aiohttp.ClientError, OSError) as failure:
                pause, cause = retries.pause_after(attempt), f"there was no reply ({type(failure).__name__})"
            if pause is None or not is_url(self.address):
                raise StoreError(self.address, f"{key} did not arrive: {cause}. {_AGAIN}")
            await asyncio.sleep(pause)
        if found is None and not key.endswith(_METADATA):
            raise StoreError(self.address, absent(f"its chunk {key}"))
        return found

    def _is_whole(self, key: str, found: Buffer, asked: ByteRequest | None) -> bool:
        if isinstance(asked, RangeByteRequest):
            return len(found) == asked.end - asked.start
        if isinstance(asked, SuffixByteRequest):
            return len(found) == asked.suffix
        # Blosc trusts the length in its header, and reads past the end of a chunk that is cut short.
        is_blosc = key.partition("/")[0] in self.blosc_arrays
        return not is_blosc or (len(found) >= 16 and int.from_bytes(found[12:16].to_bytes(), "little") <= len(found))

    async def getsize(self, key: str) -> int:
        async with _TURNS:
            return await super().getsize(key)
