//! Labels of words and spans to tokens, and back.

use pourback_text::labels::{self, Entity, IGNORED, Tags};
use pourback_text::{Result, Want};

use crate::encoder;

#[test]
fn a_word_without_tokens_shifts_no_label() -> Result<()> {
    let encoded = encoder(true).encode_words(&["playing", "\u{200b}", "cafe's"], true)?;
    assert_eq!(encoded.word_ids, [-1, 0, 0, 2, 2, 2, -1]);
    let tokens = labels::of_words(&[7, 8, 9], &encoded.word_ids)?;
    assert_eq!(tokens, [IGNORED, 7, IGNORED, 9, IGNORED, IGNORED, IGNORED]);
    assert_eq!(labels::to_words(&tokens, &encoded.word_ids, 3), [Some(7), None, Some(9)]);
    assert!(labels::of_words(&[7], &encoded.word_ids).is_err());
    Ok(())
}

#[test]
fn entities_go_to_tokens_and_back() -> Result<()> {
    let text = "Cafés  the play a b";
    let encoded = encoder(true).encode(text, Want::ALL)?;
    let entities =
        [(0, 15, 1), (16, 17, 0), (18, 19, 0)].map(|(start, end, kind)| Entity { start, end, kind });
    let exact = Tags::new("O, B-X, I-X, E-X, S-X, B-Y, I-Y, L-Y".split(',').map(String::from).collect());
    for (tags, expected) in
        [(Tags::bio(["Y", "X", "Y"]), "B-Y - I-Y I-Y B-X B-X"), (exact, "B-Y - I-Y L-Y S-X S-X")]
    {
        let labels = tags.label(&entities, &encoded.offsets, &encoded.word_ids)?;
        let names =
            labels[1..7].iter().map(|&label| tags.names().get(label as usize).map_or("-", |name| name));
        assert_eq!(Vec::from_iter(names).join(" "), expected);
        assert_eq!(tags.entities(&labels, &encoded.offsets, &encoded.word_ids, text)?, entities);
    }
    Ok(())
}

#[test]
fn a_models_loose_labels_still_give_entities() -> Result<()> {
    let (text, tags) = ("playing a b c", Tags::bio(["X", "Y"]));
    let encoded = encoder(true).encode(text, Want::ALL)?;
    let found = |labels: &[i64]| tags.entities(labels, &encoded.offsets, &encoded.word_ids, text);
    let spans = Vec::from_iter(
        found(&[1, 2, 3, 4, 0, 4, 1])?.iter().map(|entity| (entity.start, entity.end, entity.kind)),
    );
    assert_eq!(spans, [(0, 7, 0), (8, 9, 1), (12, 13, 1)]);
    assert_eq!(found(&[0, 5, 0, 0, 0, 0, 0]).unwrap_err().to_string(), "5 is not one of the 5 labels");
    Ok(())
}
