//! Many configs of one level on the same seeds, each compared with the first.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::chances::opening_chance;
use super::estimate::Estimate;
use super::journey::mean_bonus;
use super::level::LevelFigures;
use crate::game::rules::{Level, Rules};
use crate::math::run::{Job, Seeds, Watch, run};
use crate::math::tally::Tally;

/// The rounds are cut into this many batches, whose differences give the paired interval.
pub(crate) const BATCHES: u64 = 50;

pub(crate) struct Config {
    pub label: String,
    pub rules: Rules,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Swept {
    pub label: String,
    /// Each gem's chance on the opening board.
    pub chances: Vec<f64>,
    /// In a game with a bonus, `rtp` plus the bonus that the level's drills earn.
    pub rtp_with_bonus: Option<f64>,
    /// This config's RTP less the first's, on the same rounds.
    pub rtp_difference: f64,
    pub rtp_difference_ci95: [f64; 2],
    #[serde(flatten)]
    pub figures: LevelFigures,
}

/// Compares configs that played the same batches of rounds with the first of them.
#[derive(Default)]
pub(crate) struct Comparison {
    pub swept: Vec<Swept>,
    baseline_batch_rtps: Vec<f64>,
}

impl Comparison {
    pub fn add(&mut self, config: &Config, level: &Level, whole: &Tally, batch_rtps: &[f64]) {
        if self.swept.is_empty() {
            self.baseline_batch_rtps = batch_rtps.into();
        }
        let figures = LevelFigures::new(&config.rules, level, whole);
        let difference =
            figures.rtp - self.swept.first().map_or(figures.rtp, |first| first.figures.rtp);
        let squares: f64 = batch_rtps
            .iter()
            .zip(&self.baseline_batch_rtps)
            .map(|(rtp, base)| (rtp - base - difference).powi(2))
            .sum();
        let batches = batch_rtps.len() as f64;
        let t95 = StudentsT::new(0.0, 1.0, batches - 1.0).map_or(0.0, |t| t.inverse_cdf(0.975));
        let margin = t95 * (squares / (batches * (batches - 1.0)).max(1.0)).sqrt();
        self.swept.push(Swept {
            label: config.label.clone(),
            chances: level.gems().map(|(gem, _)| opening_chance(level, gem)).collect(),
            rtp_with_bonus: config.rules.bonus().and(config.rules.total_bricks()).map(|bricks| {
                figures.rtp
                    + mean_bonus(&config.rules) / f64::from(bricks) * whole.drills as f64
                        / whole.rounds as f64
            }),
            rtp_difference: difference,
            rtp_difference_ci95: [difference - margin, difference + margin],
            figures,
        });
    }
}

/// Every config must have the level. If the run is stopped, the configs that were finished are given.
pub(crate) fn sweep(
    configs: &[Config],
    level: u8,
    seeds: &Seeds,
    rounds: u64,
    watch: &Watch,
) -> Vec<Swept> {
    let batches = BATCHES.min(rounds);
    let edge = |batch: u64| (u128::from(rounds) * u128::from(batch) / u128::from(batches)) as u64;
    let mut comparison = Comparison::default();
    for config in configs {
        let level = &config.rules.levels()[usize::from(level) - 1];
        let job = |batch| Job {
            nonces: edge(batch)..edge(batch + 1),
            ..seeds.job(&config.rules, level, 0)
        };
        let tallies = run(&(0..batches).map(job).collect::<Vec<_>>(), watch);
        let rtps: Vec<_> = tallies.iter().map(|tally| Estimate::rtp(tally).value).collect();
        let whole = tallies.into_iter().reduce(|mut whole, part| {
            whole.merge(&part);
            whole
        });
        let Some(whole) = whole.filter(|whole| whole.rounds == rounds) else { break };
        comparison.add(config, level, &whole, &rtps);
    }
    comparison.swept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(weight: u32) -> Config {
        let text = format!(
            "name = 't'\nmax_steps = 1\n[[level]]\nsize = 2\nmin_group = 4\n\
             gem = [{{ name = 'a', weight = {weight}, pays = [1] }}, {{ name = 'b', weight = {}, role = 'blocker' }}]",
            100 - weight
        );
        Config { label: weight.to_string(), rules: Rules::parse(text).unwrap() }
    }

    #[test]
    fn paired_intervals_cover_the_true_difference_and_beat_unpaired_ones() {
        let (configs, truth) = ([config(70), config(71)], 0.71_f64.powi(4) - 0.7_f64.powi(4));
        let covered = (0..100).filter(|seed| {
            let swept =
                sweep(&configs, 1, &Seeds::named(&seed.to_string()), 20_001, &Watch::default());
            let [low, high] = swept[1].rtp_difference_ci95;
            assert!(swept[1].figures.rounds == 20_001 && high - low < swept[1].figures.margin());
            (low..high).contains(&truth)
        });
        assert!((89..=99).contains(&covered.count()));
    }
}
