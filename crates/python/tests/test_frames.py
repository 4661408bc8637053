"""A frame comes back as the same kind of frame, equal in values, types, nulls and index."""

import base64
import datetime as dt
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pytest

import pourback

pytestmark = [pytest.mark.usefixtures("examples"), pytest.mark.filterwarnings("ignore::pourback.DataWarning")]
DAYS = pd.date_range("2024-03-30", periods=4, freq="D")

PANDAS_COLUMNS = {
    "floats": [0.1, np.nan, -np.inf, 1e300],
    "float32": np.array([0.1, -0.0, 3e38, np.nan], "f4"),
    "float16": np.array([0.1, 2, 3, np.nan], "f2"),
    "extreme integers": [-(2**63), 2**63 - 1, 0, 1],
    "uint64": np.array([2**64 - 1, 0, 5, 5], "u8"),
    "int8": np.array([-128, 127, 0, 0], "i1"),
    "bool": [True, False, True, True],
    "Int64": pd.array([1, None, 2**53 + 1, 4], "Int64"),
    "UInt8": pd.array([1, None, 255, 4], "UInt8"),
    "Float64": pd.array([0.1, None, 2.5, 4], "Float64"),
    "boolean": pd.array([True, None, False, True], "boolean"),
    "str": pd.array(["a", None, "", "NA"], "str"),
    "string[python]": pd.array(["a", None, " a", "nan"], "string[python]"),
    "string[pyarrow]": pd.array(["1.50", None, "007", "1e3"], "string[pyarrow]"),
    "objects with None": np.array(["a", None, "b", "a"], object),
    "objects with NaN": np.array(["a", np.nan, "b", "a"], object),
    "objects with any null": np.array([pd.NA, None, np.nan, "a"], object),
    "objects that are all None": np.array([None] * 4, object),
    "integer objects": np.array([1, None, 3, 4], object),
    "bool objects": np.array([True, np.nan, False, True], object),
    "bytes": np.array([b"\xff", b"", None, b"a"], object),
    "lists": pd.Series([[1], [], None, [2, 3]]).to_numpy(),
    "decimals": [Decimal("1.10"), None, Decimal("-12345678901234567890.99"), Decimal("0.01")],
    "dates": [dt.date(2024, 2, 29), None, dt.date(1, 1, 1), dt.date(9999, 12, 31)],
    "times": [dt.time(1, 2, 3, 4), None, dt.time(0), dt.time(23, 59)],
    "categories": pd.Categorical(["b", None, "a", "b"], ["z", "b", "a"]),
    "ordered": pd.Categorical(["low", "high", None, "low"], ["low", "mid", "high"], ordered=True),
    "integer categories": pd.Categorical([30, 10, 10, None], [30, 20, 10]),
    "object categories": pd.Categorical(["a", "b", "a", None], pd.Index(["b", "a"], dtype=object)),
    "zoned categories": pd.Categorical(list(DAYS.tz_localize("Asia/Tokyo"))),
    "bins": pd.cut([1, 5, 9, np.nan], [0, 4, 8, 12]),
    "quartiles": pd.qcut([0.1, 0.25, 1 / 3, 9], 2),
    "bins of days": pd.cut(DAYS.tz_localize("Europe/Oslo"), 2, right=False),
    "period categories": pd.Categorical(pd.period_range("2024", periods=4, freq="Q")),
    "duration categories": pd.Categorical(pd.to_timedelta([1, None, -5, 10**15])),
    "embeddings": pd.Series(
        [np.array([1, np.nan], "f4"), None, np.zeros(0, "f4"), np.ones(3, "f4")]
    ).to_numpy(),
    "nanoseconds": pd.to_datetime([1_700_000_000_123_456_789, None, -(2**62), 0]),
    "seconds": DAYS.as_unit("s"),
    "zoned": DAYS.tz_localize("Europe/Oslo").insert(1, pd.NaT)[:4],
    "utc": DAYS.tz_localize("UTC"),
    "offset": DAYS.tz_localize(dt.timezone(dt.timedelta(hours=5, minutes=30))),
    "durations": pd.to_timedelta([1, None, -5, 10**15]),
    "long durations": pd.to_timedelta([2**62 + 1, None, 1 - 2**63, 0]),
    "periods": pd.period_range("2024-01", periods=4, freq="M"),
    "intervals": pd.interval_range(0, 4),
    "arrow integers": pd.array([1, None, 3, 4], "int32[pyarrow]"),
    "arrow decimals": pd.array([Decimal("1.5"), None, 2, 3], pd.ArrowDtype(pa.decimal128(9, 3))),
}

