import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import pourback
from pourback.sklearn import TableTransformer

pytestmark = pytest.mark.filterwarnings("ignore::pourback.DataWarning")


def table(rows=20_000, seed=0):
    rng = np.random.default_rng(seed)
    gaps = rng.random(rows) < 0.1
    return pd.DataFrame(
        {
            "town": rng.choice(["Oslo", "Turin", "Lima", None], rows, p=[0.5, 0.3, 0.15, 0.05]),
            "price": np.where(gaps, np.nan, rng.normal(50, 9, rows).round(2)),
            "id": [f"r{seed}-{row}" for row in range(rows)],
            "noise": rng.normal(size=rows),
            "narrow": rng.normal(size=rows).round(1).astype("f4"),
            "beds": pd.Series(rng.integers(1, 9, rows), dtype="Int64").mask(gaps),
            "seen": pd.to_datetime(rng.integers(1.6e9, 1.7e9, rows), unit="s", utc=True).tz_convert(
                "Asia/Tokyo"
            ),
            "day": pd.to_datetime(rng.integers(18_000, 19_000, rows), unit="D").strftime("%Y-%m-%d"),
            "open": rng.random(rows) < 0.3,
            "ward": pd.Categorical(rng.integers(0, 300, rows)),
        }
    )


@estimator_checks.parametrize_with_checks([TableTransformer(), TableTransformer(dtype="f64", one_hot=False)])
def test_the_estimator_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
    ],
)
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_the_checks_of_names_and_output_pass(check):
    getattr(estimator_checks, check)("TableTransformer", TableTransformer())


@pytest.mark.parametrize(
    "convert", [lambda frame: frame, pl.from_pandas, lambda frame: pl.from_pandas(frame).to_arrow()]
)
@pytest.mark.parametrize(
    "options", [{}, {"one_hot": True, "calendar": True, "nan": True}, {"scale": "quantile"}]
)
def test_the_matrix_has_the_values_of_a_pour(convert, options):
    transformer = TableTransformer(**{"one_hot": False, **options}).fit(convert(table()))
    new = table(seed=1).assign(town=lambda frame: frame["town"].replace("Lima", "Quito"))
    poured, matrix = pourback.pour(new, fit=transformer.fit_), transformer.transform(convert(new))
    order = [poured.feature_names.index(name) for name in transformer.get_feature_names_out()]
    assert sorted(order) == list(range(len(poured.feature_names)))
    np.testing.assert_array_equal(
        matrix, np.hstack([poured.numbers, poured.categories], dtype="f4")[:, order]
    )
    np.testing.assert_array_equal(transformer.transform(convert(new[7:8])), matrix[7:8])


def test_numbers_come_before_categories_and_are_scaled_as_scikit_learn_does():
    frame = table()[["town", "ward", "price", "noise"]]
    transformer = TableTransformer(dtype="f64", nan=True).set_output(transform="pandas")
    matrix = transformer.fit_transform(frame)
    assert list(matrix.columns) == ["price", "noise", "town_Oslo", "town_Turin", "town_Lima", "ward"]
    np.testing.assert_allclose(
        matrix.iloc[:, :2], StandardScaler().fit_transform(frame.iloc[:, 2:]), atol=1e-12
    )


@pytest.mark.parametrize("scale", ["standard", "robust"])
def test_batches_give_the_fit_of_the_whole(scale):
    frame, parts = table(3_000), TableTransformer(dtype="f64", scale=scale)
    frame.loc[:9, "day"] = None
    for rows in (slice(0, 10), slice(10, 400), slice(400, None)):
        parts = pickle.loads(pickle.dumps(parts.partial_fit(frame[rows])))
    whole = clone(parts).fit(frame)
    assert parts.fit_.kinds == whole.fit_.kinds
    np.testing.assert_allclose(parts.transform(frame), whole.transform(frame), atol=1e-11)


def test_a_batch_that_changes_a_kind_is_refused_and_loses_nothing():
    numbers, words = pd.DataFrame({"code": ["1", "2", "3"]}), pd.DataFrame({"code": ["a", "a", "b"]})
    transformer = TableTransformer().partial_fit(numbers)
    before = transformer.fit_
    with pytest.raises(ValueError, match='column "code" reads as another kind'):
        transformer.partial_fit(words)
    assert transformer.fit_ is before
    told = TableTransformer(kind={"code": "category"}).partial_fit(numbers).partial_fit(words)
    assert told.get_feature_names_out().tolist() == ["code_a", "code_1", "code_2", "code_3", "code_b"]


