//! Whether a game may be offered: it must be shown to return less than 100%, however it is played.
//!
//! No way of staking or leaving returns more than the best single round, so each level is judged
//! alone, with the most bonus that its drills can earn.

use super::declared::{DeclaredRtp, Estimator};
use super::estimate::percent;
use super::journey::most_bonus;
use super::run::{Job, RunControl, Seeds, WORK_A_SECOND, run};
use super::tally::Tally;
use crate::game::rules::{Level, Rules};

/// The bounds are this many standard errors wide, so each errs about once in 700 games near 100%.
const Z: f64 = 3.0;
/// Most levels that are far from 100% and have no huge prize are decided by then.
const ROUNDS_BEFORE_REFINING: u64 = 1 << 16;

/// What the simulator finds of a game's best return.
#[derive(Debug, Clone)]
pub(crate) struct HouseEdge {
    /// The most that any choice of level or way of staking returns.
    pub best_rtp: f64,
    fault: Option<NoHouseEdge>,
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum NoHouseEdge {
    #[error(
        "a player of {name} can get back about {} of stakes on level {level}; retune it with `gemfall tune`, or pass --allow-rtp-over-100",
        percent(*rtp)
    )]
    Overpays { name: String, level: u8, rtp: f64 },
    #[error(
        "cannot decide whether {name} returns less than 100%: level {level} returns between {} and {}, allowing for prizes too rare to be seen; \
         lower its RTP or its `max_win`, or measure it with `gemfall simulate --precision` and pass --allow-rtp-over-100",
        percent(bounds[0]),
        percent(bounds[1])
    )]
    Undecided { name: String, level: u8, bounds: [f64; 2] },
}

/// A level's return with its bonus.
pub(crate) struct LevelReturn {
    rtp: f64,
    bounds: [f64; 2],
}

impl LevelReturn {
    pub fn new(rules: &Rules, level: &Level, tally: &Tally, declared: DeclaredRtp) -> Self {
        let bonus = most_bonus(rules, level, tally);
        Self {
            rtp: declared.rtp + bonus.mean.value,
            bounds: [0, 1].map(|end| declared.bounds(Z)[end] + bonus.bounds(Z)[end]),
        }
    }

    fn is_below_100(&self) -> bool {
        self.bounds[1] < 1.0
    }

    pub fn is_100_or_more(&self) -> bool {
        self.bounds[0] >= 1.0
    }

    fn is_decided(&self) -> bool {
        self.is_below_100() || self.is_100_or_more()
    }
}

impl HouseEdge {
    /// Simulates the game, for longer the nearer it is to 100%.
    pub fn measure(rules: &Rules) -> Self {
        Self::measure_within(rules, u64::MAX)
    }

    fn measure_within(rules: &Rules, max_rounds: u64) -> Self {
        let mut edge = Self { best_rtp: 0.0, fault: None };
        for level in rules.levels() {
            let found = measure_level(rules, level, max_rounds);
            let (name, level) = (rules.name().into(), level.number());
            if found.is_100_or_more() && found.rtp > edge.best_rtp {
                edge.fault = Some(NoHouseEdge::Overpays { name, level, rtp: found.rtp });
            } else if !found.is_below_100() && edge.fault.is_none() {
                edge.fault = Some(NoHouseEdge::Undecided { name, level, bounds: found.bounds });
            }
            edge.best_rtp = edge.best_rtp.max(found.rtp);
        }
        edge
    }

    pub fn require(&self) -> Result<(), NoHouseEdge> {
        self.fault.clone().map_or(Ok(()), Err)
    }
}

/// Doubles the rounds until the level is clearly on one side of 100%, or a minute or so is spent.
/// A level that is slow to decide also gets a turn of the exact or importance-sampling methods.
fn measure_level(rules: &Rules, level: &Level, max_rounds: u64) -> LevelReturn {
    let (seeds, control) = (Seeds::named("serve"), RunControl::default());
    let job = |nonces| Job { nonces, ..seeds.job(rules, level, 0) };
    let affordable = seeds.affordable_rounds(rules, level, 60 * WORK_A_SECOND).min(1 << 27);
    let (estimator, mut tally) = (Estimator::new(rules, level), Tally::new(rules, level));
    let (affordable, mut refined, mut may_refine) = (affordable.min(max_rounds), None, true);
    loop {
        let more = tally.rounds..(2 * tally.rounds).max(256);
        tally.merge(&run(&[job(more)], &control)[0]);
        let declared = estimator.declare(&tally);
        let with_bonus = |declared| LevelReturn::new(rules, level, &tally, declared);
        let mut found = with_bonus(declared.or_narrower(refined));
        if !found.is_decided() && may_refine && tally.rounds >= ROUNDS_BEFORE_REFINING {
            let margin = ((1.0 - found.rtp).abs() / 3.0).clamp(0.0005, 0.01);
            refined = estimator.refine(&declared, &seeds, margin, affordable, &control);
            (found, may_refine) = (with_bonus(declared.or_narrower(refined)), false);
        }
        if found.is_decided() || tally.rounds >= affordable {
            return found;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edge(top: &str, level: &str, gems: &str) -> Result<(), NoHouseEdge> {
        let text = format!("name = 't'\n{top}\n[[level]]\nsize = 2\n{level}\ngem = [{gems}]");
        HouseEdge::measure_within(&Rules::parse(text).unwrap(), 1 << 16).require()
    }

    const JACKPOT: &str =
        "{ name = 'a', weight = 973, pays = [1] }, { name = 'j', weight = 27, pays = [1000000] }";

    #[test]
    fn a_prize_that_no_sample_sees_still_counts() {
        let refusal = edge("max_steps = 1", "min_group = 4", JACKPOT).unwrap_err();
        assert!(refusal.to_string().contains("142.77%"), "{refusal}");
        let without_exact_odds = edge("max_steps = 1\nmax_win = 900000", "min_group = 4", JACKPOT);
        assert!(matches!(without_exact_odds, Err(NoHouseEdge::Overpays { .. })));
        edge("max_steps = 1\nmax_win = 50", "min_group = 4", JACKPOT).unwrap();
    }

    #[test]
    fn a_prize_that_no_method_reaches_leaves_a_game_undecided() {
        let gems = "{ name = 'a', weight = 973, pays = [1] },
                    { name = 's', weight = 27, role = 'scatter', pays = { 4 = 1000000 } }";
        let refusal = edge("max_steps = 1", "min_group = 4", gems).unwrap_err();
        assert!(refusal.to_string().starts_with("cannot decide"), "{refusal}");
    }

    #[test]
    fn a_level_is_judged_against_its_cost() {
        let gems =
            "{ name = 'a', weight = 1, pays = [16] }, { name = 'b', weight = 1, pays = [16] }";
        edge("max_steps = 1", "min_group = 4\ncost = 2.01", gems).unwrap();
        edge("max_steps = 1", "min_group = 4\ncost = 2", gems).unwrap_err();
    }

    #[test]
    fn a_bonus_whose_drills_no_sample_sees_still_counts() {
        let gems = "{ name = 'a', weight = 499999, pays = [1] }, { name = 'b', weight = 500000, pays = [1] },
                    { name = 'd', weight = 1, role = 'drill' }";
        let with_bonus = |pay: u32| {
            edge(
                &format!("bonus = [{{ weight = 1, pay = {pay} }}]"),
                "min_group = 4\nbricks = 1",
                gems,
            )
        };
        with_bonus(10).unwrap();
        with_bonus(1_000_000).unwrap_err();
    }
}
