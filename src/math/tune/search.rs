//! Finds the nearest point that meets the targets.
//!
//! Rays from the old weights find the sides of the U on which the target lies. From the two nearest
//! crossings, each step measures the slopes and moves to the nearest point that meets the targets
//! if those slopes hold. Distances are in the Fisher metric, which is KL divergence up close.

use super::probe::{LEAST_ROUNDS, Probe, Reading};
use super::{Target, TuneError};

type Point = Vec<f64>;
/// The logarithms of the return and the hit rate, or their misses or slopes.
type Pair = [f64; 2];

/// No gem's weight changes by more than e^5 either way.
const FURTHEST: f64 = 5.0;
const LONGEST_STEP: f64 = 0.35;
const MOST_STEPS: usize = 16;
/// The standard errors of the return, relative to its target, when scanning and when descending.
const ROUGH: f64 = 0.02;
const FINE: f64 = 0.006;

fn misses(target: Target, reading: &Reading) -> Pair {
    let miss = |wanted: f64, got: f64| (wanted / got.max(1e-9)).ln();
    [
        miss(target.rtp, reading.rtp.value),
        target.hit_rate.map_or(0.0, |rate| miss(rate, reading.hit_rate)),
    ]
}

fn along(point: &[f64], direction: &[f64], distance: f64) -> Point {
    point
        .iter()
        .zip(direction)
        .map(|(at, way)| (at + way * distance).clamp(-FURTHEST, FURTHEST))
        .collect()
}

fn axis(dimensions: usize, index: usize) -> Point {
    (0..dimensions).map(|other| f64::from(other == index)).collect()
}

fn longest(step: &[f64]) -> f64 {
    step.iter().fold(0.0, |longest, part| part.abs().max(longest))
}

/// The point, and the slopes there.
pub(super) fn nearest_solution(
    probe: &mut Probe<'_>,
    target: Target,
) -> Result<(Point, Vec<Pair>), TuneError> {
    let origin = vec![0.0; probe.dimensions()];
    let start = probe.read(&origin, 10 * LEAST_ROUNDS, "size")?;
    let rounds = start.rounds_for(ROUGH * target.rtp.max(start.rtp.value)).min(500_000);
    let slopes = slopes(probe, target, &origin, rounds, "scan")?;
    let steepest =
        step_to(probe, &origin, &slopes, [1.0, 0.0], Target { hit_rate: None, ..target }, false);
    let steepest = along(&origin, &steepest, 1.0 / longest(&steepest).max(1e-9));

    let mut crossings = Vec::new();
    for direction in (0..origin.len()).map(|index| axis(origin.len(), index)).chain([steepest]) {
        for sign in [1.0, -1.0] {
            crossings.extend(crossing(probe, target, &along(&origin, &direction, sign), rounds)?);
        }
    }
    crossings.sort_by(|a, b| probe.divergence(a).total_cmp(&probe.divergence(b)));
    // The second start is the nearest crossing that lies the other way from the first.
    let (chances, first) =
        (probe.chances(&origin).concat(), crossings.first().cloned().unwrap_or(origin));
    let change = |point: &Point| -> Point {
        probe
            .chances(point)
            .concat()
            .iter()
            .zip(&chances)
            .map(|(new, old)| (new - old) / old.sqrt())
            .collect()
    };
    let second = crossings.into_iter().find(|other| {
        change(other).iter().zip(change(&first)).map(|(a, b)| a * b).sum::<f64>() < 0.0
    });
    let second = second.filter(|second| {
        target.hit_rate.is_some() || probe.divergence(second) < 4.0 * probe.divergence(&first)
    });

    let mut solutions = Vec::new();
    for start in [Some(first), second].into_iter().flatten() {
        solutions.extend(descend(probe, target, start)?);
    }
    let nearest = solutions
        .into_iter()
        .min_by(|a, b| probe.divergence(&a.0).total_cmp(&probe.divergence(&b.0)));
    nearest.ok_or_else(|| probe.unreachable())
}

/// Where a ray from the old weights first passes the target return.
fn crossing(
    probe: &mut Probe<'_>,
    target: Target,
    direction: &[f64],
    rounds: u64,
) -> Result<Option<Point>, TuneError> {
    let origin = vec![0.0; direction.len()];
    let mut last = (0.0, misses(target, &probe.read(&origin, rounds, "scan")?)[0]);
    for distance in [0.15, 0.35, 0.7, 1.3, 2.5, FURTHEST] {
        let miss =
            misses(target, &probe.read(&along(&origin, direction, distance), rounds, "scan")?)[0];
        if miss * last.1 <= 0.0 {
            let share = if miss == last.1 { 0.0 } else { last.1 / (last.1 - miss) };
            return Ok(Some(along(&origin, direction, last.0 + share * (distance - last.0))));
        }
        if miss.abs() > last.1.abs() + 1.5 {
            break;
        }
        last = (distance, miss);
    }
    Ok(None)
}

