//! Whether sessions end shortly before wins.
//!
//! In an ordinary session the operator knows the coming rounds, and could close it rather than pay
//! one. Every log would still verify. But the revealed seed also gives the rounds that were never
//! played, and after honest closes those are rounds like any others.

use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::design::Designs;
use super::pay_counts::LEAST_PAYS;
use super::unplayed::WINDOWS;
use crate::game::rules::Pay;
use crate::proof::receipt::Closer;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ClosingTest {
    /// Absent for all sessions together. Who closed one is only the operator's word.
    pub closed_by: Option<Closer>,
    pub sessions: u64,
    /// How many rounds past each close are counted.
    pub rounds_ahead: u64,
    /// In hundredths of a round's cost.
    pub least_pay: Pay,
    /// The rounds among those that would have paid at least that.
    pub count: u64,
    pub expected: f64,
    pub p_value: f64,
    /// The test fails below this.
    pub threshold: f64,
    pub passed: bool,
}

pub(super) fn test(levels: &Designs<'_>, false_alarm: f64) -> Vec<ClosingTest> {
    let mut tests: Vec<ClosingTest> = Vec::new();
    for closed_by in [None].into_iter().chain(Closer::ALL.map(Some)) {
        let chosen = levels.values().flat_map(|(observed, design)| {
            let closers = observed.unplayed.iter();
            closers
                .filter(move |(closer, _)| closed_by.is_none() || **closer == closed_by)
                .map(move |(_, unplayed)| (unplayed, design))
        });
        let sessions = chosen.clone().map(|(unplayed, _)| unplayed[0].rounds).sum();
        // One closer's tests would only repeat those of all sessions.
        if sessions == 0 || tests.first().is_some_and(|all| all.sessions == sessions) {
            continue;
        }
        for (window, (rounds_ahead, share)) in WINDOWS.into_iter().enumerate() {
            for (size, least_pay) in LEAST_PAYS.into_iter().enumerate() {
                let (mut rounds, mut count, mut expected) = (0, 0_u64, 0.0);
                for (unplayed, design) in chosen.clone() {
                    rounds += unplayed[window].rounds;
                    count += unplayed[window].reached[size];
                    expected += unplayed[window].rounds as f64 * design.chances[size].high;
                }
                // Chances differ by level. Equal ones with the same mean have heavier tails, which favours the operator.
                let binomial = Binomial::new((expected / rounds as f64).min(1.0), rounds).ok();
                let p_value = binomial
                    .zip(count.checked_sub(1))
                    .map_or(1.0, |(binomial, fewer)| binomial.sf(fewer));
                tests.push(ClosingTest {
                    closed_by,
                    sessions,
                    rounds_ahead,
                    least_pay,
                    count,
                    expected,
                    p_value,
                    threshold: false_alarm * share,
                    passed: true,
                });
            }
        }
    }
    let tests_a_window = (tests.len() / WINDOWS.len()) as f64;
    for test in &mut tests {
        test.threshold /= tests_a_window;
        test.passed = test.p_value >= test.threshold;
    }
    tests
}
