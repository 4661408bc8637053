"""Whatever happens to a file of a folder, a command gives the right bytes or names that file."""

import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyarrow.csv
import pyarrow.parquet
import pytest

from conftest import COMMAND, ROOT, run

EXAMPLES = ROOT / "examples"
TOKENIZER = ["--tokenizer", EXAMPLES / "vocab.txt", "--lowercase"]
KINDS = {
    "split": ["pour", "in.csv", "--target", "km", "--split", "0.6,0.2,0.2", "--split-time", "day"],
    "parquet": ["pour", "in.parquet"],
    "tokenized": ["pour", "in.csv", *TOKENIZER],
    "ragged": ["tokenize", "in.txt", *TOKENIZER, "--offsets"],
    "windows": ["tokenize", "in.txt", *TOKENIZER, "--max-len", 6, "--stride", 1, "--spans", "spans.jsonl"],
    "bert": ["bert", "in.txt", *TOKENIZER, "--max-len", 24, "--dupe-factor", 2],
    "run": ["run", EXAMPLES / "standardise.json", "in.npy"],
}


def pour(kind, folder, seed):
    rng = random.Random(seed)
    words = [word for word in (EXAMPLES / "vocab.txt").read_text().split() if word.isalpha()]
    lines = [" ".join(rng.choices(words, k=6)).capitalize() for _ in range(30)]
    rows = [
        f"{rng.choice('NSW')},2024-01-{rng.randint(10, 28)},{rng.randint(2, 99)},{line}" for line in lines
    ]
    Path("in.txt").write_text("\n".join(lines))
    Path("in.csv").write_text("\n".join(["side,day,km,note", *rows]))
    Path("spans.jsonl").write_text(f'{{"line": {seed}, "start": 0, "end": 12, "label": "PER"}}')
    pyarrow.parquet.write_table(pyarrow.csv.read_csv("in.csv"), "in.parquet")
    np.save("in.npy", np.random.default_rng(seed).random((30, 3), "f4"))
    run(*KINDS[kind], "-o", folder)
    return sorted(Path(folder).iterdir())


def damages(path):
    """Damages the file in one way after another, and then mends it."""
    whole, rng = path.read_bytes(), random.Random(path.name)
    for at in [
        rng.randrange(8),
        rng.randrange(11, 17),
        rng.randrange(min(128, len(whole) // 2), len(whole)),
        len(whole) - 1,
    ]:
        # The lowest bit, since any other leaves a boolean true.
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        yield f"{path.name} flipped at {at}"
    for how, changed in {"emptied": b"", "cut": whole[:-1], "grown": whole + bytes(8)}.items():
        path.write_bytes(changed)
        yield f"{path.name} {how}"
    path.unlink()
    yield f"{path.name} deleted"
    path.write_bytes(whole)


def outcome(*arguments):
    """What the command writes, or else its refusal."""
    done = subprocess.run([COMMAND, *arguments], capture_output=True, text=True, timeout=60)
    assert not list(Path().glob(".pourback-*"))
    if done.returncode != 0:
        assert done.returncode == 1 and not Path("back").exists(), done.stderr
        return done.stderr
    written = Path("back").read_bytes() if "back" in arguments else b""
    Path("back").unlink(missing_ok=True)
    return written


def is_named(path, result):
    return isinstance(result, str) and path.name in result


@pytest.mark.parametrize("kind", KINDS)
def test_verify_names_any_damaged_file(kind):
    files = pour(kind, "out", 0)
    assert not [
        how for path in files for how in damages(path) if not is_named(path, outcome("verify", "out"))
    ]
    run("verify", "out")


@pytest.mark.parametrize("kind", KINDS)
def test_damage_never_gives_wrong_bytes(kind):
    files = pour(kind, "out", 0)
    np.save("rows.npy", [29, 0, 0])
    shutil.copytree("out", "sound")
    command = {
        "split": ["decode", "out", "--numbers", "sound/numbers.npy", "--rows", "all"],
        "ragged": ["decode", "out", "--ids", "sound/ids.npy"],
        "windows": ["decode", "out", "--labels", "sound/labels.npy"],
        "run": ["pump", "out"],
    }.get(kind, ["pump", "out", "--rows", "rows.npy"])
    right = outcome(*command, "-o", "back")
    assert isinstance(right, bytes), right
    for path in files:
        for how in damages(path):
            result = outcome(*command, "-o", "back")
            assert result == right or is_named(path, result), how


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_of_another_folder_is_refused(kind):
    pour(kind, "other", 1)
    for path in pour(kind, "out", 0):
        ours, theirs = path.read_bytes(), Path("other", path.name).read_bytes()
        if ours != theirs:
            path.write_bytes(theirs)
            assert is_named(path, outcome("verify", "out")), path
            path.write_bytes(ours)


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("split", "valid_rows.npy", "test_rows.npy"),
        ("windows", "input_ids.npy", "attention_mask.npy"),
        ("bert", "token_type_ids.npy", "attention_mask.npy"),
    ],
)
def test_swapped_siblings_of_one_shape_are_refused(kind, first, second):
    pour(kind, "out", 0)
    for old, new in [(first, "aside"), (second, first), ("aside", second)]:
        Path("out", old).rename(Path("out", new))
    message = run("verify", "out", status=1).stderr
    assert first in message or second in message
