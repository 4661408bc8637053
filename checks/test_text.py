"""Ids, offsets and word ids, beside Hugging Face's `tokenizers` 0.22.2, the last release that has all three.

Small tokenizers of each kind are trained here. The real BERT tokenizers and the reviews are used where the
benchmarks' data is installed.
"""

import functools
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from conftest import ROOT, run

PEERS = Path.home() / ".cache/pourback-peers"
HARD_LINES = (ROOT / "crates/text/tests/hard-lines.txt").read_bytes().decode().split("\n")[:-1]
PROSE = (ROOT / "docs/tables.md").read_text().splitlines()
SCALARS = [chr(code) for code in range(0x110000) if code != 10 and not 0xD800 <= code < 0xE000]
BERTS = ["bert-base-uncased", "bert-base-cased", "bert-base-multilingual-cased"]
SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


@functools.cache
def trained(kind):
    options = {"vocab_size": 900, "special_tokens": SPECIALS, "show_progress": False}
    frame = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    if kind.startswith("bert"):
        tokenizer, trainer = (
            Tokenizer(models.WordPiece(unk_token="[UNK]")),
            trainers.WordPieceTrainer(**options),
        )
        tokenizer.normalizer = normalizers.BertNormalizer(*[flag == "1" for flag in kind[4:]])
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind in ["gpt2", "roberta", "prefixed"]:
        tokenizer = Tokenizer(models.BPE())
        trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options)
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=kind == "prefixed")
        frame = processors.RobertaProcessing(("[SEP]", 3), ("[CLS]", 2), add_prefix_space=kind == "prefixed")
        frame = processors.ByteLevel(trim_offsets=False) if kind == "gpt2" else frame
    else:
        tokenizer, trainer = (
            Tokenizer(models.Unigram()),
            trainers.UnigramTrainer(unk_token="[UNK]", **options),
        )
        tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
        steps = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps[kind == "llama" :])
    tokenizer.train_from_iterator(PROSE + HARD_LINES[::2], trainer)
    tokenizer.post_processor = frame
    return tokenizer.to_str()


def poured(lines, tokenizer, *flags):
    """The tensors, after checking that the file comes back."""
    Path("in.txt").write_bytes("".join(line + "\n" for line in lines).encode())
    run("tokenize", "in.txt", "--tokenizer", tokenizer, "-o", "out", "--force", "--offsets", *flags)
    run("verify", "out", "in.txt")
    return {path.stem: np.load(path) for path in Path("out").glob("*.npy")}


def fields(encoding):
    words = [-1 if word is None else word for word in encoding.word_ids]
    return encoding.ids, [list(offsets) for offsets in encoding.offsets], words


def differing(lines, path, *flags):
    """The lines whose ids, offsets or word ids are not Hugging Face's."""
    ours, tokenizer = poured(lines, path, *flags), Tokenizer.from_file(str(path))
    tokenizer.encode_special_tokens = not flags
    splits, found = ours["row_splits"], []
    for start in range(0, len(lines), 2000):
        for row, encoding in enumerate(tokenizer.encode_batch(lines[start : start + 2000]), start):
            own = [
                ours[name][splits[row] : splits[row + 1]].tolist() for name in ["ids", "offsets", "word_ids"]
            ]
            found += [] if tuple(own) == fields(encoding) else [lines[row]]
    return found


def shuffled_words(count):
    rng, words = np.random.default_rng(1), " ".join(HARD_LINES).split(" ")
    gaps = ["", " ", " ", "  ", "\t", "\u00a0 ", " \u0301", "\U0001d165\u0316\U0001d16d"]
    return [
        "".join(words[rng.integers(len(words))] + gaps[rng.integers(8)] for _ in range(12))
        for _ in range(count)
    ]


