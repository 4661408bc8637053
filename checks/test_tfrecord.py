import struct
from pathlib import Path

import numpy as np
from tfrecord import example_pb2
from tfrecord.reader import tfrecord_loader
from tfrecord.writer import TFRecordWriter

from conftest import ROOT, arrays_of, assert_same, convert, noise, refusal, run, saved


def examples(path):
    """Their reader skips the checksums, so their writer's are compared here."""
    rest = memoryview(Path(path).read_bytes())
    while rest:
        end = 12 + struct.unpack_from("<Q", rest)[0]
        assert rest[8:12] == TFRecordWriter.masked_crc(bytes(rest[:8]))
        assert rest[end : end + 4] == TFRecordWriter.masked_crc(bytes(rest[12:end]))
        features = example_pb2.Example.FromString(bytes(rest[12:end])).features.feature
        yield {name: list(getattr(lists, lists.WhichOneof("kind")).value) for name, lists in features.items()}
        rest = rest[end + 4 :]


def written(rows):
    writer = TFRecordWriter("theirs.tfrecord")
    for row in rows:
        writer.write(row)
    writer.close()
    return "theirs.tfrecord"


def test_they_read_ours():
    arrays = {
        "float": np.array([0.5, -1], "f4"),
        "wide": np.array([[-(2**63), 2**63 - 1, 128], [0, -1, 300]]),
        "flag": np.array([True, False]),
        "text": np.array([["é", ""], ["a" * 200, "b"]]),
        "cube": np.arange(8, dtype="f2").reshape(2, 2, 2),
        "tracks": np.array([[1, 2], [3, 4]], "u1"),
        "tracks_row_splits": np.array([0, 0, 2], "i4"),
    }
    both = {"cube_shape": [2, 2], "tracks_shape": [-1, 2]}
    assert list(examples(convert(saved(**arrays), "ours.tfrecord"))) == [
        both | {"float": [0.5], "wide": [-(2**63), 2**63 - 1, 128], "flag": [1], "text": ["é".encode(), b""]}
        | {"cube": [0, 1, 2, 3], "tracks": []},
        both | {"float": [-1], "wide": [0, -1, 300], "flag": [0], "text": [b"a" * 200, b"b"]}
        | {"cube": [4, 5, 6, 7], "tracks": [1, 2, 3, 4]},
    ]  # fmt: skip
    widened = {"flag": "i8", "cube": "f4", "tracks": "i8", "tracks_row_splits": "i8"}
    assert_same(
        arrays_of("ours.tfrecord"), arrays | {name: arrays[name].astype(to) for name, to in widened.items()}
    )


def test_we_read_theirs():
    floats, ids = np.random.default_rng(1).normal(size=(3_000, 40)).astype("f4"), noise("i8", (3_000,))
    rows = [
        {"x": (floats[row], "float"), "id": (int(ids[row]), "int"), "word": (f"é{row}".encode(), "byte")}
        | ({"some": (list(range(row % 4)), "int")} if row % 7 else {})
        for row in range(3_000)
    ]
    lengths = [row % 4 if row % 7 else 0 for row in range(3_000)]
    expected = {
        "x": floats,
        "id": ids,
        "word": np.array([f"é{row}" for row in range(3_000)]),
        "some": np.concatenate([np.arange(length) for length in lengths]),
        "some_row_splits": np.cumsum([0, *lengths]),
    }
    assert_same(arrays_of(written(rows)), expected)


def test_images_stay_bytes():
    images = [b"\xff\xd8", b"", bytes(range(256)) * 2_000]
    theirs = written({"image": (image, "byte")} for image in images)
    for between in ["x.npz", "x.parquet", "x.tfrecord"]:
        ours = convert(convert(theirs, between), "ours.tfrecord")
        assert list(examples(ours)) == [{"image": [image]} for image in images]


def test_a_poured_folder_has_an_example_for_each_row():
    run("pour", ROOT / "examples/rides.csv", "-o", "out")
    rows = list(tfrecord_loader(convert("out", "ours.tfrecord"), None))
    for name, dtype in [("numbers", "f4"), ("missing", "i8"), ("categories", "i8")]:
        assert_same(np.stack([row[name] for row in rows]), np.load(f"out/{name}.npy").astype(dtype))


def test_what_examples_cannot_hold_is_refused():
    assert "--cast f32" in refusal(saved(x=np.array([0.1])), "out.tfrecord")
    assert "--only" in refusal(saved(x=np.array([1]), y=np.array([1, 2])), "out.tfrecord")
    assert "different types" in refusal(written([{"x": (1, "int")}, {"x": (1.5, "float")}]), "out.npz")


def test_features_keep_their_order():
    names = ["z", "2", "a"]
    assert list(arrays_of(convert(saved(**dict.fromkeys(names, np.array([1]))), "ours.tfrecord"))) == names


def test_raw_bytes_that_happen_to_be_text():
    masks = np.array([[1, 1, 0], [0, 1, 0]], "u1")
    theirs = written({"mask": (mask.tobytes(), "byte")} for mask in masks)
    assert_same(arrays_of(theirs, "--cast", "mask=u8", "--dense"), {"mask": masks})


def test_following_the_remedy_harms_no_other_array():
    given = saved(t=np.array([5], "M8[s]"), x=np.array([0.5]), n=np.array([2**40 + 1], "u8"))
    assert "Give --cast NAME=i64 --cast f32 --cast i64," in refusal(given, "out.tfrecord")
    assert "--cast f32" in refusal(given, "out.tfrecord", "--cast=t=i64", "--cast=i64")
    ours = convert(given, "out.tfrecord", "--cast=t=i64", "--cast=f32", "--cast=i64")
    assert list(examples(ours)) == [{"t": [5], "x": [0.5], "n": [2**40 + 1]}]
