//! Streams to lines, and lines to sentences.

use pourback_core::Serial;
use pourback_text::{LineReader, MAX_LINE_BYTES, Result, Want, sentences};

fn lines_of(text: &[u8], bytes: usize, most: usize) -> Result<Vec<String>> {
    let (mut reader, mut lines) = (LineReader::new(text), Vec::new());
    while let Some(block) = reader.next_block(bytes, most)? {
        assert!(block.first_line == lines.len() as u64 && block.len <= most.max(1));
        lines.extend(block.lines()?.map(|line| line.as_str().to_owned()));
    }
    Ok(lines)
}

#[test]
fn lines_do_not_depend_on_blocks() -> Result<()> {
    let cases: [(&str, &[&str]); 7] = [
        ("", &[]),
        ("\n", &[""]),
        ("a\n\nlonger line\nb", &["a", "", "longer line", "b"]),
        ("a\nb\r\nc\r", &["a", "b\r", "c\r"]),
        ("a\r\nb\r\r\nc\nd\r", &["a", "b\r", "c", "d"]),
        ("\u{feff}a\n\u{feff}b\n", &["a", "\u{feff}b"]),
        ("\u{feff}", &[""]),
    ];
    for (text, expected) in cases {
        for (bytes, most) in [(1, 9), (3, 2), (5, 1), (99, 0), (99, 1), (99, 3), (99, 99)] {
            assert_eq!(lines_of(text.as_bytes(), bytes, most)?, expected, "{text:?} {bytes} {most}");
        }
    }
    Ok(())
}

#[test]
fn lines_come_back_with_their_ends() -> Result<()> {
    let encoder = crate::encoder(true);
    let encoded = encoder.encode_lines(&b"The play\r\n\r\n cafe "[..], Want::ALL, &Serial)?;
    assert_eq!(encoded.pump(encoder.vocabulary())?, ["The play\r\n", "\r\n", " cafe "]);
    Ok(())
}

#[test]
fn faults_have_their_place() {
    let message = |text: &[u8]| lines_of(text, 4, 9).unwrap_err().to_string();
    assert_eq!(
        message(b"one\ntwo\ncaf\xe9\n"),
        "line 3, byte 4 (offset 11 in the file): 0xe9 is not valid UTF-8"
    );
    let long = [&b"a\n"[..], &vec![b'x'; MAX_LINE_BYTES + 1]].concat();
    assert_eq!(message(&long), "line 2 is longer than the limit of 64 MiB");
}

#[test]
fn sentences_end_where_people_end_them() {
    for expected in [
        "Mr. J. Doe paid $3.50 in the U.S. today.| \"Really?!\"| Yes... he did.|<br />So did I.| The end. ",
        "it is good .| it is long",
        "今日は晴れ。|「行く！」|明日",
        "",
    ] {
        assert_eq!(Vec::from_iter(sentences(&expected.replace('|', ""))).join("|"), expected);
    }
}
