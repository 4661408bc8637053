"""Data preparation for machine learning that runs backwards."""

from ._arrays import Arrays
from ._dataset import Dataset
from ._fit import Fit, FitState
from ._options import DataWarning, Options
from ._pourback import (
    Encoded,
    Graph,
    GraphBuilder,
    Poured,
    Ragged,
    Residual,
    TankInfo,
    Tokenizer,
    Tube,
    Windows,
    read,
    tanks,
    write,
)
from ._tables import PouredTable, load, pour
from ._text import PouredText

__all__ = [
    "Arrays",
    "DataWarning",
    "Dataset",
    "Encoded",
    "Fit",
    "FitState",
    "Graph",
    "GraphBuilder",
    "Options",
    "Poured",
    "PouredTable",
    "PouredText",
    "Ragged",
    "Residual",
    "TankInfo",
    "Tokenizer",
    "Tube",
    "Windows",
    "load",
    "pour",
    "read",
    "tanks",
    "write",
]
