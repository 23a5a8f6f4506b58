//! What a test lab is handed beside a simulation: exact and rare odds, sensitivity, and a player's view.

use super::{Game, LevelRun, Study};
use crate::game::board::Gem;
use crate::game::rules::{Level, Rules};
use crate::math::bankroll::{BankrollPlan, RuinStats, ruin_stats};
use crate::math::chances::shifted_rules;
use crate::math::exact::{FirstDrop, IndependentBoard, OutOfReach};
use crate::math::journey::Journey;
use crate::math::level::LevelFigures;
use crate::math::rare::{Effort, LevelOdds, level_odds};
use crate::math::run::{Seeds, Watch};
use crate::math::sweep::{Config, Swept, sweep};

/// The factors on one gem's weight at which sensitivity is measured.
pub(crate) const FACTORS: [f64; 5] = [0.8, 0.9, 1.0, 1.1, 1.2];

pub(crate) struct Dossier<'a> {
    pub study: &'a Study,
    pub games: Vec<GameDossier<'a>>,
}

pub(crate) struct GameDossier<'a> {
    pub game: &'a Game,
    pub levels: Vec<LevelDossier<'a>>,
    pub journey: Option<Journey>,
    pub outlook: Option<RuinStats>,
}

pub(crate) struct LevelDossier<'a> {
    pub level: &'a Level,
    pub run: &'a LevelRun,
    pub figures: LevelFigures,
    pub exact: Result<FirstDrop, OutOfReach>,
    /// Absent on a level with moves.
    pub odds: Option<LevelOdds>,
    /// For each paying gem, a result for each of `FACTORS`.
    pub sensitivity: Vec<(Gem, Vec<Swept>)>,
}

impl<'a> Dossier<'a> {
    /// The extra runs grow with the study's own, up to about a minute. `None` if `watch` stops them.
    pub fn compile(study: &'a Study, watch: &Watch) -> Option<Self> {
        let games = study.games.iter().map(|game| {
            let rounds = game.runs.iter().map(|run| run.tally.rounds).min().unwrap_or(0);
            let level = game.rules.total_bricks().is_none().then(|| game.runs[0].level);
            let plan = BankrollPlan {
                bankroll: 10_000,
                stake: 100,
                rounds: 500,
                players: (rounds / 5000).clamp(100, 4000),
                level,
            };
            GameDossier {
                game,
                levels: game
                    .levels()
                    .map(|(level, run)| {
                        LevelDossier::new(&game.rules, level, run, &study.seeds, watch)
                    })
                    .collect(),
                journey: game.journey(),
                outlook: ruin_stats(&game.rules, &study.seeds, plan, watch).ok(),
            }
        });
        Some(Self { study, games: games.collect() }).filter(|_| !watch.is_stopped())
    }
}

impl<'a> LevelDossier<'a> {
    fn new(
        rules: &'a Rules,
        level: &'a Level,
        run: &'a LevelRun,
        seeds: &Seeds,
        watch: &Watch,
    ) -> Self {
        let rounds = run.tally.rounds;
        let effort = Effort {
            most_rounds: (6 * rounds).clamp(5_000_000, Effort::USUAL.most_rounds),
            ..Effort::USUAL
        };
        let sensitivity = level.paying_gems().map(|(varied, _)| {
            let config = |factor: f64| {
                let factors = level
                    .paying_gems()
                    .map(|(gem, _)| (gem, if gem == varied { factor } else { 1.0 }));
                Config {
                    label: factor.to_string(),
                    rules: shifted_rules(rules, level.number(), &factors.collect::<Vec<_>>()),
                }
            };
            (
                varied,
                sweep(
                    &FACTORS.map(config),
                    level.number(),
                    seeds,
                    (rounds / 10).clamp(1, 4_000_000),
                    watch,
                ),
            )
        });
        Self {
            level,
            run,
            figures: LevelFigures::new(rules, level, &run.tally),
            exact: IndependentBoard::new(rules, level).map(|board| board.groups_and_rtp()),
            odds: level
                .moves()
                .is_none()
                .then(|| level_odds(rules, level, seeds, effort, watch).tightened_by(&run.tally)),
            sensitivity: sensitivity.collect(),
        }
    }
}
