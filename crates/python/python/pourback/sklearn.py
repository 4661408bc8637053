"""A transformer for scikit-learn."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_array, check_is_fitted, validate_data

from . import _features, _pourback
from ._fit import Fit
from ._frames import Destination
from ._options import Columns, Kind, Options, Scale, flags, warn

__all__ = ["TableTransformer"]


class TableTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Infers each column's kind, and turns a table into one matrix: the numbers, and then the categories.

    It takes pandas, Polars and Arrow tables, and NumPy matrices. Numbers and datetimes are scaled, and are 0
    where they are missing, or NaN with `nan`. Categories of up to 100 values are one-hots, unless `one_hot`
    is off. Others are ids: 0 for missing, 1 for unseen or rare, and then the commonest first. Identifiers and
    prose are left out.

    **`inverse_transform` decodes. It is not exact**, because it has only the matrix. For the table itself,
    use `pourback.pour` and `pump`.

    The parameters are those of `pourback.Options`. After fitting, `fit_` is the `pourback.Fit`.
    """

    def __init__(
        self,
        *,
        one_hot: bool = True,
        scale: Scale | Mapping[Any, Scale] = "standard",
        nan: bool = False,
        calendar: bool = False,
        kind: Mapping[Any, Kind] | None = None,
        carry: Columns | None = None,
        features: Columns | None = None,
        exact: Columns | None = None,
        na_values: str | float | Sequence[str | float] | None = None,
        max_categories: int | Mapping[Any, int] | None = None,
        min_frequency: int = 1,
        decimal: str | None = None,
        date_order: str | None = None,
        dtype: Any = "f32",
        threads: int | None = None,
    ):
        self.one_hot = one_hot
        self.scale = scale
        self.nan = nan
        self.calendar = calendar
        self.kind = kind
        self.carry = carry
        self.features = features
        self.exact = exact
        self.na_values = na_values
        self.max_categories = max_categories
        self.min_frequency = min_frequency
        self.decimal = decimal
        self.date_order = date_order
        self.dtype = dtype
        self.threads = threads

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learns kinds, statistics and categories. `y` is not used."""
        self._fit(self._table(X, reset=True))
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Adds a batch to what was learned. New categories change the ids and the width of the matrix.

        It raises, and learns nothing, if a column would change its kind, as from numbers to words. Give
        `kind` then.
        """
        is_first = not self.__sklearn_is_fitted__()
        table = self._table(X, reset=is_first)
        state = self._start(table) if is_first else self._state
        state = _pourback.FitState(state) if isinstance(state, bytes) else state
        self._finish(state.updated(table, self.threads))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """As `fit` and then `transform`."""
        table = self._table(X, reset=True)
        self._fit(table)
        return self._matrix(table)

    def transform(self, X: Any) -> Any:
        """The matrix. A cell that does not fit its column's kind counts as missing, with a warning."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._matrix(self._table(X, reset=False))

    def inverse_transform(self, X: Any) -> Any:
        """Decodes a matrix to the nearest valid records, in the kind of table that was fitted.

        Columns that were left out, the index, rare categories and digits beyond the matrix's type are gone. A
        missing number comes back as what 0 stands for, unless `nan` is on.
        """
        check_is_fitted(self)
        origin = self.fit_._inner.origin() or {}
        destination = Destination(origin, None, None, False, self.threads)
        matrix = X.toarray() if hasattr(X, "toarray") else np.asarray(X)
        written = self._transformer.decode(matrix, destination.output)
        return destination.finish(written, has_index=False) if origin else _features.to_matrix(written)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """A distinct name for each column of the matrix."""
        check_is_fitted(self)
        given, names = _check_feature_names_in(self, input_features), self._transformer.names()
        if input_features is not None and not hasattr(self, "feature_names_in_"):
            names = _features.renamed(names, dict(zip(self._columns, given, strict=True)))
        return np.asarray(names, dtype=object)

    def _table(self, X: Any, *, reset: bool) -> _pourback.Frame:
        names = _features.names_of(X)
        if names is None:
            checked = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
            X = X if np.ma.is_masked(X) else checked
        # scikit-learn's own check takes longer than to transform a row.
        if reset or names != self._columns:
            validate_data(self, X, reset=reset, skip_check_array=True)
        if reset:
            self.__dict__.pop("fit_", None)
            self._columns: list[str] = names or [f"x{column}" for column in range(X.shape[1])]
        return _features.to_table(X, self._columns, self.threads, describe=reset)

    def _start(self, table: _pourback.Frame) -> _pourback.FitState:
        options = {name: value for name, value in vars(self).items() if name in Options.__annotations__}
        return _pourback.FitState.start(table, flags(options))

    def _fit(self, table: _pourback.Frame) -> None:
        state = self._start(table)
        while not state.is_complete():
            state = state.scan(table, self.threads)
        self._finish(state)
        self._state: _pourback.FitState | bytes = state.without_carried(self.fit_._inner)
        if not self._transformer.names():
            del self.fit_
            raise ValueError(
                "no column is a feature: each is empty, prose or identifiers. Give features or kind"
            )

    def _finish(self, state: _pourback.FitState) -> None:
        fit, warnings = state.finish(self.threads)
        self._transformer: _pourback.Transformer = _pourback.Transformer(fit)
        self._state = state
        self.fit_: Fit = Fit(fit)
        warn(warnings)

    def _matrix(self, table: _pourback.Frame) -> NDArray[Any]:
        matrix, warnings = self._transformer.transform(table, self.threads)
        warn(warnings)
        return matrix

    def __getstate__(self) -> dict[str, Any]:
        """A later release reads the fit, and not the state. So that is read only when a batch needs it."""
        saved = dict(super().__getstate__())
        if isinstance(saved.get("_state"), _pourback.FitState):
            saved["_state"] = saved["_state"].to_bytes()
        return saved

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float32" if self.dtype == "f32" else "float64"]
        return tags
