//! Whether sessions end just before wins.
//!
//! An operator knows the coming rounds, and could close a session rather than pay one. Every log
//! would still verify. But the revealed seed also gives the round that was never played, and for
//! honest closes that is a round like any other.

use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::Observed;
use super::design::Design;
use crate::game::fair::Nonce;
use crate::game::round::{Resolver, Round};
use crate::game::rules::{Level, Pay, Rules};
use crate::proof::receipt::Closer;
use crate::proof::verify::Summary;

const LEAST_PAYS: [Pay; 5] = [Pay(1), Pay(500), Pay(2000), Pay(10_000), Pay(50_000)];

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ClosingTest {
    /// Absent for all sessions together. Who closed one is only the operator's word.
    pub closed_by: Option<Closer>,
    pub sessions: u64,
    pub least_pay: Pay,
    /// The sessions whose next round would have paid at least that.
    pub count: u64,
    pub expected: f64,
    pub p_value: f64,
    /// The test fails below this.
    pub threshold: f64,
    pub passed: bool,
}

/// The first round that a revealed session did not play. Without bricks, the player is taken to stay on the level.
pub(super) fn next_round(
    rules: &Rules,
    log: &Summary,
    rounds: u64,
    last_level: u8,
) -> Option<Round> {
    let level = rules.level_at(log.end.drills).map_or(last_level, Level::number);
    let resolver =
        Resolver::new(rules, level, log.server_seed.as_ref()?, log.client_seed.as_ref()?).ok()?;
    Nonce::new(rounds)
        .ok()
        .filter(|_| resolver.level.moves().is_none())
        .map(|nonce| resolver.round(nonce))
}

pub(super) fn test(levels: &[(&Observed, Design)], false_alarm: f64) -> Vec<ClosingTest> {
    let mut tests: Vec<ClosingTest> = Vec::new();
    for closed_by in [None].into_iter().chain(Closer::ALL.map(Some)) {
        let withheld = levels.iter().flat_map(|(observed, design)| {
            observed
                .withheld
                .iter()
                .filter(move |(closer, _)| closed_by.is_none_or(|_| *closer == closed_by))
                .map(move |&(_, pay)| (pay, design))
        });
        let sessions = withheld.clone().count() as u64;
        // One closer's tests would only repeat those of all sessions.
        if sessions == 0 || tests.first().is_some_and(|all| all.sessions == sessions) {
            continue;
        }
        for least_pay in LEAST_PAYS {
            let count = withheld.clone().filter(|&(pay, _)| pay >= least_pay.0).count() as u64;
            let expected: f64 = (levels.iter())
                .map(|(observed, design)| {
                    let sessions = observed
                        .withheld
                        .iter()
                        .filter(|(closer, _)| closed_by.is_none_or(|_| *closer == closed_by));
                    sessions.count() as f64 * design.chance_of_at_least(least_pay.0)
                })
                .sum();
            // Chances differ by level. Equal ones with the same mean have a heavier tail, so this errs toward the operator.
            let binomial = Binomial::new((expected / sessions as f64).min(1.0), sessions).ok();
            let p_value = binomial
                .zip(count.checked_sub(1))
                .map_or(1.0, |(binomial, fewer)| binomial.sf(fewer));
            tests.push(ClosingTest {
                closed_by,
                sessions,
                least_pay,
                count,
                expected,
                p_value,
                threshold: 0.0,
                passed: true,
            });
        }
    }
    let threshold = false_alarm / tests.len() as f64;
    tests
        .into_iter()
        .map(|test| ClosingTest { threshold, passed: test.p_value >= threshold, ..test })
        .collect()
}
