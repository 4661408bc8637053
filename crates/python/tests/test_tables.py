"""`pour`, `load` and what they give, beside the command."""

import html
import json
import multiprocessing
import os
import pickle
import signal
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pourback

pytestmark = [pytest.mark.usefixtures("examples"), pytest.mark.filterwarnings("ignore::pourback.DataWarning")]
TRIPS, RIDES = Path("examples/trips.csv"), Path("examples/rides.csv")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_python_and_the_command_write_the_same_folder(command):
    options = {"carry": ["fare"], "scale": {...: "robust", "km": "log"}, "split": (0.8, 0.2), "one_hot": True}
    flags = (
        "--target minutes --carry fare --scale robust --scale km=log --split 0.8,0.2 --one-hot --dtype f16"
    )
    command("pour", TRIPS, "-o", "theirs", *flags.split())
    pourback.pour(TRIPS, "minutes", dtype=np.float16, **options).save("saved")
    pourback.pour(TRIPS, "minutes", dtype="f16", output="direct", threads=1, **options)
    assert contents("saved") == contents("direct") == contents("theirs")
    assert pourback.load("theirs").report == json.loads(command("inspect", "saved", "--json"))


def test_each_takes_the_others_fit(command):
    command("fit", TRIPS, "-o", "theirs.json")
    pourback.pour(pd.read_csv(TRIPS)).fit.save("ours.json")
    command("pour", TRIPS, "--fit", "ours.json", "-o", "out")
    served = pourback.pour(pl.read_csv(TRIPS), fit="theirs.json")
    np.testing.assert_allclose(served.numbers, np.load("out/numbers.npy"), atol=1e-6)
    assert pickle.loads(pickle.dumps(served.fit)) == pourback.Fit.load("theirs.json")


