//! The figures that tuning aims at, and how near is near enough.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::game::round::Policy;
use crate::input::text::thousands;
use crate::math::estimate::percent;

pub(crate) const MOST_BANDS: usize = 10;

/// A number for each figure, by the indexes below.
pub(super) type PerFigure = [f64; FIRST_SHARE + MOST_BANDS];
pub(super) const RTP: usize = 0;
pub(super) const HIT_RATE: usize = 1;
pub(super) const SD: usize = 2;
pub(super) const TRIGGER_RATE: usize = 3;
/// The chance that a round reaches the cap. Its target is a least value.
pub(super) const CAP: usize = 4;
/// The RTP of a feature buy that is tuned along with the level.
pub(super) const BUY_RTP: usize = 5;
pub(super) const FIRST_SHARE: usize = 6;

/// The cap's chance is aimed this far above its target, and must be measured half as far above it,
/// which is two standard errors of the confirming run.
const CAP_LEAD: f64 = 0.32;

/// The share of the RTP from the rounds that pay at least `from` stakes, and less than `below`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) struct Band {
    pub from: f64,
    pub below: Option<f64>,
    pub share: f64,
}

/// What to reach. Rates are fractions, and the RTP includes the bonus that drills earn.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Target {
    pub rtp: f64,
    pub hit_rate: Option<f64>,
    /// In units of the cost.
    pub sd: Option<f64>,
    /// The share of rounds that win free spins.
    pub trigger_rate: Option<f64>,
    /// The least share of rounds that reach the cap.
    pub cap_rate: Option<f64>,
    #[serde(serialize_with = "listed")]
    pub shares: [Option<Band>; MOST_BANDS],
    /// How far the confirming run may land from the RTP and the hit rate, and half as far as from a
    /// share. The SD and the trigger rate rest on rare rounds, and may be off by ten times this share of themselves.
    pub tolerance: f64,
    /// How levels with moves are played.
    #[serde(skip)]
    pub policy: Policy,
    #[serde(skip)]
    pub has_buy: bool,
}

fn listed<S: Serializer>(bands: &[Option<Band>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(bands.iter().flatten())
}

impl Band {
    pub fn holds(self, stakes: f64) -> bool {
        stakes >= self.from && self.below.is_none_or(|below| stakes < below)
    }
}

impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.below {
            Some(below) => write!(f, "{}× to under {below}×", self.from),
            None => write!(f, "{}× and more", self.from),
        }
    }
}

impl Target {
    pub(super) fn rtp_alone(self) -> Self {
        Self {
            hit_rate: None,
            sd: None,
            trigger_rate: None,
            cap_rate: None,
            shares: [None; _],
            has_buy: false,
            ..self
        }
    }

    /// Whether it asks for a shape of the wins, which gems' weights alone seldom give.
    pub fn has_shape(self) -> bool {
        self.cap_rate.is_some() || self.shares[0].is_some()
    }

    /// The index and the value of each figure that has a target.
    pub(super) fn wanted(self) -> impl Iterator<Item = (usize, f64)> {
        let all = [
            Some(self.rtp),
            self.hit_rate,
            self.sd,
            self.trigger_rate,
            self.cap_rate,
            self.has_buy.then_some(self.rtp),
        ];
        let all = all.into_iter().chain(self.shares.map(|band| band.map(|band| band.share)));
        all.enumerate().filter_map(|(figure, wanted)| Some((figure, wanted?)))
    }

    /// Each of those figures, the value to aim at, and how far from it a measurement may be.
    pub(super) fn aims(self) -> impl Iterator<Item = (usize, f64, f64)> {
        self.wanted().map(move |(figure, wanted)| match figure {
            CAP => (figure, (1.0 + CAP_LEAD) * wanted, CAP_LEAD / 2.0 * wanted),
            SD | TRIGGER_RATE => (figure, wanted, 10.0 * wanted * self.tolerance),
            FIRST_SHARE.. => (figure, wanted, 2.0 * self.tolerance),
            _ => (figure, wanted, self.tolerance),
        })
    }

    /// The logarithm of each aim over what was measured, and 0 where there is no target.
    pub(super) fn misses(self, measured: PerFigure) -> PerFigure {
        let mut misses = PerFigure::default();
        for (figure, aim, _) in self.aims() {
            // A rare figure may not have been seen at all.
            misses[figure] =
                (aim / measured[figure].max(aim / if figure < CAP { 1e9 } else { 20.0 })).ln();
        }
        misses
    }

    /// How far each figure is below its aim, in units of what the tolerance allows it.
    pub(super) fn shortfalls(self, measured: PerFigure) -> PerFigure {
        let mut shortfalls = PerFigure::default();
        self.aims().for_each(|(figure, aim, allowed)| {
            shortfalls[figure] = (aim - measured[figure]) / allowed
        });
        shortfalls[CAP] = shortfalls[CAP].max(0.0);
        shortfalls
    }

    /// The worst of the shortfalls. Up to 1, the target is met.
    pub(super) fn distance(self, measured: PerFigure) -> f64 {
        longest(&self.shortfalls(measured))
    }

    pub(super) fn name(self, figure: usize) -> String {
        match figure.checked_sub(FIRST_SHARE).and_then(|band| self.shares[band]) {
            Some(band) => format!("a share for {band}"),
            None => ["an RTP", "a hit rate", "an SD", "a trigger rate", "cap odds", "a buy's RTP"]
                [figure]
                .into(),
        }
    }

    /// Names each figure that has a target, with the text that `value` gives for its index.
    pub(super) fn list(self, value: impl Fn(usize) -> String) -> String {
        joined(
            self.wanted()
                .map(|(figure, _)| format!("{} {}", self.name(figure), value(figure)))
                .collect(),
        )
    }

    /// Such as `an RTP of 96.00% and an SD of 5.00`.
    pub fn in_words(self) -> String {
        let mut values = PerFigure::default();
        self.wanted().for_each(|(figure, wanted)| values[figure] = wanted);
        self.found(values)
    }

    /// The same for what was measured.
    pub(super) fn found(self, figures: PerFigure) -> String {
        self.list(|figure| format!("of {}", shown(figure, figures[figure])))
    }
}

pub(super) fn is_rtp(figure: usize) -> bool {
    [RTP, BUY_RTP].contains(&figure)
}

/// Such as `a, b and c`.
pub(super) fn joined(mut parts: Vec<String>) -> String {
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) }
}

/// A value of the figure with this index, as people write it.
pub(super) fn shown(figure: usize, value: f64) -> String {
    match figure {
        SD => format!("{value:.2}"),
        TRIGGER_RATE if value > 0.0 => format!("1 in {:.1}", value.recip()),
        CAP if value > 0.0 => format!(
            "1 in {}",
            thousands(format!("{:.2e}", value.recip()).parse().unwrap_or(f64::MAX) as u64)
        ),
        _ => percent(value),
    }
}

/// The largest magnitude among some numbers.
pub(super) fn longest(numbers: &[f64]) -> f64 {
    numbers.iter().fold(0.0, |longest, number| number.abs().max(longest))
}
