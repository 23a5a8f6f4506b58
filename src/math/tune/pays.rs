//! Reaches an RTP by changing pays, on a grid and in their order.
//!
//! Pays do not change which boards come up, so below the cap the RTP is linear in them, and a tally
//! gives every slope. The change to keep small is the sum of the pays' squared relative changes,
//! with a fixed cost for each pay that changes at all. That moves the common prizes, which carry the
//! RTP, and spares the top awards.
//! A target for the SD first makes the whole table steeper or flatter.

use super::error::TuneError;
use super::measurement::Measurement;
use super::probe::{Probe, Tuner};
use super::scope::{Scope, shares_pays};
use super::target::{RTP, SD};
use crate::authoring::edit::Section;
use crate::game::board::Gem;
use crate::game::rules::{Level, Pay, Rules};
use crate::input::limits::MAX_PAY_HUNDREDTHS;
use crate::math::estimate::{STAKE, cost};
use crate::math::prizes::SpinPrizes;

/// Changing a pay at all counts as much as this relative change. Without it, a top award of 500 would
/// become 499.5 for almost no RTP.
const LEAST_CHANGE: f64 = 0.03;

/// An entry of a gem's list of pays, on a level or a feature.
type Entry = (Section, Gem, usize);

/// Entries that are equal and stay so: a run of sizes, in every table that is the same.
struct Prize {
    entries: Vec<Entry>,
    old: u64,
    is_held: bool,
    /// The prizes that must pay at least as much, and at most as much.
    above: Vec<usize>,
    below: Vec<usize>,
}

pub(super) struct PayTuner<'a> {
    rules: &'a Rules,
    grid: u64,
    prizes: Vec<Prize>,
    pays: Vec<u64>,
    /// The table is raised to the power of 1 plus this.
    steepness: f64,
}

impl<'a> PayTuner<'a> {
    pub fn new(rules: &'a Rules, scope: &Scope, grid: Pay) -> Self {
        let prizes = ordered(rules, prizes(rules, scope));
        let mut tuner = Self { rules, grid: grid.0, prizes, pays: Vec::new(), steepness: 0.0 };
        tuner.pays = tuner.rounded(&tuner.old_pays());
        tuner
    }

    fn old_pays(&self) -> Vec<f64> {
        self.prizes.iter().map(|prize| prize.old as f64).collect()
    }

    /// On the grid, and on the right side of every held pay.
    fn rounded(&self, pays: &[f64]) -> Vec<u64> {
        let held = |others: &[usize]| -> Vec<u64> {
            let others = others.iter().map(|&other| &self.prizes[other]);
            others.filter(|other| other.is_held).map(|other| other.old).collect()
        };
        let round = |(prize, &pay): (&Prize, &f64)| {
            let step = self.step_at(pay as u64);
            let grid = if pay == prize.old as f64 { self.grid } else { step };
            let pay = ((pay / grid as f64).round() as u64).max(1).saturating_mul(grid);
            let pay = held(&prize.above).into_iter().fold(pay.min(MAX_PAY_HUNDREDTHS), u64::min);
            let pay = held(&prize.below).into_iter().fold(pay, u64::max);
            if prize.is_held { prize.old } else { pay }
        };
        self.prizes.iter().zip(pays).map(round).collect()
    }

    /// Large pays move in tens or hundreds of the grid, so that they stay round numbers.
    fn step_at(&self, pay: u64) -> u64 {
        self.grid * 10_u64.pow((pay / self.grid / 100).max(1).ilog10())
    }

    /// What a hundredth more on each prize adds to the RTP.
    fn slopes(&self, measurement: &Measurement) -> Vec<f64> {
        let mut slopes = vec![0.0; self.prizes.len()];
        for (share, sample) in &measurement.samples {
            let level = &self.rules.levels()[usize::from(sample.level.number()) - 1];
            let staked = sample.tally.rounds as f64 * STAKE * cost(level);
            for spins in SpinPrizes::of(self.rules, level, &sample.tally) {
                for row in &spins.rows {
                    let entry = (spins.section, row.gem, row.entry);
                    let prize = self.prizes.iter().position(|prize| prize.entries.contains(&entry));
                    if let Some(prize) = prize {
                        let paid = row.seen.pay as f64 * spins.gem_factor(row);
                        slopes[prize] += share * paid / self.pays[prize] as f64 / staked;
                    }
                }
            }
        }
        slopes
    }

