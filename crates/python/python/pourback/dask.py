"""Fits, pours, verifies and pumps many files on a Dask cluster. The calling process never holds a row.

Every worker must see the files and the output under the same paths. `client` is anything that `dask.compute`
takes as its scheduler, and by default the current one.
"""

import glob
import os
import pathlib
from collections.abc import Callable, Iterable
from typing import Any, Unpack

from dask.base import compute
from dask.delayed import delayed

from . import _pourback
from ._fit import Fit, FitState, opened
from ._frames import Path
from ._options import READING, Columns, Options, flags, warn
from ._tables import PouredTable, load

__all__ = ["fit", "pour", "pump", "verify"]

Files = Path | Iterable[Path]
"""A list of files, a pattern such as `data/*.csv`, or a folder of them.

The last two are taken in sorted order.
"""

_FAN_IN = 8
_THREADS = 1
"""Dask gives each task one core."""
_MOST_WARNINGS = 20


def fit(
    files: Files, target: Columns | None = None, *, client: Any = None, **options: Unpack[Options]
) -> Fit:
    """Fits the rows of CSV, Parquet or Arrow files together: the workers scan them, and merge the states in a
    tree.
    """
    paths = _paths(files)
    [state] = _run([_task(FitState, paths[0], target, **options)], client)
    while not state.is_complete:
        shared = _shared(state)
        states = [_task(FitState.scan, shared, path, threads=_THREADS) for path in paths]
        while len(states) > 1:
            states = [_task(FitState.merge, states[n : n + _FAN_IN]) for n in range(0, len(states), _FAN_IN)]
        [state] = _run(states, client)
    return FitState.finish(state)


_fit_files = fit


def pour(
    files: Files,
    output: Path,
    target: Columns | None = None,
    fit: Fit | Path | None = None,
    *,
    force: bool = False,
    client: Any = None,
    **options: Unpack[Options],
) -> PouredTable:
    """Pours each file into a shard of the folder `output`, all with one fit, and then writes `manifest.json`.

    A shard appears whole or not at all. On a rerun, one that gives its file back is left alone; one that was
    poured from another file or with another fit is an error, unless `force` replaces it.
    """
    paths, reading = _paths(files), flags(options, target)
    if fit is None:
        fitting: Any = {**options, "strict": False}
        fit = _fit_files(paths, target, client=client, **fitting)
        reading = flags({name: value for name, value in options.items() if name in READING})
    shards = _pourback.Shards(os.path.abspath(output), opened(fit)._inner, force)
    shards.begin(len(paths), reading)
    shared = _shared(shards)
    found = _run([_task(_pour, shared, index, path, reading) for index, path in enumerate(paths)], client)
    shards.finish(paths)
    warnings = [f"{path}: {warning}" for path, own in zip(paths, found, strict=True) for warning in own]
    more = len(warnings) - _MOST_WARNINGS
    warn(warnings[:_MOST_WARNINGS] + ([f"and {more} more"] if more > 0 else []))
    return _sharded(output)


def verify(folder: Path, files: Files | None = None, *, client: Any = None) -> None:
    """Raises unless each shard pumps, and gives its own of `files` if those are named.

    All is then flushed to disk.
    """
    poured = _sharded(folder)
    originals = [None] * len(poured.shards) if files is None else _paths(files)
    if len(originals) != len(poured.shards):
        raise ValueError(f"there are {len(originals)} files, and {len(poured.shards)} shards")
    shared = _shared(_pourback.Shards(os.path.abspath(folder), poured.fit._inner, False))
    _run([_task(_verify, shared, *pair) for pair in zip(poured.shards, originals, strict=True)], client)


def pump(folder: Path, output: Path, *, force: bool = False, client: Any = None) -> list[pathlib.Path]:
    """Writes each shard's file into the folder `output`, under its old name, and gives their paths."""
    poured = _sharded(folder)
    paths = [pathlib.Path(os.path.abspath(output), name) for name in poured._inner.restored_names()]
    shared = _shared(_pourback.Shards(os.path.abspath(folder), poured.fit._inner, force))
    _run([_task(_restore, shared, *pair) for pair in zip(poured.shards, paths, strict=True)], client)
    return paths


def _pour(shards: _pourback.Shards, index: int, path: str, reading: Any) -> list[str]:
    return shards.pour(index, path, reading, _THREADS)


def _verify(shards: _pourback.Shards, shard: dict[str, Any], original: str | None) -> None:
    shards.verify(shard, original, _THREADS)


def _restore(shards: _pourback.Shards, shard: dict[str, Any], path: Path) -> None:
    shards.restore(shard, path, _THREADS)


def _sharded(folder: Path) -> PouredTable:
    poured = load(folder)
    if not isinstance(poured, PouredTable) or not poured.shards:
        raise ValueError(f"{folder}: it has no shards. Open it with pourback.load")
    return poured


def _paths(files: Files) -> list[str]:
    if isinstance(files, str | os.PathLike):
        pattern = os.fspath(files)
        if os.path.exists(pattern):
            # Spark and others leave markers such as _SUCCESS beside their files.
            pattern = (
                os.path.join(glob.escape(pattern), "[!_]*")
                if os.path.isdir(pattern)
                else glob.escape(pattern)
            )
        files = sorted(glob.glob(pattern, recursive=True))
        if not files:
            raise FileNotFoundError(f"no file matches {pattern!r}")
    if not (paths := [os.path.abspath(file) for file in files]):
        raise ValueError("there are no files")
    return paths


def _task(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Not pure, since a file may have changed under its name."""
    return delayed(function, pure=False)(*arguments, **keywords)


def _shared(value: Any) -> Any:
    """It is sent to each worker once, and not with each task."""
    return delayed(value, pure=False, traverse=False)


def _run(tasks: list[Any], client: Any) -> list[Any]:
    return list(compute(*tasks, scheduler=client))  # type: ignore[no-untyped-call]
