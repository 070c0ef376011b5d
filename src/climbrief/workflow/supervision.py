"""Makes Snakemake go by the receipts, for every rule of climbrief's.

By itself, Snakemake takes an output for fresh when `.snakemake/` has no record of it, empties a folder that is an
output, reports stale results, and runs no `onstart` or `onerror` of a module. No setting changes that, so four of its
methods are wrapped, and a fifth to start jobs by `forking`.
"""

import atexit
import json
import shutil
import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import snakemake.api  # noqa: F401  (snakemake.dag cannot be imported before it)
from snakemake.dag import DAG
from snakemake.io import _IOFile
from snakemake.jobs import Job
from snakemake.script import PythonScript

from climbrief.errors import FAULT_PREFIX, InputError
from climbrief.storage.folders import DOWNLOADS, EARLIER, RECEIPTS, RESULTS, STAGES, WORK
from climbrief.storage.receipts import is_stale, publish, recipe, withdraw
from climbrief.storage.turns import TOKEN, take_turn, turn
from climbrief.workflow.fingerprint import fingerprints
from climbrief.workflow.forking import CAN_FORK, preload, run_forked
from climbrief.workflow.jobs import faults_since, staged
from climbrief.workflow.outcome import OUTCOME
from climbrief.workflow.provenance import PACKAGES, READING_PACKAGES, versions
from climbrief.workflow.slurm import keep_from_hanging

_INDEX = RESULTS / "index.html"
_DEFAULT_RATE = (100, 1)


def supervise(
    workflow: Any, *, listed: Sequence[str], unwanted: Mapping[str, Sequence[str]], imports: Mapping[str, Sequence[str]]
) -> None:
    """Call this from the Snakefile. `listed` are the index's links; `unwanted` are, by study, outputs to remove.

    `imports` are, by script, the modules that only this config makes it load.
    """
    scripts = Path(str(workflow.current_basedir), "scripts").resolve()
    create_report, is_reporting = workflow.create_report, False
    update_needrun: Any = DAG.update_needrun
    execute: Any = PythonScript.execute_script
    remove: Any = _IOFile.remove
    older_than_script: Any = Job.outputs_older_than_script_or_notebook

    @cache
    def script(rule: Any) -> str | None:
        """None for the rules of a workflow that has this one as a module."""
        path = Path(str(rule.basedir), rule.script).resolve() if rule and rule.script else None
        return path.name if path and path.parent == scripts else None

    @cache
    def is_forked(rule: Any) -> bool:
        """Not a job on a cluster, nor one of jax's, whose threads a fork would lose."""
        is_local = workflow.is_main_process and workflow.local_exec
        return bool(CAN_FORK and is_local and script(rule) and "emulat" not in str(script(rule)))

    def is_writing() -> bool:
        return bool(workflow.executor_plugin) and not (workflow.dryrun or workflow.touch)

    @cache
    def software(rule: Any) -> str:
        # A new typesetter is no reason to read an archive again.
        packages = READING_PACKAGES if all(Path(file).is_relative_to(WORK) for file in rule.output) else PACKAGES
        return json.dumps([fingerprints(scripts)[str(script(rule))], versions(packages)])

    def is_due(job: Any) -> bool:
        wanted = recipe(software(job.rule), job.params, job.input)
        # A download is known by its checksum, and there may be no network to fetch it again.
        return any(is_stale(file, wanted) for file in job.output if not Path(file).is_relative_to(DOWNLOADS))

    def is_made(job: Any) -> bool:
        return all(Path(file).exists() for file in job.output) and not (script(job.rule) and is_due(job))

    def begin() -> str | None:
        refusal = _begin(tuple((rule.name, software(rule)) for rule in workflow.rules if script(rule)), tuple(listed))
        workflow.envvars.update([] if refusal else [TOKEN])
        return refusal

    async def update_by_receipts(dag: Any, *arguments: Any, **options: Any) -> None:
        jobs = [job for job in dag.jobs if script(job.rule) and not dag.finished(job) and workflow.is_main_process]
        if is_reporting and any(map(is_due, jobs)):
            sys.exit(f"{FAULT_PREFIX}the results are out of date. Run without --report first.")
        is_real = jobs and is_writing()
        refusal = begin() if is_real else None
        if is_real:
            OUTCOME.dag = dag
            _lift_default_rate_limit(workflow)
        await update_needrun(dag, *arguments, **options)
        if stale := [job for job in jobs if not dag.needrun(job) and is_due(job)]:
            dag.forcefiles.update(file for job in stale for file in job.output)
            await update_needrun(dag, *arguments, **options)
        if is_real and (due := [job for job in jobs if dag.needrun(job)]):
            if refusal:
                sys.exit(refusal)
            preload((scripts / str(script(job.rule)) for job in due if is_forked(job.rule)), imports)
            # Now, so that no failure or kill leaves an old headline in it.
            if {str(file) for job in due for file in job.output} & {str(_INDEX), *listed}:
                withdraw(_INDEX)
            for study in {job.wildcards.get("study") for job in due} & set(unwanted):
                _clear_unreceipted(study, [file for rule in workflow.rules if script(rule) for file in rule.output])
                for output in unwanted[study]:
                    withdraw(output)
            workflow.iocache.clear()

    async def remove_by_receipt(file: Any, *arguments: Any, **options: Any) -> None:
        if not script(file.rule) or file.endswith(".log"):
            return await remove(file, *arguments, **options)  # type: ignore[no-any-return]
        if workflow.is_main_process and (refusal := begin()):
            sys.exit(refusal)
        with turn() as is_latest:
            if is_latest:
                withdraw(str(file))
        return None

    async def unless_fingerprinted(job: Any) -> AsyncIterator[Any]:
        if not script(job.rule):
            async for file in older_than_script(job):
                yield file

    def execute_forked(job: Any, file: str, edit: bool = False) -> None:
        setting = job.conda_env or job.container_img or job.env_modules or job.bench_record or job.shadow_dir
        is_plain = not setting and job.resources.get("tmpdir") in (None, gettempdir())
        if is_plain and is_forked(workflow.get_rule(job.rulename)):
            run_forked(file)
        else:
            execute(job, file, edit)

    def report_if_fresh(*arguments: Any, **options: Any) -> None:
        nonlocal is_reporting
        is_reporting = True
        create_report(*arguments, **options)

    OUTCOME.directory, OUTCOME.folders = Path.cwd(), list(dict.fromkeys(Path(file).parent for file in listed))
    keep_from_hanging(is_made)
    workflow.create_report = report_if_fresh
    DAG.update_needrun = update_by_receipts
    PythonScript.execute_script = execute_forked
    _IOFile.remove = remove_by_receipt
    Job.outputs_older_than_script_or_notebook = unless_fingerprinted


