//! Samples a level's prizes in stages, each longer than the last, until their odds are precise enough.

use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::prize_counts::{PrizeCounts, prize_of};
use super::prize_guide::{Chain, Importance, PrizeGuide, STRENGTHS};
use super::proposal::Tilt;
use super::sums::{Sums, is_useful};
use super::tree::{Trees, plays_the_groups};
use crate::game::board::Gem;
use crate::game::fair::Nonce;
use crate::game::rules::{ColumnWeights, GemSource, Level, Rules};
use crate::math::run::{RunControl, Seeds};

/// Work is counted in steps, and not timed, so that a run can be repeated exactly.
const CHUNK_STEPS: u64 = 5000;
const PILOT_STAGE_STEPS: u64 = 40_000;
/// These stages only train the importance function.
const PILOT_STAGES: usize = 6;

/// These show how prizes come together in a round. The kernel counts the rarer prizes much faster.
const MOST_REFERENCE_ROUNDS: u64 = 2_000_000;

/// When a gem's run stops: at this relative half-width on all its prizes, or after the work of about
/// this many plain rounds.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub precision: f64,
    pub most_rounds: u64,
}

impl Effort {
    pub const USUAL: Self = Self { precision: 0.07, most_rounds: 1_000_000_000 };
}

pub(super) struct PrizeSampler<'a> {
    pub rules: &'a Rules,
    pub level: &'a Level,
    pub seeds: &'a Seeds,
    pub effort: Effort,
    pub has_exact_first_drop: bool,
    pub control: &'a RunControl,
}

