"""Processes that leave no orphan."""

import fcntl
import os
import signal
from multiprocessing import parent_process


def end_with_parent() -> None:
    """If `multiprocessing` started this process, end it when the one that asked for it ends, even by a kill.

    Linux sends SIGIO when the parent's end of the pipe closes. A thread to watch it would make forking unsafe.
    """
    if not (parent := parent_process()):
        return
    fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, fcntl.fcntl(parent.sentinel, fcntl.F_GETFL) | os.O_ASYNC)
    if not parent.is_alive():
        signal.raise_signal(signal.SIGIO)
