"""The subcommands. A new function of X and y needs only a line in `COMMANDS`."""

import argparse
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pyscreen as ps
from pyscreen.cli.signatures import add_options, number, optional_parameters

Parser = argparse.ArgumentParser

_FORMATS = (
    "CSV, TSV, GCT or GEO (also compressed), xlsx, Parquet, Arrow, .npy, .mat, ARFF, LIBSVM, "
    "Matrix Market, a 10x folder, .h5ad, or PLINK's .bed or .raw."
)


def function_of(command: str) -> Callable[..., Any]:
    return getattr(ps, command.replace("-", "_"))


def _one_response(parser: Parser, command: str) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=_FORMATS)
    add = parser.add_argument_group("response").add_argument
    about = "The response, or its time if it is censored."
    add("-y", "--target", "--time", required=True, metavar="COLUMN", help=about)
    add("--event", metavar="COLUMN", help="1 where the time is an event, 0 where it is censored.")
    _add_shared(parser, function_of(command))


def _many_responses(parser: Parser, command: str) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=_FORMATS)
    add = parser.add_argument_group("responses").add_argument
    about = "A file of responses, matched by sample. Without any, this is the network of FILE."
    add("responses", type=Path, nargs="?", metavar="RESPONSES", help=about)
    about = "That file has a line for each response."
    add("--responses-in-rows", action="store_true", help=about)
    about = "Columns of FILE or of its annotations, in place of a second file."
    add("-y", "--targets", nargs="+", action="extend", metavar="COLUMN", help=about)
    add("--best", type=Path, metavar="FILE", help="Write each response's best feature here.")
    _add_shared(parser, ps.associate, "Y")


def _classes(parser: Parser, command: str) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=_FORMATS)
    about = "The column with each sample's class."
    parser.add_argument("-y", "--classes", "--target", required=True, metavar="COLUMN", help=about)
    _add_shared(parser, ps.markers, "layer")  # which `read` has too


def _add_shared(parser: Parser, function: Callable[..., Any], *skipped: str) -> None:
    method = parser.add_argument_group("method")
    add_options(method, function, ("progress", *skipped))
    parameters = inspect.signature(function).parameters.values()
    if any(each.kind is each.VAR_KEYWORD for each in parameters):  # which go to `select`
        add_options(method, ps.select, ("progress", *optional_parameters(function)))
    add_options(parser.add_argument_group("input"), ps.read, ())
    add = parser.add_argument_group("output").add_argument
    about = "Write the table to a .csv or .tsv, or the whole result to a .json."
    add("-o", "--output", type=Path, metavar="FILE", help=about)
    add("--plot", type=Path, metavar="FILE", help="Draw the result in a .png, .pdf or .svg.")
    add("--plot-kind", metavar="KIND", help="What to draw, if not the default.")
    top = 20 if function is ps.screen else None
    add("--top", type=number, default=top, metavar="N", help="How many findings to print.")
    about = "Show progress; by default, on a terminal."
    add("--progress", action=argparse.BooleanOptionalAction, help=about)


def _demo(parser: Parser, command: str) -> None:
    parser.add_argument("--seed", type=number, default=0, metavar="N", help="Of the simulation.")


def _predict(parser: Parser, command: str) -> None:
    about = "What `pyscreen select -o MODEL.json` wrote."
    parser.add_argument("model", type=Path, metavar="MODEL.json", help=about)
    about = "The new samples. Only the model's own columns are needed."
    parser.add_argument("file", type=Path, metavar="FILE", help=about)
    about = "Without --type: the index, and the response or each class's probability."
    prediction = parser.add_argument_group("prediction", about)
    add_options(prediction, ps.SelectResult.predict, ("given",), with_defaults=False)
    add_options(parser.add_argument_group("input"), ps.read, ())
    about = "Write to a .csv or .tsv; by default, CSV goes to standard output."
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=about)


class Command(NamedTuple):
    about: str
    add_arguments: Callable[[Parser, str], None] = _one_response
    run: str = "pyscreen.cli.job:run"  # named, so that `pyscreen --help` need not load NumPy


COMMANDS = {
    "demo": Command("Show the main jobs on simulated data.", _demo, "pyscreen.cli.demo:demo"),
    "screen": Command("Score each feature against the target, and keep the best."),
    "select": Command("Find the few features that together predict the target."),
    "predict": Command("Apply a saved model to new samples.", _predict, "pyscreen.cli.predict:run"),
    "cross-validate": Command("Measure how well `select` predicts new rows."),
    "stability": Command("Count how often `select` chooses each feature in subsamples."),
    "interactions": Command("Find the pairs of features that act together on the target."),
    "associate": Command(
        "Test every feature against every response.", _many_responses, "pyscreen.cli.many:associate"
    ),
    "markers": Command(
        "Find the features that mark each class.", _classes, "pyscreen.cli.many:markers"
    ),
}
