//! Counts of rounds by the size of their pays, which three families of tests compare with the design.

use crate::game::rules::{Level, Pay};

/// In hundredths of a round's cost: any pay at all, then 5, 20, 100 and 500 times the cost.
pub(super) const LEAST_PAYS: [Pay; 5] = [Pay(1), Pay(500), Pay(2000), Pay(10_000), Pay(50_000)];

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct PayCounts {
    pub rounds: u64,
    /// How many of them reached each of `LEAST_PAYS`.
    pub reached: [u64; LEAST_PAYS.len()],
}

/// `LEAST_PAYS` in hundredths of the stake on this level.
pub(super) fn least_pays(level: &Level) -> [u64; LEAST_PAYS.len()] {
    LEAST_PAYS
        .map(|least| if least == Pay(1) { 1 } else { least.0 / Pay::STAKE.0 * level.cost().0 })
}

impl PayCounts {
    pub fn add(&mut self, level: &Level, pay: Pay) {
        self.rounds += 1;
        for (count, least) in self.reached.iter_mut().zip(least_pays(level)) {
            *count += u64::from(pay.0 >= least);
        }
    }
}
