//! A simulation of one or more games: running it, saving it, joining it to others, and its figures.

pub(crate) mod dossier;
mod file;
mod merge;

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::game::rules::{Level, Rules};
use crate::math::declared::Estimator;
use crate::math::estimate::Estimate;
use crate::math::journey::Journey;
use crate::math::kernel::{Engine, LevelSimulator};
use crate::math::level::LevelFigures;
use crate::math::run::{Job, Seeds, Watch, run};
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
}

pub(crate) struct LevelRun {
    pub level: u8,
    pub tally: Tally,
    /// The sums at some earlier lengths of the run, for the plot of convergence.
    pub trail: Vec<Mark>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Mark {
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
}

impl Game {
    pub fn new(source: String, rules: Rules, levels: impl Iterator<Item = u8>) -> Self {
        let run = |level: u8| LevelRun {
            level,
            tally: Tally::new(&rules, &rules.levels()[usize::from(level) - 1]),
            trail: Vec::new(),
        };
        Self { source, runs: levels.map(run).collect(), rules }
    }

    pub fn levels(&self) -> impl Iterator<Item = (&Level, &LevelRun)> + Clone {
        self.runs.iter().map(|run| (&self.rules.levels()[usize::from(run.level) - 1], run))
    }

    pub fn has_all_levels(&self) -> bool {
        self.runs.len() == self.rules.levels().len()
    }

    pub fn journey(&self) -> Option<Journey> {
        Journey::new(&self.rules, &self.runs.iter().map(|run| &run.tally).collect::<Vec<_>>())
    }
}

impl LevelRun {
    pub fn mark(&self) -> Mark {
        Mark {
            rounds: self.tally.rounds,
            pay: self.tally.moments.pay,
            pay_squared: self.tally.moments.pay_squared,
        }
    }

    /// Keeps marks at least a fifth apart, so that the trail stays short however long the run.
    fn add_mark(&mut self, mark: Mark) {
        if self.trail.last().is_none_or(|last| mark.rounds > last.rounds + last.rounds / 5) {
            self.trail.push(mark);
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
        names.sort_unstable();
        names.dedup();
        names.join(" and ")
    }

    /// Plays on until each level has its number of `rounds`, or `watch` stops the run.
    pub fn play_to(&mut self, rounds: &[u64], engine: Engine, watch: &Watch) {
        let jobs = self.levels().zip(rounds).map(|((game, level, run), &rounds)| Job {
            simulator: self.simulator(game, level, engine),
            nonces: self.first_nonce + run.tally.rounds..self.first_nonce + rounds,
        });
        let tallies = run(&jobs.collect::<Vec<_>>(), watch);
        for (run, tally) in self.games.iter_mut().flat_map(|game| &mut game.runs).zip(tallies) {
            run.tally.merge(&tally);
        }
    }

    /// The same in growing stages, which leave a trail. `checkpoint` is called every few seconds.
    pub fn play_in_stages<E>(
        &mut self,
        rounds: &[u64],
        engine: Engine,
        watch: &Watch,
        mut checkpoint: impl FnMut(&Self) -> Result<(), E>,
    ) -> Result<(), E> {
        const LONGEST_STAGE: Duration = Duration::from_secs(5);
        let (mut stage, mut saved) = (1000, Instant::now());
        while !watch.is_stopped()
            && self.levels().zip(rounds).any(|((.., run), &rounds)| run.tally.rounds < rounds)
        {
            let next = self
                .levels()
                .zip(rounds)
                .map(|((.., run), &rounds)| rounds.min(run.tally.rounds + stage));
            let start = Instant::now();
            self.play_to(&next.collect::<Vec<_>>(), engine, watch);
            if start.elapsed() < LONGEST_STAGE {
                stage += stage / 3;
            }
            self.games
                .iter_mut()
                .flat_map(|game| &mut game.runs)
                .for_each(|run| run.add_mark(run.mark()));
            if saved.elapsed() > LONGEST_STAGE / 5 {
                checkpoint(self)?;
                saved = Instant::now();
            }
        }
        Ok(())
    }

    /// For each level, the rounds at which its declared RTP should have this margin.
    pub fn rounds_for(&self, margin: f64, watch: &Watch) -> Vec<u64> {
        let plan = |(game, level, _): (&Game, &Level, &LevelRun)| {
            Estimator::new(&game.rules, level).plan(&self.seeds, margin, u64::MAX, watch).rounds
        };
        self.levels().map(plan).collect()
    }

    pub fn figures(&self) -> Figures {
        let whole_games = self.games.iter().all(Game::has_all_levels);
        Figures {
            results: self
                .levels()
                .map(|(game, level, run)| LevelFigures::new(&game.rules, level, &run.tally))
                .collect(),
            journeys: whole_games.then(|| self.games.iter().filter_map(Game::journey).collect()),
        }
    }
}

impl Mark {
    pub fn rtp(self) -> Estimate {
        Estimate::of_pays(self.rounds, self.pay, self.pay_squared)
    }
}
