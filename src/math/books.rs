//! Chooses the rounds that stand for a level in a set of books, and weights them.
//!
//! Most books are plain rounds. The rest are the biggest wins of a far longer run, which also says
//! how likely each band of pay is. The books of a band share its chance, as in stratified sampling.
//! A last small shift between the books above and below the mean makes the RTP exactly the declared one.

use std::collections::BTreeMap;

use super::run::{Job, RunControl, Seeds, run};
use super::tally::Tally;
use crate::game::rules::{Level, Rules};
use crate::math::estimate::{Estimate, STAKE, cost};

/// The weights sum to about this, which a double holds exactly.
const TOTAL_WEIGHT: f64 = 1e15;
const BANDS_A_DOUBLING: f64 = 8.0;

/// The rounds that become a level's books.
pub(crate) struct Selection {
    /// The books begin with this many rounds from nonce 0.
    plain: u64,
    /// Then come the biggest wins of the survey, one from each of its equal parts.
    big_wins: Vec<u64>,
    survey: Tally,
}

/// For each pay among the books, how many have it and the weight of each.
pub(crate) struct Weighting(BTreeMap<u64, (u64, u64)>);

/// The rounds behind a level's books. A dear mode's rounds are long, and vary less for their cost.
pub(crate) fn survey_rounds(level: &Level, books: u64) -> u64 {
    let rounds_a_book = if cost(level) >= 10.0 { 10 } else { 100 };
    books.saturating_mul(rounds_a_book).min(200_000_000)
}

impl Selection {
    pub fn new(
        rules: &Rules,
        level: &Level,
        seeds: &Seeds,
        books: u64,
        control: &RunControl,
    ) -> Self {
        let parts = (books / 50).min(5000);
        let (plain, length) = (books - parts, survey_rounds(level, books) / parts.max(1));
        let job = |part: u64| Job {
            nonces: plain + part * length..plain + (part + 1) * length,
            ..seeds.job(rules, level, 0)
        };
        let (mut big_wins, mut survey) = (Vec::new(), Tally::new(rules, level));
        for first in (0..parts).step_by(32).take_while(|_| !control.is_stopped()) {
            for tally in run(&(first..parts.min(first + 32)).map(job).collect::<Vec<_>>(), control)
            {
                big_wins.extend(tally.best.map(|(_, nonce)| nonce.0));
                survey.merge(&tally);
            }
        }
        Self { plain, big_wins, survey }
    }

    /// The books' nonces, in order.
    pub fn nonces(&self) -> impl Iterator<Item = u64> {
        (0..self.plain).chain(self.big_wins.iter().copied())
    }

    /// `books` counts the books by their pay. Their weighted mean becomes `mean_pay`, if any pay
    /// lies on each side of it.
    pub fn weigh(&self, books: &BTreeMap<u64, u64>, mean_pay: f64) -> Weighting {
        let band = |pay| {
            let pay = self.survey.pays.lowest_equivalent(pay) as f64;
            ((pay + 1.0).log2() * BANDS_A_DOUBLING) as u32
        };
        // For each band that has books: how many, and the survey's rounds that they stand for.
        let mut bands = BTreeMap::<u32, (u64, u64)>::new();
        books.iter().for_each(|(&pay, count)| bands.entry(band(pay)).or_default().0 += count);
        let lowest = bands.keys().next().copied().unwrap_or(0);
        for bin in self.survey.pays.iter_recorded() {
            let at_or_below =
                bands.range_mut(..=band(bin.value_iterated_to()).max(lowest)).next_back();
            at_or_below.into_iter().for_each(|(_, (_, rounds))| *rounds += bin.count_at_value());
        }
        let rounds_a_book = |pay| {
            let (books, rounds) = bands[&band(pay)];
            rounds.max(books) as f64 / books as f64
        };

        let side = |pay: u64| usize::from(pay as f64 > mean_pay);
        let (mut rounds, mut paid) = ([0.0; 2], [0.0; 2]);
        for (&pay, &count) in books {
            rounds[side(pay)] += count as f64 * rounds_a_book(pay);
            paid[side(pay)] += count as f64 * rounds_a_book(pay) * pay as f64;
        }
        let [low, high] = [0, 1].map(|side| paid[side] / rounds[side]);
        let shares = match rounds.contains(&0.0) {
            true => [1.0; 2],
            false => [high - mean_pay, mean_pay - low].map(|pull| pull / (high - low)),
        };
        let weight =
            |pay| TOTAL_WEIGHT * shares[side(pay)] * rounds_a_book(pay) / rounds[side(pay)];
        let weights =
            books.iter().map(|(&pay, &count)| (pay, (count, (weight(pay).round() as u64).max(1))));
        Weighting(weights.collect())
    }

    /// The plain RTP of the survey's rounds, if it had any.
    pub fn surveyed_rtp(&self, level: &Level) -> Option<f64> {
        (self.survey.rounds > 0).then(|| Estimate::rtp(&self.survey).value / cost(level))
    }
}

impl Weighting {
    /// The weight of a book with this pay.
    pub fn of(&self, pay: u64) -> u64 {
        self.0.get(&pay).map_or(0, |&(_, weight)| weight)
    }

    /// How many books have a pay that `is_counted`.
    pub fn books(&self, is_counted: impl Fn(u64) -> bool) -> u64 {
        self.0.iter().filter(|(pay, _)| is_counted(**pay)).map(|(_, (count, _))| count).sum()
    }

    /// Each pay in stakes, from the least, with its probability.
    pub fn distribution(&self) -> Vec<(f64, f64)> {
        let total: u64 = self.0.values().map(|(count, weight)| count * weight).sum();
        let chance = |&(count, weight): &(u64, u64)| (count * weight) as f64 / total as f64;
        self.0.iter().map(|(&pay, books)| (pay as f64 / STAKE, chance(books))).collect()
    }
}
