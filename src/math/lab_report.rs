//! What a test lab is handed beside a simulation: exact and rare odds, sensitivity, and a player's view.

use super::bankroll::{BankrollPlan, RuinStats, ruin_stats};
use super::estimate::cost;
use super::exact::{FirstDrop, IndependentBoard, OutOfReach};
use super::journey::Journey;
use super::level::LevelFigures;
use super::prizes::SpinPrizes;
use super::rare::{Effort, LevelOdds, level_odds};
use super::run::{RunControl, Seeds};
use super::study::{Figures, Game, LevelRun, Study};
use super::sweep::{Config, Swept, sweep};
use super::tune::whole_weights::{is_tunable, shifted_rules};
use crate::game::rules::{GemSource, Level, Role, Rules};

/// The factors on one gem's weight at which sensitivity is measured.
pub(crate) const FACTORS: [f64; 5] = [0.8, 0.9, 1.0, 1.1, 1.2];

pub(crate) struct LabReport<'a> {
    pub study: &'a Study,
    pub figures: &'a Figures,
    pub games: Vec<GameReport<'a>>,
}

pub(crate) struct GameReport<'a> {
    pub game: &'a Game,
    pub levels: Vec<LevelReport<'a>>,
    pub journey: Option<&'a Journey>,
    pub ruin: Option<RuinStats>,
}

pub(crate) struct LevelReport<'a> {
    pub level: &'a Level,
    pub run: &'a LevelRun,
    pub figures: &'a LevelFigures,
    /// The paid spins, then any free spins.
    pub prizes: Vec<SpinPrizes<'a>>,
    pub exact: Result<FirstDrop, OutOfReach>,
    /// Absent on a level with moves.
    pub odds: Option<LevelOdds>,
    /// Each gem's name, with a result for each of `FACTORS`. Empty on reel strips.
    pub sensitivity: Vec<(String, Vec<Swept>)>,
}

impl<'a> LabReport<'a> {
    /// The odds of rare prizes take the work of `odds_rounds` at most. Only plots need the sensitivity and
    /// the player's view. `None` if `control` stops them.
    pub fn compile(
        study: &'a Study,
        figures: &'a Figures,
        odds_rounds: u64,
        has_plots: bool,
        control: &RunControl,
    ) -> Option<Self> {
        // Each paying gem has a run of its own, and so has the cap.
        let runs: usize = study.levels().map(|(_, level, _)| level.paying_gems().count() + 1).sum();
        let effort = Effort { most_rounds: (odds_rounds / runs as u64).max(1), ..Effort::USUAL };
        let mut results = figures.results.iter();
        let games = study.games.iter().map(|game| {
            let rounds = game.runs.iter().map(|run| run.tally.rounds).min().unwrap_or(0);
            let (first, _) = game.levels().next()?;
            let plan = BankrollPlan {
                bankroll: 100 * first.cost().0,
                stake: 100,
                rounds: 500,
                players: (rounds / 5000).clamp(100, 4000),
                level: game.rules.total_bricks().is_none().then(|| first.number()),
            };
            let levels = game.levels().zip(&mut results).map(|((level, run), figures)| {
                LevelReport::new(
                    &game.rules,
                    level,
                    run,
                    figures,
                    &study.seeds,
                    (effort, has_plots),
                    control,
                )
            });
            let mut journeys = figures.journeys.iter().flatten();
            Some(GameReport {
                game,
                levels: levels.collect(),
                journey: journeys.find(|journey| journey.rules_hash == game.rules.hash()),
                ruin: has_plots
                    .then(|| ruin_stats(&game.rules, &study.seeds, plan, control).ok())
                    .flatten(),
            })
        });
        let games = games.collect::<Option<_>>()?;
        (!control.is_stopped()).then_some(Self { study, figures, games })
    }
}

impl<'a> LevelReport<'a> {
    /// This and the hit rate are exact where every stop was played.
    pub fn sd(&self) -> f64 {
        self.run.exact.as_ref().and_then(|odds| odds.whole_sd).unwrap_or(self.figures.sd)
    }

    pub fn hit_rate(&self) -> f64 {
        self.run
            .exact
            .as_ref()
            .and_then(|odds| odds.whole_hit_rate)
            .unwrap_or(self.figures.hit_rate)
    }

    fn new(
        rules: &'a Rules,
        level: &'a Level,
        run: &'a LevelRun,
        figures: &'a LevelFigures,
        seeds: &Seeds,
        (effort, has_plots): (Effort, bool),
        control: &RunControl,
    ) -> Self {
        let rounds = run.tally.rounds;
        let odds = || {
            level_odds(rules, level, seeds, effort, control)
                .tightened_by(&run.tally)
                .with_feature_alone(rules, level, &run.tally, seeds, effort, control)
        };
        let rounds_a_point = (rounds / 10).min((4e6 / cost(level).clamp(1.0, 20.0)) as u64).max(1);
        Self {
            level,
            run,
            figures,
            prizes: SpinPrizes::of(rules, level, &run.tally),
            exact: IndependentBoard::new(rules, level).map(|board| board.groups_and_rtp()),
            odds: level.moves().is_none().then(odds),
            sensitivity: if has_plots {
                sensitivity(rules, level, seeds, rounds_a_point, control)
            } else {
                Vec::new()
            },
        }
    }
}

/// Varies each gem but the drill: those of the level, or for a feature buy those of its feature.
fn sensitivity(
    rules: &Rules,
    level: &Level,
    seeds: &Seeds,
    rounds: u64,
    control: &RunControl,
) -> Vec<(String, Vec<Swept>)> {
    let section = rules.main_section(level);
    let played = rules.section(section);
    let columns = match played.source() {
        GemSource::Weights(weights) => weights.tables(),
        GemSource::Reels(_) => return Vec::new(),
    };
    let gems = played.gems().filter(|&(gem, kind)| {
        kind.role() != Some(Role::Drill)
            && columns.clone().any(|column| is_tunable(column, gem.index()))
    });
    let curves = gems.clone().map(|(varied, kind)| {
        let config = |factor: f64| {
            let factors =
                gems.clone().map(|(gem, _)| (gem, if gem == varied { factor } else { 1.0 }));
            let rules = shifted_rules(rules, section, &factors.collect::<Vec<_>>());
            Config { label: factor.to_string(), rules }
        };
        (kind.name().into(), sweep(&FACTORS.map(config), level.number(), seeds, rounds, control))
    });
    curves.collect()
}
