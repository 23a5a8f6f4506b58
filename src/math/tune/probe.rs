//! Measures proposed rules: quickly for the search, and as declared for the confirmation.

use std::rc::Rc;

use super::error::TuneError;
use super::scope::Scope;
use super::target::{PerFigure, RTP, Target, longest, shown};
use crate::game::rules::{Level, Rules};
use crate::math::declared::{DeclaredRtp, RtpMethod};
use crate::math::estimate::{Estimate, Z95, cost, sd};
use crate::math::journey::Journey;
use crate::math::run::{RunControl, Seeds, run};
use crate::math::tally::Tally;
use serde::Serialize;

pub(super) const LEAST_ROUNDS: u64 = 20_000;
/// The rounds of a level that is not being tuned, of which only the drills matter.
const OTHER_LEVELS_ROUNDS: u64 = 200_000;

#[derive(Clone)]
pub(super) struct Measurement {
    pub figures: PerFigure,
    pub rtp_ci95: [f64; 2],
    /// For each tuned level, its share of the rounds and its sample.
    pub samples: Vec<(f64, Rc<Sample>)>,
    bonus_rtp: f64,
    /// What one round adds to the variance of the least certain figure, on the tolerance's scale.
    variance: f64,
    /// The standard error of that figure.
    pub error: f64,
    client_seed: String,
}

/// A game's figures under the default server seed. The RTP is the declared one, plus any bonus.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Measured {
    pub rtp: f64,
    pub rtp_ci95: [f64; 2],
    /// The bonus's part of `rtp`.
    pub bonus_rtp: f64,
    pub sd: f64,
    pub hit_rate: f64,
    /// The share of rounds with a free spin.
    pub trigger_rate: f64,
    pub rounds: u64,
    pub client_seed: String,
}

/// One way of changing a game.
pub(super) trait Tuner {
    /// The present proposal.
    fn rules(&self) -> Rules;

    /// Moves the proposal toward the target, given a measurement of it.
    fn correct(
        &mut self,
        probe: &mut Probe<'_>,
        measurement: &Measurement,
    ) -> Result<(), TuneError>;
}

pub(super) struct Sample {
    pub level: Level,
    feature: Option<Level>,
    pub tally: Tally,
    rtp: DeclaredRtp,
}

/// How long a level is played.
#[derive(Clone, Copy, PartialEq)]
enum Length {
    Rounds(u64),
    /// Until the declared RTP has this margin, within these limits on the rounds.
    Margin {
        margin: f64,
        least: u64,
        most: u64,
    },
}

pub(super) struct Probe<'a> {
    scope: &'a Scope,
    pub target: Target,
    control: &'a RunControl,
    /// A step that changes one level of a journey leaves the samples of the others good.
    samples: Vec<(Length, String, Rc<Sample>)>,
    seen: Vec<PerFigure>,
}

impl Measurement {
    /// The rounds at which no figure's standard error is over `error`, on the tolerance's scale.
    pub fn rounds_for(&self, error: f64) -> u64 {
        ((self.variance / (error * error)) as u64).clamp(LEAST_ROUNDS, 1 << 40)
    }

    pub fn rounds(&self) -> u64 {
        self.samples.iter().map(|(_, sample)| sample.tally.rounds).min().unwrap_or(0)
    }

    /// The longer side of the RTP's interval.
    pub fn margin(&self) -> f64 {
        longest(&self.rtp_ci95.map(|end| end - self.figures[RTP]))
    }

    pub fn measured(&self) -> Measured {
        let [rtp, hit_rate, sd, trigger_rate] = self.figures;
        Measured {
            rtp,
            rtp_ci95: self.rtp_ci95,
            bonus_rtp: self.bonus_rtp,
            sd,
            hit_rate,
            trigger_rate,
            rounds: self.rounds(),
            client_seed: self.client_seed.clone(),
        }
    }
}

impl<'a> Probe<'a> {
    pub fn new(scope: &'a Scope, target: Target, control: &'a RunControl) -> Self {
        Self { scope, target, control, samples: Vec::new(), seen: Vec::new() }
    }

