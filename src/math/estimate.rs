//! A mean with its uncertainty.

use super::exact::Quick;
use crate::game::rules::{Level, Pay, Rules};
use crate::math::tally::Tally;

/// The half-width of a 95% normal interval, in standard errors.
pub(crate) const Z95: f64 = 1.959_963_984_540_054;
/// The same for 90%, at which a PAR sheet gives its volatility index.
pub(crate) const Z90: f64 = 1.644_853_626_951_472_6;
/// Hundredths in a stake.
pub(crate) const STAKE: f64 = Pay::STAKE.0 as f64;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub standard_error: f64,
}

impl Estimate {
    /// A level's return to player, as the plain mean of its rounds.
    pub fn rtp(tally: &Tally) -> Self {
        Self::of_pays(tally.rounds, tally.moments.pay, tally.moments.pay_squared)
    }

    /// The mean of some pays, in stakes.
    pub fn of_pays(count: u64, sum: u128, sum_of_squares: u128) -> Self {
        let standard_error = (variance(count, sum, sum_of_squares) / count as f64).sqrt() / STAKE;
        Self { value: sum as f64 / count as f64 / STAKE, standard_error }
    }

    /// The same with each round's first drop replaced by its exact mean, which takes out its variance.
    pub fn rtp_given_first_drop(tally: &Tally, first_drop_rtp: f64) -> Self {
        let moments = tally.moments;
        let squares = moments.pay_squared + moments.first_squared - 2 * moments.first_times_pay;
        let later = Self::of_pays(tally.rounds, moments.pay - moments.first, squares);
        Self { value: first_drop_rtp + later.value, ..later }
    }

    /// The tighter estimate, on a level whose first drop has an exact return.
    pub fn tighter_rtp(rules: &Rules, level: &Level, tally: &Tally) -> Option<Self> {
        Some(Self::rtp_given_first_drop(tally, Quick::of(rules, level)?.rtp))
    }

    pub fn margin(self) -> f64 {
        Z95 * self.standard_error
    }

    pub fn ci95(self) -> [f64; 2] {
        [self.value - self.margin(), self.value + self.margin()]
    }
}

pub(crate) fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

/// The sample deviation of a round's pay, in stakes.
pub(crate) fn sd(tally: &Tally) -> f64 {
    variance(tally.rounds, tally.moments.pay, tally.moments.pay_squared).sqrt() / STAKE
}

/// How far a live return may stray, by the formula of the UK Gambling Commission's guidance.
pub(crate) fn tolerance(sd: f64, rounds: u64) -> f64 {
    1.96 * sd / (rounds as f64).sqrt()
}

/// The sample variance of whole numbers, or 0 for a single one.
pub(crate) fn variance(count: u64, sum: u128, sum_of_squares: u128) -> f64 {
    if count < 2 {
        return 0.0;
    }
    // Centring on the whole part of the mean is exact, so no digits cancel in the floats.
    let (whole_mean, rest) = (sum / u128::from(count), sum % u128::from(count));
    let centred = sum_of_squares.saturating_sub(whole_mean * (sum + rest)) as f64;
    (centred - (rest as f64).powi(2) / count as f64).max(0.0) / (count - 1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tolerances_match_the_regulators_example() {
        let shown = [100_000, 500_000, 1_000_000]
            .map(|rounds| format!("{:.4}", 100.0 * tolerance(5.6, rounds)));
        assert_eq!(shown, ["3.4709", "1.5522", "1.0976"]);
    }

    #[test]
    fn the_variance_survives_a_large_mean() {
        let values = [1, 2, 3, 4].map(|small| 100_000_000_000 + small);
        let squares = values.iter().map(|value| value * value).sum();
        assert!((variance(4, values.iter().sum(), squares) - 5.0 / 3.0).abs() < 1e-12);
    }
}
