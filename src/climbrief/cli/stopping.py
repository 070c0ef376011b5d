"""Ctrl-C and SIGTERM end a run at once, with its jobs."""

import signal
from contextlib import suppress

import psutil
from snakemake.scheduling.job_scheduler import JobScheduler


def stop_on_signals() -> list[int]:
    """Gives a list that will hold the signal, if one comes. Snakemake sees Ctrl-C, and cancels a cluster's jobs."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        # `timeout` sends SIGTERM twice, and the second must not cut the cancelling short.
        if received and number == signal.SIGTERM:
            return
        received.append(number)
        for job in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                job.terminate()
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    # Snakemake makes this its handler of SIGTERM. Its own would wait for the running jobs, which can take hours.
    JobScheduler.exit_gracefully = staticmethod(stop)
    return received
