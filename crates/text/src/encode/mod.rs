//! Text to ids, quickly, with offsets and a residual if they are wanted.

mod cache;
mod draft;
mod encoded;
mod runs;
mod worker;

use std::cell::RefCell;
use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use pourback_core::{Backend, pipeline};
use thread_local::ThreadLocal;

use self::cache::Cache;
pub use self::encoded::Encoded;
use self::worker::Worker;
use crate::error::ensure;
use crate::{BLOCK_BYTES, Error, LineReader, Result, Tokenizer, Vocabulary};

/// What is wanted besides the ids of the text itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Want {
    /// The special tokens around each text.
    pub specials: bool,
    /// Offsets and word ids.
    pub offsets: bool,
    /// What is needed to give the text back.
    pub residual: bool,
}

impl Want {
    /// Ids alone, between their special tokens.
    pub const IDS: Self = Self { specials: true, offsets: false, residual: false };
    /// Everything.
    pub const ALL: Self = Self { specials: true, offsets: true, residual: true };
}

/// A text to encode. One that lies within a larger string is read faster, in whole vectors.
#[derive(Debug, Clone, Copy)]
pub struct Text<'a> {
    /// The text, its ending, and whatever follows.
    padded: &'a str,
    len: usize,
    ending: usize,
}

impl<'a> Text<'a> {
    /// The text at `range` in `whole`. The next `ending` bytes, such as a line end, are not tokenized, but are
    /// restored with it.
    ///
    /// # Panics
    ///
    /// If `whole` has no such range.
    #[inline]
    pub fn within(whole: &'a str, range: Range<usize>, ending: usize) -> Self {
        assert!(whole.is_char_boundary(range.end) && range.end + ending <= whole.len());
        Self { padded: &whole[range.start..], len: range.len(), ending }
    }

    /// The text without its ending.
    #[inline]
    pub fn as_str(self) -> &'a str {
        &self.padded[..self.len]
    }

    /// The first `len` bytes, and the rest with the ending.
    pub(crate) fn split_at(self, len: usize) -> (Self, Self) {
        let rest = Self { padded: &self.padded[len..], len: self.len - len, ..self };
        (Self { len, ending: 0, ..self }, rest)
    }

    /// The same bytes, of which none is to be tokenized.
    pub(crate) fn as_ending(self) -> Self {
        Self { len: 0, ending: self.len + self.ending, ..self }
    }

    fn with_ending(self) -> &'a [u8] {
        &self.padded.as_bytes()[..self.len + self.ending]
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self { padded: text, len: text.len(), ending: 0 }
    }
}

/// Runs a tokenizer behind a cache of words, which takes at most 18 MB. Threads and clones share it.
#[derive(Clone)]
pub struct Encoder {
    tokenizer: Arc<dyn Tokenizer>,
    vocabulary: Vocabulary,
    cache: Arc<Mutex<Option<Arc<Cache>>>>,
    workers: Arc<ThreadLocal<RefCell<Worker>>>,
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoder").field("tokens", &self.vocabulary.len()).finish_non_exhaustive()
    }
}

impl Encoder {
    /// An encoder for a tokenizer that has a vocabulary.
    pub fn new(tokenizer: Arc<dyn Tokenizer>) -> Result<Self> {
        let vocabulary = tokenizer.vocabulary().cloned();
        let vocabulary = vocabulary.ok_or_else(|| Error::BadTokenizer("it has no vocabulary".into()))?;
        Ok(Self { tokenizer, vocabulary, cache: Arc::default(), workers: Arc::default() })
    }

    /// The tokenizer.
    pub fn tokenizer(&self) -> &Arc<dyn Tokenizer> {
        &self.tokenizer
    }

    /// What the ids stand for.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The cache, which is replaced by an empty one when it is full.
    fn cache(&self) -> Result<Arc<Cache>> {
        let mut current = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        current.take_if(|cache| cache.is_full());
        Ok(match &*current {
            Some(cache) => cache.clone(),
            None => current.insert(Cache::new()?.into()).clone(),
        })
    }

    /// Encodes one text.
    pub fn encode(&self, text: &str, want: Want) -> Result<Encoded> {
        self.encode_block([text.into()], want)
    }

