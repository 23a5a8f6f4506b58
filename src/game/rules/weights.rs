//! The odds of one draw.

use crate::input::decimal::Decimal;
use crate::input::limits::MAX_WEIGHT_SUM;

/// The smallest whole numbers in the ratio of some weights. Their sum is 1 to 1,000,000.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Weights {
    each: Vec<u32>,
    running_sums: Vec<u32>,
    total: u32,
    words_per_ticket: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WeightsFault {
    AllZero,
    TooFine,
}

impl WeightsFault {
    /// The cause and the remedy, where `what` names the key of the weights.
    pub fn explained(self, what: &str) -> (String, &'static str) {
        match self {
            Self::AllZero => {
                (format!("every {what} is 0"), "give at least one entry a weight above 0")
            }
            Self::TooFine => (
                format!(
                    "as the smallest whole numbers, each entry's {what} sums to over 1,000,000"
                ),
                "round the weights to fewer digits, such as percentages with up to three decimals",
            ),
        }
    }
}

impl Weights {
    pub fn reduce(typed: &[Decimal]) -> Result<Self, WeightsFault> {
        // Ratios to one of the weights have small terms in any valid list, whereas a common
        // denominator of 30-digit decimals may not fit 128 bits.
        let unit = *typed.iter().find(|weight| !weight.is_zero()).ok_or(WeightsFault::AllZero)?;
        let limit = u128::from(MAX_WEIGHT_SUM);
        let mut ratios = Vec::new();
        let mut denominator = 1;
        for weight in typed {
            let (over, under) = weight.ratio_to(unit).ok_or(WeightsFault::TooFine)?;
            if over > limit || under > limit {
                return Err(WeightsFault::TooFine);
            }
            denominator = num_integer::lcm(denominator, under);
            if denominator > limit {
                return Err(WeightsFault::TooFine);
            }
            ratios.push((over, under));
        }
        let whole: Vec<_> = ratios.iter().map(|(over, under)| over * denominator / under).collect();
        let total: u128 = whole.iter().sum();
        if total > limit {
            return Err(WeightsFault::TooFine);
        }
        let each: Vec<_> = whole.iter().map(|&weight| weight as u32).collect();
        let mut running_sums = each.clone();
        for index in 1..each.len() {
            running_sums[index] += running_sums[index - 1];
        }
        Ok(Self {
            each,
            running_sums,
            total: total as u32,
            words_per_ticket: (1 << 32) / total as u64,
        })
    }

    pub fn from_whole(whole: &[u32]) -> Result<Self, WeightsFault> {
        Self::reduce(&whole.iter().map(|&weight| u64::from(weight).into()).collect::<Vec<_>>())
    }

    #[inline]
    pub fn each(&self) -> &[u32] {
        &self.each
    }

    /// For each weight, its sum with those before it.
    #[inline]
    pub fn running_sums(&self) -> &[u32] {
        &self.running_sums
    }

    pub fn total(&self) -> u32 {
        self.total
    }

    /// How many of the 2^32 words stand for each ticket.
    pub fn words_per_ticket(&self) -> u64 {
        self.words_per_ticket
    }
}
