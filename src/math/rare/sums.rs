//! The running sums from which a weighted mean and its standard error follow.

use crate::math::estimate::Estimate;

/// An interval wider than this, relative to its estimate, rests on too few rounds to mean anything.
pub(super) const WIDEST_USEFUL: f64 = 0.6;

pub(super) fn is_useful(estimate: Estimate) -> bool {
    estimate.margin() < WIDEST_USEFUL * estimate.value
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums {
    /// The total of the sample that is being played.
    pub current: f64,
    sum: f64,
    squares: f64,
    pub largest: f64,
}

impl Sums {
    pub fn end_sample(&mut self) {
        let total = std::mem::take(&mut self.current);
        self.sum += total;
        self.squares += total * total;
        self.largest = self.largest.max(total);
    }

    pub fn merge(&mut self, other: &Self) {
        self.sum += other.sum;
        self.squares += other.squares;
        self.largest = self.largest.max(other.largest);
    }

    /// How far the mean would move if four more samples had been as heavy as the heaviest. Weights are
    /// heavy-tailed, so a short run's own spread understates its error. Two samples are too few
    /// for large boards, such as that of `hotspots`.
    pub fn allowance(&self, samples: u64) -> f64 {
        4.0 * self.largest / samples.max(1) as f64
    }

    /// The mean, with that allowance in its error.
    pub fn cautious_mean(&self, samples: u64) -> Estimate {
        let Estimate { value, standard_error } = self.mean(samples);
        Estimate { value, standard_error: standard_error.hypot(self.allowance(samples)) }
    }

    pub fn mean(&self, samples: u64) -> Estimate {
        let samples = samples.max(1) as f64;
        Estimate {
            value: self.sum / samples,
            standard_error: (self.squares - self.sum * self.sum / samples).max(0.0).sqrt()
                / samples,
        }
    }
}
