//! Measures proposed rules: quickly for the search, and as declared for the confirmation.

use std::rc::Rc;

use super::error::TuneError;
use super::scope::Scope;
use super::target::{
    BUY_RTP, Band, CAP, FIRST_SHARE, HIT_RATE, PerFigure, RTP, SD, TRIGGER_RATE, Target, joined,
    longest, shown,
};
use crate::game::rules::{Level, Rules};
use crate::math::declared::{AFFORDABLE_STOPS, DeclaredRtp, Estimator, RtpMethod};
use crate::math::estimate::{Estimate, STAKE, Z95, cost, sd};
use crate::math::exact::StripOdds;
use crate::math::feature_alone::{FeatureWins, cap_chance};
use crate::math::journey::Journey;
use crate::math::run::{Job, RunControl, Seeds, run};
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
    pub bonus_rtp: f64,
    /// That of the feature buy, where one is tuned along with the level.
    pub buy: Option<Box<Measurement>>,
    target: Target,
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
    /// The share of rounds that reach the cap, if that has a target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cap_rate: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shares: Vec<Band>,
    /// The figures that have targets, in words.
    #[serde(skip)]
    pub in_words: String,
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
    pub rtp: DeclaredRtp,
    /// From every stop, where there are too many for each measurement to play.
    exact: Option<StripOdds>,
    cap_rate: f64,
}

impl Sample {
    /// Whether even a short run of this level has an exact RTP.
    pub fn is_computed(&self) -> bool {
        self.rtp.method == RtpMethod::Exact && self.exact.is_none()
    }

    /// The share of the rounds' pay that lies in a band.
    fn share_of(&self, band: Band) -> f64 {
        let pays = &self.tally.pays;
        let bins = pays.iter_recorded().map(|bin| (bin.value_iterated_to(), bin.count_at_value()));
        let within = bins.filter(|&(top, _)| band.holds(top as f64 / STAKE));
        within.map(|(top, count)| pays.median_equivalent(top) as f64 * count as f64).sum::<f64>()
            / (self.tally.moments.pay as f64).max(1.0)
    }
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
    pub control: &'a RunControl,
    /// A step that changes one level of a journey leaves the samples of the others good.
    samples: Vec<(Length, String, Rc<Sample>)>,
    seen: Vec<PerFigure>,
    /// The nearest of those, with its rules.
    nearest: Option<(PerFigure, Rules)>,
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
        let ([rtp, hit_rate, sd, trigger_rate, cap_rate, ..], target) = (self.figures, self.target);
        let shares = target.shares.iter().flatten().zip(&self.figures[FIRST_SHARE..]);
        let in_words = Target { has_buy: false, ..target }.list(|figure| {
            match (figure, self.rtp_ci95.map(|end| 100.0 * end)) {
                (RTP, [low, high]) if low == high => format!("of exactly {low:.4}%"),
                (RTP, [low, high]) => format!("of {} ({low:.2} to {high:.2})", shown(RTP, rtp)),
                _ => format!("of {}", shown(figure, self.figures[figure])),
            }
        });
        Measured {
            cap_rate: target.cap_rate.map(|_| cap_rate),
            shares: shares.map(|(&band, &share)| Band { share, ..band }).collect(),
            in_words,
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
        Self { scope, target, control, samples: Vec::new(), seen: Vec::new(), nearest: None }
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
        Ok(self.measure_unseen(rules, Length::Rounds(rounds), seed)?.figures)
    }

    /// The same without the cap's odds, which take the longest.
    pub fn read_rtps(
        &self,
        rules: &Rules,
        rounds: u64,
        seed: &str,
    ) -> Result<PerFigure, TuneError> {
        let mut probe =
            Probe::new(self.scope, Target { cap_rate: None, ..self.target }, self.control);
        probe.nearest.clone_from(&self.nearest);
        probe.peek(rules, rounds, seed)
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
        let (measurement, target) = (self.measure_unseen(rules, length, seed)?, self.target);
        self.seen.push(measurement.figures);
        if self.nearest.as_ref().is_none_or(|(figures, _)| {
            target.distance(measurement.figures) <= target.distance(*figures)
        }) {
            self.nearest = Some((measurement.figures, rules.clone()));
        }
        Ok(measurement)
    }