def test_the_inverse_decodes():
    frame = table(500)
    transformer = TableTransformer(nan=True).fit(frame)
    back = transformer.inverse_transform(transformer.transform(frame))
    assert list(back.columns) == [name for name in frame.columns if name != "id"]
    exact = ["town", "price", "beds", "day", "open"]
    pd.testing.assert_frame_equal(back[exact], frame[exact], check_exact=True)
    assert back["ward"].tolist() == frame["ward"].tolist()
    assert (back["seen"] - frame["seen"]).abs().max() < pd.Timedelta("10s") and back["seen"].dtype == frame[
        "seen"
    ].dtype

    matrix = np.array([[1.5, 10], [2.5, 30]])
    plain = TableTransformer().fit(matrix)
    np.testing.assert_array_equal(plain.inverse_transform(plain.transform(matrix)), matrix)


def test_cells_that_do_not_fit_are_warned_of():
    transformer = TableTransformer().fit(pd.DataFrame({"x": [1.0, 3.0]}))
    with pytest.warns(pourback.DataWarning, match='1 cell counts as missing, such as "many"'):
        assert transformer.transform(pd.DataFrame({"x": [3, "many", None]})).tolist() == [[1], [0], [0]]
    with pytest.warns(pourback.DataWarning, match="1 infinite cell"):
        assert transformer.transform(pd.DataFrame({"x": [np.inf]})).tolist() == [[0]]


@pytest.mark.parametrize("scale", ["standard", "quantile", "log"])
@pytest.mark.parametrize(
    "odd", [np.array([np.inf, 1e300, 2]), np.array([2**62, -(2**62), 2]), np.array([2**64 - 1, 2], "u8")]
)
def test_extreme_cells_are_those_of_a_pour(scale, odd):
    transformer, frame = (
        TableTransformer(scale=scale).fit(pl.DataFrame({"x": [1, 3, 8]})),
        pl.DataFrame({"x": odd}),
    )
    np.testing.assert_array_equal(
        transformer.transform(frame), pourback.pour(frame, fit=transformer.fit_).numbers
    )


def test_a_fitted_model_holds_no_identifier():
    transformer = TableTransformer().fit(table(50))
    state = pourback._pourback.FitState(transformer._state.to_bytes())
    assert state.finish(None)[0].json() == transformer.fit_._inner.json()
    with pytest.raises(ValueError, match='column "id"'):
        transformer.partial_fit(table(500).assign(id="same"))


def test_it_works_in_a_grid_search():
    frame = table(600)
    prices = 3 * frame["noise"] + 5 * (frame["town"] == "Turin")
    pipeline = make_pipeline(TableTransformer(carry="ward"), Ridge(1e-3))
    search = GridSearchCV(pipeline, {"tabletransformer__one_hot": [False, True]}, cv=3, n_jobs=2).fit(
        frame, prices
    )
    assert search.best_params_ == {"tabletransformer__one_hot": True} and search.best_score_ > 0.999


def test_few_values_by_type_give_what_their_text_gives():
    picks = np.random.default_rng(4).integers(0, 4, 20_000)
    text = pd.DataFrame({"word": ["b", None, "a", "B"], "on": ["true", "false", None, "true"]}).take(picks)
    typed = text.assign(
        word=pd.Categorical(text["word"], ["unused", "a", "B", "b"]),
        on=text["on"].map({"true": True, "false": False}).astype("boolean"),
    )
    for one_hot in (False, True):
        ours, theirs = (TableTransformer(one_hot=one_hot).fit_transform(frame) for frame in (typed, text))
        np.testing.assert_array_equal(ours, theirs)


def test_a_warning_counts_the_rows_of_a_categorical_column():
    transformer = TableTransformer().fit(pd.DataFrame({"x": [1.5, 2.5]}))
    with pytest.warns(pourback.DataWarning, match="50 cells count as missing"):
        transformer.transform(pd.DataFrame({"x": pd.Categorical(["1", "many"] * 50)}))


def test_a_value_means_the_same_beside_objects_of_other_types():
    transformer = TableTransformer(one_hot=False).fit(pd.DataFrame({"x": ["a", "1", "a", "a", "1", "b"]}))
    mixed = pd.DataFrame({"x": ["a", 1, 1.0, b"b", pd.NA, pd.NaT]})
    assert transformer.transform(mixed).ravel().tolist() == [2, 3, 3, 4, 0, 0]


def test_masked_values_are_missing():
    masked = np.ma.masked_equal([[1.0], [-999.0], [3.0]], -999.0)
    assert TableTransformer().fit_transform(masked).ravel().tolist() == [-1, 0, 1]
