"""Keyword arguments as the command's flags, so that one parser knows the options of a pour."""

import sys
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

Column = Hashable
"""A column's name, or `"#3"` for the third."""
Columns = Column | list[Any]
Kind = Literal["number", "category", "datetime", "boolean", "text", "identifier"]
Scale = Literal["standard", "minmax", "robust", "quantile", "log", "none"]
Flags = tuple[list[str], list[str]]


class Options(TypedDict, total=False):
    """The flags of `pourback pour`, with `_` for `-`.

    A flag that repeats takes a list, and `COL=VALUE` a dictionary.
    """

    carry: Columns | None
    features: Columns | None
    kind: Mapping[Any, Kind] | None
    exact: Columns | None
    na_values: str | float | Sequence[str | float] | None
    dtype: Any
    scale: Scale | Mapping[Any, Scale] | None
    nan: bool
    one_hot: bool
    calendar: bool
    whiten: bool
    max_categories: int | Mapping[Any, int] | None
    min_frequency: int | None
    split: Sequence[float] | None
    seed: int | None
    split_group: Column
    split_time: Column
    encoding: str | None
    delimiter: str | None
    no_header: bool
    header_line: int | None
    no_footer: bool
    decimal: Literal["point", "comma", ".", ","] | None
    date_order: Literal["dmy", "mdy"] | None
    strict: bool


READING = {
    "encoding",
    "delimiter",
    "no_header",
    "header_line",
    "no_footer",
    "decimal",
    "date_order",
    "strict",
}
"""The options that say how a file is read, and that a fit therefore leaves open."""
_SWITCHES = {name for name, kind in Options.__annotations__.items() if kind is bool}
_DTYPES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64"}


class DataWarning(UserWarning):
    """A guess that may be wrong, values that the tensors do not show, or a sign of a leak."""


def warn(messages: Iterable[str]) -> None:
    """Blames the first caller outside this package."""
    for message in messages:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(message, DataWarning, stacklevel=level)


def as_list(value: Any) -> list[Any]:
    """One value or several. A tuple is one, as the label of a column may be."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | tuple) else [value]


def flags(options: Mapping[str, Any], target: Columns | None = None) -> Flags:
    """The flags, and apart from them the words for a missing value."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"there is no option {name!r}, but: {', '.join(Options.__annotations__)}")
    given = {name: value for name, value in {**options, "target": target}.items() if value is not None}
    words = given.pop("na_values", [])
    if "features" in given and not as_list(given["features"]):
        raise ValueError("features names no column")
    if "split" in given:
        given["split"] = ",".join(map(str, np.atleast_1d(given["split"])))
    if (dtype := given.get("dtype", "f32")) not in _DTYPES.values():
        name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
        given["dtype"] = _DTYPES.get(name, name)
    return (
        [flag for name, value in given.items() for flag in _flags_for(name, value)],
        [str(word) for word in (words if isinstance(words, tuple) else as_list(words))],
    )


def _flags_for(name: str, value: Any) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if name in _SWITCHES:
        return [flag] if value else []
    if isinstance(value, Mapping):
        return [
            f"{flag}={own}" if column is ... else f"{flag}={column}={own}" for column, own in value.items()
        ]
    return [f"{flag}={each}" for each in as_list(value)]
