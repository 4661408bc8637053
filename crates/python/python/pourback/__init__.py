"""Data preparation for machine learning that runs backwards."""

from ._arrays import Arrays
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

__all__ = [
    "Arrays",
    "Encoded",
    "Graph",
    "GraphBuilder",
    "Poured",
    "Ragged",
    "Residual",
    "TankInfo",
    "Tokenizer",
    "Tube",
    "Windows",
    "read",
    "tanks",
    "write",
]
