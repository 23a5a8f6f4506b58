//! The checks that many keys share. Each one that returns `None` has noted a fault.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::game::rules::form::OptionForm;
use crate::game::rules::weights::WeightsFault;
use crate::game::rules::{Choice, Fault, Pay, Weights};
use crate::input::limits::{MAX_FAULTS, MAX_LIST_ENTRIES, MAX_NAME_BYTES, MAX_PAY_HUNDREDTHS};
use crate::input::text::thousands;

/// The key whose value is being checked, such as `level 1, gem 2, weight`, as a rules file names it.
#[derive(Clone)]
pub(super) struct Key<'a> {
    faults: &'a RefCell<Vec<Fault>>,
    path: String,
}

impl<'a> Key<'a> {
    pub fn root(faults: &'a RefCell<Vec<Fault>>) -> Self {
        Self { faults, path: String::new() }
    }

    pub fn child(&self, name: &str) -> Self {
        let path =
            if self.path.is_empty() { name.into() } else { format!("{}, {name}", self.path) };
        Self { path, ..*self }
    }

    /// The entry of this list with an index from 0.
    pub fn entry(&self, index: usize) -> Self {
        Self { path: format!("{} {}", self.path, index + 1), ..*self }
    }

    pub fn fault<T>(&self, cause: impl Into<String>, remedy: impl Into<String>) -> Option<T> {
        let mut faults = self.faults.borrow_mut();
        if faults.len() < MAX_FAULTS {
            faults.push(Fault { key: self.path.clone(), ..Fault::new(None, cause, remedy) });
        }
        None
    }

    /// Notes a fault if `is_wrong`.
    pub fn refuse_if(
        &self,
        is_wrong: bool,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Option<()> {
        if is_wrong { self.fault(cause, remedy) } else { Some(()) }
    }

    pub fn missing<T>(&self, example: impl Display) -> Option<T> {
        self.fault("the key is missing", format!("add {example}"))
    }

    pub fn whole<T: TryFrom<u64> + PartialOrd + Copy>(
        &self,
        value: u64,
        allowed: RangeInclusive<T>,
    ) -> Option<T>
    where
        u64: TryFrom<T>,
    {
        T::try_from(value).ok().filter(|value| allowed.contains(value)).or_else(|| {
            let [least, most] = [allowed.start(), allowed.end()]
                .map(|&end| thousands(u64::try_from(end).unwrap_or(u64::MAX)));
            let remedy = format!("write a whole number from {least} to {most}");
            self.fault(format!("{} is out of range", thousands(value)), remedy)
        })
    }

    /// Checks a list of 1 to `most` entries. It reads them all, so that every fault is noted.
    pub fn list<Entry, T>(
        &self,
        entries: &[Entry],
        most: usize,
        mut check: impl FnMut(&Self, &Entry) -> Option<T>,
    ) -> Option<Vec<T>> {
        self.length(entries.len(), most)?;
        let checked = entries.iter().enumerate().map(|(at, entry)| check(&self.entry(at), entry));
        checked.collect::<Vec<_>>().into_iter().collect()
    }

    pub fn length(&self, length: usize, most: usize) -> Option<()> {
        self.refuse_if(length == 0, "the list is empty", "write at least one entry")?;
        let cause = format!("the list has {} entries", thousands(length as u64));
        self.refuse_if(length > most, cause, format!("keep at most {}", thousands(most as u64)))
    }

    /// Checks that a list has one `what` for each column.
    pub fn one_for_each_column(&self, length: usize, columns: usize, what: &str) -> Option<()> {
        self.refuse_if(
            length != columns,
            format!("the list's length is {length}"),
            format!("write one {what} for each of the {columns} columns"),
        )
    }

    pub fn name(&self, name: &str) -> Option<String> {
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

    pub fn pay(&self, hundredths: u64) -> Option<Pay> {
        let most = Pay(MAX_PAY_HUNDREDTHS);
        if hundredths <= most.0 {
            return Some(Pay(hundredths));
        }
        let remedy = format!("write at most {} stakes", thousands(most.0 / Pay::STAKE.0));
        self.fault(format!("this is over {most} the stake"), remedy)
    }

    /// Checks a list of numbers from 1 to `most` in which none repeats, and counts them from 0.
    pub fn distinct(&self, numbers: &[u64], most: usize) -> Option<Vec<usize>> {
        self.length(numbers.len(), MAX_LIST_ENTRIES)?;
        let mut indices = Vec::new();
        for &number in numbers {
            let index = self.whole(number, 1..=most)? - 1;
            self.refuse_if(indices.contains(&index), "an entry is repeated", "write each once")?;
            indices.push(index);
        }
        Some(indices)
    }

    /// Drops the options of weight 0, and orders the rest (rule 12.1).
    pub fn choice(
        &self,
        options: &[OptionForm],
        check: impl Fn(u64) -> Option<u32>,
    ) -> Option<Choice> {
        self.length(options.len(), MAX_LIST_ENTRIES)?;
        let mut options = options.to_vec();
        options.sort_by_key(|option| option.value);
        let repeats = options.windows(2).any(|pair| pair[0].value == pair[1].value);
        self.refuse_if(repeats, "an entry is repeated", "write each once")?;
        options.retain(|option| option.weight > 0);
        let weights = self.weights(options.iter().map(|option| option.weight), "weight")?;
        let values = options.iter().map(|option| check(option.value)).collect::<Option<_>>()?;
        Some(Choice { values, weights })
    }

    pub fn weights(&self, weights: impl Iterator<Item = u32>, what: &str) -> Option<Weights> {
        let reduced = Weights::from_whole(&weights.collect::<Vec<_>>());
        reduced.map_or_else(
            |fault: WeightsFault| {
                let (cause, remedy) = fault.explained(what);
                self.fault(cause, remedy)
            },
            Some,
        )
    }
}

/// Checks a key that may be left out. The outer `None` is a fault.
pub(super) fn optional<Value, T>(
    value: Option<Value>,
    check: impl FnOnce(Value) -> Option<T>,
) -> Option<Option<T>> {
    value.map_or(Some(None), |value| check(value).map(Some))
}

/// Shortens a list whose last entry repeats (rule 1.4).
pub(super) fn without_trailing_repeats<T: PartialEq>(mut list: Vec<T>) -> Vec<T> {
    while matches!(&list[..], [.., before, last] if before == last) {
        list.pop();
    }
    list
}

/// The same for a list that means nothing when it is all zeros, which then becomes empty.
pub(super) fn without_repeats_or_zeros<T: PartialEq + Default>(list: Vec<T>) -> Vec<T> {
    let list = without_trailing_repeats(list);
    if list == [T::default()] { Vec::new() } else { list }
}
