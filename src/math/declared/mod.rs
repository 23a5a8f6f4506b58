//! The one RTP of a level that every report, band and check uses.
//!
//! What can be computed is computed, and only the rest is sampled. A sample says nothing about a
//! prize that it missed, so the interval's upper end allows for the largest prize of the rules.

mod by_feature;
mod largest_prize;
pub(crate) mod precision;
mod stored;

use std::cell::OnceCell;
use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::largest_prize::largest_prize;
pub(crate) use self::stored::StoredRtp;
use super::estimate::{Estimate, STAKE, Z95, cost, tolerance};
use super::exact::{Enumeration, FirstDropMoments, StripOdds};
use super::run::RunControl;
use super::tally::Tally;
use crate::game::rules::{Level, Role, Rules};

/// A level's return to player, as a fraction of what its rounds cost, without any journey's bonus.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DeclaredRtp {
    /// The estimate, which is unbiased. 0.96 means 96%.
    #[serde(rename = "declared_rtp")]
    pub rtp: f64,
    /// Its 95% interval. The upper end is the farther, since it allows for prizes that the sample missed.
    #[serde(rename = "declared_rtp_ci95")]
    pub ci95: [f64; 2],
    /// How it was found.
    #[serde(rename = "declared_rtp_method")]
    pub method: RtpMethod,
    #[serde(skip)]
    pub(crate) standard_error: f64,
    #[serde(skip)]
    parts: Parts,
}

/// How a declared RTP was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RtpMethod {
    /// Computed from the rules, with no sampling.
    Exact,
    /// The first drop is computed, and the rest of the round is the mean of plain rounds.
    ExactFirstDrop,
    /// The paid spin is computed from every stop, and the feature is the mean of plain rounds.
    ExactPaidSpin,
    /// The first drop is computed, and later steps come from importance sampling and splitting.
    ExactFirstDropAndImportanceSampling,
    /// Whole rounds come from importance sampling and splitting.
    ImportanceSampling,
    /// The paid spin and its triggers are the mean of plain rounds, and the feature is played alone.
    PaidSpinAndFeature,
    /// The mean of plain rounds.
    Sampled,
}

/// What a declared RTP is made of, in units of the level's cost.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Parts {
    exact: f64,
    /// The mean of the rest over `samples` independent samples.
    sampled: Estimate,
    samples: u64,
    /// The most that one sample, seen or missed, is taken to be worth.
    largest_sample: f64,
    /// No round returns more than this.
    cap: f64,
}

impl Parts {
    fn bounds(&self, z: f64) -> [f64; 2] {
        let Self { exact, sampled, samples, largest_sample, cap } = *self;
        let [low, high] = sampled.bounds(z, samples, largest_sample);
        [exact + low, (exact + high).min(cap).max(exact + sampled.value)]
    }
}

impl DeclaredRtp {
    fn new(method: RtpMethod, parts: Parts) -> Self {
        Self {
            rtp: parts.exact + parts.sampled.value,
            ci95: parts.bounds(Z95),
            method,
            standard_error: parts.sampled.standard_error,
            parts,
        }
    }

    pub(crate) fn exact(rtp: f64) -> Self {
        let sampled = Estimate { value: 0.0, standard_error: 0.0 };
        let parts = Parts { exact: rtp, sampled, samples: 1, largest_sample: 0.0, cap: rtp };
        Self::new(RtpMethod::Exact, parts)
    }

    /// From plain rounds, and whatever can be computed in a small part of their time.
    pub(crate) fn of_tally(rules: &Rules, level: &Level, tally: &Tally) -> Self {
        Estimator::new(rules, level).declare(tally)
    }

    /// The distance from the estimate to the farther end of its 95% interval.
    pub fn margin(&self) -> f64 {
        (self.ci95[1] - self.rtp).max(self.rtp - self.ci95[0])
    }

    /// The interval at `z` standard errors, for a decision that needs more confidence than 95%.
    pub(crate) fn bounds(&self, z: f64) -> [f64; 2] {
        self.parts.bounds(z)
    }

    /// Where the return of `rounds` live rounds should fall 19 times in 20: the regulator's tolerance,
    /// widened by this estimate's own interval. `sd` is in units of the cost.
    pub(crate) fn live_band(&self, sd: f64, rounds: u64) -> [f64; 2] {
        let [below, above] = self.ci95.map(|end| tolerance(sd, rounds).hypot(end - self.rtp));
        [(self.rtp - below).max(0.0), self.rtp + above]
    }

