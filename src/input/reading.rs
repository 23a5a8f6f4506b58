//! Reading a file that a person saved, with a note of everything that had to be assumed.

use std::cell::RefCell;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, GBK, WINDOWS_1252};

use super::text::{self, NotText, loosely};

/// What to do with text that is not Unicode.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum CodePage {
    /// For callers that could not tell anyone of a guess, which may change names and so a rules hash.
    #[default]
    Refuse,
    Detect,
    Given(&'static Encoding),
}

#[derive(Debug, Default)]
pub(crate) struct Reading {
    code_page: CodePage,
    notes: RefCell<Vec<String>>,
}

impl Reading {
    pub fn new(code_page: CodePage) -> Self {
        Self { code_page, notes: RefCell::default() }
    }

    pub fn note(&self, note: impl Into<String>) {
        let (note, mut notes) = (note.into(), self.notes.borrow_mut());
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Reads another file on the way, whose notes start with its name.
    pub fn within<T>(&self, file: &str, read: impl FnOnce(&Self) -> T) -> T {
        let inner = Self::new(self.code_page);
        let result = read(&inner);
        inner.into_notes().into_iter().for_each(|note| self.note(format!("{file}: {note}")));
        result
    }

    pub fn into_notes(self) -> Vec<String> {
        self.notes.into_inner()
    }

    /// The file's text. `names` are words that it is likely to hold, which help to tell its code page.
    pub fn text(&self, bytes: &[u8], names: &[&str]) -> Result<String, NotText> {
        let refusal = match text::decode(bytes) {
            Err(refusal) if refusal.may_be_a_code_page() => refusal,
            unicode_or_no_text => return unicode_or_no_text,
        };
        let decoded = |encoding: &'static Encoding| {
            let text = encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
            Some((encoding, text::with_unix_line_ends(text)))
        };
        match self.code_page {
            CodePage::Refuse => Err(refusal),
            CodePage::Given(encoding) => decoded(encoding).map(|(_, text)| text).ok_or(NotText {
                cause: format!("the text is neither Unicode nor {}", encoding.name()),
                remedy: "give its true --encoding, or save it as UTF-8",
                ..refusal
            }),
            CodePage::Detect => {
                // A few bytes tell a detector little, so an encoding that spells more of the names wins.
                let spelt = |text: &str| {
                    let text = loosely(text);
                    names.iter().filter(|name| text.contains(&loosely(name))).count()
                };
                let candidates =
                    [WINDOWS_1252, GBK, detected(bytes)].into_iter().filter_map(decoded);
                let (encoding, text) =
                    candidates.max_by_key(|(_, text)| spelt(text)).ok_or(refusal)?;
                let sample = text.split(|c: char| c.is_ascii() && !c.is_ascii_alphabetic());
                let sample = sample.into_iter().find(|word| !word.is_ascii()).unwrap_or_default();
                self.note(format!(
                    "it is not Unicode, and was read as {}, which gives \"{}\"; if that is wrong, pass --encoding",
                    encoding.name(),
                    text::excerpt(sample)
                ));
                Ok(text)
            }
        }
    }
}

fn detected(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Deny)
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1251};

    use super::*;

    #[test]
    fn a_code_page_is_detected_and_named() {
        for (encoding, text) in [
            (WINDOWS_1252, "name,jade,agate,amber\nHöher,50,30,20\n"),
            (GBK, "名称,jade,agate,amber\n高波动方案,50,30,20\n"),
            (WINDOWS_1251, "name,jade\nвысокая волатильность,50\n"),
            (SHIFT_JIS, "name,jade\nたかいボラティリティ,50\n"),
        ] {
            let reading = Reading::new(CodePage::Detect);
            assert_eq!(reading.text(&encoding.encode(text).0, &["jade"]).unwrap(), text);
            assert!(reading.into_notes()[0].contains(encoding.name()));
        }
    }

    #[test]
    fn expected_names_and_a_given_encoding_outrank_the_detector() {
        let bytes = GBK.encode("a,玉").0;
        assert_eq!(Reading::new(CodePage::Detect).text(&bytes, &["玉"]).unwrap(), "a,玉");
        let given = Reading::new(CodePage::Given(WINDOWS_1252));
        assert_eq!(given.text(&bytes, &["玉"]).unwrap(), "a,Óñ");
        assert_eq!(given.text("a,玉".as_bytes(), &[]).unwrap(), "a,玉");
        assert!(given.into_notes().is_empty() && Reading::default().text(&bytes, &[]).is_err());
    }
}
