"""`pour` and `load`, and what they give."""

import functools
import html
import os
import pathlib
from collections.abc import Sequence
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _frames, _pourback
from ._dataset import SPLITS, Arrays, Dataset, Rows, mapped
from ._fit import Decoding, Fit, fitting_flags, opened
from ._frames import Destination, Path, Returned
from ._options import Columns, Options, as_list, flags, warn
from ._text import PouredText


def pour(
    source: Any,
    target: Columns | None = None,
    fit: Fit | Path | None = None,
    *,
    output: Path | None = None,
    force: bool = False,
    tokenizer: "_pourback.Tokenizer | None" = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> "PouredTable":
    """Pours a table into tensors, from which `PouredTable.pump` gives it back exactly.

    `source` is the path of a CSV, Parquet or Arrow file, or a pandas, Polars or Arrow table. `target` names
    the column to predict. With a `fit`, or the path of one, nothing is learned from these rows. The other
    options are the flags of `pourback pour`: see `Options`.

    The result is held in memory. With `output` it is written to that folder a block at a time, and mapped
    from there.
    """
    table = _frames.source(source)
    given = fitting_flags(table, target, options) if fit is None else flags(options, target)
    folder = None if output is None else (output, force)
    known = None if fit is None else opened(fit)._inner
    inner, notes, warnings = _pourback.pour(table.table, folder, given, known, tokenizer, threads)
    warn(warnings)
    return PouredTable(inner, None if output is None else _absolute(output), notes)


def load(folder: Path) -> Any:
    """Opens a poured folder: a `PouredTable` for a table or its shards, and a `PouredText` for text."""
    path = _absolute(folder)
    return (
        PouredText(path)
        if _pourback.TextFolder.is_at(path)
        else PouredTable(_pourback.PouredTable(path), path, [])
    )


def _of_files(files: list[tuple[str, bytes]], notes: list[str]) -> "PouredTable":
    return PouredTable(_pourback.PouredTable.from_files(files), None, notes)


def _absolute(path: Path) -> pathlib.Path:
    """The current folder may change, and a worker's may be another."""
    return pathlib.Path(os.path.abspath(path))


class PouredTable(Rows):
    """A poured table: tensors for a model, and all that it takes to give the table back.

    The tensors are read-only, since `pump` needs them as they are. It is also a `Dataset` of all its rows.
    """

    def __init__(self, inner: _pourback.PouredTable, path: pathlib.Path | None, notes: list[str]):
        self._inner = inner
        self.path = path
        """Its folder, unless it is in memory."""
        self.notes = notes
        """What the pour set aside or merged, and what the target is."""
        self.fit = Fit(inner.fit())
        """What was learned. Give it to `pour` for new rows."""
        self.shards: list[dict[str, Any]] = inner.shards()
        """The entries of `manifest.json`, if it was poured in shards."""

    @functools.cached_property
    def numbers(self) -> NDArray[Any]:
        """[rows, features]: scaled numbers, datetimes and booleans. `bf16` comes as the bits in `uint16`."""
        return self._tensor_or_empty("numbers", np.float32)

    @functools.cached_property
    def missing(self) -> NDArray[np.bool_]:
        """Which of the numbers were missing."""
        return self._tensor_or_empty("missing", np.bool_)

    @functools.cached_property
    def categories(self) -> NDArray[np.int32]:
        """[rows, columns]: 0 for missing, 1 for unseen or rare, then the known values, commonest first."""
        return self._tensor_or_empty("categories", np.int32)

    @functools.cached_property
    def target(self) -> NDArray[Any] | None:
        """Standardised numbers with NaN, or classes with -1, where it is missing.

        `None` if there is no target.
        """
        return self.tensor("target") if "target" in self.tensor_names else None

    @property
    def feature_names(self) -> list[str]:
        """A distinct name for each column of `numbers`, and then for each of `categories`."""
        return self.fit.feature_names

    @functools.cached_property
    def tensor_names(self) -> list[str]:
        """All that it has, such as `train_rows` of a split and `text_2_ids` of a tokenized column."""
        return self._names_in(0)

    def tensor(self, name: str) -> NDArray[Any]:
        """Any of `tensor_names`. Those of several shards are read into memory and joined."""
        if name not in self.tensor_names:
            raise KeyError(f"there is no tensor {name!r}, but: {', '.join(self.tensor_names)}")
        if self.path is None:
            values: NDArray[Any] = self._inner.array(f"{name}.npy")
        elif len(self.shards) <= 1:
            values = mapped(self._folder(0), [name])[name]
        else:
            values = np.concatenate(
                [self._arrays_in(shard, [name])[name].copy() for shard in range(len(self.shards))]
            )
        values.flags.writeable = False
        return values

    @property
    def report(self) -> dict[str, Any]:
        """What `pourback inspect --json` prints."""
        return self._inner.report()

    def pump(
        self,
        rows: ArrayLike | None = None,
        *,
        frame: Returned | None = None,
        to: Path | None = None,
        force: bool = False,
        threads: int | None = None,
    ) -> Any:
        """Gives the table back exactly, or the listed `rows` of it, in any order and with repeats.

        A frame comes back as the same kind of frame, a CSV file as its bytes, and Parquet or Arrow as an
        Arrow table. `frame` asks for another kind. `to` writes a file instead, in the format that its name
        says.
        """
        destination = Destination(self._inner.origin(), to, frame, force, threads)
        # Only a table with rows has the values of its categorical columns.
        if rows is not None and np.size(rows) == 0 and destination.output.is_table and len(self):
            return self.pump([0], frame=frame)[:0]
        return destination.finish(self._inner.pump(rows, destination.output), rows)

    def decode(
        self,
        numbers: ArrayLike | None = None,
        categories: ArrayLike | None = None,
        missing: ArrayLike | None = None,
        target: ArrayLike | None = None,
        *,
        rows: ArrayLike | Literal["all"] | None = None,
        target_names: str | Sequence[str] | None = None,
        clip: bool = False,
        decimals: int | None = None,
        frame: Returned | None = None,
        to: Path | None = None,
        force: bool = False,
        threads: int | None = None,
    ) -> Any:
        """Turns a model's output into valid records, as `Fit.decode` does, in the kind of table that was
        poured.

        With `rows`, row *i* of each array is for source row `rows[i]`. The records then have all their
        columns, and whatever did not change comes back exactly. `target_names` puts predictions into new
        columns.
        """
        given = Decoding(numbers, missing, categories, target, as_list(target_names), clip, decimals)
        destination = Destination(self._inner.origin(), to, frame, force, threads)
        listed = None if isinstance(rows, str) and rows == "all" else rows
        if rows is None:
            written, warnings = self.fit._inner.decode(given, destination.output)
        else:
            written, warnings = self._inner.decode(given, listed, destination.output)
        warn(warnings)
        records = destination.finish(written, listed, has_index=rows is not None)
        is_own_kind = destination.output.is_table and destination.kind == destination.origin.get("frame")
        return _frames.with_categories_of(self.pump([]), records) if is_own_kind else records

    def save(self, folder: Path, *, force: bool = False) -> None:
        """Writes the folder that the command would. `force` replaces one that pourback wrote."""
        self._inner.save(folder, force)

    def verify(self, original: Path | None = None, *, threads: int | None = None) -> None:
        """Raises unless pump succeeds, and gives the `original` file if one is named.

        A folder is then flushed.
        """
        self._inner.verify(original, threads)

    def dataset(self, split: Literal["train", "valid", "test"] | None = None) -> Dataset:
        """Its rows, or those of one part of its split, for a data loader."""
        rows = None if split is None else self.tensor(f"{split}_rows")
        names = [name for name in self.tensor_names if name.removesuffix("_rows") not in SPLITS]
        ends = [shard["first_row"] + shard["rows"] for shard in self.shards] or [len(self)]
        if self.path is None:
            return Dataset(ends, [{name: self.tensor(name) for name in names}].__getitem__, rows)
        return Dataset(ends, functools.partial(PouredTable._arrays_in, self, names=names), rows)

    def _tensor_or_empty(self, name: str, dtype: type) -> NDArray[Any]:
        return self.tensor(name) if name in self.tensor_names else np.empty((len(self), 0), dtype)

    def _names_in(self, shard: int) -> list[str]:
        return [name.removesuffix(".npy") for name in self._inner.file_names(shard) if name.endswith(".npy")]

    def _folder(self, shard: int) -> pathlib.Path:
        return pathlib.Path(self.path or "", self.shards[shard]["folder"] if self.shards else "")

    def _arrays_in(self, shard: int, names: list[str]) -> Arrays:
        for name in set(names) - set(self._names_in(shard)):
            raise ValueError(f"{self._folder(shard)}: it has no {name}, though the first shard has")
        return mapped(self._folder(shard), names)

    def __len__(self) -> int:
        return self._inner.rows()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.path is None:
            return _of_files, (self._inner.to_files(), self.notes)
        return load, (self.path,)

    def __repr__(self) -> str:
        where = "in memory" if self.path is None else f"at {str(self.path)!r}"
        return f"<pourback.PouredTable: {len(self)} rows, {len(self.feature_names)} features, {where}>"

    def _repr_html_(self) -> str | None:
        """In a frame of its own, so that its style does not reach the notebook."""
        if self.shards:
            return None
        page = html.escape(self._inner.page())
        style = "width: 100%; height: 40em; border: 0"
        return f'<iframe sandbox title="pourback" style="{style}" srcdoc="{page}"></iframe>'
