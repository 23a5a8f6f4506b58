//! Typed access to a TOML document. Each accessor that returns `None` has noted a fault.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::decimal::{Decimal, DecimalFault};
use super::{Fault, RulesError};
use crate::input::limits::{MAX_NAME_BYTES, MAX_NUMBER_DIGITS};
use crate::input::text::{excerpt, likeliest, thousands};

/// A file's text and the faults found in it so far.
pub(super) struct Source<'a> {
    text: &'a str,
    faults: RefCell<Vec<Fault>>,
}

/// A value, with the key and the place that a fault about it should name.
#[derive(Clone)]
pub(super) struct Node<'a> {
    source: &'a Source<'a>,
    value: &'a Spanned<DeValue<'a>>,
    key: String,
}

/// A table whose keys are all known.
pub(super) struct Table<'a> {
    pub node: Node<'a>,
    entries: &'a DeTable<'a>,
    /// Keys that were misspelt, and so are not reported as missing too.
    misspelt: Vec<&'static str>,
}

impl<'a> Source<'a> {
    /// Bounds the work on a file that is all faults.
    const MOST_FAULTS: usize = 100;

    pub fn new(text: &'a str) -> Self {
        Self { text, faults: RefCell::default() }
    }

    pub fn parse(&self) -> Option<Spanned<DeValue<'a>>> {
        match DeTable::parse(self.text) {
            Ok(table) => Some(Spanned::new(table.span(), DeValue::Table(table.into_inner()))),
            Err(error) => {
                let offset = error.span().map_or(0, |span| span.start);
                let cause = format!("this is not valid TOML: {}", excerpt(error.message()));
                self.note(offset, "", cause, syntax_remedy(self.line_at(offset).1).into());
                None
            }
        }
    }

    pub fn root(&'a self, value: &'a Spanned<DeValue<'a>>) -> Node<'a> {
        Node { source: self, value, key: String::new() }
    }

    pub fn finish<T>(&self, result: Option<T>) -> Result<T, RulesError> {
        let mut faults = self.faults.take();
        faults.sort_by_key(|fault| fault.line);
        result.filter(|_| faults.is_empty()).ok_or(RulesError { file: None, faults })
    }

    fn line_at(&self, offset: usize) -> (usize, &'a str) {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        let index = before.iter().filter(|&&byte| byte == b'\n').count();
        (index + 1, self.text.lines().nth(index).unwrap_or_default().trim())
    }

    fn note(&self, offset: usize, key: &str, cause: String, remedy: String) {
        let mut faults = self.faults.borrow_mut();
        if faults.len() < Self::MOST_FAULTS {
            let (number, line) = self.line_at(offset);
            let quoted_line = (!line.is_empty()).then(|| excerpt(line));
            faults.push(Fault { line: Some(number), key: key.into(), cause, remedy, quoted_line });
        }
    }
}

fn syntax_remedy(line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’']) {
        "use straight quotes (\") rather than curly ones"
    } else if line.contains(['，', '＝', '［', '］', '｛', '｝', '\u{3000}', '\u{a0}']) {
        "replace the full-width punctuation or non-breaking spaces with plain ones"
    } else if line.contains('%') {
        "leave out the % sign: weights are plain numbers, and only their ratio counts"
    } else {
        "write `key = value` with text in \"quotes\" and a point in decimals; \
         `gemfall games duobao` prints a file to start from"
    }
}

impl<'a> Node<'a> {
    pub fn fault<T>(&self, cause: impl Into<String>, remedy: impl Into<String>) -> Option<T> {
        self.source.note(self.value.span().start, &self.key, cause.into(), remedy.into());
        None
    }

    fn key_of(&self, child: &str) -> String {
        if self.key.is_empty() { child.into() } else { format!("{}, {child}", self.key) }
    }