    fn measure_unseen(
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
        let mut measurement = combine(self.target, tuned, bonus_rtp, client_seed.clone());
        if let Some(buy) = scope.buy.map(|number| &rules.levels()[usize::from(number) - 1]) {
            // For its cost, a buy varies far less than the base game.
            let length = match length {
                Length::Rounds(rounds) => Length::Rounds((rounds / 30).max(LEAST_ROUNDS)),
                Length::Margin { margin, most, .. } => Length::Margin { margin, least: 0, most },
            };
            let buy = combine(
                self.target.rtp_alone(),
                vec![(1.0, self.sample(rules, buy, length, &client_seed)?)],
                0.0,
                client_seed,
            );
            (measurement.figures[BUY_RTP], measurement.buy) =
                (buy.figures[RTP], Some(Box::new(buy.clone())));
        }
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
        // An exact figure is the same on all seeds.
        let known = self
            .samples
            .iter()
            .map(|(.., sample)| sample)
            .filter(|sample| (&sample.level, sample.feature.as_ref()) == (level, feature));
        let mut exact = known.filter_map(|sample| sample.exact.clone()).next();
        if exact.is_none()
            && !is_hopeless
            && matches!(length, Length::Margin { .. })
            && DeclaredRtp::of_tally(rules, level, &few).method != RtpMethod::Exact
        {
            exact = Estimator::new(rules, level).exact_odds(AFFORDABLE_STOPS, self.control);
        }
        let exact = exact.filter(|_| matches!(length, Length::Margin { .. }));
        let (rtp, tally) = match length {
            _ if is_hopeless => with_rtp(few),
            Length::Rounds(rounds) => with_rtp(play(rounds)),
            Length::Margin { least, .. } if exact.is_some() => (
                DeclaredRtp::exact(exact.as_ref().and_then(|odds| odds.whole_rtp).unwrap_or(0.0)),
                play(least.max(LEAST_ROUNDS)),
            ),
            Length::Margin { margin, least, most } => {
                let (rtp, tally) =
                    DeclaredRtp::measure(rules, level, &seeds, margin, most, self.control);
                (rtp, if tally.rounds < least { play(least) } else { tally })
            }
        };
        let wanted_caps = self
            .target
            .cap_rate
            .filter(|_| !is_hopeless && self.scope.levels.contains(&level.number()));
        let caps = if matches!(length, Length::Margin { .. }) { 200.0 } else { 25.0 };
        let cap_rate = wanted_caps.map_or(0.0, |wanted| {
            cap_rate(rules, level, &tally, wanted, caps, &seeds, self.control)
        });
        if self.control.is_stopped() {
            let nearest = self
                .nearest
                .take()
                .map(|(figures, rules)| Box::new((rules, self.target.found(figures))));
            return Err(TuneError::Interrupted(nearest));
        }
        if self.samples.len() == MOST_KEPT {
            self.samples.clear();
        }
        let sample = Rc::new(Sample {
            level: level.clone(),
            feature: feature.cloned(),
            tally,
            rtp,
            exact,
            cap_rate,
        });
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
        let (target, figures) =
            (self.target, self.nearest.as_ref().map(|(figures, _)| *figures).unwrap_or_default());
        let (shortfalls, nearest) = (target.shortfalls(figures), target.found(figures));
        let is_missed = |&(figure, _): &(usize, f64)| {
            shortfalls[figure].abs() > (longest(&shortfalls) / 3.0).max(1.0)
        };
        let (missed, met): (Vec<_>, Vec<_>) = target.wanted().partition(is_missed);
        let [missed, met] = [missed, met].map(|figures| {
            joined(
                figures
                    .into_iter()
                    .map(|(figure, wanted)| {
                        format!("{} of {}", target.name(figure), shown(figure, wanted))
                    })
                    .collect(),
            )
        });
        let conflict = match (missed.is_empty() || target.wanted().count() == 1, met.is_empty()) {
            (true, _) => String::new(),
            (false, true) => format!(" These targets conflict: {missed}."),
            (false, false) => format!(" Keeping near {met} conflicts with {missed}."),
        };
        let (changed, remedy) = (self.scope.method.changes(), self.scope.remedy());
        TuneError::Unreachable { changed, range, nearest, conflict, remedy }
    }
}