def test_the_command_pumps_a_frame_to_parquet(command):
    frame = pd.read_csv(RIDES, index_col="ride_id", parse_dates=["started"]).astype({"station": "category"})
    pourback.pour(frame).save("out")
    command("verify", "out")
    command("pump", "out", "-o", "back.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("back.parquet"), frame, check_categorical=False)
    command("pump", "out", "-o", "back.arrow")
    pd.testing.assert_frame_equal(pd.read_feather("back.arrow"), frame)


def test_a_file_comes_back_as_bytes_a_file_or_a_frame():
    poured, lines = pourback.pour(RIDES), RIDES.read_bytes().splitlines(keepends=True)
    assert poured.pump() == RIDES.read_bytes()
    assert poured.pump(np.array([2, 0])) == lines[0] + lines[3] + lines[1]
    assert poured.pump(to="back.csv") is None
    poured.verify("back.csv")
    assert poured.pump(frame="polars")["km"].to_list() == pl.read_csv(RIDES, null_values="NA")["km"].to_list()
    with pytest.raises(FileExistsError, match="back.csv: it already exists"):
        poured.pump(to="back.csv")


def test_tensors_are_shared_and_cannot_be_changed():
    poured = pourback.pour(TRIPS, "minutes")
    assert np.shares_memory(poured.tensor("numbers"), poured.numbers)
    assert len(poured.feature_names) == poured.numbers.shape[1] + poured.categories.shape[1]
    numbers, before = poured.numbers, poured.numbers.copy()
    with pytest.raises(ValueError, match="read-only"):
        numbers[0] = 1
    del poured
    np.testing.assert_array_equal(numbers, before)
    bare = pourback.pour(pl.DataFrame({"x": [1.5, 2.5]}))
    assert (bare.categories.shape, bare.target) == ((2, 0), None)


def test_decoding_gives_the_kind_of_frame_that_was_poured():
    frame = pd.DataFrame(
        {
            "town": pd.Categorical(["Oslo", "Turin", "Oslo"]),
            "beds": pd.array([2, None, 6], "Int64"),
            7: [1.5, 2.5, 3.5],
        },
        index=["a", "b", "c"],
    )
    poured = pourback.pour(frame, 7)
    decoded = poured.decode(poured.numbers, poured.categories, poured.missing)
    assert (
        decoded["beds"].equals(frame["beds"].reset_index(drop=True)) and decoded["town"].dtype == "category"
    )
    assert poured.fit.decode(target=[0.0])[7].tolist() == [2.5]

    edited = poured.decode(numbers=[[0.0], [-1.0]], rows=[2, 0])
    pd.testing.assert_frame_equal(edited, frame.take([2, 0]).assign(beds=pd.array([4, 2], "Int64")))
    predicted = poured.decode(target=np.zeros(3), rows="all", target_names="guess")
    pd.testing.assert_frame_equal(predicted, frame.assign(guess=2.5))
    with pytest.warns(pourback.DataWarning, match="1 value outside the fitted range"):
        poured.decode(target=[99.0])


def test_prose_is_tokenized_and_comes_back():
    notes = [f"The {word} was late again, number {n}." for n, word in enumerate(["bus", "train"] * 3)]
    frame = pl.DataFrame({"note": notes, "x": np.arange(6.0)})
    tokenizer = pourback.Tokenizer("examples/vocab.txt", lowercase=True)
    poured = pourback.pour(frame, tokenizer=tokenizer)
    assert poured[1]["text_0_ids"].tolist() == tokenizer.encode(notes[1]).ids.tolist()
    assert poured.pump().equals(frame)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pourback.pour("absent.csv"), FileNotFoundError, "absent.csv: "),
        (lambda: pourback.load("absent"), FileNotFoundError, "absent: "),
        (lambda: pourback.load("examples"), ValueError, "it is not a poured folder"),
        (lambda: pourback.pour([1, 2]), TypeError, "not a list"),
        (lambda: pourback.pour(RIDES, "kilometres"), ValueError, 'there is no column "kilometres"'),
        (lambda: pourback.pour(RIDES, onehot=True), TypeError, "there is no option 'onehot'"),
        (lambda: pourback.pour(RIDES, scale="z"), ValueError, "expected one of standard, minmax"),
        (
            lambda: pourback.pour(RIDES, fit=pourback.pour(RIDES).fit, nan=True),
            ValueError,
            "cannot be used with",
        ),
        (
            lambda: pourback.pour(pl.DataFrame({"a": [1]}), fit=pourback.pour(RIDES).fit),
            ValueError,
            "it lacks",
        ),
        (lambda: pourback.pour(RIDES).pump([40]), IndexError, "there is no row 40"),
        (lambda: pourback.pour(RIDES).pump([True]), ValueError, "a vector of row numbers"),
        (
            lambda: pourback.pour(RIDES).decode(np.zeros((2, 3))),
            ValueError,
            r"numbers: it holds f64 \[2, 3\]",
        ),
        (
            lambda: pourback.pour(RIDES).save("examples", force=True),
            FileExistsError,
            "even --force leaves it",
        ),
    ],
)
def test_errors_are_ordinary_exceptions(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_warning_names_the_callers_line():
    with pytest.warns(pourback.DataWarning, match="1 infinite cell counts as missing") as caught:
        pourback.pour(pl.DataFrame({"x": [1.0, 2.0, np.inf]}))
    assert caught[0].filename == __file__


def test_a_notebook_gets_the_report_as_text_in_a_frame():
    shown = pourback.pour(pl.DataFrame({'"><script>': ["<b>", "<b>"]}))._repr_html_()
    assert shown.startswith("<iframe sandbox") and shown.count("<") == 2
    assert "&lt;script&gt;" in html.unescape(shown) and "<script>" not in html.unescape(shown)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs a named pipe")
def test_ctrl_c_stops_a_pour_that_lets_other_threads_run():
    os.mkfifo("endless.csv")
    # A shell starts background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def feed():
        with open("endless.csv", "wb", buffering=0) as pipe, pytest.raises(BrokenPipeError):
            for block in range(20_000):
                pipe.write(b"1.5,2\n" * 20_000)
                if block == 20:
                    signal.raise_signal(signal.SIGINT)

    feeder = threading.Thread(target=feed)
    feeder.start()
    with pytest.raises(KeyboardInterrupt):
        pourback.pour("endless.csv", output="out")
    feeder.join()
    assert sorted(os.listdir()) == ["endless.csv", "examples"]


def test_a_table_in_memory_pickles():
    poured = pourback.pour(TRIPS, "minutes")
    again = pickle.loads(pickle.dumps(poured))
    assert again.pump() == Path(TRIPS).read_bytes() and again.numbers.tobytes() == poured.numbers.tobytes()


def fetch(dataset, row):
    # A pour asks for the threads, which a forked worker has not inherited.
    pourback.pour(TRIPS)
    return dataset[row]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_a_folder_is_a_dataset_for_several_workers(method):
    poured = pourback.pour(TRIPS, "minutes", split=[0.8, 0.2], output="out")
    train, rows = poured.dataset("train"), poured.tensor("train_rows")
    assert len(train) == len(rows) < len(poured) and len(pickle.dumps(poured)) < 500
    with multiprocessing.get_context(method).Pool(2) as pool:
        items = pool.starmap_async(fetch, [(train, 5), (poured, 599)]).get(timeout=120)
    for item, row in zip(items, [rows[5], 599], strict=True):
        assert list(item) == ["numbers", "missing", "categories", "target"]
        assert all(np.array_equal(values, poured.tensor(name)[row]) for name, values in item.items())
    assert poured[-1]["numbers"].flags.writeable
    with pytest.raises(IndexError):
        poured[600]


def test_a_folder_of_text_is_a_dataset(command):
    tokenize = [
        "tokenize",
        "examples/notes.txt",
        "--tokenizer",
        "examples/vocab.txt",
        "--lowercase",
        "--offsets",
        "-o",
    ]
    command(*tokenize, "lines")
    command(*tokenize, "windows", "--max-len", 8)
    lines, windows = pourback.load("lines"), pickle.loads(pickle.dumps(pourback.load("windows")))
    assert np.concatenate([item["ids"] for item in lines]).tolist() == np.load("lines/ids.npy").tolist()
    assert (
        np.stack([item["input_ids"] for item in windows]).tolist()
        == np.load("windows/input_ids.npy").tolist()
    )
    assert windows.pump() == Path("examples/notes.txt").read_bytes()
