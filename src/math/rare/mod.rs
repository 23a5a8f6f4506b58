//! The odds of every cell of the pay table, cascades included, by importance sampling.
//!
//! Each gem gets its own run (`sampler`). Its refills are tilted toward that gem, and boards that
//! have gathered many of it are refilled many times over (`tree`, `guide`).

mod guide;
mod place;
mod sampler;
mod survey;
mod tree;

use serde::Serialize;

use self::sampler::Sampler;
use super::estimate::Estimate;
use crate::game::board::Gem;
use crate::game::rules::{Level, Pay, Rules, RulesHash};
use crate::math::run::{Seeds, Watch};
use crate::math::tally::Tally;

/// An interval wider than this, relative to its estimate, rests on too few rounds to mean anything.
const WIDEST_USEFUL: f64 = 0.6;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct LevelOdds {
    pub name: String,
    pub rules_hash: RulesHash,
    pub level: u8,
    /// The tilted rounds behind the estimates.
    pub rounds: u64,
    pub prizes: Vec<PrizeOdds>,
    /// The chance that a round reaches `max_win`.
    pub reaching_max_win: Odds,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct PrizeOdds {
    pub gem: Gem,
    pub size: usize,
    /// Whether the cell covers all larger sizes too.
    pub and_larger: bool,
    pub pay: Pay,
    #[serde(flatten)]
    pub odds: Odds,
}

/// How often something happens in a round. Both are absent where it is too rare to estimate.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Odds {
    pub frequency: Option<f64>,
    pub frequency_ci95: Option<[f64; 2]>,
}

impl Odds {
    fn new(estimate: Estimate) -> Self {
        let useful = (estimate.margin() < WIDEST_USEFUL * estimate.value).then_some(estimate);
        Self { frequency: useful.map(|it| it.value), frequency_ci95: useful.map(Estimate::ci95) }
    }

    /// The interval's half-width as a fraction of the estimate.
    pub fn relative_margin(self) -> Option<f64> {
        Some(self.frequency_ci95?[1] / self.frequency? - 1.0)
    }
}

impl LevelOdds {
    /// Takes a plain run's count for each event that it pins more tightly.
    pub fn tightened_by(mut self, tally: &Tally) -> Self {
        let tighten = |odds: &mut Odds, count: u64| {
            let (count, rounds) = (count as f64, tally.rounds as f64);
            let counted = Odds::new(Estimate {
                value: count / rounds,
                standard_error: count.sqrt() / rounds,
            });
            if counted
                .relative_margin()
                .is_some_and(|margin| odds.relative_margin().is_none_or(|other| margin < other))
            {
                *odds = counted;
            }
        };
        for prize in &mut self.prizes {
            let groups = tally.seen_groups().filter(|&(gem, size, _)| {
                gem == prize.gem && (size == prize.size || (prize.and_larger && size > prize.size))
            });
            let count = groups.map(|(.., share)| share.count).sum();
            tighten(&mut prize.odds, count);
        }
        tighten(&mut self.reaching_max_win, tally.ended_by_max_win);
        self
    }
}

/// When a gem's run stops: at this relative half-width on all its cells, or after the work of about
/// this many plain rounds.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub precision: f64,
    pub most_rounds: u64,
}

impl Effort {
    pub const USUAL: Self = Self { precision: 0.07, most_rounds: 1_000_000_000 };
}

pub(crate) fn level_odds(
    rules: &Rules,
    level: &Level,
    seeds: &Seeds,
    effort: Effort,
    watch: &Watch,
) -> LevelOdds {
    let (mut prizes, mut rounds, mut cap, mut cap_variance) = (Vec::new(), 0, 0.0, 0.0);
    let key = seeds.resolver(rules, level).key;
    for (gem, kind) in level.paying_gems() {
        let survey = Sampler { rules, level, key: &key, gem, watch }.run(effort);
        let events = survey.estimates();
        for (index, &pay) in kind.pays().iter().enumerate() {
            let size = level.min_group() + index;
            let and_larger = index + 1 == kind.pays().len() && size < level.grid().cell_count();
            let never = Odds { frequency: Some(0.0), frequency_ci95: Some([0.0; 2]) };
            let odds = if level.can_draw(gem) { Odds::new(events[index]) } else { never };
            prizes.push(PrizeOdds { gem, size, and_larger, pay, odds });
        }
        let capped = events[kind.pays().len()];
        (rounds, cap, cap_variance) = (
            rounds + survey.rounds,
            cap + capped.value,
            cap_variance + capped.standard_error.powi(2),
        );
    }
    let reaching_max_win = Odds::new(Estimate { value: cap, standard_error: cap_variance.sqrt() });
    LevelOdds {
        name: rules.name().into(),
        rules_hash: rules.hash(),
        level: level.number(),
        rounds,
        prizes,
        reaching_max_win,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::exact::IndependentBoard;
    use crate::math::run::run;
    use crate::testing::frozen;

    fn odds(rules: &Rules) -> LevelOdds {
        let effort = Effort { precision: 0.1, most_rounds: 10_000_000 };
        level_odds(rules, &rules.levels()[0], &Seeds::default(), effort, &Watch::default())
    }

    fn assert_agree(odds: Odds, other: f64, other_error: f64) {
        let error = (odds.frequency_ci95.unwrap()[1] - odds.frequency.unwrap()) / 1.96;
        assert!(
            (odds.frequency.unwrap() - other).abs() < 4.0 * error.hypot(other_error),
            "{odds:?} against {other}"
        );
    }

    #[test]
    fn cells_and_the_cap_agree_with_a_plain_run() {
        let rules = Rules::parse(frozen("reels").canonical().replace("200000", "20000")).unwrap();
        let tally =
            run(&[Seeds::default().job(&rules, &rules.levels()[0], 4_000_000)], &Watch::default())
                .remove(0);
        let agrees =
            |odds, count: u64| assert_agree(odds, count as f64 / 4e6, (count as f64).sqrt() / 4e6);
        let odds = odds(&rules);
        for cell in odds.prizes {
            let same = |size| size == cell.size || (cell.and_larger && size > cell.size);
            let groups =
                tally.seen_groups().filter(|&(gem, size, _)| gem == cell.gem && same(size));
            agrees(cell.odds, groups.map(|(.., share)| share.count).sum());
        }
        assert!(tally.ended_by_max_win > 100);
        agrees(odds.reaching_max_win, tally.ended_by_max_win);
    }

    #[test]
    fn prizes_that_no_plain_run_sees_agree_with_the_exact_odds_of_one_step() {
        let rules = Rules::parse(
            frozen("even")
                .canonical()
                .replace("\"name\":\"even\"", "\"max_steps\":1,\"name\":\"x\""),
        )
        .unwrap();
        let exact = IndependentBoard::new(&rules, &rules.levels()[0]).unwrap().first_drop();
        let odds = odds(&rules);
        for cell in odds.prizes.iter().filter(|cell| cell.and_larger) {
            let top = exact
                .groups
                .iter()
                .filter(|group| group.gem == cell.gem && group.size >= cell.size);
            let expected: f64 = top.map(|group| group.expected).sum();
            assert!(expected < 2e-8);
            assert_agree(cell.odds, expected, 0.0);
        }
        assert_eq!(odds.reaching_max_win.frequency, None);
    }
}
