"""Tokenizers, held to Hugging Face's."""

import pickle
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tokenizers

from pourback import Ragged, Tokenizer

EXAMPLES = Path(__file__).parents[3] / "examples"
VOCAB = EXAMPLES / "vocab.txt"
TEXTS = [*(EXAMPLES / "notes.txt").read_text("utf-8").splitlines(), "\U0001f980 Ada\0\r\n\t中 CRÈME ", " "]
NAMES = ["O", "B-LOC", "I-LOC", "B-PER", "I-PER"]


@pytest.fixture
def ours():
    return Tokenizer(VOCAB, lowercase=True)


@pytest.fixture
def theirs():
    return tokenizers.BertWordPieceTokenizer(
        tokenizers.models.WordPiece.read_file(str(VOCAB)), lowercase=True
    )


def word_ids(encoding):
    return [-1 if word is None else word for word in encoding.word_ids]


@pytest.mark.parametrize("specials", [True, False])
def test_ids_offsets_and_words(ours, theirs, specials):
    encoded = ours.encode(TEXTS, offsets=True, specials=specials)
    for row, expected in enumerate(theirs.encode_batch(TEXTS, add_special_tokens=specials)):
        tokens = slice(*encoded.row_splits[row : row + 2])
        assert encoded[row].tolist() == encoded.ids[tokens].tolist() == expected.ids
        assert encoded.tokens(row) == expected.tokens
        assert list(map(tuple, encoded.offsets[tokens].tolist())) == expected.offsets
        assert encoded.word_ids[tokens].tolist() == word_ids(expected)
    assert encoded.pump() == TEXTS


def test_any_iterable_and_any_threads(ours):
    texts = TEXTS * 3000
    expected = ours.encode(texts, threads=1)
    for given in [iter(texts), np.array(texts, "T"), tuple(texts)]:
        assert np.array_equal(ours.encode(given, threads=2).ids, expected.ids)
    assert expected.pump() == texts
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda text: ours.encode(text).pump()[0], TEXTS * 20)) == TEXTS * 20
    assert (len(ours.encode([])), ours.encode([]).windows(8).input_ids.shape) == (0, (0, 8))


def test_another_model(tmp_path):
    theirs = tokenizers.ByteLevelBPETokenizer()
    theirs.train_from_iterator(TEXTS, vocab_size=300, show_progress=False)
    theirs.save(str(tmp_path / "tokenizer.json"))
    ours = pickle.loads(pickle.dumps(Tokenizer(tmp_path)))
    encoded = ours.encode(TEXTS)
    assert [ids.tolist() for ids in encoded] == [each.ids for each in theirs.encode_batch(TEXTS)]
    assert encoded.pump() == ours.decode(list(encoded)) == TEXTS


