"""The options of `pour`, beside scikit-learn's transformers."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingRegressor

from conftest import ROOT, run

FLIGHTS = Path.home() / ".cache/pourback-peers/data/flights.csv"


def poured(columns, *flags):
    """The tensors, after checking that the file comes back."""
    rows = zip(*columns.values(), strict=True)
    Path("in.csv").write_text("\n".join(",".join(map(str, row)) for row in [columns, *rows]) + "\n")
    run("pour", "in.csv", "-o", "out", "--force", *flags)
    run("verify", "out", "in.csv")
    return {path.stem: np.load(path) for path in Path("out").glob("*.npy")}


def skewed(rows):
    rng = np.random.default_rng(rows)
    return {
        "tail": rng.lognormal(0, 2, rows).round(4) * rng.choice([-1, 1], rows),
        "ties": rng.poisson(2, rows),
        "rising": (np.arange(rows) * 0.37).round(2),
        "flat": np.full(rows, 7),
    }


@pytest.mark.parametrize(
    ("scale", "theirs"),
    [
        ("standard", preprocessing.scale),
        ("minmax", preprocessing.minmax_scale),
        ("robust", preprocessing.robust_scale),
        ("quantile", lambda x: preprocessing.quantile_transform(x, n_quantiles=700, subsample=None)),
        ("log", lambda x: preprocessing.StandardScaler().fit_transform(np.sign(x) * np.log1p(abs(x)))),
    ],
)
def test_each_scale_on_a_small_table(scale, theirs):
    columns = skewed(700)
    ours = poured(columns, "--scale", scale, "--dtype", "f64")["numbers"]
    errors = abs(ours - theirs(np.column_stack(list(columns.values())))).max(0)
    # Rounding in NumPy's percentiles moves the end of a tie by one quantile.
    with_ties = 1e-3 if scale == "quantile" else 1e-9
    assert (errors < [with_ties, with_ties, 1e-9, 1e-9]).all(), errors


def test_ranks_stay_within_a_thousandth_on_a_large_table():
    columns = skewed(300_000)
    x = np.column_stack(list(columns.values()))
    exact = preprocessing.quantile_transform(x, subsample=None)
    assert abs(poured(columns, "--scale", "quantile")["numbers"] - exact).max() < 0.001
    robust = poured(columns, "--scale", "robust")["numbers"]
    for column in 0, 2:
        assert abs((robust[:, column] < 0).mean() - 0.5) < 0.001


def test_whitened_numbers_of_the_training_rows_are_uncorrelated():
    x = np.random.default_rng(1).normal(size=(3_000, 3)) @ [[1, 2, 0], [0, 1, 300], [0, 0, 50]]
    tensors = poured(dict(zip("abc", x.round(3).T, strict=True)), "--whiten", "--split", "0.5,0.5")
    train = tensors["numbers"][tensors["train_rows"]]
    np.testing.assert_allclose(np.cov(train.T, bias=True), np.eye(3), atol=1e-5)
    assert all(np.corrcoef(x[:, at], tensors["numbers"][:, at])[0, 1] > 0.5 for at in range(3))
    decoded = run("decode", "out", "--numbers", "out/numbers.npy", "-o", "-").stdout
    np.testing.assert_allclose(np.loadtxt(decoded.splitlines()[1:], delimiter=","), x, atol=2e-3)


def test_calendar_features():
    times = np.datetime64("1968-02-27T00:00:00") + np.arange(900) * 131_071
    days, year = times.astype("M8[D]"), times.astype("M8[Y]")
    turns = [
        (times - days) / np.timedelta64(1, "D"),
        np.array([day.weekday() for day in days.tolist()]) / 7,
        (days - year) / ((year + 1).astype("M8[D]") - year),
    ]
    expected = np.column_stack([wave(2 * np.pi * turn) for turn in turns for wave in (np.sin, np.cos)])
    np.testing.assert_allclose(poured({"at": times}, "--calendar")["numbers"][:, 1:], expected, atol=1e-6)


@pytest.mark.parametrize(
    "labels", [["b", "Ant", "é", "c"], [10, 9, -1, 100], ["yes", "no"], [1, 0], [True, False]]
)
def test_classes_are_numbered_as_scikit_learn_does(labels):
    column = np.resize(labels, 21)
    kind = ["--kind", "y=category"] if labels[0] == 10 else []
    target = poured({"x": np.arange(21) % 5, "y": column}, "--target", "y", *kind)["target"]
    np.testing.assert_array_equal(target, preprocessing.LabelEncoder().fit_transform(column), strict=True)


@pytest.mark.skipif(
    not (FLIGHTS.exists() and (ROOT.parent / "shared").exists()), reason="needs the peers' data"
)
def test_flights_train_as_well_as_a_hand_made_pipeline():
    from pyarrow import csv

    late = ["dep_time", "dep_delay", "arr_time", "air_time"]
    warnings = run("pour", FLIGHTS, "-o", "leaky", "--target", "arr_delay", "--split", "0.8,0.2").stderr
    assert all(f"--carry {name}" in warnings for name in late) and "--split-time time_hour" in warnings

    flags = [part for name in late for part in ("--carry", name)]
    run("pour", FLIGHTS, "-o", "out", "--target", "arr_delay", "--split", "0.8,0.2", "--nan", *flags)
    ours = np.hstack([np.load("out/numbers.npy"), np.load("out/categories.npy")])
    train, test = np.load("out/train_rows.npy"), np.load("out/test_rows.npy")

    table, names = csv.read_csv(FLIGHTS), json.loads(Path("out/fit.json").read_text())["feature_names"]
    numbers = np.column_stack([table[name].to_numpy().astype(float) for name in names["numbers"]])
    raw = np.hstack([numbers.astype(object), np.column_stack([table[name] for name in names["categories"]])])
    encoder = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    width = numbers.shape[1]
    steps = [("n", preprocessing.StandardScaler(), slice(width)), ("c", encoder, slice(width, None))]
    theirs = ColumnTransformer(steps).fit(raw[train]).transform(raw)

    def score(x, y):
        return HistGradientBoostingRegressor(random_state=0).fit(x[train], y[train]).score(x[test], y[test])

    scores = score(ours, np.load("out/target.npy")), score(theirs, table["arr_delay"].to_numpy())
    assert scores[0] > scores[1] - 0.005, scores
