//! The weights that a search may propose. A point holds, for each gem that may change, the logarithm
//! of the factor on its weight. Distances are in the Fisher metric, which is KL divergence up close.

use super::TuneError;
use super::nearest::{Condition, nearest_point};
use super::scope::{Chance, Scope};
use super::target::{PerFigure, Target};
use crate::game::board::Gem;
use crate::game::rules::edit::Section;
use crate::game::rules::{Rules, Weights};
use crate::input::limits::MAX_WEIGHT_SUM;
use crate::math::chances::opening_chance;

pub(super) type Point = Vec<f64>;

/// No gem's weight changes by more than e^5 either way.
pub(super) const FURTHEST: f64 = 5.0;
/// A whole weight below this moves in steps too coarse to tune, so it keeps its chance.
const LEAST_TUNABLE_WEIGHT: u64 = 20;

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

/// Whether the weight is large enough, at the finest scale that the rules allow, to move in small steps.
pub(crate) fn is_tunable(weights: &Weights, gem: Gem) -> bool {
    let (weight, total) = (u64::from(weights.each()[gem.index()]), weights.total());
    weight * u64::from(finest_total(weights) / total) >= LEAST_TUNABLE_WEIGHT
}

/// The largest sum at which every weight can keep exactly its chance.
fn finest_total(weights: &Weights) -> u32 {
    let total = weights.total();
    match MAX_WEIGHT_SUM.is_multiple_of(total) {
        true => MAX_WEIGHT_SUM,
        false => total * 10_u32.pow((MAX_WEIGHT_SUM / total).ilog10()),
    }
}

/// Whole weights in which each gem of `factors` is scaled by its factor, those gems together keep
/// their chance, and every other gem keeps exactly its own. No weight becomes 0, or stops being 0.
fn shifted(weights: &Weights, factors: &[(Gem, f64)]) -> Vec<u32> {
    const THOUSANDTHS_OF_A_PERCENT: u32 = 100_000;
    let old = |gem: &Gem| weights.each()[gem.index()];
    let moved: Vec<_> = factors.iter().filter(|(gem, _)| is_tunable(weights, *gem)).collect();
    if moved.iter().all(|(_, factor)| *factor == moved[0].1) {
        return weights.each().into();
    }
    let moved_weight: u32 = moved.iter().map(|(gem, _)| old(gem)).sum();
    let fits_percentages = moved.iter().all(|(gem, _)| weights.chance(gem.index()) >= 0.002)
        && (moved_weight == weights.total()
            || THOUSANDTHS_OF_A_PERCENT.is_multiple_of(weights.total()));
    let total = if fits_percentages { THOUSANDTHS_OF_A_PERCENT } else { finest_total(weights) };
    let scaled =
        |weight: u32| (u64::from(weight) * u64::from(total) / u64::from(weights.total())) as u32;
    let mut whole: Vec<_> = weights.each().iter().map(|&weight| scaled(weight)).collect();

    // Each gem takes its share of what the gems before it left, so the rounding adds up.
    let mut left = scaled(moved_weight);
    for (index, &&(gem, factor)) in moved.iter().enumerate() {
        let wanted: f64 =
            moved[index..].iter().map(|(gem, factor)| f64::from(old(gem)) * factor).sum();
        let share = (f64::from(left) * f64::from(old(&gem)) * factor / wanted).round() as u32;
        whole[gem.index()] = share.clamp(1, left - (moved.len() - 1 - index) as u32);
        left -= whole[gem.index()];
    }
    whole
}

/// The game with one level's or feature's weights `shifted`, on the opening board and in refills.
pub(crate) fn shifted_rules(rules: &Rules, section: Section, factors: &[(Gem, f64)]) -> Rules {
    rules.with_weights(section, |weights| {
        Weights::from_whole(&shifted(weights, factors)).expect("the sum is within the limit")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shift(weights: &[u32], factors: &[f64]) -> Vec<u32> {
        let factors: Vec<_> = (0..).map(Gem::from_index).zip(factors.iter().copied()).collect();
        shifted(&Weights::from_whole(weights).unwrap(), &factors)
    }

    #[test]
    fn held_gems_keep_their_exact_chance_and_none_vanishes() {
        assert_eq!(shift(&[30, 70, 0, 3], &[7.0 / 3.0, 1.0, 5.0]), [50_000, 50_000, 0, 3000]);
        assert_eq!(shift(&[30, 70, 0, 3], &[1e12, 1.0, 5.0]), [99_999, 1, 0, 3000]);
    }

    #[test]
    fn rescaling_does_not_make_a_rare_gem_likelier() {
        assert_eq!(shift(&[299_999, 700_000, 1], &[1.0; 3]), [299_999, 700_000, 1]);
        assert_eq!(shift(&[333_333, 666_666, 1], &[4.0, 1.0, 1.0]), [666_666, 333_333, 1]);
        assert_eq!(shift(&[499_989, 499_986, 25], &[1.0, 1.0, 1.2])[2], 30);
    }
}
