//! Changes a game's weights, strips or pays as little as possible to reach a target.
//!
//! `scope` says what may change. A `Tuner` for weights, strips or pays proposes rules, `probe`
//! measures them on real rounds, and the result is confirmed on seeds that the search never saw.

mod nearest;
mod pays;
mod probe;
pub(crate) mod scope;
mod search;
mod strips;
mod target;
pub(crate) mod weights;

use serde::Serialize;

use self::probe::{LEAST_ROUNDS, Probe, Reading};
use self::scope::{Method, Scope};
pub(crate) use self::strips::ChangedStop;
pub(crate) use self::target::Target;
use self::target::{PerFigure, RTP, shown};
use super::estimate::percent;
use crate::game::rules::Rules;
use crate::math::run::RunControl;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Tuned {
    /// Absent for a whole journey.
    pub level: Option<u8>,
    pub target: Target,
    pub before: Measured,
    #[serde(flatten)]
    pub after: Measured,
    /// How far the gems' chances moved, in nats a draw, summed over the levels and features.
    pub kl_divergence: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_stops: Vec<ChangedStop>,
    #[serde(skip)]
    pub rules: Rules,
}

/// A game's figures under the default server seed. The RTP is the declared one, plus any bonus.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Measured {
    pub rtp: f64,
    pub rtp_ci95: [f64; 2],
    /// The bonus's part of `rtp`.
    pub bonus_rtp: f64,
    pub sd: f64,
    pub hit_rate: f64,
    /// The share of rounds with a free spin.
    pub trigger_rate: f64,
    pub rounds: u64,
    pub client_seed: String,
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum TuneError {
    #[error(
        "no {changed} were found for the target. Those tried gave {range}; the nearest gave {nearest}. \
         Choose a target nearer to that, {remedy}"
    )]
    Unreachable { changed: &'static str, range: String, nearest: String, remedy: &'static str },
    #[error(
        "the search came near the target, but three runs on fresh seeds missed it; the last gave {last}. \
         Raise --tolerance, {remedy}"
    )]
    Unconfirmed { last: String, remedy: &'static str },
    #[error(
        "cannot decide whether the target is met: prizes too rare to sample leave the RTP between {} and {}; \
         raise --tolerance, or lower max_win or the top pays",
        percent(.0[0]), percent(.0[1])
    )]
    Undecided([f64; 2]),
    #[error("{0}")]
    Refused(String),
    #[error(
        "a level's rounds brought no drill, so the bonus that they earn is unknown; raise the drill's weight"
    )]
    NoJourney,
    #[error("interrupted; nothing was written")]
    Interrupted,
}

/// One way of changing a game.
trait Tuner {
    /// The present proposal.
    fn rules(&self) -> Rules;

    /// Moves the proposal toward the target, given a reading of it.
    fn correct(&mut self, probe: &mut Probe<'_>, reading: &Reading) -> Result<(), TuneError>;

    fn changed_stops(&self) -> Vec<ChangedStop> {
        Vec::new()
    }
}

pub(crate) fn tune(
    rules: &Rules,
    scope: &Scope,
    target: Target,
    control: &RunControl,
) -> Result<Tuned, TuneError> {
    let target = scope.target_for(target);
    let mut probe = Probe::new(scope, target, control);
    let size = probe.read(rules, 10 * LEAST_ROUNDS, "size")?;
    let margin = (0.006 * size.figures[RTP].max(1.0)).max(target.tolerance);
    let before = probe.declare(rules, &size, margin, 20_000_000, "before")?;
    let mut tuner: Box<dyn Tuner> = match scope.method {
        Method::Weights => Box::new(search::nearest_solution(rules, scope, &mut probe)?),
        Method::Strips => Box::new(strips::StripTuner::new(rules, scope)),
        Method::Pays { grid } => Box::new(pays::PayTuner::new(rules, scope, grid)),
    };

    let pilot = approach(&mut *tuner, &mut probe)?;
    let most = (10 * pilot.rounds_for(target.tolerance / 4.0)).max(2_000_000_000);
    let declare = |probe: &mut Probe<'_>, rules: &Rules, tolerances: f64, seed: String| {
        let reading = probe.declare(rules, &pilot, tolerances * target.tolerance, most, &seed)?;
        match reading.margin() > 1.5 * target.tolerance {
            true => Err(TuneError::Undecided(reading.rtp_ci95)),
            false => Ok(reading),
        }
    };
    let mut last = pilot.figures;
    // A miss is bad luck, about one time in fifty, and is followed by a longer correction.
    for attempt in 1..=3 {
        let tolerances = 0.5 / f64::from(attempt).sqrt();
        let reading = declare(&mut probe, &tuner.rules(), tolerances, format!("polish-{attempt}"))?;
        tuner.correct(&mut probe, &reading)?;

        let tuned = tuner.rules();
        let reading = declare(&mut probe, &tuned, 0.7, format!("confirm-{attempt}"))?;
        if target.distance(reading.figures) <= 1.0 {
            return Ok(Tuned {
                level: (scope.levels.len() == 1).then(|| scope.levels[0]),
                target,
                before: before.measured(),
                after: reading.measured(),
                kl_divergence: scope.divergence(rules, &tuned),
                changed_stops: tuner.changed_stops(),
                rules: tuned,
            });
        }
        tuner.correct(&mut probe, &reading)?;
        last = reading.figures;
    }
    Err(TuneError::Unconfirmed { last: in_words(target, last), remedy: scope.remedy() })
}

/// Corrects the proposal with ever longer runs, until it is within about a tolerance of the target.
fn approach(tuner: &mut dyn Tuner, probe: &mut Probe<'_>) -> Result<Reading, TuneError> {
    const MOST_CORRECTIONS: usize = 40;
    let target = probe.target;
    let mut reading = probe.read(&tuner.rules(), 10 * LEAST_ROUNDS, "size")?;
    for number in 1..=MOST_CORRECTIONS {
        // A miss of many tolerances needs only a rough measurement.
        let tolerances = (target.distance(reading.figures) / 10.0).max(0.7);
        let (rules, rounds) = (tuner.rules(), reading.rounds_for(tolerances * target.tolerance));
        reading = probe.read(&rules, rounds, &format!("approach-{number}"))?;
        tuner.correct(probe, &reading)?;
        // The slopes are good to a fifth or so, and so a correction leaves a fifth of its miss.
        let distance = target.distance(reading.figures);
        if distance < 3.0 && tolerances < 1.5 {
            return Ok(reading);
        }
        if tuner.rules() == rules && distance > 5.0 * tolerances {
            break;
        }
    }
    Err(probe.unreachable())
}

fn in_words(target: Target, figures: PerFigure) -> String {
    target.list(|figure| format!("of {}", shown(figure, figures[figure])))
}
