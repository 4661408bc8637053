"""A fit, and the state of one that is made in parts."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self, Unpack

from numpy.typing import ArrayLike

from . import _frames, _pourback
from ._frames import Destination, Path, Returned
from ._options import Columns, Flags, Options, as_list, flags, warn


class Decoding(NamedTuple):
    numbers: ArrayLike | None
    missing: ArrayLike | None
    categories: ArrayLike | None
    target: ArrayLike | None
    target_names: list[str]
    clip: bool
    decimals: int | None


class Fit:
    """What was learned about a table: each column's kind, statistics and categories. It pickles."""

    def __init__(self, inner: _pourback.Fit):
        self._inner = inner

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a `fit.json`, or that of a poured folder."""
        return cls(_pourback.Fit.open(path))

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes a `fit.json`, which the command takes as `--fit`."""
        self._inner.save(path, force)

    @property
    def feature_names(self) -> list[str]:
        """A distinct name for each column of `numbers`, and then for each of `categories`."""
        numbers, categories, _ = self._inner.names()
        return numbers + categories

    @property
    def target_names(self) -> list[str]:
        """The name of each target."""
        return self._inner.names()[2]

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each column, by its name."""
        return dict(self._inner.kinds())

    @property
    def columns(self) -> list[dict[str, Any]]:
        """The columns as `fit.json` has them, with their statistics, classes and graphs."""
        return list(json.loads(self._inner.json())["columns"])

    def decode(
        self,
        numbers: ArrayLike | None = None,
        categories: ArrayLike | None = None,
        missing: ArrayLike | None = None,
        target: ArrayLike | None = None,
        *,
        target_names: str | Sequence[str] | None = None,
        clip: bool = False,
        decimals: int | None = None,
        frame: Returned | None = None,
        to: Path | None = None,
        force: bool = False,
        threads: int | None = None,
    ) -> Any:
        """Turns a model's output into valid records, which have only the columns that were given.

        The arrays are laid out like a folder's, or have a score for each category or class. `clip` clamps
        numbers to the fitted range. The result is the kind of table that was fitted, or as `PouredTable.pump`
        describes.
        """
        given = Decoding(numbers, missing, categories, target, as_list(target_names), clip, decimals)
        destination = Destination(self._inner.origin(), to, frame, force, threads)
        written, warnings = self._inner.decode(given, destination.output)
        warn(warnings)
        return destination.finish(written, has_index=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fit) and self._inner.json() == other._inner.json()

    def __hash__(self) -> int:
        return hash(self._inner.json())

    def __repr__(self) -> str:
        return f"<pourback.Fit: {len(self._inner.kinds())} columns, {len(self.feature_names)} features>"


def opened(fit: Fit | Path) -> Fit:
    return fit if isinstance(fit, Fit) else Fit.load(fit)


def fitting_flags(source: _frames.Source, target: Columns | None, options: Options) -> Flags:
    return flags({**options, "carry": as_list(options.get("carry")) + source.carried}, target)


class FitState:
    """What is known so far of tables that are to be fitted together.

    It holds counts, and no rows. It pickles.

    A new state knows only the options and the columns of the first table. Each round scans every table,
    anywhere:

        state = FitState(files[0], target="price")
        while not state.is_complete:
            state = FitState.merge([state.scan(file) for file in files])
        fit = state.finish()
    """

    def __init__(self, first: Any, target: Columns | None = None, **options: Unpack[Options]):
        source = _frames.source(first)
        self._inner = _pourback.FitState.start(source.table, fitting_flags(source, target, options))

    @classmethod
    def _of(cls, inner: _pourback.FitState) -> Self:
        state = cls.__new__(cls)
        state._inner = inner
        return state

    @property
    def is_complete(self) -> bool:
        """Whether it can be finished. If not, the tables need another round."""
        return self._inner.is_complete()

    @property
    def rows(self) -> int:
        """How many rows it has met in its last round."""
        return self._inner.rows()

    def scan(self, table: Any, *, threads: int | None = None) -> Self:
        """The next round for one file or frame, as a new state."""
        return self._of(self._inner.scan(_frames.source(table).table, threads))

    @classmethod
    def merge(cls, states: Iterable["FitState"]) -> Self:
        """Joins states of one round, in the order of their tables. They may be merged in groups first."""
        each = [state._inner for state in states]
        if not each:
            raise ValueError("there are no states to merge")
        return cls._of(each[0].merged(each[1:]))

    def finish(self) -> Fit:
        """The fit of a complete state."""
        fit, warnings = self._inner.finish(1)
        warn(warnings)
        return Fit(fit)

    def to_bytes(self) -> bytes:
        """The state, compressed and with a checksum. Only the same release of pourback reads it."""
        return self._inner.to_bytes()

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        """The inverse of `to_bytes`."""
        return cls._of(_pourback.FitState(saved))

    def __repr__(self) -> str:
        return f"<pourback.FitState: {self.rows} rows, {'complete' if self.is_complete else 'not complete'}>"
