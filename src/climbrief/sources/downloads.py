"""Files named by URL and checksum."""

import os
import shutil
import threading
from concurrent.futures import Future
from pathlib import Path

import requests

from climbrief.errors import InputError
from climbrief.storage.files import StrPath, atomic, sha256

SILENT_SECONDS = 60
MOST_SECONDS = 3600
MOST_BYTES = 5_000_000_000


def fetch(url: str, checksum: str, target: StrPath) -> None:
    """Copy the file from under `CLIMBRIEF_DATA` if it is there by any name, else download it. Either way verify it."""
    with atomic(target) as partial:
        if stored := _stored(checksum, Path(target).name):
            shutil.copyfile(stored, partial)
        else:
            _download_in_time(url, partial)
        if (received := sha256(partial)) != checksum:
            raise InputError(
                f"{url} has the checksum {received}, but 'sha256' is {checksum}. The download is damaged or the file "
                "has changed: try again, or check the file and update 'sha256'."
            )


def _stored(checksum: str, name: str) -> Path | None:
    folder = os.environ.get("CLIMBRIEF_DATA")
    if not folder:
        return None
    files = [Path(root, file) for root, _, names in os.walk(folder) for file in names]
    # The likeliest come first, so that a large folder is seldom read through.
    likeliest = sorted(filter(Path.is_file, files), key=lambda file: (file.name != name, file.stat().st_size))
    return next((file for file in likeliest if os.access(file, os.R_OK) and sha256(file) == checksum), None)


def _download_in_time(url: str, target: Path) -> None:
    """In a thread, since a socket's timeout starts again with each byte that trickles in."""
    outcome: Future[str | None] = Future()

    def download() -> None:
        try:
            outcome.set_result(_download(url, target))
        except Exception as failure:
            outcome.set_exception(failure)

    threading.Thread(target=download, daemon=True).start()
    try:
        cause = outcome.result(MOST_SECONDS)
    except TimeoutError:
        cause = f"it took longer than the limit of {MOST_SECONDS:,} seconds"
    except requests.RequestException as failure:
        cause = _cause(failure)
    if cause:
        raise InputError(
            f"{url} could not be downloaded: {cause}. Check 'url' and try again, or put the file in a folder and name "
            "that folder in CLIMBRIEF_DATA."
        )


def _download(url: str, target: Path) -> str | None:
    """Gives the reason, if it stops short."""
    too_large = f"it is larger than the limit of {MOST_BYTES:,} bytes"
    with target.open("wb") as file, requests.get(url, stream=True, timeout=SILENT_SECONDS) as reply:
        reply.raise_for_status()
        if (reply.raw.length_remaining or 0) > MOST_BYTES:
            return too_large
        for piece in reply.iter_content(1 << 20):
            if file.tell() + len(piece) > MOST_BYTES:
                return too_large
            file.write(piece)
    return None


def _cause(failure: requests.RequestException) -> str:
    if failure.response is not None:
        return f"the server answered {failure.response.status_code} {failure.response.reason}"
    if isinstance(failure, requests.exceptions.ChunkedEncodingError):
        return "the reply was cut off"
    return f"there was no connection ({type(failure).__name__})"
