//! The game from a player's seat: many real sessions, each from the same bankroll.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use rayon::prelude::*;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::estimate::{Estimate, wilson_interval};
use crate::game::fair::ServerSeed;
use crate::game::rules::{Level, Pay, Rules, RulesHash};
use crate::game::session::{Bet, Refusal, Session};
use crate::math::run::{RunControl, Seeds};

pub(crate) const PERCENTILES: [u8; 7] = [1, 5, 25, 50, 75, 95, 99];
const FAN_POINTS: u64 = 40;

/// Money is in minor units.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct BankrollPlan {
    pub bankroll: u64,
    pub stake: u64,
    /// A player leaves after this many rounds, or when a round costs more than what is left.
    pub rounds: u64,
    pub players: u64,
    /// Only for games without bricks.
    pub level: Option<u8>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct RuinStats {
    pub name: String,
    pub rules_hash: RulesHash,
    #[serde(flatten)]
    pub plan: BankrollPlan,
    /// What each round costs, in minor units.
    pub cost: u64,
    /// The share of players who could not pay for all their rounds.
    pub bust_probability: f64,
    pub bust_probability_ci95: [f64; 2],
    pub ahead_probability: f64,
    pub mean_rounds: f64,
    pub mean_result: f64,
    pub mean_result_ci95: [f64; 2],
    /// The next two lists follow this one.
    pub percentiles: [u8; PERCENTILES.len()],
    pub rounds_played: [u64; PERCENTILES.len()],
    /// The final balance less the bankroll.
    pub net_results: [i128; PERCENTILES.len()],
    /// The percentiles of the balance after each of some numbers of rounds.
    #[serde(skip)]
    pub fan: Vec<(u64, [u128; PERCENTILES.len()])>,
}

impl BankrollPlan {
    /// What each round costs. The levels of a journey all cost one stake.
    pub fn cost(&self, rules: &Rules) -> u64 {
        let cost = rules.level(self.level.unwrap_or(1)).map_or(Pay::STAKE, Level::cost);
        u64::try_from(u128::from(self.stake) * u128::from(cost.0) / u128::from(Pay::STAKE.0))
            .unwrap_or(u64::MAX)
    }
}

pub(crate) fn ruin_stats(
    rules: &Rules,
    seeds: &Seeds,
    plan: BankrollPlan,
    control: &RunControl,
) -> Result<RuinStats, Refusal> {
    let shared = Arc::new(rules.clone());
    let mut marks: Vec<_> =
        (0..=FAN_POINTS).map(|point| point * plan.rounds / FAN_POINTS).collect();
    marks.dedup();
    let bet =
        Bet { level: plan.level, ..Bet::new(plan.stake).with_client_seed(seeds.client.clone()) };
    let cost = plan.cost(rules);
    let play = |player: u64| {
        let seed = Sha256::digest(format!("gemfall/1/player:{}:{player}", seeds.server.expose()));
        let mut session =
            Session::with_seed(Arc::clone(&shared), ServerSeed::from_bytes(&seed.into()), None);
        let (mut balance, mut balances) =
            (u128::from(plan.bankroll), Vec::with_capacity(marks.len()));
        for &mark in &marks {
            while session.rounds() < mark && balance >= cost.into() {
                let played =
                    session.start(&bet)?.or_else(|| session.finish_open_round(seeds.policy));
                balance = balance - u128::from(cost)
                    + played.map_or(0, |played| u128::from(played.total_win()));
            }
            balances.push(balance);
        }
        control.rounds_played.fetch_add(plan.rounds, Ordering::Relaxed);
        Ok((session.rounds(), balances))
    };
    let players =
        (0..plan.players).into_par_iter().map(play).collect::<Result<Vec<_>, Refusal>>()?;

    let count = players.len() as f64;
    let net = |balance: u128| balance as i128 - i128::from(plan.bankroll);
    let at_mark = |index: usize| players.iter().map(move |(_, balances)| balances[index]);
    let (finals, lengths) = (at_mark(marks.len() - 1), players.iter().map(|&(rounds, _)| rounds));
    let bust_probability =
        lengths.clone().filter(|&rounds| rounds < plan.rounds).count() as f64 / count;
    let results = finals.clone().map(|balance| net(balance) as f64);
    let mean_result = results.clone().sum::<f64>() / count;
    let squares: f64 = results.map(|result| (result - mean_result).powi(2)).sum();
    let standard_error = (squares / (count * (count - 1.0)).max(1.0)).sqrt();
    Ok(RuinStats {
        name: rules.name().into(),
        rules_hash: rules.hash(),
        plan,
        cost,
        bust_probability,
        bust_probability_ci95: wilson_interval(bust_probability, plan.players),
        ahead_probability: finals.clone().filter(|&balance| net(balance) > 0).count() as f64
            / count,
        mean_rounds: lengths.clone().map(|rounds| rounds as f64).sum::<f64>() / count,
        mean_result,
        mean_result_ci95: Estimate { value: mean_result, standard_error }.ci95(),
        percentiles: PERCENTILES,
        rounds_played: percentiles(lengths),
        net_results: percentiles(finals).map(net),
        fan: marks
            .iter()
            .enumerate()
            .map(|(index, &mark)| (mark, percentiles(at_mark(index))))
            .collect(),
    })
}

