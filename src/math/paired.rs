//! The difference in RTP between two levels that played the same rounds. Similar games win on the
//! same rounds, so their difference is known far better than either RTP.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::declared::RtpMethod;
use super::level::LevelFigures;
use super::tally::Tally;

/// The rounds are cut into this many batches, whose differences give the interval.
pub(crate) const BATCHES: u64 = 50;

/// What some rounds paid, in the parts that a declared RTP may compute rather than sample.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Batch {
    pub rounds: u64,
    whole: u128,
    first_drops: u128,
    free_spins: u128,
}

impl Batch {
    pub fn of(tally: &Tally) -> Self {
        let (whole, first_drops) = (tally.moments.pay, tally.moments.first);
        Self { rounds: tally.rounds, whole, first_drops, free_spins: tally.feature_pay() }
    }

    /// What a tally has gained since it stood at `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            rounds: self.rounds - earlier.rounds,
            whole: self.whole - earlier.whole,
            first_drops: self.first_drops - earlier.first_drops,
            free_spins: self.free_spins - earlier.free_spins,
        }
    }

    /// The pay that this method takes from plain rounds.
    pub fn sampled_pay(self, method: RtpMethod) -> u128 {
        match method {
            RtpMethod::Sampled => self.whole,
            RtpMethod::ExactFirstDrop => self.whole - self.first_drops,
            RtpMethod::ExactPaidSpin => self.free_spins,
            RtpMethod::Exact
            | RtpMethod::PaidSpinAndFeature
            | RtpMethod::ImportanceSampling
            | RtpMethod::ExactFirstDropAndImportanceSampling => 0,
        }
    }
}

/// A level's figures, and the batches that they come from.
pub(crate) type Batched<'a> = (&'a LevelFigures, &'a [Batch]);

/// Between two declared RTPs.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct PairedDifference {
    pub rtp_difference: f64,
    pub rtp_difference_ci95: [f64; 2],
}

impl PairedDifference {
    /// `level` less `baseline`.
    pub fn new(level: Batched<'_>, baseline: Batched<'_>) -> Self {
        let [ours, theirs] = [level, baseline].map(|(figures, batches)| {
            let (method, cost) = (figures.declared.method, figures.cost.0 as f64);
            let rtp = move |batch: &Batch| {
                batch.sampled_pay(method) as f64 / (batch.rounds as f64 * cost)
            };
            batches.iter().map(rtp)
        });
        let margin = student_margin(&ours.zip(theirs).map(|(a, b)| a - b).collect::<Vec<_>>());
        let rtp_difference = level.0.declared.rtp - baseline.0.declared.rtp;
        Self {
            rtp_difference,
            rtp_difference_ci95: [rtp_difference - margin, rtp_difference + margin],
        }
    }

    /// In percentage points, such as `+0.31 ±0.02`.
    pub fn in_points(&self) -> String {
        let margin = self.rtp_difference_ci95[1] - self.rtp_difference;
        format!("{:+.2} ±{:.2}", 100.0 * self.rtp_difference, 100.0 * margin)
    }
}

/// The half-width of Student's 95% interval for the mean of these values, or 0 for one value.
fn student_margin(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|each| (each - mean).powi(2)).sum();
    StudentsT::new(0.0, 1.0, count - 1.0)
        .map_or(0.0, |t| t.inverse_cdf(0.975) * (squares / (count * (count - 1.0))).sqrt())
}
