"""Prints what a shard costs on a cluster of two processes: in bytes for a CSV file, and in seconds for ten
rows of it.
"""

import itertools
import json
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import distributed

import pourback
import pourback.dask

SHARDS, TINY_SHARDS = 8, 200


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def measure(csv: Path, scratch: Path) -> dict[str, float]:
    tiny = scratch / "tiny.csv"
    with csv.open("rb") as lines:
        tiny.write_bytes(b"".join(itertools.islice(lines, 11)))
    fit = pourback.dask.fit([csv])
    figures = {
        "state bytes": float(len(pourback.FitState(csv).scan(csv).to_bytes())),
        "fit": seconds(lambda: pourback.dask.fit([csv] * SHARDS)) / SHARDS,
        "pour": seconds(lambda: pourback.dask.pour([csv] * SHARDS, scratch / "out", fit=fit)) / SHARDS,
        "tiny fit": seconds(lambda: pourback.dask.fit([tiny] * TINY_SHARDS)) / TINY_SHARDS,
        "tiny pour": seconds(lambda: pourback.dask.pour([tiny] * TINY_SHARDS, scratch / "tiny", fit=fit))
        / TINY_SHARDS,
    }
    return figures | {
        "fit bytes": (scratch / "out/fit.json").stat().st_size,
        "shard bytes": sum(file.stat().st_size for file in (scratch / "out/shard-00000").iterdir()),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    start: Any = distributed.Client
    with (
        start(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None),
        tempfile.TemporaryDirectory() as folder,
    ):
        print(json.dumps(measure(Path(sys.argv[1]), Path(folder))))
