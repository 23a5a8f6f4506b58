//! The running sums from which a weighted mean and its standard error follow.

use crate::math::estimate::Estimate;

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

    pub fn mean(&self, samples: u64) -> Estimate {
        let samples = samples.max(1) as f64;
        Estimate {
            value: self.sum / samples,
            standard_error: (self.squares - self.sum * self.sum / samples).max(0.0).sqrt()
                / samples,
        }
    }
}
