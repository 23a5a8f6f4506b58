//! Figures for a whole journey, from its levels' tallies, as a Markov chain over the drills collected.
//!
//! The chain needs each level's distribution of drills in a round: a round that brings several can
//! skip states or overshoot the end, so means alone give the wrong number of rounds.

use serde::Serialize;

use super::declared::DeclaredRtp;
use super::estimate::{Estimate, STAKE, Z95, variance};
use crate::game::rules::{Level, Rules, RulesHash};
use crate::math::tally::{Share, Tally};

/// The figures of a game with bricks, from its first brick to its bonus.
///
/// Its returns rest on the levels' declared RTPs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Journey {
    /// The game's name.
    pub name: String,
    /// The hash of its rules.
    pub rules_hash: RulesHash,
    /// The return at a constant stake, bonus included.
    pub rtp: f64,
    /// Its 95% interval.
    pub rtp_ci95: [f64; 2],
    /// The expected rounds from the first brick to the bonus.
    pub rounds: f64,
    /// The bonus's part of `rtp`.
    pub bonus_rtp: f64,
    pub(crate) levels: Vec<Leg>,
    /// The most that any way of staking or stopping can return: that of the best single round.
    pub best_rtp: f64,
    /// The level of that round.
    pub best_level: u8,
    /// The most for a player who keeps one stake and leaves before the bonus.
    pub best_rtp_leaving_early: f64,
}

/// One level's part in a journey.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Leg {
    pub level: u8,
    pub rounds: f64,
    /// The bonus that a round's counted drills earn, in stakes.
    pub bonus_rtp: f64,
    /// The level's declared RTP plus that.
    pub rtp_with_bonus: f64,
}

/// A level's return, and how often a round brings each number of drills above 0.
struct LevelRates {
    rtp: f64,
    drills: Vec<(usize, f64)>,
    any_drill: f64,
}

impl LevelRates {
    fn new(tally: &Tally, rtp: f64) -> Self {
        let seen = tally.by_drills.iter().enumerate().skip(1).filter(|(_, share)| share.count > 0);
        let drills: Vec<_> = seen
            .map(|(drills, share)| (drills, share.count as f64 / tally.rounds as f64))
            .collect();
        Self { rtp, any_drill: drills.iter().map(|(_, chance)| chance).sum(), drills }
    }

    fn counted_drills(&self, bricks_left: usize) -> f64 {
        self.drills.iter().map(|&(drills, chance)| drills.min(bricks_left) as f64 * chance).sum()
    }
}

/// The mean prize, in stakes.
pub(crate) fn mean_bonus(rules: &Rules) -> f64 {
    rules.bonus().map_or(0.0, |bonus| {
        let prizes = bonus.pays.iter().zip(bonus.weights.each());
        prizes.map(|(pay, &weight)| pay.0 * u64::from(weight)).sum::<u64>() as f64
            / f64::from(bonus.weights.total())
            / STAKE
    })
}

/// The bonus that one round earns where the fewest of its drills are surplus, in stakes.
pub(crate) struct MostBonus {
    pub mean: Estimate,
    rounds: u64,
    /// What a round would earn with a drill on every cell.
    largest: f64,
}

impl MostBonus {
    pub fn bounds(&self, z: f64) -> [f64; 2] {
        self.mean.bounds(z, self.rounds, self.largest)
    }
}

/// A level's rounds earn the most at its first brick. Without a bonus they earn 0.
pub(crate) fn most_bonus(rules: &Rules, level: &Level, tally: &Tally) -> MostBonus {
    let later_levels = rules.levels().iter().filter(|other| other.number() >= level.number());
    let bricks_left = later_levels.filter_map(Level::bricks).sum::<u32>() as usize;
    let per_drill = rules.total_bricks().map_or(0.0, |all| mean_bonus(rules) / f64::from(all));
    let power_sum = |power| {
        let term = |(drills, share): (usize, &Share)| {
            (drills.min(bricks_left) as u128).pow(power) * u128::from(share.count)
        };
        tally.by_drills.iter().enumerate().map(term).sum::<u128>()
    };
    let rounds = tally.rounds as f64;
    let deviation = variance(tally.rounds, power_sum(1), power_sum(2)).sqrt();
    MostBonus {
        mean: Estimate {
            value: per_drill * power_sum(1) as f64 / rounds,
            standard_error: per_drill * deviation / rounds.sqrt(),
        },
        rounds: tally.rounds,
        largest: per_drill * bricks_left.min(level.grid().cell_count()) as f64,
    }
}

impl Journey {
    /// Takes a tally for each level. `None` without bricks, or if some level's rounds had no drill.
    pub(crate) fn new(rules: &Rules, tallies: &[&Tally]) -> Option<Self> {
        rules.total_bricks()?;
        let levels = rules.levels().iter().zip(tallies);
        let declared = levels.map(|(level, tally)| DeclaredRtp::of_tally(rules, level, tally));
        Self::with_rtps(rules, tallies, &declared.collect::<Vec<_>>())
    }

