//! What is wrong with a rules file, and what to do about it.

use std::fmt;

use crate::input::text::counted;

/// One fault in a rules file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The line, from 1, where the fault has one.
    pub line: Option<usize>,
    /// The key with its place, such as `level 1, gem 2, weight`. Empty for the file as a whole.
    pub key: String,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
    pub(crate) quoted_line: Option<String>,
}

/// The faults of a rules file, in the order of their lines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RulesError {
    pub(crate) file: Option<String>,
    pub(crate) faults: Vec<Fault>,
}

impl Fault {
    pub(crate) fn new(
        line: Option<usize>,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        let (cause, remedy) = (cause.into(), remedy.into());
        Self { line, key: String::new(), cause, remedy, quoted_line: None }
    }
}

impl RulesError {
    /// Every fault found; at least one.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// Names the file in the message.
    #[must_use]
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        Self { file: Some(file.to_string()), ..self }
    }
}

impl From<Fault> for RulesError {
    fn from(fault: Fault) -> Self {
        Self { file: None, faults: vec![fault] }
    }
}

impl fmt::Display for RulesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 20;
        for (index, fault) in self.faults.iter().take(MOST_SHOWN).enumerate() {
            if index > 0 {
                f.write_str("\n\n")?;
            }
            match (&self.file, fault.line) {
                (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
                (Some(file), None) => write!(f, "{file}: ")?,
                (None, Some(line)) => write!(f, "line {line}: ")?,
                (None, None) => {}
            }
            if !fault.key.is_empty() {
                write!(f, "{}: ", fault.key)?;
            }
            f.write_str(&fault.cause)?;
            if let (Some(number), Some(line)) = (fault.line, &fault.quoted_line) {
                write!(f, "\n{number:>6} | {line}")?;
            }
            write!(f, "\n  help: {}", fault.remedy)?;
        }
        match self.faults.len().saturating_sub(MOST_SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n\nand {}", counted(more as u64, "more fault")),
        }
    }
}

impl std::error::Error for RulesError {}
