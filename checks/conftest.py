"""These tests hold the `pourback` command to other projects' readers and writers."""

import json
import os
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
COMMAND = os.environ.get("POURBACK", ROOT / "target/debug/pourback")
NUMBERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status and "panicked" not in done.stderr, done.stderr
    return done


def convert(source, target, *flags):
    run("convert", source, target, "--force", *flags)
    return str(target)


def refusal(source, target, *flags):
    message = run("convert", source, target, *flags, status=1).stderr
    assert not Path(target).exists()
    return message


def listing(path):
    return json.loads(run("inspect", path, "--json").stdout)


def arrays_of(path, *flags):
    """What pourback reads from a file, by way of NumPy."""
    with np.load(convert(path, "read.npz", *flags)) as archive:
        return dict(archive)


def saved(**arrays):
    np.savez("given.npz", **arrays)
    return "given.npz"


def noise(dtype, shape):
    """Random bits, so that floats have NaN payloads and subnormals."""
    dtype, rng = np.dtype(ml_dtypes.bfloat16 if dtype == "bf16" else dtype), np.random.default_rng(1)
    size = int(np.prod(shape)) * dtype.itemsize
    return rng.integers(0, 2 if dtype.kind == "b" else 256, size, "u1").view(dtype).reshape(shape)


def assert_same(ours, theirs):
    """Bit for bit, in dtype and shape too."""
    if isinstance(theirs, dict):
        assert sorted(ours) == sorted(theirs)
        for name in theirs:
            assert_same(ours[name], theirs[name])
    elif theirs.dtype.kind == "U":
        assert (ours.shape, ours.tolist()) == (theirs.shape, theirs.tolist())
    else:
        assert (ours.dtype, ours.shape, ours.tobytes()) == (theirs.dtype, theirs.shape, theirs.tobytes())
