//! Finds the nearest weights that meet the targets.
//!
//! "Nearest" is the least Kullback-Leibler divergence of the new chances from the old. The RTP is
//! U-shaped in the weights, so a target has many solutions, and distant ones feel like other games.
//! Each step measures the slopes, and moves to the nearest point that would meet the targets if those
//! slopes held. Where that fails or goes far, rays from the old weights find the sides of the U on
//! which the target lies, and the steps start again from the two nearest crossings.

use super::error::TuneError;
use super::measurement::{LEAST_ROUNDS, Measurement};
use super::probe::{Probe, Tuner};
use super::scope::Scope;
use super::slopes::by_likelihood;
use super::target::{PerFigure, RTP, Target, is_rtp, longest};
use super::weights::{FURTHEST, NEAR_ENOUGH, Point, WeightSpace, along};
use crate::game::rules::Rules;
use crate::math::run::Seeds;

const LONGEST_STEP: f64 = 0.35;
const MOST_STEPS: usize = 24;
/// A solution within this of the old weights, in their logarithms, has no rival across the U.
const NEAR: f64 = 0.4;
/// The standard errors of the RTP, relative to its target, when scanning and when descending.
const ROUGH: f64 = 0.02;
const FINE: f64 = 0.006;

pub(super) struct WeightTuner<'a> {
    space: WeightSpace<'a>,
    point: Point,
    /// For each coordinate, the slopes of the figures' logarithms near the point.
    slopes: Vec<PerFigure>,
    /// Where the last correction started, and how far that was from the targets.
    last: (Point, f64),
}

impl Tuner for WeightTuner<'_> {
    fn rules(&self) -> Rules {
        self.space.rules_at(&self.point)
    }

    fn correct(
        &mut self,
        probe: &mut Probe<'_>,
        measurement: &Measurement,
    ) -> Result<(), TuneError> {
        let (target, distance) = (probe.target, probe.target.distance(measurement.figures));
        let (last_point, last_distance) = &self.last;
        if distance > 2.0 * last_distance + 1.0 {
            self.point = last_point.clone();
            self.last.1 = f64::MAX;
            return Ok(());
        }
        // A correction that hardly helped shows that the slopes no longer hold.
        if distance > 1.5 && distance > 0.7 * last_distance {
            let (rounds, seed) =
                (measurement.rounds().min(3_000_000), self.rules().hash().to_string());
            self.slopes = slopes(&self.space, probe, &self.point, measurement, rounds, &seed)?;
        }
        self.last = (self.point.clone(), distance);
        let misses = target.misses(measurement.figures);
        let step = self.space.step(&self.point, &self.slopes, target, misses, 0.0);
        self.point = self.space.allowed(limited(&self.point, &step, LONGEST_STEP));

        if target.has_shape() && shape_distance(target, measurement.figures) > NEAR_ENOUGH {
            let rounds = measurement.rounds_for(0.25 * target.tolerance).min(measurement.rounds());
            self.point = at_the_rtp(&self.space, probe, self.point.clone(), &self.slopes, rounds)?;
        }
        Ok(())
    }
}

/// The worst shortfall among the figures other than the RTPs.
fn shape_distance(target: Target, figures: PerFigure) -> f64 {
    let shortfalls = target.shortfalls(figures).into_iter().enumerate();
    shortfalls
        .filter(|&(figure, _)| !is_rtp(figure))
        .fold(0.0, |worst, (_, it)| it.abs().max(worst))
}

/// The slopes do not foresee all that a long step does to the RTP, so this puts it right alone.
fn at_the_rtp(
    space: &WeightSpace<'_>,
    probe: &Probe<'_>,
    mut point: Point,
    slopes: &[PerFigure],
    rounds: u64,
) -> Result<Point, TuneError> {
    // Holding the shape too would take long steps along its noisy slopes.
    let target = Target { cap_rate: None, shares: [None; _], ..probe.target };
    let mut last = (point.clone(), f64::MAX);
    for _ in 0..3 {
        let rules = space.rules_at(&point);
        let misses =
            target.misses(probe.glance(&rules, rounds, &rules.hash().to_string())?.figures);
        let misses: PerFigure =
            std::array::from_fn(|figure| if is_rtp(figure) { misses[figure] } else { 0.0 });
        if longest(&misses) > last.1 {
            return Ok(last.0);
        }
        last = (point.clone(), longest(&misses));
        point = space.allowed(limited(
            &point,
            &space.step(&point, slopes, target, misses, 0.0),
            LONGEST_STEP / 2.0,
        ));
        if last.1 < 3.0 * target.tolerance {
            break;
        }
    }
    Ok(point)
}

