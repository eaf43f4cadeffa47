"""Runs the examples: each Markdown page from top to bottom, and every docstring.

A page's `python` blocks share their variables, and its `pyscreen ...` shell lines see the files
that those blocks wrote. A line is only parsed, not run, if the page makes no file for it to read.
"""

import doctest
import importlib
import pkgutil
import re
import shlex
import sys
import types
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import pyscreen
from pyscreen.cli import main, make_parser

matplotlib.use("agg")
ROOT = Path(__file__).resolve().parents[1]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
]
BLOCK = re.compile(r"^```(python|sh|bash|shell|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?(?:\.venv/bin/)?pyscreen (.*)", re.MULTILINE)
MODULES = [
    module.name
    for module in pkgutil.walk_packages(pyscreen.__path__, "pyscreen.")
    if not module.name.startswith(("pyscreen._kernels", "pyscreen.__main__"))
]


def page_id(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


def run_command(line):
    words = shlex.split(line, comments=True)
    try:
        file = getattr(make_parser(words[0]).parse_args(words), "file", None)
    except SystemExit as stop:  # --help and --version, or a mistake
        assert stop.code == 0, line
        return
    if file is None or file.exists():
        assert main(words) == 0, line


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=page_id
)
def test_a_page_runs(page, monkeypatch):
    text = page.read_text("utf-8")
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    for block in BLOCK.finditer(text):
        language, source = block.groups()
        if language == "python":
            lines_above = "\n" * text.count("\n", 0, block.start(2))  # for tracebacks
            exec(compile(lines_above + source, page, "exec"), vars(module))
        else:
            for line in COMMAND.findall(source.replace("\\\n", " ")):
                run_command(line)


def test_relative_links_lead_somewhere():
    broken = [
        f"{page_id(page)}: {target}"
        for page in PAGES
        for target in re.findall(r"\]\(([\w./-]+)[#)]", BLOCK.sub("", page.read_text("utf-8")))
        if not (page.parent / target).exists()
    ]
    assert not broken


def test_docstring_examples():
    outcomes = {name: doctest.testmod(importlib.import_module(name)) for name in MODULES}
    assert not [name for name, outcome in outcomes.items() if outcome.failed]
    assert outcomes["pyscreen.screening.screen"].attempted