def test_a_pickle_needs_no_files(tmp_path):
    shutil.copy(VOCAB, tmp_path)
    (tmp_path / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    tokenizer = Tokenizer(tmp_path, parse_special=True)
    shutil.rmtree(tmp_path)
    back = pickle.loads(pickle.dumps(tokenizer))
    assert back.encode("ADA [MASK]", specials=False).ids.tolist() == [7, back.mask_id]
    assert back.vocabulary() == VOCAB.read_text().split()


def test_decode(ours):
    encoded = ours.encode(["Ada sailed.", "OSLO"])
    assert ours.decode(encoded[0]) == ours.decode([-100, *encoded[0]]) == "ada sailed."
    for ids in [
        encoded.windows(8).input_ids,
        Ragged(encoded.ids, encoded.row_splits),
        list(encoded),
        encoded,
    ]:
        assert ours.decode(ids) == ["ada sailed.", "oslo"]
    assert ours.decode([]) == ""


@pytest.mark.parametrize("question", [None, "Ada?"])
def test_windows(ours, theirs, question):
    theirs.enable_truncation(10, stride=2, strategy="only_second" if question else "longest_first")
    theirs.enable_padding(length=10)
    text = ours.encode(TEXTS[0], offsets=True)
    if question:
        first = theirs.encode(question, TEXTS[0])
        windows = ours.encode(question, offsets=True).windows(10, 2, second=text)
    else:
        first, windows = theirs.encode(TEXTS[0]), text.windows(10, 2)
    expected = [first, *first.overflowing]
    assert windows.input_ids.tolist() == [each.ids for each in expected]
    assert windows.attention_mask.tolist() == [each.attention_mask for each in expected]
    assert windows.offsets.tolist() == [list(map(list, each.offsets)) for each in expected]
    assert windows.word_ids.tolist() == [word_ids(each) for each in expected]
    assert windows.input_ids.flags.writeable
    if question:
        assert windows.token_type_ids.tolist() == [each.type_ids for each in expected]


def test_labels_of_words(ours, theirs):
    texts = [["Ada", "Lindqvist", "sailed.", " "], [], ["Oslo"]]
    encoded = ours.encode_words(texts)
    expected = theirs.encode(texts[0], is_pretokenized=True)
    assert encoded[0].tolist() == ours.encode_words(texts[0]).ids.tolist() == expected.ids
    labels = encoded.label_words([[3, 4, 0, 0], [], [1]])
    assert labels[:5].tolist() == [-100, 3, 4, -100, 0]
    assert encoded.word_labels(labels).tolist() == [[3, 4, 0, -100], [], [1]]
    assert np.array_equal(encoded.label_words(encoded.word_labels(labels)), labels)


@pytest.mark.parametrize("specials", [True, False])
def test_spans_through_windows(ours, specials):
    spans = [[(0, 13, "PER"), (41, 45, "LOC")], [], [(2, 5, "PER")]]
    encoded = ours.encode([TEXTS[0], "", TEXTS[-2]], offsets=True, specials=specials)
    labels, windows = encoded.label_spans([each[::-1] for each in spans], NAMES), encoded.windows(7, 3)
    spread = windows.spread(labels)
    assert spread.shape == windows.input_ids.shape
    assert np.array_equal(windows.join(spread), labels)
    assert encoded.spans(labels, NAMES) == spans


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda t, e: Tokenizer(VOCAB), ValueError, "lower case"),
        (lambda t, e: Tokenizer(EXAMPLES / "no such" / "vocab.txt"), FileNotFoundError, "no such"),
        (lambda t, e: t.encode(["a", None]), TypeError, "text 1 must be a str"),
        (lambda t, e: t.encode(["\ud800"]), ValueError, "text 0"),
        (lambda t, e: t.encode("a").offsets, ValueError, "offsets=True"),
        (lambda t, e: t.encode("a", residual=False).pump(), ValueError, "residual"),
        (lambda t, e: t.encode_words("a b"), TypeError, "list of words"),
        (lambda t, e: t.decode([41]), ValueError, "41 is not an id"),
        (lambda t, e: t.decode([[-1]]), ValueError, "-1 is not an id"),
        (lambda t, e: t.decode([0.5]), TypeError, "integers"),
        (lambda t, e: t.decode(np.zeros((1, 1, 1), int)), ValueError, "shape"),
        (lambda t, e: e[1], IndexError, "no row 1"),
        (lambda t, e: e.windows(4, 2), ValueError, "too short"),
        (lambda t, e: e.windows(8).spread([0]), ValueError, "shape"),
        (lambda t, e: e.windows(8).join([0]), ValueError, "shape"),
        (lambda t, e: e.windows(12, second=e).spread(e.ids), ValueError, "pairs"),
        (lambda t, e: e.label_words([0]), ValueError, "2 words, but 1 labels"),
        (lambda t, e: e.word_labels([0]), ValueError, "5 tokens"),
        (lambda t, e: e.label_spans([[(0, 3, "ORG")]], NAMES), ValueError, "ORG"),
        (lambda t, e: e.label_spans([[(0, 3, "PER"), (2, 5, "LOC")]], NAMES), ValueError, "overlap"),
        (lambda t, e: e.label_spans([(0, 3, "PER")], NAMES), TypeError, "each text needs"),
        (lambda t, e: e.spans([9] * 5, NAMES), ValueError, "9 is not one"),
    ],
)
def test_misuse(ours, misuse, error, message):
    with pytest.raises(error, match=message):
        misuse(ours, ours.encode("Ada sailed", offsets=True))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
def test_a_signal_stops_a_batch(ours):
    # Uninterrupted, this would take hours. The texts have no tokens, so it takes no memory.
    texts = ["\u200b" * 1_000_000] * 1_000_000
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            ours.encode(texts, residual=False)
    finally:
        signal.signal(signal.SIGALRM, before)


def test_a_model_is_found_in_the_cache_of_the_hub(tmp_path, monkeypatch):
    model, commit = tmp_path / "hub/models--acme--tiny", "0" * 40
    (model / "snapshots" / commit).mkdir(parents=True)
    (model / "snapshots" / commit / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nferry\n")
    (model / "refs").mkdir()
    (model / "refs/main").write_text(commit)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert Tokenizer("acme/tiny", lowercase=True).encode("Ferry").ids.tolist() == [2, 5, 3]
    with pytest.raises(ValueError, match="acme/other.*the cache does not have it"):
        Tokenizer("acme/other")