fn percentiles<T: Ord + Copy>(values: impl Iterator<Item = T>) -> [T; PERCENTILES.len()] {
    let mut sorted: Vec<_> = values.collect();
    sorted.sort_unstable();
    PERCENTILES.map(|percent| sorted[(sorted.len() * usize::from(percent)).div_ceil(100) - 1])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pays twice the stake when all four cells match, one time in eight.
    #[test]
    fn ruin_matches_a_walk_worked_out_by_hand() {
        let gems = "gem = [{ name = 'a', weight = 1, pays = [2] }, { name = 'b', weight = 1, pays = [2] }]";
        let rules = Rules::parse(format!(
            "name = 't'\nmax_steps = 1\n[[level]]\nsize = 2\nmin_group = 4\n{gems}"
        ))
        .unwrap();
        let plan =
            BankrollPlan { bankroll: 20, stake: 10, rounds: 3, players: 20_000, level: None };
        let stats = ruin_stats(&rules, &Seeds::default(), plan, &RunControl::default()).unwrap();
        let [low, high] = stats.bust_probability_ci95;
        assert!(low < 49.0 / 64.0 && 49.0 / 64.0 < high && high - low < 0.013, "{stats:?}");
        assert!((stats.ahead_probability - 22.0 / 512.0).abs() < 0.005);
        assert_eq!(
            (stats.net_results[3], stats.rounds_played[3], stats.rounds_played[5]),
            (-20, 2, 3)
        );
    }

    #[test]
    fn a_round_takes_its_cost_and_not_its_stake() {
        let level =
            "size = 2\nmin_group = 4\ncost = 2.5\ngem = [{ name = 'a', weight = 1, pays = [1] }]";
        let rules = Rules::parse(format!("name = 't'\nmax_steps = 1\n[[level]]\n{level}")).unwrap();
        let plan = BankrollPlan { bankroll: 60, stake: 10, rounds: 9, players: 1, level: None };
        let stats = ruin_stats(&rules, &Seeds::default(), plan, &RunControl::default()).unwrap();
        assert_eq!((stats.cost, stats.rounds_played[0], stats.net_results[0]), (25, 3, -45));
        let (rules, bankroll) = (
            Rules::parse(format!("name = 't'\nmax_steps = 4\n[[level]]\n{level}")).unwrap(),
            u64::MAX,
        );
        let stats = ruin_stats(
            &rules,
            &Seeds::default(),
            BankrollPlan { bankroll, ..plan },
            &RunControl::default(),
        )
        .unwrap();
        assert_eq!((stats.net_results[0], stats.mean_result), (135, 135.0));
    }
}
