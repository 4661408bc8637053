use std::sync::Arc;

use pourback_core::{DType, NDArray, Serial, Span};
use pourback_ops::tanks::*;
use pourback_ops::text::{self, Token, Tokenizer};
use pourback_ops::{AnyTank, Error, Graph, GraphBuilder, Registry, Result, Type, Value};

use crate::{alone, residual_len, round_trip, run, strs, target, texts};

fn words(max_len: usize) -> Tokenize {
    Tokenize::new(AnyTokenizer::WhiteSpace, " ", max_len)
}

/// The cells of each row of a matrix, with a bar between them.
fn rows(matrix: &Value) -> Vec<String> {
    texts(matrix).chunks(matrix.array().unwrap().shape()[1]).map(|row| row.join("|")).collect()
}

/// What decode makes of the outputs of one tank.
fn decoded(tank: impl Into<AnyTank>, inputs: &[NDArray]) -> Vec<Value> {
    let builder = GraphBuilder::default();
    builder.add_all(tank, inputs.iter().map(|input| Type::like(&input.into())));
    let graph = builder.build().unwrap();
    graph.decode(round_trip(&graph, inputs).taps).unwrap().to_vec()
}

/// Lines of pieces that change under some tank, or that look like its marks.
fn hard_lines(count: usize, seed: u64) -> NDArray {
    let pieces = concat!(
        " | |  |\t|,|the|Boats|running|İ|ΟΔΟΣ|ẞ|ｶﾞ|ﬁ|e\u{301}|㎏|𝄞|\0|",
        "[UNK]|[SEP]|&|&amp;|ами|ları|ال|ों|ões|ματα"
    );
    let pieces = Vec::from_iter(pieces.split('|'));
    let mut random = fastrand::Rng::with_seed(seed);
    let line = |_| (0..random.usize(..9)).filter_map(|_| random.choice(&pieces).copied()).collect::<String>();
    strs(&Vec::from_iter((0..count).map(line)))
}

#[test]
fn rewritten_strings_come_back_and_unchanged_ones_cost_nothing() -> Result<()> {
    let lower = run(Normalize::LowerCase, &[strs(&["İs ΟΔΟΣ", "Straße\0", "[UNK]"])]);
    assert_eq!(texts(&lower.taps[0]), ["i\u{307}s οδος", "straße\0", "[unk]"]);
    assert_eq!(target(Normalize::HalfWidth, &[strs(&["ｶﾞ ㎏ e\u{301}"])]), strs(&["ガ kg é"]));

    let mut lines = vec!["a line that stays as it is"; 200];
    assert_eq!(residual_len(&run(Normalize::LowerCase, &[strs(&lines)])), 0);
    let unchanged = run(Normalize::LowerCase, &[strs(&lines)]).residual_bytes();
    lines[150] = "a line that Stays as it Is";
    // Four bytes and a letter for each edit, and the span of their text.
    assert_eq!(run(Normalize::LowerCase, &[strs(&lines)]).residual_bytes(), unchanged + 2 * 5 + 8);

    let escape = ReplaceSubstring::new("&", "&amp;");
    let escaped = run(escape.clone(), &[strs(&["a & b &amp; c"])]);
    assert_eq!((texts(&escaped.taps[0]), residual_len(&escaped)), (vec!["a &amp; b &amp;amp; c".into()], 0));
    assert_eq!(texts(&decoded(escape, &[strs(&["a & b"])])[0]), ["a & b"]);
    assert_eq!(texts(&decoded(ReplaceSubstring::new("-", " "), &[strs(&["a-b c"])])[0]), ["a b c"]);
    assert_eq!(target(ReplaceSubstring::new("", "."), &[strs(&["é.", ""])]), strs(&[".é...", "."]));
    Ok(())
}

#[test]
fn stemmers_are_chosen_by_language() -> Result<()> {
    let long = "boat".repeat(300) + "s";
    for (language, word, stem) in [
        ("english", "connections", "connect"),
        ("de", "häuser", "haus"),
        ("russian", "книгами", "книг"),
        ("english", &long, &long),
    ] {
        let lemmatizer = Lemmatizer::snowball(language)?;
        assert_eq!(target(Lemmatize { lemmatizer }, &[strs(&[word])]), strs(&[stem]));
    }
    for language in Snowball::languages() {
        run(Lemmatize { lemmatizer: Lemmatizer::snowball(language)? }, &[hard_lines(500, 1)]);
    }
    Ok(())
}