    /// Measurements under the same `seed` share their random numbers.
    pub fn read(
        &mut self,
        rules: &Rules,
        rounds: u64,
        seed: &str,
    ) -> Result<Measurement, TuneError> {
        self.measure(rules, Length::Rounds(rounds), seed)
    }

    /// The figures of rules that may break the limits, and so must not count as having been tried.
    pub fn peek(&mut self, rules: &Rules, rounds: u64, seed: &str) -> Result<PerFigure, TuneError> {
        let figures = self.read(rules, rounds, seed)?.figures;
        self.seen.pop();
        Ok(figures)
    }

    /// A measurement whose RTP allows for the prizes that plain play would miss. It has this `margin`,
    /// unless `most` rounds are too few. `pilot` is an earlier measurement of much the same rules.
    pub fn declare(
        &mut self,
        rules: &Rules,
        pilot: &Measurement,
        margin: f64,
        most: u64,
        seed: &str,
    ) -> Result<Measurement, TuneError> {
        // The other figures come from plain rounds, which the RTP may hardly need.
        let enough = if self.target.wanted().count() > 1 { u64::MAX } else { 2_000_000 };
        let least = pilot.rounds_for(margin / Z95).min(enough);
        self.measure(rules, Length::Margin { margin, least: least.min(most), most }, seed)
    }

    fn measure(
        &mut self,
        rules: &Rules,
        length: Length,
        seed: &str,
    ) -> Result<Measurement, TuneError> {
        let (scope, client_seed) = (self.scope, format!("tune-{seed}"));
        let is_tuned = |level: &Level| scope.levels.contains(&level.number());
        let needs_journey = scope.levels.len() > 1 || rules.bonus().is_some();
        let mut samples = Vec::new();
        for level in rules.levels() {
            if is_tuned(level) {
                samples.push(self.sample(rules, level, length, &client_seed)?);
            } else if needs_journey {
                let length = Length::Rounds(OTHER_LEVELS_ROUNDS);
                samples.push(self.sample(rules, level, length, "tune-drills")?);
            }
        }
        let tallies: Vec<_> = samples.iter().map(|sample| &sample.tally).collect();
        let journey = needs_journey
            .then(|| Journey::new(rules, &tallies).ok_or(TuneError::NoJourney))
            .transpose()?;

        let (mut tuned, mut bonus_rtp) = (Vec::new(), 0.0);
        for (index, sample) in samples.into_iter().enumerate() {
            if is_tuned(&sample.level) {
                let whole = journey.as_ref().filter(|_| scope.levels.len() > 1);
                let share = whole.map_or(1.0, |whole| whole.levels[index].rounds / whole.rounds);
                bonus_rtp += share * journey.as_ref().map_or(0.0, |it| it.levels[index].bonus_rtp);
                tuned.push((share, sample));
            }
        }
        let measurement = combine(self.target, tuned, bonus_rtp, client_seed);
        self.seen.push(measurement.figures);
        Ok(measurement)
    }

