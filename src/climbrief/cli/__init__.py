"""The `climbrief` command. It imports little until a subcommand needs it, so that `--help` is quick."""

import argparse
import os
import re
import signal
import sys
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

from climbrief.errors import FAULT_PREFIX, InputError, Reported
from climbrief.layout import CONFIG, EXAMPLES, MANUAL

_ON_SLURM = ("partition", "account")


def main() -> None:
    try:
        try:
            _command()
        finally:
            sys.stdout.flush()
    except Reported:
        sys.exit(1)
    except InputError as fault:
        sys.exit(f"{FAULT_PREFIX}{fault}")
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would try the pipe again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _command() -> None:
    parser = _parser()
    arguments, others = parser.parse_known_args(_with_place_joined(sys.argv[1:]))
    if others and arguments.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    match arguments.command:
        case "init":
            from climbrief.cli.init import init

            init(arguments.path, arguments.at)
            if arguments.run:
                _run([f"--configfile={arguments.path}"])
            print(f"To build it: climbrief run{'' if arguments.path == CONFIG else f' --configfile {arguments.path}'}")
        case "check":
            from climbrief.cli.check import check

            check(arguments.configfile or arguments.path, verbose=arguments.verbose)
        case "refresh":
            from climbrief.cli.fetching import refresh

            refresh()
        case "schema":
            from climbrief.cli.init import schema_text

            print(schema_text(), end="")
        case "run":
            where = {f"slurm_{name}": value for name in _ON_SLURM if (value := getattr(arguments, name))}
            if where and not arguments.slurm:
                parser.error("--partition and --account need --slurm")
            _run(others, verbose=arguments.verbose, slurm=where if arguments.slurm else None)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "climbrief",
        description="From climate model output to a policy brief.",
        epilog=f"the manual:      {MANUAL}\nexample configs: {EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"climbrief {version('climbrief')}")
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="write a commented config to start from")
    init.add_argument("path", nargs="?", type=Path, default=CONFIG, help="where to write it (default: %(default)s)")
    init.add_argument("--at", metavar="LAT,LON", help="write a study of the IPCC's region there, as in 47.6,-122.3")
    init.add_argument("--run", action="store_true", help="build it at once")

    check = commands.add_parser("check", help="validate a config, and list the runs and the problems in its sources")
    check.add_argument("path", nargs="?", type=Path, default=CONFIG, help="the config (default: %(default)s)")
    check.add_argument("--configfile", type=Path, help="the same, as `run` spells it")
    check.add_argument("--verbose", action="store_true", help="list each problem, and do not group like ones")

    commands.add_parser("refresh", help="fetch the catalogues that are at a URL again")
    commands.add_parser("schema", help="print the config's JSON schema, for an editor")

    run = commands.add_parser(
        "run",
        help="build the briefs",
        description=f"Build the briefs of {CONFIG}, or of the demo if there is no such file.",
        epilog="Other arguments go to Snakemake, such as a file to build, --configfile my.yaml or --cores 2.",
        allow_abbrev=False,
    )
    run.add_argument("--verbose", action="store_true", help="show Snakemake's log, in place of the progress bar")
    run.add_argument("--slurm", action="store_true", help="submit the jobs to Slurm (needs the slurm extra)")
    for name in _ON_SLURM:
        run.add_argument(f"--{name}", metavar="NAME", help=f"with --slurm: the {name} for every job")
    return parser


def _with_place_joined(words: list[str]) -> list[str]:
    """argparse would take a southern latitude for an option, and a longitude after a space for the path.

    >>> _with_place_joined(["init", "--at", "-33.9,", "151.2", "my.yaml"])
    ['init', '--at=-33.9, 151.2', 'my.yaml']
    """
    if "--at" not in words:
        return words
    at = words.index("--at")
    place = list(takewhile(re.compile(r"[-+−\d.,;()°\sNSEW]+", re.IGNORECASE).fullmatch, words[at + 1 :]))
    return [*words[:at], f"--at={' '.join(place)}", *words[at + 1 + len(place) :]] if place else words


def _run(others: list[str], *, verbose: bool = False, slurm: dict[str, str] | None = None) -> None:
    from climbrief.cli.run import run

    sys.exit(run(others, verbose=verbose, slurm=slurm))
