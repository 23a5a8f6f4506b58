//! Actual against designed return, for each game and level.
//!
//! Pays are far too skewed for the usual normal band: an honest operator leaves it upward too often,
//! and hardly ever downward. So the band comes from playing the audited stakes many times over.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Binomial, Distribution};
use rayon::prelude::*;
use serde::Serialize;

use super::design::{Design, Designs, Subject};
use super::observed::Observed;
use super::turnover::Turnover;
use crate::input::currency::Currency;
use crate::math::declared::{DeclaredRtp, largest_prize};
use crate::math::estimate::{Estimate, STAKE, cost, sd, tolerance};

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ReturnTest {
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<Currency>,
    pub rounds: u64,
    pub total_stake: u128,
    /// What the rounds cost, which differs from their stakes on an ante or a feature buy.
    pub total_cost: u128,
    /// Without bonuses, whose prizes are tested as draws.
    pub total_win: u128,
    /// The wins over the cost.
    pub rtp: f64,
    pub designed_rtp: f64,
    pub designed_rtp_ci95: [f64; 2],
    /// An honest return of these stakes falls outside this range only as a false alarm.
    pub honest_range: [f64; 2],
    /// 1.96 × SD / √rounds, for comparison.
    pub regulator_tolerance: f64,
    pub passed: bool,
}

pub(super) fn test(levels: &Designs<'_>, false_alarm: f64) -> Vec<ReturnTest> {
    let played =
        levels.values().flat_map(|level| level.0.turnovers.iter().map(move |money| (level, money)));
    let each_side = false_alarm / (2 * played.clone().count()) as f64;
    let test = |((observed, design), (currency, turnover)): (
        &(&Observed, Design),
        (&Option<Currency>, _),
    )| ReturnTest {
        currency: currency.clone(),
        ..test_level(observed, turnover, design, each_side)
    };
    played.map(test).collect()
}

fn test_level(
    observed: &Observed,
    turnover: &Turnover,
    design: &Design,
    each_side: f64,
) -> ReturnTest {
    let (level, tally) = (observed.level(), &design.tally);
    let (rounds, sampled_rtp) = (turnover.rounds(), Estimate::rtp(tally).value / cost(level));
    let declared = DeclaredRtp::of_tally(&observed.rules, level, tally);
    let replays = replays(turnover, design, (15.0 / each_side) as u64);
    let outside = (each_side * replays.len() as f64) as usize;
    // The replays draw from a sample of the design, which has an error of its own.
    let widening = (1.0 + rounds as f64 / tally.rounds as f64).sqrt();
    let [low, high] = [replays[outside], replays[replays.len() - 1 - outside]]
        .map(|end| sampled_rtp + (end - sampled_rtp) * widening);
    // That sample may lack rare prizes that the declared RTP knows of. The last term covers binned pays.
    let (shift, binning) = (declared.rtp - sampled_rtp, 0.05 / (rounds as f64).sqrt());
    // A simulation that was cut short may lack a prize that the greatest stake won.
    let stakes = turnover.classes.values().map(|&(rounds, staked)| staked as f64 / rounds as f64);
    let unseen = f64::from(design.is_cut_short)
        * stakes.fold(0.0, f64::max)
        * largest_prize(&observed.rules, level, tally);
    let honest_range = [
        ((low + shift.min(0.0)) * (1.0 - binning)).max(0.0),
        (high + shift.max(0.0) + unseen / turnover.cost as f64) * (1.0 + binning),
    ];
    let rtp = turnover.won as f64 / turnover.cost as f64;
    ReturnTest {
        subject: design.subject.clone(),
        currency: None,
        rounds,
        total_stake: turnover.total_stake(),
        total_cost: turnover.cost,
        total_win: turnover.won,
        rtp,
        designed_rtp: design.quoted.unwrap_or(declared).rtp,
        designed_rtp_ci95: design.quoted.unwrap_or(declared).ci95,
        honest_range,
        regulator_tolerance: tolerance(sd(tally) / cost(level), rounds),
        passed: (honest_range[0]..=honest_range[1]).contains(&rtp),
    }
}

/// The designed pays in bins a tenth wide, greatest first: each bin's rounds and mean pay in stakes.
fn bins(design: &Design) -> Vec<(u64, f64)> {
    let pays = &design.tally.pays;
    let mut bins: Vec<(f64, u64, f64)> = Vec::new();
    for recorded in pays.iter_recorded() {
        let (pay, count) = (
            pays.median_equivalent(recorded.value_iterated_to()) as f64 / STAKE,
            recorded.count_at_value(),
        );
        match bins.last_mut().filter(|(floor, ..)| pay < 1.1 * floor) {
            Some((_, rounds, sum)) => {
                (*rounds, *sum) = (*rounds + count, *sum + pay * count as f64)
            }
            None => bins.push((pay, count, pay * count as f64)),
        }
    }
    bins.into_iter().rev().map(|(_, rounds, sum)| (rounds, sum / rounds as f64)).collect()
}

/// The returns, in rising order, of playing these stakes `count` times over.
fn replays(turnover: &Turnover, design: &Design, count: u64) -> Vec<f64> {
    let bins = bins(design);
    let replay = |number| {
        let mut random = ChaCha8Rng::seed_from_u64(number);
        let won = turnover.classes.values().map(|&(rounds, staked)| {
            // A multinomial draw, as one binomial for each bin from the rounds that are left.
            let (mut left, mut designed_left, mut pay) = (rounds, design.tally.rounds, 0.0);
            for &(in_bin, mean) in &bins {
                let drawn = Binomial::new(left, in_bin as f64 / designed_left as f64)
                    .map_or(0, |binomial| binomial.sample(&mut random));
                (left, designed_left, pay) =
                    (left - drawn, designed_left - in_bin, pay + drawn as f64 * mean);
            }
            pay * staked as f64 / rounds as f64
        });
        won.sum::<f64>() / turnover.cost as f64
    };
    let mut returns: Vec<_> = (0..count).into_par_iter().map(replay).collect();
    returns.sort_by(f64::total_cmp);
    returns
}
