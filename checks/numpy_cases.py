"""Prints seeded cases, one JSON object a line, each with NumPy's answer or the fact that it is an error.

A case is a starting array and a chain of steps, so that later steps meet every kind of strided view.
`crates/core/tests/it/numpy.rs` replays them.
"""

import itertools
import json
import math
import random
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Json = dict[str, Any]
Step = tuple[Json, Callable[[Array], Any]]

INTEGERS = {f"{sign}{bits}": f"{sign}{bits // 8}" for sign in "iu" for bits in (8, 16, 32, 64)}
NUMBERS = {"bool": "?", **INTEGERS, "f16": "f2", "f32": "f4", "f64": "f8"}
UNITS = ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns"]
DATETIMES = {f"datetime[{unit}]": f"M8[{unit}]" for unit in UNITS}
DTYPES = {name: np.dtype(code) for name, code in (NUMBERS | DATETIMES).items()}
NAMES = {dtype: name for name, dtype in DTYPES.items()}

rng = random.Random(1)


def encode(array: Array) -> Json:
    """As pourback's serde format, with floats by their bits."""
    flat = array.ravel()
    if array.dtype.kind == "f":
        data = [hex(bits) for bits in flat.view(f"u{array.itemsize}").tolist()]
    else:
        data = (flat.view("i8") if array.dtype.kind == "M" else flat).tolist()
    return {"dtype": NAMES.get(array.dtype, "str"), "shape": array.shape, "data": data}


def some_shape() -> list[int]:
    return [
        rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5]) for _ in range(rng.choice([0, 1, 2, 2, 3, 3, 4]))
    ]


def counting(shape: list[int], dtype: str) -> Array:
    values = np.arange(math.prod(shape)).reshape(shape)
    return values.astype("U3") if dtype == "str" else values.astype(DTYPES[dtype])


def near(length: int) -> int:
    """An index or an axis that is now and then just out of range."""
    return (
        rng.randint(-length - 1, length + 1)
        if length == 0 or rng.random() < 0.2
        else rng.randrange(-length, length)
    )


def slicing(x: Array) -> Step:
    def end(length: int) -> int | None:
        return rng.choice([None, None, near(length), near(2 * length), 2**63 - 1, -(2**63)])

    def one(length: int) -> Any:
        step = rng.choice([1, 1, 1, -1, -1, 2, -2, 3, -3, 1, 2**62, 0])
        return rng.choices([[end(length), end(length), step], near(length), "new", "..."], [8, 3, 1, 1])[0]

    slices = [one(length) for length in [*x.shape, 1][: rng.randint(0, x.ndim + 1)]]
    key = [slice(*s) if isinstance(s, list) else {"new": None, "...": ...}.get(s, s) for s in slices]
    return {"op": "slice", "slices": slices}, lambda x: x[tuple(key)]


def reshaping(x: Array) -> Step:
    shape, rest = [], x.size
    for _ in range(rng.randint(0, 3)):
        shape.append(rng.choice([d for d in range(1, rest + 1) if rest % d == 0] or [0, 2]))
        rest //= shape[-1] or 1
    shape += rng.choices([[rest], [], [rest + 1]], [10, 1, 1])[0]
    rng.shuffle(shape)
    if rng.random() < 0.3:
        vague = [-1 if rng.random() < 0.4 else extent for extent in shape]
        return {"op": "reshape_inferred", "shape": vague}, lambda x: x.reshape(vague)
    order: Any = rng.choice("CCF")
    return {"op": "reshape", "shape": shape, "order": order}, lambda x: x.reshape(shape, order=order)


def permuting(x: Array) -> Step:
    if rng.random() < 0.3:
        return {"op": "transpose"}, lambda x: x.T
    axes = [axis - rng.choice([0, x.ndim]) for axis in rng.sample(range(x.ndim), x.ndim)]
    if rng.random() < 0.15:
        axes[: rng.randint(0, 1)] = [near(x.ndim)]
    return {"op": "permute_axes", "axes": axes}, lambda x: x.transpose(axes)


def rolling(x: Array) -> Step:
    axis, start = near(x.ndim), near(x.ndim + 1)
    return {"op": "rollaxis", "axis": axis, "start": start}, lambda x: np.rollaxis(x, axis, start)


def broadcasting(x: Array) -> Step:
    stretched = [rng.randint(0, 3) if extent == 1 or rng.random() < 0.05 else extent for extent in x.shape]
    shape = (some_shape()[:1] + stretched)[rng.choices([0, 2], [9, 1])[0] :]
    return {"op": "broadcast_to", "shape": shape}, lambda x: np.broadcast_to(x, shape)


def taking(x: Array) -> Step:
    axis = rng.choice([None, near(x.ndim), near(x.ndim)])
    length = x.shape[axis] if axis is not None and -x.ndim <= axis < x.ndim else x.size
    # NumPy never returns from wrapping around an axis of length zero.
    mode: Any = rng.choice(["raise", "raise", "clip", "wrap" if length else "raise"])
    shape = some_shape()[:2]
    places = [near(length if mode == "raise" else 3 * length) for _ in range(math.prod(shape))]
    indices = np.array(places, "i8").reshape(shape)
    dtype = rng.choice(["i8", "i8", "i4", "i2", "?", "f4"])
    indices = np.asarray(abs(indices), "u8") if rng.random() < 0.1 else indices.astype(dtype)
    return {"op": "take", "indices": encode(indices), "axis": axis, "mode": mode}, lambda x: np.take(
        x, indices, axis, mode=mode
    )