@cache
def _begin(software: tuple[tuple[str, str], ...], listed: tuple[str, ...]) -> str | None:
    """Once in a run. Gives the reason, if it may not write."""
    try:
        take_turn(dict(software))
    except InputError as fault:
        return f"{FAULT_PREFIX}{fault}"
    except OSError as failure:
        return f"{FAULT_PREFIX}results/ cannot be written: {failure.strerror}. Mend that, and run again to resume."
    shutil.rmtree(STAGES, ignore_errors=True)
    atexit.register(_end, time.time(), listed, had_index=_INDEX.exists())
    return None


def _end(began: float, listed: Sequence[str], *, had_index: bool) -> None:
    """At exit, so that the faults come after Snakemake's own account of the failure. It has left `--directory`."""
    with chdir(OUTCOME.directory):
        if not _INDEX.exists() and (had_index or (OUTCOME.is_awaited and _INDEX in OUTCOME.outputs())):
            _list_what_stands(listed)
        if not OUTCOME.is_awaited:
            sys.stderr.writelines(f"\n{fault}" for fault in faults_since(began))


def _lift_default_rate_limit(workflow: Any) -> None:
    """It is there for a cluster's sake, and no option turns it off.

    Under it, each job that ends leaves a timer, which has all waiting jobs weighed again every second from then on.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == _DEFAULT_RATE:
        workflow.scheduling_settings.max_jobs_per_timespan = None


def _list_what_stands(listed: Sequence[str]) -> None:
    """After a failed or a partial run, the index has the briefs that are whole, and not known to be out of date."""
    from climbrief.report.index import write_index

    is_made = OUTCOME.outputs()
    broken = {file.parent for file in map(Path, listed) if not (file.exists() and is_made.get(file, True))}
    if whole := [file for file in listed if Path(file).parent not in broken]:
        with staged([_INDEX]) as stage:
            write_index(whole, stage / _INDEX)
            publish(stage, [_INDEX], "part", whole)


def _clear_unreceipted(study: str, outputs: Sequence[Any]) -> None:
    """Results of 0.1.0, or from before `.work` was deleted, go by their names. They may be edited, so they are kept."""
    folder = RESULTS / study
    if (RECEIPTS / folder).exists() or not any((folder / name).exists() for name in ("ensemble.nc", "provenance.json")):
        return
    named = [Path(file.apply_wildcards({"study": study})) for file in outputs if file.get_wildcard_names() == {"study"}]
    described = folder / "figures/figures.json"
    figures = json.loads(described.read_bytes()) if described.exists() else []
    drawn = [described.with_name(name + suffix) for name in figures for suffix in (".svg", ".png", ".csv")]
    earlier = EARLIER / time.strftime("%Y-%m-%d-%H%M%S")
    withdraw(_INDEX)
    for file in filter(Path.is_file, [_INDEX, *reversed(named), *drawn, described]):
        if not file.is_relative_to(WORK):
            (earlier / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, earlier / file)
    print(f"{FAULT_PREFIX}nothing records how {folder} was made. Its results are now in {earlier}.", file=sys.stderr)
