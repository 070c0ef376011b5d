"""Keeps Snakemake's Slurm executor from waiting for ever.

By itself it takes a job that Slurm has forgotten for one that still runs, backs off until Slurm has had the time to
forget it, does not know `sacct`'s word for a cancelled one, and waits for a group of jobs that it could not submit. No
setting changes that, so it is wrapped.
"""

import re
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from typing import Any

_MOST_BACK_OFF = 3
"""Times the first wait."""
_ASKS_TOO_MUCH = re.compile(r"PENDING (Partition(Config|\w+Limit)|\w+PerJob\w*)")


def most_cores(partitions: str | None) -> int | None:
    """Of a node in these partitions, or else in the default one. Slurm would keep a job that asks for more waiting."""
    chosen = [f"--partition={partitions}"] if partitions else []
    nodes = subprocess.run(
        ["sinfo", "--noheader", "--exact", "--format=%P %c", *chosen], capture_output=True, text=True
    )
    return max(map(int, re.findall(r" (\d+)" if partitions else r"\* (\d+)", nodes.stdout)), default=None)


def keep_from_hanging(is_made: Callable[[Any], bool]) -> None:
    """`is_made` tells whether a job's outputs stand, which is all that is left to know of a forgotten one."""
    if not (plugin := sys.modules.get("snakemake_executor_plugin_slurm")):
        return
    submit, check, query = plugin.Executor.run_job, plugin.Executor.check_active_jobs, plugin.query_job_status
    awaited: dict[str, Any] = {}
    told: set[str] = set()

    def submit_or_fail(executor: Any, job: Any) -> None:
        try:
            submit(executor, job)
        except AttributeError as slip:  # In telling of a refusal, it asks a group for its rule.
            executor._report_job_error_threadsafe(plugin.SubmittedJobInfo(job), str(slip.__context__ or slip))

    async def check_often(executor: Any, active: list[Any]) -> AsyncIterator[Any]:
        awaited.clear()
        # squeue is asked of this cluster alone. With no job yet, the executor may still be setting itself up.
        if active and not executor._submitted_job_clusters:
            awaited.update({each.external_jobid: each.job for each in active})
        async for running in check(executor, active):
            yield running
        longest = _MOST_BACK_OFF * executor.workflow.executor_settings.init_seconds_before_status_checks
        executor.next_seconds_between_status_checks = min(executor.next_seconds_between_status_checks, longest)

    async def query_all(command: str, logger: Any) -> Any:
        is_squeue = command.startswith("squeue")
        # With hidden partitions and each task of an array, so that a job can be absent only by having ended.
        states, seconds = await query(command + " --all --array '--format=%i|%T %r'" * is_squeue, logger)
        if states is None:
            return states, seconds
        for number, state in states.items():
            # It is not cancelled: it may yet start in another of its partitions, or when a limit is raised.
            if (found := _ASKS_TOO_MUCH.match(state)) and found[1] not in told:
                told.add(found[1])
                logger.warning(
                    f"Slurm holds job {number} back ({found[1]}): it asks for more time, memory or cores than it may "
                    "have there, and may never start. Stop the run, and choose another --partition.",
                    extra={"is_urgent": True},
                )
        states = {number: state.partition(" ")[0] for number, state in states.items()}
        for number in awaited.keys() - states.keys() if is_squeue else ():
            jobs = awaited[number].jobs if awaited[number].is_group() else [awaited[number]]
            states[number] = "COMPLETED" if all(map(is_made, jobs)) else "FAILED"
        return states, seconds

    plugin.Executor.run_job, plugin.Executor.check_active_jobs = submit_or_fail, check_often
    # With a short MinJobAge it would turn to sacct, which answers nothing on a cluster that keeps no accounts.
    vars(plugin).update(query_job_status=query_all, get_min_job_age=lambda: sys.maxsize)
