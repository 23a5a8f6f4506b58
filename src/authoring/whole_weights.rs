//! Turns typed weights into whole ones, also as Excel and Python print them: 0.333333333 or
//! 0.30000000000000004.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{ToPrimitive, Zero};
use num_integer::{Integer, lcm};

use crate::authoring::decimal::Decimal;
use crate::game::rules::{Weights, WeightsFault};
use crate::input::limits::MAX_WEIGHT_SUM;

/// Weights are compared in units of 10^-PLACES, which keeps every product here within 128 bits.
const PLACES: u32 = 18;
const LARGEST: u128 = 10_u128.pow(30);
/// A number with fewer significant digits is taken to be exact.
const ROUNDED_DIGITS: u64 = 6;
/// A double holds 15 digits for certain, and whatever is printed beyond them is noise.
const DOUBLE_PRECISION: u128 = 10_u128.pow(15);
/// Rounding may change a weight's chance by at most one part in this many.
const LEAST_ACCURACY: u128 = 1000;

impl Weights {
    /// The weights exactly as typed if the limit allows, which keeps every game's hash. Otherwise the
    /// nearest that it allows, with words for how they were found.
    pub fn from_typed(typed: &[Decimal]) -> Result<(Self, Option<String>), WeightsFault> {
        let fault = match reduced(typed) {
            Ok(exact) => return Ok((exact, None)),
            Err(fault) => fault,
        };
        // Whole numbers are odds that someone chose, and not the printout of a calculation.
        if fault == WeightsFault::AllZero || typed.iter().all(|weight| weight.whole().is_some()) {
            return Err(fault);
        }
        let units = typed
            .iter()
            .map(|weight| in_places(weight, PLACES).to_u128().filter(|&units| units <= LARGEST));
        let units: Vec<_> = units.collect::<Option<_>>().ok_or(fault)?;
        let (weights, how) = (simplest_fractions(typed, &units)
            .map(|weights| (weights, "read as the fractions that they stand for")))
        .or_else(|| Some((rounded(&units)?, "rounded")))
        .filter(|(weights, _)| {
            typed.iter().zip(weights.each()).all(|(typed, &whole)| typed.is_zero() == (whole == 0))
        })
        .ok_or(fault)?;
        let ratio: Vec<_> = weights.each().iter().map(u32::to_string).collect();
        let words =
            format!("have too many digits to use exactly, and were {how}: {}", ratio.join(" : "));
        Ok((weights, Some(words)))
    }
}

/// The number in units of `10^-places`, with any further digits cut off.
fn in_places(number: &Decimal, places: u32) -> BigInt {
    number.0.with_scale(places.into()).into_bigint_and_scale().0
}

/// The smallest whole numbers in exactly this ratio.
fn reduced(typed: &[Decimal]) -> Result<Weights, WeightsFault> {
    let places = typed.iter().map(Decimal::places).max().unwrap_or(0);
    let whole: Vec<_> = typed.iter().map(|weight| in_places(weight, places)).collect();
    let divisor = whole.iter().fold(BigInt::zero(), |divisor, weight| divisor.gcd(weight));
    let divisor = divisor.max(BigInt::from(1));
    let smallest = whole.iter().map(|weight| (weight / &divisor).to_u32());
    Weights::from_whole(&smallest.collect::<Option<Vec<_>>>().ok_or(WeightsFault::TooFine)?)
}

fn simplest_fractions(typed: &[Decimal], units: &[u128]) -> Option<Weights> {
    let one = 10_u128.pow(PLACES);
    let fractions = typed.iter().zip(units).map(|(typed, &units)| {
        // The last digit may have been rounded or cut off.
        let last_digit = 10_u128.pow(PLACES.saturating_sub(typed.places()));
        let is_exact = typed.places() == 0 || typed.0.digits() < ROUNDED_DIGITS;
        let slack = if is_exact { 0 } else { last_digit.max(units / DOUBLE_PRECISION) };
        simplest_between((units.saturating_sub(slack), one), (units + slack, one))
    });
    let fractions: Vec<_> = fractions.collect();
    let denominator = fractions.iter().try_fold(1, |common, &(_, under)| {
        Some(lcm(common, under)).filter(|&common| common <= u32::MAX.into())
    })?;
    let whole =
        fractions.iter().map(|&(over, under)| Decimal::new(over * (denominator / under), 0));
    reduced(&whole.collect::<Vec<_>>()).ok()
}

/// The fraction with the least denominator from `low` to `high`, found by their continued fractions.
fn simplest_between(low: (u128, u128), high: (u128, u128)) -> (u128, u128) {
    let whole = low.0 / low.1;
    if low.0.is_multiple_of(low.1) {
        return (whole, 1);
    }
    if whole < high.0 / high.1 {
        return (whole + 1, 1);
    }
    let (over, under) = simplest_between((high.1, high.0 % high.1), (low.1, low.0 % low.1));
    (whole * over + under, over)
}

/// Shares out the largest sum that the limit allows. What is left over goes to the largest remainders.
fn rounded(units: &[u128]) -> Option<Weights> {
    let (total, most): (u128, u128) = (units.iter().sum(), MAX_WEIGHT_SUM.into());
    let mut whole: Vec<_> =
        units.iter().map(|units| (units * most).checked_div(total)).collect::<Option<_>>()?;
    let mut by_remainder: Vec<_> = (0..units.len()).collect();
    by_remainder.sort_by_key(|&index| total - units[index] * most % total);
    let left_over = most - whole.iter().sum::<u128>();
    by_remainder.into_iter().take(left_over as usize).for_each(|index| whole[index] += 1);

    let is_near = |(&whole, &units): (&u128, &u128)| {
        (whole * total).abs_diff(units * most) <= units * most / LEAST_ACCURACY
    };
    let near = whole.iter().zip(units).all(is_near).then_some(whole)?;
    Weights::from_whole(&near.into_iter().map(|whole| whole as u32).collect::<Vec<_>>()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(typed: &str) -> Option<(Vec<u32>, bool)> {
        let typed: Vec<Decimal> = typed.split(' ').map(|weight| weight.parse().unwrap()).collect();
        let (weights, words) = Weights::from_typed(&typed).ok()?;
        Some((weights.each().into(), words.is_some()))
    }

    #[test]
    fn printouts_become_the_fractions_that_they_stand_for() {
        for (typed, whole) in [
            ("0.333333333 0.666666667", &[1, 2][..]),
            ("0.333333333 0.333333333 0.333333334 0", &[1, 1, 1, 0]),
            ("0.1 0.30000000000000004 0.6000000000000001", &[1, 3, 6]),
            ("29.126213592233007 67.96116504854369 2.912621359223301", &[30, 70, 3]),
            ("0.142857143 0.5 0.357142857", &[2, 7, 5]),
        ] {
            assert_eq!(read(typed), Some((whole.into(), true)), "{typed}");
        }
    }

    #[test]
    fn other_long_decimals_are_rounded_and_those_that_fit_stay_exact() {
        assert_eq!(read("0.318309886 0.681690114001"), Some((vec![31_831, 68_169], true)));
        assert_eq!(read("0.333333 0.666667"), Some((vec![333_333, 666_667], false)));
    }

    #[test]
    fn odds_that_rounding_would_change_are_refused() {
        for typed in
            ["9999999 1", "0.99999987654321 0.00000012345679", "1 1e-30", "1e29 0.123456789"]
        {
            assert_eq!(read(typed), None, "{typed}");
        }
    }
}
