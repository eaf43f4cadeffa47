"""Errors and notes that keep their parts, so that each front end can word them in its own terms.

A template is for `str.format`, and is never an f-string: the user's text goes in as a value.

- `{row}` and `{position}` are values that count from 0 in Python and from 1 in R.
- A field with no value names something in the interface: an argument (`{X}`, `{keep}`), a
  function, a constant (`{None}`, `{NaN}`) or one of `Wording.terms`.
- A value may itself be a `Text`.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from string import Formatter
from typing import Any, ClassVar, Self


class Wording:
    """Python's words for things. A front end overrides those that differ."""

    first: ClassVar[int] = 0  # of the rows and the columns
    terms: ClassVar[Mapping[str, str]] = {
        "ordered_categories": "ordered categories",
        "a_categorical_type": "a categorical type",
        "fitted_X": "X",  # where a front end has another name for the X of `predict`
        "column_prefix": "x",  # of the names made up for unnamed columns
    }

    def term(self, name: str) -> str:
        return self.terms.get(name, name)

    def __call__(self, message: object) -> str:
        """A note, a warning or an error as plain text."""
        if isinstance(message, BaseException) and len(message.args) == 1:
            message = message.args[0] if isinstance(message.args[0], Text) else message
        if not isinstance(message, Text):
            return str(message)
        return self.filled(message.template, message.values)

    def filled(self, template: str, values: Mapping[str, Any]) -> str:
        return template.format_map(
            {name: self._field(name, values) for name in _field_names(template)}
        )

    def _field(self, name: str, values: Mapping[str, Any]) -> Any:
        if name not in values:
            return self.term(name)
        if name in ("row", "position"):
            return values[name] + self.first
        if isinstance(values[name], Text):
            return self(values[name])
        return self.term(values[name]) if name == "argument" else values[name]


def _field_names(template: str) -> list[str]:
    return [name for _, name, _, _ in Formatter().parse(template) if name]


class Text(str):
    """A string in Python's wording that remembers its template and values.

    >>> Text("row {row} of {X} holds {value!r}", row=3, value="n/a")
    "row 3 of X holds 'n/a'"
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        text = super().__new__(cls, Wording().filled(template, values))
        text.template, text.values = template, values
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str.__str__(self),)  # stored results hold plain strings

    def part(self, name: str) -> Any:
        """The value called `name`, here or in a nested `Text`; None if there is none."""
        if name in self.values:
            return self.values[name]
        nested = (value.part(name) for value in self.values.values() if isinstance(value, Text))
        found = next((value for value in nested if value is not None), None)
        if found is None and name == "argument":
            return next((f for f in _field_names(self.template) if f in _DATA_ARGUMENTS), None)
        return found


_DATA_ARGUMENTS = ("X", "Y", "y", "given", "groups", "kinship", "classes")


def joined(parts: Iterable[str], separator: str = ", ") -> Text:
    """`separator.join(parts)`, keeping what each part remembers."""
    values = {f"part{k}": part for k, part in enumerate(parts)}
    return Text(separator.join(f"{{{name}}}" for name in values), **values)


def unnamed_column(position: int) -> Text:
    """The name of a column of an X that has no names: x0 in Python, and V1 in R."""
    return Text("{column_prefix}{position}", position=position)


class _Refusal(Exception):
    argument: str | None
    column: str | None
    row: int | None

    def __init__(self, template: str, /, **values: Any) -> None:
        text = Text(template, **values)
        super().__init__(text)
        self.argument, self.column, self.row = map(text.part, ("argument", "column", "row"))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ("{text}",), {**vars(self), "args": self.args}


@contextmanager
def about_argument(argument: str) -> Iterator[None]:
    """What is refused within, as if it were X, is refused as `argument`."""

    def reworded(text: Text) -> Text:
        values = {k: reworded(v) if isinstance(v, Text) else v for k, v in text.values.items()}
        return Text(text.template.replace("{X}", f"{{{argument}}}"), **values)

    try:
        yield
    except _Refusal as error:
        raise type(error)("{text}", text=reworded(error.args[0])) from None


class InputError(_Refusal, ValueError):
    """A `ValueError` for data or an option that cannot be used.

    Attributes
    ----------
    argument, column, row : str, str, int, or None
        Where the cause lies, as far as that is known. Rows count from 0.

    Examples
    --------
    >>> error = InputError("{X} is infinite in row {row} of {column!r}", row=2, column="age")
    >>> error.argument, error.column, error.row
    ('X', 'age', 2)
    """


class InputTypeError(_Refusal, TypeError):
    """A `TypeError` for a value of the wrong kind, with the attributes of `InputError`."""
