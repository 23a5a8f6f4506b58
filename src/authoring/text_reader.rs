//! Reads the files that a person saved, with a note of everything that had to be assumed.

use std::cell::RefCell;

use encoding_rs::{Encoding, UTF_8};

use crate::input::text::{FileFault, decode_in};

#[derive(Debug, Default)]
pub(crate) struct TextReader {
    /// That of files which are not Unicode.
    encoding: Option<&'static Encoding>,
    notes: RefCell<Vec<String>>,
}

impl TextReader {
    pub fn new(encoding: Option<&'static Encoding>) -> Self {
        Self { encoding, notes: RefCell::default() }
    }

    pub fn text(&self, bytes: &[u8]) -> Result<String, FileFault> {
        decode_in(self.encoding.unwrap_or(UTF_8), bytes)
    }

    pub fn note(&self, note: impl Into<String>) {
        let (note, mut notes) = (note.into(), self.notes.borrow_mut());
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Reads another file on the way, whose notes start with its name.
    pub fn within<T>(&self, file: &str, read: impl FnOnce(&Self) -> T) -> T {
        let inner = Self::new(self.encoding);
        let result = read(&inner);
        inner.into_notes().into_iter().for_each(|note| self.note(format!("{file}: {note}")));
        result
    }

    pub fn into_notes(self) -> Vec<String> {
        self.notes.into_inner()
    }
}