#[test]
fn each_tokenizer_is_saved_and_its_cut_tail_comes_back() -> Result<()> {
    for (tokenizer, row) in [
        (AnyTokenizer::WhiteSpace, "it's|4.5,,é|or|so"),
        (AnyTokenizer::Characters, "i|t|'|s"),
        (AnyTokenizer::UnicodeWords, "it's|4.5|,|,"),
        (AnyTokenizer::separator(",", true), "it's  4.5||é or so on|"),
        (AnyTokenizer::separator(",", false), "it's  4.5|é or so on||"),
        (AnyTokenizer::pattern(r"\d+")?, "4|5||"),
    ] {
        let (tank, line) = (Tokenize::new(tokenizer, " ", 4), strs(&["it's  4.5,,é or so on"]));
        let loaded = Graph::from_json(&alone(tank.clone(), &[&line])?.to_json()?, Registry::builtin())?;
        assert_eq!(rows(&round_trip(&loaded, &[line]).taps[0]), [row]);
        run(tank, &[hard_lines(300, 2)]);
    }
    assert_eq!(texts(&decoded(words(3), &[strs(&[" a  b ", "c d e f", ""])])[0]), ["a b", "c d e", ""]);
    assert_eq!(target(words(3), &[strs(&[""; 0])]).shape(), [0, 3]);
    assert_eq!(target(words(0), &[strs(&["all is cut"])]).shape(), [1, 0]);
    assert!(alone(words(usize::MAX / 16), &[strs(&["a"])])?.pour(strs(&["a"])).is_err());
    Ok(())
}

#[test]
fn tokens_point_into_the_text_and_plain_spacing_costs_nothing() -> Result<()> {
    let lines = strs(&["low tide", "", "gulls"].repeat(30_000));
    let poured = run(words(2), &[&lines]);
    assert!(std::ptr::eq(poured.taps[0].array()?.strings()?.text(), lines.strings()?.text()));
    assert_eq!(residual_len(&poured), 0);
    Ok(())
}

#[test]
fn a_chain_on_many_lines_is_the_same_on_any_backend() -> Result<()> {
    let (builder, lines) = (GraphBuilder::default(), hard_lines(20_000, 3));
    let text = builder.funnel("text", Type::vector(DType::Str)).replace_substring("&", "&amp;");
    text.tokenize(AnyTokenizer::UnicodeWords, " ", 3)
        .lower_case()
        .half_width()
        .lemmatize(Lemmatizer::snowball("en")?);
    let graph = builder.build()?;
    assert!(round_trip(&graph, &[&lines]) == graph.pour_on(&lines, &Serial)?);
    Ok(())
}

