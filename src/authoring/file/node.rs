//! Typed access to a TOML document. Each accessor that returns `None` has noted a fault.

use std::cell::RefCell;
use std::collections::HashMap;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::syntax;
use crate::authoring::TextReader;
use crate::authoring::decimal::{Decimal, DecimalFault};
use crate::game::rules::{Fault, RulesError};
use crate::input::limits::{MAX_FAULTS, MAX_NUMBER_DIGITS};
use crate::input::text::{excerpt, likeliest, thousands};

type Value<'a> = &'a Spanned<DeValue<'a>>;

/// A file's text and the faults found in it so far.
pub(super) struct Source<'a> {
    text: &'a str,
    reader: &'a TextReader,
    faults: RefCell<Vec<Fault>>,
    /// Where each key that was read stands in the text, for the faults that validation finds later.
    offsets: RefCell<HashMap<String, usize>>,
}

/// A value, with the key and the place that a fault about it should name.
#[derive(Clone)]
pub(super) struct Node<'a> {
    source: &'a Source<'a>,
    value: Value<'a>,
    key: String,
}

/// A table whose keys are all known.
#[derive(Clone)]
pub(super) struct Table<'a> {
    pub node: Node<'a>,
    entries: Vec<(&'a str, Value<'a>)>,
    /// Keys that were misspelt, and so are not reported as missing too.
    misspelt: Vec<&'static str>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, reader: &'a TextReader) -> Self {
        Self { text, reader, faults: RefCell::default(), offsets: RefCell::default() }
    }

    pub fn parse(&self) -> Option<Spanned<DeValue<'a>>> {
        match DeTable::parse(self.text) {
            Ok(table) => Some(Spanned::new(table.span(), DeValue::Table(table.into_inner()))),
            Err(error) => {
                let offset = error.span().map_or(0, |span| span.start);
                let cause = format!("this is not valid TOML: {}", excerpt(error.message()));
                self.note(
                    Some(offset),
                    Fault::new(None, cause, syntax::remedy(self.line_at(offset).1)),
                );
                None
            }
        }
    }

    pub fn root(&'a self, value: Value<'a>) -> Node<'a> {
        Node { source: self, value, key: String::new() }
    }

    pub fn has_faults(&self) -> bool {
        !self.faults.borrow().is_empty()
    }

    /// Notes a fault that names its key, on the line of that key or of the nearest table around it.
    pub fn place(&self, mut fault: Fault) {
        let offsets = self.offsets.borrow();
        if let Some(level) = fault.key.strip_suffix("columns").or(fault.key.strip_suffix("rows")) {
            let size = format!("{level}size");
            if offsets.contains_key(&size) {
                fault.key = size;
            }
        }
        let prefixes = fault.key.rmatch_indices([',', ' ']).map(|(end, _)| &fault.key[..end]);
        let offset = [&*fault.key].into_iter().chain(prefixes).find_map(|key| offsets.get(key));
        self.note(offset.copied(), fault);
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

    fn note(&self, offset: Option<usize>, mut fault: Fault) {
        let mut faults = self.faults.borrow_mut();
        if faults.len() == MAX_FAULTS {
            return;
        }
        if let Some((number, line)) = offset.map(|offset| self.line_at(offset)) {
            fault.line = Some(number);
            fault.quoted_line = (!line.is_empty()).then(|| excerpt(line));
        }
        // A level that is like another repeats its faults, and `size` is checked as columns and as rows.
        let last_word = |fault: &Fault| fault.key.rsplit(", ").next().map(str::to_owned);
        let is_repeat = |earlier: &Fault| {
            (earlier.line, &earlier.cause) == (fault.line, &fault.cause)
                && last_word(earlier) == last_word(&fault)
        };
        if !faults.iter().any(is_repeat) {
            faults.push(fault);
        }
    }
}

impl<'a> Node<'a> {
    pub fn fault<T>(&self, cause: impl Into<String>, remedy: impl Into<String>) -> Option<T> {
        let fault = Fault { key: self.key.clone(), ..Fault::new(None, cause, remedy) };
        self.source.note(Some(self.value.span().start), fault);
        None
    }

    /// Tells the reader of the file something that was assumed about this value.
    pub fn remark(&self, words: &str) {
        self.source.reader.note(format!("{}: {words}", self.key));
    }

