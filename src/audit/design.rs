//! What a level is designed to pay, from a simulation much longer than the audited play.

use super::{Observed, Subject};
use crate::math::kernel::Engine;
use crate::math::run::{Seeds, Watch, run};
use crate::math::tally::Tally;

pub(super) struct Design {
    pub subject: Subject,
    pub tally: Tally,
}

impl Design {
    pub fn simulate(observed: &Observed, number: u8, watch: &Watch) -> Self {
        let rules = &*observed.rules;
        let mut job = Seeds::named("audit").job(rules, &rules.levels()[usize::from(number) - 1], 0);
        let (played, cells) = (
            observed.stakes.rounds(),
            rules.levels()[usize::from(number) - 1].grid().cell_count() as u64,
        );
        let is_tuned = job.simulator.engine().name() != Engine::REFERENCE.name();
        job.nonces.end = if !observed.is_chance_alone {
            0
        } else if is_tuned {
            (30 * played).clamp(4_000_000, 2_000_000_000)
        } else {
            (3 * played).max(20_000_000 / cells)
        };
        Self {
            subject: Subject { name: rules.name().into(), rules_hash: rules.hash(), level: number },
            tally: run(&[job], watch).remove(0),
        }
    }

    /// The chance of a pay of at least `least`, a round number of hundredths, taken on the high side.
    pub fn chance_of_at_least(&self, least: u64) -> f64 {
        let count = self.tally.pays.count_between(least, u64::MAX) as f64
            * f64::from(least <= self.tally.pays.max());
        ((count + 2.0 * count.sqrt() + 3.0) / self.tally.rounds as f64).min(1.0)
    }
}