fn axis(dimensions: usize, index: usize) -> Point {
    (0..dimensions).map(|other| f64::from(other == index)).collect()
}

/// The end of a step, which is cut to where its slopes can be trusted.
fn limited(point: &[f64], step: &[f64], reach: f64) -> Point {
    along(point, step, (reach / longest(step)).min(1.0))
}

pub(super) fn nearest_solution<'a>(
    rules: &'a Rules,
    scope: &'a Scope,
    probe: &mut Probe<'_>,
) -> Result<WeightTuner<'a>, TuneError> {
    let (space, target) = (WeightSpace::new(rules, scope), probe.target);
    let origin = space.start()?;
    let mut solutions: Vec<_> = descend(&space, probe, origin.clone())?.into_iter().collect();
    let is_settled = solutions
        .first()
        .is_some_and(|(point, _)| longest(point) < NEAR || target.wanted().count() > 1);
    if !is_settled && !scope.is_wide {
        for start in far_starts(&space, probe, origin)? {
            solutions.extend(descend(&space, probe, start)?);
        }
    }
    let nearest = solutions
        .into_iter()
        .min_by(|a, b| space.divergence(&a.0).total_cmp(&space.divergence(&b.0)));
    let (point, slopes) = nearest.ok_or_else(|| probe.unreachable())?;
    Ok(WeightTuner { space, last: (point.clone(), f64::MAX), point, slopes })
}

/// The nearest point at which a ray meets the target RTP, and the nearest that lies the other way.
fn far_starts(
    space: &WeightSpace<'_>,
    probe: &mut Probe<'_>,
    origin: Point,
) -> Result<Vec<Point>, TuneError> {
    let target = probe.target;
    let start = probe.read(&space.rules_at(&origin), 10 * LEAST_ROUNDS, "size")?;
    let rounds = start.rounds_for(ROUGH * target.rtp.max(start.figures[RTP])).min(500_000);
    let slopes = slopes(space, probe, &origin, &start, rounds, "scan")?;
    let axes = (0..origin.len()).flat_map(|index| {
        [1.0, -1.0].map(|sign| axis(origin.len(), index).iter().map(|way| sign * way).collect())
    });
    let steepest = [0.01, -0.01].map(|miss| {
        let step = space.step(
            &origin,
            &slopes,
            target.rtp_alone(),
            std::array::from_fn(|figure| if figure == RTP { miss } else { 0.0 }),
            0.0,
        );
        step.iter().map(|way| way / longest(&step).max(1e-9)).collect()
    });

    let mut crossings = Vec::new();
    for direction in axes.chain(steepest).collect::<Vec<Point>>() {
        crossings.extend(crossing(space, probe, &origin, &direction, rounds)?);
    }
    crossings.sort_by(|a, b| space.divergence(a).total_cmp(&space.divergence(b)));
    let (chances, Some(first)) = (space.chances(&origin), crossings.first().cloned()) else {
        return Ok(Vec::new());
    };
    let change = |point: &Point| -> Point {
        space
            .chances(point)
            .iter()
            .zip(&chances)
            .map(|(new, old)| (new - old) / old.sqrt())
            .collect()
    };
    let second = crossings.into_iter().find(|other| {
        change(other).iter().zip(change(&first)).map(|(a, b)| a * b).sum::<f64>() < 0.0
    });
    let second = second.filter(|second| {
        target.wanted().count() > 1 || space.divergence(second) < 4.0 * space.divergence(&first)
    });

    Ok([first].into_iter().chain(second).collect())
}

/// Where a ray from the old weights, bent to stay within the limits, first passes the target RTP.
fn crossing(
    space: &WeightSpace<'_>,
    probe: &mut Probe<'_>,
    origin: &[f64],
    direction: &[f64],
    rounds: u64,
) -> Result<Option<Point>, TuneError> {
    let at = |distance| space.allowed(along(origin, direction, distance));
    let mut miss_at = |distance| {
        let measurement = probe.read(&space.rules_at(&at(distance)), rounds, "scan")?;
        Ok(probe.target.misses(measurement.figures)[RTP])
    };
    let (mut last_distance, mut last_miss) = (0.0, miss_at(0.0)?);
    for distance in [0.15, 0.35, 0.7, 1.3, 2.5, FURTHEST] {
        let miss: f64 = miss_at(distance)?;
        if miss * last_miss <= 0.0 {
            let share = if miss == last_miss { 0.0 } else { last_miss / (last_miss - miss) };
            return Ok(Some(at(last_distance + share * (distance - last_distance))));
        }
        if miss.abs() > last_miss.abs() + 1.5 {
            break;
        }
        (last_distance, last_miss) = (distance, miss);
    }
    Ok(None)
}

