//! The encoder gives what its tokenizer gives, and any text back.

use std::sync::Arc;

use pourback_core::{Auto, Serial, Span};
use pourback_text::{
    Characters, Cuts, Encoder, Error, Pattern, Residual, Result, Specials, Style, Token, Tokenizer,
    UnicodeWords, Vocabulary, Want, WhiteSpace,
};

use crate::{HARD_LINES, UNKNOWN, encoder, names, spelled};

/// Up to 60 parts, among which are all that the scanner and the marks tell apart.
fn random_text(rng: &mut fastrand::Rng) -> String {
    const PARTS: [&str; 30] = [
        " ",
        " ",
        " ",
        "  ",
        "\t",
        "\r",
        "\n",
        "\0",
        "\u{a0}",
        "\u{200b}",
        "\u{301}",
        "the",
        "The",
        "THE",
        "tHe",
        "playing",
        "Cafés",
        "Internationalisation",
        "МОСТ",
        "Мост",
        "中",
        "䷀",
        "한",
        "İ",
        ".",
        "'",
        "’",
        "7",
        "[SEP]",
        "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz",
    ];
    (0..rng.usize(..60)).map(|_| PARTS[rng.usize(..PARTS.len())]).collect()
}

/// Holds the encoder to its tokenizer, run on each whole text.
fn check(encoder: &Encoder, texts: &[String]) {
    let all = encoder.encode_batch(texts, Want { specials: false, ..Want::ALL }, &Auto).unwrap();
    for (text, row) in texts.iter().zip(all.rows()) {
        let mut tokens = Vec::new();
        encoder.tokenizer().tokenize(text, &mut tokens).unwrap();
        let count = |end: u32| text[..end as usize].chars().count() as u32;
        let expected = tokens
            .iter()
            .map(|token| (token.id, [count(token.span.start), count(token.span.end)], token.word as i32));
        let found = row.map(|at| (all.ids[at], all.offsets[at], all.word_ids[at]));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "{text:?}");
    }
    assert!(all.pump(encoder.vocabulary()).unwrap() == texts);
    for residual in [false, true] {
        let plain =
            encoder.encode_batch(texts, Want { specials: false, offsets: false, residual }, &Serial).unwrap();
        assert!(plain.ids == all.ids && (!residual || plain.residuals == all.residuals));
    }
}

#[test]
fn the_cache_changes_nothing() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut texts = Vec::from_iter(HARD_LINES.split('\n').map(String::from));
    texts.extend((0..3000).map(|_| random_text(&mut rng)));
    texts.push(texts[..200].concat());
    [true, false].into_iter().for_each(|lowercase| check(&encoder(lowercase), &texts));
}

#[test]
fn a_cache_that_fills_up_is_replaced() {
    let line = |line: u32| (0..50).map(|word| format!(" W{}", 50 * line + word)).collect();
    check(&encoder(true), &Vec::from_iter((0..6000).map(line)));
}

/// Gives ids and spans that have nothing to do with the text.
#[derive(Debug)]
struct Liar(Vocabulary, Cuts);

impl Tokenizer for Liar {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        let mut rng = fastrand::Rng::with_seed(text.len() as u64);
        for word in 0..rng.u32(..8) {
            let [start, end] = [(); 2].map(|()| text.floor_char_boundary(rng.usize(..=text.len())));
            tokens.push(Token { id: rng.u32(..self.0.len() as u32), span: Span::new(start..end), word });
        }
        Ok(())
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.0)
    }

    fn cuts(&self) -> Cuts {
        self.1
    }
}

