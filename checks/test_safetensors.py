import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from conftest import NUMBERS, arrays_of, assert_same, convert, noise, saved

ARRAYS = {
    **{code: noise(code, (3, 5)) for code in NUMBERS},
    "scalar": np.array(1.5, "f4"),
    "no rows": np.zeros((0, 2), "i2"),
    'a/"b"': noise("f4", (400, 300)),
}


def test_we_read_theirs():
    save_file(ARRAYS, "theirs.safetensors")
    assert_same(arrays_of("theirs.safetensors"), ARRAYS)


def test_they_read_ours():
    arrays = ARRAYS | {"fortran": np.asfortranarray(noise("f8", (4, 7)))}
    assert_same(load_file(convert(saved(**arrays), "ours.safetensors")), arrays)


def test_bf16_keeps_its_bits():
    brain = {"x": noise("bf16", (65536,))}
    save_file(brain, "theirs.safetensors")
    assert_same(
        load_file(convert(convert("theirs.safetensors", "ours.fb", "--to", "samediff"), "ours.safetensors")),
        brain,
    )
    assert_same(arrays_of("theirs.safetensors")["x"].view("u4"), brain["x"].view("u2").astype("u4") << 16)


def test_metadata_survives_other_formats():
    save_file(ARRAYS, "theirs.safetensors", {"format": "pt", "é": "\n"})
    with safe_open(convert(convert("theirs.safetensors", "between.npz"), "ours.safetensors"), "np") as ours:
        assert ours.metadata() == {"format": "pt", "é": "\n"}