    /// This estimate, unless the other has a narrower interval.
    pub(crate) fn or_narrower(self, other: Option<Self>) -> Self {
        other.filter(|other| other.margin() < self.margin()).unwrap_or(self)
    }
}

impl fmt::Display for RtpMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Exact => "exact",
            Self::ExactFirstDrop => "exact first drop + sample",
            Self::ExactPaidSpin => "exact paid spin + sample",
            Self::ExactFirstDropAndImportanceSampling => "exact first drop + importance sampling",
            Self::ImportanceSampling => "importance sampling",
            Self::PaidSpinAndFeature => "paid spin + feature alone",
            Self::Sampled => "plain sample",
        })
    }
}

/// The 95% interval of a plain mean over a tally's rounds, in units of the cost.
pub(crate) fn ci95_of_pays(
    rules: &Rules,
    level: &Level,
    tally: &Tally,
    mean: Estimate,
) -> [f64; 2] {
    let [low, high] =
        mean.bounds(Z95, tally.rounds, largest_prize(rules, level, tally) / cost(level));
    [low, high.min(rules.max_pay().0 as f64 / STAKE / cost(level))]
}

/// About ten seconds of one core.
pub(crate) const AFFORDABLE_STOPS: u64 = 300_000_000;

/// A level with its exact parts worked out once, for declaring the RTP of several tallies.
pub(crate) struct Estimator<'a> {
    rules: &'a Rules,
    level: &'a Level,
    pub first_drop: Option<FirstDropMoments>,
    /// On a level with strips: the work of playing every stop, and its result once a tally has called for it.
    enumeration: Option<Enumeration<'a>>,
    every_stop: OnceCell<Option<StripOdds>>,
}

impl<'a> Estimator<'a> {
    pub fn new(rules: &'a Rules, level: &'a Level) -> Self {
        Self {
            rules,
            level,
            first_drop: FirstDropMoments::of(rules, level),
            enumeration: Enumeration::new(rules, level).ok(),
            every_stop: OnceCell::new(),
        }
    }

    /// The odds from every stop, if playing them takes a moment or a twentieth of the tally's time.
    fn every_stop(&self, tally: &Tally) -> Option<&StripOdds> {
        let affordable = (tally.rounds / 20).max(50_000);
        let enumeration = self.enumeration.as_ref().filter(|work| work.count() <= affordable)?;
        self.every_stop.get_or_init(|| enumeration.run(&RunControl::default())).as_ref()
    }

    /// The odds from every stop, if there are no more than `most_stops` and they give the whole RTP.
    pub fn exact_odds(&self, most_stops: u64, control: &RunControl) -> Option<StripOdds> {
        let enumeration = self
            .enumeration
            .as_ref()
            .filter(|work| work.count() <= most_stops && work.may_give_whole_rounds())?;
        enumeration.run(control).filter(|odds| odds.whole_rtp.is_some())
    }

    /// Whether nothing can pay after the first drop.
    fn ends_with_first_drop(&self) -> bool {
        let pays_at_the_end =
            self.level.counted_scatter().or(self.level.gem_with(Role::Multiplier));
        (self.rules.max_steps() == 1 || !self.level.cascades())
            && pays_at_the_end.is_none()
            && self.rules.feature_of(self.level).is_none()
    }

    pub fn declare(&self, tally: &Tally) -> DeclaredRtp {
        let cost = cost(self.level);
        let (method, exact, sampled) = match (self.first_drop, self.every_stop(tally)) {
            (_, Some(&StripOdds { whole_rtp: Some(rtp), .. })) => return DeclaredRtp::exact(rtp),
            (_, Some(odds)) => {
                (RtpMethod::ExactPaidSpin, odds.paid_spin.rtp, Estimate::free_spins(tally))
            }
            (Some(first), None) if self.ends_with_first_drop() => {
                return DeclaredRtp::exact(first.rtp / cost);
            }
            (Some(first), None) => {
                (RtpMethod::ExactFirstDrop, first.rtp / cost, Estimate::later_steps(tally))
            }
            (None, None) => (RtpMethod::Sampled, 0.0, Estimate::rtp(tally)),
        };
        let parts = Parts {
            exact,
            sampled: sampled.per(cost),
            samples: tally.rounds,
            largest_sample: largest_prize(self.rules, self.level, tally) / cost,
            cap: self.rules.max_pay().0 as f64 / STAKE / cost,
        };
        DeclaredRtp::new(method, parts)
    }
}

#[cfg(test)]
mod tests;
