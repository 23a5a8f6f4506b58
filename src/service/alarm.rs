//! The one rule by which the report and the metrics raise the alarm over a game's day.
//!
//! Pays are too skewed for a band around the RTP, and a cheat's large stakes would widen the band.
//! So the rule is a set of wagers at fair odds on each round's pay, from a fortune of 1. However
//! players choose their stakes, and however often the fortune is looked at, honest rounds take it to
//! 1/p with a chance of at most p (Ville's inequality).

use std::collections::BTreeMap;

use serde::Serialize;

use super::returns::Designs;
use crate::game::rules::{Level, Rules};
use crate::game::session::PlayedRound;
use crate::math::estimate::Estimate;
use crate::math::tally::Tally;

/// The chance that an honest day raises any alarm.
const FALSE_ALARM: f64 = 0.01;
/// That chance is shared among at least this many lines, since more may come later in the day.
const LEAST_LINES: usize = 10;
/// What a wager risks of its fortune on each round.
const FRACTIONS: [f64; 7] = [0.9, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001];
/// The odds come from a simulation, and favour the game by this many of its standard errors.
const Z: f64 = 4.0;
const SCORES: [Score; 9] = [
    Score::Reaches(f64::MIN_POSITIVE),
    Score::Reaches(5.0),
    Score::Reaches(20.0),
    Score::Reaches(100.0),
    Score::Reaches(500.0),
    Score::PayUpTo(2.0),
    Score::PayUpTo(10.0),
    Score::PayUpTo(50.0),
    Score::PayUpTo(500.0),
];

