//! What a level is designed to pay, from a simulation much longer than the audited play.

use std::collections::BTreeMap;

use serde::Serialize;

use super::observed::{LevelKey, Observed};
use super::pay_counts::{LEAST_PAYS, least_pays};
use crate::game::rules::RulesHash;
use crate::math::declared::DeclaredRtp;
use crate::math::run::{RunControl, Seeds, WORK_A_SECOND, run};
use crate::math::study::LongRuns;
use crate::math::tally::Tally;

pub(super) type Designs<'a> = BTreeMap<LevelKey, (&'a Observed, Design)>;

/// Which level a test is about.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Subject {
    pub name: String,
    pub rules_hash: RulesHash,
    pub level: u8,
}

pub(super) struct Design {
    pub subject: Subject,
    /// It is empty for a level with moves.
    pub tally: Tally,
    /// The RTP of a saved run. It is only quoted, so that no file from the operator can sway a test.
    pub quoted: Option<DeclaredRtp>,
    /// Whether the rounds are so large that the simulation may have missed much.
    pub is_cut_short: bool,
    /// For each of `LEAST_PAYS`, the chance that a round reaches it.
    pub chances: [Chance; LEAST_PAYS.len()],
}

/// Bounds on a chance that was sampled. Each test takes the one that favours the operator.
#[derive(Clone, Copy)]
pub(super) struct Chance {
    pub low: f64,
    pub high: f64,
}

impl Design {
    /// The rounds that the tests call for, and how many of them take no more than some seconds. There
    /// are always three for each that was played, which is about the work of verifying those.
    pub fn rounds(observed: &Observed) -> [u64; 2] {
        let (rules, level, played) = (&*observed.rules, observed.level(), observed.pays.rounds);
        if level.moves().is_some() {
            return [0, 0];
        }
        // A few rounds cannot meet the rarest prizes often enough to matter, and need fewer.
        let wanted =
            (30 * played).clamp((30_000 * played).clamp(100_000, 4_000_000), 2_000_000_000);
        let affordable = seeds().affordable_rounds(rules, level, 8 * WORK_A_SECOND);
        [wanted, wanted.min(affordable.max(3 * played))]
    }

    pub fn simulate(
        observed: &Observed,
        [wanted, rounds]: [u64; 2],
        long_runs: &LongRuns,
        control: &RunControl,
    ) -> Self {
        let (rules, level) = (&*observed.rules, observed.level());
        let tally = run(&[seeds().job(rules, level, rounds)], control).remove(0);
        Self {
            subject: Subject {
                name: rules.name().into(),
                rules_hash: rules.hash(),
                level: level.number(),
            },
            chances: least_pays(level).map(|least| Chance::of_reaching(least, &tally)),
            tally,
            quoted: long_runs.of(rules, level),
            is_cut_short: rounds < wanted.min(300 * observed.pays.rounds),
        }
    }
}

fn seeds() -> Seeds {
    Seeds::named("audit")
}

impl Chance {
    fn of_reaching(least: u64, Tally { pays, rounds, .. }: &Tally) -> Self {
        let count_from = |pay| match pay <= pays.max() {
            true => pays.count_between(pay, u64::MAX) as f64,
            false => 0.0,
        };
        // The histogram's bin for `least` may also hold smaller pays.
        let (surely, maybe) = (count_from(pays.next_non_equivalent(least - 1)), count_from(least));
        let rounds = (*rounds).max(1) as f64;
        Self {
            low: (surely - 2.0 * surely.sqrt()).max(0.0) / rounds,
            high: ((maybe + 2.0 * maybe.sqrt() + 3.0) / rounds).min(1.0),
        }
    }
}
