//! Measures candidate weights. A point holds, for each free gem, the logarithm of its factor.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Freedom, Measured, Target, TuneError};
use crate::game::board::Gem;
use crate::game::rules::{Level, Rules, Weights};
use crate::math::chances::{opening_chance, shifted_rules};
use crate::math::estimate::{Estimate, sd};
use crate::math::journey::Journey;
use crate::math::run::{Seeds, Watch, run};
use crate::math::tally::Tally;

pub(super) const LEAST_ROUNDS: u64 = 20_000;
/// The rounds of a level that is not being tuned, of which only the drills matter.
const BYSTANDER_ROUNDS: u64 = 200_000;

#[derive(Debug, Clone, Copy)]
pub(super) struct Reading {
    /// With the exact first drop, where there is one.
    pub rtp: Estimate,
    pub plain_rtp: Estimate,
    pub hit_rate: f64,
    bonus_rtp: f64,
    sd: f64,
    rounds: u64,
}

/// The level, its weights, the rounds and the seed.
type SampleKey = (u8, Vec<Vec<u32>>, u64, String);

struct Sample {
    tally: Tally,
    rtp: Estimate,
}

pub(super) struct Probe<'a> {
    rules: &'a Rules,
    freedom: &'a Freedom,
    target: Target,
    watch: &'a Watch,
    /// A step that changes one level of a journey leaves the samples of the others good.
    samples: HashMap<SampleKey, Rc<Sample>>,
    seen: Vec<[f64; 2]>,
}

impl Reading {
    /// The rounds at which the standard errors of the return and the hit rate are at most `error`.
    pub fn rounds_for(&self, error: f64) -> u64 {
        self.rounds_from(self.rtp, error)
    }

    pub fn rounds_for_plain(&self, error: f64) -> u64 {
        self.rounds_from(self.plain_rtp, error)
    }

    fn rounds_from(&self, rtp: Estimate, error: f64) -> u64 {
        let variance = (rtp.standard_error.powi(2) * self.rounds as f64).max(0.25);
        ((variance / (error * error)) as u64).clamp(LEAST_ROUNDS, 1 << 45)
    }
}

impl<'a> Probe<'a> {
    pub fn new(rules: &'a Rules, freedom: &'a Freedom, target: Target, watch: &'a Watch) -> Self {
        Self { rules, freedom, target, watch, samples: HashMap::new(), seen: Vec::new() }
    }

    pub fn dimensions(&self) -> usize {
        self.freedom.iter().map(|(_, gems)| gems.len()).sum()
    }

    pub fn factors(&self, point: &[f64]) -> Vec<(u8, Vec<(Gem, f64)>)> {
        let mut factors = point.iter().map(|log| log.exp());
        self.freedom
            .iter()
            .map(|(level, gems)| (*level, gems.iter().copied().zip(&mut factors).collect()))
            .collect()
    }

    pub fn rules_at(&self, point: &[f64]) -> Rules {
        self.factors(point).iter().fold(self.rules.clone(), |rules, (level, factors)| {
            shifted_rules(&rules, *level, factors)
        })
    }

    /// For each level, the chances of its free gems.
    pub fn chances(&self, point: &[f64]) -> Vec<Vec<f64>> {
        let of_level = |(number, factors): (u8, Vec<(Gem, f64)>)| {
            let old = |gem| opening_chance(&self.rules.levels()[usize::from(number) - 1], gem);
            let scale = factors.iter().map(|&(gem, _)| old(gem)).sum::<f64>()
                / factors.iter().map(|&(gem, factor)| old(gem) * factor).sum::<f64>();
            factors.iter().map(|&(gem, factor)| old(gem) * factor * scale).collect()
        };
        self.factors(point).into_iter().map(of_level).collect()
    }

    pub fn divergence(&self, point: &[f64]) -> f64 {
        let (new, old) =
            (self.chances(point).concat(), self.chances(&vec![0.0; point.len()]).concat());
        new.iter().zip(old).map(|(new, old)| new * (new / old).ln()).sum()
    }

