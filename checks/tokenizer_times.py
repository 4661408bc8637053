"""Prints the seconds that each peer takes for a file and for one short string, as `benches/encode.rs` does.

Loading is not timed, and each run starts with empty caches. Arguments: a text and a tokenizer.json.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nanotoken
import tokenizers
import tokie

SHORT_BYTES, SHORT_STRINGS, RUNS = 60, 10_000, 3

text, path = sys.argv[1:]
first_lines = Path(text).read_bytes().split(b"\n")[:SHORT_STRINGS]
strings = [line[:SHORT_BYTES].decode(errors="ignore") for line in first_lines]


def lines() -> list[str]:
    return Path(text).read_text(encoding="utf-8").split("\n")[:-1]


def one_by_one(peer: Any) -> None:
    encode = peer.encode
    for string in strings:
        encode(string)


def seconds(load: Callable[[], Any], job: Callable[[Any], object]) -> float:
    times = []
    for _ in range(RUNS):
        peer, start = load(), time.perf_counter()
        job(peer)
        times.append(time.perf_counter() - start)
    return min(times)


# How each is loaded, and its quickest way through a file.
peers: dict[str, tuple[Callable[[], Any], Callable[[Any], object]]] = {
    "nanotoken": (
        lambda: nanotoken.Tokenizer(path),
        lambda peer: peer.encode_files(nanotoken.TextFileSource([text], separator="\n")),
    ),
    "tokie": (lambda: tokie.Tokenizer.from_json(path), lambda peer: peer.batch(lines())),
    "tokenizers": (
        lambda: tokenizers.Tokenizer.from_file(path).compile(),
        lambda peer: peer.encode_batch(lines()),
    ),
}
whole = {name: seconds(load, job) for name, (load, job) in peers.items()}
short = {name: seconds(load, one_by_one) / len(strings) for name, (load, _) in peers.items()}
print(json.dumps([whole, short]))
