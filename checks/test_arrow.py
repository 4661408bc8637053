import datetime
import decimal
import json
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conftest import COMMAND, NUMBERS, arrays_of, assert_same, convert, noise, refusal, run, saved

FORMATS = pytest.mark.parametrize("end", ["parquet", "arrow"])


def read(path):
    table = pq.read_table(path) if path.endswith("parquet") else pa.ipc.open_file(path).read_all()
    table.validate(full=True)
    return table


def written(table, end, compression=None):
    """In groups of two rows. An `arrows` file is a stream."""
    path = f"theirs.{end}"
    if end == "parquet":
        pq.write_table(table, path, row_group_size=2, compression=compression, write_page_checksum=True)
        return path
    start = pa.ipc.new_file if end == "arrow" else pa.ipc.new_stream
    with start(path, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, max_chunksize=2)
    return path


@FORMATS
def test_they_read_ours(end):
    rows = 70_000
    vectors = {code: noise(code, (rows,)) for code in NUMBERS}
    vectors |= {"text": np.arange(rows).astype("U"), "day": np.arange(-9, rows - 9).astype("M8[D]")}
    vectors |= {"time": np.resize(np.array([1, "NaT", -5], "M8[us]"), rows)}
    splits = np.cumsum([0, *np.arange(rows) % 3])
    nested = {"cube": noise("i2", (rows, 2, 3)), "r": noise("i4", (splits[-1], 2)), "r_row_splits": splits}
    table = read(convert(saved(**vectors, **nested), f"ours.{end}"))

    assert table.column_names == [*vectors, "cube", "r"] and table["time"].null_count == rows // 3
    for name, vector in vectors.items():
        assert_same(table[name].to_numpy().astype("U") if name == "text" else table[name].to_numpy(), vector)
    assert table["cube"].to_pylist() == nested["cube"].tolist()
    assert table["r"].to_pylist() == [row.tolist() for row in np.split(nested["r"], splits[1:-1])]
    assert_same(arrays_of(f"ours.{end}"), vectors | nested)


@FORMATS
@pytest.mark.parametrize("shape", [(0,), (0, 3), (2, 0), (2, 0, 3), (2, 3, 0)])
def test_empty_arrays_keep_their_shapes(end, shape):
    empty = {"x": np.zeros(shape, "f4")}
    assert_same(arrays_of(convert(saved(**empty), f"ours.{end}")), empty)


@pytest.mark.parametrize(
    ("end", "compression"),
    [("parquet", codec) for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]]
    + [("arrow", None), ("arrow", "lz4"), ("arrows", "zstd")],
)
def test_we_read_theirs(end, compression):
    cube = noise("i4", (3, 2, 2))
    table = pa.table({
        "word": pa.array(["b", "é", "b"]).dictionary_encode(),
        "view": pa.array(["a" * 40, "", "c"], pa.string_view()),
        "day": [datetime.date(2024, 2, 29), None, datetime.date(1969, 1, 1)],
        "lists": [[[1, 2]], [], [[3, 4], [5, 6]]],
        "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(cube),
        "holes": [1.5, None, 3.0],
    })  # fmt: skip
    expected = {
        "word": np.array(["b", "é", "b"]),
        "view": np.array(["a" * 40, "", "c"]),
        "day": np.array(["2024-02-29", "NaT", "1969-01-01"], "M8[D]"),
        "lists": np.array([[1, 2], [3, 4], [5, 6]]),
        "lists_row_splits": np.array([0, 1, 1, 3]),
        "tensor": cube,
        "holes": np.array([1.5, np.nan, 3.0]),
        "holes_missing": np.array([False, True, False]),
    }
    assert_same(arrays_of(written(table, end, compression)), expected)


@FORMATS
def test_nulls_and_zones_survive(end):
    table = pa.table({
        "int": [None, 0, 2**62 + 1],
        "text": ["", None, "a"],
        "flag": [None, None, True],
        "list": [[], None, [1.5]],
        "pair": pa.array([[1, 2], None, [3, 4]], pa.list_(pa.int8(), 2)),
        "bytes": [b"\xff", b"", None],
        "nothing": pa.nulls(3),
        "zoned": pa.array([1, None, 3], pa.timestamp("ms", "Europe/Oslo")),
    })  # fmt: skip
    ours = read(convert(written(table, "arrow"), f"ours.{end}"))
    assert ours.to_pydict() == table.to_pydict() and ours["zoned"].type == table["zoned"].type


@FORMATS
def test_seconds_and_minutes_are_still_times(end):
    times = {unit: np.array(["2024-05-06T07:08"], f"M8[{unit}]") for unit in ["s", "m"]}
    assert read(convert(saved(**times), f"ours.{end}")).to_pylist() == [
        dict.fromkeys(times, datetime.datetime(2024, 5, 6, 7, 8))
    ]


def test_embeddings_become_a_matrix():
    theirs = written(pa.table({"e": [[1.0, 2.0], [3.0, 4.0]]}), "arrow")
    assert_same(arrays_of(theirs, "--dense"), {"e": np.array([[1.0, 2.0], [3.0, 4.0]])})
    theirs = written(pa.table({"id": [1, 2], "embedding": [[1.0, 2.0], [3.0, 4.0]]}), "parquet")
    assert_same(np.load(convert(theirs, "x.npy", "--only", "embedding")), np.array([[1.0, 2.0], [3.0, 4.0]]))