#[test]
fn the_selector_chooses_the_tokenizer() -> Result<()> {
    let tank = |max_len| MultiTokenize {
        keys: strs(&["en", "ja"]),
        tokenizers: vec![AnyTokenizer::WhiteSpace, AnyTokenizer::Characters],
        detokenizers: vec![" ".into(), String::new()],
        max_len,
    };
    let inputs = [strs(&["cold  river", "冷たい川", "sea"]), strs(&["en", "ja", "en"])];
    assert_eq!(rows(&run(tank(3), &inputs).taps[0]), ["cold|river|", "冷|た|い", "sea||"]);
    assert_eq!(target(tank(0), &inputs).shape(), [3, 0]);

    let graph = alone(tank(3), &inputs)?;
    let error = graph.pour(&[inputs[0].clone().into(), strs(&["en", "fr", "en"]).into()][..]).unwrap_err();
    assert!(error.to_string().ends_with(r#"expected one of ["en" "ja"], found "fr""#), "{error}");
    Ok(())
}

#[test]
fn flat_tokens_keep_empty_strings_and_equal_ids_apart() {
    let tank = FlatTokenize::new(AnyTokenizer::WhiteSpace, " ");
    let inputs = [strs(&["", "a  b", "c", " ", "d"]), NDArray::from([9, 7, 7, 8, 3])];
    let poured = run(tank.clone(), &inputs);
    assert_eq!(poured.taps, [strs(&["a", "b", "c", "d"]).into(), NDArray::from([7, 7, 7, 3]).into()]);
    assert_eq!(decoded(tank, &inputs), [strs(&["a b c", "d"]).into(), NDArray::from([7, 3]).into()]);
}

#[test]
fn bert_pairs_follow_the_rules_and_marks_in_the_text_come_back() -> Result<()> {
    // Sentences end after the cells 0, 2 and 3 of 6. Each cell names its row and its place.
    const ROWS: usize = 3_000;
    let cells = Vec::from_iter((0..ROWS * 6).map(|at| format!("{}.{}", at / 6, at % 6)));
    let ends = NDArray::from([true, false, true, true, false, false]).broadcast_to(&[ROWS, 6])?;
    let inputs = [strs(&cells).reshape(&[ROWS, 6])?, ends, NDArray::scalar(1i64)];
    let poured = run(BertRandomInsert { num_tries: 40 }, &inputs);
    let (segment_ids, is_random) =
        (poured.taps[1].array()?.values::<i64>()?, poured.taps[2].array()?.values()?);
    let (mut cuts, mut randoms) = ([0; 5], 0);
    for (row, got) in texts(&poured.taps[0]).chunks(9).enumerate() {
        let (own, cut) = (&cells[row * 6..][..6], got.iter().position(|cell| cell == "[SEP]").unwrap() - 1);
        let (second, rest) = if is_random[row] {
            let donor: usize = got[cut + 2].split('.').next().unwrap().parse().unwrap();
            assert_ne!(donor, row);
            // A B has 0, 1 or 3 cells, and must leave one free.
            (&cells[donor * 6..][if cut == 1 { 1..4 } else { 3..4 }], &[][..])
        } else {
            own[cut..].split_at(4 - cut)
        };
        let mut wanted =
            [&["[CLS]".into()], &own[..cut], &["[SEP]".into()], second, &["[SEP]".into()], rest].concat();
        wanted.resize(9, String::new());
        assert_eq!(got, wanted);
        assert_eq!(segment_ids[row * 9..][..9], [vec![0; cut + 2], vec![1; 7 - cut]].concat());
        (cuts[cut], randoms) = (cuts[cut] + 1, randoms + usize::from(is_random[row]));
    }
    assert!([1, 3, 4].iter().all(|&cut| (900..1_100).contains(&cuts[cut])), "{cuts:?}");
    assert!((1_400..1_600).contains(&randoms), "{randoms}");

    let marks = strs(&["[SEP]", "[CLS]", "[SEP]", "[NA]"]).reshape(&[1, 4])?;
    for seed in 0..20i64 {
        let inputs = [marks.clone(), NDArray::from([[true, false, true, false]]), NDArray::scalar(seed)];
        assert_eq!(run(BertRandomInsert { num_tries: 5 }, &inputs).taps[2], NDArray::from([false]).into());
    }
    Ok(())
}

#[test]
fn bert_pairs_decode_without_the_other_rows_sentence() -> Result<()> {
    let builder = GraphBuilder::default();
    let ends = builder.funnel("ends", Type::rows(DType::Bool, [4]));
    builder.funnel("a", Type::rows(DType::Str, [4])).bert_random_insert(ends, 1, 0);
    let graph = builder.build()?;
    let target = strs(&["[CLS]", "a", "[SEP]", "b", "c", "[SEP]", "d"]).broadcast_to(&[2, 7])?;
    let segment_ids = NDArray::from([0i64, 0, 0, 1, 1, 1, 1]).broadcast_to(&[2, 7])?;
    let back = graph.decode(&[target, segment_ids, NDArray::from([false, true])].map(Value::from)[..])?;
    assert_eq!(rows(&back[1]), ["a|b|c|d", "a|||"]);
    assert_eq!(back["ends"], NDArray::from([[true, false, true, false], [true, false, false, false]]));

    let error =
        graph.pour(&[NDArray::from([[true; 4], [false; 4]]).into(), back[1].clone()][..]).unwrap_err();
    assert!(error.to_string().ends_with("expected an end in each row, found none in row 1"), "{error}");
    Ok(())
}

/// Cuts text into pieces of two bytes, and calls all but the first by a name that is not in the text.
#[derive(Debug)]
struct Pairs;

impl Tokenizer for Pairs {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> text::Result<()> {
        if text == "?" {
            return Err(text::Error::Parameter("no questions".into()));
        }
        let token = |at: usize| Token { id: at as u32, span: Span::new(at..text.len().min(at + 2)), word: 0 };
        tokens.extend((0..text.len()).step_by(2).map(token));
        Ok(())
    }

    fn name<'a>(&'a self, token: Token, text: &'a str) -> &'a str {
        if token.id == 0 { &text[token.span.range()] } else { "##" }
    }
}

#[test]
fn a_users_functions_are_saved_by_name_and_never_run_on_the_way_back() -> Result<()> {
    let mut registry = Registry::default();
    let pairs = registry.add_tokenizer("pairs", Arc::new(Pairs))?;
    let shout = registry.add_lemmatizer("shout", str::to_uppercase)?;
    assert_eq!(
        registry.add_tokenizer("pairs", Arc::new(Pairs)).err(),
        Some(Error::DuplicateName("pairs".into()))
    );
    let builder = GraphBuilder::default();
    builder.funnel("text", Type::vector(DType::Str)).tokenize(pairs, "", 3).lemmatize(shout);
    let (json, lines) = (builder.build()?.to_json()?, strs(&["go", "tide"]));
    let graph = Graph::from_json(&json, &registry)?;
    let poured = graph.pour(&lines)?;
    assert_eq!(rows(&poured.taps[0]), ["GO||", "TI|##|"]);

    let mut changed = Registry::default();
    let mut errors = vec![Graph::from_json(&json, &changed).unwrap_err()];
    changed.add_tokenizer("pairs", Arc::new(text::Characters))?;
    errors.push(Graph::from_json(&json, &changed).unwrap_err());
    changed.add_lemmatizer("shout", |_| unreachable!())?;
    assert_eq!(Graph::from_json(&json, &changed)?.pump(&poured.taps, &poured.residual)?, [lines.into()]);

    errors.extend(["?", "aé"].map(|line| graph.pour(strs(&[line])).unwrap_err()));
    for (ours, faulty) in
        [("custom\": \"pairs", "pattern\": \"("), ("custom\": \"shout", "snowball\": \"elvish")]
    {
        errors.push(Graph::from_json(&json.replace(ours, faulty), &registry).unwrap_err());
    }
    errors.push(alone(Normalize::LowerCase, &[NDArray::from([1])]).unwrap_err());
    insta::assert_snapshot!(Vec::from_iter(errors.iter().map(Error::to_string)).join("\n"));
    Ok(())
}

#[test]
fn a_damaged_or_foreign_residual_never_panics() -> Result<()> {
    let (lines, other) = (hard_lines(12, 4), hard_lines(12, 5));
    for name in ["lower_case", "tokenize", "multi_tokenize", "flat_tokenize", "bert_random_insert"] {
        let entry = Registry::builtin().find(name).unwrap();
        let [ours, theirs] = [&lines, &other].map(|lines| entry.example(&lines.clone().reshape(&[4, 3])?));
        let (ours, theirs) = (ours?, theirs?);
        let graph = alone(ours.tank, &ours.inputs)?;
        let poured = graph.pour(&ours.inputs[..])?;
        _ = graph.pump(&graph.pour(&theirs.inputs[..])?.taps, &poured.residual);
        for (step, kept) in poured.residual.iter().enumerate() {
            for (place, array) in kept.iter().enumerate() {
                let full = |value: i64| NDArray::full(value, array.shape(), Default::default());
                for damaged in [full(-1)?, full(0)?, full(1)?, full(200)?, NDArray::scalar(1u8), strs(&["é"])]
                {
                    let mut residual = poured.residual.clone();
                    residual[step][place] = damaged;
                    _ = graph.pump(&poured.taps, &residual);
                }
            }
        }
    }
    Ok(())
}
