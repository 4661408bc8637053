use pourback_core::NDArray;

use super::words::UNKNOWN;
use super::{Intake, Transform, WordForm, Words, array, columns, matrix};
use crate::tanks::{MultiCatToIndex, MultiTokenize};
use crate::{Error, Result, Tube, Type, Value};

/// Text as indices of words. The tap `indices` has a last axis of the first tokens of each string.
///
/// An unknown word is 0. Padding is −1, unless the vocabulary has the empty string.
#[derive(Debug, Clone)]
pub struct Text {
    intake: Intake,
    max_sent_len: usize,
    words: Words,
    form: WordForm,
}

impl Text {
    /// A transform that gives `max_sent_len` indices for each string, and takes tokens as they are.
    pub fn new(name: &str, max_sent_len: usize, words: Words) -> Self {
        Self { intake: Intake::new(name), max_sent_len, words, form: WordForm::default() }
    }

    /// The same with each token in this form, both in the fit and in a pour. It forgets any fit.
    pub fn normalised(self, form: WordForm) -> Self {
        Self { form, ..Self::new(&self.intake.name, self.max_sent_len, self.words.unfitted()) }
    }
}

impl Transform for Text {
    fn name(&self) -> &str {
        &self.intake.name
    }

    fn update(&mut self, batch: &Value) -> Result<()> {
        let tokens = self.intake.read(batch, |batch| self.words.tokens(matrix(batch)?, &self.form))?;
        self.words.count(&tokens)
    }

    fn input_type(&self) -> Result<&Type> {
        self.intake.ty()
    }

    fn wire(&self, array: Tube<'_>) -> Result<()> {
        self.intake.ty()?;
        let Words { tokenizer, detokenizer, .. } = &self.words;
        let tokens = matrix(array)?.tokenize(tokenizer.clone(), detokenizer, self.max_sent_len);
        self.form.wire(tokens).then(self.words.look_up()?).tap("indices").ty().map(drop)
    }

    fn fitted(&self) -> Result<Vec<(String, NDArray)>> {
        self.intake.ty()?;
        Ok(vec![("index_to_word".into(), self.words.index_to_word()?)])
    }
}

/// As [`Text`], for a column of text and a column that names its language. The taps are `indices` and `languages`.
///
/// Each language has its own tokenizer and its own vocabulary, which starts with `[UNK]`. Any other is an error.
#[derive(Debug, Clone)]
pub struct MultilingualText {
    intake: Intake,
    max_sent_len: usize,
    languages: Vec<String>,
    words: Vec<Words>,
    form: WordForm,
}

impl MultilingualText {
    /// A transform for these languages, which takes tokens as they are.
    pub fn new(
        name: &str,
        max_sent_len: usize,
        languages: impl IntoIterator<Item = (impl Into<String>, Words)>,
    ) -> Self {
        let (languages, words) =
            languages.into_iter().map(|(language, words)| (language.into(), words)).unzip();
        Self { intake: Intake::new(name), max_sent_len, languages, words, form: WordForm::default() }
    }

    /// The same with each token of every language in this form. It forgets any fit.
    pub fn normalised(self, form: WordForm) -> Self {
        let languages = self.languages.into_iter().zip(self.words.into_iter().map(Words::unfitted));
        Self { form, ..Self::new(&self.intake.name, self.max_sent_len, languages) }
    }
}

/// The text and the languages, each as a matrix of one column.
fn text_and_languages(batch: Tube<'_>) -> Result<[Tube<'_>; 2]> {
    match columns(batch)?[..] {
        [text, languages] => Ok([text, languages].map(|column| column.reshape(&[-1, 1]))),
        _ => Err(Error::wrong_type("a column of text and one of languages", batch.ty()?)),
    }
}

fn check_languages(found: &NDArray, known: &[String]) -> Result<()> {
    if let Some((_, twice)) = known.iter().enumerate().find(|(at, language)| known[..*at].contains(language))
    {
        return Err(Error::DuplicateName(twice.clone()));
    }
    match found.strings()?.iter().find(|found| known.iter().all(|language| language != found)) {
        Some(other) => Err(Error::unknown("language", other, known.iter().map(String::as_str))),
        None => Ok(()),
    }
}

impl Transform for MultilingualText {
    fn name(&self) -> &str {
        &self.intake.name
    }

    fn update(&mut self, batch: &Value) -> Result<()> {
        let each: Vec<NDArray> = self.intake.read(batch, |batch| {
            let [text, languages] = text_and_languages(batch)?;
            check_languages(&array(languages)?, &self.languages)?;
            let tokens = |(language, words): (&String, &Words)| {
                words.tokens(text.remove(languages.equals(&**language)), &self.form)
            };
            self.languages.iter().zip(&self.words).map(tokens).collect()
        })?;
        self.words.iter_mut().zip(&each).try_for_each(|(words, tokens)| words.count(tokens))
    }

    fn input_type(&self) -> Result<&Type> {
        self.intake.ty()
    }

    fn wire(&self, array: Tube<'_>) -> Result<()> {
        self.fitted()?;
        let ([text, languages], keys) = (text_and_languages(array)?, NDArray::from_strs(&self.languages)?);
        let (tokenizers, detokenizers) =
            self.words.iter().map(|words| (words.tokenizer.clone(), words.detokenizer.clone())).unzip();
        let tokenize =
            MultiTokenize { keys: keys.clone(), tokenizers, detokenizers, max_len: self.max_sent_len };
        let maps = self.words.iter().map(Words::look_up).collect::<Result<_>>()?;
        let tokens = self.form.wire(text.multi_tokenize(languages, tokenize));
        tokens.with(MultiCatToIndex { keys, maps }, languages).tap("indices");
        languages.tap("languages").ty().map(drop)
    }

    fn fitted(&self) -> Result<Vec<(String, NDArray)>> {
        self.intake.ty()?;
        let vocabulary = |(language, words): (&String, &Words)| match words.index_to_word()? {
            words if words.strings()?.at(0) == UNKNOWN => {
                Ok((format!("index_to_word_maps/{language}"), words))
            }
            _ => Err(Error::Parameter(format!("the vocabulary of {language:?} must start with {UNKNOWN}"))),
        };
        self.languages.iter().zip(&self.words).map(vocabulary).collect()
    }
}
