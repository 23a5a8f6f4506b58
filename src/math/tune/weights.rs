//! The weights that a search may propose. A point holds, for each gem that may change, the logarithm
//! of the factor on its weight. Distances are in the Fisher metric, which is KL divergence up close.

use super::error::TuneError;
use super::nearest::{Condition, nearest_point};
use super::scope::{Chance, Scope};
use super::target::{PerFigure, Target};
use super::whole_weights::shifted_rules;
use crate::game::rules::Rules;
use crate::math::chances::opening_chance;

pub(super) type Point = Vec<f64>;

/// No gem's weight changes by more than e^5 either way.
pub(super) const FURTHEST: f64 = 5.0;

pub(super) fn along(point: &[f64], direction: &[f64], distance: f64) -> Point {
    let moved = point.iter().zip(direction).map(|(at, way)| at + way * distance);
    moved.map(|at| at.clamp(-FURTHEST, FURTHEST)).collect()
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
        let start = self.allowed(vec![0.0; self.scope.gems.len()]);
        self.scope.require_limits(&self.rules_at(&start)).map(|()| start)
    }

    pub fn rules_at(&self, point: &[f64]) -> Rules {
        self.scope.sections.iter().fold(self.rules.clone(), |rules, &section| {
            let own = self.scope.gems.iter().zip(point).filter(|((at, _), _)| *at == section);
            let factors: Vec<_> = own.map(|(&(_, gem), log)| (gem, log.exp())).collect();
            shifted_rules(&rules, section, &factors)
        })
    }

    /// The chance of each gem that may change.
    pub fn chances(&self, point: &[f64]) -> Vec<f64> {
        self.chances_in(&self.rules_at(point))
    }

    fn chances_in(&self, rules: &Rules) -> Vec<f64> {
        let gems = self.scope.gems.iter();
        gems.map(|&(section, gem)| opening_chance(rules.section(section), gem)).collect()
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
        let targets = target.wanted().map(|(figure, _)| Condition {
            slopes: self.centred(slopes.iter().map(|slope| slope[figure]).collect(), &chances),
            value: misses[figure],
            is_equality: true,
        });
        let conditions: Vec<_> = targets.chain(self.limits(&rules, &chances)).collect();
        let toward_old: Point = point.iter().map(|at| -slide * at).collect();
        nearest_point(&toward_old, &chances, &conditions)
    }

    /// The limits as conditions on a step, in the logarithms of the chances.
    fn limits(&self, rules: &Rules, chances: &[f64]) -> Vec<Condition> {
        /// Leaves room for the rounding to whole weights.
        const CLEARANCE: f64 = 0.001;
        let limits = self.scope.limits.iter().map(|limit| {
            let slopes = self.scope.gems.iter().map(|&(section, gem)| {
                let is = |side| f64::from(section == limit.section && side == Chance::Of(gem));
                is(limit.higher) - is(limit.lower)
            });
            Condition {
                slopes: self.centred(slopes.collect(), chances),
                value: CLEARANCE - limit.slack(rules),
                is_equality: false,
            }
        });
        limits.collect()
    }

    /// Scaling all of a level's factors alike changes nothing, so this takes out any slope that way.
    fn centred(&self, mut slopes: Vec<f64>, chances: &[f64]) -> Vec<f64> {
        let mut start = 0;
        for gems in self.scope.gems.chunk_by(|a, b| a.0 == b.0) {
            let (slopes, chances) =
                (&mut slopes[start..][..gems.len()], &chances[start..][..gems.len()]);
            let drift = slopes.iter().sum::<f64>() / chances.iter().sum::<f64>();
            slopes.iter_mut().zip(chances).for_each(|(slope, chance)| *slope -= drift * chance);
            start += gems.len();
        }
        slopes
    }
}
