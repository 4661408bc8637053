"""Arrays on their way to Rust and back, and in files."""

import gc
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.numpy

import pourback
from pourback import Arrays, Ragged

NUMBERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
DATETIMES = [f"M8[{unit}]" for unit in ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns"]]
LAYOUTS = {
    "c": lambda a: a,
    "fortran": np.asfortranarray,
    "strided": lambda a: a[::-1, :, ::2],
    "permuted": lambda a: a.transpose(1, 0, 2),
    "broadcast": lambda a: np.broadcast_to(a[:1], a.shape),
    "empty": lambda a: a[:, :0],
    "scalar": lambda a: a[1, 1, 1, ...],
    "unaligned": lambda a: np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1),
}


def there_and_back(value):
    return pourback.GraphBuilder().constant(value).value


def assert_same(found, expected):
    assert (found.dtype, found.shape, found.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


@pytest.mark.parametrize("dtype", [*NUMBERS, *DATETIMES, ml_dtypes.bfloat16])
def test_every_dtype_and_layout_crosses(dtype):
    for layout in LAYOUTS.values():
        array = layout(np.arange(24).reshape(2, 3, 4).astype(dtype))
        assert_same(there_and_back(array), array)


@pytest.mark.parametrize("dtype", ["i2", "u8", "f4", "M8[s]"])
def test_big_endian_becomes_native(dtype):
    assert_same(there_and_back(np.arange(5).astype(">" + dtype)), np.arange(5).astype(dtype))


def test_any_byte_is_true():
    assert there_and_back(np.array([0, 1, 2, 255], "u1").view(bool)).tobytes() == b"\0\1\1\1"


@pytest.mark.parametrize(
    "make", [list, lambda texts: np.array(texts, "T"), lambda texts: np.array(texts, "O")]
)
def test_strings_lose_nothing(make):
    texts = [["", "nul\0"], ["\U0001f980 crème", "x" * 300]] * 3000
    back = there_and_back(make(texts))
    assert (back.dtype, back.tolist()) == (np.dtypes.StringDType(), texts)


def test_strings_of_any_width_in_any_layout():
    texts = np.array([["a", "b" * 20, ""], ["c" * 300, "é", "d"]], "T")
    for view in [texts.T, texts[::-1, ::2], texts[:0], texts[1, 0, ...], np.broadcast_to(texts[0], (2, 3))]:
        assert there_and_back(view).tolist() == view.tolist()
    nullable = np.dtypes.StringDType(na_object=None)
    assert there_and_back(np.array(["a", ""], nullable)).tolist() == ["a", ""]
    with pytest.raises(TypeError, match="element 1 is NoneType"):
        there_and_back(np.array(["a", None], nullable))


def test_strings_of_fixed_width():
    inner = np.array([["a\0b", ""], ["😀", "c"]]).T
    assert there_and_back(inner).tolist() == inner.tolist() and there_and_back(np.array("é")).tolist() == "é"
    for array in [np.array(["a", "é"]), np.array(["a", "é"], ">U3"), np.array([b"a", "é".encode()])]:
        assert there_and_back(array).tolist() == ["a", "é"]
    assert there_and_back("end\0").tolist() == "end\0"


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (np.zeros(2, complex), TypeError, "complex128"),
        (np.zeros(2, "m8[s]"), TypeError, "timedelta"),
        (np.zeros(2, "M8[10s]"), TypeError, "10s"),
        (np.zeros(2, "i4,f4"), TypeError, "not supported"),
        (np.zeros(2, ml_dtypes.float8_e5m2), TypeError, "float8"),
        (["a", None], TypeError, "element 1 is NoneType"),
        ([1, "a"], TypeError, "element 0 is int"),
        (np.array([b"\xff"]), ValueError, "not UTF-8"),
        (["\ud800"], ValueError, "surrogate"),
        (np.ma.array([1, 2], mask=[0, 1]), ValueError, "masked"),
        (np.zeros([1] * 40), ValueError, "40"),
    ],
)
def test_what_has_no_dtype_is_refused(value, error, message):
    with pytest.raises(error, match=message):
        there_and_back(value)


