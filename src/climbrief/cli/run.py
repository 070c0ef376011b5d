"""`climbrief run`: Snakemake, with its log put away, and a line for each study in its place."""

import argparse
import logging
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TextIO

import snakemake.cli
import yaml
from snakemake.logging import logger

from climbrief.cli.progress import Advance, progress
from climbrief.cli.stopping import stop_on_signals
from climbrief.config.loading import read
from climbrief.errors import FAULT_PREFIX, InputError, needs_extra
from climbrief.layout import PIPELINE, SNAKEFILE
from climbrief.report.document import parse
from climbrief.storage.files import write_text
from climbrief.storage.folders import LOGS, RESULTS
from climbrief.workflow.jobs import faults_since
from climbrief.workflow.outcome import OUTCOME
from climbrief.workflow.slurm import most_cores
from climbrief.workflow.triage import all_of

_LOG = LOGS / "run.txt"
_SLURM = PIPELINE / "workflow/profiles/slurm"
_OUR_MESSAGE = re.compile(rf"^{FAULT_PREFIX}.*(?:\n  - .*)*", re.MULTILINE)
_USAGE = re.compile(r"^usage: .*\n(?: .*\n)*", re.MULTILINE)
_AFTER_THE_REASON = re.compile(r"sbatch call:|Detailed failure reason|For further error details")


def run(others: list[str], *, verbose: bool = False, slurm: Mapping[str, str] | None = None) -> int:
    """`others` are for Snakemake. `slurm`, if the jobs go there, has resources for them all. Gives a status."""
    arguments, started = _arguments(others, slurm), time.time()
    OUTCOME.is_awaited, signals = True, stop_on_signals()
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as log, ExitStack() as hiding:
        reasons: list[str] = []
        if not verbose:
            terminal = hiding.enter_context(_stderr_to(log))
            _listen(hiding.enter_context(progress(terminal)), terminal, reasons)
        status = _snakemake(arguments)
        hiding.close()
        log.seek(0)
        said = log.read()
    messages = [f"{FAULT_PREFIX}{fault}" for fault in all_of(OUTCOME.set_aside)]
    if isinstance(status, str):
        messages.append(status)
    elif OUTCOME.dag is None or (status and all(OUTCOME.outputs().values())):
        # A dry run, a report, or a failure outside the jobs: Snakemake's words are the answer.
        sys.stderr.write(_USAGE.sub("", said))
    else:
        home = Path.cwd()
        with chdir(OUTCOME.directory):
            sys.stdout.writelines(f"{line}\n" for line in _lines(home, "not finished" if signals else "FAILED"))
            sys.stdout.flush()
            faults = [*_OUR_MESSAGE.findall(said), *map(str.rstrip, faults_since(started))]
            messages = [*_keep_log(said, reasons, home, failed=bool(status and not signals)), *messages, *faults]
    if signals:
        messages.append("Stopped. To resume, run the same command.")
    sys.stderr.writelines(f"{message}\n" for message in dict.fromkeys(messages))
    return 128 + signals[0] if signals else int(bool(status or OUTCOME.set_aside))


def _arguments(others: list[str], slurm: Mapping[str, str] | None) -> list[str]:
    named = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    named.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    named.add_argument("--default-resources", "--default-res", nargs="*", default=[])
    given = named.parse_known_args(others)[0]
    # Snakemake loads these before the workflow can, with no limits and with raw errors.
    for file in given.configfile:
        if file.is_relative_to(RESULTS) and file.suffix not in (".yaml", ".yml"):
            raise InputError(f"--configfile takes '{file}' for another config. Put the files to build before it.")
        read(file)
    # Snakemake takes the last of a repeated option, so the user's --cores wins.
    always = [f"--snakefile={SNAKEFILE}", "--keep-going"]
    if slurm is None:
        return [*always, "--cores=all", *others]
    if not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError(f"--slurm {needs_extra('slurm')}")
    if not (shutil.which("sbatch") and shutil.which("sinfo")):
        raise InputError("--slurm needs Slurm's 'sbatch' and 'sinfo' on the PATH. Run this on a login node.")
    if cores := most_cores(slurm.get("slurm_partition")):
        always.append(f"--max-threads={cores}")
    # The option would replace all those of the profile.
    resources = yaml.safe_load((_SLURM / "config.yaml").read_bytes())["default-resources"]
    resources |= {name: repr(value) for name, value in slurm.items()}
    defaults = [*(f"{name}={value}" for name, value in resources.items()), *given.default_resources]
    end = others.index("--") if "--" in others else len(others)
    return [*always, f"--profile={_SLURM}", *others[:end], "--default-resources", *defaults, *others[end:]]


