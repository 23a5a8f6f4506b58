//! Changes weights as little as possible to reach a target return, and a target hit rate.
//!
//! "Little" is the least Kullback-Leibler divergence of the new chances from the old. The return is
//! U-shaped in the weights, so a target has many solutions, and distant ones feel like other games.
//! The search (`search`) measures real rounds (`probe`), and the result is confirmed on fresh seeds.

mod probe;
mod search;

use serde::Serialize;

use self::probe::Probe;
use super::estimate::{Z95, percent};
use crate::game::board::Gem;
use crate::game::rules::Rules;
use crate::math::run::Watch;

/// What to reach. Returns and rates are fractions, and a return includes the bonus that drills earn.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Target {
    pub rtp: f64,
    pub hit_rate: Option<f64>,
    /// How far from each target the confirming run may land.
    pub tolerance: f64,
    /// How levels with moves are played.
    pub policy: crate::game::round::Policy,
}

/// The levels that are tuned together, with the gems that may change on each. Several levels are
/// judged as a journey.
pub(crate) type Freedom = Vec<(u8, Vec<Gem>)>;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Tuned {
    /// Absent for a whole journey.
    pub level: Option<u8>,
    pub before: Measured,
    #[serde(flatten)]
    pub after: Measured,
    /// In nats a draw, summed over the levels.
    pub kl_divergence: f64,
    #[serde(skip)]
    pub rules: Rules,
    /// For each level, the factor by which each free gem's weight was scaled.
    #[serde(skip)]
    pub factors: Vec<(u8, Vec<(Gem, f64)>)>,
}

/// A run of the plain simulator under the default server seed.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Measured {
    pub rtp: f64,
    pub rtp_ci95: [f64; 2],
    /// The bonus's part of `rtp`.
    pub bonus_rtp: f64,
    pub sd: f64,
    pub hit_rate: f64,
    pub rounds: u64,
    pub client_seed: String,
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum TuneError {
    #[error(
        "no weights were found for the target. Those tried gave an RTP from {} to {} and a hit rate from {} to {}; \
         the nearest gave {} with a hit rate of {}. Choose a target within that, hold fewer gems, or change the pays",
        percent(.rtps[0]), percent(.rtps[1]), percent(.hit_rates[0]), percent(.hit_rates[1]), percent(.nearest[0]), percent(.nearest[1])
    )]
    Unreachable { rtps: [f64; 2], hit_rates: [f64; 2], nearest: [f64; 2] },
    #[error("fewer than two gems are free to change; hold fewer gems, or add some")]
    NothingToChange,
    #[error(
        "a level's rounds brought no drill, so the bonus that they earn is unknown; raise the drill's weight"
    )]
    NoJourney,
    #[error("interrupted; nothing was written")]
    Interrupted,
}

pub(crate) fn tune(
    rules: &Rules,
    freedom: &Freedom,
    target: Target,
    watch: &Watch,
) -> Result<Tuned, TuneError> {
    if freedom.iter().all(|(_, gems)| gems.len() < 2) {
        return Err(TuneError::NothingToChange);
    }
    let mut probe = Probe::new(rules, freedom, target, watch);
    let origin = vec![0.0; probe.dimensions()];
    let rounds = probe
        .read(&origin, probe::LEAST_ROUNDS * 10, "size")?
        .rounds_for_plain(0.003 * target.rtp.max(1.0));
    let before = probe.read_plainly(&origin, rounds.min(20_000_000), "before")?;
    let (mut point, slopes) = search::nearest_solution(&mut probe, target)?;

    // A miss is bad luck, about one time in fifty, and is followed by a longer correction.
    for attempt in 1..=3 {
        let last = search::polish(&mut probe, target, &mut point, &slopes, attempt)?;
        let rounds = last.rounds_for_plain(0.7 * target.tolerance / Z95);
        let after = probe.read_plainly(&point, rounds, &format!("confirm-{attempt}"))?;
        let misses =
            [after.rtp - target.rtp, target.hit_rate.map_or(0.0, |rate| after.hit_rate - rate)];
        if misses.iter().all(|miss| miss.abs() <= target.tolerance) {
            return Ok(Tuned {
                level: (freedom.len() == 1).then(|| freedom[0].0),
                before,
                after,
                kl_divergence: probe.divergence(&point),
                rules: probe.rules_at(&point),
                factors: probe.factors(&point),
            });
        }
    }
    Err(probe.unreachable())
}
