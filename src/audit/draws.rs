//! Whether gems, stops, choices, prizes and all else look like draws from their weights.

use serde::Serialize;

use super::design::{Designs, Subject};

#[derive(Debug, Clone, Serialize)]
pub(crate) struct DrawTest {
    #[serde(flatten)]
    pub subject: Subject,
    /// The kind of draw, over the level's paid and free spins.
    pub of: &'static str,
    pub test: &'static str,
    pub draws: u64,
    /// Chi-square, or a standard normal score.
    pub statistic: f64,
    pub p_value: f64,
    /// The test fails below this.
    pub threshold: f64,
    pub passed: bool,
}

pub(super) fn test(levels: &Designs<'_>, false_alarm: f64) -> Vec<DrawTest> {
    let mut tests = Vec::new();
    for (observed, design) in levels.values() {
        for (of, sequence) in observed.draws.named() {
            tests.extend(sequence.results().into_iter().map(|(test, statistic, p_value)| {
                DrawTest {
                    subject: design.subject.clone(),
                    of,
                    test,
                    draws: sequence.draws(),
                    statistic,
                    p_value,
                    threshold: 0.0,
                    passed: true,
                }
            }));
        }
    }
    let threshold = false_alarm / tests.len() as f64;
    let judge = |test: DrawTest| DrawTest { threshold, passed: test.p_value >= threshold, ..test };
    tests.into_iter().map(judge).collect()
}
