"""`pourback run` beside the same work in NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest

from conftest import NUMBERS, assert_same, noise, run, saved

NAMES = dict(
    zip(
        NUMBERS,
        ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"],
        strict=True,
    )
)


def poured(tanks, **arrays):
    """The output of each tank, after checking that the inputs come back."""
    types = [
        [name, {"dtype": NAMES[own], "shape": [None] * array.ndim}]
        for name, array in arrays.items()
        for own in NUMBERS
        if array.dtype == own
    ]
    nodes = [{"name": f"n{at}", "tank": tank, "inputs": inputs} for at, (tank, inputs) in enumerate(tanks)]
    graph = {"version": 1, "funnels": types, "nodes": nodes, "taps": [[node["name"]] * 2 for node in nodes]}
    Path("graph.json").write_text(json.dumps(graph))
    run("run", "graph.json", saved(**arrays), "-o", "out", "--force")
    run("pump", "out", "-o", "back.npz", "--force")
    assert_same(dict(np.load("back.npz")), arrays)
    return [np.load(f"out/{node['name']}.npy") for node in nodes]


def assert_equal(ours, theirs):
    np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("first", NUMBERS[1:])
def test_arithmetic_and_comparisons_promote_and_round_alike(first):
    for second in NUMBERS:
        a, b = noise(first, (40, 7)), noise(second, (9,))[2:]
        b = np.where(b == 0, np.ones_like(b), b)
        div = np.true_divide if np.result_type(a, b).kind == "f" else np.floor_divide
        theirs = {
            "add": np.add,
            "sub": np.subtract,
            "mul": np.multiply,
            "div": div,
            "less": np.less,
            "equals": np.equal,
        }
        outputs = poured([(name, ["a", "b"]) for name in theirs], a=a, b=b)
        for ours, function in zip(outputs, theirs.values(), strict=True):
            assert_equal(ours, function(a, b))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", NUMBERS[1:])
def test_other_tanks_agree(dtype):
    a = np.asfortranarray(noise(dtype, (5, 6, 70)))
    cases = [
        ({"min": {"axis": [1]}}, a.min(1)),
        ({"max": {"axis": [0, 2]}}, a.max((0, 2))),
        ("any", a.any()),
        ({"sort": {"axis": -1}}, np.sort(a)),
        ({"difference": {"axis": 1}}, np.diff(a, axis=1)),
        ({"tile": {"reps": [2, 1, 1, 3]}}, np.tile(a, (2, 1, 1, 3))),
        ({"rollaxis": {"axis": 0, "start": -1}}, np.rollaxis(a, 0, -1)),
        ({"clip": {"min": 1, "max": 100}}, a.clip(1, 100)),
        ({"bucketize": {"boundaries": [-5, 0, 70]}}, np.digitize(a, [-5, 0, 70])),
    ]
    if a.dtype.kind != "f":
        cases.append(({"sum": {"axis": [2]}}, a.sum(2)))
    for ours, (_, theirs) in zip(poured([(tank, ["a"]) for tank, _ in cases], a=a), cases, strict=True):
        assert_equal(ours, theirs)
