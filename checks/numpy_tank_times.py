"""Prints NumPy's best time for each job of `crates/ops/benches/tanks.rs`, as JSON, timed the same way.

NumPy keeps no residual. Its way back is the nearest inverse, where there is one, and need not be exact.
"""

import json
import sys
from typing import Any

import numpy as np

from numpy_times import best

LOOK_UP = "at = known.searchsorted({0}).clip(max=len(known) - 1); np.where(known[at] == {0}, at, -1)"

# The way forward, and the way back.
JOBS = {
    "add": ("x + y", "x - y"),
    "sub": ("x - y", "x + y"),
    "mul": ("x * y", "x / y"),
    "div": ("x / y", "x * y"),
    "add a scalar": ("x + 0.3", "x - 0.3"),
    "add f32": ("single + other", "single - other"),
    "add i64": ("whole + divisors", "whole - divisors"),
    "div i64": ("whole // divisors", "whole * divisors"),
    "log": ("np.log(positive)", "np.exp(x)"),
    "exp": ("np.exp(x)", "np.log(positive)"),
    "cast to f32": ("x.astype(np.float32)", "single.astype(np.float64)"),
    "cast from i64": ("whole.astype(np.float64)", "positive.astype(np.int64)"),
    "clip": ("x.clip(-2.0, 2.0)", None),
    "bucketize": ("np.digitize(x, edges)", "edges.take(buckets)"),
    "make_finite": ("np.nan_to_num(x), np.isnan(x)", "np.where(nowhere, np.nan, x)"),
    "difference": ("np.diff(x)", "x.cumsum(1)"),
    "linear": ("(x - row) @ matrix", "x @ matrix + row"),
    "phase_decomp": (
        "p = np.outer(column, row); turns = np.floor(p); p - turns",
        "(x[:, 3] + y[:, 3]) / 0.7",
    ),
    "datetime_to_num": ("(dates - epoch) / day", "epoch + (positive * 86400e6).round().astype('m8[us]')"),
    "decimal_to_float": ("whole / 100", "(positive * 100).round().astype(np.int64)"),
    "equals": ("x == y", None),
    "greater": ("x > y", None),
    "greater_equal": ("x >= y", None),
    "less": ("x < y", None),
    "less_equal": ("x <= y", None),
    "isnan": ("np.isnan(x)", None),
    "isnat": ("np.isnat(dates)", None),
    "logical_not": ("~mask", "~mask"),
    **{name: (f"x.{name}()", None) for name in ["sum", "min", "max", "mean", "std", "all"]},
    "any": ("zeros.any()", None),
    "sum of columns": ("x.sum(0)", None),
    "max of rows": ("x.max(1)", None),
    "isin": ("np.isin(codes, few)", None),
    "multi_isin": ("np.where(selector == 0, np.isin(codes, few), np.isin(codes, few[:3]))", None),
    "cat_to_index": ("known = hundred; " + LOOK_UP.format("codes"), "hundred.take(codes, mode='clip')"),
    "cat_to_index of strings": (
        "known = words; " + LOOK_UP.format("cells"),
        "words.take(codes, mode='clip')",
    ),
    "multi_cat_to_index": (
        "for key in 0, 1: known = hundred; own = codes[selector == key]; " + LOOK_UP.format("own"),
        "np.where(selector == 0, hundred.take(codes, mode='clip'), hundred.take(codes, mode='clip'))",
    ),
    "one_hot": ("np.eye(width).take(hot, 0)", "hots.argmax(1)"),
    "parse_number": ("number_cells.astype(np.float64)", "flat.astype(str)"),
    "parse_datetime": ("date_cells.astype('M8[s]')", "days.astype(str)"),
    "tile": ("np.tile(halves[0], (2, 1))", "x[: rows // 2]"),
    "concatenate": ("np.concatenate(halves)", "np.split(x, 2)"),
    "split": ("np.split(x, 2)", "np.concatenate(halves)"),
    "partition": ("[x[: rows // 2], x[rows // 2 :]]", "np.concatenate(halves)"),
    "partition_by_index": (
        "[x.take(part, 0) for part in pick_halves]",
        "out = np.zeros_like(x); out[pick_halves[0]] = halves[0]; out[pick_halves[1]] = halves[1]",
    ),
    "take": ("flat.take(elements)", "out = np.zeros_like(flat); out[elements] = flat"),
    "take rows": ("x.take(picks, 0)", "out = np.zeros_like(x); out[picks] = x"),
    "sort": ("np.sort(flat)", "out = np.empty_like(flat); out[order] = flat"),
    "sort rows": ("np.sort(x)", "out = np.empty_like(x); np.put_along_axis(out, row_order, x, 1)"),
    "remove": ("x[stays]", "out = np.zeros_like(x); out[stays] = stayed"),
    "replace": ("np.where(mask, 0.0, x)", "out = x.copy(); out[mask] = replaced"),
    "effective_length": ("used = padded != 0; (width - used[:, ::-1].argmax(1)) * used.any(1)", None),
    "pad": (
        "out = np.zeros((rows, width)); out[np.arange(width) < np.diff(splits)[:, None]] = ragged",
        "padded[np.arange(width) < lengths[:, None]], lengths.cumsum()",
    ),
    # Without the choice of rows, for which NumPy has only a loop in Python.
    "pack": ("out = np.zeros((rows, width)); out[used] = padded[np.arange(width) < lengths[:, None]]",) * 2,
    "pack_with_row_map": (
        "own = row_map[..., 0]; np.where(own < 0, 0.0, flat[own])",
        "own = row_map[..., 0]; has = own >= 0; out = np.zeros_like(flat); out[own[has]] = flat[has.ravel()]",
    ),
    "random_choice": ("rng.choice(hundred, x.size)", None),
    "random_replace": (
        "np.where((rng.random(x.shape) < 0.15) & (x != 0), 0.0, x)",
        "out = x.copy(); np.put_along_axis(out, row_order[:, : width // 4], y[:, : width // 4], 1)",
    ),
    "shape": ("np.array(x.shape)", None),
    "dim_size": ("np.array(x.shape[0])", None),
    "reshape": ("x.reshape(-1, 2)",) * 2,
    "flatten": ("x.ravel()", "flat.reshape(-1, width)"),
    "transpose": ("x.transpose(1, 0)",) * 2,
    "rollaxis": ("np.rollaxis(x, 1)",) * 2,
    "broadcast_to": ("np.broadcast_to(x, (2, rows, width))", "x[0]"),
    "getitem": ("x[1]", None),
    "merge_equal": ("np.array_equal(x, twin)", None),
}