    /// Readings under the same `seed` share their random numbers.
    pub fn read(&mut self, point: &[f64], rounds: u64, seed: &str) -> Result<Reading, TuneError> {
        let rules = self.rules_at(point);
        let is_tuned =
            |level: &Level| self.freedom.iter().any(|(number, _)| *number == level.number());
        let needs_journey = self.freedom.len() > 1 || rules.bonus().is_some();
        let mut samples = Vec::new();
        for level in rules.levels() {
            if is_tuned(level) {
                samples.push((level, self.sample(&rules, level, rounds, seed)?));
            } else if needs_journey {
                samples.push((level, self.sample(&rules, level, BYSTANDER_ROUNDS, "bystander")?));
            }
        }
        let tallies: Vec<_> = samples.iter().map(|(_, sample)| &sample.tally).collect();
        let journey = needs_journey
            .then(|| Journey::new(&rules, &tallies).ok_or(TuneError::NoJourney))
            .transpose()?;

        let tuned = samples.iter().filter(|(level, _)| is_tuned(level));
        let parts: Vec<_> = tuned
            .map(|(level, sample)| {
                let leg = journey.as_ref().map(|journey| {
                    (&journey.levels[usize::from(level.number()) - 1], journey.rounds)
                });
                let share = leg
                    .filter(|_| self.freedom.len() > 1)
                    .map_or(1.0, |(leg, whole)| leg.rounds / whole);
                (share, leg.map_or(0.0, |(leg, _)| leg.bonus_rtp), &**sample)
            })
            .collect();
        let mean = |of: &dyn Fn(&Sample) -> f64| {
            parts.iter().map(|&(share, _, sample)| share * of(sample)).sum::<f64>()
        };
        let bonus_rtp = parts.iter().map(|(share, bonus, _)| share * bonus).sum();
        let estimate = |of: &dyn Fn(&Sample) -> Estimate| Estimate {
            value: bonus_rtp + mean(&|sample| of(sample).value),
            standard_error: parts.iter().fold(0.0, |error, &(share, _, sample)| {
                f64::hypot(error, share * of(sample).standard_error)
            }),
        };
        let reading = Reading {
            rtp: estimate(&|sample| sample.rtp),
            plain_rtp: estimate(&|sample| Estimate::rtp(&sample.tally)),
            hit_rate: mean(&|sample| sample.tally.hits() as f64 / sample.tally.rounds as f64),
            bonus_rtp,
            sd: mean(&|sample| sd(&sample.tally).powi(2)).sqrt(),
            rounds: parts.iter().map(|(.., sample)| sample.tally.rounds).min().unwrap_or(0),
        };
        self.seen.push([reading.rtp.value, reading.hit_rate]);
        Ok(reading)
    }

    pub fn read_plainly(
        &mut self,
        point: &[f64],
        rounds: u64,
        seed: &str,
    ) -> Result<Measured, TuneError> {
        let Reading { plain_rtp, hit_rate, bonus_rtp, sd, rounds, .. } =
            self.read(point, rounds, seed)?;
        Ok(Measured {
            rtp: plain_rtp.value,
            rtp_ci95: plain_rtp.ci95(),
            bonus_rtp,
            sd,
            hit_rate,
            rounds,
            client_seed: client_seed(seed),
        })
    }

    fn sample(
        &mut self,
        rules: &Rules,
        level: &Level,
        rounds: u64,
        seed: &str,
    ) -> Result<Rc<Sample>, TuneError> {
        const MOST_KEPT: usize = 100;
        let tables = level.opening_weights().iter().chain(level.refill_weights());
        let key = (
            level.number(),
            tables.map(Weights::each).map(Vec::from).collect(),
            rounds,
            seed.into(),
        );
        if let Some(sample) = self.samples.get(&key) {
            return Ok(Rc::clone(sample));
        }
        let seeds = Seeds::named(&client_seed(seed)).with_policy(self.target.policy);
        let play = |rounds| run(&[seeds.job(rules, level, rounds)], self.watch).remove(0);
        // Cascades that hardly settle are slow to play, and a glance shows that they pay far too much.
        let glance = play(300);
        let is_hopeless =
            glance.steps > 300 * 10 && Estimate::rtp(&glance).ci95()[0] > 3.0 * self.target.rtp;
        let tally = if is_hopeless { glance } else { play(rounds) };
        if self.watch.is_stopped() {
            return Err(TuneError::Interrupted);
        }
        let rtp =
            Estimate::tighter_rtp(rules, level, &tally).unwrap_or_else(|| Estimate::rtp(&tally));
        if self.samples.len() == MOST_KEPT {
            self.samples.clear();
        }
        Ok(Rc::clone(self.samples.entry(key).or_insert(Rc::new(Sample { tally, rtp }))))
    }

    /// The error for a search that failed, with all that it saw.
    pub fn unreachable(&self) -> TuneError {
        let range = |index: usize| {
            self.seen.iter().fold([f64::MAX, f64::MIN], |[low, high], seen| {
                [low.min(seen[index]), high.max(seen[index])]
            })
        };
        let miss = |[rtp, hit_rate]: [f64; 2]| {
            (rtp / self.target.rtp)
                .ln()
                .hypot(self.target.hit_rate.map_or(0.0, |rate| (hit_rate / rate).ln()))
        };
        let nearest = self
            .seen
            .iter()
            .copied()
            .min_by(|&a, &b| miss(a).total_cmp(&miss(b)))
            .unwrap_or_default();
        TuneError::Unreachable { rtps: range(0), hit_rates: range(1), nearest }
    }
}

fn client_seed(purpose: &str) -> String {
    format!("tune-{purpose}")
}