#[test]
fn no_tokenizer_loses_text() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(2);
    let texts = Vec::from_iter((0..1000).map(|_| random_text(&mut rng)));
    let names = ["", " ", "Ġ", "Ġthe", "▁the", "##the", "the</w>", "Ð", "<0xD0>", "мост", "."];
    for style in [
        Style::Words,
        Style::Prefix("##".into()),
        Style::Suffix("</w>".into()),
        Style::Bytes,
        Style::Metaspace,
    ] {
        for cuts in [Cuts::Nowhere, Cuts::BeforeSpace, Cuts::AroundPunctuation { ideographs: true }] {
            let encoder = Encoder::new(Arc::new(Liar(
                Vocabulary::new(&names, style.clone(), Specials::bert(0, 1))?,
                cuts,
            )))?;
            assert!(
                encoder.encode_batch(&texts, Want::ALL, &Serial)?.pump(encoder.vocabulary())? == texts,
                "{style:?} {cuts:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn words_are_cut_greedily_or_are_unknown() -> Result<()> {
    let (encoder, want) = (encoder(true), Want { specials: false, ..Want::ALL });
    let encoded = encoder.encode("Playings CAFÉ's 中文 a☕", want)?;
    assert_eq!(spelled(&encoded.ids, &encoder), "play ##ing ##s cafe ' s 中 [UNK] [UNK]");
    assert_eq!(
        encoded.offsets,
        [[0, 4], [4, 7], [7, 8], [9, 13], [13, 14], [14, 15], [16, 17], [17, 18], [19, 21]]
    );
    assert_eq!(encoded.word_ids, [0, 0, 0, 1, 2, 3, 4, 5, 6]);
    assert_eq!(encoder.encode(&"я".repeat(100), want)?.ids.len(), 100);
    assert_eq!(encoder.encode(&"я".repeat(101), want)?.ids, [UNKNOWN]);
    Ok(())
}

#[test]
fn usual_case_and_spacing_leave_almost_no_misses() -> Result<()> {
    let text = "Play playing, the cafe's. The play. ".repeat(500);
    for text in [text.clone(), text.to_uppercase(), "Мост мост. ".repeat(500)] {
        let [_, _, misses, literals, _] =
            encoder(true).encode(&text, Want::ALL)?.residuals.remove(0).into_streams();
        assert!(misses.iter().filter(|&&miss| miss != 0).count() <= 1 && literals.is_empty(), "{misses:?}");
    }
    Ok(())
}

#[test]
fn a_damaged_residual_never_panics() -> Result<()> {
    let (encoder, mut rng) = (encoder(true), fastrand::Rng::with_seed(3));
    let whole = encoder.encode_batch(&Vec::from_iter(HARD_LINES.split('\n')), Want::ALL, &Serial)?;
    let mut refusals = 0;
    for _ in 0..2000 {
        let (mut damaged, mut streams) = (whole.clone(), whole.residuals[0].clone().into_streams());
        let stream = &mut streams[rng.usize(..5)];
        let at = rng.usize(..stream.len());
        if rng.bool() {
            stream.truncate(at);
        } else {
            stream[at] = rng.u8(..);
        }
        damaged.residuals = vec![Residual::from_streams(streams)];
        refusals += usize::from(matches!(damaged.pump(encoder.vocabulary()), Err(Error::WrongResidual)));
    }
    assert!(refusals > 500, "{refusals}");
    Ok(())
}

#[test]
fn ids_alone_decode_to_the_nearest_text() -> Result<()> {
    let encoder = encoder(true);
    let ids = [encoder.encode("The Cafés , playing ☕.", Want::IDS)?.ids, vec![0, 0]].concat();
    assert_eq!(encoder.vocabulary().decode(&ids)?, "the cafes, playing [UNK].");
    assert!(
        matches!(encoder.vocabulary().decode(&[9999]), Err(Error::NoSuchId { id: 9999, len }) if len == names().len())
    );
    let decode =
        |names: &[&str], style| Vocabulary::new(names, style, Specials::default())?.decode(&[0, 1, 2]);
    assert_eq!(decode(&["a", "ĠcafÃ", "©Ċ"], Style::Bytes)?, "a café\n");
    assert_eq!(decode(&["▁a", "▁b", "<0x21>"], Style::Metaspace)?, "a b!");
    Ok(())
}

#[test]
fn tokenizers_without_a_vocabulary_give_slices() -> Result<()> {
    let slices = |tokenizer: &dyn Tokenizer, text| {
        let mut tokens = Vec::new();
        tokenizer.tokenize(text, &mut tokens).unwrap();
        Vec::from_iter(tokens.iter().map(|&token| tokenizer.name(token, text))).join("|")
    };
    assert_eq!(slices(&WhiteSpace, " a\u{a0}b,  c\n"), "a|b,|c");
    assert_eq!(slices(&Characters, "é 雨"), "é| |雨");
    assert_eq!(slices(&UnicodeWords, "It's 3.5 km, no?"), "It's|3.5|km|,|no|?");
    assert_eq!(slices(&Pattern::new(r"\d*")?, "a12b3"), "12|3");
    assert!(Pattern::new("(").is_err() && Encoder::new(Arc::new(WhiteSpace)).is_err());
    Ok(())
}
