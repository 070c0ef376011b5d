"""What the workflow tells `climbrief run`, in whose process it runs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Outcome:
    is_awaited: bool = False
    """By the command. Plain Snakemake refuses a whole config for one study's fault."""
    set_aside: dict[str, list[str]] = field(default_factory=dict)
    """Faults, by the name of what is not built because of them."""
    folders: list[Path] = field(default_factory=list)
    """Of the briefs."""
    directory: Path = field(default_factory=Path.cwd)
    dag: Any = None
    """Snakemake's jobs. None unless it was asked to build."""

    def outputs(self) -> dict[Path, bool]:
        """Each file that the run was to leave, and whether it is up to date."""
        # Snakemake's jobs are false when none is due.
        return {
            Path(file): self.dag.finished(job) or not self.dag.needrun(job)
            for job in (self.dag.jobs if self.dag is not None else ())
            for file in job.output
        }


OUTCOME = Outcome()