    /// The same where the levels' RTPs are declared already.
    pub(crate) fn with_rtps(
        rules: &Rules,
        tallies: &[&Tally],
        declared: &[DeclaredRtp],
    ) -> Option<Self> {
        let bricks = rules.total_bricks()? as usize;
        let rates =
            tallies.iter().zip(declared).map(|(tally, level)| LevelRates::new(tally, level.rtp));
        let rates: Vec<_> = rates.collect();
        if rates.len() != rules.levels().len() || rates.iter().any(|level| level.drills.is_empty())
        {
            return None;
        }
        let level_at = (0..bricks as u32)
            .map(|drills| Some(usize::from(rules.level_at(drills)?.number()) - 1));
        let chain = Chain::new(&rates, level_at.collect::<Option<_>>()?);
        let bonus_per_drill = mean_bonus(rules) / bricks as f64;
        let bonus_at =
            |state: usize| bonus_per_drill * chain.rates_at(state).counted_drills(bricks - state);

        let legs = rules.levels().iter().zip(&rates).enumerate().map(|(index, (level, rates))| {
            let rounds: f64 = chain.states_of(index).map(|state| chain.visits[state]).sum();
            let bonus: f64 =
                chain.states_of(index).map(|state| chain.visits[state] * bonus_at(state)).sum();
            let bonus_rtp = if rounds > 0.0 { bonus / rounds } else { 0.0 };
            Leg { level: level.number(), rounds, bonus_rtp, rtp_with_bonus: rates.rtp + bonus_rtp }
        });
        let levels: Vec<_> = legs.collect();
        let rounds: f64 = levels.iter().map(|leg| leg.rounds).sum();
        let rtp = levels.iter().map(|leg| leg.rounds * leg.rtp_with_bonus).sum::<f64>() / rounds;
        // Each end of the interval combines the same ends of the levels' own intervals.
        let from_drills = Z95 * Z95 * chain.variance_from_drills(tallies, rtp);
        let [below, above] = [0, 1].map(|end| {
            let square = |(leg, &DeclaredRtp { rtp, ci95, .. }): (&Leg, &DeclaredRtp)| {
                (leg.rounds * (ci95[end] - rtp)).powi(2)
            };
            let from_pays: f64 = levels.iter().zip(declared).map(square).sum();
            (from_pays + from_drills).max(0.0).sqrt() / rounds
        });

        let played = rules.levels().iter().zip(tallies).zip(&rates);
        let best_rounds = played.map(|((level, tally), rates)| {
            (rates.rtp + most_bonus(rules, level, tally).mean.value, level.number())
        });
        let (best_rtp, best_level) = best_rounds.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let so_far = levels.iter().zip(&rates).scan((0.0, 0.0), |(won, staked), (leg, rates)| {
            (*won, *staked) = (*won + leg.rounds * rates.rtp, *staked + leg.rounds);
            Some(*won / *staked)
        });
        Some(Self {
            name: rules.name().into(),
            rules_hash: rules.hash(),
            rtp,
            rtp_ci95: [(rtp - below).max(0.0), rtp + above],
            rounds,
            bonus_rtp: mean_bonus(rules) / rounds,
            best_rtp,
            best_level,
            best_rtp_leaving_early: so_far.fold(0.0, f64::max),
            levels,
        })
    }
}

struct Chain<'a> {
    rates: &'a [LevelRates],
    /// For each number of drills collected, the index of its level.
    level_at: Vec<usize>,
    /// For each number of drills collected, the expected rounds played with it.
    visits: Vec<f64>,
}

impl<'a> Chain<'a> {
    fn new(rates: &'a [LevelRates], level_at: Vec<usize>) -> Self {
        let mut visits = vec![0.0; level_at.len()];
        visits[0] = 1.0;
        for (state, &level) in level_at.iter().enumerate() {
            // Up to here the entry is the chance of arriving. The stay is geometric.
            let stay = visits[state] / rates[level].any_drill;
            visits[state] = stay;
            for &(drills, chance) in &rates[level].drills {
                if let Some(arrivals) = visits.get_mut(state + drills) {
                    *arrivals += stay * chance;
                }
            }
        }
        Self { rates, level_at, visits }
    }

    fn rates_at(&self, state: usize) -> &LevelRates {
        &self.rates[self.level_at[state]]
    }

    fn states_of(&self, level: usize) -> impl Iterator<Item = usize> {
        (0..self.visits.len()).filter(move |&state| self.level_at[state] == level)
    }

