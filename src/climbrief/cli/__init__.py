"""The `climbrief` command. It imports little until a subcommand needs it, so that `--help` is quick."""

import argparse
import os
import sys
from pathlib import Path

from climbrief.errors import FAULT_PREFIX, InputError
from climbrief.layout import CONFIG, PIPELINE, SNAKEFILE


def main() -> None:
    parser = _parser()
    arguments, others = parser.parse_known_args()
    if others and arguments.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        match arguments.command:
            case "init":
                _init(arguments.path)
            case "check":
                from climbrief.cli.check import check

                check(arguments.configfile or arguments.path)
            case "run":
                _run(others, slurm=arguments.slurm)
    except InputError as fault:
        sys.exit(f"{FAULT_PREFIX}{fault}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("climbrief", description="From climate model output to a policy brief.")
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="write a commented config to start from")
    init.add_argument("path", nargs="?", type=Path, default=CONFIG, help="where to write it (default: %(default)s)")

    check = commands.add_parser("check", help="validate a config, and list the runs and the problems in its sources")
    check.add_argument("path", nargs="?", type=Path, default=CONFIG, help="the config (default: %(default)s)")
    check.add_argument("--configfile", type=Path, help="the same, as `run` spells it")

    run = commands.add_parser(
        "run",
        help="build the briefs",
        description=f"Build the briefs of {CONFIG}, or of the demo if there is no such file.",
        epilog="Other arguments go to Snakemake, such as a file to build, --configfile my.yaml or --cores 2.",
        allow_abbrev=False,
    )
    run.add_argument("--slurm", action="store_true", help="submit the jobs to Slurm (needs the slurm extra)")
    return parser


def _init(path: Path) -> None:
    from climbrief.storage.files import write_text

    if path.exists():
        raise InputError(f"'{path}' exists already. Move it away, or name another file.")
    try:
        write_text(path, (PIPELINE / CONFIG).read_text(encoding="utf-8"))
    except OSError as failure:
        blocking = next((parent for parent in path.parents if parent.is_file()), None)
        cause = f"'{blocking}' is a file, not a folder" if blocking else failure.strerror
        raise InputError(f"'{path}' cannot be written: {cause}. Name another file: climbrief init my.yaml") from None
    print(f"Wrote {path}. Edit it, then: climbrief run{'' if path == CONFIG else f' --configfile {path}'}")


def _run(others: list[str], *, slurm: bool) -> None:
    from climbrief.config.loading import read

    # Snakemake loads these before the workflow can, with no limits and with raw errors.
    named = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    named.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    for file in named.parse_known_args(others)[0].configfile:
        read(file)
    where = f"--profile={PIPELINE / 'workflow/profiles/slurm'}" if slurm else "--cores=all"
    # Snakemake takes the last of a repeated option, so the user's --cores wins.
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", f"--snakefile={SNAKEFILE}", where, *others])