    fn wrong_type<T>(&self, wanted: &str, example: &str) -> Option<T> {
        let found = match self.value.get_ref() {
            DeValue::String(_) => "text",
            DeValue::Integer(_) | DeValue::Float(_) => "a number",
            DeValue::Boolean(_) => "true or false",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.fault(format!("expected {wanted}, found {found}"), format!("write {example}"))
    }

    pub fn is_list(&self) -> bool {
        self.value.get_ref().is_array()
    }

    pub fn table(&self, known: &[&'static str]) -> Option<Table<'a>> {
        let DeValue::Table(entries) = self.value.get_ref() else {
            return self.wrong_type("a table", "`{ key = value, ... }`");
        };
        let mut misspelt = Vec::new();
        let unknown = entries.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
        for key in unknown.take(Source::MOST_FAULTS) {
            let meant = likeliest(key.get_ref(), known.iter().copied());
            misspelt.extend(meant);
            let remedy = match meant {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!(
                    "the keys here are {}; keys of the whole game go above the first [[level]]",
                    known.join(", ")
                ),
            };
            let place = self.key_of(&excerpt(key.get_ref()));
            self.source.note(key.span().start, &place, "unknown key".into(), remedy);
        }
        Some(Table { node: self.clone(), entries, misspelt })
    }

    /// The entries of a list of 1 to `most`, keyed by their numbers from 1.
    pub fn list(&self, most: usize, example: &str) -> Option<Vec<Self>> {
        let DeValue::Array(entries) = self.value.get_ref() else {
            return self.wrong_type("a list", example);
        };
        if entries.is_empty() {
            return self.fault("the list is empty", format!("write at least one entry: {example}"));
        }
        if entries.len() > most {
            let cause = format!("the list has {} entries", entries.len());
            return self.fault(cause, format!("keep at most {most}"));
        }
        let entry = |(index, value)| Self {
            source: self.source,
            value,
            key: format!("{} {}", self.key, index + 1),
        };
        Some(entries.iter().enumerate().map(entry).collect())
    }

    pub fn name(&self) -> Option<String> {
        let Some(name) = self.value.get_ref().as_str() else {
            return self.wrong_type("text", "the name in \"quotes\"");
        };
        if name.is_empty() {
            self.fault("the name is empty", "write a name for players to see")
        } else if name.len() > MAX_NAME_BYTES {
            let cause = format!("the name has {} bytes", name.len());
            self.fault(cause, format!("shorten it to {MAX_NAME_BYTES} bytes of UTF-8"))
        } else if name.contains(char::is_control) {
            self.fault("the name has a control character", "remove tabs, line breaks and escapes")
        } else {
            Some(name.into())
        }
    }

    pub fn choice<T: Copy>(&self, choices: &[(&'static str, T)]) -> Option<T> {
        let words = choices.iter().map(|(word, _)| format!("\"{word}\""));
        let words = words.collect::<Vec<_>>().join(" or ");
        let Some(typed) = self.value.get_ref().as_str() else {
            return self.wrong_type("text", &words);
        };
        match choices.iter().find(|(word, _)| *word == typed) {
            Some(&(_, choice)) => Some(choice),
            None => {
                self.fault(format!("\"{}\" is unknown", excerpt(typed)), format!("write {words}"))
            }
        }
    }

    pub fn boolean(&self) -> Option<bool> {
        let value = self.value.get_ref().as_bool();
        value.or_else(|| self.wrong_type("true or false", "true or false, without quotes"))
    }

    pub fn decimal(&self) -> Option<Decimal> {
        let read = match self.value.get_ref() {
            DeValue::Float(float) => float.as_str().parse(),
            DeValue::Integer(integer) if integer.radix() == 10 => integer.as_str().parse(),
            DeValue::Integer(integer) => u128::from_str_radix(integer.as_str(), integer.radix())
                .map_or(Err(DecimalFault::TooLong), |whole| whole.to_string().parse()),
            _ => return self.wrong_type("a number", "a number such as 3 or 0.5, without quotes"),
        };
        match read {
            Ok(decimal) => Some(decimal),
            Err(DecimalFault::Negative) => self.fault("the number is negative", "write 0 or more"),
            Err(DecimalFault::NotANumber) => {
                self.fault("this is not a finite number", "write digits")
            }
            Err(DecimalFault::TooLong) => self.fault(
                format!("the number has more than {MAX_NUMBER_DIGITS} digits when written out"),
                "round it or scale it",
            ),
        }
    }

    pub fn whole(&self, allowed: RangeInclusive<usize>) -> Option<usize> {
        let [least, most] = [allowed.start(), allowed.end()].map(|&end| thousands(end as u64));
        let remedy = format!("write a whole number from {least} to {most}");
        let Some(whole) = self.decimal()?.whole() else {
            return self.fault("the number is not whole", remedy);
        };
        let fitting = usize::try_from(whole).ok().filter(|whole| allowed.contains(whole));
        fitting.or_else(|| self.fault(format!("{} is out of range", thousands(whole)), remedy))
    }
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        let value = self.entries.get(key)?;
        Some(Node { source: self.node.source, value, key: self.node.key_of(key) })
    }

    pub fn required(&self, key: &str, example: &str) -> Option<Node<'a>> {
        let found = self.get(key);
        if found.is_none() && !self.misspelt.contains(&key) {
            let missing = Node { key: self.node.key_of(key), ..self.node.clone() };
            return missing.fault("the key is missing", format!("add {example}"));
        }
        found
    }

    /// Reads a key that may be left out. The outer `None` is a fault.
    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Option<T>,
    ) -> Option<Option<T>> {
        self.get(key).map_or(Some(None), |node| read(&node).map(Some))
    }
}

/// Reads every entry, so that all their faults are noted and not only the first.
pub(super) fn each<'a, T>(
    nodes: &[Node<'a>],
    read: impl FnMut(&Node<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    nodes.iter().map(read).collect::<Vec<_>>().into_iter().collect()
}
