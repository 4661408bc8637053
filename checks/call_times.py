"""Prints the seconds of the calls that `crates/python/benches/calls.rs` makes, on the same arguments."""

import json
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

import pourback
from pourback.sklearn import TableTransformer

RUNS, ARRAY_SHAPE = 3, (1 << 20, 32)

warnings.simplefilter("ignore")
csv, text, vocabulary = sys.argv[1:]
times: dict[str, float] = {}


def timed(name: str, job: Callable[[int], object]) -> None:
    for run in range(RUNS):
        start = time.perf_counter()
        result = job(run)
        times[name] = min(times.get(name, float("inf")), time.perf_counter() - start)
        del result


poured = pourback.pour(csv)
timed("`pour` of a file", lambda _: pourback.pour(csv))
timed("`pump` to bytes", lambda _: poured.pump())
timed("`decode` to bytes", lambda _: poured.decode(poured.numbers, poured.categories))
table = poured.pump(frame="arrow")
for kind, frame in {"Arrow": table, "Polars": pl.DataFrame(table), "pandas": table.to_pandas()}.items():
    typed = pourback.pour(frame)
    timed(f"`pour` of a table: {kind}", lambda _: pourback.pour(frame))  # noqa: B023
    timed(f"`pump` to a table: {kind}", lambda _: typed.pump())  # noqa: B023
    timed(f"`fit_transform`: {kind}", lambda _: TableTransformer(one_hot=False).fit_transform(frame))  # noqa: B023

lines = Path(text).read_bytes().decode().split("\n")
tokenizers = [pourback.Tokenizer(vocabulary) for _ in range(RUNS)]
timed("`Tokenizer.encode`", lambda run: tokenizers[run].encode(lines))
encoded = tokenizers[0].encode(lines)
timed("`Encoded.pump`", lambda _: encoded.pump())

array = np.arange(np.prod(ARRAY_SHAPE), dtype="f4").reshape(ARRAY_SHAPE)
builder = pourback.GraphBuilder()
((builder.funnel_like("x", array) - 1.5) / 3.0).tap("y")
graph = builder.build()
scaled = graph.pour(array)
timed("`Graph.pour`", lambda _: graph.pour(array))
timed("`Graph.pump`", lambda _: graph.pump(scaled))
words, builder = (
    np.array([f"word{row % 1000}" for row in range(ARRAY_SHAPE[0])], "T"),
    pourback.GraphBuilder(),
)
builder.funnel("x", str).cat_to_index(categories=words[:1000]).tap("y")
lookup = builder.build()
timed("`Graph.pour` of strings", lambda _: lookup.pour(words))
with tempfile.TemporaryDirectory() as scratch:
    timed("`write`", lambda run: pourback.write(f"{scratch}/{run}.npy", array))
    timed("`read`", lambda _: pourback.read(f"{scratch}/0.npy"))
print(json.dumps(times))
