"""Files named by URL and checksum."""

import os
import shutil
import threading
import time
from concurrent.futures import Future
from itertools import count
from pathlib import Path

import requests

from climbrief.errors import InputError
from climbrief.sources import retries
from climbrief.storage.files import StrPath, atomic, sha256

MOST_SECONDS = 3600
MOST_BYTES = 5_000_000_000


def fetch(url: str, checksum: str, target: StrPath) -> None:
    """Copy the file from under `CLIMBRIEF_DATA` if it is there by any name, else download it. Either way verify it."""
    with atomic(target) as partial:
        if stored := _stored(checksum, Path(target).name):
            shutil.copyfile(stored, partial)
        else:
            remedy = "Check 'url' and try again, or put the file in a folder and name that folder in CLIMBRIEF_DATA."
            download(url, partial, remedy)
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


def download(url: str, target: Path, remedy: str) -> None:
    """In a thread, since a socket's timeout starts again with each byte that trickles in."""
    outcome: Future[str | None] = Future()

    def work() -> None:
        try:
            outcome.set_result(_persist(url, target))
        except Exception as failure:
            outcome.set_exception(failure)

    threading.Thread(target=work, daemon=True).start()
    try:
        cause = outcome.result(MOST_SECONDS)
    except TimeoutError:
        cause = f"it took longer than the limit of {MOST_SECONDS:,} seconds"
    if cause:
        raise InputError(f"{url} could not be downloaded: {cause}. {remedy}")


def _persist(url: str, target: Path) -> str | None:
    for attempt in count(1):
        try:
            return _download(url, target)
        except requests.RequestException as failure:
            reply, cause = failure.response, _cause(failure)
            said = () if reply is None else (reply.status_code, reply.headers)
            # A malformed address is a ValueError, and stays malformed.
            if isinstance(failure, ValueError) or (pause := retries.pause_after(attempt, *said)) is None:
                break
        time.sleep(pause)
    return cause


def _download(url: str, target: Path) -> str | None:
    """Gives the reason, if it stops short."""
    too_large = f"it is larger than the limit of {MOST_BYTES:,} bytes"
    with target.open("wb") as file, requests.get(url, stream=True, timeout=retries.SILENT_SECONDS) as reply:
        reply.raise_for_status()
        reply.raw.enforce_content_length = True  # urllib3 1 would take a cut reply for a whole one.
        if (reply.raw.length_remaining or 0) > MOST_BYTES:
            return too_large
        for piece in reply.iter_content(1 << 20):
            if file.tell() + len(piece) > MOST_BYTES:
                return too_large
            file.write(piece)
    return None


def _cause(failure: requests.RequestException) -> str:
    if (reply := failure.response) is not None:
        return retries.answered(reply.status_code, reply.reason, reply.headers)
    if isinstance(failure, requests.exceptions.ChunkedEncodingError):
        return "the reply was cut off"
    return f"there was no connection ({type(failure).__name__})"
