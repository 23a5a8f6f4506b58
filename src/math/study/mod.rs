//! A simulation of one or more games: running it, saving it, joining it to others, and its figures.

mod compare;
mod file;
mod level_form;
mod long_runs;
mod merge;

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use self::compare::Difference;
pub(crate) use self::long_runs::LongRuns;
use crate::game::rules::{Level, Rules};
use crate::input::limits::MAX_TALLY_ROUNDS;
use crate::math::declared::{AFFORDABLE_STOPS, DeclaredRtp, Estimator};
use crate::math::estimate::Estimate;
use crate::math::exact::StripOdds;
use crate::math::feature_alone::FeatureWins;
use crate::math::journey::Journey;
use crate::math::kernel::{Engine, LevelSimulator};
use crate::math::level::LevelFigures;
use crate::math::run::{Job, RunControl, Seeds, run};
use crate::math::tally::Tally;

/// All that is needed to report a simulation, to go on with it, or to play it again.
pub(crate) struct Study {
    pub seeds: Seeds,
    pub first_nonce: u64,
    pub games: Vec<Game>,
}

pub(crate) struct Game {
    /// The path or built-in name by which the rules were given.
    pub source: String,
    pub rules: Rules,
    pub runs: Vec<LevelRun>,
    /// The margin that set the length of the runs, if one did.
    pub precision: Option<f64>,
}

pub(crate) struct LevelRun {
    pub level: u8,
    pub tally: Tally,
    /// The sums at some earlier lengths of the run, for the plot of convergence.
    pub convergence: Vec<ConvergencePoint>,
    /// The level's RTP by a quicker method than plain rounds, if a precision called for one.
    pub refined_rtp: Option<DeclaredRtp>,
    /// Whether the feature is still to be played alone for that.
    pub needs_features: bool,
    /// The odds from every stop, if a report called for them.
    pub exact: Option<StripOdds>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ConvergencePoint {
    pub rounds: u64,
    pub pay: u128,
    pub pay_squared: u128,
}

#[derive(Serialize)]
pub(crate) struct Figures {
    /// In the order of `Study::levels`.
    pub results: Vec<LevelFigures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journeys: Option<Vec<Journey>>,
    /// Only a run that was played in batches has these: see `Study::differences`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
}

impl Game {
    pub fn new(source: String, rules: Rules, levels: impl Iterator<Item = u8>) -> Self {
        let run = |level: u8| LevelRun {
            level,
            tally: Tally::new(&rules, &rules.levels()[usize::from(level) - 1]),
            convergence: Vec::new(),
            refined_rtp: None,
            needs_features: false,
            exact: None,
        };
        Self { source, runs: levels.map(run).collect(), rules, precision: None }
    }

    pub fn levels(&self) -> impl Iterator<Item = (&Level, &LevelRun)> + Clone {
        self.runs.iter().map(|run| (&self.rules.levels()[usize::from(run.level) - 1], run))
    }

    pub fn has_all_levels(&self) -> bool {
        self.runs.len() == self.rules.levels().len()
    }

    fn level_figures(&self) -> Vec<LevelFigures> {
        let figures = |(level, run): (&Level, &LevelRun)| {
            let figures = LevelFigures::new(&self.rules, level, &run.tally);
            LevelFigures { declared: figures.declared.or_narrower(run.refined_rtp), ..figures }
        };
        self.levels().map(figures).collect()
    }

    fn journey_of(&self, levels: &[LevelFigures]) -> Option<Journey> {
        let tallies: Vec<_> = self.runs.iter().map(|run| &run.tally).collect();
        let declared: Vec<_> = levels.iter().map(|level| level.declared).collect();
        Journey::with_rtps(&self.rules, &tallies, &declared)
    }
}

impl LevelRun {
    pub fn latest_point(&self) -> ConvergencePoint {
        ConvergencePoint {
            rounds: self.tally.rounds,
            pay: self.tally.moments.pay,
            pay_squared: self.tally.moments.pay_squared,
        }
    }

    /// Keeps points at least a fifth apart, so that the list stays short however long the run.
    fn add_point(&mut self, point: ConvergencePoint) {
        if self.convergence.last().is_none_or(|last| point.rounds > last.rounds + last.rounds / 5) {
            self.convergence.push(point);
        }
    }
}

impl Study {
    pub fn levels(&self) -> impl Iterator<Item = (&Game, &Level, &LevelRun)> {
        self.games.iter().flat_map(|game| game.levels().map(move |(level, run)| (game, level, run)))
    }

    /// The policy, if any level has moves for it to choose.
    pub fn policy(&self) -> Option<crate::game::round::Policy> {
        self.levels().any(|(_, level, _)| level.moves().is_some()).then_some(self.seeds.policy)
    }

    pub fn rounds(&self) -> u64 {
        self.levels().map(|(.., run)| run.tally.rounds).sum()
    }

