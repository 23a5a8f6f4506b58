//! Measures proposed rules: quickly for the search, and as declared for the confirmation.

use std::rc::Rc;

use super::error::TuneError;
use super::measurement::{LEAST_ROUNDS, Measurement, Sample, combine};
use super::scope::Scope;
use super::target::{BUY_RTP, PerFigure, RTP, Target, joined, longest, shown};
use crate::game::rules::{Level, Rules};
use crate::math::declared::{AFFORDABLE_STOPS, DeclaredRtp, Estimator, RtpMethod};
use crate::math::estimate::{Estimate, Z95, cost};
use crate::math::feature_alone::{FeatureWins, cap_chance, head_start};
use crate::math::journey::Journey;
use crate::math::run::{Job, RunControl, Seeds, run};
use crate::math::tally::Tally;

/// The rounds of a level that is not being tuned, of which only the drills matter.
const OTHER_LEVELS_ROUNDS: u64 = 200_000;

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

    /// A measurement that does not count as a try, and lacks the cap's odds, which take the longest.
    pub fn glance(&self, rules: &Rules, rounds: u64, seed: &str) -> Result<Measurement, TuneError> {
        let mut probe =
            Probe::new(self.scope, Target { cap_rate: None, ..self.target }, self.control);
        probe.nearest.clone_from(&self.nearest);
        probe.measure_unseen(rules, Length::Rounds(rounds), seed)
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
        let decides =
            matches!(length, Length::Margin { margin, .. } if margin < self.target.tolerance);
        let caps = if decides { 200.0 } else { 25.0 };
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
    // The feature alone errs low, which is the safe side of a least chance.
    let is_in_feature = head_start(rules, tally) <= 0.15;
    for _ in 0..7 {
        let features = (rounds * triggers) as u64;
        let alone = is_in_feature
            .then(|| cap_chance(rules, level, tally, &mut wins, features, seeds, control));
        let chance = alone.flatten().map(|chance| chance.value).unwrap_or_else(|| {
            let nonces = plain.rounds..plain.rounds.max(rounds as u64);
            plain.merge(&run(&[Job { nonces, ..seeds.job(rules, level, 0) }], control)[0]);
            plain.ended_by_max_win as f64 / plain.rounds as f64
        });
        let seen = chance * rounds;
        let is_plainly_enough = seen - 2.5 * seen.sqrt() > wanted * rounds;
        if seen >= caps
            || is_plainly_enough
            || rounds >= 0.99 * (caps / wanted).min(MOST_PLAIN_ROUNDS)
        {
            return chance;
        }
        rounds *= 2.0;
    }
    unreachable!("six doublings reach the most rounds")
}
