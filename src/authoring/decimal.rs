//! Numbers exactly as they were typed, never through a float.

use std::fmt;
use std::str::FromStr;

use bigdecimal::{BigDecimal, Signed, ToPrimitive, Zero};

use crate::input::limits::MAX_NUMBER_DIGITS;

/// A number that is never negative, without zeros at the end of its decimals.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Decimal(pub BigDecimal);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DecimalFault {
    Negative,
    TooLong,
    NotANumber,
}

impl Decimal {
    /// The number `digits / 10^places`.
    pub fn new(digits: u128, places: u32) -> Self {
        BigDecimal::new(digits.into(), places.into()).into()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    /// The digits after the point.
    pub fn places(&self) -> u32 {
        self.0.fractional_digit_count().max(0) as u32
    }

    pub fn times(&self, factor: u64) -> Self {
        (&self.0 * factor).into()
    }

    pub fn to_f64(&self) -> f64 {
        self.0.to_f64().unwrap_or(f64::MAX)
    }

    pub fn whole(&self) -> Option<u128> {
        self.0.to_u128().filter(|_| self.0.is_integer())
    }

    /// The hundredths of the stake that this many credits make, if that is a whole number.
    pub fn hundredths(&self, credits_a_stake: u64) -> Option<u128> {
        let (scaled, credits) = (self.times(100).whole()?, credits_a_stake.into());
        scaled.is_multiple_of(credits).then(|| scaled / credits)
    }
}

impl From<BigDecimal> for Decimal {
    fn from(number: BigDecimal) -> Self {
        Self(number.normalized())
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.write_plain_string(f)
    }
}

impl FromStr for Decimal {
    type Err = DecimalFault;

    /// Reads `12`, `0.5`, `1_000` and `2.5e3`.
    fn from_str(text: &str) -> Result<Self, DecimalFault> {
        // Parsing takes time in the square of the length.
        if text.len() > 100 * MAX_NUMBER_DIGITS {
            return Err(DecimalFault::TooLong);
        }
        let number = Self::from(text.parse::<BigDecimal>().or(Err(DecimalFault::NotANumber))?);
        let (digits, scale) = (number.0.digits() as i64, number.0.fractional_digit_count());
        if number.0.is_negative() {
            Err(DecimalFault::Negative)
        } else if digits.saturating_sub(scale.min(0)).max(scale) > MAX_NUMBER_DIGITS as i64 {
            Err(DecimalFault::TooLong)
        } else {
            Ok(number)
        }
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
            assert_eq!(read(text), Decimal::new(2500, 0), "{text}");
        }
    }

    #[test]
    fn decimals_that_floats_round_stay_exact() {
        assert_eq!(read("0.07").hundredths(1), Some(7));
        assert_eq!(read("0.29").hundredths(1), Some(29));
        assert_eq!(read("0.070000000000000000001").hundredths(1), None);
    }

    #[test]
    fn the_limit_is_thirty_digits_written_out() {
        assert!("1e29".parse::<Decimal>().is_ok() && "1e-30".parse::<Decimal>().is_ok());
        for text in ["1e30", "1e-31", "1e999999999999", "1.000000000000000000000000000001"] {
            assert_eq!(text.parse::<Decimal>(), Err(DecimalFault::TooLong), "{text}");
        }
        for text in ["", "inf", "nan", "1e", "1.2.3", "--1", "."] {
            assert_eq!(text.parse::<Decimal>(), Err(DecimalFault::NotANumber), "{text}");
        }
    }
}
