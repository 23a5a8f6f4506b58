//! The odds of one draw.

use crate::input::limits::MAX_WEIGHT_SUM;

/// The smallest whole numbers in the ratio of some weights. Their sum is 1 to 1,000,000.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Weights {
    each: Vec<u32>,
    running_sums: Vec<u32>,
    total: u32,
    words_per_ticket: u64,
}

/// Some values in rising order, each with a weight above 0 (rule 12.1).
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Choice {
    pub(super) values: Vec<u32>,
    pub(super) weights: Weights,
}

impl Choice {
    pub fn certain(value: u32) -> Self {
        let weights = Weights::from_whole(&[1]).expect("1 is a valid weight");
        Self { values: vec![value], weights }
    }

    pub fn values(&self) -> &[u32] {
        &self.values
    }

    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Each value with its weight.
    pub fn options(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        self.values.iter().copied().zip(self.weights.each().iter().copied())
    }

    pub fn largest(&self) -> u32 {
        self.values[self.values.len() - 1]
    }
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
    pub fn from_whole(whole: &[u32]) -> Result<Self, WeightsFault> {
        let divisor = whole.iter().copied().fold(0, num_integer::gcd);
        let each = whole.iter().map(|weight| weight.checked_div(divisor));
        let each: Vec<_> = each.collect::<Option<_>>().ok_or(WeightsFault::AllZero)?;
        let mut total = 0_u32;
        let running_sums = each.iter().map(|&weight| {
            total = total.saturating_add(weight);
            total
        });
        let running_sums = running_sums.collect();
        match total {
            0 => Err(WeightsFault::AllZero),
            1..=MAX_WEIGHT_SUM => Ok(Self {
                each,
                running_sums,
                total,
                words_per_ticket: (1 << 32) / u64::from(total),
            }),
            _ => Err(WeightsFault::TooFine),
        }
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
