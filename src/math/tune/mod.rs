//! Changes a game's weights, strips or pays as little as possible to reach a target.
//!
//! `scope` says what may change. A `Tuner` for weights, strips or pays proposes rules, `probe`
//! measures them on real rounds, and the result is confirmed on seeds that the search never saw.

mod error;
mod nearest;
mod pays;
mod probe;
pub(crate) mod scope;
mod search;
mod strips;
mod target;
mod weights;
pub(crate) mod whole_weights;

use serde::Serialize;

use self::error::TuneError;
pub(crate) use self::probe::Measured;
use self::probe::{LEAST_ROUNDS, Measurement, Probe, Tuner};
use self::scope::{Method, Scope};
pub(crate) use self::strips::ChangedStop;
use self::target::RTP;
pub(crate) use self::target::Target;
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
        let measurement =
            probe.declare(rules, &pilot, tolerances * target.tolerance, most, &seed)?;
        match measurement.margin() > 1.5 * target.tolerance {
            true => Err(TuneError::Undecided(measurement.rtp_ci95)),
            false => Ok(measurement),
        }
    };
    let mut last = pilot.figures;
    // A miss is bad luck, about one time in fifty, and is followed by a longer correction.
    for attempt in 1..=3 {
        let tolerances = 0.5 / f64::from(attempt).sqrt();
        let measurement =
            declare(&mut probe, &tuner.rules(), tolerances, format!("polish-{attempt}"))?;
        tuner.correct(&mut probe, &measurement)?;

        let tuned = tuner.rules();
        let measurement = declare(&mut probe, &tuned, 0.7, format!("confirm-{attempt}"))?;
        if target.distance(measurement.figures) <= 1.0 {
            return Ok(Tuned {
                level: (scope.levels.len() == 1).then(|| scope.levels[0]),
                target,
                before: before.measured(),
                after: measurement.measured(),
                kl_divergence: scope.divergence(rules, &tuned),
                changed_stops: strips::changed_stops(scope, rules, &tuned),
                rules: tuned,
            });
        }
        tuner.correct(&mut probe, &measurement)?;
        last = measurement.figures;
    }
    Err(TuneError::Unconfirmed { last: target.found(last), remedy: scope.remedy() })
}

/// Corrects the proposal with ever longer runs, until it is within about a tolerance of the target.
fn approach(tuner: &mut dyn Tuner, probe: &mut Probe<'_>) -> Result<Measurement, TuneError> {
    const MOST_CORRECTIONS: usize = 40;
    let target = probe.target;
    let mut measurement = probe.read(&tuner.rules(), 10 * LEAST_ROUNDS, "size")?;
    for number in 1..=MOST_CORRECTIONS {
        // A miss of many tolerances needs only a rough measurement.
        let tolerances = (target.distance(measurement.figures) / 10.0).max(0.7);
        let (rules, rounds) =
            (tuner.rules(), measurement.rounds_for(tolerances * target.tolerance));
        measurement = probe.read(&rules, rounds, &format!("approach-{number}"))?;
        tuner.correct(probe, &measurement)?;
        // The slopes are good to a fifth or so, and so a correction leaves a fifth of its miss.
        let distance = target.distance(measurement.figures);
        if distance < 3.0 && tolerances < 1.5 {
            return Ok(measurement);
        }
        if tuner.rules() == rules && distance > 5.0 * tolerances {
            break;
        }
    }
    Err(probe.unreachable())
}