fn descend(
    probe: &mut Probe<'_>,
    target: Target,
    mut point: Point,
) -> Result<Option<(Point, Vec<Pair>)>, TuneError> {
    let mut rounds = 10 * LEAST_ROUNDS;
    for number in 0..MOST_STEPS {
        let reading = probe.read(&point, rounds, "descend")?;
        let miss = misses(target, &reading);
        let wanted_error = (FINE + 0.1 * longest(&miss)) * reading.rtp.value;
        rounds = reading.rounds_for(wanted_error).min(3_000_000);
        let slopes = slopes(probe, target, &point, rounds, "descend")?;

        // Sliding along the target toward the old weights is damped more and more, since the slopes are noisy.
        let correction = step_to(probe, &point, &slopes, miss, target, false);
        let slide = step_to(probe, &point, &slopes, [0.0; 2], target, true);
        let step = along(&correction, &slide, 2.0 / (3 + number) as f64);
        let next = along(&point, &step, (LONGEST_STEP / longest(&step)).min(1.0));
        let gain = (probe.divergence(&point) - probe.divergence(&along(&point, &slide, 0.5))).abs();
        let is_settled = gain < 0.03 * probe.divergence(&point) + 1e-5 || number >= MOST_STEPS / 2;
        if longest(&miss) < 4.0 * FINE && longest(&correction) < 0.1 && is_settled {
            return Ok(Some((next, slopes)));
        }
        point = next;
    }
    Ok(None)
}

/// Corrects the point with ever longer runs, until it is well within the tolerance.
pub(super) fn polish(
    probe: &mut Probe<'_>,
    target: Target,
    point: &mut Point,
    slopes: &[Pair],
    attempt: u32,
) -> Result<Reading, TuneError> {
    let wanted_error = target.tolerance / 4.0 / f64::from(attempt).sqrt();
    let (mut error, mut number) = ((FINE * target.rtp).max(wanted_error), 0);
    let mut reading = probe.read(point, 50 * LEAST_ROUNDS, "size")?;
    loop {
        number += 1;
        reading =
            probe.read(point, reading.rounds_for(error), &format!("polish-{attempt}-{number}"))?;
        let miss = misses(target, &reading);
        let step = step_to(probe, point, slopes, miss, target, false);
        *point = along(point, &step, (LONGEST_STEP / longest(&step)).min(1.0));
        // The slopes are good to a fifth or so, and so a correction leaves up to a fifth of its miss.
        let is_close = longest(&miss) * target.rtp < 5.0 * error;
        if (is_close && error <= wanted_error) || number == MOST_STEPS {
            return Ok(reading);
        }
        if is_close {
            error = if error < 5.0 * wanted_error {
                wanted_error
            } else {
                (error / 4.0).max(3.0 * wanted_error)
            };
        }
    }
}

/// Central differences on shared random numbers.
fn slopes(
    probe: &mut Probe<'_>,
    target: Target,
    point: &[f64],
    rounds: u64,
    seed: &str,
) -> Result<Vec<Pair>, TuneError> {
    const REACH: f64 = 0.1;
    let slope = |index| {
        let mut miss_at = |distance| {
            Ok(misses(
                target,
                &probe.read(&along(point, &axis(point.len(), index), distance), rounds, seed)?,
            ))
        };
        let (below, above) = (miss_at(-REACH)?, miss_at(REACH)?);
        Ok([0, 1].map(|part| (below[part] - above[part]) / (2.0 * REACH)))
    };
    (0..point.len()).map(slope).collect()
}

/// The step that makes up `miss` if the slopes hold: the shortest, or the one that ends nearest the old weights.
fn step_to(
    probe: &Probe<'_>,
    point: &[f64],
    slopes: &[Pair],
    miss: Pair,
    target: Target,
    homeward: bool,
) -> Point {
    let mut rows = Vec::new();
    for chances in probe.chances(point) {
        // Scaling all of a level's factors alike changes nothing, so any slope that way is noise.
        let (slopes, total) = (&slopes[rows.len()..][..chances.len()], chances.iter().sum::<f64>());
        let drift = [0, 1].map(|part| slopes.iter().map(|slope| slope[part]).sum::<f64>() / total);
        rows.extend(chances.iter().zip(slopes).map(|(&chance, slope)| {
            (chance, [0, 1].map(|part| slope[part] - drift[part] * chance))
        }));
    }
    let home: Point = point.iter().map(|at| if homeward { -at } else { 0.0 }).collect();
    let left = [0, 1].map(|part| {
        miss[part] - rows.iter().zip(&home).map(|((_, slope), way)| slope[part] * way).sum::<f64>()
    });
    let product = |a: usize, b: usize| {
        rows.iter().map(|(chance, slope)| slope[a] * slope[b] / chance).sum::<f64>()
    };
    // A little on the diagonal keeps the step finite where the slopes vanish or are parallel.
    let [rtp, hit] = [0, 1].map(|part| product(part, part) * 1.0001 + 1e-9);
    let both = if target.hit_rate.is_some() { product(0, 1) } else { 0.0 };
    let determinant = rtp * hit - both * both;
    let pulls = [
        (hit * left[0] - both * left[1]) / determinant,
        (rtp * left[1] - both * left[0]) / determinant,
    ];
    rows.iter()
        .zip(home)
        .map(|((chance, slope), way)| way + (pulls[0] * slope[0] + pulls[1] * slope[1]) / chance)
        .collect()
}