@FORMATS
@pytest.mark.parametrize("column", [[decimal.Decimal("1.5")], [{"a": 1}], [[1, None]], [[[1], [2, 3]]]])
def test_an_unsupported_column_spoils_no_other(end, column):
    theirs = written(pa.table({"odd": column, "x": [1]}), end)
    assert "supported" in refusal(theirs, "out.npz")
    assert_same(arrays_of(theirs, "--except", "odd"), {"x": np.array([1])})


def test_sparks_far_dates_do_not_wrap():
    far = [datetime.datetime(9999, 12, 31, 1, 2, 3, 4), datetime.datetime(1500, 1, 1)]
    table = pa.table({"far": far, "lists": [far, []], "near": pa.array([1, None], pa.timestamp("ns"))})
    pq.write_table(table, "theirs.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    far = np.array(far, "M8[us]")
    expected = {"far": far, "lists": far, "lists_row_splits": np.array([0, 2, 2])}
    assert_same(arrays_of("theirs.parquet"), expected | {"near": np.array([1, "NaT"], "M8[ns]")})


@FORMATS
@pytest.mark.parametrize(
    ("name", "start", "stop", "step", "index"),
    [
        ("year", 2019, 2021, 1, [2019, 2020]),
        (None, 5, 0, -3, [5, 2]),
        (None, 0, 2, 1, None),
        ("old", 0, 9, 1, None),
    ],
)
def test_an_index_in_pandas_metadata_is_an_array(end, name, start, stop, step, index):
    about = {"index_columns": [{"kind": "range", "name": name, "start": start, "stop": stop, "step": step}]}
    theirs = written(pa.table({"x": [1, 2]}, metadata={"pandas": json.dumps(about)}), end)
    expected = {name or "__index_level_0__": np.array(index)} if index else {}
    assert_same(arrays_of(theirs), {"x": np.array([1, 2])} | expected)


def test_nulls_come_back_from_their_marks_and_no_others_do():
    table = pa.table(
        {"id": [1, None, 0], "list": [None, [], [1]], "age": [7, 8, 9], "age_missing": [True] * 3}
    )
    between = convert(convert(written(table, "parquet"), "a.npz"), "b.safetensors")
    assert read(convert(between, "ours.parquet")).to_pydict() == table.to_pydict()
    assert list(arrays_of("a.npz", "--only", "id")) == ["id", "id_missing"]


def test_a_null_is_nan_among_floats_and_fits_any_cast():
    theirs = written(pa.table({"i": [1, None], "f": [None, 2.0], "e": [[None, 1.0], [2.0]]}), "parquet")
    assert_same(
        np.load(convert(theirs, "i.npy", "--only", "i", "--cast", "f32")), np.array([1, np.nan], "f4")
    )
    assert read(convert(theirs, "ours.arrow", "--cast", "f=i8"))["f"].to_pylist() == [None, 2]
    assert_same(arrays_of(theirs)["e"], np.array([np.nan, 1, 2]))


@FORMATS
def test_nat_within_a_matrix(end):
    times = {"t": np.array([["2020-01-01", "NaT"]], "M8[ms]")}
    assert_same(arrays_of(convert(saved(**times), f"ours.{end}")), times)


def test_the_zone_of_seconds_and_what_values_stand_for():
    uuids = pa.array([bytes(16)], pa.uuid())
    theirs = written(pa.table({"t": pa.array([0], pa.timestamp("s", "Europe/Paris")), "u": uuids}), "parquet")
    assert "stand for arrow.uuid" in run("convert", theirs, "ours.arrow").stderr
    assert (read("ours.arrow")["t"].type.tz, read("ours.arrow")["u"].to_pylist()) == (
        "Europe/Paris",
        [bytes(16)],
    )


def test_rows_that_take_no_bytes_are_not_believed():
    with pa.ipc.new_file("theirs.arrow", pa.schema({"n": pa.null()})) as writer:
        writer.write_table(pa.table({"n": pa.Array.from_buffers(pa.null(), 2**30, [None])}))
    assert "has no bytes for them" in refusal("theirs.arrow", "out.npz")


def test_one_long_string_does_not_fill_the_disk():
    pq.write_table(pa.table({"t": ["x" * 200_000] + ["a"] * 20_000}), "theirs.parquet")
    assert "pads each string" in refusal("theirs.parquet", "out.npz")


def test_a_schema_that_makes_no_sense_is_an_ordinary_error():
    data = Path(written(pa.table({"x": pa.array([[1.5]], pa.list_(pa.float32(), 1))}), "arrow")).read_bytes()
    # The code of a list of fixed size becomes that of a map.
    messages = []
    for at in (at for at, byte in enumerate(data) if byte == 16):
        Path("odd.arrow").write_bytes(data[:at] + bytes([17]) + data[at + 1 :])
        messages.append(
            subprocess.run([COMMAND, "inspect", "odd.arrow"], capture_output=True, text=True).stderr
        )
    assert any("odd.arrow: byte " in message for message in messages)
    assert not any("panicked" in message for message in messages)
