//! The little that the ledger asks of a database. Statements number their parameters `$1`, `$2`.

use std::fmt::Write;
use std::ops::Range;
use std::str::FromStr;

use super::{LedgerError, Result};

pub(super) trait Database: Send {
    /// Starts a transaction that will write.
    fn begin(&mut self) -> Result<()>;
    /// Starts a transaction that only reads, and sees nothing that others commit meanwhile.
    fn begin_snapshot(&mut self) -> Result<()>;
    /// Returns only once the transaction is durable.
    fn commit(&mut self) -> Result<()>;
    fn roll_back(&mut self);
    /// Runs one statement, and gives any rows.
    fn run(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>>;
    /// Queues an `INSERT` of one row, or an `UPDATE` of the row whose key is `$1`. It runs with others
    /// like it, no later than the next statement, and maybe before those that are queued already.
    fn queue_row_write(&mut self, sql: &'static str, row: Vec<Value>);

    /// Holds a lock until the transaction ends.
    fn lock(&mut self, lock: Lock) -> Result<()>;
    /// Adds whole rows to a table.
    fn insert_rows(&mut self, table: &str, rows: &[Vec<Value>]) -> Result<()>;
    /// Rewrites the tables of secrets, so that no free page holds what was overwritten.
    fn erase_old_rows(&mut self) -> Result<()>;
    /// It is 0 for an empty database.
    fn schema_version(&mut self) -> Result<usize>;
    fn upgrade_schema(&mut self, script: &str, version: usize) -> Result<()>;

    /// Runs a statement no later than the next one, which may then report its failure.
    fn queue(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.run(sql, parameters).map(drop)
    }

    /// Runs a statement for each set of parameters, in order.
    fn run_each(&mut self, sql: &str, parameters: Vec<Vec<Value>>) -> Result<Vec<Vec<Row>>> {
        parameters.iter().map(|values| self.run(sql, values)).collect()
    }

    fn first(&mut self, sql: &str, parameters: &[Value]) -> Result<Option<Row>> {
        Ok(self.run(sql, parameters)?.into_iter().next())
    }

    /// The result of a `SELECT max(...)`, or 0 if there are no rows.
    fn greatest(&mut self, sql: &str, parameters: &[Value]) -> Result<u64> {
        let row = self.first(sql, parameters)?;
        Ok(row.map(|mut row| row.nullable(Row::number)).transpose()?.flatten().unwrap_or(0))
    }
}

/// `$1, $2` and so on, for the parameters at these indexes.
pub(super) fn placeholders(indexes: Range<usize>) -> String {
    let mut list = String::new();
    for index in indexes {
        let _ = write!(list, "{}${}", if list.is_empty() { "" } else { ", " }, index + 1);
    }
    list
}

pub(super) enum Lock {
    /// For changing the tables, which may not exist yet. It also holds `Numbering`.
    Schema,
    /// For handing out the numbers of sessions, keys and leaves.
    Numbering,
    AllSessions,
    /// For the order of rounds. It is the last lock that a transaction takes.
    Journal,
}

/// Ends a `SELECT` that locks its rows.
pub(super) const FOR_UPDATE: &str = " FOR UPDATE";
/// The same, but leaves out rows that are locked already.
pub(super) const UNLESS_LOCKED: &str = " FOR UPDATE SKIP LOCKED";

/// It has no `Debug`, because values hold live seeds.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    Null,
    Number(i64),
    Text(String),
    Bytes(Vec<u8>),
}

/// A row whose columns are taken from left to right.
pub(super) struct Row(pub std::vec::IntoIter<Value>);

/// Builds a statement's parameters from values of mixed types.
macro_rules! values {
    ($($value:expr),* $(,)?) => { &[$($crate::service::ledger::database::Value::from($value)),*] };
}
pub(super) use values;

/// The same as a `Vec`.
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::service::ledger::database::Value::from($value)),*] };
}
pub(super) use row;

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::Number(number.try_into().unwrap_or(i64::MAX))
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Number(flag.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl From<[u8; 32]> for Value {
    fn from(bytes: [u8; 32]) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl Row {
    pub fn number<T: TryFrom<i64>>(&mut self) -> Result<T> {
        match self.0.next() {
            Some(Value::Number(number)) => number.try_into().ok(),
            _ => None,
        }
        .ok_or_else(|| LedgerError::corrupt("number"))
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.number::<u8>()? == 1)
    }

    pub fn text<T: FromStr>(&mut self) -> Result<T> {
        match self.0.next() {
            Some(Value::Text(text)) => text.parse().ok(),
            _ => None,
        }
        .ok_or_else(|| LedgerError::corrupt("text"))
    }

    pub fn bytes<T: TryFrom<Vec<u8>>>(&mut self) -> Result<T> {
        match self.0.next() {
            Some(Value::Bytes(bytes)) => bytes.try_into().ok(),
            _ => None,
        }
        .ok_or_else(|| LedgerError::corrupt("byte string"))
    }

    pub fn nullable<T>(&mut self, take: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.0.as_slice().first() == Some(&Value::Null) {
            self.0.next();
            return Ok(None);
        }
        take(self).map(Some)
    }
}
