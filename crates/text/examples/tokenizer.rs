//! A tokenizer from outside the crate. It drops case and most characters, and still the text comes back.

use std::sync::Arc;

use pourback_core::Span;
use pourback_text::{Encoder, Result, Specials, Style, Token, Tokenizer, Vocabulary, Want};

const BASES: [&str; 4] = ["a", "c", "g", "t"];

/// A token for each base of a DNA sequence.
#[derive(Debug)]
struct Bases(Vocabulary);

impl Tokenizer for Bases {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        let known = text.match_indices(|_| true).filter_map(|(start, letter)| {
            let id = BASES.iter().position(|base| base.eq_ignore_ascii_case(letter))?;
            Some((id as u32, Span::new(start..start + 1)))
        });
        tokens.extend(known.zip(0..).map(|((id, span), word)| Token { id, span, word }));
        Ok(())
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.0)
    }
}

fn main() -> Result<()> {
    let encoder = Encoder::new(Arc::new(Bases(Vocabulary::new(&BASES, Style::Bytes, Specials::default())?)))?;
    let text = "GATT-aca NNN";
    let encoded = encoder.encode(text, Want::ALL)?;
    assert_eq!(encoded.ids, [2, 0, 3, 3, 0, 1, 0]);
    assert_eq!(encoded.pump(encoder.vocabulary())?, [text]);
    println!("{text:?} is {:?}", encoded.ids);
    Ok(())
}
