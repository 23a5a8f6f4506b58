//! The end of each feed, which is kept in memory so that its listeners share one read of the ledger.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::{Mutex, Semaphore};

pub(super) const RECENT_ROUNDS: usize = 4096;
const RECENT_BYTES: usize = 8 << 20;
const MOST_VISITORS: usize = 500;

pub(super) struct Feed {
    /// Real rounds, then practice rounds.
    pub recent: [Mutex<Recent>; 2],
    pub visitors: Arc<Semaphore>,
}

/// A round's cursor and its JSON.
pub(super) type Line = (u64, Arc<str>);

/// The rounds after one cursor, up to another.
#[derive(Default)]
pub(super) struct Recent {
    pub after: u64,
    pub last: u64,
    pub lines: VecDeque<Line>,
    bytes: usize,
    /// When the ledger last had nothing newer.
    pub caught_up_at: Option<Instant>,
}

impl Feed {
    pub fn new() -> Self {
        Self { recent: Default::default(), visitors: Semaphore::new(MOST_VISITORS).into() }
    }
}

impl Recent {
    pub fn starting_at(cursor: u64) -> Self {
        Self { after: cursor, last: cursor, ..Self::default() }
    }

    pub fn extend(&mut self, last: u64, lines: Vec<Line>) {
        self.caught_up_at = (last == self.last).then(Instant::now);
        self.bytes += lines.iter().map(|(_, line)| line.len()).sum::<usize>();
        self.lines.extend(lines);
        self.last = last;
        while (self.lines.len() > RECENT_ROUNDS || self.bytes > RECENT_BYTES)
            && let Some((cursor, line)) = self.lines.pop_front()
        {
            (self.after, self.bytes) = (cursor, self.bytes - line.len());
        }
    }
}