    pub fn reader(&self) -> &'a TextReader {
        self.source.reader
    }

    fn key_of(&self, child: &str) -> String {
        if self.key.is_empty() { child.into() } else { format!("{}, {child}", self.key) }
    }

    /// The node of a value of this file, which faults will call `key`.
    fn other(&self, key: String, value: Value<'a>) -> Self {
        self.source.offsets.borrow_mut().insert(key.clone(), value.span().start);
        Self { source: self.source, value, key }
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

    pub fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    /// The text, if the value is text. It notes no fault.
    pub fn as_text(&self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    fn raw_table(&self, example: &str) -> Option<&'a DeTable<'a>> {
        self.value.get_ref().as_table().or_else(|| self.wrong_type("a table", example))
    }

    pub fn table(&self, known: &[&'static str]) -> Option<Table<'a>> {
        let entries = self.raw_table("`{ key = value, ... }`")?;
        let mut misspelt = Vec::new();
        let unknown = entries.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
        for key in unknown.take(MAX_FAULTS) {
            let meant = likeliest(key.get_ref(), known.iter().copied());
            misspelt.extend(meant);
            let remedy = match meant {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!(
                    "the keys here are {}; keys of the whole game go above the first [[level]]",
                    known.join(", ")
                ),
            };
            let fault = Fault {
                key: self.key_of(&excerpt(key.get_ref())),
                ..Fault::new(None, "unknown key", remedy)
            };
            self.source.note(Some(key.span().start), fault);
        }
        let entries = entries.iter().map(|(key, value)| (key.get_ref().as_ref(), value));
        let entries = entries.filter(|(key, _)| known.contains(key)).collect();
        Some(Table { node: self.clone(), entries, misspelt })
    }

    /// The entries of a table whose keys are the author's own.
    pub fn entries(&self, example: &str) -> Option<impl Iterator<Item = (&'a str, Self)>> {
        let entries = self.raw_table(example)?.iter().map(|(key, value)| {
            let key: &'a str = key.get_ref().as_ref();
            (key, Self { source: self.source, value, key: self.key_of(&excerpt(key)) })
        });
        Some(entries)
    }

    fn raw_list(&self, most: usize, example: &str) -> Option<&'a [Spanned<DeValue<'a>>]> {
        let DeValue::Array(entries) = self.value.get_ref() else {
            return self.wrong_type("a list", example);
        };
        if entries.is_empty() {
            return self.fault("the list is empty", format!("write at least one entry: {example}"));
        }
        if entries.len() > most {
            let cause = format!("the list has {} entries", thousands(entries.len() as u64));
            return self.fault(cause, format!("keep at most {}", thousands(most as u64)));
        }
        Some(entries)
    }

    /// The entries of a list of 1 to `most`, keyed by their numbers from 1.
    pub fn list(&self, most: usize, example: &str) -> Option<Vec<Self>> {
        let entry = |(index, value)| self.other(format!("{} {}", self.key, index + 1), value);
        Some(self.raw_list(most, example)?.iter().enumerate().map(entry).collect())
    }

    /// Reads a list of 1 to `most` texts, up to its first fault. `read` fails with a cause and a remedy.
    pub fn texts<T>(
        &self,
        most: usize,
        example: &str,
        read: impl Fn(&str) -> Result<T, (String, String)>,
    ) -> Option<Vec<T>> {
        let entry = |value: Value<'a>| {
            let node = || Self { value, ..self.clone() };
            let text = value.get_ref().as_str().or_else(|| node().wrong_type("text", example))?;
            read(text).map_or_else(|(cause, remedy)| node().fault(cause, remedy), Some)
        };
        self.raw_list(most, example)?.iter().map(entry).collect()
    }

    pub fn name(&self) -> Option<String> {
        let name = self.as_text().or_else(|| self.wrong_type("text", "the name in \"quotes\""));
        name.map(String::from)
    }

    pub fn choice<T: Copy>(&self, choices: &[(&'static str, T)]) -> Option<T> {
        let words = choices.iter().map(|(word, _)| format!("\"{word}\""));
        let words = words.collect::<Vec<_>>().join(" or ");
        let typed = self.as_text().or_else(|| self.wrong_type("text", &words))?;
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

    /// Validation checks the range, so a number beyond 64 bits only has to stay out of every range.
    pub fn whole(&self) -> Option<u64> {
        match self.decimal()?.whole() {
            Some(whole) => Some(whole.try_into().unwrap_or(u64::MAX)),
            None => self.fault("the number is not whole", "write a whole number"),
        }
    }
}

impl<'a> Table<'a> {
    pub fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|&(name, _)| name == key)
    }

    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        let &(_, value) = self.entries.iter().find(|&&(name, _)| name == key)?;
        Some(self.node.other(self.node.key_of(key), value))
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

    /// Takes the keys of `model` that this table lacks, but for those in `except`.
    pub fn inherit(&mut self, model: &Self, except: &[&str]) {
        for &(key, value) in &model.entries {
            if !self.has(key) && !except.contains(&key) {
                self.entries.push((key, value));
            }
        }
        self.misspelt.extend(&model.misspelt);
    }

    /// The same table without these keys.
    pub fn without(&self, keys: &[&str]) -> Self {
        let mut table = self.clone();
        table.entries.retain(|(key, _)| !keys.contains(key));
        table
    }

    /// The same table without those of these keys that hold an empty list.
    pub fn without_empty_lists(&self, keys: &[&str]) -> Self {
        let is_empty =
            |value: Value<'_>| value.get_ref().as_array().is_some_and(|list| list.is_empty());
        let mut table = self.clone();
        table.entries.retain(|&(key, value)| !(keys.contains(&key) && is_empty(value)));
        table
    }

    /// The same table, which faults will call `child` of `parent`.
    pub fn moved_under(mut self, parent: &Self, child: &str) -> Self {
        self.node = self.node.other(parent.node.key_of(child), self.node.value);
        self
    }
}

/// Reads every entry, so that all their faults are noted and not only the first.
pub(super) fn each<Entry, T>(
    entries: &[Entry],
    read: impl FnMut(&Entry) -> Option<T>,
) -> Option<Vec<T>> {
    entries.iter().map(read).collect::<Vec<_>>().into_iter().collect()
}
