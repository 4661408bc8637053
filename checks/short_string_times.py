"""Prints the seconds that each peer takes for one short string, as `benches/encode.rs` does for ours.

Each call goes through Python, which is how these are used. Arguments: a text and a tokenizer.json.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import nanotoken
import tokenizers
import tokie

SHORT_BYTES, SHORT_STRINGS, RUNS = 60, 10_000, 3

text, path = sys.argv[1:]
lines = Path(text).read_bytes().split(b"\n")[:SHORT_STRINGS]
strings = [line[:SHORT_BYTES].decode(errors="ignore") for line in lines]
loaders: dict[str, Callable[[], Callable[[str], object]]] = {
    "nanotoken": lambda: nanotoken.Tokenizer(path).encode,
    "tokie": lambda: tokie.Tokenizer.from_json(path).encode,
    "tokenizers": lambda: tokenizers.Tokenizer.from_file(path).compile().encode,
}


def seconds(encode: Callable[[str], object]) -> float:
    start = time.perf_counter()
    for string in strings:
        encode(string)
    return (time.perf_counter() - start) / len(strings)


print(json.dumps({peer: min(seconds(load()) for _ in range(RUNS)) for peer, load in loaders.items()}))
