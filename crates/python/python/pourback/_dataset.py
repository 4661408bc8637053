"""The rows of a poured folder, as PyTorch's loaders want them."""

import abc
import bisect
import functools
import operator
import pathlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]
SPLITS = ("train", "valid", "test")
_OPEN_SHARDS = 64
"""Each mapped file takes one of a process's few descriptors."""


def mapped(folder: pathlib.Path, names: list[str]) -> dict[str, NDArray[Any]]:
    """The named tensors of a folder, which are read when they are touched and cannot be changed."""
    return {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names}


class Dataset:
    """A map-style dataset, for `torch.utils.data.DataLoader` and the like. An item is a dictionary of arrays.

    Get one from `dataset` of what `pour` or `load` gives. One of a folder pickles as its path, and each
    worker maps the files for itself.
    """

    def __init__(
        self, ends: list[int], arrays_of: Callable[[int], Arrays], rows: NDArray[np.int64] | None = None
    ):
        """Each shard has the row at which it `ends`, and its arrays.

        Only the listed `rows` are used, if any are.
        """
        self._ends, self._arrays_of, self._rows = ends, arrays_of, rows
        self._open = functools.lru_cache(_OPEN_SHARDS)(arrays_of)

    def __len__(self) -> int:
        return self._ends[-1] if self._rows is None else len(self._rows)

    def __getitem__(self, index: SupportsIndex) -> dict[str, NDArray[Any]]:
        if not -len(self) <= (place := operator.index(index)) < len(self):
            raise IndexError(f"there is no row {place}: the dataset has {len(self)}")
        row = place % len(self) if self._rows is None else int(self._rows[place])
        shard = bisect.bisect_right(self._ends, row)
        return _item(self._open(shard), row - (self._ends[shard - 1] if shard else 0))

    def __iter__(self) -> Iterator[dict[str, NDArray[Any]]]:
        return (self[row] for row in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, (self._ends, self._arrays_of, self._rows)


class Rows(abc.ABC):
    """What has a dataset can stand in for it."""

    @abc.abstractmethod
    def dataset(self) -> Dataset: ...

    @functools.cached_property
    def _all(self) -> Dataset:
        return self.dataset()

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, row: SupportsIndex) -> dict[str, NDArray[Any]]:
        return self._all[row]

    def __iter__(self) -> Iterator[dict[str, NDArray[Any]]]:
        return iter(self._all)


def _item(arrays: Arrays, row: int) -> dict[str, NDArray[Any]]:
    """Copies, since PyTorch wants arrays that it may change."""
    item = {}
    for name, values in arrays.items():
        if not name.endswith("row_splits"):
            splits = arrays.get(f"{name}_row_splits", arrays.get("row_splits"))
            item[name] = np.array(values[row] if splits is None else values[splits[row] : splits[row + 1]])
    return item
