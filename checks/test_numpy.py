import io
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

from conftest import COMMAND, NUMBERS, arrays_of, assert_same, convert, listing, noise, refusal, saved

TEXTS = np.array([["", "a\0b", "é"], ["日本語", "😀", " x "]])
UNITS = ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns"]
EVERY_KIND = {
    **{code: noise(code, (3, 2, 4)) for code in NUMBERS},
    **{unit: np.array([-1, 0, 99, "NaT"], f"M8[{unit}]") for unit in UNITS},
    "texts": TEXTS,
    "scalar": np.array(2.5),
    "no rows": np.zeros((0, 3), "f4"),
    "long": noise("f8", (300, 500)),
}


@pytest.mark.parametrize("name", EVERY_KIND)
@pytest.mark.parametrize(
    ("version", "bytes_", "order"), [(1, "<", "C"), (2, ">", "F"), (3, ">", "C"), (1, "<", "F")]
)
def test_npy_comes_back_as_numpy_would_write_it(name, version, bytes_, order):
    array = np.array(EVERY_KIND[name], order=order)
    with open("given.npy", "wb") as file:
        swapped = array.byteswap().view(array.dtype.newbyteorder(">")) if bytes_ == ">" else array
        np.lib.format.write_array(file, swapped, (version, 0))
    ours = np.load(convert("given.npy", "ours.npy"), mmap_mode="r" if array.size else None)
    assert_same(ours, array)
    assert ours.flags.f_contiguous == array.flags.f_contiguous


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("to", ["npz", "npz-compressed"])
def test_npz(save, to):
    save("given.npz", **EVERY_KIND)
    assert zipfile.ZipFile(convert("given.npz", "ours.npz", "--to", to)).testzip() is None
    assert list(np.load("ours.npz")) == list(EVERY_KIND)
    assert_same(dict(np.load("ours.npz")), EVERY_KIND)


def test_pipes():
    command = [COMMAND, "convert", "/dev/stdin", "-", "--from", "npz", "--to", "npz"]
    piped = subprocess.run(command, input=Path(saved(x=TEXTS)).read_bytes(), capture_output=True, check=True)
    assert_same(np.load(io.BytesIO(piped.stdout))["x"], TEXTS)


def test_bytes_are_text_if_they_are_utf8():
    assert_same(arrays_of(saved(x=np.char.encode(TEXTS, "utf-8")))["x"], TEXTS)
    assert "not valid UTF-8" in refusal(saved(x=np.array([b"ok", b"\xff"])), "out.npz")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}], object), "pickled"),
        (np.zeros(2, "c8"), "'<c8' is not supported"),
        (np.zeros(2, "m8[s]"), "'<m8[s]' is not supported"),
        (np.zeros(2, "M8[10s]"), "M8[10s]"),
        (np.zeros(2, "i4,f4"), "records"),
    ],
)
def test_an_unsupported_array_spoils_no_other(array, cause):
    message = refusal(saved(odd=array, x=TEXTS), "out.npz")
    assert "given.npz: byte " in message and cause in message and "--only" in message
    assert_same(arrays_of("given.npz", "--only", "x"), {"x": TEXTS})


def test_a_name_never_leads_out_of_the_folder():
    names = ["../up", "/root", "a/../../b", "C:/x", "a\\b", "..%2Fup", "50%", "w:0/b", "é"]
    convert(saved(**{name: np.array(at) for at, name in enumerate(names)}), "ours.npz")
    members = zipfile.ZipFile("ours.npz").namelist()
    assert all(Path("safe", name).resolve().is_relative_to(Path("safe").resolve()) for name in members)
    assert members[-3:] == [f"{name}.npy" for name in names[-3:]] and not any(
        "\\" in name for name in members
    )
    assert [array["name"] for array in listing("ours.npz")["arrays"]][:5] == names[:5]