    /// The least change from the old pays, at this steepness, that adds `gain` to the present RTP.
    fn fitted(&self, slopes: &[f64], gain: f64, steepness: Option<f64>, near: f64) -> Vec<u64> {
        let free_rtp = |pays: &[f64]| -> f64 {
            let parts = self.prizes.iter().zip(pays).zip(slopes);
            parts
                .filter(|((prize, _), _)| !prize.is_held)
                .map(|((_, pay), slope)| pay * slope)
                .sum()
        };
        let as_floats = |pays: &[u64]| pays.iter().map(|&pay| pay as f64).collect::<Vec<_>>();
        let (wanted, mut anchors) = (free_rtp(&as_floats(&self.pays)) + gain, self.old_pays());
        if let Some(steepness) = steepness {
            anchors.iter_mut().for_each(|pay| *pay = pay.powf(1.0 + steepness));
            let scale = (wanted / free_rtp(&anchors).max(1e-12)).max(1e-9);
            anchors.iter_mut().for_each(|pay| *pay *= scale);
        }
        let mut pays = self.rounded(&anchors);
        let mut left = wanted - free_rtp(&as_floats(&pays));
        // Each turn takes the step that closes the most of the gap for the least change.
        while left.abs() > near {
            let steps = (0..pays.len()).filter_map(|prize| {
                let (pay, moved) = self.step(&pays, prize, left > 0.0)?;
                let sum = |of: &dyn Fn(usize) -> f64| moved.iter().map(|&at| of(at)).sum::<f64>();
                let gain = sum(&|at| slopes[at] * (pay as f64 - pays[at] as f64));
                let change = |at: usize, pay: u64| {
                    let fixed = if pay == self.prizes[at].old { 0.0 } else { LEAST_CHANGE };
                    (pay as f64 / anchors[at]).ln().powi(2) + fixed.powi(2)
                };
                let cost = sum(&|at| change(at, pay) - change(at, pays[at]));
                let closed = left.abs() - (left - gain).abs();
                // The last sliver of the gap is not worth a change to one more pay.
                let is_needless = left.abs() < 2.0 * near && pays[prize] == self.prizes[prize].old;
                (closed > 1e-12 && !is_needless).then(|| (cost / closed, gain, pay, moved))
            });
            let Some((_, gain, pay, moved)) = steps.min_by(|a, b| a.0.total_cmp(&b.0)) else {
                break;
            };
            moved.into_iter().for_each(|at| pays[at] = pay);
            left -= gain;
        }
        pays
    }

    /// A prize's next pay up or down, and all the prizes that must move to it to keep the order.
    fn step(&self, pays: &[u64], index: usize, up: bool) -> Option<(u64, Vec<usize>)> {
        let (prize, now) = (&self.prizes[index], pays[index]);
        let step = self.step_at(if up { now } else { now - 1 });
        let pay = if up { (now / step + 1) * step } else { (now - 1) / step * step };
        let neighbours = if up { &prize.above } else { &prize.below }.iter().copied();
        let passed = neighbours.filter(|&at| if up { pays[at] < pay } else { pays[at] > pay });
        let moved: Vec<_> = passed.chain([index]).collect();
        let is_free = moved.iter().all(|&at| !self.prizes[at].is_held);
        (is_free && (1..=MAX_PAY_HUNDREDTHS).contains(&pay)).then_some((pay, moved))
    }

    fn rules_with(&self, pays: &[u64]) -> Rules {
        let entries = self.prizes.iter().zip(pays);
        self.rules.with_pays(
            entries.flat_map(|(prize, &pay)| prize.entries.iter().map(move |&at| (at, Pay(pay)))),
        )
    }
}

