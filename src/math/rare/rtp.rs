//! A level's mean pay by importance sampling and splitting, for levels whose variance is in big prizes.

use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::pay_guide::{PayCounts, PayGuide, PayValues, tilts};
use super::tree::{Trees, groups_are_all_that_pays};
use crate::game::rules::{GemSource, Level, Rules};
use crate::math::estimate::{Estimate, STAKE};
use crate::math::run::{RunControl, Seeds};

/// Work is counted in steps, and not timed, so that a run can be repeated exactly.
const CHUNK_STEPS: u64 = 10_000;
const TRAINING_STAGES: u64 = 10;

pub(crate) struct PaySampler<'a> {
    trees: Trees<'a>,
    values: PayValues,
    skips_first_drop: bool,
    /// Of all trees since training.
    counts: PayCounts,
    /// Each run takes new streams of random numbers.
    streams_used: u64,
    steps_a_tree: f64,
}

/// What a run of the sampler found, in stakes.
pub(crate) struct PaySample {
    pub mean: Estimate,
    pub trees: u64,
    /// The most that one tree is taken to be worth: the most that one was, or else a gem's top prize
    /// that no tree reached.
    pub largest: f64,
    /// The variance that the same pay has in plain rounds.
    pub plain_variance: f64,
}

impl<'a> PaySampler<'a> {
    /// `None` on strips, with moves, and where more than groups pay. With `skips_first_drop`, only the
    /// later steps count.
    pub fn new(
        rules: &'a Rules,
        level: &'a Level,
        seeds: &Seeds,
        skips_first_drop: bool,
    ) -> Option<Self> {
        let weights = match level.source() {
            GemSource::Weights(weights) => weights,
            GemSource::Reels(_) => return None,
        };
        let gems = level.paying_gems().map(|(gem, _)| gem).filter(|&gem| level.can_win_with(gem));
        let gems: Vec<_> = gems.collect();
        (groups_are_all_that_pays(level) && !gems.is_empty()).then(|| Self {
            trees: Trees::new(rules, level, weights, &tilts(&gems), seeds),
            values: PayValues::new(level, gems),
            skips_first_drop,
            counts: PayCounts::default(),
            streams_used: 0,
            steps_a_tree: rules.max_steps().min(10) as f64,
        })
    }

    /// About how many plain rounds of the kernel take as long as one step.
    pub fn rounds_a_step(&self) -> f64 {
        if self.trees.layout.has_bitboards() { 3.0 } else { 12.0 }
    }

    pub fn steps_a_tree(&self) -> f64 {
        self.steps_a_tree
    }

    /// Learns the importance function from about this many steps.
    pub fn train(&mut self, steps: u64, control: &RunControl) {
        for _ in 0..TRAINING_STAGES {
            let trees = (steps / TRAINING_STAGES) as f64 / self.steps_a_tree;
            let (_, refills) = self.play(trees as u64, true, control);
            self.values.learn(refills.into_iter());
        }
    }

    /// Plays at least this many more trees, unless `control` stops it, and gives the result of all.
    pub fn sample_more(&mut self, trees: u64, control: &RunControl) -> PaySample {
        let (more, _) = self.play(trees, false, control);
        self.counts.merge(&more);
        let (counts, level, cap) = (&self.counts, self.trees.level, self.trees.rules.max_pay());
        let unreached = self.values.gems.iter().flat_map(|&gem| {
            let sizes = level.min_group()..;
            let prizes = sizes.zip(level.kind(gem).pays());
            prizes.filter(move |&(size, _)| size > counts.largest_groups[gem.index()])
        });
        let highest_multiplier = level.multipliers().iter().copied().max().unwrap_or(1);
        let unreached = unreached.map(|(_, pay)| pay.0 * u64::from(highest_multiplier)).max();
        let mean = counts.pay.mean(counts.trees);
        PaySample {
            mean,
            trees: counts.trees.max(1),
            largest: counts.pay.largest.max(unreached.unwrap_or(0).min(cap.0) as f64 / STAKE),
            plain_variance: (counts.square.mean(counts.trees).value - mean.value.powi(2)).max(0.0),
        }
    }

    fn play(
        &mut self,
        trees: u64,
        is_training: bool,
        control: &RunControl,
    ) -> (PayCounts, Vec<(u32, f32)>) {
        let chunks = ((trees as f64 * self.steps_a_tree) as u64).div_ceil(CHUNK_STEPS).max(1);
        let count = trees.div_ceil(chunks).max(1);
        let play = |chunk: u64| {
            let mut guide = PayGuide {
                trees: &self.trees,
                values: &self.values,
                skips_first_drop: self.skips_first_drop,
                counts: PayCounts::default(),
                refills: is_training.then(Vec::new),
            };
            guide.counts.steps = self.trees.play(&mut guide, self.streams_used + chunk, count);
            control.rounds_played.fetch_add(count, Ordering::Relaxed);
            (guide.counts, guide.refills)
        };
        let (mut counts, mut refills) = (PayCounts::default(), Vec::new());
        // Floats are added in the chunks' order, so that threads do not change the result.
        for first in (0..chunks).step_by(256).take_while(|_| !control.is_stopped()) {
            let played: Vec<_> =
                (first..chunks.min(first + 256)).into_par_iter().map(play).collect();
            for (more_counts, more_refills) in played {
                counts.merge(&more_counts);
                refills.extend(more_refills.into_iter().flatten());
            }
        }
        self.streams_used += chunks;
        self.steps_a_tree = (counts.steps as f64 / counts.trees.max(1) as f64).max(1.0);
        (counts, refills)
    }
}
