//! Pairs each level of a study's later games with the same level of its first game.

use std::mem;

use serde::Serialize;

use super::Study;
use crate::math::level::LevelFigures;
use crate::math::paired::{Batch, PairedDifference};

/// One of a study's results against that of the same level of its first game.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Difference {
    /// Both are indexes into the results.
    pub result: usize,
    pub against: usize,
    #[serde(flatten)]
    pub rtp: PairedDifference,
}

impl Study {
    /// Each level of a later game, with the first game's level of the same number and board.
    pub fn comparable_levels(&self) -> Vec<[usize; 2]> {
        let keys: Vec<_> =
            self.levels().map(|(_, level, _)| (level.number(), level.grid())).collect();
        let (first_game, later) = keys.split_at(self.games[0].runs.len());
        let pair = |(key, index)| Some([index, first_game.iter().position(|other| other == key)?]);
        later.iter().zip(first_game.len()..).filter_map(pair).collect()
    }

    /// What each level has paid so far.
    pub fn totals(&self) -> Vec<Batch> {
        self.levels().map(|(.., run)| Batch::of(&run.tally)).collect()
    }

    /// `totals` are those after each of some equal batches of rounds, which make up the whole run.
    pub fn differences(&self, results: &[LevelFigures], totals: &[Vec<Batch>]) -> Vec<Difference> {
        let batches_of = |index: usize| -> Vec<Batch> {
            let mut earlier = Batch::default();
            let batch = |now: &Vec<Batch>| now[index].since(mem::replace(&mut earlier, now[index]));
            totals.iter().map(batch).collect()
        };
        let difference = |[result, against]: [usize; 2]| {
            let (ours, theirs) = (batches_of(result), batches_of(against));
            let rtp =
                PairedDifference::new((&results[result], &ours), (&results[against], &theirs));
            Difference { result, against, rtp }
        };
        self.comparable_levels().into_iter().map(difference).collect()
    }
}