impl Tuner for PayTuner<'_> {
    fn rules(&self) -> Rules {
        self.rules_with(&self.pays)
    }

    fn correct(
        &mut self,
        probe: &mut Probe<'_>,
        measurement: &Measurement,
    ) -> Result<(), TuneError> {
        const REACH: f64 = 0.08;
        let (target, slopes) = (probe.target, self.slopes(measurement));
        if target.distance(measurement.figures) < 0.2 {
            return Ok(());
        }
        let (gain, near) = (target.rtp - measurement.figures[RTP], target.tolerance / 10.0);
        if target.shortfalls(measurement.figures)[SD].abs() > 0.3 {
            let rounds = measurement.rounds().min(3_000_000);
            let mut miss_at = |steepness| {
                let rules = self.rules_with(&self.fitted(&slopes, gain, Some(steepness), near));
                Ok(target.misses(probe.read(&rules, rounds, "steepness")?.figures)[SD])
            };
            let slope = (miss_at(self.steepness - REACH)? - miss_at(self.steepness + REACH)?)
                / (2.0 * REACH);
            // The SD rises with the RTP at any steepness.
            let misses = target.misses(measurement.figures);
            let step = ((misses[SD] - misses[RTP]) / f64::max(slope, 0.05)).clamp(-0.3, 0.3);
            self.steepness = (self.steepness + step).clamp(-0.9, 2.0);
        }
        self.pays = self.fitted(&slopes, gain, target.sd.map(|_| self.steepness), near);
        Ok(())
    }
}

fn prizes(rules: &Rules, scope: &Scope) -> Vec<Prize> {
    let mut prizes: Vec<Prize> = Vec::new();
    for &section in &scope.sections {
        let level = rules.section(section);
        for (gem, kind) in level.gems() {
            let tables = rules
                .sections()
                .flat_map(|(at, other)| other.gems().map(move |(gem, _)| (at, gem)));
            let same: Vec<_> =
                tables.filter(|&other| shares_pays(rules, (section, gem), other)).collect();
            let mut start = 0;
            for run in kind.pays().chunk_by(|a, b| a == b) {
                let sizes = start..start + run.len();
                start = sizes.end;
                let entries: Vec<_> = (same.iter())
                    .flat_map(|&(at, gem)| sizes.clone().map(move |entry| (at, gem, entry)))
                    .collect();
                if run[0] > Pay::ZERO && prizes.iter().all(|prize| prize.entries != entries) {
                    let is_held = same
                        .iter()
                        .any(|gem| scope.sections.contains(&gem.0) && !scope.gems.contains(gem));
                    let (above, below) = (Vec::new(), Vec::new());
                    prizes.push(Prize { entries, old: run[0].0, is_held, above, below });
                }
            }
        }
    }
    prizes
}

/// Fills in the order: within a gem's list, and between paying gems at the same size.
fn ordered(rules: &Rules, mut prizes: Vec<Prize>) -> Vec<Prize> {
    let are_compared = |&(section, gem, entry): &Entry, &(at, other, other_entry): &Entry| {
        let level: &Level = rules.section(section);
        let covers = |gem: Gem, entry: usize, size: usize| {
            entry == size.min(level.kind(gem).pays().len() - 1)
        };
        let is_paying = |gem: Gem| level.kind(gem).is_paying();
        let size = entry.max(other_entry);
        section == at
            && (gem == other
                || (is_paying(gem)
                    && is_paying(other)
                    && covers(gem, entry, size)
                    && covers(other, other_entry, size)))
    };
    let is_below = |low: &Prize, high: &Prize| {
        low.old < high.old
            && low.entries.iter().any(|a| high.entries.iter().any(|b| are_compared(a, b)))
    };
    // From the top down, each prize takes over what lies above the prizes above it.
    prizes.sort_by_key(|prize| std::cmp::Reverse(prize.old));
    for low in 0..prizes.len() {
        let direct = (0..low).filter(|&high| is_below(&prizes[low], &prizes[high]));
        let mut above: Vec<_> =
            direct.flat_map(|high| prizes[high].above.iter().copied().chain([high])).collect();
        above.sort();
        above.dedup();
        above.iter().for_each(|&high| prizes[high].below.push(low));
        prizes[low].above = above;
    }
    prizes
}
