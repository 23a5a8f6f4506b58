//! A mean with its uncertainty.

use crate::game::rules::{Level, Pay};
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
    /// The plain mean of a level's rounds, in stakes.
    pub fn rtp(tally: &Tally) -> Self {
        Self::of_pays(tally.rounds, tally.moments.pay, tally.moments.pay_squared)
    }

    /// The mean of some pays, in stakes.
    pub fn of_pays(count: u64, sum: u128, sum_of_squares: u128) -> Self {
        let standard_error = (variance(count, sum, sum_of_squares) / count as f64).sqrt() / STAKE;
        Self { value: sum as f64 / count as f64 / STAKE, standard_error }
    }

    /// The mean of what rounds paid after their first drop, in stakes.
    pub fn later_steps(tally: &Tally) -> Self {
        let moments = tally.moments;
        let squares = moments.pay_squared + moments.first_squared - 2 * moments.first_times_pay;
        Self::of_pays(tally.rounds, moments.pay - moments.first, squares)
    }

    /// The mean of what rounds won in free spins, in stakes.
    pub fn free_spins(tally: &Tally) -> Self {
        let (pay, squares) =
            tally.feature.as_ref().map_or((0, 0), |counts| (counts.pay, counts.pay_squared));
        Self::of_pays(tally.rounds, pay, squares)
    }

    /// The same mean in a larger unit.
    pub fn per(self, unit: f64) -> Self {
        Self { value: self.value / unit, standard_error: self.standard_error / unit }
    }

    /// A score interval, like Wilson's, for the mean of `count` samples between 0 and `largest`.
    ///
    /// The upper end is the highest mean that would still lie within `z` standard errors of this one
    /// if the whole difference came from samples of `largest` that were missed. The lower end allows
    /// likewise for missed samples of 0. With many samples it becomes the normal interval.
    pub fn bounds(self, z: f64, count: u64, largest: f64) -> [f64; 2] {
        let distance = |missed: f64| {
            let shift = z * z * missed / count as f64 / 2.0;
            shift + shift.hypot(z * self.standard_error)
        };
        [(self.value - distance(self.value)).max(0.0), self.value + distance(largest)]
    }

    pub fn margin(self) -> f64 {
        Z95 * self.standard_error
    }

    pub fn ci95(self) -> [f64; 2] {
        [self.value - self.margin(), self.value + self.margin()]
    }
}

/// The price of a round, in stakes.
pub(crate) fn cost(level: &Level) -> f64 {
    level.cost().0 as f64 / STAKE
}

/// The 95% interval of a share of `count` trials. Unlike the normal one, it stays sensible near 0 and 1.
pub(crate) fn wilson_interval(share: f64, count: u64) -> [f64; 2] {
    let pull = Z95 * Z95 / count as f64;
    let spread = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
    [-spread, spread].map(|spread| ((share + pull / 2.0 + spread) / (1.0 + pull)).clamp(0.0, 1.0))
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
    fn a_prize_never_seen_may_still_be_won_about_four_times_in_as_many_samples() {
        let nothing = Estimate { value: 0.0, standard_error: 0.0 };
        let [low, high] = nothing.bounds(Z95, 1000, 500.0);
        assert!(low == 0.0 && (high / 0.5 - 3.8415).abs() < 1e-4);
    }

    #[test]
    fn the_variance_survives_a_large_mean() {
        let values = [1, 2, 3, 4].map(|small| 100_000_000_000 + small);
        let squares = values.iter().map(|value| value * value).sum();
        assert!((variance(4, values.iter().sum(), squares) - 5.0 / 3.0).abs() < 1e-12);
    }
}
