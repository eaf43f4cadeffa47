"""The `pyscreen` command."""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any, NoReturn

from pyscreen._version import __version__
from pyscreen.cli.commands import COMMANDS
from pyscreen.cli.wording import in_flags


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}; see `{self.prog} --help`\n")


def make_parser(command: str | None) -> argparse.ArgumentParser:
    """Only `command` gets its options, since they come from a function that has to be imported."""
    parser = _Parser(
        prog="pyscreen", description="Model-free feature screening and variable selection."
    )
    parser.add_argument("--version", action="version", version=f"pyscreen {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, each in COMMANDS.items():
        subparser = commands.add_parser(name, help=each.about, description=each.about)
        if name == command:
            each.add_arguments(subparser, name)
    return parser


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
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            resolve_name(COMMANDS[options["command"]].run)(**options)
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


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"pyscreen: warning: {_one_line(message)}", file=sys.stderr)


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(in_flags(error).split()) or type(error).__name__