/// The solution that this start leads to, and the slopes there.
fn descend(
    space: &WeightSpace<'_>,
    probe: &mut Probe<'_>,
    mut point: Point,
) -> Result<Option<(Point, Vec<PerFigure>)>, TuneError> {
    let (target, mut rounds) = (probe.target, 10 * LEAST_ROUNDS);
    let (mut least_miss, mut stalled, mut near) = (f64::MAX, 0, None);
    // The last point that a step was taken from, and how far its figures were from the targets.
    let (mut last, mut reach) = (None::<(Point, f64)>, LONGEST_STEP);
    for number in 0..MOST_STEPS {
        let measurement = probe.read(&space.rules_at(&point), rounds, "descend")?;
        let relative_miss = target.distance(measurement.figures) * target.tolerance / target.rtp;
        // A shape's slopes take so long that a sharper measurement costs little beside them.
        let (sharpness, most) =
            if target.has_shape() { (0.4, 20_000_000) } else { (1.0, 3_000_000) };
        let wanted_error = (FINE + 0.1 * relative_miss.min(1.0)) * measurement.figures[RTP];
        rounds = measurement.rounds_for(sharpness * wanted_error).min(most);
        let miss = target.shortfalls(measurement.figures).into_iter().fold(0.0, f64::hypot);
        stalled =
            if miss < 0.95 * least_miss || relative_miss < 4.0 * FINE { 0 } else { stalled + 1 };
        least_miss = least_miss.min(miss);
        if stalled > 5 {
            break;
        }
        // Near the bottom of the U, slopes hold only for short steps.
        if let Some((before, _)) =
            last.as_ref().filter(|(_, last_miss)| miss > 1.3 * last_miss + 2.0)
        {
            (point, reach) = (along(before, &along(&point, before, -1.0), 0.4), 0.6 * reach);
            continue;
        }
        last = Some((point.clone(), miss));
        let slopes =
            slopes(space, probe, &point, &measurement, rounds, &format!("descend-{number}"))?;

        // The slopes are noisy, so each step slides less far along the target toward the old weights.
        let step = |misses, slide| space.step(&point, &slopes, target, misses, slide);
        let (misses, distance) =
            (target.misses(measurement.figures), target.distance(measurement.figures));
        // A shape's figures give way, so sliding back would hold them short of their targets.
        let slide = if target.has_shape() { 0.0 } else { 2.0 / (3 + number) as f64 };
        let mut next = space.allowed(limited(&point, &step(misses, slide), reach));
        let is_done = if target.has_shape() {
            next = at_the_rtp(space, probe, next, &slopes, rounds)?;
            let noise = 2.0 * measurement.error / target.tolerance;
            shape_distance(target, measurement.figures) < noise.max(1.0)
        } else {
            let slid = along(&point, &step(PerFigure::default(), 0.5), 1.0);
            let gain = (space.divergence(&point) - space.divergence(&slid)).abs();
            let is_settled = gain < 0.03 * space.divergence(&point) + 1e-5 || number >= 6;
            is_settled && longest(&step(misses, 0.0)) < 0.2
        };
        let is_near = (target.has_shape() && distance < 3.0) || relative_miss < 4.0 * FINE;
        if is_near && is_done {
            return Ok(Some((next, slopes)));
        }
        // Noise can keep the steps from settling. The longer runs that follow can still start from here.
        if is_near && miss == least_miss {
            near = Some((point, slopes));
        }
        point = next;
    }
    Ok(near)
}

/// By likelihood ratios, or else by central differences on shared random numbers.
fn slopes(
    space: &WeightSpace<'_>,
    probe: &mut Probe<'_>,
    point: &[f64],
    measurement: &Measurement,
    rounds: u64,
    seed: &str,
) -> Result<Vec<PerFigure>, TuneError> {
    const REACH: f64 = 0.1;
    let (rules, seeds) = (space.rules_at(point), Seeds::named(&format!("tune-slopes-{seed}")));
    if let Some(slopes) =
        by_likelihood(&rules, space.dials(), measurement, probe.target, &seeds, probe.control)
    {
        return Ok(slopes);
    }
    let slope = |index| {
        let mut misses_at = |distance| {
            let rules = space.rules_at(&along(point, &axis(point.len(), index), distance));
            Ok(probe.target.misses(probe.peek(&rules, rounds, seed)?))
        };
        let (below, above) = (misses_at(-REACH)?, misses_at(REACH)?);
        Ok(std::array::from_fn(|figure| (below[figure] - above[figure]) / (2.0 * REACH)))
    };
    (0..point.len()).map(slope).collect()
}
