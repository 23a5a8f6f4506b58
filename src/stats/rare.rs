//! The odds of every cell of the pay table, cascades included, by importance sampling.
//!
//! Each gem gets its own run of the reference cascade, with draws tilted toward that gem. A group
//! then counts with the ratio of its true chance to its sampled chance, over the gems that had
//! fallen by then. Rounds come from a mixture of tilts, one of which is no tilt, so that the ratio
//! is bounded. A pilot fits the mixture, and only the rounds after it are counted.

use std::array;
use std::sync::atomic::Ordering;

use rayon::prelude::*;
use serde::Serialize;

use super::estimate::Estimate;
use crate::board::Gem;
use crate::fair::{Key, Nonce};
use crate::round::{Ending, Round, cascade};
use crate::rules::{Level, Pay, Rules, RulesHash};
use crate::simulate::{Seeds, Watch};

/// How far each tilt moves the gem's chance from its true value toward 1.
const TILTS: [f64; 6] = [0.0, 0.13, 0.27, 0.42, 0.58, 0.78];
/// A tilt for the opening board with one for the refills.
const MIXTURE: usize = TILTS.len() * TILTS.len();
/// Refills are tilted for only this many boards' height, or tilted cascades would never settle.
const TILTED_REFILL_BOARDS: usize = 2;
const CHUNK_ROUNDS: u64 = 2000;
const PILOT_CHUNKS: u64 = 16;
/// An interval wider than this, relative to its estimate, rests on too few rounds to mean anything.
const WIDEST_USEFUL: f64 = 0.6;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct LevelOdds {
    pub name: String,
    pub rules_hash: RulesHash,
    pub level: u8,
    /// The tilted rounds behind the estimates.
    pub rounds: u64,
    pub cells: Vec<CellOdds>,
    /// The chance that a round reaches `max_win`.
    pub max_win: Odds,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct CellOdds {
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

/// When a gem's run stops: at this relative half-width on all its cells, or at this many rounds.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub precision: f64,
    pub most_rounds: u64,
}

impl Effort {
    pub const USUAL: Self = Self { precision: 0.08, most_rounds: 4_000_000 };
}

pub(crate) fn level_odds(
    rules: &Rules,
    level: &Level,
    seeds: &Seeds,
    effort: Effort,
    watch: &Watch,
) -> LevelOdds {
    let (mut cells, mut rounds, mut cap, mut cap_variance) = (Vec::new(), 0, 0.0, 0.0);
    for (gem, kind) in level.paying_gems() {
        let sums = Sampler::new(rules, level, seeds, gem).run(effort, watch);
        for (index, &pay) in kind.pays().iter().enumerate() {
            let size = level.min_group() + index;
            let and_larger = index + 1 == kind.pays().len() && size < level.grid().cell_count();
            let never = Odds { frequency: Some(0.0), frequency_ci95: Some([0.0; 2]) };
            let odds = if level.can_draw(gem) { Odds::new(sums.estimate(index)) } else { never };
            cells.push(CellOdds { gem, size, and_larger, pay, odds });
        }
        let capped = sums.estimate(kind.pays().len());
        (rounds, cap, cap_variance) = (
            rounds + sums.rounds,
            cap + capped.value,
            cap_variance + capped.standard_error.powi(2),
        );
    }
    let max_win = Odds::new(Estimate { value: cap, standard_error: cap_variance.sqrt() });
    LevelOdds {
        name: rules.name().into(),
        rules_hash: rules.hash(),
        level: level.number(),
        rounds,
        cells,
        max_win,
    }
}

/// The sums for a gem's events: each cell of its pays, then the cap.
struct Sums {
    rounds: u64,
    events: Vec<EventSums>,
}

#[derive(Clone)]
struct EventSums {
    sum: f64,
    squares: f64,
    /// `sum`, shared among the tilts by how likely each was to have made the round.
    by_tilt: [f64; MIXTURE],
}

impl Sums {
    fn new(events: usize) -> Self {
        Self {
            rounds: 0,
            events: vec![EventSums { sum: 0.0, squares: 0.0, by_tilt: [0.0; MIXTURE] }; events],
        }
    }

    fn merged(mut self, other: Self) -> Self {
        self.rounds += other.rounds;
        for (ours, theirs) in self.events.iter_mut().zip(other.events) {
            (ours.sum, ours.squares) = (ours.sum + theirs.sum, ours.squares + theirs.squares);
            ours.by_tilt = array::from_fn(|tilt| ours.by_tilt[tilt] + theirs.by_tilt[tilt]);
        }
        self
    }

    fn estimate(&self, event: usize) -> Estimate {
        let (EventSums { sum, squares, .. }, rounds) =
            (&self.events[event], self.rounds.max(1) as f64);
        Estimate {
            value: sum / rounds,
            standard_error: (squares - sum * sum / rounds).max(0.0).sqrt() / rounds,
        }
    }

    /// The relative half-width of each event that was seen.
    fn margins(&self) -> impl Iterator<Item = (&EventSums, f64)> {
        let seen = self.events.iter().enumerate().filter(|(_, event)| event.sum > 0.0);
        seen.map(|(index, event)| {
            (event, self.estimate(index).margin() / self.estimate(index).value)
        })
    }
}

/// One column's draws under one tilt.
struct Tilted {
    running_chances: Vec<f64>,
    /// The logarithm of sampled over true chance, for another gem and for the gem itself.
    log_ratios: [f64; 2],
}

struct Sampler<'a> {
    rules: &'a Rules,
    level: &'a Level,
    gem: Gem,
    key: Key,
    /// For the opening board and the refills, by tilt, by column.
    tables: [[Vec<Tilted>; TILTS.len()]; 2],
    mixture: [f64; MIXTURE],
}

