//! Numbers exactly as they were typed, never through a float.

use std::fmt;
use std::str::FromStr;

use num_integer::gcd;

use crate::input::limits::MAX_NUMBER_DIGITS;

/// The number `digits / 10^scale`, which is never negative and has at most 30 digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Decimal {
    digits: u128,
    scale: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DecimalFault {
    Negative,
    TooLong,
    NotANumber,
}

impl Decimal {
    pub fn new(mut digits: u128, mut scale: u32) -> Self {
        while scale > 0 && digits.is_multiple_of(10) {
            (digits, scale) = (digits / 10, scale - 1);
        }
        Self { digits, scale }
    }

    /// At most `most` numbers from `from` up to `to`. `None` unless they rise.
    pub fn steps(from: Self, to: Self, step: Self, most: usize) -> Option<Vec<Self>> {
        let scale = from.scale.max(to.scale).max(step.scale);
        let digits = |number: Self| number.digits.checked_mul(10_u128.pow(scale - number.scale));
        let (from, to, step) = (digits(from)?, digits(to)?, digits(step)?);
        let count = to.checked_sub(from)?.checked_div(step)?;
        Some((0..=count).take(most).map(|index| Self::new(from + index * step, scale)).collect())
    }

    pub fn is_zero(self) -> bool {
        self.digits == 0
    }

    /// The digits after the point, without zeros at their end.
    pub fn places(self) -> u32 {
        self.scale
    }

    pub fn significant_digits(self) -> u32 {
        self.digits.checked_ilog10().map_or(0, |power| power + 1)
    }

    /// The number in units of `10^-places`, with any further digits cut off.
    pub fn in_places(self, places: u32) -> Option<u128> {
        match places.checked_sub(self.scale) {
            Some(more) => self.digits.checked_mul(10_u128.pow(more)),
            None => Some(self.digits / 10_u128.pow(self.scale - places)),
        }
    }

    /// `factor` must be at most 10^8.
    pub fn times(self, factor: u64) -> Self {
        Self::new(self.digits * u128::from(factor), self.scale)
    }

    pub fn whole(self) -> Option<u128> {
        (self.scale == 0).then_some(self.digits)
    }

    /// `self / other` in lowest terms, unless a term overflows. `other` must not be zero.
    pub fn ratio_to(self, other: Self) -> Option<(u128, u128)> {
        if self.is_zero() {
            return Some((0, 1));
        }
        let lowest = |a: u128, b: u128| (a / gcd(a, b), b / gcd(a, b));
        let (over, under) = lowest(self.digits, other.digits);
        let tens = 10_u128.pow(self.scale.abs_diff(other.scale));
        if self.scale >= other.scale {
            let (over, tens) = lowest(over, tens);
            Some((over, under.checked_mul(tens)?))
        } else {
            let (under, tens) = lowest(under, tens);
            Some((over.checked_mul(tens)?, under))
        }
    }

    /// `self × over / under`, if that is a whole number. Both terms must be at most 10^8.
    pub fn times_exactly(self, over: u64, under: u64) -> Option<u128> {
        let numerator = self.digits * u128::from(over);
        let denominator = 10_u128.pow(self.scale) * u128::from(under);
        numerator.is_multiple_of(denominator).then(|| numerator / denominator)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, places) = (10_u128.pow(self.scale), self.scale as usize);
        write!(f, "{}", self.digits / unit)?;
        if places > 0 { write!(f, ".{:0places$}", self.digits % unit) } else { Ok(()) }
    }
}

impl From<u64> for Decimal {
    fn from(whole: u64) -> Self {
        Self { digits: whole.into(), scale: 0 }
    }
}

impl FromStr for Decimal {
    type Err = DecimalFault;

    /// Reads `12`, `0.5`, `1_000` and `2.5e3`.
    fn from_str(text: &str) -> Result<Self, DecimalFault> {
        let text = text.replace('_', "");
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
        if !is_digits(&all) || !is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent)) {
            return Err(DecimalFault::NotANumber);
        }
        let significant = all.trim_matches('0');
        if significant.is_empty() {
            return Ok(Self::from(0));
        }
        if text.starts_with('-') {
            return Err(DecimalFault::Negative);
        }
        let exponent: i32 = exponent.parse().map_err(|_| DecimalFault::TooLong)?;
        let trailing_zeros = all.len() - all.trim_end_matches('0').len();
        let power = i64::from(exponent) + trailing_zeros as i64 - fraction.len() as i64;
        let written_out = (significant.len() as i64 + power.max(0)).max(-power);
        if written_out > MAX_NUMBER_DIGITS as i64 {
            return Err(DecimalFault::TooLong);
        }
        let digits: u128 = significant.parse().map_err(|_| DecimalFault::TooLong)?;
        Ok(Self {
            digits: digits * 10_u128.pow(power.max(0) as u32),
            scale: (-power).max(0) as u32,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Decimal {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_number_are_equal() {
        for text in ["2500", "+2_500.000", "2.5e3", "25000E-1", "0.0025e+6"] {
            assert_eq!(read(text), Decimal::from(2500), "{text}");
        }
    }

    #[test]
    fn decimals_that_floats_round_stay_exact() {
        assert_eq!(read("0.07").times_exactly(100, 1), Some(7));
        assert_eq!(read("0.29").times_exactly(100, 1), Some(29));
        assert_eq!(read("0.070000000000000000001").times_exactly(100, 1), None);
        assert_eq!(read("0.6").ratio_to(read("0.04")), Some((15, 1)));
    }

    #[test]
    fn the_limit_is_thirty_digits_written_out() {
        assert!("1e29".parse::<Decimal>().is_ok() && "1e-30".parse::<Decimal>().is_ok());
        for text in ["1e30", "1e-31", "1e999999999999", "1.000000000000000000000000000001"] {
            assert_eq!(text.parse::<Decimal>(), Err(DecimalFault::TooLong), "{text}");
        }
        for text in ["", "inf", "nan", "1e", "1.2.3", "--1"] {
            assert_eq!(text.parse::<Decimal>(), Err(DecimalFault::NotANumber), "{text}");
        }
    }
}