/// What a wager is on, given a round's pay in units of its cost.
#[derive(Clone, Copy)]
enum Score {
    /// 1 if the pay is at least this, and otherwise 0.
    Reaches(f64),
    PayUpTo(f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Alarm {
    /// A level that was played is designed to return 100% or more.
    GameOverpays,
    WinsTooHigh,
    WinsTooLow,
}

/// Rounds by level, then by the power of two of their cost and by their rounded pay.
#[derive(Clone, Default)]
pub(crate) struct Outcomes(BTreeMap<u8, BTreeMap<(u32, u64), u64>>);

/// For each score and fraction, the logarithm of the fortune from wagering on high and on low scores.
type LogFortunes = [[[f64; 2]; FRACTIONS.len()]; SCORES.len()];

/// Keeps the six leading bits, so that a day has few distinct pays. A tally's histogram keeps more.
fn rounded(pay: u64) -> u64 {
    let dropped = pay.checked_ilog2().unwrap_or(0).saturating_sub(5);
    pay >> dropped << dropped
}

impl Score {
    fn of(self, level: &Level, pay: u64) -> f64 {
        let pay = rounded(pay) as f64 / level.cost().0 as f64;
        match self {
            Self::Reaches(least) => f64::from(pay >= least),
            Self::PayUpTo(most) => pay.min(most),
        }
    }

    fn greatest(self) -> f64 {
        match self {
            Self::Reaches(_) => 1.0,
            Self::PayUpTo(most) => most,
        }
    }

    /// The least and the most that this can average over honest rounds.
    fn honest_mean(self, level: &Level, tally: &Tally) -> [f64; 2] {
        // With moves, all that can be held against players is to win back more than they stake.
        match (self, level.moves()) {
            (Self::Reaches(least), Some(_)) => return [0.0, least.recip().min(1.0)],
            (Self::PayUpTo(_), Some(_)) => return [0.0, 1.0],
            (_, None) => {}
        }
        let rounds = tally.rounds as f64;
        let [value, square] = [1, 2].map(|power| {
            let bins = tally.pays.iter_recorded();
            let terms = bins.map(|bin| {
                self.of(level, bin.value_iterated_to()).powi(power) * bin.count_at_value() as f64
            });
            terms.sum::<f64>() / rounds
        });
        let standard_error = ((square - value * value).max(0.0) / rounds).sqrt();
        Estimate { value, standard_error }.bounds(Z, tally.rounds, self.greatest())
    }
}

impl Outcomes {
    pub fn add(&mut self, played: &PlayedRound) {
        let class = (played.cost.max(1).ilog2(), rounded(played.round.pay.0));
        *self.0.entry(played.round.level).or_default().entry(class).or_default() += 1;
    }

    /// `lines` is the number of games and currencies that are judged for this day.
    pub fn alarm(&self, rules: &Rules, designs: &mut Designs, lines: usize) -> Option<Alarm> {
        // `None` wagers on all rounds. The others wager on one size of cost each, so that a few
        // large bets are not lost among many small ones.
        let mut fortunes = BTreeMap::<Option<u32>, LogFortunes>::new();
        for (&level, counts) in &self.0 {
            let level = rules.level(level).ok()?;
            let design = designs.of(rules, level);
            if design.overpays {
                return Some(Alarm::GameOverpays);
            }
            for (index, score) in SCORES.into_iter().enumerate() {
                let [low, high] = score.honest_mean(level, &design.tally);
                for (&(size, pay), &count) in counts {
                    let scored = score.of(level, pay);
                    let gains = [scored / high - 1.0, (low - scored) / (score.greatest() - low)];
                    for class in [None, Some(size)] {
                        let logs = &mut fortunes.entry(class).or_default()[index];
                        for (logs, fraction) in logs.iter_mut().zip(FRACTIONS) {
                            (0..2).for_each(|side| {
                                logs[side] += count as f64 * (fraction * gains[side]).ln_1p()
                            });
                        }
                    }
                }
            }
        }
        let [from_high, from_low] = [0, 1].map(|side| {
            let of_class = |(class, logs): (&Option<u32>, &LogFortunes)| {
                let share = class.map_or(0.5, |_| 0.5 / f64::from(u64::BITS));
                share * logs.as_flattened().iter().map(|logs| logs[side].exp()).sum::<f64>()
            };
            fortunes.iter().map(of_class).sum::<f64>() / (2 * SCORES.len() * FRACTIONS.len()) as f64
        });
        let is_raised = from_high + from_low >= lines.max(LEAST_LINES) as f64 / FALSE_ALARM;
        is_raised.then_some(if from_high >= from_low {
            Alarm::WinsTooHigh
        } else {
            Alarm::WinsTooLow
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::fair::Nonce;
    use crate::game::round::{Policy, Round};
    use crate::game::session::{Progress, Stake};
    use crate::math::run::{RunControl, Seeds, run};
    use crate::testing::frozen;

    fn rounds<'a>(
        rules: &'a Rules,
        level: u8,
        seeds: &Seeds,
    ) -> impl Iterator<Item = Round> + use<'a> {
        let resolver = seeds.resolver(rules, rules.level(level).unwrap());
        Nonce::FIRST.run_of(1 << 40).unwrap().map(move |nonce| resolver.round(nonce))
    }

    fn alarm_of(rules: &Rules, bets: impl Iterator<Item = (u64, Round)>) -> Option<Alarm> {
        let mut outcomes = Outcomes::default();
        for (stake, round) in bets {
            let stake = Stake::new(stake, rules).unwrap();
            outcomes.add(&Progress::default().settle(rules, round, stake, |_| 0));
        }
        outcomes.alarm(rules, &mut Designs::default(), 1)
    }

    #[test]
    fn honest_days_on_the_most_skewed_level_raise_it_less_than_once_in_a_hundred() {
        let (rules, mut designs) = (frozen("duobao"), Designs::default());
        let level = rules.level(3).unwrap();
        let alarms = (0..600).filter(|day| {
            let mut counts = BTreeMap::new();
            for (size, rounds) in [(6, [300, 20_000, 200_000][day % 3]), (13, 130)] {
                let job = Seeds::named(&format!("{day} {size}")).job(&rules, level, rounds);
                for bin in run(&[job], &RunControl::default())[0].pays.iter_recorded() {
                    *counts.entry((size, rounded(bin.value_iterated_to()))).or_default() +=
                        bin.count_at_value();
                }
            }
            Outcomes([(3, counts)].into()).alarm(&rules, &mut designs, 1).is_some()
        });
        assert!(alarms.count() <= 2);
    }

    #[test]
    fn a_few_large_stakes_on_winners_raise_it_among_many_honest_rounds() {
        let rules = frozen("duobao");
        let honest =
            || rounds(&rules, 1, &Seeds::named("a")).take(20_000).map(|round| (100, round));
        let others = || rounds(&rules, 1, &Seeds::named("b")).map(|round| (10_000, round));
        assert_eq!(alarm_of(&rules, honest().chain(others().take(130))), None);
        let winners = others().filter(|(_, round)| round.pay.0 > 0).take(40);
        assert_eq!(alarm_of(&rules, honest().chain(winners)), Some(Alarm::WinsTooHigh));
    }

    #[test]
    fn withheld_wins_raise_it() {
        let rules = frozen("duobao");
        let small = rounds(&rules, 1, &Seeds::named("a")).filter(|round| round.pay.0 < 500);
        assert_eq!(
            alarm_of(&rules, small.take(5000).map(|round| (100, round))),
            Some(Alarm::WinsTooLow)
        );
    }

    #[test]
    fn a_game_that_is_designed_to_overpay_raises_it_with_its_first_round() {
        let text = "name = 't'\nmax_steps = 1\n[[level]]\nsize = 2\nmin_group = 4\n\
                    gem = [{ name = 'a', weight = 1, pays = [76.8] }, { name = 'b', weight = 1, pays = [76.8] }]";
        let rules = Rules::parse(text).unwrap();
        let first = rounds(&rules, 1, &Seeds::default()).take(1).map(|round| (100, round));
        assert_eq!(alarm_of(&rules, first), Some(Alarm::GameOverpays));
    }

    #[test]
    fn with_moves_it_is_raised_by_players_who_beat_the_game_and_not_by_poor_ones() {
        let text = include_str!("../../configs/swap.toml");
        let rules = Rules::parse(text).unwrap();
        let play = |policy, seed| rounds(&rules, 1, &Seeds::named(seed).with_policy(policy));
        assert_eq!(
            alarm_of(&rules, play(Policy::First, "a").take(500).map(|round| (100, round))),
            None
        );
        // The better of two rounds stands in for a stronger player than any policy.
        let best = play(Policy::Lookahead, "a").zip(play(Policy::Lookahead, "b"));
        let best = best.map(|(a, b)| if a.pay > b.pay { a } else { b });
        assert_eq!(
            alarm_of(&rules, best.take(500).map(|round| (100, round))),
            Some(Alarm::WinsTooHigh)
        );
    }
}
