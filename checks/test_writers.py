"""Tables as pandas, Polars and Spark write them come back as those programs would read them."""

import datetime
import io
import lzma
import uuid
import zipfile
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from conftest import run

CSV = b"a,b\n1,2\n3,4\n"


def round_trip(source, target):
    run("pour", source, "-o", "out")
    run("verify", "out", source)
    run("pump", "out", "-o", target)
    return target


def write_int96(times):
    parquet.write_table(
        pa.table(times), "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )


def test_spark_s_times_beyond_nanoseconds():
    far = [datetime.datetime(9999, 12, 31, 23, 59, 59, 999_999), None, datetime.datetime(1, 1, 1)]
    times = {
        "far": pa.array(far),
        "in lists": pa.array([far, [], None]),
        "fine": pa.array([1, 2, 3], pa.timestamp("ns")),
    }
    write_int96(times)
    back = parquet.read_table(round_trip("in.parquet", "back.parquet"))
    assert all(back[name].to_pylist() == times[name].to_pylist() for name in times)


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
def test_units_that_parquet_lacks_are_written_as_pyarrow_does(write):
    seconds = pa.timestamp("s", "Europe/Oslo")
    columns = {
        "day": pa.array([datetime.date(2020, 1, 1), None], pa.date64()),
        "zoned": pa.array([1_577_872_800, None], seconds),
        "nested": pa.array([[{"at": 5}], None], pa.list_(pa.struct([("at", seconds)]))),
        "clock": pa.array([3_600, 0], pa.time32("s")),
    }
    write(pa.table(columns), "in")
    parquet.write_table(pa.table(columns), "theirs.parquet")
    assert parquet.read_table(round_trip("in", "back.parquet")).equals(parquet.read_table("theirs.parquet"))


@pytest.mark.parametrize("target", ["back.parquet", "back.arrow"])
@pytest.mark.parametrize("unused", [1, 300, 70_000])
def test_ordered_categories_keep_their_order(target, unused):
    levels = ["low", "mid", *(f"never {n}" for n in range(unused)), "high"]
    frame = pd.DataFrame(
        {"level": pd.Categorical(["high", None, "low", "mid"] * 5_000, levels, ordered=True)}
    )
    frame.assign(n=range(len(frame))).to_parquet("in.parquet", row_group_size=7_001)
    read = pd.read_parquet if target.endswith("parquet") else pd.read_feather
    pd.testing.assert_frame_equal(read(round_trip("in.parquet", target)), pd.read_parquet("in.parquet"))
    if target.endswith("parquet"):
        assert pl.read_parquet(target)["level"].to_list()[:5] == ["high", None, "low", "mid", "high"]


def test_another_order_is_another_table():
    for name, levels in [("in", ["low", "high"]), ("other", ["high", "low"])]:
        pd.DataFrame({"level": pd.Categorical(["high", "low"], levels, ordered=True)}).to_feather(name)
    round_trip("in", "back.arrow")
    assert "differ" in run("verify", "out", "other", status=1).stderr


@pytest.mark.parametrize(
    ("start", "read"),
    [
        (parquet.ParquetWriter, parquet.read_table),
        (pa.ipc.new_stream, lambda path: pa.ipc.open_stream(path).read_all()),
    ],
    ids=["parquet", "stream"],
)
def test_dictionaries_that_change(start, read):
    chunks = [pd.Categorical([f"{letter}{n}" for n in range(100)] * 3) for letter in "ab"]
    tables = [pa.table({"c": pa.array(chunk)}) for chunk in chunks]
    with start("in", tables[0].schema) as writer:
        for table in tables:
            writer.write_table(table)
    assert read(round_trip("in", "back")).to_pydict() == read("in").to_pydict()
    assert ".arrows" in run("pump", "out", "-o", "back.arrow", status=1).stderr


def test_dictionaries_of_other_things_and_logical_types():
    columns = {
        "flag": pa.array([True, False]).dictionary_encode(),
        "empty": pa.array([None, None], pa.string()).dictionary_encode(),
        "id": pa.array([uuid.UUID(int=n).bytes for n in range(2)], pa.uuid()),
        "json": pa.array(["{}", "[1]"], pa.json_()),
    }
    parquet.write_table(pa.table(columns), "in.parquet")
    ours, theirs = (
        parquet.ParquetFile(path) for path in [round_trip("in.parquet", "back.parquet"), "in.parquet"]
    )
    assert ours.read().to_pydict() == theirs.read().to_pydict()
    assert [column.logical_type.type for column in ours.schema] == ["NONE", "STRING", "UUID", "JSON"]


def test_a_second_stream_is_not_dropped():
    stream = pl.DataFrame({"a": [1, 2]}).write_ipc_stream(None).getvalue()
    Path("in").write_bytes(stream * 2)
    assert "after the end" in run("pour", "in", "-o", "out", status=1).stderr


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", content)
    return file.getvalue()


@pytest.mark.parametrize(("pack", "name"), [(zipped, "zip"), (lzma.compress, "xz")])
def test_other_formats_are_named(pack, name):
    Path("in").write_bytes(pack(CSV))
    assert name in run("pour", "in", "-o", "out", status=1).stderr


def test_zstd_with_a_long_window():
    # A frame that asks for a window of 2^31 bytes, and has one raw block.
    Path("in").write_bytes(b"\x28\xb5\x2f\xfd\0\xa8" + (len(CSV) << 3 | 1).to_bytes(3, "little") + CSV)
    assert Path(round_trip("in", "back.csv")).read_bytes() == CSV
