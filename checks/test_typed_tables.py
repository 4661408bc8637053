"""Parquet and Arrow tables through `pour`, `pump` and `decode`, as pyarrow writes and reads them."""

import datetime
import decimal
import json
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, feather, parquet

from conftest import COMMAND, NUMBERS, ROOT, noise, run

ROWS = 9_000
FILES = {
    "parquet": (parquet.write_table, parquet.read_table),
    "arrow": (feather.write_feather, feather.read_table),
}


def every_type():
    rng, at = np.random.default_rng(1), np.arange(ROWS)
    nulls, words = rng.random(ROWS) < 0.1, np.array(["elm", "", "NA", " Elm", "é\n"])[at % 5]
    columns = {f"noise {dtype}": pa.array(noise(dtype, (ROWS,)), mask=nulls) for dtype in NUMBERS}
    columns |= {
        "prices": pa.array(np.where(at == 7, -0.0, rng.normal(size=ROWS).round(2)), mask=nulls),
        "narrow prices": pa.array(rng.normal(size=ROWS).round(1).astype("f4")),
        "infinite": pa.array(np.where(at % 9 == 0, np.inf, at / 4)),
        "one long": pa.array(np.where(at == 8_500, 2**62, at)),
        "flag": pa.array(at % 2),
        "words": pa.array(words, mask=nulls),
        "views": pa.array(words, pa.string_view(), mask=nulls),
        "digits": pa.array(at.astype(str), pa.large_string()),
        "dictionary": pa.array(words, mask=nulls).dictionary_encode(),
        "day": pa.array(at.astype("M8[D]"), mask=nulls),
        "zoned": pa.array(at * 10**9 + 1, pa.timestamp("ns", "Europe/Oslo"), mask=nulls),
        "far": pa.array(noise("i8", (ROWS,)) // 2, pa.timestamp("us")),
        "time": pa.array(at * 1_000, pa.time64("us")),
        "span": pa.array(at, pa.duration("ms")),
        "money": pa.array([decimal.Decimal(int(cents)) / 100 for cents in at], pa.decimal128(9, 2)),
        "lists": pa.array([[row] * (row % 3) or None for row in at.tolist()]),
        "structs": pa.array([{"a": row, "b": [str(row)]} for row in at.tolist()]),
        "bytes": pa.array([b"\xff" * (row % 3) for row in at.tolist()]),
        "nothing": pa.nulls(ROWS),
        "all null": pa.nulls(ROWS, pa.float64()),
    }
    return pa.table(columns, metadata={"made by": "a test"})


def assert_same_table(ours, theirs):
    assert ours.schema.equals(theirs.schema) and ours.schema.metadata == theirs.schema.metadata
    for name in theirs.column_names:
        a, b = ours[name].combine_chunks(), theirs[name].combine_chunks()
        if pa.types.is_floating(b.type):
            a, b = (column.view(pa.binary(column.type.byte_width)) for column in (a, b))
        elif pa.types.is_dictionary(b.type):
            a, b = a.dictionary_decode(), b.dictionary_decode()
        assert a.equals(b), name


@pytest.mark.parametrize("extension", FILES)
@pytest.mark.parametrize(
    "flags", [[], ["--kind", "flag=category", "--kind", "day=category", "--carry", "prices"]]
)
def test_every_type_comes_back(extension, flags):
    (write, read), source, back = FILES[extension], f"in.{extension}", f"back.{extension}"
    write(every_type(), source)
    run("pour", source, "-o", "out", "--na-values", "3", *flags)
    run("verify", "out", source)
    run("pump", "out", "-o", back)
    assert_same_table(read(back), read(source))
    for rows in [8_500, 0, 7, 8_500], [1, 8_999], []:
        np.save("rows.npy", np.array(rows, int))
        run("pump", "out", "--rows", "rows.npy", "-o", back, "--force")
        expected = pa.concat_tables([read(source).slice(0, 0), *(read(source).slice(row, 1) for row in rows)])
        assert_same_table(read(back), expected)
    assert '"lists" has a type that CSV cannot hold' in run("pump", "out", "-o", "back.csv", status=2).stderr


def tensors(folder):
    return {path.name: np.load(path) for path in Path(folder).glob("*.npy")}


def test_a_fit_serves_both_formats_alike():
    trips = ROOT / "examples/trips.csv"
    parquet.write_table(csv.read_csv(trips), "trips.parquet")
    flags = ["--target", "minutes", "--calendar", "--split", "0.8,0.2", "--split-time", "started"]
    run("pour", trips, "-o", "text", *flags)
    run("pour", "trips.parquet", "-o", "typed", *flags)
    run("pour", trips, "-o", "text_by_typed", "--fit", "typed")
    with open("trips.parquet", "rb") as stream:
        subprocess.run(
            [COMMAND, "pour", "-", "-o", "typed_by_text", "--fit", "text"], stdin=stream, check=True
        )
    run("verify", "typed_by_text", "trips.parquet")
    for folder in "typed", "text_by_typed", "typed_by_text":
        assert len(tensors(folder)) >= 4
        for name, tensor in tensors(folder).items():
            np.testing.assert_allclose(tensor, tensors("text")[name], atol=1e-6, strict=True)
    assert json.loads(run("inspect", "typed", "--json").stdout)["residual_bytes"] < 3_000


def test_decoded_values_take_the_types_of_the_source():
    days = [datetime.date(2024, 1, day) for day in (1, 2, 3, 4)]
    table = pa.table({"n": pa.array([1, None, 3, 5], pa.int8()), "day": days, "y": ["a", "b", "a", None]})
    parquet.write_table(table, "in.parquet")
    run("pour", "in.parquet", "-o", "out", "--target", "y", "--scale", "n=none")
    numbers = np.load("out/numbers.npy")
    numbers[:3, 0] = [1e30, 2.4, np.nan]
    np.save("numbers.npy", numbers)
    np.save("scores.npy", [[0.1, 2.0], [0.0, 1.0], [3.0, -1.0], [5.0, 1.0]])
    expected = pa.table({"n": pa.array([127, 2, None, 5], pa.int8()), "day": days, "y": ["b", "b", "a", "a"]})
    for rows in [], ["--rows", "all"]:
        run(
            "decode",
            "out",
            "--numbers",
            "numbers.npy",
            "--target",
            "scores.npy",
            *rows,
            "-o",
            "d.parquet",
            "--force",
        )
        assert parquet.read_table("d.parquet").equals(expected)
    assert (
        run("pump", "out", "-o", "back.csv")
        and Path("back.csv").read_text().splitlines()[2] == ",2024-01-02,b"
    )


def test_edited_decimals_and_times_stay_valid():
    money = [decimal.Decimal(text) for text in ("12345678901234567.89", "0.10", "2.00", "3.00")]
    clock = pa.array([0, 60, 120, 180], pa.time32("s"))
    table = pa.table(
        {"money": pa.array(money, pa.decimal128(20, 2)), "clock": clock, "__index_level_0__": range(4)}
    )
    feather.write_feather(table, "in.arrow")
    run("pour", "in.arrow", "-o", "out", "--scale", "none", "--dtype", "f64")
    numbers = np.load("out/numbers.npy")
    numbers[1:] = [[-7.3, -5], [1e30, 1e9], [np.nan, 61]]
    np.save("numbers.npy", numbers)
    run("decode", "out", "--numbers", "numbers.npy", "--rows", "all", "-o", "back.arrow")
    back = feather.read_table("back.arrow")
    assert back.schema.equals(table.schema)
    assert back["money"].to_pylist() == [
        money[0],
        decimal.Decimal("-7.30"),
        decimal.Decimal("9" * 18 + ".99"),
        None,
    ]
    assert back["clock"].cast(pa.int32()).to_pylist() == [0, 0, 86_399, 61]


def test_a_text_becomes_typed_columns_unless_a_cell_would_be_lost():
    Path("in.csv").write_text("n,x,when,ok,odd\n1,0.5,2024-01-02,yes,1\nNA,1.5,,no,2\n3,2,2024-01-03,,-\n")
    run("pour", "in.csv", "-o", "out")
    run("pump", "out", "-o", "back.arrow")
    assert feather.read_table("back.arrow").to_pydict() == {
        "n": [1, None, 3],
        "x": [0.5, 1.5, 2.0],
        "when": [datetime.datetime(2024, 1, 2), None, datetime.datetime(2024, 1, 3)],
        "ok": [True, False, None],
        "odd": ["1", "2", "-"],
    }


@pytest.mark.parametrize("extension", FILES)
def test_empty_and_damaged_files(extension):
    (write, read), source = FILES[extension], f"in.{extension}"
    write(every_type().slice(0, 0), source)
    run("pour", source, "-o", "empty")
    run("pump", "empty", "-o", f"back.{extension}")
    assert_same_table(read(f"back.{extension}"), read(source))
    write(every_type(), source)
    assert "differ" in run("verify", "empty", source, status=1).stderr
    Path(source).write_bytes(Path(source).read_bytes()[:-20])
    assert f"{source}: the table is damaged" in run("pour", source, "-o", "out", status=1).stderr
