//! Samples one gem's prizes in stages, each longer than the last and guided by those before it.

use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::Effort;
use super::guide::Guide;
use super::survey::Survey;
use super::tree::Tree;
use crate::game::board::Gem;
use crate::game::fair::{Key, Nonce};
use crate::game::rules::{Level, Rules};
use crate::math::estimate::Estimate;
use crate::math::run::Watch;

/// Work is counted in steps, and not timed, so that a run can be repeated exactly.
const STEPS_OF_A_CHUNK: u64 = 5000;
const STEPS_OF_A_PILOT_STAGE: u64 = 40_000;
/// These stages only train the guide.
const PILOT_STAGES: usize = 6;

pub(super) struct Sampler<'a> {
    pub rules: &'a Rules,
    pub level: &'a Level,
    pub key: &'a Key,
    pub gem: Gem,
    pub watch: &'a Watch,
}

impl Sampler<'_> {
    /// Its events are the gem's pays, then the cap.
    pub fn run(&self, effort: Effort) -> Survey {
        // A step here takes about as long as one plain round for each cell of the board.
        let most_steps = effort.most_rounds / self.level.grid().cell_count() as u64;
        let least_stage = (most_steps / 12).clamp(200, STEPS_OF_A_PILOT_STAGE);
        let (mut seen, mut counted) = (self.empty_survey(), self.empty_survey());
        let mut guide = Guide::new(&seen, vec![0.0; seen.estimates().len()]);
        let mut steps_a_round = self.level.grid().cell_count() as u64;
        for number in 0.. {
            let steps =
                (counted.steps / 2).min(most_steps.saturating_sub(seen.steps)).max(least_stage);
            let stage = self.stage(&guide, seen.rounds, steps, steps_a_round);
            steps_a_round = stage.steps.div_ceil(stage.rounds.max(1)).max(3);
            seen.add(&stage);
            if number >= PILOT_STAGES {
                counted.add(&stage);
            }
            let margins = margins(if number < PILOT_STAGES { &seen } else { &counted }, &seen);
            let is_done = margins.iter().all(|&margin| margin <= effort.precision)
                || seen.steps >= most_steps;
            if self.watch.is_stopped() || (number > PILOT_STAGES && is_done) {
                break;
            }
            let worth = |(event, margin): (Estimate, f64)| {
                if event.value.is_normal() { margin * margin / event.value } else { 0.0 }
            };
            guide =
                Guide::new(&seen, seen.estimates().into_iter().zip(margins).map(worth).collect());
        }
        counted
    }

    fn empty_survey(&self) -> Survey {
        Survey::new(self.level.kind(self.gem).pays().len() + 1)
    }

    fn stage(&self, guide: &Guide, rounds_before: u64, steps: u64, steps_a_round: u64) -> Survey {
        let tree = Tree { rules: self.rules, level: self.level, gem: self.gem, guide };
        let chunks = steps.div_ceil(STEPS_OF_A_CHUNK);
        let rounds = (steps / chunks).div_ceil(steps_a_round);
        let play = |chunk: u64| {
            let first = (u64::from(self.gem.number()) << 48) + rounds_before + chunk * rounds;
            let mut survey = self.empty_survey();
            for nonce in (first..first + rounds).flat_map(Nonce::new) {
                tree.play(&mut self.key.stream(nonce), &mut survey);
            }
            self.watch.rounds_played.fetch_add(rounds, Ordering::Relaxed);
            survey
        };
        let mut stage = self.empty_survey();
        // Floats are added in the chunks' order, so that threads do not change the result.
        for first in (0..chunks).step_by(128).take_while(|_| !self.watch.is_stopped()) {
            let surveys: Vec<_> =
                (first..chunks.min(first + 128)).into_par_iter().map(play).collect();
            surveys.iter().for_each(|survey| stage.add(survey));
        }
        stage
    }
}

/// Each interval's relative half-width: 0 for an event that was never seen, and 1 if only the pilot saw it.
fn margins(survey: &Survey, seen: &Survey) -> Vec<f64> {
    let margin = |(event, ever): (Estimate, Estimate)| {
        if event.value > 0.0 { event.margin() / event.value } else { f64::from(ever.value > 0.0) }
    };
    survey.estimates().into_iter().zip(seen.estimates()).map(margin).collect()
}
