"""ND4J's tables, through the official FlatBuffers builder and reader."""

from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from flatbuffers import number_types as types
from flatbuffers.table import Table

from conftest import arrays_of, assert_same, convert, noise, refusal, saved

UNSIGNED = 0x800000
# The code and the flag of each type.
TYPES = {"?": (1, 0x80000), "f2": (3, 0x1000), "f4": (5, 0x2000), "f8": (6, 0x4000)}
TYPES |= {f"i{2**at}": (7 + at, 0x8000 << at) for at in range(4)}
TYPES |= {f"u{2**at}": (11 + at, UNSIGNED | 0x8000 << at) for at in range(4)}


def root(path):
    data = Path(path).read_bytes()
    return Table(data, int.from_bytes(data[:4], "little"))


def slot(table, number):
    return table.Offset(4 + 2 * number)


def child(table, link):
    return Table(table.Bytes, table.Indirect(link))


def fields(table):
    """The shapeInfo, the buffer, the dtype and the byte order of a FlatArray."""
    assert table.Vector(slot(table, 0)) % 8 == 0 and table.Vector(slot(table, 1)) % 8 == 0
    shape, buffer = (
        table.GetVectorAsNumpy(of, slot(table, at))
        for at, of in enumerate([types.Int64Flags, types.Int8Flags])
    )
    return shape.tolist(), buffer.tobytes(), *(table.GetSlot(4 + 2 * at, 0, types.Int8Flags) for at in (2, 3))


def table(builder, scalars=None, **links):
    builder.StartObject(20)
    for name, target in links.items():
        builder.PrependUOffsetTRelativeSlot(int(name[1:]), target, 0)
    for number, byte in (scalars or {}).items():
        builder.PrependInt8Slot(number, byte, 0)
    return builder.EndObject()


def vector(builder, items):
    builder.StartVector(4, len(items), 4)
    for item in reversed(items):
        builder.PrependUOffsetTRelative(item)
    return builder.EndVector()


def flat_array(builder, words, buffer, scalars):
    links = {"_1": builder.CreateByteVector(buffer)} if buffer is not None else {}
    return table(builder, scalars, _0=builder.CreateNumpyVector(np.array(words)), **links)


def built(build):
    builder = flatbuffers.Builder()
    builder.Finish(build(builder))
    Path("theirs.fb").write_bytes(builder.Output())
    return "theirs.fb"


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("big", "order"), [(0, "C"), (1, "C"), (1, "F")])
def test_numbers_both_ways(dtype, big, order):
    array, (code, flag) = np.array(noise(dtype, (3, 4)), order=order), TYPES[dtype]
    words = [2, 3, 4, *([4, 1] if order == "C" else [1, 3]), flag, 1, ord(order.lower())]
    buffer = (array.byteswap() if big else array).tobytes(order)
    ours = convert(saved(x=array), "ours.fb", "--to", ["fb", "fb-big-endian"][big])
    assert fields(root(ours)) == (words, buffer, code, big)
    assert_same(
        arrays_of(built(lambda b: flat_array(b, words, buffer, {2: code, 3: big}))), {"theirs": array}
    )


@pytest.mark.parametrize("big", [0, 1])
@pytest.mark.parametrize(
    ("code", "flag", "encoding"),
    [(50, 0x100000, "utf-8"), (51, 0x400000, "utf-16"), (52, 0x1000000, "utf-32")],
)
def test_strings_keep_their_encoding(code, flag, encoding, big):
    texts = ["é😀", "", "a\0b"]
    encoded = [text.encode(encoding + ["-le", "-be"][big] * (code > 50)) for text in texts]
    words, offsets = [1, 3, 1, flag, 1, 99], np.cumsum([0, *map(len, encoded)])
    for given in [offsets, offsets.byteswap() if big else offsets]:
        theirs = built(
            lambda b, given=given: flat_array(
                b, words, given.tobytes() + b"".join(encoded), {2: code, 3: big}
            )
        )
        assert arrays_of(theirs)["theirs"].tolist() == texts
        ours = convert(theirs, "ours.fb", "--to", ["fb", "fb-big-endian"][big])
        assert fields(root(ours)) == (words, offsets.tobytes() + b"".join(encoded), code, big)


def test_they_read_our_graph():
    graph = root(convert(saved(**{"w/0:é": np.array(1.5), "none": np.zeros((2, 0), "i4")}), "ours.fb"))
    variables = [
        child(graph, graph.Vector(slot(graph, 1)) + 4 * at) for at in range(graph.VectorLen(slot(graph, 1)))
    ]
    assert [
        (
            child(each, each.Pos + slot(each, 0)).GetSlot(4, 0, types.Int32Flags),
            each.String(each.Pos + slot(each, 1)).decode(),
            each.GetSlot(8, 0, types.Int8Flags),
            fields(child(each, each.Pos + slot(each, 4))),
        )
        for each in variables
    ] == [
        (1, "w/0:é", 6, ([0, 0x4000, 1, 99], np.array(1.5).tobytes(), 6, 0)),
        (2, "none", 9, ([2, 2, 0, 0, 0, 0x20008, 1, 99], b"", 9, 0)),
    ]


def test_we_read_their_graph():
    def graph(b):
        def byte(value):
            return flat_array(b, [0, 0x8000, 1, 99], bytes([value]), {2: 7})

        broken = flat_array(b, [0, 0x100000, 1, 99], np.array([0, 1]).tobytes() + b"\xff", {2: 50})
        name = b.CreateString
        variables = [table(b, {2: 7}, _1=name("w"), _4=byte(1)), table(b, _1=name("old"), _3=byte(2))]
        variables += [
            table(b, {2: 7}, _1=name("placeholder")),
            table(b, {2: 50}, _1=name("broken"), _4=broken),
        ]
        state = table(b, _0=name("w"), _1=vector(b, [name("M")]), _2=vector(b, [byte(4)]))
        node = table(b, _1=name("n"), _18=byte(3))
        return table(b, _1=vector(b, variables), _2=vector(b, [node]), _8=vector(b, [state]))

    assert 'not valid UTF-8 (in the array "broken")' in refusal(built(graph), "out.npz")
    names = ["w", "old", "n:scalar", "w:updater:M"]
    read = arrays_of("theirs.fb", *(f"--only={name}" for name in names))
    assert_same(read, {name: np.array(value, "i1") for value, name in enumerate(names, 1)})


@pytest.mark.parametrize(
    ("words", "buffer", "scalars", "cause"),
    [
        ([1, 2**40, 0, 0, 1, 99], b"a", {2: 7}, "needs 1099511627776 bytes"),
        ([1, 2, 2, 0, 1, 99], b"ab", {2: 7}, "needs 3 bytes"),
        ([1, 2, -1, 0, 1, 99], b"ab", {2: 7}, "negative"),
        ([1, 2, 1, 0x2, 1, 99], b"ab", {2: 7}, "sparse"),
        ([1, 2, 1, 0, 1, 99], b"ab", {2: 15}, "dtype 15 is not supported"),
        ([1, 2, 1, 0, 1, 99], None, {2: 7}, "has no data"),
        ([1, 2, 1, 0, 1, 99], None, {2: 7, 7: 1}, "out of line"),
        (np.array([1, 2, 1, 0, 1, 99], "i4"), b"ab", {2: 7}, "before May 2018"),
    ],
)
def test_what_cannot_be_read_is_named(words, buffer, scalars, cause):
    message = refusal(built(lambda b: flat_array(b, words, buffer, scalars)), "out.npz")
    assert "theirs.fb: byte " in message and cause in message
