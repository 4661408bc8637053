//! The way back from ids and a residual.

use super::mark::{ASCII_CAPITAL, FORM, GAP, LITERAL, SPACE, capitals_in};
use super::{CONTEXTS, END, Residual, context};
use crate::vocabulary::Slot;
use crate::{Error, Result, Vocabulary};

/// The most that a token with a simple mark scribbles on.
const ROOM: usize = 1 + size_of::<Slot>();

/// So many tokens are written between checks for room.
const BATCH: usize = 128;

/// More than a batch of tokens with simple marks takes, and a power of two.
const BATCH_BYTES: usize = BATCH * size_of::<Slot>();

/// Texts, one after another.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Restored {
    /// Their bytes, with any line ends. They are UTF-8 if the ids were those of the residual.
    pub bytes: Vec<u8>,
    /// Where each text ends.
    pub ends: Vec<usize>,
}

impl Restored {
    /// Where each text is.
    pub fn rows(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        [0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start..end)
    }
}

impl Residual {
    /// The texts whose ids, without special tokens around them, are `rows`.
    pub fn restore<'a>(
        &self,
        rows: impl Iterator<Item = &'a [u32]> + Clone,
        vocabulary: &Vocabulary,
    ) -> Result<Restored> {
        let tokens = rows.clone().map(<[u32]>::len).sum();
        let (misses, mut tails, mut ends) = (self.miss_of_each(tokens)?, &self.tails[..], Vec::new());
        let mut writer = Writer {
            vocabulary,
            usual: [0; CONTEXTS],
            literals: &self.literals,
            out: Vec::with_capacity(5 * tokens + tails.len() + self.literals.len() + BATCH * ROOM),
            previous: 0,
        };
        for &[previous, class, mark] in self.usual.as_chunks().0 {
            writer.usual[context(previous, class)] = mark;
        }
        let mut misses = &misses[..];
        for ids in rows {
            writer.write_row(ids, misses.split_off(..ids.len()).ok_or(Error::WrongResidual)?)?;
            writer.out.extend_from_slice(next_literal(&mut tails)?);
            ends.push(writer.out.len());
        }
        let is_used_up = tails.is_empty() && writer.literals.is_empty();
        if is_used_up { Ok(Restored { bytes: writer.out, ends }) } else { Err(Error::WrongResidual) }
    }

    fn miss_of_each(&self, tokens: usize) -> Result<Vec<u8>> {
        let (mut each, mut at) = (vec![0; tokens], 0);
        for (&hits, &miss) in self.hits.iter().zip(&self.misses) {
            at += usize::from(hits);
            let Some(place) = each.get_mut(at) else { return Err(Error::WrongResidual) };
            (*place, at) = (miss, at + 1);
        }
        Ok(each)
    }
}

fn next_literal<'a>(stream: &mut &'a [u8]) -> Result<&'a [u8]> {
    let Some(len) = stream.iter().position(|&byte| byte == END) else { return Err(Error::WrongResidual) };
    let literal = &stream[..len];
    *stream = &stream[len + 1..];
    Ok(literal)
}

struct Writer<'a> {
    vocabulary: &'a Vocabulary,
    usual: [u8; CONTEXTS],
    literals: &'a [u8],
    out: Vec<u8>,
    /// The class of the last token.
    previous: u8,
}

impl Writer<'_> {
    fn write_row(&mut self, ids: &[u32], misses: &[u8]) -> Result<()> {
        let (slots, mut done) = (self.vocabulary.slots(), 0);
        let mut batch = [0; BATCH_BYTES + ROOM];
        self.previous = 0;
        while done < ids.len() {
            let end = ids.len().min(done + BATCH);
            let (tokens, bytes) = self.write_simple(&ids[done..end], &misses[done..end], slots, &mut batch);
            self.out.extend_from_slice(&batch[..bytes]);
            done += tokens;
            if done < end {
                self.write_any(ids[done], misses[done])?;
                done += 1;
            }
        }
        Ok(())
    }

    /// Writes tokens for as long as they are short, and have at most a space and an ASCII capital. Gives the
    /// number of tokens and of bytes.
    #[inline(always)]
    fn write_simple(
        &mut self,
        ids: &[u32],
        misses: &[u8],
        slots: &[Slot],
        out: &mut [u8; BATCH_BYTES + ROOM],
    ) -> (usize, usize) {
        let (mut at, mut previous, mut count) = (0, self.previous, 0);
        for (&id, &miss) in ids.iter().zip(misses) {
            let Some(slot) = slots.get(id as usize) else { break };
            let mark = miss ^ self.usual[context(previous, slot.class)] ^ slot.flags;
            if mark > SPACE | ASCII_CAPITAL {
                break;
            }
            // A batch never fills the buffer, but the remainders spare the checks.
            out[at % BATCH_BYTES] = b' ';
            let start = (at + usize::from(mark & SPACE)) % BATCH_BYTES;
            out[start..][..size_of::<Slot>()].copy_from_slice(bytemuck::bytes_of(slot));
            out[start] = slot.text[0] ^ ((mark & ASCII_CAPITAL) * ((b'a' - b'A') / ASCII_CAPITAL));
            at += usize::from(mark & SPACE) + usize::from(slot.len);
            (previous, count) = (slot.class, count + 1);
        }
        self.previous = previous;
        (count, at)
    }

    fn write_any(&mut self, id: u32, miss: u8) -> Result<()> {
        let piece = self.vocabulary.piece(id)?;
        let mark = miss ^ self.usual[context(self.previous, piece.class)] ^ u8::from(piece.is_spaced);
        self.previous = piece.class;
        if mark & GAP != 0 {
            self.out.extend_from_slice(next_literal(&mut self.literals)?);
        }
        self.out.extend((mark & SPACE != 0).then_some(b' '));
        match mark & FORM {
            0 => self.out.extend_from_slice(piece.text),
            LITERAL => self.out.extend_from_slice(next_literal(&mut self.literals)?),
            form => {
                let letters = str::from_utf8(piece.text).map_err(|_| Error::WrongResidual)?;
                for letter in self.vocabulary.capitals().raise(letters, capitals_in(form)) {
                    self.out.extend(letter.encode_utf8(&mut [0; 4]).bytes());
                }
            }
        }
        Ok(())
    }
}
