//! Joins writes of single rows, because a statement costs the server much more than a further row.

use crate::service::ledger::database::{Value, placeholders};
use crate::service::ledger::row_writes::{RowWrites, is_update};

const MOST_ROWS_A_STATEMENT: usize = 64;

/// A statement for one row, and the number of rows that it is to be joined for.
pub(super) type Shape = (String, usize);

pub(super) struct Request {
    pub shape: Shape,
    pub values: Vec<Value>,
}

impl Request {
    pub fn new(sql: &str, values: Vec<Value>) -> Self {
        Self { shape: (sql.into(), 1), values }
    }
}

/// Each request has a power of two of the rows, so that few statements need to be prepared.
pub(super) fn joined_requests(writes: &mut RowWrites) -> Vec<Request> {
    let mut requests = Vec::new();
    for (sql, rows) in writes.take() {
        let mut left = rows.into_iter();
        while let Some(power) = left.len().min(MOST_ROWS_A_STATEMENT).checked_ilog2() {
            let values = left.by_ref().take(1 << power).flatten().collect();
            requests.push(Request { shape: (sql.into(), 1 << power), values });
        }
    }
    requests
}

/// The statement for this many rows, made from the one for a single row.
pub(super) fn joined_sql(sql: &str, rows: usize, columns: usize) -> String {
    let tuple = |row| format!("({})", placeholders(row * columns..(row + 1) * columns));
    let tuples = (0..rows).map(tuple).collect::<Vec<_>>().join(", ");
    if is_update(sql) {
        // The columns of a `VALUES` list are named `column1`, `column2` and so on.
        let source = format!("FROM (VALUES {tuples}) AS new WHERE");
        sql.replace('$', "new.column").replacen("WHERE", &source, 1)
    } else {
        sql.replacen(&tuple(0), &tuples, 1)
    }
}