    fn sample(
        &mut self,
        rules: &Rules,
        level: &Level,
        length: Length,
        client_seed: &str,
    ) -> Result<Rc<Sample>, TuneError> {
        const MOST_KEPT: usize = 100;
        let feature = rules.feature_of(level);
        let kept = self.samples.iter().find(|(kept_length, kept_seed, sample)| {
            (*kept_length, &**kept_seed, &sample.level, sample.feature.as_ref())
                == (length, client_seed, level, feature)
        });
        if let Some((.., sample)) = kept {
            return Ok(Rc::clone(sample));
        }
        let seeds = Seeds::named(client_seed).with_policy(self.target.policy);
        let play = |rounds| run(&[seeds.job(rules, level, rounds)], self.control).remove(0);
        let with_rtp = |tally| (DeclaredRtp::of_tally(rules, level, &tally), tally);
        // Rounds that hardly end are slow to play, and a few of them show that they pay far too much.
        let few = play(300);
        let steps = few.steps + few.feature.as_ref().map_or(0, |feature| feature.steps);
        let is_hopeless =
            steps > 300 * 10 && Estimate::rtp(&few).ci95()[0] / cost(level) > 3.0 * self.target.rtp;
        let (rtp, tally) = match length {
            _ if is_hopeless => with_rtp(few),
            Length::Rounds(rounds) => with_rtp(play(rounds)),
            Length::Margin { margin, least, most } => {
                let (rtp, tally) =
                    DeclaredRtp::measure(rules, level, &seeds, margin, most, self.control);
                (rtp, if tally.rounds < least { play(least) } else { tally })
            }
        };
        if self.control.is_stopped() {
            return Err(TuneError::Interrupted);
        }
        if self.samples.len() == MOST_KEPT {
            self.samples.clear();
        }
        let sample =
            Rc::new(Sample { level: level.clone(), feature: feature.cloned(), tally, rtp });
        self.samples.push((length, client_seed.into(), Rc::clone(&sample)));
        Ok(sample)
    }

    /// The error for a search that failed, with all that it saw.
    pub fn unreachable(&self) -> TuneError {
        let range = self.target.list(|figure| {
            let values = self.seen.iter().map(|seen| seen[figure]);
            let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
            format!("from {} to {}", shown(figure, low), shown(figure, high))
        });
        let distance = |seen: &PerFigure| self.target.distance(*seen);
        let nearest = self.seen.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let nearest = self.target.found(nearest.copied().unwrap_or_default());
        let (changed, remedy) = (self.scope.method.changes(), self.scope.remedy());
        TuneError::Unreachable { changed, range, nearest, remedy }
    }
}

/// The figures of some levels together, each with its share of the rounds.
fn combine(
    target: Target,
    samples: Vec<(f64, Rc<Sample>)>,
    bonus_rtp: f64,
    client_seed: String,
) -> Measurement {
    let mean = |of: &dyn Fn(&Sample) -> f64| {
        samples.iter().map(|(share, sample)| share * of(sample)).sum::<f64>()
    };
    let independent = |of: &dyn Fn(&Sample) -> f64| {
        samples.iter().fold(0.0, |sum, (share, sample)| f64::hypot(sum, share * of(sample)))
    };
    let rate = |count: &dyn Fn(&Tally) -> u64| {
        mean(&|sample| count(&sample.tally) as f64 / sample.tally.rounds as f64)
    };
    let sd_in_costs = |sample: &Sample| sd(&sample.tally) / cost(&sample.level);
    let rtp = bonus_rtp + mean(&|sample| sample.rtp.rtp);
    let side = |end: usize| independent(&|sample| sample.rtp.ci95[end] - sample.rtp.rtp);
    // A hit rate's variance is at most a quarter. The SD and the trigger rate have a wider tolerance.
    let other_variances = longest(&[
        target.hit_rate.map_or(0.0, |_| 0.25),
        target.sd.map_or(0.0, |_| independent(&sd_in_costs).powi(2)),
        target.trigger_rate.map_or(0.0, |rate| 0.02 / rate),
    ]);
    let error = independent(&|sample| sample.rtp.standard_error);
    let rounds = samples.iter().map(|(_, sample)| sample.tally.rounds).min().unwrap_or(1) as f64;
    // A sample that has seen few wins understates its variance.
    let is_exact = samples.iter().all(|(_, sample)| sample.rtp.method == RtpMethod::Exact);
    let least_variance = if is_exact { 0.0 } else { 0.25 };
    Measurement {
        figures: [
            rtp,
            rate(&Tally::hits),
            mean(&|sample| sd_in_costs(sample).powi(2)).sqrt(),
            rate(&|tally| tally.feature.as_ref().map_or(0, |feature| feature.triggers)),
        ],
        rtp_ci95: [rtp - side(0), rtp + side(1)],
        bonus_rtp,
        variance: longest(&[error * error * rounds, other_variances, least_variance]),
        error: error.max((other_variances / rounds).sqrt()),
        samples,
        client_seed,
    }
}
