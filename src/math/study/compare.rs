//! Differences between games that played the same rounds. Similar games win on the same rounds, so
//! their difference is known far better than either RTP.

use serde::Serialize;

use super::{Mark, Study};
use crate::math::estimate::{STAKE, cost, paired_margin};

/// One of a study's results against that of the same level of its first game.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Difference {
    /// Both are indexes into the results.
    pub result: usize,
    pub against: usize,
    pub rtp_difference: f64,
    pub rtp_difference_ci95: [f64; 2],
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

    /// Every level's sums so far.
    pub fn marks(&self) -> Vec<Mark> {
        self.levels().map(|(.., run)| run.mark()).collect()
    }

    /// `marks` are those after each of some equal batches of rounds, which make up the whole run.
    pub fn differences(&self, marks: &[Vec<Mark>]) -> Vec<Difference> {
        let levels: Vec<_> = self.levels().collect();
        let rtp = |index: usize, from: Option<&Vec<Mark>>, to: &Vec<Mark>| {
            let (rounds, pay) = from.map_or((0, 0), |from| (from[index].rounds, from[index].pay));
            let mean = (to[index].pay - pay) as f64 / (to[index].rounds - rounds) as f64;
            mean / STAKE / cost(levels[index].1)
        };
        let whole = self.marks();
        let difference = |[result, against]: [usize; 2]| {
            let between = |from, to| rtp(result, from, to) - rtp(against, from, to);
            let starts = [None].into_iter().chain(marks.iter().map(Some));
            let margin = paired_margin(starts.zip(marks).map(|(from, to)| between(from, to)));
            let rtp_difference = between(None, &whole);
            let rtp_difference_ci95 = [rtp_difference - margin, rtp_difference + margin];
            Difference { result, against, rtp_difference, rtp_difference_ci95 }
        };
        self.comparable_levels().into_iter().map(difference).collect()
    }
}
