//! Examples for BERT.

use pourback_text::bert::{Documents, ExampleMaker, Examples, Recipe, unmask};
use pourback_text::labels::IGNORED;
use pourback_text::{LineReader, Want};

use crate::{FIRST, HARD_LINES, MASK, SEPARATOR, encoder, spelled};

/// The examples of a corpus, which have been seen to give it back.
fn examples(corpus: &str, recipe: Recipe) -> Examples {
    let (encoder, block) =
        (encoder(true), LineReader::new(corpus.as_bytes()).next_block(1 << 20, usize::MAX).unwrap());
    let examples = ExampleMaker::new(encoder.clone(), recipe).unwrap().examples(&block.unwrap(), 0).unwrap();
    let ids = unmask(&examples.input_ids, &examples.labels, &examples.runs).unwrap();
    let mut rest = &ids[..];
    let rows = Vec::from_iter(examples.lengths.iter().map(|&len| rest.split_off(..len).unwrap()));
    assert!(
        examples.residual.restore(rows.into_iter(), encoder.vocabulary()).unwrap().bytes == corpus.as_bytes()
    );
    examples
}

/// Lines that all differ, with a blank one after every `len`.
fn numbered(lines: usize, len: usize) -> String {
    (1..=lines)
        .map(|line| format!("The cafes {line} playing.\n{}", if line % len == 0 { "\n" } else { "" }))
        .collect()
}

#[test]
fn any_recipe_gives_the_corpus_back() {
    let mut rng = fastrand::Rng::with_seed(1);
    for seed in 0..60 {
        let recipe = Recipe {
            max_len: rng.usize(5..40),
            seed,
            documents: if rng.bool() { Documents::Lines } else { Documents::BlankLines },
            next_sentence: rng.bool(),
            mlm_probability: [0.0, 0.15, 1.0][rng.usize(..3)],
            whole_word: rng.bool(),
            dupe_factor: 1,
        };
        for corpus in [HARD_LINES, "a", "a\nb", "\n \n", "\u{200b}\nA. B? C\r\n"] {
            let made = examples(corpus, recipe);
            assert_eq!(made.input_ids.len(), made.lines.len() * recipe.max_len);
        }
    }
}

#[test]
fn examples_are_the_lines_that_they_name() {
    let (encoder, recipe) =
        (encoder(true), Recipe { max_len: 48, mlm_probability: 0.0, ..Recipe::default() });
    for len in [7, usize::MAX] {
        let corpus = numbered(2000, len);
        let (lines, made) = (Vec::from_iter(corpus.lines()), examples(&corpus, recipe));
        let ids = |first: i64, last: i64| {
            encoder.encode(&lines[first as usize..=last as usize].join(" "), Want::IDS).unwrap().ids
        };
        for (row, &[a, b, c, d]) in made.lines.iter().enumerate() {
            let (first, second, cells) = (ids(a, b), ids(c, d), row * 48..row * 48 + 48);
            let padded = |mut values: Vec<u32>| {
                values.resize(48, 0);
                values
            };
            assert_eq!(made.input_ids[cells.clone()], padded([&first, &second[1..]].concat()));
            assert_eq!(
                made.token_type_ids[cells.clone()],
                padded([vec![0; first.len()], vec![1; second.len() - 1]].concat())
            );
            assert_eq!(made.attention_mask[cells], padded(vec![1; first.len() + second.len() - 1]));
            match made.next_sentence_labels[row] {
                0 => assert_eq!(c, b + 1),
                _ if len == 7 => assert!(a / 8 != c / 8 && c != b + 2),
                _ => assert!(d < a || c > b + 1),
            }
        }
        let share = made.next_sentence_labels.iter().sum::<i64>() as f64 / made.lines.len() as f64;
        assert!((0.45..0.55).contains(&share), "{share}");
    }
}

#[test]
fn a_random_sentence_never_reads_like_the_true_one() {
    let made =
        examples(&"a\nb\nc\n".repeat(200), Recipe { max_len: 5, mlm_probability: 0.0, ..Recipe::default() });
    let true_pairs = ["a [SEP] b", "b [SEP] c", "c [SEP] a"];
    for (row, &label) in made.input_ids.chunks(5).zip(&made.next_sentence_labels).rev().skip(1) {
        assert_eq!(true_pairs.contains(&&*spelled(&row[1..4], &encoder(true))), label == 0);
    }
}

#[test]
fn masks_follow_the_paper() {
    let made = examples(&numbered(10_000, 9), Recipe { max_len: 64, ..Recipe::default() });
    let chosen =
        Vec::from_iter(made.input_ids.iter().zip(&made.labels).filter(|&(_, &label)| label != IGNORED));
    let tokens = made.attention_mask.iter().sum::<u32>() as usize - 3 * made.lines.len();
    let share = |count: usize, all: usize| (100.0 * count as f64 / all as f64).round();
    assert_eq!(share(chosen.len(), tokens), 15.0);
    assert_eq!(share(chosen.iter().filter(|&&(&id, _)| id == MASK).count(), chosen.len()), 80.0);
    assert_eq!(
        share(chosen.iter().filter(|&&(&id, &label)| i64::from(id) == label).count(), chosen.len()),
        10.0
    );
    assert!(chosen.iter().all(|&(&id, &label)| id >= MASK && label > MASK.into()));
    assert_eq!(
        made.input_ids.iter().filter(|&&id| id == FIRST || id == SEPARATOR).count(),
        3 * made.lines.len()
    );
}

#[test]
fn whole_words_are_chosen_together() {
    let made = examples(&numbered(500, 9), Recipe { whole_word: true, ..Recipe::default() });
    let (encoder, is_chosen) = (encoder(true), |at: usize| made.labels[at] != IGNORED);
    let true_id = |at: usize| if is_chosen(at) { made.labels[at] as u32 } else { made.input_ids[at] };
    let later = Vec::from_iter(
        (0..made.labels.len()).filter(|&at| spelled(&[true_id(at)], &encoder).starts_with("##")),
    );
    assert!(
        later.iter().all(|&at| is_chosen(at) == is_chosen(at - 1)) && later.iter().any(|&at| is_chosen(at))
    );
}

#[test]
fn the_seed_alone_decides_the_draws() {
    let ids = |seed| examples(&numbered(100, 9), Recipe { seed, ..Recipe::default() }).input_ids;
    assert!(ids(1) == ids(1) && ids(1) != ids(2));
}

#[test]
fn blocks_end_with_documents_and_have_many_sentences() {
    let maker =
        ExampleMaker::new(encoder(true), Recipe { max_len: 512, dupe_factor: 10, ..Recipe::default() })
            .unwrap();
    for (corpus, lines) in [(numbered(30_000, 1000), 8008), (numbered(3000, 1), 1024)] {
        let block = maker.next_block(&mut LineReader::new(corpus.as_bytes())).unwrap().unwrap();
        assert!(block.len == lines && block.bytes.ends_with(b"\n\n"), "{}", block.len);
        assert!(maker.examples(&block, 0).unwrap().input_ids != maker.examples(&block, 1).unwrap().input_ids);
    }
}