    fn simulator<'a>(
        &self,
        game: &'a Game,
        level: &'a Level,
        engine: Engine,
    ) -> LevelSimulator<'a> {
        LevelSimulator::new(self.seeds.resolver(&game.rules, level), engine)
    }

    /// The names of the engines that would play it, when this one is asked for.
    pub fn engines(&self, asked: Engine) -> String {
        let mut names: Vec<_> = self
            .levels()
            .map(|(game, level, _)| self.simulator(game, level, asked).engine().name())
            .collect();
        names.sort();
        names.dedup();
        names.join(" and ")
    }

    /// For each level that the reference resolver plays in place of this engine, the reason.
    pub fn fallbacks(&self, asked: Engine) -> Vec<String> {
        let reasons = self.levels().filter_map(|(game, level, _)| {
            let cause = self.simulator(game, level, asked).fallback()?.to_owned();
            let level = format!("level {} of {}", level.number(), game.source);
            Some(format!(
                "{level} runs on the reference resolver, which is much slower, since {cause}"
            ))
        });
        reasons.collect()
    }

    /// Plays on until each level has its number of `rounds`, or `control` stops the run.
    pub fn play_to(&mut self, rounds: &[u64], engine: Engine, control: &RunControl) {
        let jobs = self.levels().zip(rounds).map(|((game, level, run), &rounds)| Job {
            simulator: self.simulator(game, level, engine),
            nonces: self.first_nonce + run.tally.rounds..self.first_nonce + rounds,
        });
        let tallies = run(&jobs.collect::<Vec<_>>(), control);
        for (run, tally) in self.games.iter_mut().flat_map(|game| &mut game.runs).zip(tallies) {
            run.tally.merge(&tally);
        }
    }

    pub fn record_convergence(&mut self) {
        self.games
            .iter_mut()
            .flat_map(|game| &mut game.runs)
            .for_each(|run| run.add_point(run.latest_point()));
    }

    /// Plays on in growing stages, each a point on the plot of convergence. `checkpoint` is called after each, and so
    /// at least every few seconds.
    pub fn play_in_stages<E>(
        &mut self,
        rounds: &[u64],
        engine: Engine,
        control: &RunControl,
        mut checkpoint: impl FnMut(&Self) -> Result<(), E>,
    ) -> Result<(), E> {
        const LONGEST_STAGE: Duration = Duration::from_secs(5);
        let mut stage = 1000;
        while !control.is_stopped()
            && self.levels().zip(rounds).any(|((.., run), &rounds)| run.tally.rounds < rounds)
        {
            let next = self
                .levels()
                .zip(rounds)
                .map(|((.., run), &rounds)| rounds.min(run.tally.rounds + stage));
            let start = Instant::now();
            self.play_to(&next.collect::<Vec<_>>(), engine, control);
            if start.elapsed() < LONGEST_STAGE {
                stage += stage / 3;
            }
            self.record_convergence();
            checkpoint(self)?;
        }
        Ok(())
    }

    /// For each level, the rounds to play so that its declared RTP has this margin. Where another
    /// method is quicker than plain rounds, this runs it and keeps its result.
    pub fn plan_for(&mut self, margin: f64, control: &RunControl) -> Vec<u64> {
        let mut rounds = Vec::new();
        for Game { rules, runs, precision, .. } in &mut self.games {
            *precision = Some(margin);
            for run in runs {
                if run.refined_rtp.is_some_and(|saved| saved.margin() <= margin) {
                    rounds.push(run.tally.rounds);
                    continue;
                }
                let estimator = Estimator::new(rules, &rules.levels()[usize::from(run.level) - 1]);
                let plan = estimator.plan(&self.seeds, margin, MAX_TALLY_ROUNDS + 1, control);
                (run.refined_rtp, run.needs_features) =
                    (plan.refined.or(run.refined_rtp), plan.needs_features);
                rounds.push(plan.rounds.max(run.tally.rounds));
            }
        }
        rounds
    }

    /// Completes `plan_for` once the rounds are played. Each feature is played alone once for all its levels.
    pub fn play_features(&mut self, control: &RunControl) {
        for game in &mut self.games {
            let mut wins = FeatureWins::default();
            game.levels().for_each(|(level, run)| wins.add_rounds(&game.rules, level, &run.tally));
            for run in game.runs.iter_mut().filter(|run| run.needs_features) {
                let estimator =
                    Estimator::new(&game.rules, &game.rules.levels()[usize::from(run.level) - 1]);
                run.refined_rtp = game.precision.and_then(|margin| {
                    estimator.by_feature(&run.tally, margin, &mut wins, &self.seeds, control)
                });
            }
        }
    }

    /// Plays every stop of each level where that is affordable and gives its whole RTP.
    pub fn play_every_stop(&mut self, control: &RunControl) {
        for Game { rules, runs, .. } in &mut self.games {
            for run in runs {
                run.exact = Estimator::new(rules, &rules.levels()[usize::from(run.level) - 1])
                    .exact_odds(AFFORDABLE_STOPS, control);
                run.refined_rtp = run
                    .exact
                    .as_ref()
                    .and_then(|odds| odds.whole_rtp)
                    .map(DeclaredRtp::exact)
                    .or(run.refined_rtp);
            }
        }
    }

    pub fn figures(&self) -> Figures {
        let by_game: Vec<_> = self.games.iter().map(Game::level_figures).collect();
        let journeys =
            self.games.iter().zip(&by_game).filter_map(|(game, levels)| game.journey_of(levels));
        Figures {
            journeys: self.games.iter().all(Game::has_all_levels).then(|| journeys.collect()),
            results: by_game.into_iter().flatten().collect(),
            differences: Vec::new(),
        }
    }
}

impl ConvergencePoint {
    pub fn rtp(self) -> Estimate {
        Estimate::of_pays(self.rounds, self.pay, self.pay_squared)
    }
}