def test_results_are_writable_unless_shared():
    builder = pourback.GraphBuilder()
    x = builder.funnel("x", "f64", [None, 2]) + 1
    x.tap("one").tap("same")
    (x * 2).transpose().tap("alone")
    (x * 3).broadcast_to([2, -1, -1]).tap("repeated")
    taps = builder.build().pour(np.zeros((3, 2))).taps
    gc.collect()
    assert [name for name, tap in taps.items() if tap.flags.writeable] == ["alone"]
    assert not any(tap.flags.owndata for tap in taps.values())
    assert taps["alone"].tolist() == [[2] * 3] * 2
    with pytest.raises(ValueError):
        taps["one"].flags.writeable = True


@pytest.mark.parametrize("extension", ["npy", "djcsa", "fb", "bin"])
def test_one_array(tmp_path, extension):
    array = np.arange(6, dtype="f4").reshape(2, 3)
    pourback.write(tmp_path / f"a.{extension}", array)
    back = pourback.read(tmp_path / f"a.{extension}")
    (back,) = back.values() if isinstance(back, Arrays) else [back]
    assert_same(back, array)
    assert back.flags.writeable


@pytest.mark.parametrize(
    "format", ["npz", "npz-compressed", "safetensors", "samediff", "tfrecord", "parquet", "arrow"]
)
def test_named_and_ragged_arrays(tmp_path, format):
    matrix, rows = np.arange(6, dtype="f4").reshape(3, 2), [[1, 2], [], [3]]
    pourback.write(tmp_path / "a", {"x": matrix, "r": Ragged.from_rows(rows)}, format=format)
    back = pourback.read(tmp_path / "a", format=format)
    assert (sorted(back), back["r"].tolist()) == (["r", "x"], rows)
    assert_same(back["x"], matrix)


def test_files_are_those_of_other_libraries(tmp_path):
    array = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    pourback.write(tmp_path / "ours.npy", array)
    assert_same(np.load(tmp_path / "ours.npy"), array)
    np.savez(tmp_path / "theirs.npz", a=array, words=["x", "yz"])
    assert pourback.read(tmp_path / "theirs.npz")["words"].tolist() == ["x", "yz"]
    pourback.write(tmp_path / "a.safetensors", {"a": array})
    assert_same(safetensors.numpy.load_file(tmp_path / "a.safetensors")["a"], array)


@pytest.mark.parametrize("middle", ["npz", "arrow"])
def test_nulls_and_metadata_survive(tmp_path, middle):
    columns = {"n": [1, None, 3], "f": [None, 0.5, 1.0], "s": ["a", None, ""], "r": [[1], None, []]}
    zoned = pa.array([0, 1, None], pa.timestamp("ms", "UTC"))
    table = pa.table({**columns, "t": zoned, "b": [b"\xff", b"", b"ab"]}, metadata={"by": "me"})
    pq.write_table(table, tmp_path / "a.parquet")
    arrays = pourback.read(tmp_path / "a.parquet")
    assert {name: arrays[name].tolist() for name in columns} == columns
    assert (arrays.metadata, arrays.time_zones, arrays.binary) == ({"by": "me"}, {"t": "UTC"}, {"b"})
    pourback.write(tmp_path / f"b.{middle}", pickle.loads(pickle.dumps(arrays)).copy())
    pourback.write(tmp_path / "c.parquet", pourback.read(tmp_path / f"b.{middle}"))
    assert pq.read_table(tmp_path / "c.parquet").to_pydict() == table.to_pydict()


def test_feature_names_are_kept_or_missed(tmp_path):
    arrays = Arrays({"hits": np.zeros((2, 2), "f4")}, feature_names={"hits": ["x", "y"]})
    pourback.write(tmp_path / "a.djcsa", arrays)
    assert pourback.read(tmp_path / "a.djcsa").feature_names == {"hits": ["x", "y"]}
    with pytest.warns(UserWarning, match="left out: the feature names"):
        pourback.write(tmp_path / "a.npy", arrays)


