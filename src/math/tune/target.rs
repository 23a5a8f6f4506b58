//! The figures that tuning aims at, and how near is near enough.

use serde::Serialize;

use crate::game::round::Policy;
use crate::math::estimate::percent;

/// A number for each of the RTP, the hit rate, the standard deviation and the trigger rate.
pub(super) type PerFigure = [f64; 4];

pub(super) const RTP: usize = 0;
pub(super) const SD: usize = 2;
pub(super) const TRIGGER_RATE: usize = 3;

/// What to reach. Rates are fractions, and the RTP includes the bonus that drills earn.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Target {
    pub rtp: f64,
    pub hit_rate: Option<f64>,
    /// In units of the cost.
    pub sd: Option<f64>,
    /// The share of rounds that win free spins.
    pub trigger_rate: Option<f64>,
    /// How far the confirming run may land from the RTP and the hit rate. The other two figures
    /// rest on rare rounds, and may be off by ten times this share of themselves.
    pub tolerance: f64,
    /// How levels with moves are played.
    #[serde(skip)]
    pub policy: Policy,
}

impl Target {
    pub(super) fn rtp_alone(self) -> Self {
        Self { hit_rate: None, sd: None, trigger_rate: None, ..self }
    }

    /// The index and the value of each figure that has a target.
    pub(super) fn wanted(self) -> impl Iterator<Item = (usize, f64)> {
        let all = [Some(self.rtp), self.hit_rate, self.sd, self.trigger_rate];
        all.into_iter().enumerate().filter_map(|(figure, wanted)| Some((figure, wanted?)))
    }

    /// The logarithm of each target over what was measured, and 0 where there is no target.
    pub(super) fn misses(self, measured: PerFigure) -> PerFigure {
        let mut misses = [0.0; 4];
        for (figure, wanted) in self.wanted() {
            misses[figure] = (wanted / measured[figure].max(1e-9)).ln();
        }
        misses
    }

    /// How far each figure is below its target, in units of what the tolerance allows it.
    pub(super) fn shortfalls(self, measured: PerFigure) -> PerFigure {
        let mut shortfalls = [0.0; 4];
        for (figure, wanted) in self.wanted() {
            let scale = if matches!(figure, SD | TRIGGER_RATE) { 10.0 * wanted } else { 1.0 };
            shortfalls[figure] = (wanted - measured[figure]) / (scale * self.tolerance);
        }
        shortfalls
    }

    /// The worst of the shortfalls. Up to 1, the target is met.
    pub(super) fn distance(self, measured: PerFigure) -> f64 {
        longest(&self.shortfalls(measured))
    }

    /// Names each figure that has a target, with the text that `value` gives for its index.
    pub(super) fn list(self, value: impl Fn(usize) -> String) -> String {
        const NAMES: [&str; 4] = ["an RTP", "a hit rate", "an SD", "a trigger rate"];
        let parts = self.wanted().map(|(figure, _)| format!("{} {}", NAMES[figure], value(figure)));
        parts.collect::<Vec<_>>().join(" and ")
    }

    /// Such as `an RTP of 96.00% and an SD of 5.00`.
    pub fn in_words(self) -> String {
        let mut values = [0.0; 4];
        self.wanted().for_each(|(figure, wanted)| values[figure] = wanted);
        self.found(values)
    }

    /// The same for what was measured.
    pub(super) fn found(self, figures: PerFigure) -> String {
        self.list(|figure| format!("of {}", shown(figure, figures[figure])))
    }
}

/// A value of the figure with this index, as people write it.
pub(super) fn shown(figure: usize, value: f64) -> String {
    match figure {
        SD => format!("{value:.2}"),
        TRIGGER_RATE if value > 0.0 => format!("1 in {:.1}", value.recip()),
        _ => percent(value),
    }
}

/// The largest magnitude among some numbers.
pub(super) fn longest(numbers: &[f64]) -> f64 {
    numbers.iter().fold(0.0, |longest, number| number.abs().max(longest))
}
