//! The weights that a search may propose. A point holds, for each weight that may change, the logarithm
//! of the factor on it. Distances are in the Fisher metric, which is KL divergence up close.

use super::error::TuneError;
use super::nearest::{Condition, nearest_point};
use super::scope::{Chance, Scope};
use super::target::{CAP, PerFigure, Target, is_rtp};
use super::whole_weights::shifted;
use crate::authoring::edit::{Section, WeightTable};
use crate::game::board::Gem;
use crate::game::rules::Rules;
use crate::math::chances::opening_chance;

pub(super) type Point = Vec<f64>;

/// No gem's weight changes by more than e^5 either way.
pub(super) const FURTHEST: f64 = 5.0;
/// A shape takes long steps, so its figures are free within this share of their tolerances.
pub(super) const NEAR_ENOUGH: f64 = 0.4;

pub(super) fn along(point: &[f64], direction: &[f64], distance: f64) -> Point {
    let moved = point.iter().zip(direction).map(|(at, way)| at + way * distance);
    moved.map(|at| at.clamp(-FURTHEST, FURTHEST)).collect()
}

/// A weight that may change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Dial {
    pub section: Section,
    /// `None` for the gems.
    pub table: Option<WeightTable>,
    pub option: usize,
}

impl Dial {
    pub fn chance(self, rules: &Rules) -> f64 {
        let level = rules.section(self.section);
        match self.table.and_then(|table| level.weights_of(table)) {
            Some(weights) => weights.chance(self.option),
            None => opening_chance(level, Gem::from_index(self.option)),
        }
    }

    fn shares_table(&self, other: &Self) -> bool {
        (self.section, self.table) == (other.section, other.table)
    }
}

pub(super) struct WeightSpace<'a> {
    rules: &'a Rules,
    scope: &'a Scope,
}

impl<'a> WeightSpace<'a> {
    pub fn new(rules: &'a Rules, scope: &'a Scope) -> Self {
        Self { rules, scope }
    }

    /// The old weights, or the nearest to them that are within the bounds.
    pub fn start(&self) -> Result<Point, TuneError> {
        let start = self.allowed(vec![0.0; self.scope.dials.len()]);
        self.scope.require_limits(&self.rules_at(&start)).map(|()| start)
    }

    pub fn rules_at(&self, point: &[f64]) -> Rules {
        let mut logs = point.iter();
        self.scope.dials.chunk_by(Dial::shares_table).fold(self.rules.clone(), |rules, dials| {
            let factors: Vec<_> =
                dials.iter().zip(&mut logs).map(|(dial, log)| (dial.option, log.exp())).collect();
            let Dial { section, table, .. } = dials[0];
            match table.and_then(|table| Some((table, rules.section(section).weights_of(table)?))) {
                Some((table, weights)) => {
                    rules.with_table(section, table, &shifted(weights, &factors))
                }
                None => rules.with_weights(section, |weights| shifted(weights, &factors)),
            }
        })
    }

    pub fn dials(&self) -> &[Dial] {
        &self.scope.dials
    }

    /// The chance of each option that may change.
    pub fn chances(&self, point: &[f64]) -> Vec<f64> {
        self.chances_in(&self.rules_at(point))
    }

    fn chances_in(&self, rules: &Rules) -> Vec<f64> {
        self.scope.dials.iter().map(|dial| dial.chance(rules)).collect()
    }

    pub fn divergence(&self, point: &[f64]) -> f64 {
        self.scope.divergence(self.rules, &self.rules_at(point))
    }

    /// The nearest point that keeps the order of rarity and the bounds.
    pub fn allowed(&self, mut point: Point) -> Point {
        for _ in 0..20 {
            let rules = self.rules_at(&point);
            if self.scope.require_limits(&rules).is_ok() {
                break;
            }
            let (chances, still) = (self.chances_in(&rules), vec![0.0; point.len()]);
            let step = nearest_point(&still, &chances, &self.limits(&rules, &chances));
            point = along(&point, &step, 1.0);
        }
        point
    }

    /// The step that makes up `misses` within the limits, if the slopes hold. With `slide` at 0 it
    /// is the shortest such step, and at 1 the one that ends nearest to the old weights.
    pub fn step(
        &self,
        point: &[f64],
        slopes: &[PerFigure],
        target: Target,
        misses: PerFigure,
        slide: f64,
    ) -> Point {
        let rules = self.rules_at(point);
        let chances = self.chances_in(&rules);
        // Where targets conflict, or nearly do, each gives way in proportion to its tolerance. The slopes of a
        // shape are noisy, so there they give way sooner, and a small gain is not bought with a long step.
        let give = if target.has_shape() { 30.0 } else { 4.0 };
        let targets = target.aims().flat_map(|(figure, aim, allowed)| {
            let slopes = self.centred(slopes.iter().map(|slope| slope[figure]).collect(), &chances);
            let is_loose = target.has_shape() && !is_rtp(figure);
            let room = if is_loose { NEAR_ENOUGH * allowed / aim } else { 0.0 };
            let sides: &[f64] = if figure == CAP { &[1.0] } else { &[1.0, -1.0] };
            sides.iter().map(move |side| Condition {
                slopes: slopes.iter().map(|slope| side * slope).collect(),
                value: side * misses[figure] - room,
                softness: give * (allowed / aim).min(0.1).powi(2),
            })
        });
        let conditions: Vec<_> = targets.chain(self.limits(&rules, &chances)).collect();
        let toward_old: Point = point.iter().map(|at| -slide * at).collect();
        // A rare factor or count is so cheap to change that it would take every step far beyond its slope.
        let metric = self
            .scope
            .dials
            .iter()
            .zip(&chances)
            .map(|(dial, chance)| chance + if dial.table.is_some() { 0.01 } else { 0.0 });
        nearest_point(&toward_old, &metric.collect::<Vec<_>>(), &conditions)
    }

    /// The limits as conditions on a step, in the logarithms of the chances.
    fn limits(&self, rules: &Rules, chances: &[f64]) -> Vec<Condition> {
        /// Leaves room for the rounding to whole weights.
        const CLEARANCE: f64 = 0.001;
        let limits = self.scope.limits.iter().map(|limit| {
            let slopes = self.scope.dials.iter().map(|dial| {
                let is = |side| {
                    f64::from(
                        dial.section == limit.section
                            && dial.table.is_none()
                            && side == Chance::Of(Gem::from_index(dial.option)),
                    )
                };
                is(limit.higher) - is(limit.lower)
            });
            Condition {
                slopes: self.centred(slopes.collect(), chances),
                value: CLEARANCE - limit.slack(rules),
                softness: 0.0,
            }
        });
        limits.collect()
    }

    /// Scaling all of a table's factors alike changes nothing, so this takes out any slope that way.
    fn centred(&self, mut slopes: Vec<f64>, chances: &[f64]) -> Vec<f64> {
        let mut start = 0;
        for dials in self.scope.dials.chunk_by(Dial::shares_table) {
            let (slopes, chances) =
                (&mut slopes[start..][..dials.len()], &chances[start..][..dials.len()]);
            let drift = slopes.iter().sum::<f64>() / chances.iter().sum::<f64>();
            slopes.iter_mut().zip(chances).for_each(|(slope, chance)| *slope -= drift * chance);
            start += dials.len();
        }
        slopes
    }
}