@pytest.mark.parametrize("flags", [[], ["--parse-special"]])
@pytest.mark.parametrize(
    "kind",
    [
        "bert1111",
        "bert1100",
        "bert0011",
        "bert1001",
        "bert0110",
        "gpt2",
        "roberta",
        "prefixed",
        "t5",
        "llama",
    ],
)
def test_each_kind_of_tokenizer(kind, flags):
    Path("tokenizer.json").write_text(trained(kind))
    assert differing(HARD_LINES + PROSE + shuffled_words(600), "tokenizer.json", *flags) == []


def test_ties_between_scores_fall_as_they_do_there():
    rng, names = np.random.default_rng(1), [letter * count for letter in "abcdefghij" for count in [1, 3]]
    Tokenizer(models.Unigram([(name, float(np.float32(-rng.uniform(5, 9)))) for name in names])).save(
        "tokenizer.json"
    )
    assert (
        differing([letter * count for letter in "abcdefghij" for count in range(4, 30)], "tokenizer.json")
        == []
    )


def test_windows_are_the_overflowing_encodings():
    Path("tokenizer.json").write_text(trained("bert1111"))
    ours, tokenizer = (
        poured(PROSE, "tokenizer.json", "--max-len", 16, "--stride", 5),
        Tokenizer.from_str(trained("bert1111")),
    )
    tokenizer.enable_truncation(16, stride=5)
    tokenizer.enable_padding(length=16)
    theirs = [
        (row, window)
        for row, first in enumerate(tokenizer.encode_batch(PROSE))
        for window in [first, *first.overflowing]
    ]
    assert ours["window_rows"].tolist() == [row for row, _ in theirs]
    assert ours["attention_mask"].tolist() == [window.attention_mask for _, window in theirs]
    own = zip(*(ours[name].tolist() for name in ["input_ids", "offsets", "word_ids"]), strict=True)
    assert list(own) == [fields(window) for _, window in theirs]


def test_scores_decode_to_spans_and_to_text():
    Path("tokenizer.json").write_text(trained("roberta"))
    Path("spans.jsonl").write_text('{"line": 1, "start": 4, "end": 16, "label": "X"}\n')
    ours = poured(
        ["", "the Crème brûlée ☕"], "tokenizer.json", "--spans", "spans.jsonl", "--max-len", 8, "--stride", 2
    )
    np.save("labels.npy", np.eye(3, dtype="f2")[ours["labels"].clip(0)])
    found = json.loads(run("decode", "out", "--labels", "labels.npy", "-o", "-").stdout)
    assert found == {"line": 1, "start": 4, "end": 16, "label": "X", "text": "Crème brûlée"}
    ids = poured(HARD_LINES[:40], "tokenizer.json")["ids"]
    np.save("scores.npy", np.eye(900, dtype="f4")[ids])
    run("decode", "out", "--ids", "scores.npy", "-o", "decoded.txt")
    assert Path("decoded.txt").read_bytes() == Path("in.txt").read_bytes()


CURRENT_IDS = """
import sys, numpy, tokenizers
lines = open("in.txt", newline="\\n").read().split("\\n")[:-1]
encodings = tokenizers.Tokenizer.from_file(sys.argv[1]).compile().encode_batch(lines)
numpy.save("current.npy", numpy.concatenate([encoding.ids for encoding in encodings]))
"""


@pytest.mark.skipif(not PEERS.exists(), reason="the benchmarks' data is not installed")
@pytest.mark.parametrize("model", BERTS)
def test_the_real_berts(model):
    path = PEERS / "data" / model / "tokenizer.json"
    reviews = (PEERS / "data/reviews.txt").read_text().split("\n")[:-1:40]
    assert differing(HARD_LINES + reviews, path) == []

    # Release 1.0 has newer tables of punctuation than 0.22, and ours are those of 1.0.
    lines = [
        " ".join(f"a{scalar}b {scalar}" for scalar in SCALARS[at : at + 100])
        for at in range(0, len(SCALARS), 100)
    ]
    ids = poured(lines, path)["ids"]
    subprocess.run([PEERS / "venv/bin/python", "-c", CURRENT_IDS, path], check=True)
    assert np.array_equal(ids, np.load("current.npy"))
