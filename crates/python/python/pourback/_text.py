"""A folder of text."""

import pathlib
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _pourback
from ._dataset import Arrays, Dataset, Rows, mapped
from ._frames import Output, Path


class PouredText(Rows):
    """A folder that `pourback tokenize` or `pourback bert` wrote.

    It is a `Dataset` of lines, windows or examples.
    """

    def __init__(self, path: pathlib.Path):
        self._inner = _pourback.TextFolder(path)
        self.path = path
        self.report = self._inner.report()
        """What `pourback inspect --json` prints."""
        self.tensor_names: list[str] = [tensor["name"] for tensor in self.report["tensors"]]

    def tensor(self, name: str) -> NDArray[Any]:
        """Any of `tensor_names`, mapped from its file."""
        return self._arrays_in(0)[name]

    def pump(
        self,
        rows: ArrayLike | None = None,
        *,
        to: Path | None = None,
        force: bool = False,
        threads: int | None = None,
    ) -> bytes | None:
        """The bytes of the text, or of the listed lines. `to` writes a file instead."""
        return self._inner.pump(rows, Output(to, force, False, threads))

    def dataset(self) -> Dataset:
        """Its lines, windows or examples, for a data loader."""
        is_ragged = "row_splits" in self.tensor_names
        return Dataset(
            [self.report["rows"] if is_ragged else self.report["tensors"][0]["shape"][0]], self._arrays_in
        )

    def _arrays_in(self, _shard: int) -> Arrays:
        return mapped(self.path, self.tensor_names)

    def __reduce__(self) -> tuple[Any, ...]:
        return PouredText, (self.path,)

    def __repr__(self) -> str:
        return f"<pourback.PouredText: {self.report['rows']} lines, at {str(self.path)!r}>"