    /// What sampling the drills adds to the variance of a journey's winnings less `rtp` times its
    /// stakes, by the delta method. A sampled round moves that sum by where its drills would take the
    /// player, and that is correlated with its pay.
    fn variance_from_drills(&self, tallies: &[&Tally], rtp: f64) -> f64 {
        let mut still_to_gain = vec![0.0; 2 * self.visits.len() + 1];
        for state in (0..self.visits.len()).rev() {
            let rates = self.rates_at(state);
            let later: f64 = rates
                .drills
                .iter()
                .map(|&(drills, chance)| chance * still_to_gain[state + drills])
                .sum();
            still_to_gain[state] = (rates.rtp - rtp + later) / rates.any_drill;
        }
        let variances = tallies.iter().enumerate().map(|(level, tally)| {
            let count = tally.rounds as f64;
            let rounds: f64 = self.states_of(level).map(|state| self.visits[state]).sum();
            let (mut mean, mut square, mut with_pay) = (0.0, 0.0, 0.0);
            for (drills, share) in
                tally.by_drills.iter().enumerate().filter(|(_, share)| share.count > 0)
            {
                let shift = |state: usize| {
                    self.visits[state] * (still_to_gain[state + drills] - still_to_gain[state])
                };
                let effect: f64 = self.states_of(level).map(shift).sum();
                mean += effect * share.count as f64 / count;
                square += effect * effect * share.count as f64 / count;
                with_pay += effect * share.pay as f64 / STAKE / count;
            }
            let covariance = with_pay - mean * Estimate::rtp(tally).value;
            (2.0 * rounds * covariance + square - mean * mean) / count
        });
        variances.sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::session::{Bet, Session};
    use crate::math::run::{RunControl, Seeds, run};

    /// Drills come several at a time and the bonus is large, so surplus and skipped states matter.
    fn game() -> Rules {
        let level = |size, bricks, drill, pay| {
            format!(
                "[[level]]\nsize = {size}\nmin_group = 4\nbricks = {bricks}\ngem = [
                   {{ name = 'a', weight = 10, pays = [{pay}] }}, {{ name = 'b', weight = 10, pays = [0.1] }},
                   {{ name = 'c', weight = 10, role = 'blocker' }}, {{ name = 'd', weight = {drill}, role = 'drill' }}]\n"
            )
        };
        let top = "name = 't'\nbonus = [{ weight = 3, pay = 1 }, { weight = 1, pay = 5 }]\n";
        Rules::parse(format!("{top}{}{}", level(3, 4, 1, 3.0), level(4, 3, 3, 0.2))).unwrap()
    }

    fn journey(rules: &Rules, seed: &str, rounds: u64) -> Option<Journey> {
        let jobs: Vec<_> = rules
            .levels()
            .iter()
            .map(|level| Seeds::named(seed).job(rules, level, rounds))
            .collect();
        Journey::new(rules, &run(&jobs, &RunControl::default()).iter().collect::<Vec<_>>())
    }

    /// Plays 20,000 journeys, and gives their return and their mean rounds on each level.
    fn play(rules: &Rules, stakes: [u64; 2]) -> (f64, [f64; 2]) {
        let Seeds { server, client, .. } = Seeds::named("played");
        let mut session = Session::with_seed(rules.clone(), server, None);
        let (mut journeys, mut rounds, mut staked, mut won) = (0, [0.0; 2], 0, 0);
        while journeys < 20_000 {
            let level = usize::from(session.progress.drills >= 4);
            let played = session
                .play(&Bet { client_seed: Some(client.clone()), ..Bet::new(stakes[level]) })
                .unwrap();
            rounds[level] += 1.0 / 20_000.0;
            (staked, won) = (staked + stakes[level], won + played.total_win());
            journeys += u32::from(played.bonus.is_some());
        }
        (won as f64 / staked as f64, rounds)
    }

    #[test]
    fn the_chain_agrees_with_sessions_played_through() {
        let rules = game();
        let figures = journey(&rules, "chain", 2_000_000).unwrap();
        let (rtp, rounds) = play(&rules, [1000, 1000]);
        assert!((rtp - figures.rtp).abs() < 0.008, "{rtp} against {figures:?}");
        for (played, leg) in rounds.iter().zip(&figures.levels) {
            assert!((played / leg.rounds - 1.0).abs() < 0.012, "{rounds:?} against {figures:?}");
        }
        let (shrewd_rtp, _) = play(&rules, [10, 1_000_000]);
        assert!((shrewd_rtp - figures.levels[1].rtp_with_bonus).abs() < 0.008);
        assert!(figures.best_rtp > shrewd_rtp && figures.best_rtp > figures.rtp);
    }

    #[test]
    fn the_interval_covers_about_95_times_in_100() {
        let rules = game();
        let truth = journey(&rules, "truth", 4_000_000).unwrap().rtp;
        let runs = (0..400).map(|seed| journey(&rules, &seed.to_string(), 3000).unwrap());
        let covered =
            runs.filter(|run| (run.rtp_ci95[0]..=run.rtp_ci95[1]).contains(&truth)).count();
        assert!((368..=392).contains(&covered), "{covered} of 400");
    }
}
