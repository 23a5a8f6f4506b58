//! Whole rounds from the odds of a paid spin and of a free spin, where free spins are independent.
//!
//! A Markov chain over the spins left gives the moments of a round's pay, with `max_spins` applied
//! exactly. It cannot apply the other two caps, so their effect is bounded instead, and a figure is
//! given only if that bound is too small to show in it.

use std::collections::BTreeMap;
use std::f64::consts::E;

use crate::input::limits::MAX_ROUND_RECORDS;

/// Half of the last printed digit of a return or a rate, and the same for a deviation.
const RATE_TOLERANCE: f64 = 5e-9;
const SD_TOLERANCE: f64 = 5e-7;

/// Everything that a spin can win.
pub(super) struct SpinDistribution {
    /// The chance of each pay, in hundredths of the stake, with each number of free spins.
    pub chances: BTreeMap<(u64, usize), f64>,
    pub most_groups: usize,
}

pub(super) struct Caps {
    pub max_pay: u64,
    pub max_spins: usize,
}

pub(super) struct WholeRounds {
    pub rtp: f64,
    pub sd: Option<f64>,
    pub hit_rate: f64,
}

/// Over some ways for a round to go, the sums of a weight, and of that times the pay and its square.
type Moments = [f64; 3];

/// `cost` is in hundredths of the stake. The error is why the figures must be sampled.
pub(super) fn whole_rounds(
    paid: &SpinDistribution,
    free: &SpinDistribution,
    Caps { max_pay, max_spins }: Caps,
    cost: f64,
) -> Result<WholeRounds, &'static str> {
    let chain = |max_spins, weight: &dyn Fn(f64) -> f64| {
        let [paid, free] = [paid, free].map(|spin| spin.moments_by_spins(cost, weight));
        round_moments(&paid, &free, max_spins)
    };
    let figures = |max_spins| {
        let [_, mean, square] = chain(max_spins, &|_| 1.0);
        [1.0 - chain(max_spins, &|pay| f64::from(pay == 0.0))[0], mean, square]
    };
    let [hit_rate, mean, square] = figures(max_spins);

    // So many free spins are played before a round can have too many groups.
    let sure_spins =
        MAX_ROUND_RECORDS.saturating_sub(paid.most_groups).div_ceil(free.most_groups.max(1));
    let fewer = figures(sure_spins.min(max_spins));
    let (mut mean_error, mut square_error) = (mean - fewer[1], square - fewer[2]);
    if mean_error.max(hit_rate - fewer[0]) > RATE_TOLERANCE {
        return Err("its free spins can reach the limit on a round's groups");
    }

    // Chernoff's bound: for every rate, an excess x is at most exp(rate × x) / (e × rate).
    let cap = max_pay as f64 / cost;
    let (mut excess, mut squares_excess) = (f64::INFINITY, f64::INFINITY);
    for rate in (0..30).map(|step| 1.25_f64.powi(step) / cap) {
        let [mut paid, free] =
            [paid, free].map(|spin| spin.moments_by_spins(cost, &|pay| (rate * pay).exp()));
        // A round without free spins was capped exactly.
        paid.remove(&0);
        let tail = round_moments(&paid, &free, max_spins)[0] * (-rate * cap).exp();
        excess = excess.min(tail / (E * rate));
        squares_excess =
            squares_excess.min(tail * (2.0 * cap / (E * rate) + (2.0 / (E * rate)).powi(2)));
    }
    (mean_error, square_error) = (mean_error + excess, square_error + squares_excess);
    if mean_error > RATE_TOLERANCE {
        return Err("`max_win` may cut its free spins by more than the last digit shown");
    }
    let sd = (square - mean * mean).max(0.0).sqrt();
    let variance_error = square_error + 2.0 * mean * mean_error;
    let sd_error = sd - (sd * sd - variance_error).max(0.0).sqrt();
    Ok(WholeRounds {
        rtp: mean,
        sd: (sd_error <= SD_TOLERANCE).then_some(sd),
        hit_rate: hit_rate.max(0.0),
    })
}

impl SpinDistribution {
    /// By the spins won. Each chance is multiplied by the `weight` of its pay, in units of the cost.
    fn moments_by_spins(&self, cost: f64, weight: &dyn Fn(f64) -> f64) -> BTreeMap<usize, Moments> {
        let mut by_spins = BTreeMap::new();
        for (&(pay, spins), chance) in &self.chances {
            let pay = pay as f64 / cost;
            let weight = chance * weight(pay);
            add(by_spins.entry(spins).or_default(), [weight, weight * pay, weight * pay * pay]);
        }
        by_spins
    }
}

fn round_moments(
    paid: &BTreeMap<usize, Moments>,
    free: &BTreeMap<usize, Moments>,
    max_spins: usize,
) -> Moments {
    // By the spins left to play. Those beyond `max_spins` never will be, and are not counted.
    let mut by_left = vec![Moments::default(); max_spins + 1];
    paid.iter().for_each(|(&won, &moments)| add(&mut by_left[won.min(max_spins)], moments));
    for allowed in (0..max_spins).rev() {
        let mut next = vec![Moments::default(); allowed + 1];
        next[0] = by_left[0];
        for (left, a) in by_left.iter().enumerate().skip(1).filter(|(_, moments)| moments[0] != 0.0)
        {
            for (won, b) in free {
                let of_sum = [
                    a[0] * b[0],
                    a[1] * b[0] + a[0] * b[1],
                    a[2] * b[0] + 2.0 * a[1] * b[1] + a[0] * b[2],
                ];
                add(&mut next[(left - 1 + won).min(allowed)], of_sum);
            }
        }
        by_left = next;
    }
    by_left[0]
}

fn add(sums: &mut Moments, terms: Moments) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}