def joining(x: Array) -> Step:
    axis = near(x.ndim)

    def other() -> Array:
        free = [at in (axis, axis + x.ndim) or rng.random() < 0.03 for at in range(x.ndim)]
        shape = [
            rng.randint(0, 3) if is_free else extent for is_free, extent in zip(free, x.shape, strict=True)
        ]
        own = NAMES.get(x.dtype, "str")
        return counting(shape, rng.choice([own, rng.choice(list(NUMBERS))]) if own in NUMBERS else own)

    others = [other() for _ in range(rng.randint(0, 3))]
    step = {"op": "concatenate", "others": [encode(other) for other in others], "axis": axis}
    return step, lambda x: np.concatenate([x, *others], axis)


def ordering(_: Array) -> Step:
    order: Any = rng.choice("CF")
    return {"op": "copy", "order": order}, lambda x: x.copy(order)


def chain() -> Json:
    x = start = counting(some_shape(), rng.choice([*NUMBERS, "str", "datetime[D]"]))
    steps: list[Json] = []
    for _ in range(rng.randint(1, 4)):
        make = rng.choice(
            [slicing, slicing, reshaping, permuting, rolling, broadcasting, taking, joining, ordering]
        )
        step, apply = make(x)
        steps.append(step)
        try:
            before, x = x, np.asarray(apply(x))
        except (ValueError, IndexError, TypeError):
            return {"start": encode(start), "steps": steps, "error": True}
    # Strides show that a view is one. NumPy lays out a joined array as it likes.
    same_layout = all(step["op"] != "concatenate" for step in steps) and np.may_share_memory(before, x)
    strides = [stride // x.itemsize for stride in x.strides] if same_layout else None
    return {"start": encode(start), "steps": steps, "result": encode(x), "strides": strides}


def awkward(dtype: np.dtype[Any]) -> Array:
    """Extremes, ties and random bits. NumPy's treatment of a signalling NaN depends on the CPU."""
    if dtype.kind == "b":
        return np.array([True, False])
    powers = [sign * (2**bits + step) for bits in range(65) for step in (-1, 0, 1) for sign in (1, -1)]
    noise = np.frombuffer(rng.randbytes(100 * dtype.itemsize), dtype)
    if dtype.kind != "f":
        ties = [2**60 + 2**36 + 1, 2**24 + 1, 2049, 2051, 65519, 65520]
        return np.concatenate([np.array([n % 2**64 for n in powers + ties], "u8").astype(dtype), noise])
    small = [
        0.0,
        -0.0,
        0.5,
        -0.9,
        2.5,
        2**-24,
        2**-25,
        1.5 * 2**-24,
        1 + 2**-11,
        1 + 2**-11 + 2**-40,
        65519.99,
        65520,
    ]
    values = np.array([*small, *map(float, powers), math.inf, -math.inf, math.nan]).astype(dtype)
    quiet = noise.view(f"u{dtype.itemsize}") | np.array(math.nan, dtype).view(f"u{dtype.itemsize}")
    return np.concatenate([values, noise[~np.isnan(noise)], quiet[:8].view(dtype)])


def casts() -> Iterator[Json]:
    def case(x: Array, to: str) -> Json:
        return {
            "start": encode(x),
            "steps": [{"op": "cast", "dtype": to}],
            "result": encode(x.astype(DTYPES[to])),
        }

    for source, to in itertools.product(NUMBERS, NUMBERS):
        x = awkward(DTYPES[source])
        if x.dtype.kind == "f" and to in INTEGERS:
            # Beyond the integer's range NumPy's result is undefined.
            limits = np.iinfo(DTYPES[to])
            x = x[[math.isfinite(value) and limits.min <= int(value) <= limits.max for value in x.tolist()]]
        yield case(x, to)
    for source, to in itertools.product(DATETIMES, [*DATETIMES, "i64", "i32"]):
        nanos = [0, -1, -(2**63), *(rng.randint(-(2**62), 2**62) for _ in range(20))]
        yield case(np.array(nanos, "M8[ns]").astype(DTYPES[source]), to)
    for source, to in itertools.product(UNITS[:4], UNITS[:7]):
        yield case(
            np.array([rng.randint(-(10**7), 10**7) for _ in range(20)], f"M8[{source}]"), f"datetime[{to}]"
        )


def promotions() -> Iterator[Json]:
    for names in [*itertools.product(DTYPES, repeat=2), *itertools.product(NUMBERS, repeat=3)]:
        try:
            yield {"promote": names, "result": NAMES[np.result_type(*(DTYPES[name] for name in names))]}
        except TypeError:
            yield {"promote": names, "error": True}


def others() -> Iterator[Json]:
    for _ in range(300):
        shape = some_shape()
        yield {"ndindex": shape, "result": list(np.ndindex(*shape))}
        pair = [some_shape(), some_shape()[:2]]
        try:
            yield {"broadcast_shapes": pair, "result": np.broadcast_shapes(*pair)}
        except ValueError:
            yield {"broadcast_shapes": pair, "error": True}
        ends = [rng.choice([0.0, 10.0, -10.0, 1e-320, rng.uniform(-100, 100)]) for _ in range(2)]
        length, dtype = rng.choice([0, 1, 2, 5, 7, 50]), rng.choice(["f64", "f32", "f16", "i32", "i8"])
        spaced = np.linspace(ends[0], ends[1], length, dtype=DTYPES[dtype])
        yield {"linspace": ends, "len": length, "dtype": dtype, "result": encode(spaced)}


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    cases = itertools.chain((chain() for _ in range(20_000)), casts(), promotions(), others())
    sys.stdout.writelines(json.dumps(case) + "\n" for case in cases)
