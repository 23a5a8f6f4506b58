//! Many configs of one level on the same seeds, each compared with the first.

pub(crate) mod configs;
pub(crate) mod weight_sheet;

use serde::Serialize;

use super::chances::opening_chance;
use super::journey::{Journey, Leg};
use super::level::LevelFigures;
use super::paired::{BATCHES, Batch, PairedDifference};
use crate::game::rules::{Level, Rules};
use crate::math::run::{Job, RunControl, Seeds, run};
use crate::math::tally::Tally;

/// A journey's other levels decide only with how many drills a player arrives on this one.
const MOST_ROUNDS_OF_OTHER_LEVELS: u64 = 1_000_000;

pub(crate) struct Config {
    pub label: String,
    pub rules: Rules,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Swept {
    pub label: String,
    /// Each gem's chance on the opening board.
    pub chances: Vec<f64>,
    /// In a game with a bonus, the level's RTP with the bonus that its drills earn on a journey.
    pub rtp_with_bonus: Option<f64>,
    /// This config against the first.
    #[serde(flatten)]
    pub difference: PairedDifference,
    #[serde(flatten)]
    pub figures: LevelFigures,
}

/// Compares configs that played the same batches of rounds with the first of them.
pub(crate) struct Comparison<'a> {
    pub swept: Vec<Swept>,
    seeds: &'a Seeds,
    /// The first config's batches.
    baseline: Vec<Batch>,
    /// The journey's other levels, each with the cap on steps under which it was played.
    other_levels: Vec<(Level, usize, Tally)>,
}

impl<'a> Comparison<'a> {
    pub fn new(seeds: &'a Seeds) -> Self {
        Self { swept: Vec::new(), seeds, baseline: Vec::new(), other_levels: Vec::new() }
    }

    pub fn add(&mut self, config: &Config, level: &Level, whole: &Tally, batches: &[Batch]) {
        let figures = LevelFigures::new(&config.rules, level, whole);
        if self.swept.is_empty() {
            self.baseline = batches.to_vec();
        }
        let first = self.swept.first().map_or(&figures, |first| &first.figures);
        let difference = PairedDifference::new((&figures, batches), (first, &self.baseline));
        let leg = self.leg_of_journey(&config.rules, level, whole);
        self.swept.push(Swept {
            label: config.label.clone(),
            chances: level.gems().map(|(gem, _)| opening_chance(level, gem)).collect(),
            rtp_with_bonus: leg.map(|leg| leg.rtp_with_bonus),
            difference,
            figures,
        });
    }

    fn leg_of_journey(&mut self, rules: &Rules, swept: &Level, tally: &Tally) -> Option<Leg> {
        rules.bonus()?;
        let rounds = tally.rounds.min(MOST_ROUNDS_OF_OTHER_LEVELS);
        self.other_levels.retain(|(level, max_steps, _)| {
            *max_steps == rules.max_steps() && rules.levels().contains(level)
        });
        for level in rules.levels().iter().filter(|level| *level != swept) {
            if self.other_levels.iter().all(|(played, ..)| played != level) {
                let tally = run(&[self.seeds.job(rules, level, rounds)], &RunControl::default());
                self.other_levels.push((
                    level.clone(),
                    rules.max_steps(),
                    tally.into_iter().next()?,
                ));
            }
        }
        let tallies = rules.levels().iter().map(|level| {
            let other =
                self.other_levels.iter().find(|(played, ..)| played == level && level != swept);
            other.map_or(tally, |(.., tally)| tally)
        });
        let journey = Journey::new(rules, &tallies.collect::<Vec<_>>())?;
        Some(journey.levels[usize::from(swept.number()) - 1].clone())
    }
}

/// Every config must have the level. If the run is stopped, the configs that were finished are given.
pub(crate) fn sweep(
    configs: &[Config],
    level: u8,
    seeds: &Seeds,
    rounds: u64,
    control: &RunControl,
) -> Vec<Swept> {
    let count = BATCHES.min(rounds);
    let edge = |batch: u64| (u128::from(rounds) * u128::from(batch) / u128::from(count)) as u64;
    let mut comparison = Comparison::new(seeds);
    for config in configs {
        let level = &config.rules.levels()[usize::from(level) - 1];
        let job = |batch| Job {
            nonces: edge(batch)..edge(batch + 1),
            ..seeds.job(&config.rules, level, 0)
        };
        let tallies = run(&(0..count).map(job).collect::<Vec<_>>(), control);
        let batches: Vec<_> = tallies.iter().map(Batch::of).collect();
        let whole = tallies.into_iter().reduce(|mut whole, part| {
            whole.merge(&part);
            whole
        });
        let Some(whole) = whole.filter(|whole| whole.rounds == rounds) else { break };
        comparison.add(config, level, &whole, &batches);
    }
    comparison.swept
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cap cuts the one prize, so the RTP has to be sampled.
    fn config(weight: u32) -> Config {
        let text = format!(
            "name = 't'\nmax_win = 1\n[[level]]\nsize = 2\nmin_group = 4\n\
             gem = [{{ name = 'a', weight = {weight}, pays = [2] }}, {{ name = 'b', weight = {}, role = 'blocker' }}]",
            100 - weight
        );
        Config { label: weight.to_string(), rules: Rules::parse(text).unwrap() }
    }

    #[test]
    fn paired_intervals_cover_the_true_difference_and_beat_unpaired_ones() {
        let (configs, truth) = ([config(70), config(71)], 0.71_f64.powi(4) - 0.7_f64.powi(4));
        let covered = (0..100).filter(|seed| {
            let seeds = Seeds::named(&seed.to_string());
            let swept = sweep(&configs, 1, &seeds, 20_001, &RunControl::default());
            let [low, high] = swept[1].difference.rtp_difference_ci95;
            assert!(swept[1].figures.rounds == 20_001 && high - low < swept[1].figures.margin());
            (low..high).contains(&truth)
        });
        assert!((89..=99).contains(&covered.count()));
    }
}
