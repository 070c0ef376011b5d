"""Where a store is. Its path ends with a slash, which tells it from a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from urllib.parse import quote

from climbrief.errors import InputError, needs_extra


class StoreError(Exception):
    """Part of a store did not arrive. It is no `InputError`, for which a run would be left out and the rest kept."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"the store {path} cannot be read: {cause}")
        self.path = path


def is_store(path: str) -> bool:
    return path.endswith("/")


def is_url(path: str) -> bool:
    return "://" in path


def over_https(url: str) -> str:
    """The address at which anyone can read a public bucket.

    >>> over_https("gs://cmip6/CMIP6/a b/"), over_https("s3://cmip6-pds/CMIP6/")
    ('https://storage.googleapis.com/cmip6/CMIP6/a%20b/', 'https://cmip6-pds.s3.amazonaws.com/CMIP6/')
    """
    scheme, _, rest = url.partition("://")
    bucket, _, key = rest.partition("/")
    match scheme.lower():
        case "http" | "https":
            return url
        case "gs" | "gcs":
            return f"https://storage.googleapis.com/{bucket}/{quote(key)}"
        case "s3" if "." in bucket:  # Amazon's certificate does not cover such a host.
            return f"https://s3.amazonaws.com/{bucket}/{quote(key)}"
        case "s3":
            return f"https://{bucket}.s3.amazonaws.com/{quote(key)}"
    raise InputError(f"'{url}' cannot be read. Give an address that starts with https://, http://, gs:// or s3://.")


@cache
def _has_extra() -> bool:
    return all(map(find_spec, ("zarr", "fsspec", "aiohttp")))


def check_installed(path: str) -> None:
    if is_store(path) and not _has_extra():
        raise InputError(f"{path} is a Zarr store, which {needs_extra('cloud')}")


@contextmanager
def stopping(names: dict[str, str]) -> Iterator[None]:
    """Where a `StoreError` has passed all that would carry on. `names` has what `deny` calls each store."""
    try:
        yield
    except StoreError as fault:
        rule = names.get(fault.path)
        denial = f" To go without the store, add {{{rule}, reason: unreadable}} to the source's 'deny'." if rule else ""
        raise InputError(f"{fault}{denial}") from None
