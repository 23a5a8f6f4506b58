//! Whether wins are missing.
//!
//! An operator who closes, refuses or hides whatever would pay much leaves too few large wins among
//! the rounds that were played. Their count shows that far sooner than the RTP does, and it does not
//! depend on how they were withheld.

use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::design::Designs;
use super::pay_counts::LEAST_PAYS;
use crate::game::rules::Pay;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct WinTest {
    pub rounds: u64,
    /// In hundredths of a round's cost.
    pub least_pay: Pay,
    /// The rounds that paid at least that.
    pub count: u64,
    pub expected: f64,
    pub p_value: f64,
    /// The test fails below this.
    pub threshold: f64,
    pub passed: bool,
}

pub(super) fn test(levels: &Designs<'_>, false_alarm: f64) -> Vec<WinTest> {
    let rounds: u64 = levels.values().map(|(observed, _)| observed.pays.rounds).sum();
    let threshold = false_alarm / LEAST_PAYS.len() as f64;
    let test = |(size, least_pay): (usize, Pay)| {
        let (mut count, mut expected) = (0, 0.0);
        for (observed, design) in levels.values() {
            count += observed.pays.reached[size];
            expected += observed.pays.rounds as f64 * design.chances[size].low;
        }
        // Chances differ by level. Equal ones with the same mean have heavier tails, which favours the operator.
        let binomial = Binomial::new((expected / rounds as f64).min(1.0), rounds);
        let p_value = binomial.map_or(1.0, |binomial| binomial.cdf(count));
        let passed = p_value >= threshold;
        WinTest { rounds, least_pay, count, expected, p_value, threshold, passed }
    };
    LEAST_PAYS.into_iter().enumerate().filter(|_| rounds > 0).map(test).collect()
}