def inputs(rows: int, width: int) -> dict[str, Any]:
    rng, shape = np.random.default_rng(1), (rows, width)
    x, y = rng.normal(size=shape), rng.normal(size=shape)
    flat, mask, picks = x.ravel(), rng.random(shape) < 0.1, rng.integers(0, rows, rows)
    codes, lengths = rng.integers(0, 110, shape), rng.integers(0, width + 1, rows)
    used, hot = np.arange(width) < lengths[:, None], rng.integers(0, width, rows)
    words, days = (
        np.array([f"word {code}" for code in range(110)]),
        rng.integers(0, 20_000, x.size).astype("M8[D]"),
    )
    return {
        "rng": rng,
        "rows": rows,
        "width": width,
        "x": x,
        "y": y,
        "twin": x.copy(),
        "flat": flat,
        "halves": np.split(x, 2),
        "single": x.astype(np.float32),
        "other": y.astype(np.float32),
        "positive": rng.uniform(0.1, 100, shape),
        "zeros": x * 0,
        "whole": rng.integers(0, 1_000_000, shape),
        "divisors": rng.integers(1, 100, shape),
        "row": rng.normal(size=width),
        "column": rng.normal(size=rows),
        "matrix": rng.normal(size=(width, width)),
        "edges": np.arange(-8, 8) / 4,
        "buckets": rng.integers(0, 16, shape),
        "dates": rng.integers(0, 2**50, shape).astype("M8[us]"),
        "epoch": np.datetime64(0, "us"),
        "day": np.timedelta64(1, "D"),
        "mask": mask,
        "stays": ~mask,
        "stayed": x[~mask],
        "replaced": x[mask],
        "nowhere": np.isnan(x),
        "codes": codes,
        "selector": rng.integers(0, 2, shape),
        "few": np.arange(width),
        "hundred": np.arange(100),
        "words": np.sort(words[:100]),
        "cells": words[codes],
        "hot": hot,
        "hots": np.eye(width)[hot],
        "number_cells": (1e3 * rng.random(x.size)).round(2).astype("U6"),
        "days": days,
        "date_cells": days.astype("U10"),
        "picks": picks,
        "pick_halves": np.split(picks, 2),
        "elements": rng.integers(0, x.size, x.size),
        "order": flat.argsort(),
        "row_order": x.argsort(),
        "lengths": lengths,
        "splits": np.concatenate([[0], lengths.cumsum()]),
        "used": used,
        "padded": used.astype(np.float64),
        "ragged": x[used],
        "row_map": np.arange(x.size).repeat(3).reshape(-1, 4, 3),
    }


if __name__ == "__main__":
    np.full(2**30, 1, np.uint8)  # A virtual machine lends pages slowly at first.
    # Once glibc has freed a block this large it reuses smaller ones, as it does in the benchmark in Rust.
    np.ones(2**21)
    times: dict[str, float] = {}
    for rows, width in (2, 4), (320, 32), (31_250, 32):
        names = inputs(rows, width)
        for job, statements in JOBS.items():
            name = f"{job} @ {rows * width}"
            if len(sys.argv) == 1 or any(wanted in name for wanted in sys.argv[1:]):
                ways = zip(["pour", "pump"], statements, strict=True)
                times |= {
                    f"{way} {name}": best(statement, names, 1e-2) for way, statement in ways if statement
                }
    print(json.dumps(times))
