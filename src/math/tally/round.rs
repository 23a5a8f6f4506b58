//! Counts a round that the reference resolver played.

use super::share::WinCounts;
use super::{FeatureOutcome, Outcome, Tally};
use crate::game::outcome::{Round, Spin};
use crate::game::rules::{Kept, Level, Moment, Rules};

/// How much of a round's wins the kernel counted before it handed the round over.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct AlreadyCounted {
    /// Whole spins, the paid one included.
    pub spins: usize,
    /// Steps of the next spin, without what landed after the last of them.
    pub steps: usize,
}

impl Tally {
    pub fn add_round(&mut self, rules: &Rules, level: &Level, round: &Round) {
        self.add_rest_of_round(rules, level, round, AlreadyCounted::default());
    }

    pub fn add_rest_of_round(
        &mut self,
        rules: &Rules,
        level: &Level,
        round: &Round,
        counted: AlreadyCounted,
    ) {
        let (mut feature, mut room, mut factor_sum) =
            (FeatureOutcome::default(), rules.max_pay().0, 0);
        for (number, spin) in round.spins().enumerate() {
            let level = rules.level_of_spin(level, number);
            if number <= 1 || !level.keeps(Kept::MultiplierGems) {
                factor_sum = 0;
            }
            let step_pay: u64 =
                spin.steps.iter().flat_map(|step| &step.groups).map(|group| group.pay.0).sum();
            let is_multiplied = !spin.multiplier_gems.is_empty() && (1..room).contains(&step_pay);
            let added = is_multiplied.then(|| {
                factor_sum +=
                    spin.multiplier_gems.iter().map(|gem| u64::from(gem.factor)).sum::<u64>();
                step_pay * (factor_sum - 1)
            });

            if number >= counted.spins {
                let mut counts =
                    if number == 0 { self.paid_spin_counts() } else { self.free_spin_counts() };
                let counted_steps = if number == counted.spins { counted.steps } else { 0 };
                add_steps(&mut counts, level, spin, counted_steps, room);
                add_firings(&mut counts, level, spin, counted_steps);
                added.into_iter().for_each(|added| counts.add_multiplied(added));
                if let Some(win) = spin.scatter {
                    counts.add_scatter(
                        win.cells.len(),
                        win.pay.0,
                        room - step_pay - added.unwrap_or(0),
                    );
                }
            }
            if number > 0 {
                feature.add_spin(spin.pay.0, spin.steps.len() as u32, spin.spins_won);
            }
            room -= spin.pay.0;
        }
        self.add_feature(&feature);
        self.moves += round.swaps().count() as u64;
        self.add_outcome(&outcome(level, round));
    }
}

/// Counts the groups of a spin that may pay `room`, but for those of its first `skipped` steps.
fn add_steps(
    counts: &mut WinCounts<'_>,
    level: &Level,
    spin: &Spin,
    skipped: usize,
    mut room: u64,
) {
    let mut depth = 0;
    for (index, step) in spin.steps.iter().enumerate().filter(|(_, step)| step.is_paying(level)) {
        if step.swap.is_some() {
            depth = 0;
        }
        let of_paying_gems = |is_paying| {
            step.groups.iter().filter(move |group| level.kind(group.gem).is_paying() == is_paying)
        };
        for group in of_paying_gems(true) {
            if index >= skipped {
                let (size, shape) = (level.group_size(group.gem, group.cells), group.shape);
                counts.add_groups(
                    group.gem,
                    size,
                    shape.map(|shape| shape as usize),
                    depth,
                    group.pay.0,
                    1,
                );
            }
            room = room.saturating_sub(group.pay.0);
        }
        for scatter in of_paying_gems(false) {
            if index >= skipped {
                counts.add_scatter(scatter.cells.len(), scatter.pay.0, room);
            }
            room = room.saturating_sub(scatter.pay.0);
        }
        depth += 1;
    }
}

fn add_firings(counts: &mut WinCounts<'_>, level: &Level, spin: &Spin, skipped: usize) {
    let on_land: u32 = level.effects_on(Moment::Land).map(|(index, _)| 1 << index).sum();
    let mut moments =
        [spin.fired].into_iter().chain(spin.steps.iter().map(|step| step.fired)).skip(skipped);
    counts.add_firings(moments.next().unwrap_or(0) & on_land);
    moments.for_each(|fired| counts.add_firings(fired));
}

fn outcome(level: &Level, round: &Round) -> Outcome {
    let mut paying = round.paid_spin.steps.iter().filter(|step| step.is_paying(level));
    let (mut depth, mut paying_steps) = (0, 0);
    for step in paying.clone() {
        depth = if step.swap.is_some() { 1 } else { depth + 1 };
        paying_steps = depth.max(paying_steps);
    }
    let first_pay =
        paying.next().map_or(0, |step| step.groups.iter().map(|group| group.pay.0).sum());
    Outcome {
        nonce: round.nonce.get(),
        pay: round.pay.0,
        first_pay: round.pay.0.min(first_pay),
        steps: round.paid_spin.steps.len(),
        paying_steps,
        drills: round.drills,
        ended: round.ended,
    }
}