def _snakemake(arguments: list[str]) -> int | str | None:
    """Its exit status, or the message with which the workflow stopped it."""
    try:
        snakemake.cli.main(arguments)
    except SystemExit as end:
        return end.code
    except KeyboardInterrupt:
        return 1
    return 0


@contextmanager
def _stderr_to(log: IO[str]) -> Iterator[TextIO]:
    """By descriptor, so that the jobs' goes there too. Gives the one that it was."""
    with os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="replace") as original:
        os.dup2(log.fileno(), 2)
        try:
            yield original
        finally:
            sys.stderr.flush()
            os.dup2(original.fileno(), 2)


def _listen(advance: Advance, terminal: TextIO, reasons: list[str]) -> None:
    """To Snakemake's events. `reasons` gets what an executor says of the jobs that fail."""

    def heard(record: logging.LogRecord) -> bool:
        match vars(record):
            case {"done": done, "total": total}:
                advance(done, total)
            case {"stats": {"total": total}}:
                advance(0, total)
            case {"is_urgent": True}:
                print("\r\x1b[K" * terminal.isatty() + record.getMessage(), file=terminal, flush=True)
            case {"rule_msg": str(reason)} | {"groupid": _, "aux": {"msg": str(reason)}} if reason:
                reasons.append(" ".join(_AFTER_THE_REASON.split(reason)[0].split()))
        return True

    logger.addFilter(heard)


def _lines(home: Path, unmade: str) -> list[str]:
    outputs, lines = OUTCOME.outputs(), []

    def without_brief(folder: Path, word: str) -> str:
        old = f". {os.path.relpath(folder / 'brief.pdf', home)} is from an earlier run."
        is_old = (folder / "brief.pdf").exists() and not outputs.get(folder / "brief.pdf")
        return f"{folder.name}: {word}{old * is_old}"

    for folder in OUTCOME.folders:
        own = {file: is_made for file, is_made in outputs.items() if file.is_relative_to(folder)}
        if not all(own.values()):
            lines.append(without_brief(folder, unmade))
        elif folder / "brief.md" in own and (folder / "brief.md").exists():
            blocks = parse((folder / "brief.md").read_text(encoding="utf-8"))
            headline = next(block.plain() for block in blocks if block.kind == "heading")
            headline = headline.removeprefix(f"{folder.name}: ")
            lines.append(f"{folder.name}: {headline}. {os.path.relpath(folder / 'brief.pdf', home)}")
        elif own:
            lines.append(f"{folder.name}: the files asked for are in {os.path.relpath(folder, home)}")
    lines += [without_brief(RESULTS / name, "FAILED") for name in OUTCOME.set_aside]
    return lines or [f"The files asked for are in {os.path.relpath(RESULTS, home)}"] * all(outputs.values())


def _keep_log(said: str, reasons: list[str], home: Path, *, failed: bool) -> list[str]:
    """Gives what to say of it."""
    with suppress(OSError):
        if said:
            write_text(_LOG, said)
            if "died with <Signals.SIGKILL" in said:
                reasons = ["A job was killed, most likely for want of memory. Run fewer at once, as with --cores 1."]
            return [*reasons[-1:], f"The whole log is in {os.path.relpath(_LOG, home)}."] * failed
    return [said] * (failed and bool(said))