impl<'a> Sampler<'a> {
    fn new(rules: &'a Rules, level: &'a Level, seeds: &Seeds, gem: Gem) -> Self {
        let tilted = |weights: &crate::rules::Weights, tilt: f64| {
            let own = weights.chance(gem.index());
            let sampled = if own > 0.0 { own + (1.0 - own) * tilt } else { 0.0 };
            let ratios = [
                if own < 1.0 { (1.0 - sampled) / (1.0 - own) } else { 1.0 },
                if own > 0.0 { sampled / own } else { 1.0 },
            ];
            let chances = (0..weights.each().len())
                .map(|index| weights.chance(index) * ratios[usize::from(index == gem.index())]);
            let running =
                chances.scan(0.0, |sum, chance| Some(*sum + chance).inspect(|&next| *sum = next));
            Tilted { running_chances: running.collect(), log_ratios: ratios.map(f64::ln) }
        };
        let tables = [level.opening_weights(), level.refill_weights()].map(|columns| {
            TILTS.map(|tilt| columns.iter().map(|weights| tilted(weights, tilt)).collect())
        });
        let key = Key::labelled(
            &seeds.server,
            format_args!("odds:{}:{gem}", level.number()),
            &seeds.client,
        );
        Self { rules, level, gem, key, tables, mixture: [1.0 / MIXTURE as f64; MIXTURE] }
    }

    fn run(mut self, effort: Effort, watch: &Watch) -> Sums {
        let mut next_chunk = 0;
        let mut sample = |sampler: &Self, chunks: u64| {
            next_chunk += chunks;
            let parts: Vec<_> = (next_chunk - chunks..next_chunk)
                .into_par_iter()
                .map(|chunk| sampler.chunk(chunk, watch))
                .collect();
            parts.into_iter().fold(sampler.empty_sums(), Sums::merged)
        };
        for _ in 0..3 {
            self.refit(&sample(&self, PILOT_CHUNKS));
        }
        let mut sums = self.empty_sums();
        while sums.rounds < effort.most_rounds && !watch.is_stopped() {
            let more =
                (sums.rounds / 3).min(effort.most_rounds - sums.rounds).div_ceil(CHUNK_ROUNDS);
            sums = sums.merged(sample(&self, more.max(PILOT_CHUNKS)));
            if sums.margins().all(|(_, margin)| margin <= effort.precision) {
                break;
            }
        }
        sums
    }

    /// Moves the mixture toward the tilts that explain the least certain events.
    fn refit(&mut self, pilot: &Sums) {
        const SPREAD_EVENLY: f64 = 0.15;
        const UNTILTED: f64 = 0.03;
        let wanted: [f64; MIXTURE] = array::from_fn(|tilt| {
            pilot
                .margins()
                .map(|(event, margin)| margin * margin * event.by_tilt[tilt] / event.sum)
                .sum()
        });
        let total: f64 = wanted.iter().sum();
        if total > 0.0 {
            self.mixture = wanted.map(|share| {
                (1.0 - SPREAD_EVENLY - UNTILTED) * share / total + SPREAD_EVENLY / MIXTURE as f64
            });
            self.mixture[0] += UNTILTED;
        }
    }

    fn empty_sums(&self) -> Sums {
        Sums::new(self.level.kind(self.gem).pays().len() + 1)
    }

    /// Which of `tables` a row is drawn from, and whether it is tilted.
    fn zone(&self, row: usize) -> (usize, bool) {
        (
            usize::from(row >= self.level.rows()),
            row < self.level.rows() * (1 + TILTED_REFILL_BOARDS),
        )
    }

