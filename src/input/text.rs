//! Turns the bytes of a file that a person saved into text, or says why it cannot.

use std::fmt;

use encoding_rs::{Encoding, UTF_8};
use unicode_normalization::UnicodeNormalization;

use crate::input::limits::MAX_TEXT_FILE_BYTES;

/// What is wrong with a file, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FileFault {
    pub line: Option<usize>,
    pub cause: String,
    pub remedy: String,
}

impl FileFault {
    pub fn new(line: Option<usize>, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { line, cause: cause.into(), remedy: remedy.into() }
    }
}

impl fmt::Display for FileFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        write!(f, "{line}{}; {}", self.cause, self.remedy)
    }
}

/// Reads UTF-8, or UTF-16 with a byte order mark, and makes every line end in `\n`.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, FileFault> {
    decode_in(UTF_8, bytes)
}

/// The same, for a file that is in `encoding` unless it is Unicode. One command may be given a
/// sheet in a code page beside rules in UTF-8.
pub(crate) fn decode_in(encoding: &'static Encoding, bytes: &[u8]) -> Result<String, FileFault> {
    if bytes.len() > MAX_TEXT_FILE_BYTES {
        let remedy = "check that this is the right file, and shorten it if so";
        return Err(FileFault::new(None, "the file is larger than 1 MB", remedy));
    }
    let is_utf8 = str::from_utf8(bytes).is_ok_and(|text| !text.contains('\0'));
    let (text, used, is_malformed) = if is_utf8 { UTF_8 } else { encoding }.decode(bytes);
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    match text.find(|c| c == '\0' || (is_malformed && c == '\u{fffd}')) {
        None => Ok(text),
        Some(at) => Err(FileFault::new(
            Some(text[..at].split('\n').count()),
            format!("this is not {} text", used.name()),
            "if this is the right file, save it as UTF-8 (in Excel, as CSV UTF-8), or pass its --encoding, such as gbk or windows-1252",
        )),
    }
}

/// Shortens a user's text and disarms its control characters, for quoting in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const MOST_CHARS: usize = 100;
    let shown = text.chars().take(MOST_CHARS).map(|c| match c {
        '\t' => ' ',
        c if c.is_control() => '\u{fffd}',
        c => c,
    });
    shown.chain(text.chars().nth(MOST_CHARS).map(|_| '…')).collect()
}

/// The quotation marks that come along when a value is copied from a page, a chat or JSON.
pub(crate) const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

/// A pasted value without its invisible characters, with full-width ones made plain, and trimmed.
pub(crate) fn as_pasted(text: &str) -> String {
    let plain = text.chars().filter_map(|c| match c {
        '\u{ad}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2064}'
        | '\u{2066}'..='\u{2069}'
        | '\u{feff}' => None,
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - 0xfee0),
        _ => Some(c),
    });
    plain.collect::<String>().trim().into()
}

/// A name without the differences that people do not mean: case, spacing, curly apostrophes, and
/// whether an accent is stored with its letter or after it.
pub(crate) fn normalized_name(name: &str) -> String {
    let name: String = name.nfc().collect();
    name.split_whitespace().collect::<Vec<_>>().join(" ").replace('’', "'").to_lowercase()
}

/// The remedy for a Windows path between TOML's double quotes, where a backslash starts an escape.
pub(crate) const PATH_REMEDY: &str =
    "write a path with forward slashes, or between 'single quotes'";

/// The known word that `typed` most likely stands for.
pub(crate) fn likeliest<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = excerpt(typed).to_lowercase();
    known
        .into_iter()
        .map(|word| (strsim::damerau_levenshtein(&typed, &word.to_lowercase()), word))
        .filter(|&(distance, word)| distance <= 1 + word.len() / 4)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, word)| word)
}

/// What to say about a name that is not among the `known`, which `they` describes. `None` if there are none.
pub(crate) fn suggestion<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
    they: &str,
) -> Option<String> {
    let known: Vec<_> = known.into_iter().collect();
    match likeliest(typed, known.iter().copied()) {
        Some(meant) => Some(format!("did you mean `{}`?", excerpt(meant))),
        None if known.is_empty() => None,
        None => {
            let names: Vec<_> = known.into_iter().map(excerpt).collect();
            Some(format!("{they} are {}", names.join(", ")))
        }
    }
}

/// A whole number with commas between its thousands.
pub(crate) fn thousands(number: impl Into<u128>) -> String {
    let mut text = number.into().to_string();
    for place in (1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(place, ',');
    }
    text
}

/// A count with its noun, such as `1 round` or `2,000 rounds`.
pub(crate) fn counted(count: impl Into<u128>, noun: &str) -> String {
    let count = count.into();
    [thousands(count).as_str(), " ", noun, if count == 1 { "" } else { "s" }].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unicode_files_read_alike() {
        let text = "a = \"白玉\"\r\nb = 2\r";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let marked_utf8 = [b"\xef\xbb\xbf", text.as_bytes()].concat();
        let marked_little = [b"\xff\xfe", &little[..]].concat();
        for bytes in [text.into(), marked_utf8, marked_little] {
            assert_eq!(decode(&bytes).unwrap(), "a = \"白玉\"\nb = 2\n");
            assert_eq!(decode_in(encoding_rs::GBK, &bytes), decode(&bytes));
        }
        assert!(decode(&little).is_err());
        assert_eq!(decode_in(encoding_rs::UTF_16LE, &little), decode(text.as_bytes()));
    }

    #[test]
    fn a_code_page_is_refused_with_its_line() {
        assert_eq!(decode(b"a = 1\nb = \"\xb0\xd7\"").unwrap_err().line, Some(2));
    }

    #[test]
    fn an_accent_may_be_stored_either_way() {
        assert_eq!(normalized_name("Rubi\u{301}"), "rub\u{ed}");
    }

    #[test]
    fn counts_read_as_people_write_them() {
        assert_eq!(counted(1_u8, "round"), "1 round");
        assert_eq!(counted(1_234_567_u32, "round"), "1,234,567 rounds");
    }
}
