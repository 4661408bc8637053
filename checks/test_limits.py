"""Each limit is refused by name, memory does not grow with rows, and no setting of speed changes a byte."""

import gzip
import os
import shutil
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conftest import COMMAND, ROOT, listing, run

MIB = 1 << 20
TOKENIZER = ["--tokenizer", ROOT / "examples/vocab.txt", "--lowercase"]
# A child's peak includes that of the process it was forked from, so a small one stands between.
MEASURE = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(status, peak * (1 if sys.platform == "darwin" else 1024))
"""


def measured(*arguments, status=0):
    """The peak of memory in MiB, and the messages."""
    command = [sys.executable, "-c", MEASURE, COMMAND, *map(str, arguments), "--threads", "1"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    code, peak = map(int, done.stdout.split())
    assert code == status, done.stderr
    return peak / MIB, done.stderr


def npy_header(shape):
    text = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text


@pytest.mark.parametrize(
    ("command", "start", "repeated"),
    [
        (["pour"], b"", b"x"),
        (["pour"], b'a,b\n1,"2\n', b"3,4\n"),
        (["tokenize", *TOKENIZER], b"she\n", b"x"),
        (["bert", *TOKENIZER], b"", b"x"),
    ],
    ids=["header", "open quote", "tokenize", "bert"],
)
def test_a_record_of_gigabytes_is_not_read_to_its_end(command, start, repeated):
    Path("in.gz").write_bytes(gzip.compress(start) + gzip.compress(repeated * MIB) * 4096)
    peak, message = measured(*command, "in.gz", "-o", "out", status=1)
    assert "in.gz" in message and "64 MiB" in message and peak < 400
    assert os.listdir() == ["in.gz"]


def test_too_many_columns():
    Path("in.csv").write_text(",".join(f"c{n}" for n in range(100_001)) + "\n" + ",".join("2" * 100_001))
    assert "limit of 100000" in run("pour", "in.csv", "-o", "out", status=1).stderr


def test_rank():
    for rank in [32, 33]:
        Path(f"{rank}.npy").write_bytes(npy_header((1,) * rank) + bytes(4))
    run("convert", "32.npy", "out.npz")
    assert "limit of 32" in run("inspect", "33.npy", status=1).stderr


@pytest.mark.parametrize("depth", [130, 1500])
@pytest.mark.parametrize("command", [["inspect"], ["pour", "-o", "out"]], ids=["inspect", "pour"])
def test_a_schema_that_is_nested_too_deep(command, depth):
    nested = pa.int8()
    for _ in range(depth):
        nested = pa.struct([("a", nested)])
    pq.write_table(pa.table({"a": pa.nulls(1, nested)}), "in.parquet", store_schema=False)
    assert "in.parquet" in run(*command, "in.parquet", status=1).stderr


@pytest.mark.parametrize(("values", "mebibytes"), [(1 << 38, 0), (4, 256)])
def test_a_zip_that_disagrees_with_its_header_is_not_expanded(values, mebibytes):
    archive = zipfile.ZipFile("in.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("a.npy", "w") as member:
        member.writelines([npy_header((values,)), *[bytes(MIB)] * mebibytes])
    peak, message = measured("inspect", "in.npz", status=1)
    assert "in.npz" in message and peak < 128


@pytest.mark.parametrize(("distinct", "kind"), [(400_000, "category"), (400_001, "identifier")])
def test_distinct_values(distinct, kind):
    Path("in.csv").write_text("key,n\n" + "".join(f"k{row // 2}x,2\n" for row in range(2 * distinct)))
    message = run("pour", "in.csv", "-o", "out").stderr
    assert listing("out")["columns"][0]["kind"] == kind
    assert ("over 400000" in message) == (kind == "identifier")
    run("verify", "out", "in.csv")


@pytest.mark.parametrize(
    ("source", "width"), [("csv", 1_000), ("csv", 20_000), ("parquet", 20_000), ("text", 1_000)]
)
def test_memory_does_not_grow_with_rows(source, width):
    peaks = []
    for mebibytes in [16, 128]:
        rows = range(mebibytes * MIB // width)
        notes = [f"she ordered {row} ".ljust(width, "x") for row in rows]
        if source == "parquet":
            pq.write_table(pa.table({"n": rows, "note": notes}), "in", row_group_size=MIB // width)
        else:
            Path("in").write_text("n,note\n" + "".join(f"2,{note}\n" for note in notes))
        command = ["tokenize", *TOKENIZER] if source == "text" else ["pour"]
        peaks.append([measured(*command, "in", "-o", "out")[0], measured("pump", "out", "-o", "-")[0]])
        shutil.rmtree("out")
        Path("in").unlink()
    assert np.diff(peaks, axis=0).max() < 64, peaks


@pytest.mark.parametrize(
    "command",
    [
        ["pour", "--target", "n", "--split", "0.8,0.2", "--scale", "quantile", "--whiten", "--dtype", "f16"],
        ["pour", *TOKENIZER, "--scale", "log", "--dtype", "f64"],
        ["tokenize", *TOKENIZER, "--max-len", 12, "--offsets"],
        ["bert", *TOKENIZER, "--documents", "lines", "--max-len", 32],
    ],
    ids=["whitened", "tokenized", "windows", "bert"],
)
def test_threads_backends_and_instructions_change_no_byte(command, monkeypatch):
    draws = enumerate(np.random.default_rng(1).lognormal(size=(40_000, 2)))
    rows = (f"{row % 97},{x:.3f},{y},{'NSW'[row % 3]},She ordered {row} coffees\n" for row, (x, y) in draws)
    Path("in.csv").write_text("n,x,y,side,note\n" + "".join(rows))
    settings = [
        ("", "--threads=1"),
        ("baseline", "--threads=2"),
        ("", "--threads=7"),
        ("", "--backend=serial"),
    ]
    folders = []
    for simd, flag in settings:
        monkeypatch.setenv("POURBACK_SIMD", simd)
        if folders:
            run("verify", "out", "in.csv", flag)
        run(*command, "in.csv", "-o", "out", "--force", flag)
        folders.append({path.name: path.read_bytes() for path in Path("out").iterdir()})
    assert not [name for folder in folders for name in folder if folder[name] != folders[0][name]]