INDEXES = {
    "steps": pd.RangeIndex(10, 2, -2, name="n"),
    "repeated": pd.Index([7, 7, 3, 1]),
    "named like a column": pd.Index(list("wxyz"), name="x"),
    "objects": pd.Index(["a", None, "c", "d"], dtype=object, name=3),
    "days": DAYS.tz_localize("America/Lima").rename("day"),
    "periods": pd.period_range("2024", periods=4, freq="Y"),
    "categories": pd.CategoricalIndex(list("abab"), list("cba")),
    "levels": pd.MultiIndex.from_product([["a", "b"], pd.array([1, None], "Int64")], names=["key", None]),
    "a level of row numbers": pd.MultiIndex.from_arrays([pd.RangeIndex(4), list("aabb")]),
    "a level with gaps": pd.MultiIndex.from_tuples([(1, "a"), (np.nan, "b"), (3, "a"), (1, "c")]),
}

LABELS = {
    "positions": pd.RangeIndex(2),
    "repeated": pd.Index(["x", "x"], name="label"),
    "mixed": pd.Index([1, "1"]),
    "objects": pd.Index(["", " "], dtype=object),
    "days": DAYS[:2],
    "levels": pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["key", "n"]),
}


def assert_same_pandas(ours, theirs):
    pd.testing.assert_frame_equal(
        ours, theirs, check_exact=True, check_index_type=True, check_column_type=True
    )
    for (_, own), (_, other) in zip(ours.items(), theirs.items(), strict=True):
        assert [type(value) for value in own] == [type(value) for value in other]


def assert_comes_back(frame, **options):
    poured, rows = pourback.pour(frame, **options), [3, 0, 0, 2]
    poured.save("out", force=True)
    for table in (poured, pourback.load("out")):
        if isinstance(frame, pd.DataFrame):
            assert_same_pandas(table.pump(), frame)
            pd.testing.assert_frame_equal(
                table.pump(rows), frame.take(rows), check_exact=True, check_freq=False
            )
        else:
            polars.testing.assert_frame_equal(table.pump(), frame, check_exact=True)
            polars.testing.assert_frame_equal(table.pump(rows), frame[rows], check_exact=True)
    return poured


@pytest.mark.parametrize("name", PANDAS_COLUMNS)
def test_a_column_of_pandas_comes_back(name):
    values = PANDAS_COLUMNS[name]
    assert_comes_back(pd.DataFrame({name: pd.Series(values, dtype=getattr(values, "dtype", None))}))


@pytest.mark.parametrize("name", INDEXES)
def test_an_index_comes_back_and_is_no_feature(name):
    poured = assert_comes_back(pd.DataFrame({"x": [1.5, 2, 3, 4]}, index=INDEXES[name]))
    assert poured.feature_names == ["x"]


@pytest.mark.parametrize("name", LABELS)
def test_labels_come_back(name):
    assert_comes_back(pd.DataFrame(np.arange(8.0).reshape(4, 2), columns=LABELS[name]))


@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_frames_of_many_blocks_come_back(dtype):
    rng, rows = np.random.default_rng(1), 30_000
    columns = {
        name: pd.Series(values, dtype=getattr(values, "dtype", None))
        for name, values in PANDAS_COLUMNS.items()
    }
    frame = pd.DataFrame(columns).take(rng.integers(0, 4, rows)).assign(noise=rng.normal(size=rows))
    poured, picks = assert_comes_back(frame, dtype=dtype), rng.integers(0, rows, 50)
    assert_same_pandas(poured.pump(picks), frame.take(picks))


def test_a_frame_without_rows_comes_back():
    frame = pd.DataFrame({"a": pd.array([], "Int64"), "b": pd.array([], "str"), "c": np.array([], "M8[s]")})
    assert_same_pandas(pourback.pour(frame).pump(), frame)
    polars.testing.assert_frame_equal(pourback.pour(pl.from_pandas(frame)).pump(), pl.from_pandas(frame))


def test_nan_and_na_stay_apart():
    floats = pd.arrays.FloatingArray(np.array([np.nan, 1, 2]), np.array([False, True, False]))
    back = pourback.pour(pd.DataFrame({"ratio": floats})).pump()["ratio"]
    assert [repr(value) for value in back] == [repr(value) for value in floats]
    assert back.isna().tolist() == [False, True, False]


def test_no_rows_keep_the_categories():
    frame = pd.DataFrame({"x": PANDAS_COLUMNS["ordered"]})
    assert_same_pandas(pourback.pour(frame).pump([]), frame[:0])