    fn chunk(&self, chunk: u64, watch: &Watch) -> Sums {
        let mut sums = self.empty_sums();
        let mut of_round = vec![0.0; sums.events.len()];
        let mut stream =
            self.key.stream(Nonce::new(chunk).expect("there are fewer chunks than nonces"));
        let mut uniform = || (f64::from(stream.word()) + 0.5) / 2_f64.powi(32);
        while sums.rounds < CHUNK_ROUNDS && !watch.is_stopped() {
            let mut left = uniform();
            let chosen = self.mixture[..MIXTURE - 1].iter().take_while(|&&share| {
                left -= share;
                left >= 0.0
            });
            let chosen = chosen.count();
            let tilts = [chosen / TILTS.len(), chosen % TILTS.len()];
            let deal = |column: usize, row| {
                let ((zone, is_tilted), point) = (self.zone(row), uniform());
                let running = &self.tables[zone][if is_tilted { tilts[zone] } else { 0 }][column]
                    .running_chances;
                Some(Gem::from_index(
                    running[..running.len() - 1].iter().filter(|&&sum| sum <= point).count(),
                ))
            };
            let round = cascade::resolve(self.rules, self.level, Nonce::FIRST, deal)
                .expect("the dealer never runs out");
            self.weigh(&round, |event, weight, shares| {
                of_round[event] += weight;
                sums.events[event]
                    .by_tilt
                    .iter_mut()
                    .zip(shares)
                    .for_each(|(sum, share)| *sum += weight * weight * share);
            });
            for (event, value) in sums.events.iter_mut().zip(&mut of_round) {
                (event.sum, event.squares, *value) =
                    (event.sum + *value, event.squares + *value * *value, 0.0);
            }
            sums.rounds += 1;
        }
        watch.rounds_played.fetch_add(sums.rounds, Ordering::Relaxed);
        sums
    }

    /// Gives `count` each of the gem's events, its weight, and each tilt's term in that weight's inverse.
    fn weigh(&self, round: &Round, mut count: impl FnMut(usize, f64, &[f64; MIXTURE])) {
        let (level, grid) = (self.level, self.level.grid());
        let cells = level.kind(self.gem).pays().len();
        let has_gem =
            |step: &crate::round::Step| step.groups.iter().any(|group| group.gem == self.gem);
        if !round.steps.iter().any(has_gem) {
            return;
        }
        let (mut logs, mut fallen) = ([[0.0; TILTS.len()]; 2], vec![0; grid.columns]);
        let mut falling: Vec<_> = (0..grid.cell_count()).map(|cell| cell % grid.columns).collect();
        for (index, step) in round.steps.iter().enumerate() {
            for column in falling.drain(..) {
                if let (zone, true) = self.zone(fallen[column]) {
                    let own =
                        usize::from(round.matrix.get(column, fallen[column]) == Some(self.gem));
                    logs[zone]
                        .iter_mut()
                        .zip(&self.tables[zone])
                        .for_each(|(log, table)| *log += table[column].log_ratios[own]);
                }
                fallen[column] += 1;
            }
            falling.extend(step.cleared().iter().map(|cell| grid.column_and_row(cell).0));

            let capped = index + 1 == round.steps.len()
                && round.ended == Ending::MaxWin
                && self.paid_most_in(round);
            if has_gem(step) || capped {
                let [opening, refill] = logs.map(|logs| logs.map(f64::exp));
                let terms = array::from_fn(|tilt| {
                    self.mixture[tilt] * opening[tilt / TILTS.len()] * refill[tilt % TILTS.len()]
                });
                let weight = 1.0 / terms.iter().sum::<f64>();
                let own = step.groups.iter().filter(|group| group.gem == self.gem);
                let events =
                    own.map(|group| (group.cells.len() - level.min_group()).min(cells - 1));
                events
                    .chain(capped.then_some(cells))
                    .for_each(|event| count(event, weight, &terms));
            }
        }
    }

    /// A capped round is counted in one run only: that of the gem which paid most in it.
    fn paid_most_in(&self, round: &Round) -> bool {
        let groups = round.steps.iter().flat_map(|step| &step.groups);
        let paid = |gem| {
            groups.clone().filter(|group| group.gem == gem).map(|group| group.pay.0).sum::<u64>()
        };
        self.level.paying_gems().map(|(gem, _)| gem).max_by_key(|&gem| paid(gem)) == Some(self.gem)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::run;
    use crate::stats::exact::IndependentBoard;
    use crate::testing::frozen;

    fn odds(rules: &Rules) -> LevelOdds {
        let effort = Effort { precision: 0.1, most_rounds: 100_000 };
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
        for cell in odds.cells {
            let same = |size| size == cell.size || (cell.and_larger && size > cell.size);
            let groups =
                tally.seen_groups().filter(|&(gem, size, _)| gem == cell.gem && same(size));
            agrees(cell.odds, groups.map(|(.., share)| share.count).sum());
        }
        assert!(tally.ended_by_max_win > 100);
        agrees(odds.max_win, tally.ended_by_max_win);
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
        for cell in odds.cells.iter().filter(|cell| cell.and_larger) {
            let top = exact
                .groups
                .iter()
                .filter(|group| group.gem == cell.gem && group.size >= cell.size);
            let expected: f64 = top.map(|group| group.expected).sum();
            assert!(expected < 2e-8);
            assert_agree(cell.odds, expected, 0.0);
        }
        assert_eq!(odds.max_win.frequency, None);
    }
}
