"""Files that DeepJetCore and ND4J wrote. They are not in this repository, but used if they lie beside it."""

import json

import numpy as np
import pytest

from conftest import ROOT, arrays_of, assert_same, convert, listing

SAMPLES = ROOT.parent / "shared/data"
ND4J_DTYPES = {"BOOL": "bool", "HALF": "f16", "BFLOAT16": "bf16", "FLOAT": "f32", "DOUBLE": "f64"}
ND4J_FORMATS = {
    "FlatArray": ["fb", "fb-big-endian", "samediff"],
    "FlatGraph": ["samediff"],
    "stream": ["nd4j-stream"],
    "model_zip": ["dl4j-zip"],
}


def manifest(folder):
    path = SAMPLES / folder / "manifest.json"
    files = json.loads(path.read_text()) if path.exists() else []
    return [
        pytest.param(file, id=file["file"]) for file in (files if isinstance(files, list) else files["files"])
    ]


@pytest.mark.parametrize("file", manifest("deepjetcore"))
def test_deepjetcore(file):
    path, values = SAMPLES / "deepjetcore" / file["file"], np.load(SAMPLES / "deepjetcore" / file["expected"])
    groups = [group for group in ("features", "truth", "weights") if group in file]
    named = {
        f"{group}/{array['name'] or at}": array for group in groups for at, array in enumerate(file[group])
    }
    for source in [path, convert(path, path.name)]:
        expected, described = {}, []
        for name, array in (named or {file["name"]: file}).items():
            key, shape = name or path.stem, array["shape"]
            expected[key] = values[array["data_key"]][: array.get("data_rows")]
            if array["row_splits"]:
                expected[key + "_row_splits"], shape = (
                    np.array(array["row_splits"]),
                    [shape[0], None, *shape[2:]],
                )
            described.append((name, shape, array["feature_names"]))
        assert_same(arrays_of(source), expected)
        assert [
            (a["name"], a["shape"], a.get("feature_names", [])) for a in listing(source)["arrays"]
        ] == described


@pytest.mark.parametrize("file", manifest("nd4j"))
def test_nd4j(file):
    path, values = SAMPLES / "nd4j" / file["file"], np.load(SAMPLES / "nd4j" / file["expected"])
    again = [convert(path, f"{to}.fb", "--to", to) for to in ND4J_FORMATS[file["format"]]]
    for source in [path, *again]:
        read, listed = list(arrays_of(source).values()), listing(source)["arrays"]
        for ours, described, array in zip(read, listed, file["arrays"], strict=True):
            # NumPy has no bf16, so those come as f32, whose top half they are.
            is_brain = array["dtype"] == "BFLOAT16"
            assert_same(ours, values[array["key"] + "_f32" * is_brain])
            dtype = array["dtype"].lower().replace("uint", "u").replace("int", "i")
            assert described["dtype"] == ND4J_DTYPES.get(array["dtype"], "str" if "utf" in dtype else dtype)
            assert (described["shape"], described["size"] == 0) == (array["shape"], array["empty"])
            if array["name"] is not None:
                suffix = ":scalar" * (array.get("source") == "node_scalar")
                assert described["name"] == array["name"].removesuffix(".bin") + suffix
