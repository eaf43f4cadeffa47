"""The `pyscreen` command."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from pyscreen._version import __version__
from pyscreen.cli.signatures import add_options, number

_JOBS = {
    "screen": "Score each feature against the target, and keep the best.",
    "select": "Find the few features that together predict the target.",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}; see `{self.prog} --help`\n")


def make_parser(command: str | None) -> argparse.ArgumentParser:
    """Only `command` gets its options, since only one can be run."""
    parser = _Parser(
        prog="pyscreen", description="Model-free feature screening and variable selection."
    )
    parser.add_argument("--version", action="version", version=f"pyscreen {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    about = "Screen and select on simulated data with 20,000 features."
    demo = commands.add_parser("demo", help=about, description=about)
    demo.add_argument("--seed", type=number, default=0, metavar="N", help="Of the simulation.")
    for name, about in _JOBS.items():
        job = commands.add_parser(name, help=about, description=about)
        if name == command:
            _add_job_options(job, name)
    return parser


def _add_job_options(job: argparse.ArgumentParser, name: str) -> None:
    job.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="CSV, TSV or GCT (also compressed), xlsx, Parquet, .npy, .h5ad or PLINK .bed.",
    )
    add = job.add_argument_group("response").add_argument
    add(
        "-y",
        "--target",
        "--time",
        required=True,
        metavar="COLUMN",
        help="The response, or its time if it is censored.",
    )
    add("--event", metavar="COLUMN", help="1 where the time is an event, 0 where it is censored.")
    add("--given", nargs="+", action="extend", metavar="COLUMN", help="Covariates to condition on.")
    add_options(job.add_argument_group("method"), name, ("given", "progress"))
    add_options(job.add_argument_group("input"), "read", ())
    add = job.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="Write the table to a .csv or .tsv, or the whole result to a .json.",
    )
    add("--plot", type=Path, metavar="FILE", help="Draw the result in a .png, .pdf or .svg.")
    add(
        "--plot-kind",
        metavar="KIND",
        help="What to draw, if not the default.",
    )
    if name == "screen":
        add("--top", type=number, default=20, metavar="N", help="Features to print. Default: 20.")
    add(
        "--progress",
        action=argparse.BooleanOptionalAction,
        help="Show progress; by default, on a terminal.",
    )


def _stop(*_: Any) -> NoReturn:
    raise KeyboardInterrupt


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    options = vars(make_parser(words[0]).parse_args(words))
    if argv is None:
        # So that a job which is told to end still removes its unfinished file.
        signal.signal(signal.SIGTERM, _stop)
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        if options["command"] == "demo":
            from pyscreen.cli.demo import demo

            demo(options["seed"])
        else:
            from pyscreen.cli.job import run

            run(**options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the reader has had enough
    except KeyboardInterrupt:
        print("pyscreen: interrupted", file=sys.stderr)
        return 130
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        print(f"pyscreen: error: {_one_line(error)}", file=sys.stderr)
        return 1
    return 0


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).split()) or type(error).__name__