def test_a_file_of_some_rows_has_their_labels():
    frame = pd.DataFrame({"x": [1.5, 2, 3, 4]}, INDEXES["steps"])
    pourback.pour(frame).pump([3, 2, 1, 0], to="back.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("back.parquet"), frame[::-1])


def test_a_series_and_integers_of_128_bits_are_refused():
    with pytest.raises(TypeError, match="to_frame"):
        pourback.pour(pl.Series([1]))
    with pytest.raises(ValueError, match="'wide' has integers of 128 bits"):
        pourback.pour(pl.DataFrame({"wide": pl.Series([1], dtype=pl.Int128)}))


@pytest.mark.parametrize("option", [{"target": "x"}, {"features": "x"}, {"kind": {"x": "category"}}])
def test_a_nested_column_can_only_be_carried(option):
    with pytest.raises(ValueError, match='"x" has a type that no tensor can hold'):
        pourback.pour(pl.DataFrame({"x": [[1], [2]], "y": [1, 2]}), **option)


def test_bins_are_categories_and_classes():
    frame = pd.DataFrame({"x": pd.cut([1, 5, 5, 5], [0, 4, 8]), "y": pd.cut([9, 1, 1, 9], [0, 4, 12])})
    poured = pourback.pour(frame, "y")
    assert poured.categories.ravel().tolist() == [3, 2, 2, 2] and poured.target.tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("rows", [None, "all"])
def test_decode_keeps_categorical_types(rows):
    names = ["ordered", "integer categories", "bins", "zoned categories", "period categories"]
    frame = pd.DataFrame({name: PANDAS_COLUMNS[name] for name in names})
    poured = pourback.pour(frame)
    decoded = poured.decode(poured.numbers, poured.categories[::-1], rows=rows)
    assert_same_pandas(decoded, frame[::-1].reset_index(drop=True))
    frame = polars_frame().select("enum", "categorical")
    poured = pourback.pour(frame)
    polars.testing.assert_frame_equal(
        poured.decode(categories=poured.categories[::-1], rows=rows), frame[::-1]
    )


def test_a_fit_holds_for_durations_in_any_unit_and_for_bools_as_digits():
    frame = pd.DataFrame({"wait": pd.to_timedelta([1, 20, None, 400], "D").as_unit("s"), "on": [0, 1, 1, 0]})
    usual, other = pourback.pour(frame), frame.astype({"wait": "m8[ns]", "on": bool})
    assert usual.fit.kinds == pourback.pour(other).fit.kinds == {"wait": "number", "on": "boolean"}
    served = assert_comes_back(other, fit=usual.fit)
    np.testing.assert_array_equal(served.numbers, usual.numbers)


def test_a_pumped_frame_is_the_callers_own():
    frame = pd.DataFrame(
        {"a": [1.0, 2.0], "b": pd.Categorical(["x", "y"]), "c": pd.array([1, 2], "Int8"), "d": DAYS[:2]}
    )
    poured, before = pourback.pour(frame), frame.copy()
    for changed in (frame, poured.pump()):
        changed.iloc[0] = changed.iloc[1]
    assert_same_pandas(poured.pump(), before)


@pytest.mark.parametrize(
    "values",
    [
        [1, "a"],
        [(1, 2), (3, 4)],
        [2**70, 1],
        ["a", b"b"],
        [{"a": 1}, {"b": 2}],
        [1j, 2j],
        np.array([1, 2.5], object),
        [dt.date(2024, 1, 1), dt.datetime(2024, 1, 1, 12)],
        pd.Series([DAYS[0].tz_localize("Europe/Oslo"), DAYS[0].tz_localize("Asia/Tokyo")], dtype=object),
        [Decimal("NaN"), Decimal(1)],
        pd.arrays.SparseArray([0, 1]),
    ],
)
def test_what_would_not_come_back_is_refused(values):
    with pytest.raises(ValueError, match=r"odd.*astype\('str'\)"):
        pourback.pour(pd.DataFrame({"odd": values}))


def polars_frame():
    zoned = pl.Series([dt.datetime(2024, 3, 31, hour) for hour in range(3)] + [None]).dt.replace_time_zone(
        "UTC"
    )
    return pl.DataFrame(
        {
            "floats": [0.1, None, float("nan"), -0.0],
            "small": pl.Series([1, None, -3, 4], dtype=pl.Int8),
            "huge": pl.Series([2**64 - 1, None, 0, 1], dtype=pl.UInt64),
            "bools": [True, None, False, True],
            "strings": ["a string of over twelve bytes", None, "", "é"],
            "categorical": pl.Series(["b", None, "a", "b"], dtype=pl.Categorical),
            "enum": pl.Series(["b", None, "a", "b"], dtype=pl.Enum(["z", "b", "a"])),
            "decimal": pl.Series(
                [Decimal("1.10"), None, Decimal(10**30), Decimal(0)], dtype=pl.Decimal(38, 2)
            ),
            "zoned": zoned.dt.convert_time_zone("Europe/Oslo"),
            "date": zoned.dt.date(),
            "time": zoned.dt.time(),
            "duration": zoned - zoned[0],
            "binary": [b"\xff", None, b"", b"a"],
            "list": [["a"], None, [], ["b", None]],
            "array": pl.Series([[1, 2], [3, 4], None, [5, 6]], dtype=pl.Array(pl.Int32, 2)),
            "struct": [{"a": 1}, None, {"a": None}, {"a": 2}],
            "nothing": [None] * 4,
            "lists of nothing": [[], [None], None, []],
        }
    )


@pytest.mark.parametrize("name", polars_frame().columns)
def test_a_column_of_polars_comes_back(name):
    assert_comes_back(polars_frame().select(name))


def test_chunks_change_nothing():
    rng = np.random.default_rng(2)
    whole = polars_frame()[rng.integers(0, 4, 20_000)].with_columns(noise=rng.normal(size=20_000))
    pieces = pl.concat([whole[:7], whole[7:9_000], whole[9_000:]], rechunk=False)
    assert assert_comes_back(pieces).numbers.tobytes() == assert_comes_back(whole).numbers.tobytes()
    table = pa.concat_tables([whole[:7].to_arrow(), whole[7:].to_arrow()]).drop_columns("floats")
    assert pourback.pour(table).pump().to_pylist() == table.to_pylist()


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Binary, pl.List(pl.String)])
def test_a_block_does_not_store_the_values_of_all(dtype):
    def residual_bytes(rows):
        rng = np.random.default_rng(3)
        frame = pl.DataFrame({"x": [rng.bytes(12).hex() for _ in range(rows)]})
        frame = frame.select(pl.concat_list("x")) if dtype == pl.List else frame.cast(dtype)
        return assert_comes_back(frame, carry="x").report["residual_bytes"]

    assert residual_bytes(80_000) < 5 * residual_bytes(20_000)


