//! Changes a game's weights, strips or pays as little as possible to reach a target.
//!
//! `scope` says what may change. A `Tuner` for weights, strips or pays proposes rules, `probe`
//! measures them on real rounds, and the result is confirmed on seeds that the search never saw.

mod error;
mod measurement;
mod nearest;
mod pays;
mod probe;
pub(crate) mod scope;
mod search;
mod slopes;
mod strips;
mod target;
mod weights;
pub(crate) mod whole_weights;

use serde::Serialize;

pub(crate) use self::error::TuneError;
pub(crate) use self::measurement::Measured;
use self::measurement::{LEAST_ROUNDS, Measurement};
use self::probe::{Probe, Tuner};
use self::scope::{Method, Scope};
pub(crate) use self::strips::ChangedStop;
use self::target::RTP;
pub(crate) use self::target::{Band, MOST_BANDS, Target};
use crate::authoring::edit::Section;
use crate::game::rules::Rules;
use crate::math::estimate::Z95;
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
    /// What changed for it, and how.
    #[serde(skip)]
    pub changed: (Method, Vec<Section>),
}

/// Tries each scope in turn. It gives the result of the level, and then that of any buy which was tuned with it.
pub(crate) fn tune(
    rules: &Rules,
    scopes: &[Scope],
    target: Target,
    control: &RunControl,
) -> Result<Vec<Tuned>, TuneError> {
    match (tune_within(rules, &scopes[0], target, control), &scopes[1..]) {
        (
            Err(first @ (TuneError::Unreachable { .. } | TuneError::Unconfirmed { .. })),
            others @ [_, ..],
        ) => tune(rules, others, target, control)
            .map_err(|last| if matches!(last, TuneError::Refused(_)) { first } else { last }),
        (result, _) => result,
    }
}

fn tune_within(
    rules: &Rules,
    scope: &Scope,
    target: Target,
    control: &RunControl,
) -> Result<Vec<Tuned>, TuneError> {
    let target = scope.target_for(target);
    let mut probe = Probe::new(scope, target, control);
    let size = probe.glance(rules, 10 * LEAST_ROUNDS, "size")?;
    let margin = (0.006 * size.figures[RTP].max(1.0)).max(target.tolerance);
    let before = probe.declare(rules, &size, 2.0 * margin, 20_000_000, "before")?;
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
    // Two long runs are left, unless the second misses.
    control.expect(
        pilot.rounds_for(0.5 * target.tolerance / Z95)
            + pilot.rounds_for(0.7 * target.tolerance / Z95),
    );
    let (mut last, mut best) = (pilot.figures, None::<(Measurement, Rules)>);
    // A miss is bad luck, about one time in fifty, and is followed by a longer correction.
    for attempt in 1..=3 {
        let tolerances = 0.5 / f64::from(attempt).sqrt();
        let measurement =
            declare(&mut probe, &tuner.rules(), tolerances, format!("polish-{attempt}"))?;
        tuner.correct(&mut probe, &measurement)?;

        let tuned = tuner.rules();
        let measurement = declare(&mut probe, &tuned, 0.7, format!("confirm-{attempt}"))?;
        last = measurement.figures;
        let distance = target.distance(last);
        if distance <= best.as_ref().map_or(1.0, |(best, _)| target.distance(best.figures)) {
            best = Some((measurement.clone(), tuned));
        }
        // An exact figure has no luck in it, so it is worth coming nearer than the tolerance asks.
        let is_exact = measurement.margin() == 0.0 && scope.method == Method::Strips;
        if distance <= if is_exact { strips::NEAR_WHEN_EXACT } else { 1.0 } {
            break;
        }
        tuner.correct(&mut probe, &measurement)?;
    }
    let (after, tuned) = best.ok_or_else(|| TuneError::Unconfirmed {
        last: target.found(last),
        remedy: scope.remedy(),
    })?;
    let own = Tuned {
        level: (scope.levels.len() == 1).then(|| scope.levels[0]),
        target: Target { has_buy: false, ..target },
        before: before.measured(),
        after: after.measured(),
        kl_divergence: scope.divergence(rules, &tuned),
        changed_stops: strips::changed_stops(scope, rules, &tuned),
        rules: tuned,
        changed: (scope.method, scope.sections.clone()),
    };
    let buy = before.buy.zip(after.buy).map(|(before, after)| Tuned {
        level: scope.buy,
        target: target.rtp_alone(),
        before: before.measured(),
        after: after.measured(),
        changed_stops: Vec::new(),
        changed: (scope.method, Vec::new()),
        ..own.clone()
    });
    Ok([own].into_iter().chain(buy).collect())
}

/// Corrects the proposal with ever longer runs, until it is within about a tolerance of the target.
fn approach(tuner: &mut dyn Tuner, probe: &mut Probe<'_>) -> Result<Measurement, TuneError> {
    const MOST_CORRECTIONS: usize = 40;
    let target = probe.target;
    let mut measurement = probe.glance(&tuner.rules(), 10 * LEAST_ROUNDS, "size")?;
    for number in 1..=MOST_CORRECTIONS {
        // A miss of many tolerances needs only a rough measurement.
        let without_cap = Target { cap_rate: None, ..target };
        let tolerances = (without_cap.distance(measurement.figures) / 10.0).max(0.7);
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
