"""How a job's outputs reach results/, and how it ends when its input is at fault."""

import errno
import gc
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from climbrief.common.processes import end_with_parent
from climbrief.errors import FAULT_PREFIX, InputError
from climbrief.storage.files import StrPath
from climbrief.storage.folders import LINKS, LOGS, STAGES
from climbrief.storage.receipts import publish, recipe
from climbrief.storage.turns import turn

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def explained(snakemake: Any) -> Iterator[None]:
    """The body of every script. In it `snakemake.output` names scratch files, which are published if it succeeds.

    An input fault is left in the job's log without a traceback. The workflow prints it as its last words.
    """
    import climbrief.workflow.lean  # noqa: F401  (not in Snakemake's own process, which may have other rules)

    end_with_parent()
    # The modules stay to the end, so the collector need not search them again, nor when the job exits.
    gc.freeze()
    log, inputs, outputs = Path(snakemake.log[0]), snakemake.input, snakemake.output
    try:
        with _in_turn() as software:
            log.write_text("")
        made_by = recipe(software[snakemake.rule], snakemake.params, inputs)
        with staged(outputs) as stage:
            snakemake.input = type(inputs)(inputs, custom_map=_unlinked)
            snakemake.output = type(outputs)(outputs, custom_map=lambda file: str(stage / file))
            yield
            with _in_turn():
                publish(stage, outputs, made_by, inputs)
    except InputError as fault:
        study, brief = map(snakemake.wildcards.get, ("study", "brief"))
        whose = f"studies.{study}: " if study else f"briefs.{brief}: " if brief else ""
        with _in_turn():
            log.write_text(f"{FAULT_PREFIX}{whose}{fault}\n", encoding="utf-8")
        sys.exit(1)
    except OSError as failure:
        if failure.errno in _NO_ROOM:
            sys.exit(f"{FAULT_PREFIX}results/ cannot be written: {failure.strerror}. Make room, and run again.")
        with _in_turn():
            raise


@contextmanager
def staged(outputs: Iterable[StrPath]) -> Iterator[Path]:
    """A scratch folder that stands for the working directory."""
    STAGES.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=STAGES, ignore_cleanup_errors=True) as stage:
        for output in outputs:
            Path(stage, output).parent.mkdir(parents=True, exist_ok=True)
        yield Path(stage)


@contextmanager
def _in_turn() -> Iterator[dict[str, str]]:
    with turn() as software:
        if not software:
            sys.exit(f"{FAULT_PREFIX}a later run has begun in this folder, so this job of an earlier one is dropped.")
        yield software


def _unlinked(file: str) -> str:
    return str(Path(file).readlink()) if Path(file).is_relative_to(LINKS) else file


def faults_since(time: float) -> list[str]:
    """The distinct input faults in logs written from that time on, to the second."""
    recent = [log for log in sorted(LOGS.rglob("*.log")) if log.stat().st_mtime >= int(time)]
    texts = dict.fromkeys(log.read_text(encoding="utf-8") for log in recent)
    return [text for text in texts if text.startswith(FAULT_PREFIX)]