def test_options(tmp_path):
    path = tmp_path / "a.npz"
    pourback.write(path, {"a": [0.5], "b": [300], "r": Ragged([1, 2], [0, 1, 2])})
    assert list(pourback.read(path, only="a", rename={"a": "z"})) == ["z"]
    assert list(pourback.read(path, exclude=["a", "r"])) == ["b"]
    assert pourback.read(path, dense=True)["r"].shape == (2, 1)
    assert [array.dtype for array in pourback.read(path, exclude="r", cast=["f16", np.int32]).values()] == [
        "f2",
        "i4",
    ]
    with pytest.raises(ValueError, match="300"):
        pourback.read(path, cast={"b": "u8"})
    assert "stored as i32" in pourback.write(tmp_path / "a.djcsa", np.ones(2, "u1"))[0]


def test_refusals_leave_nothing(tmp_path):
    with pytest.raises(ValueError, match="f64"):
        pourback.write(tmp_path / "a.tfrecord", {"x": [0.1]})
    with pytest.raises(ValueError, match="npz"):
        pourback.write(tmp_path / "a.npy", {"x": [1], "y": [2]})
    with pytest.raises(ValueError, match="whole rows"):
        pourback.write(tmp_path / "a.npz", np.ma.array([[1, 2]], mask=[[0, 1]]))
    with pytest.raises(FileNotFoundError):
        pourback.read(tmp_path / "a.npy")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
def test_a_signal_stops_a_write(tmp_path, capfd):
    # Uninterrupted, this would compress 8 GB.
    arrays = dict.fromkeys(map(str, range(100)), np.random.default_rng(0).random(10_000_000))
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            pourback.write(tmp_path / "a.npz", arrays, format="npz-compressed")
    finally:
        signal.signal(signal.SIGALRM, before)
    assert not list(tmp_path.iterdir()) and not capfd.readouterr().err


def test_only_force_replaces(tmp_path):
    pourback.write(tmp_path / "a.npy", [1])
    with pytest.raises(FileExistsError):
        pourback.write(tmp_path / "a.npy", [2])
    pourback.write(tmp_path / "a.npy", [3], force=True)
    assert pourback.read(tmp_path / "a.npy").tolist() == [3]


def test_an_unreadable_array_spoils_no_other(tmp_path):
    np.savez(tmp_path / "a.npz", good=[1], bad=[1j])
    with pytest.raises(ValueError, match="bad"):
        pourback.read(tmp_path / "a.npz")
    assert list(pourback.read(tmp_path / "a.npz", exclude="bad")) == ["good"]


def test_a_poured_folder(tmp_path):
    table = Path(__file__).parents[3] / "examples/trips.csv"
    subprocess.run([sys.executable, "-m", "pourback", "pour", table, "-o", tmp_path / "out"], check=True)
    arrays = pourback.read(tmp_path / "out")
    assert_same(arrays["numbers"], np.load(tmp_path / "out/numbers.npy"))
    assert len(arrays.feature_names["numbers"]) == arrays["numbers"].shape[1]


def test_ragged():
    ragged = Ragged(["a", "b", "c"], [0, 2, 2, 3], missing=[False, True, False])
    assert (len(ragged), ragged[-1].tolist(), list(ragged)[1]) == (3, ["c"], None)
    assert pickle.loads(pickle.dumps(ragged)).tolist() == [["a", "b"], None, ["c"]]
    with pytest.raises(IndexError):
        ragged[3]
    for arguments in [([1], [0, 2]), ([1], []), (1, [0]), ([1], [0, 1], [True]), ([1], [0, 1], [False] * 2)]:
        with pytest.raises(ValueError):
            Ragged(*arguments)
    for rows in [[], [1], [[1], [[1]]]]:
        with pytest.raises(ValueError):
            Ragged.from_rows(rows)
