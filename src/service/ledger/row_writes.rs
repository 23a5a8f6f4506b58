//! Writes of single rows, which wait so that those of one statement can run together.

use std::collections::BTreeMap;
use std::mem;

use super::database::Value;

/// The rows that await each statement.
#[derive(Default)]
pub(super) struct RowWrites(BTreeMap<&'static str, Vec<Vec<Value>>>);

impl RowWrites {
    /// Only the last update of a row is kept.
    pub fn add(&mut self, sql: &'static str, row: Vec<Value>) {
        let rows = self.0.entry(sql).or_default();
        if is_update(sql) {
            rows.retain(|earlier| earlier.first() != row.first());
        }
        rows.push(row);
    }

    pub fn take(&mut self) -> BTreeMap<&'static str, Vec<Vec<Value>>> {
        mem::take(&mut self.0)
    }
}

pub(super) fn is_update(sql: &str) -> bool {
    sql.starts_with("UPDATE")
}