def test_a_frame_that_format_1_stored_comes_back():
    folder = Path(__file__).parents[2] / "pourback/tests/stored/v1/frame"
    columns = {
        "town": pd.Categorical(["Oslo", None, "Oslo"], ["Turin", "Oslo"], ordered=True),
        "beds": pd.array([2, None, 6], "Int64"),
        7: pd.Series([None, np.nan, "a"], DAYS[:3], object),
    }
    assert_same_pandas(pourback.load(folder).pump(), pd.DataFrame(columns, DAYS[:3]))


def test_arrow_comes_back_with_its_metadata():
    table = pa.table(
        {"a": [1, None, 3], "b": pa.array(["x", "y", "x"]).dictionary_encode()}, metadata={"k": "v"}
    )
    assert pourback.pour(table).pump().equals(table, check_metadata=True)
    assert pourback.pour(table.to_reader()).pump().equals(table, check_metadata=True)
    batch = table.to_batches()[0]
    assert pourback.pour(batch).pump().equals(batch, check_metadata=True)


def test_categorical_types_are_categories():
    fit = pourback.pour(
        pd.DataFrame({"ward": pd.Categorical([30, 10, 10, 20]), "beds": [30, 10, 10, 20]})
    ).fit
    assert fit.kinds == {"ward": "category", "beds": "number"}


def test_a_fit_has_no_value_of_a_carried_column():
    names = ["secret-a", "secret-b"]
    enum = pl.DataFrame({"x": [1.5, 2.5], "who": pl.Series(names, dtype=pl.Enum(names))})
    indexed = pd.DataFrame({"x": [1.5, 2.5], "who": pd.Categorical(names)}, index=names)
    for frame in (enum, indexed):
        pourback.pour(frame, carry="who").fit.save("fit.json", force=True)
        with open("fit.json", "rb") as file:
            text = file.read()
        assert b"secret" not in text + base64.b64decode(json.loads(text)["typed"]["schema"])


def test_every_kind_of_table_gives_the_same_tensors(examples):
    path = examples / "rides.csv"
    usual = pourback.pour(path)
    for frame in (pd.read_csv(path), pl.read_csv(path), pl.read_csv(path, try_parse_dates=True).to_arrow()):
        poured = pourback.pour(frame)
        assert poured.feature_names == usual.feature_names
        np.testing.assert_allclose(poured.numbers, usual.numbers, atol=1e-6)
        np.testing.assert_array_equal(poured.categories, usual.categories)