/// The chance of the cap, from enough rounds to see it about `caps` times at the `wanted` chance or any above.
fn cap_rate(
    rules: &Rules,
    level: &Level,
    tally: &Tally,
    wanted: f64,
    caps: f64,
    seeds: &Seeds,
    control: &RunControl,
) -> f64 {
    const MOST_PLAIN_ROUNDS: f64 = 4e9;
    let (mut wins, triggers) = (
        FeatureWins::default(),
        tally.feature.as_ref().map_or(0.0, |it| it.triggers as f64 / tally.rounds as f64),
    );
    let (mut rounds, mut plain) = ((caps / wanted).min(MOST_PLAIN_ROUNDS) / 64.0, tally.clone());
    for _ in 0..7 {
        let chance =
            cap_chance(rules, level, tally, &mut wins, (rounds * triggers) as u64, seeds, control)
                .map_or_else(
                    || {
                        let nonces = plain.rounds..plain.rounds.max(rounds as u64);
                        plain.merge(
                            &run(&[Job { nonces, ..seeds.job(rules, level, 0) }], control)[0],
                        );
                        plain.ended_by_max_win as f64 / plain.rounds as f64
                    },
                    |chance| chance.value,
                );
        if chance * rounds >= caps || rounds >= 0.99 * (caps / wanted).min(MOST_PLAIN_ROUNDS) {
            return chance;
        }
        rounds *= 2.0;
    }
    unreachable!("six doublings reach the most rounds")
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
    let exact_or = |sample: &Sample, exact: fn(&StripOdds) -> Option<f64>, sampled: f64| {
        sample.exact.as_ref().and_then(exact).unwrap_or(sampled)
    };
    let rate = |count: fn(&Tally) -> u64, exact| {
        mean(&|sample| {
            exact_or(sample, exact, count(&sample.tally) as f64 / sample.tally.rounds as f64)
        })
    };
    let sd_in_costs = |sample: &Sample| {
        exact_or(sample, |odds| odds.whole_sd, sd(&sample.tally) / cost(&sample.level))
    };
    let rtp = bonus_rtp + mean(&|sample| sample.rtp.rtp);
    let side = |end: usize| independent(&|sample| sample.rtp.ci95[end] - sample.rtp.rtp);
    // A hit rate's variance is at most a quarter. The SD and the trigger rate have a wider tolerance.
    let other_variances = longest(&[
        target.hit_rate.map_or(0.0, |_| 0.25),
        target.sd.map_or(0.0, |_| independent(&sd_in_costs).powi(2)),
        target.trigger_rate.map_or(0.0, |rate| 0.02 / rate),
        // A share has twice the tolerance, and the band with the big wins has most of the variance.
        target.shares[0].map_or(0.0, |_| independent(&sd_in_costs).powi(2) / 4.0),
    ]);
    let error = independent(&|sample| sample.rtp.standard_error);
    let rounds = samples.iter().map(|(_, sample)| sample.tally.rounds).min().unwrap_or(1) as f64;
    // A sample that has seen few wins understates its variance.
    let least_variance = match (
        samples.iter().all(|(_, sample)| sample.is_computed()),
        samples[0].1.exact.is_some(),
    ) {
        (true, _) => 0.0,
        // Changes to these strips are still compared on sampled rounds.
        (_, true) => independent(&sd_in_costs).powi(2),
        (_, false) => 0.25,
    };
    let mut figures = PerFigure::default();
    figures[RTP] = rtp;
    figures[HIT_RATE] = rate(Tally::hits, |odds| odds.whole_hit_rate);
    figures[SD] = mean(&|sample| sd_in_costs(sample).powi(2)).sqrt();
    figures[TRIGGER_RATE] = rate(
        |tally| tally.feature.as_ref().map_or(0, |feature| feature.triggers),
        |odds| Some(odds.paid_spin.trigger_probability),
    );
    figures[CAP] = mean(&|sample| sample.cap_rate);
    for (&band, figure) in target.shares.iter().flatten().zip(&mut figures[FIRST_SHARE..]) {
        *figure = mean(&|sample| sample.share_of(band));
    }
    Measurement {
        figures,
        buy: None,
        target,
        rtp_ci95: [rtp - side(0), rtp + side(1)],
        bonus_rtp,
        variance: longest(&[error * error * rounds, other_variances, least_variance]),
        error: error.max((other_variances / rounds).sqrt()),
        samples,
        client_seed,
    }
}
