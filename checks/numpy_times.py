"""Prints NumPy's best time for each job of `crates/core/benches/arrays`, as JSON, timed the same way."""

import collections
import itertools
import json
import math
import sys
import timeit
from collections.abc import Iterator
from typing import Any

import numpy as np

from numpy_cases import DTYPES, NUMBERS

# Statements, not functions, so that NumPy is not charged for a call.
JOBS = {
    "zeros": "np.zeros(shape, np.float32)",
    "full": "np.full(shape, 1.5, np.float32)",
    "linspace": "np.linspace(0.0, 1.0, length)",
    "force_array": "np.asarray(x, np.float32)",
    "reshape": "x.reshape(columns, 1, rows)",
    "transpose": "x.T",
    "slice": "x[1:, ::2]",
    "rollaxis": "np.rollaxis(x, 1)",
    "broadcast_to": "np.broadcast_to(row, shape)",
    "ndindex": "deque(np.ndindex(shape), 0)",
    "copy": "x.copy()",
    "copy transposed": "x.T.copy()",
    "copy reversed": "flat[::-1].copy()",
    "copy every third": "flat[::3].copy()",
    "copy broadcast": "np.broadcast_to(row, shape).copy()",
    "take elements": "flat.take(elements)",
    "take rows": "x.take(some_rows, 0)",
    "take columns": "x.take(some_columns, 1)",
    "concatenate rows": "np.concatenate(halves, 0)",
    "concatenate columns": "np.concatenate(sides, 1)",
    "datetimes to seconds": "ticks.astype(seconds)",
    "datetimes to nanoseconds": "ticks.astype(nanoseconds)",
}

Job = tuple[str, str, dict[str, Any]]


def best(statement: str, names: dict[str, Any], seconds: float = 2e-3) -> float:
    timer = timeit.Timer(statement, globals={"np": np, "deque": collections.deque, **names})
    repeats = math.ceil(seconds / min(timer.repeat(2, 1)))
    return min(timer.repeat(5, repeats)) / repeats


def jobs(rows: int, columns: int) -> Iterator[Job]:
    rng, length = np.random.default_rng(1), rows * columns
    x = rng.uniform(0, 100, (rows, columns)).astype(np.float32)
    names = {
        "rows": rows,
        "columns": columns,
        "length": length,
        "shape": x.shape,
        "x": x,
        "flat": x.ravel(),
        "row": x[0],
        "halves": np.split(x, [rows // 2]),
        "sides": [side.copy() for side in np.split(x, [columns // 2], 1)],
        "elements": rng.integers(0, length, length),
        "ticks": rng.integers(0, length, length).astype("M8[ms]"),
        "seconds": np.dtype("M8[s]"),
        "nanoseconds": np.dtype("M8[ns]"),
        "some_rows": rng.integers(0, rows, rows),
        "some_columns": rng.integers(0, columns, columns),
    }
    yield from ((f"{job} @ {length}", statement, names) for job, statement in JOBS.items())
    for source, to in itertools.permutations(NUMBERS, 2):
        yield (
            f"cast {source} to {to} @ {length}",
            "x.astype(to)",
            {"x": x.ravel().astype(DTYPES[source]), "to": DTYPES[to]},
        )


if __name__ == "__main__":
    np.full(2**30, 1, np.uint8)  # A virtual machine lends pages slowly at first.
    wanted = "".join(sys.argv[1:])
    every = itertools.chain(jobs(2, 5), jobs(100, 100), jobs(10_000, 1_000))
    print(json.dumps({name: best(statement, names) for name, statement, names in every if wanted in name}))
