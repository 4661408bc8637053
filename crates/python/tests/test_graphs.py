"""Tanks and graphs, held to NumPy."""

import json
import operator
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pourback
from pourback import Graph, GraphBuilder

BATCH = np.array([[0.1, -0.0, 4.0], [np.nan, 1e30, 2.0]], "f4")
OPERATORS = ["add", "sub", "mul", "truediv", "lt", "le", "eq", "ne", "gt", "ge"]


def assert_same(found, expected):
    assert (found.dtype, found.shape, found.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


def check(function, expected=None, batch=BATCH):
    """Holds a function of a tube to the same, or another, of an array, and pumps it back."""
    builder = GraphBuilder()
    function(builder.funnel_like("x", batch)).tap("y")
    graph = pickle.loads(pickle.dumps(builder.build()))
    poured = pickle.loads(pickle.dumps(graph.pour(batch)))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(poured["y"], (expected or function)(batch), strict=True)
    assert_same(graph.pump(poured)["x"], batch)


@pytest.fixture
def scaling():
    builder = GraphBuilder()
    x = builder.funnel("x", np.float32, [None, 3])
    x.sub(1, name="center").clip(-3, 3).cast("f16").tap("y")
    return builder.build()


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize(
    "other", [2, 0.5, np.float64(2), np.array([1, 2, 4], "i2"), [1.0, 2.0, 3.0]], ids=repr
)
def test_operators(name, other):
    check(lambda x: getattr(operator, name)(x, other))
    check(lambda x: getattr(operator, name)(other, x))


def test_unary_operators():
    check(lambda x: -x)
    check(lambda x: +x * x)
    check(lambda x: ~(x > 1))


@pytest.mark.parametrize(
    "index", [0, -1, [1, 0, 1], np.s_[:, 2], np.s_[..., ::-1], np.s_[:, 1:], np.s_[:, :0], ...]
)
def test_indexing(index):
    check(lambda x: x[index])


def test_parameters():
    check(lambda x: x.cast(dtype=np.float64), lambda x: x.astype("f8"))
    check(lambda x: x.clip(max=np.float32(3)), lambda x: x.clip(max=3))
    check(lambda x: x.reshape((-1,)))
    check(lambda x: x.max(axis=0))
    check(lambda x: x.take(indices=[2], axis=1))
    check(lambda x: x.bucketize(np.array([1.0, 3.0])), lambda x: np.digitize(x, [1, 3]), BATCH[:1])
    check(lambda x: x.cat_to_index(categories=[5, 7]), lambda x: np.array([1, -1]), np.array([7, 0]))
    check(lambda x: x.linear(matrix=np.eye(2) * 2), lambda x: x * 2, np.ones((3, 2)))
    check(lambda x: x.builder.add("concatenate", [x, x + 1], axis=1), lambda x: np.hstack([x, x + 1]))


@pytest.mark.parametrize("tank", pourback.tanks().values(), ids=lambda tank: tank.name)
def test_every_tank_takes_the_parameters_of_its_example(tank):
    saved, *ports = tank.example().splitlines()
    assert tank.summary and [port.split()[1] for port in ports] == tank.slots + tank.tubes
    parameters = {} if isinstance(json.loads(saved), str) else json.loads(saved)[tank.name]
    assert set(parameters) <= set(tank.parameters)
    with pytest.raises(TypeError, match="needs an input"):
        GraphBuilder().add(tank.name, **parameters)


def test_text_and_several_tubes():
    builder = GraphBuilder()
    cells = builder.funnel("cells", str)
    digits, scale = cells.lower_case().parse_number(usual={}, missing="")
    digits.decimal_to_float(scale, precision={"decimals": 1}).tap("y")
    graph = builder.build()
    poured = graph.pour(["1.50", "2E1"])
    assert poured["y"].tolist() == [1.5, 20]
    assert graph.pump(poured)["cells"].tolist() == ["1.50", "2E1"]


def test_lists_and_maps():
    builder, table = GraphBuilder(), {"a": np.arange(4), "pair": (np.ones(4), np.zeros(4))}
    x = builder.funnel_like("table", table)
    total = (x["a"] + x["pair"][-2]).tap("total")
    assert total.value.tolist() == [1, 2, 3, 4]
    graph = builder.build()
    np.testing.assert_equal(graph.pump(graph.pour({"table": table})), {"table": table})


def test_inputs_in_order_or_by_name():
    builder = GraphBuilder()
    (builder.funnel("a", "i64") - builder.funnel("b", "i64")).tap("y")
    graph = builder.build()
    assert graph.pour(([5], [2]))["y"] == graph.pour({"b": [2], "a": [5]})["y"] == 3
    with pytest.raises(ValueError, match='"b": it was given no value'):
        graph.pour({"a": [5]})


def test_nothing_follows_the_callers_arrays():
    builder, shift, batch = GraphBuilder(), np.ones(3), np.arange(3.0)
    x, stored = builder.funnel("x", "f64"), builder.funnel("stored", "f64")
    x.tap("itself")
    (stored + shift).sum(axis=0).tap("sum")
    graph = builder.build()
    shift[:] = 9
    poured = graph.pour((batch, batch))
    batch[:] = 9
    back = graph.pump(poured)
    assert (poured["itself"].tolist(), poured["sum"], back["stored"].tolist()) == ([0, 1, 2], 6, [0, 1, 2])
    assert not back["stored"].flags.writeable
    assert not np.shares_memory(back["x"], poured["itself"])


def test_decode_and_pump(scaling):
    assert (scaling.funnels, scaling.taps) == ({"x": "f32[?, 3]"}, {"y": "f16[?, 3]"})
    assert scaling.decode(np.array([[0, 1, 9.0]]))["x"].tolist() == [[1, 2, 4]]
    poured = scaling.pour(BATCH, threads=2)
    assert poured.residual.nbytes > 0
    assert_same(scaling.pump(poured["y"], poured.residual)["x"], BATCH)
    with pytest.raises(TypeError, match="residual"):
        scaling.pump(poured.taps)
    with pytest.raises(ValueError, match=r"expected f32\[\?, 3\], found f64\[2, 3\]"):
        scaling.pour(BATCH.astype("f8"))


def test_plugs_and_combining(scaling):
    assert scaling.plug_funnel("center/slots/b", np.float32(2)).pour(BATCH)["y"][0, 2] == 2
    assert list(scaling.unplug_funnel("center/slots/b").funnels) == ["x", "center/slots/b"]
    builder = GraphBuilder("next")
    (builder.funnel("y", "f16", [None, 3]) * builder.plugged("by", np.float16(2))).tap("z")
    both = scaling.combine(builder.build(), {"y": "y"})
    assert both.pour(BATCH)["next/z"][0, 2] == 6
    assert "flowchart" in both.mermaid()


def test_the_command_runs_a_saved_graph(scaling, tmp_path):
    scaling.save(tmp_path / "graph.json")
    with pytest.raises(FileExistsError):
        scaling.save(tmp_path / "graph.json")
    np.save(tmp_path / "x.npy", BATCH)
    arguments = ["run", tmp_path / "graph.json", tmp_path / "x.npy", "-o", tmp_path / "out"]
    subprocess.run([sys.executable, "-m", "pourback", *arguments], check=True)
    assert_same(pourback.read(tmp_path / "out")["y"], scaling.pour(BATCH)["y"])
    typed = Graph.load(Path(__file__).parents[3] / "examples/standardise.json")
    assert Graph.from_json(typed.to_json()).taps == typed.taps


def holding_itself():
    loop = {}
    loop["loop"] = loop
    return loop


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda x: x + np.ones(2), ValueError, "broadcasts"),
        (lambda x: x + GraphBuilder().constant(1), ValueError, "another graph"),
        (lambda x: x + holding_itself(), ValueError, "nested"),
        (lambda x: x + 2**70, OverflowError, "int"),
        (lambda x: x.cast("u8") + 300, ValueError, "u8 holds"),
        (lambda x: x.nonsense(), AttributeError, "no tank"),
        (lambda x: x.builder.add("nonsense", x), ValueError, "nonsense"),
        (lambda x: x.cast(None), TypeError, "expected a dtype"),
        (lambda x: x.cast(), ValueError, "dtype"),
        (lambda x: x.cast(type="f32"), TypeError, '"type" is unknown'),
        (lambda x: x.clip(mx=1), TypeError, "It takes a, min, max"),
        (lambda x: x.clip(max=np.nan), ValueError, "finite"),
        (lambda x: x.clip(max=x), TypeError, "Tube"),
        (lambda x: x.log(1), ValueError, "expected 1 inputs"),
        (lambda x: x.add(), TypeError, '"b" needs an input'),
        (lambda x: x.log(name="a").exp(name="a"), ValueError, "twice"),
        (lambda x: x[0, 0], IndexError, "one of its axes"),
        (lambda x: x[:, :, 0], IndexError, "too many"),
        (lambda x: x[1:], IndexError, "fixed extent"),
        (lambda x: x.value, ValueError, "funnel_like"),
        (bool, TypeError, "neither true nor false"),
        (list, TypeError, "not iterable"),
    ],
)
def test_a_mistake_raises_and_building_goes_on(misuse, error, message):
    builder = GraphBuilder()
    x = builder.funnel("x", "f32", [None, 3])
    with pytest.raises(error, match=message):
        misuse(x)
    (x + 1).tap("y")
    graph = builder.build()
    assert '"Add_1"' not in graph.to_json()
    assert_same(graph.pump(graph.pour(BATCH))["x"], BATCH)
