use pourback_core::NDArray;
use pourback_ops::tanks::{AnyTokenizer, Lemmatizer};
use pourback_ops::transforms::*;
use pourback_ops::{Error, Result, Value};

use crate::transforms::{fit, fitted};
use crate::{residual_len, round_trip, strs, texts};

#[test]
fn a_vocabulary_is_fitted_on_what_pour_sees_whatever_the_batches() -> Result<()> {
    let lines = ["[UNK] [UNK] [UNK] zebra Boats", "yak ＢＯＡＴ cod", "cod yak zebra sailing sails sailed"];
    let form =
        WordForm { lower_case: true, half_width: true, lemmatizer: Some(Lemmatizer::snowball("english")?) };
    let text = Text::new("text", 2, Words::commonest(5)).normalised(form);
    let whole = fit(text.clone(), &[strs(&lines)]);
    // Tails that a pour cuts off count, and of the words that came twice the first by code point win.
    assert_eq!(fitted(&whole, "index_to_word"), strs(&["[UNK]", "[unk]", "boat", "cod", "sail"]));
    let parts = [&lines[2..], &[], &lines[..2]].map(strs);
    assert_eq!(fit(text, &parts).graph()?.to_json()?, whole.graph()?.to_json()?);
    let poured = round_trip(&whole.graph()?, &[strs(&["Ｓails yak boats", "boats", ""])]);
    assert_eq!(poured.taps["indices"], NDArray::from([4i64, 0, 2, -1, -1, -1]).reshape(&[3, 1, 2])?);
    Ok(())
}

#[test]
fn another_form_of_words_starts_the_fit_anew() {
    let text = fit(Text::new("text", 2, Words::commonest(5)), &[strs(&["Cod"])]);
    let text = fit(text.normalised(WordForm { lower_case: true, ..WordForm::default() }), &[strs(&["Yak"])]);
    assert_eq!(fitted(&text, "index_to_word"), strs(&["[UNK]", "yak"]));
}

#[test]
fn unknown_words_and_padding_come_back_and_decode_as_themselves() -> Result<()> {
    let words = Words::commonest(9).split_by(AnyTokenizer::separator(",", true), ",");
    let text = fit(Text::new("text", 4, words), &[strs(&["b,,a,[UNK]"])]);
    assert_eq!(fitted(&text, "index_to_word"), strs(&["[UNK]", "a", "b"]));
    let graph = text.graph()?;
    let poured = round_trip(&graph, &[strs(&["[UNK],,new,b,cut", "a,"])]);
    assert_eq!(poured.taps["indices"], NDArray::from([0i64, -1, 0, 2, 1, -1, -1, -1]).reshape(&[2, 1, 4])?);
    assert_eq!(texts(&graph.decode(poured.taps)?[0]), ["[UNK],,[UNK],b", "a"]);
    assert_eq!(residual_len(&round_trip(&graph, &[strs(&["a,b", "b"])])), 0);
    Ok(())
}

fn bilingual() -> MultilingualText {
    let japanese = Words::given(strs(&["[UNK]", "川", "い"])).split_by(AnyTokenizer::Characters, "");
    MultilingualText::new("text", 3, [("en", Words::commonest(3)), ("ja", japanese)])
        .normalised(WordForm { lower_case: true, ..WordForm::default() })
}

#[test]
fn each_language_has_its_own_words_within_a_dataset() -> Result<()> {
    let table = Value::map([
        ("language", strs(&["en", "ja", "en"])),
        ("body", strs(&["Cold river", "い川だ", "the cold  river runs"])),
        ("title", strs(&["a", "b a", ""])),
    ]);
    let titles = Text::new("title", 1, Words::commonest(2));
    let dataset = fit(
        Dataset::new("d").with(bilingual(), ["body", "language"]).with(titles, ["title"]),
        std::slice::from_ref(&table),
    );
    assert_eq!(fitted(&dataset, "text/index_to_word_maps/en"), strs(&["[UNK]", "cold", "river"]));
    let graph = dataset.graph()?;
    let taps = round_trip(&graph, &[table]).taps;
    assert_eq!(taps["d/text/indices"], NDArray::from([1i64, 2, -1, 2, 1, 0, 0, 1, 2]).reshape(&[3, 1, 3])?);
    assert_eq!(taps["d/text/languages"], strs(&["en", "ja", "en"]).reshape(&[3, 1])?);
    assert_eq!(taps["d/title/indices"], NDArray::from([1i64, 0, -1]).reshape(&[3, 1, 1])?);
    let decoded = graph.decode(taps)?[0].leaves();
    assert_eq!(decoded[1], strs(&["cold river", "い川[UNK]", "[UNK] cold river"]));
    Ok(())
}

#[test]
fn mistakes_with_text_are_named() -> Result<()> {
    let batch = |language: &str| Value::list([strs(&["a b"]), strs(&[language])]);
    let graph_of = |words| fit(Text::new("text", 2, words), &[strs(&["a"])]).graph().unwrap_err();
    let mut fitted_once = fit(bilingual(), &[batch("en")]);
    let before = fitted_once.fitted()?;
    let errors = [
        bilingual().graph().unwrap_err(),
        fitted_once.update(&batch("fr")).unwrap_err(),
        fitted_once.graph()?.pour(batch("fr")).unwrap_err(),
        bilingual().update(&strs(&["a"]).into()).unwrap_err(),
        MultilingualText::new("text", 1, vec![("en", Words::commonest(2)); 2])
            .update(&batch("en"))
            .unwrap_err(),
        fit(MultilingualText::new("text", 1, [("en", Words::given(strs(&["a"])))]), &[batch("en")])
            .graph()
            .unwrap_err(),
        Text::new("text", 2, Words::commonest(2)).update(&NDArray::from([1.5]).into()).unwrap_err(),
        graph_of(Words::commonest(0)),
        graph_of(Words::given(strs(&[""; 0]))),
        graph_of(Words::given(strs(&["[UNK]", "a", "a"]))),
    ];
    assert_eq!(fitted_once.fitted()?, before);
    insta::assert_snapshot!(Vec::from_iter(errors.iter().map(Error::to_string)).join("\n"));
    Ok(())
}
