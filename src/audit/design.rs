//! What a level is designed to pay, from a simulation much longer than the audited play.

use std::collections::BTreeMap;

use super::Subject;
use super::observed::{LevelKey, Observed};
use super::pay_counts::{LEAST_PAYS, least_pays};
use crate::math::kernel::Engine;
use crate::math::run::{RunControl, Seeds, run};
use crate::math::tally::Tally;

pub(super) type Designs<'a> = BTreeMap<LevelKey, (&'a Observed, Design)>;

pub(super) struct Design {
    pub subject: Subject,
    /// It is empty for a level with moves.
    pub tally: Tally,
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
    pub fn simulate(observed: &Observed, control: &RunControl) -> Self {
        let (rules, level, played) = (&*observed.rules, observed.level(), observed.pays.rounds);
        let mut job = Seeds::named("audit").job(rules, level, 0);
        let is_tuned = job.simulator.engine().name() != Engine::REFERENCE.name();
        job.nonces.end = if level.moves().is_some() {
            0
        } else if is_tuned {
            // A few rounds cannot meet the rarest prizes often enough to matter, and need fewer.
            let least = (30_000 * played).clamp(100_000, 4_000_000);
            (30 * played).clamp(least, 2_000_000_000)
        } else {
            let least =
                (30_000 * played).clamp(30_000, 20_000_000 / level.grid().cell_count() as u64);
            (3 * played).max(least)
        };
        let tally = run(&[job], control).remove(0);
        Self {
            subject: Subject {
                name: rules.name().into(),
                rules_hash: rules.hash(),
                level: level.number(),
            },
            chances: least_pays(level).map(|least| Chance::of_reaching(least, &tally)),
            tally,
        }
    }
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