    /// Encodes texts on this thread, with one residual for all.
    pub fn encode_block<'a>(&self, texts: impl IntoIterator<Item = Text<'a>>, want: Want) -> Result<Encoded> {
        // The caller's iterator might itself encode something.
        match self.workers.get_or_try(|| Worker::new(self).map(RefCell::new))?.try_borrow_mut() {
            Ok(mut worker) => worker.encode(&mut texts.into_iter(), want, self),
            Err(_) => Worker::new(self)?.encode(&mut texts.into_iter(), want, self),
        }
    }

    /// Encodes texts side by side.
    pub fn encode_batch(
        &self,
        texts: &[impl AsRef<str> + Sync],
        want: Want,
        backend: &dyn Backend,
    ) -> Result<Encoded> {
        self.encode_batch_checking(texts, want, backend, &|| Ok(()))
    }

    /// As [`encode_batch`](Self::encode_batch), but `check` is called before each block, and may stop the work.
    pub fn encode_batch_checking<E: From<Error> + Send>(
        &self,
        texts: &[impl AsRef<str> + Sync],
        want: Want,
        backend: &dyn Backend,
        check: &(dyn Fn() -> Result<(), E> + Sync),
    ) -> Result<Encoded, E> {
        let (mut rest, mut all) = (texts, Encoded::empty(want));
        let next_block = || {
            let mut bytes = 0;
            let fills = rest.iter().position(|text| {
                bytes += text.as_ref().len() + 1;
                bytes >= BLOCK_BYTES / 4
            });
            Ok(rest.split_off(..fills.map_or(rest.len(), |last| last + 1)).filter(|block| !block.is_empty()))
        };
        let encode = |block: &[_]| -> Result<_, E> {
            check()?;
            Ok(self.encode_block(block.iter().map(|text| AsRef::<str>::as_ref(text).into()), want)?)
        };
        pipeline(backend, next_block, encode, |block| Ok(all.append(block)?))?;
        Ok(all)
    }

    /// Encodes each line of a stream, side by side. The residual holds the line ends.
    pub fn encode_lines(
        &self,
        source: impl Read + Send,
        want: Want,
        backend: &dyn Backend,
    ) -> Result<Encoded> {
        let (mut reader, mut all) = (LineReader::new(source), Encoded::empty(want));
        let encode = |block: crate::LineBlock| self.encode_block(block.lines()?, want);
        pipeline(backend, || reader.next_block(BLOCK_BYTES, usize::MAX), encode, |block| all.append(block))?;
        Ok(all)
    }

    /// Encodes one text that is already split into words. Word ids are places in `words`, so a word that yields
    /// no token has none. Offsets count from the start of each word.
    pub fn encode_words(&self, words: &[impl AsRef<str>], specials: bool) -> Result<Encoded> {
        ensure(words.len() <= i32::MAX as usize, "there are too many words")?;
        let want = Want { specials: false, offsets: true, residual: false };
        let mut encoded = self.encode_block(words.iter().map(|word| word.as_ref().into()), want)?;
        for (word, &[start, end]) in encoded.row_splits.array_windows().enumerate() {
            encoded.word_ids[start..end].fill(word as i32);
        }
        encoded.row_splits = vec![0, encoded.ids.len()];
        Ok(if specials { encoded.into_framed_row(self.vocabulary.specials()) } else { encoded })
    }

    /// As [`encode_words`](Self::encode_words), for texts side by side. `check` may stop the work.
    pub fn encode_word_lists<E: From<Error> + Send>(
        &self,
        texts: &[Vec<&str>],
        specials: bool,
        backend: &dyn Backend,
        check: &(dyn Fn() -> Result<(), E> + Sync),
    ) -> Result<Encoded, E> {
        const TEXTS_IN_BLOCK: usize = 256;
        let want = Want { specials, offsets: true, residual: false };
        let (mut blocks, mut all) = (texts.chunks(TEXTS_IN_BLOCK), Encoded::empty(want));
        let encode = |texts: &[Vec<&str>]| -> Result<_, E> {
            check()?;
            let mut block = Encoded::empty(want);
            texts.iter().try_for_each(|words| block.append(self.encode_words(words, specials)?))?;
            Ok(block)
        };
        pipeline(backend, || Ok(blocks.next()), encode, |block| Ok(all.append(block)?))?;
        Ok(all)
    }
}
