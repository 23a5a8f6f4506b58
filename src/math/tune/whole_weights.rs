//! Scales weights by factors, and makes them whole numbers again.

use crate::authoring::edit::Section;
use crate::game::board::Gem;
use crate::game::rules::{Rules, Weights};
use crate::input::limits::MAX_WEIGHT_SUM;

/// A whole weight below this moves in steps too coarse to tune, so it keeps its chance.
const LEAST_TUNABLE_WEIGHT: u64 = 20;

/// Whether the weight is large enough, at the finest scale that the rules allow, to move in small steps.
pub(crate) fn is_tunable(weights: &Weights, option: usize) -> bool {
    let (weight, total) = (u64::from(weights.each()[option]), weights.total());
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

/// Whole weights in which each option of `factors` is scaled by its factor, those options together keep
/// their chance, and every other option keeps exactly its own. No weight becomes 0, or stops being 0.
pub(super) fn shifted(weights: &Weights, factors: &[(usize, f64)]) -> Vec<u32> {
    const THOUSANDTHS_OF_A_PERCENT: u32 = 100_000;
    let old = |option: &usize| weights.each()[*option];
    let moved: Vec<_> = factors.iter().filter(|(option, _)| is_tunable(weights, *option)).collect();
    if moved.iter().all(|(_, factor)| *factor == moved[0].1) {
        return weights.each().into();
    }
    let moved_weight: u32 = moved.iter().map(|(option, _)| old(option)).sum();
    let fits_percentages = moved.iter().all(|(option, _)| weights.chance(*option) >= 0.002)
        && (moved_weight == weights.total()
            || THOUSANDTHS_OF_A_PERCENT.is_multiple_of(weights.total()));
    let total = if fits_percentages { THOUSANDTHS_OF_A_PERCENT } else { finest_total(weights) };
    let scaled =
        |weight: u32| (u64::from(weight) * u64::from(total) / u64::from(weights.total())) as u32;
    let mut whole: Vec<_> = weights.each().iter().map(|&weight| scaled(weight)).collect();

    // Each option takes its share of what the options before it left, so the rounding adds up.
    let mut left = scaled(moved_weight);
    for (index, &&(option, factor)) in moved.iter().enumerate() {
        let wanted: f64 =
            moved[index..].iter().map(|(option, factor)| f64::from(old(option)) * factor).sum();
        let share = (f64::from(left) * f64::from(old(&option)) * factor / wanted).round() as u32;
        whole[option] = share.clamp(1, left - (moved.len() - 1 - index) as u32);
        left -= whole[option];
    }
    whole
}

/// The game with one level's or feature's weights `shifted`, on the opening board and in refills.
pub(crate) fn shifted_rules(rules: &Rules, section: Section, factors: &[(Gem, f64)]) -> Rules {
    let factors: Vec<_> = factors.iter().map(|&(gem, factor)| (gem.index(), factor)).collect();
    rules.with_weights(section, |weights| shifted(weights, &factors))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shift(weights: &[u32], factors: &[f64]) -> Vec<u32> {
        let factors: Vec<_> = (0..).zip(factors.iter().copied()).collect();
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
