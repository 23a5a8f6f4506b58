//! Whether players raise their stakes on winning rounds, as one who was tipped off would.
//!
//! Honest players also choose stakes by earlier results, so shuffling a session's stakes would be no
//! fair comparison. The test is a martingale instead. It starts with a fortune of 1, and whenever a
//! player raises the stake, it wagers a fraction of that at fair odds on the round paying. Whatever the
//! player's system, the fortune reaches 1/p with a chance of at most p (Ville's inequality).

use serde::Serialize;

use super::design::Designs;
use super::observed::{LevelKey, Raised};
use super::pay_counts::{LEAST_PAYS, PayCounts};

/// The fortune is the mean over these fractions, and over wagers on each of `LEAST_PAYS`.
const FRACTIONS: [f64; 4] = [0.01, 0.1, 0.5, 0.95];

#[derive(Debug, Clone, Serialize)]
pub(crate) struct StakeTest {
    /// The session's log. Absent for all sessions together.
    pub file: Option<String>,
    pub raised_rounds: u64,
    /// How many of those paid anything.
    pub hits: u64,
    pub expected_hits: f64,
    pub p_value: f64,
    /// The test fails below this.
    pub threshold: f64,
    pub passed: bool,
}

/// Gives the test of all sessions together, then each session that fails, or else the nearest to it.
pub(super) fn test(
    sessions: &[(String, Raised)],
    levels: &Designs<'_>,
    false_alarm: f64,
) -> Vec<StakeTest> {
    if sessions.is_empty() {
        return Vec::new();
    }
    let threshold = false_alarm / 2.0 / sessions.len() as f64;
    let one = |(file, raised): &(String, Raised)| StakeTest {
        file: Some(file.clone()),
        ..wager(raised.iter(), levels, threshold)
    };
    let mut tests: Vec<_> = sessions.iter().map(one).collect();
    tests.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
    tests.truncate(tests.iter().filter(|test| !test.passed).count().max(1));
    let all = sessions.iter().flat_map(|(_, raised)| raised);
    tests.insert(0, wager(all, levels, false_alarm / 2.0));
    tests
}

fn wager<'a>(
    raised: impl Iterator<Item = (&'a LevelKey, &'a PayCounts)>,
    levels: &Designs<'_>,
    threshold: f64,
) -> StakeTest {
    let mut log_fortunes = [[0.0; FRACTIONS.len()]; LEAST_PAYS.len()];
    let (mut raised_rounds, mut hits, mut expected_hits) = (0, 0, 0.0);
    for (level, counts) in raised {
        let chances = &levels[level].1.chances;
        raised_rounds += counts.rounds;
        hits += counts.reached[0];
        expected_hits += counts.rounds as f64 * chances[0].high;
        for ((logs, won), chance) in log_fortunes.iter_mut().zip(counts.reached).zip(chances) {
            for (log, fraction) in logs.iter_mut().zip(FRACTIONS) {
                *log += won as f64 * (1.0 - fraction + fraction / chance.high).ln()
                    + (counts.rounds - won) as f64 * (1.0 - fraction).ln();
            }
        }
    }
    let fortunes = log_fortunes.as_flattened();
    let mean = fortunes.iter().map(|log| log.exp()).sum::<f64>() / fortunes.len() as f64;
    let p_value = mean.recip().min(1.0);
    let passed = p_value >= threshold;
    StakeTest { file: None, raised_rounds, hits, expected_hits, p_value, threshold, passed }
}
