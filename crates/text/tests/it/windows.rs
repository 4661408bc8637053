//! Windows and pairs.

use pourback_core::Serial;
use pourback_text::{Result, Want, Windows};

use crate::{encoder, spelled};

#[test]
fn windows_overlap_and_are_padded() -> Result<()> {
    let encoder = encoder(true);
    for specials in [true, false] {
        let texts = encoder.encode_batch(&["a b c d e f", ""], Want { specials, ..Want::ALL }, &Serial)?;
        let cut = Windows::new(5, 1, encoder.vocabulary().specials())?.cut(&texts)?;
        let rows = Vec::from_iter(cut.input_ids.chunks(5).map(|row| spelled(row, &encoder)));
        assert_eq!(
            rows,
            [
                "[CLS] a b c [SEP]",
                "[CLS] c d e [SEP]",
                "[CLS] e f [SEP] [PAD]",
                "[CLS] [SEP] [PAD] [PAD] [PAD]"
            ]
        );
        assert_eq!(cut.rows, [0, 0, 0, 1]);
        assert_eq!(cut.attention_mask[10..], [1, 1, 1, 1, 0, 1, 1, 0, 0, 0]);
        assert_eq!(cut.word_ids[10..], [-1, 4, 5, -1, -1, -1, -1, -1, -1, -1]);
        assert_eq!(cut.offsets[10..14], [[0, 0], [8, 9], [10, 11], [0, 0]]);
    }
    Ok(())
}

#[test]
fn a_stride_that_would_multiply_a_text_beyond_the_limit_is_refused() -> Result<()> {
    let encoder = encoder(true);
    let (long, short) = (encoder.encode(&"a ".repeat(70_000), Want::IDS)?, encoder.encode("a", Want::IDS)?);
    let windows = Windows::new(8_192, 8_187, encoder.vocabulary().specials())?;
    assert!(windows.cut_pairs(&short, &long).unwrap_err().to_string().contains("Give a smaller stride"));
    let windows = Windows::new(8_192, 8_189, encoder.vocabulary().specials())?;
    assert!(windows.cut(&long).unwrap_err().to_string().contains("Give a smaller stride"));
    Ok(())
}

#[test]
fn every_token_is_joined_once_from_its_best_window() -> Result<()> {
    let encoder = encoder(true);
    for (len, stride, tokens) in
        (3..9).flat_map(|len| (0..len - 2).flat_map(move |stride| (0..20).map(move |n| (len, stride, n))))
    {
        let (windows, text) = (
            Windows::new(len, stride, encoder.vocabulary().specials())?,
            encoder.encode(&"a ".repeat(tokens), Want::IDS)?,
        );
        let (spread, mut joined) = (windows.spread(&Vec::from_iter(0..tokens + 2), &text, 0), Vec::new());
        assert_eq!(spread.len(), windows.count(tokens) * len);
        windows.join(&spread, tokens, &mut joined);
        assert_eq!(joined, Vec::from_iter(1..=tokens));
    }
    let mut joined = Vec::new();
    Windows::new(6, 2, encoder.vocabulary().specials())?.join(b"_aaaa__bbbb_", 6, &mut joined);
    assert_eq!(joined, b"aaabbb");
    assert!(Windows::new(6, 4, encoder.vocabulary().specials()).is_err());
    Ok(())
}

#[test]
fn each_window_of_a_pair_has_the_whole_first_text() -> Result<()> {
    let (encoder, want) = (encoder(true), Want::ALL);
    let (question, passage) = (encoder.encode("q r", want)?, encoder.encode("a b c d", want)?);
    let cut = Windows::new(8, 1, encoder.vocabulary().specials())?.cut_pairs(&question, &passage)?;
    assert_eq!(
        spelled(&cut.input_ids, &encoder),
        "[CLS] q r [SEP] a b c [SEP] [CLS] q r [SEP] c d [SEP] [PAD]"
    );
    assert_eq!(cut.token_type_ids, [0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 0]);
    assert_eq!(cut.word_ids[8..], [-1, 0, 1, -1, 2, 3, -1, -1]);
    assert!(Windows::new(5, 0, encoder.vocabulary().specials())?.cut_pairs(&question, &passage).is_err());
    Ok(())
}