impl PrizeSampler<'_> {
    /// The counts of each paying gem, and how many rounds are behind them all.
    pub fn run(&self) -> (Vec<PrizeCounts>, u64) {
        match self.level.source() {
            GemSource::Weights(weights) if plays_the_groups(self.level) => {
                let gems = self.level.paying_gems();
                let counts: Vec<_> = gems.map(|(gem, _)| self.run_trees(weights, gem)).collect();
                let rounds = counts.iter().map(|counts| counts.rounds).sum();
                (counts, rounds)
            }
            // On strips the stops fix every later gem, so there is no refill to tilt or to repeat.
            GemSource::Weights(_) | GemSource::Reels(_) => self.run_plain_rounds(),
        }
    }

    /// A step here takes about as long as one plain round for each cell of the board.
    fn most_steps(&self) -> u64 {
        self.effort.most_rounds / self.level.grid().cell_count() as u64
    }

    /// Each event's relative half-width. It is 0 for one that was never seen, and 1 while the sampled
    /// part has no useful estimate of its own.
    fn margins(&self, counted: &PrizeCounts, all: &PrizeCounts) -> Vec<f64> {
        let is_all_exact = self.has_exact_first_drop && self.rules.max_steps() == 1;
        let margin = |([sampled, whole], [_, ever]): ([&Sums; 2], [&Sums; 2])| {
            let judged = if is_all_exact { whole } else { sampled }.cautious_mean(counted.rounds);
            match is_useful(judged) {
                true => judged.margin() / whole.mean(counted.rounds).value,
                false => f64::from(ever.largest > 0.0),
            }
        };
        events(counted).zip(events(all)).map(margin).collect()
    }

    fn no_counts(&self, gem: Gem) -> PrizeCounts {
        PrizeCounts::new(self.level.kind(gem).pays().len())
    }

    /// Plays chunks side by side and merges them in order, so that threads do not change a sum of floats.
    fn in_chunks<T: Send>(
        &self,
        chunks: u64,
        play: impl Fn(u64) -> T + Sync,
        mut merge: impl FnMut(T),
    ) {
        for first in (0..chunks).step_by(128).take_while(|_| !self.control.is_stopped()) {
            let played: Vec<_> =
                (first..chunks.min(first + 128)).into_par_iter().map(&play).collect();
            played.into_iter().for_each(&mut merge);
        }
    }

    fn run_trees(&self, weights: &ColumnWeights, gem: Gem) -> PrizeCounts {
        let tilts = STRENGTHS.map(|strength| Tilt { gem, strength });
        let trees = &Trees::new(self.rules, self.level, weights, &tilts, self.seeds);
        let least_stage = (self.most_steps() / 12).clamp(200, PILOT_STAGE_STEPS);
        let (mut all, mut counted) = (self.no_counts(gem), self.no_counts(gem));
        let mut chain = Chain::default();
        let mut importance = Importance::learn(&chain, vec![0.0; all.prizes.len() + 1]);
        let (mut all_steps, mut counted_steps) = (0, 0);
        let mut steps_a_tree = self.level.grid().cell_count() as u64;
        for stage in 0.. {
            let steps_left = self.most_steps().saturating_sub(all_steps);
            let steps = (counted_steps / 2).min(steps_left).max(least_stage);
            let chunks = steps.div_ceil(CHUNK_STEPS);
            let count = (steps / chunks).div_ceil(steps_a_tree);
            let play = |chunk: u64| {
                let mut guide = PrizeGuide {
                    trees,
                    gem,
                    importance: &importance,
                    has_exact_first_drop: self.has_exact_first_drop,
                    counts: self.no_counts(gem),
                    chain: Chain::default(),
                };
                let stream = u64::from(gem.number()) << 56 | (stage as u64) << 40 | chunk;
                let steps = trees.play(&mut guide, stream, count);
                self.control.rounds_played.fetch_add(count, Ordering::Relaxed);
                (guide.counts, guide.chain, steps)
            };
            let (mut counts, mut steps) = (self.no_counts(gem), 0);
            self.in_chunks(chunks, play, |(more_counts, more_chain, more_steps)| {
                counts.merge(more_counts);
                chain.merge(more_chain);
                steps += more_steps;
            });
            steps_a_tree = steps.div_ceil(counts.rounds.max(1)).max(3);
            if stage >= PILOT_STAGES {
                counted.merge(counts.clone());
                counted_steps += steps;
            }
            all.merge(counts);
            all_steps += steps;

            let margins = self.margins(if stage < PILOT_STAGES { &all } else { &counted }, &all);
            let is_done = margins.iter().all(|&margin| margin <= self.effort.precision)
                || all_steps >= self.most_steps();
            if self.control.is_stopped() || (stage > PILOT_STAGES && is_done) {
                break;
            }
            // An event is worth the more, the rarer and the less certain it is.
            let worth = |([event, _], margin): ([&Sums; 2], f64)| {
                let frequency = event.mean(all.rounds).value;
                if frequency.is_normal() { margin * margin / frequency } else { 0.0 }
            };
            importance = Importance::learn(&chain, events(&all).zip(margins).map(worth).collect());
        }
        counted
    }

    fn run_plain_rounds(&self) -> (Vec<PrizeCounts>, u64) {
        let (level, resolver) = (self.level, self.seeds.resolver(self.rules, self.level));
        let no_counts =
            || level.paying_gems().map(|(gem, _)| self.no_counts(gem)).collect::<Vec<_>>();
        let (mut all, mut rounds, most) =
            (no_counts(), 0, self.most_steps().min(MOST_REFERENCE_ROUNDS));
        loop {
            let more = rounds.max(CHUNK_STEPS).min(most.saturating_sub(rounds).max(1));
            let play = |chunk: u64| {
                let (mut counts, mut won) = (no_counts(), Vec::new());
                // These nonces are far from those of a plain run, whose rounds stay independent.
                let nonces = (chunk * CHUNK_STEPS..more).take(CHUNK_STEPS as usize);
                for nonce in nonces.flat_map(|index| Nonce::new((1 << 52) + rounds + index)) {
                    won.clear();
                    for group in
                        resolver.round(nonce).paid_spin.steps.iter().flat_map(|step| &step.groups)
                    {
                        if let Some(index) =
                            level.paying_gems().position(|(gem, _)| gem == group.gem)
                        {
                            let prize = (index, prize_of(level, group));
                            let earlier = won.iter().filter(|&&other| other == prize).count();
                            counts[index].add(prize.1, earlier, true, 1.0);
                            won.push(prize);
                        }
                    }
                    counts.iter_mut().for_each(PrizeCounts::end_round);
                    self.control.rounds_played.fetch_add(1, Ordering::Relaxed);
                }
                counts
            };
            self.in_chunks(more.div_ceil(CHUNK_STEPS), play, |counts| {
                all.iter_mut().zip(counts).for_each(|(ours, theirs)| ours.merge(theirs));
            });
            rounds += more;
            let mut margins = all.iter().flat_map(|counts| self.margins(counts, counts));
            let is_precise = margins.all(|margin| margin <= self.effort.precision)
                && all
                    .iter()
                    .flat_map(|counts| &counts.prizes)
                    .all(|sums| sums.groups.largest > 0.0);
            if is_precise || rounds >= most || self.control.is_stopped() {
                return (all, rounds);
            }
        }
    }
}

/// The gem's prizes, then the cap. Each comes as the part that has to be sampled, and as the whole.
fn events(counts: &PrizeCounts) -> impl Iterator<Item = [&Sums; 2]> {
    counts.prizes.iter().map(|prize| [&prize.sampled, &prize.groups]).chain([[&counts.capped; 2]])
}
