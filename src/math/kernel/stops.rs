//! Every combination of a reel set's stops in turn, through the same passes as drawn ones.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::engine::{Engine, Scratch};
use super::plan::{Plan, Source};
use super::queue::BATCH_SPINS;
use super::reels::{Positions, ReelPlan, StripPlan};
use super::scorer::Scorer;
use crate::game::rules::{Level, Rules};
use crate::math::tally::Tally;

/// All that a spin's stops decide. Only the factors of its multiplier gems are left to chance.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StopOutcome {
    /// What its steps pay, up to the cap.
    pub step_pay: u32,
    /// Those on its last board, if it has a pay for them to multiply.
    pub multiplier_gems: u8,
    /// What the scatters on its last board pay.
    pub scatter_pay: u32,
    /// If the pay stays below the cap.
    pub spins_won: u16,
}

/// The counts of some combinations of stops.
pub(crate) struct StopCounts {
    pub outcomes: FxHashMap<StopOutcome, u64>,
    /// The sum of the first paying steps' pays, each up to the cap, and how many are above 0.
    pub first_pay: u128,
    pub first_hits: u64,
    /// The most groups, changes and landings of one spin.
    pub most_groups: u16,
    /// Only its counts of groups and scatters are filled.
    pub tally: Tally,
}

impl StopCounts {
    pub fn new(rules: &Rules, level: &Level) -> Self {
        let (outcomes, tally) = (FxHashMap::default(), Tally::new(rules, level));
        Self { outcomes, first_pay: 0, first_hits: 0, most_groups: 0, tally }
    }

    pub fn merge(&mut self, other: &Self) {
        for (&outcome, count) in &other.outcomes {
            *self.outcomes.entry(outcome).or_default() += count;
        }
        self.first_pay += other.first_pay;
        self.first_hits += other.first_hits;
        self.most_groups = self.most_groups.max(other.most_groups);
        self.tally.merge(&other.tally);
    }
}

/// Plays spins of a level or a feature from given stops, each as if it were a round's first.
pub(crate) struct StopEnumerator {
    plan: Plan,
}

impl StopEnumerator {
    /// The error is why stops alone do not give its spins. It completes "the level has".
    pub fn new(rules: &Rules, level: &Level, engine: Engine) -> Result<Self, String> {
        let plan = Plan::new(rules, level, engine.vectors().ok_or("no kernel on this CPU")?)?;
        match plan.source {
            Source::Tape(_) => Err("weights, so no stops fix its cascade".into()),
            Source::Reels(_) if plan.layout.is_drawn() => {
                Err("a side reel or heights that are drawn".into())
            }
            Source::Reels(_) if plan.effects.draws => Err("an effect that draws".into()),
            Source::Reels(_) => Ok(Self { plan }),
        }
    }

    /// Counts the combinations of one set that have these numbers. A number's digits are the stops.
    pub fn count(
        &self,
        set: usize,
        mut numbers: Range<u64>,
        scratch: &mut Scratch,
        counts: &mut StopCounts,
    ) {
        let plan = &self.plan;
        let Source::Reels(reels) = &plan.source else { unreachable!("`new` takes only strips") };
        let buffers = scratch.buffers();
        let (waves, accounts) = (&mut buffers.waves, &mut buffers.accounts);
        let mut last_boards = vec![(0, None); BATCH_SPINS];
        while !numbers.is_empty() {
            let spins = (numbers.end - numbers.start).min(BATCH_SPINS as u64) as usize;
            set_stops(reels, set, numbers.start, spins, &mut waves.positions);
            numbers.start += spins as u64;
            waves.start(0..spins as u32);
            let mut scorer = Scorer { plan, accounts, counts: counts.tally.paid_spin_counts() };
            waves.play_stops(plan, reels, &mut scorer);

            for (end, _) in waves.events.ends.take() {
                accounts.open(end);
                let win = (end.size() >= plan.least_scatters_at_end)
                    .then(|| plan.scatter_awards[end.size()]);
                if let Some(win) = win {
                    counts.tally.paid_spin_counts().add_scatter(end.size(), win.pay.into(), 0);
                }
                last_boards[end.slot()] = (end.multiplier_gems() as u8, win);
            }
            let opened = accounts.close_opened(plan, |slot, account| {
                let (gems, win) = std::mem::take(&mut last_boards[slot]);
                let outcome = StopOutcome {
                    step_pay: account.pay.min(plan.cap) as u32,
                    multiplier_gems: if account.pay > 0 { gems } else { 0 },
                    scatter_pay: win.map_or(0, |win| win.pay),
                    spins_won: account.spins_won.saturating_add(win.map_or(0, |win| win.spins)),
                };
                *counts.outcomes.entry(outcome).or_default() += 1;
                counts.first_pay += u128::from(account.first_pay);
                counts.first_hits += u64::from(account.first_pay > 0);
                counts.most_groups = counts.most_groups.max(account.records);
            });
            if opened < spins {
                *counts.outcomes.entry(StopOutcome::default()).or_default() +=
                    (spins - opened) as u64;
            }
        }
        accounts.groups.move_into(plan, counts.tally.paid_spin_counts());
    }
}

/// Sets a batch's stops to the digits of `first` and of the numbers after it.
fn set_stops(reels: &ReelPlan, set: usize, first: u64, spins: usize, positions: &mut Positions) {
    let (strips, mut place_value) = (&reels.sets[set].strips, 1);
    for (draw, &StripPlan { start, stops, .. }) in strips.iter().enumerate() {
        let mut stop = (first / place_value % u64::from(stops)) as u32;
        let mut repeats = place_value - first % place_value;
        let mut unset = &mut positions.of_draw(reels.columns, draw)[..spins];
        while !unset.is_empty() {
            let (run, rest) = unset.split_at_mut(repeats.min(unset.len() as u64) as usize);
            run.fill(start + stop);
            (unset, repeats) = (rest, place_value);
            stop = if stop + 1 == stops { 0 } else { stop + 1 };
        }
        place_value *= u64::from(stops);
    }
    if strips.len() == reels.columns {
        for (refill, opening) in
            positions.refill.iter_mut().zip(&positions.opening).take(reels.columns)
        {
            refill[..spins].copy_from_slice(&opening[..spins]);
        }
    }
}
