//! A mean with its uncertainty.

use crate::rules::Pay;
use crate::tally::Tally;

/// The half-width of a 95% normal interval, in standard errors.
pub(crate) const Z95: f64 = 1.959_963_984_540_054;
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
        let rounds = tally.rounds as f64;
        Self {
            value: tally.moments.pay as f64 / rounds / STAKE,
            standard_error: sd(tally) / rounds.sqrt(),
        }
    }

    pub fn margin(self) -> f64 {
        Z95 * self.standard_error
    }

    pub fn ci95(self) -> [f64; 2] {
        [self.value - self.margin(), self.value + self.margin()]
    }
}

/// The sample deviation of a round's pay, in stakes.
pub(crate) fn sd(tally: &Tally) -> f64 {
    variance(tally.rounds, tally.moments.pay, tally.moments.pay_squared).sqrt() / STAKE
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
    fn the_variance_survives_a_large_mean() {
        let values = [1, 2, 3, 4].map(|small| 100_000_000_000 + small);
        let squares = values.iter().map(|value| value * value).sum();
        assert!((variance(4, values.iter().sum(), squares) - 5.0 / 3.0).abs() < 1e-12);
    }
}
