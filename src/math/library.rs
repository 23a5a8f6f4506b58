//! The simulator as a library: a small public face on `study` and `exact`.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::exact::{self, ExactMethod};
use super::journey::Journey;
use super::kernel::Engine;
use super::level::LevelFigures;
use super::run::{RunControl, Seeds};
use super::study::{Game, Study};
use crate::game::board::Gem;
use crate::game::fair::{ClientSeed, Nonce, ServerSeed};
use crate::game::round::Policy;
use crate::game::rules::Rules;
use crate::input::limits::{MAX_NONCE, MAX_TALLY_ROUNDS};

/// About how long the threads play between two calls of the progress callback.
const STAGE: Duration = Duration::from_millis(100);

/// Why a simulation could not be run, merged or read, or why a level has no exact odds.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SimulationError(String);

fn error(cause: impl ToString) -> SimulationError {
    SimulationError(cause.to_string())
}

/// Which rounds to simulate. The defaults are those of `gemfall simulate`.
#[derive(Debug, Clone)]
#[must_use]
pub struct SimulationOptions {
    rounds: u64,
    level: Option<u8>,
    seeds: Seeds,
    first_nonce: Nonce,
}

impl SimulationOptions {
    /// This many rounds on every level, from nonce 0, under fixed seeds.
    pub fn new(rounds: u64) -> Self {
        Self { rounds, level: None, seeds: Seeds::default(), first_nonce: Nonce::FIRST }
    }

    /// Plays only the level with this number.
    pub fn level(self, number: u8) -> Self {
        Self { level: Some(number), ..self }
    }

    /// Plays the rounds that a session with these seeds would get.
    pub fn seeds(self, server: ServerSeed, client: ClientSeed) -> Self {
        Self { seeds: Seeds { server, client, ..self.seeds }, ..self }
    }

    /// Starts at this nonce, as one shard of a longer run.
    pub fn first_nonce(self, first_nonce: Nonce) -> Self {
        Self { first_nonce, ..self }
    }

    /// Sets how moves are chosen on a level that has them. The default is the strongest.
    pub fn policy(self, policy: Policy) -> Self {
        Self { seeds: self.seeds.with_policy(policy), ..self }
    }
}

/// The integer counts of simulated rounds. They do not depend on the CPU or on the number of threads.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use gemfall::{Rules, Simulation, SimulationOptions};
///
/// let rules = Rules::built_in("duobao").unwrap();
/// let options = SimulationOptions::new(100_000).level(3);
/// let simulation = Simulation::run(&rules, &options, |_rounds| ControlFlow::Continue(()))?;
/// let figures = &simulation.figures()[0];
/// assert_eq!(figures.rounds, 100_000);
/// println!("RTP {} within {:?}", figures.declared.rtp, figures.declared.ci95);
/// # Ok::<(), gemfall::SimulationError>(())
/// ```
pub struct Simulation(Study);

impl Simulation {
    /// Plays the rounds on the current [rayon](https://docs.rs/rayon) thread pool.
    ///
    /// About ten times a second, `progress` is called on this thread with the rounds played so far on
    /// each level. If it breaks, the result is exactly that of a run of so many rounds.
    pub fn run(
        rules: &Rules,
        options: &SimulationOptions,
        mut progress: impl FnMut(u64) -> ControlFlow<()>,
    ) -> Result<Self, SimulationError> {
        let (rounds, first_nonce) = (options.rounds, options.first_nonce.get());
        let most = MAX_TALLY_ROUNDS.min(MAX_NONCE - first_nonce + 1);
        if !(1..=most).contains(&rounds) {
            return Err(error(format!(
                "cannot play {rounds} rounds from nonce {first_nonce}; ask for 1 to {most}"
            )));
        }
        let levels = match options.level {
            Some(number) => rules.level(number).map(|_| number..=number).map_err(error)?,
            None => 1..=rules.levels().len() as u8,
        };
        let level_count = levels.len();
        let games = vec![Game::new(rules.name().into(), rules.clone(), levels)];
        let mut study = Study { seeds: options.seeds.clone(), first_nonce, games };
        let (mut played, mut stage) = (0, 256);
        loop {
            let start = Instant::now();
            played = rounds.min(played + stage);
            study.play_to(&vec![played; level_count], Engine::fastest(), &RunControl::default());
            study.record_convergence();
            if progress(played).is_break() || played == rounds {
                return Ok(Self(study));
            }
            if start.elapsed() < STAGE {
                stage *= 2;
            }
        }
    }

    /// Adds a run of the same rules, levels and seeds that starts at the nonce where this one ends.
    pub fn merge(&mut self, next: &Self) -> Result<(), SimulationError> {
        self.0.append(&next.0).map_err(|cause| error(format!("the next simulation has {cause}")))
    }

    /// The figures of each level that was played.
    pub fn figures(&self) -> Vec<LevelFigures> {
        self.0.figures().results
    }

    /// The figures of a whole journey, if the game has bricks and every level's rounds brought a drill.
    pub fn journey(&self) -> Option<Journey> {
        self.0.figures().journeys?.into_iter().next()
    }

    /// The text of a tally file, which `gemfall merge` reads.
    pub fn to_tally_file(&self) -> String {
        self.0.to_file()
    }

    /// Reads a tally file, such as `gemfall simulate --tally` writes.
    pub fn from_tally_file(bytes: impl AsRef<[u8]>) -> Result<Self, SimulationError> {
        let study = Study::from_file(bytes.as_ref());
        study.map(Self).map_err(|cause| error(format!("cannot read the tally: {cause}")))
    }
}

/// The odds of a level that are computed rather than sampled, as `gemfall exact` gives them.
///
/// The first drop is the first board without drills.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ExactOdds {
    /// The chance that the first drop pays, where that is within reach.
    pub hit_probability: Option<f64>,
    /// The first drop's RTP, unless `max_win` could cut it.
    pub rtp: Option<f64>,
    /// The RTP of whole rounds, on a level with strips whose every stop can be played.
    pub whole_rtp: Option<f64>,
    /// For each gem and size, the mean number of such groups on the first drop; with strips, in the
    /// whole paid spin.
    pub groups: Vec<(Gem, usize, f64)>,
}

impl ExactOdds {
    /// Computes the odds of the level with this number, which can take seconds, or hours for
    /// very long strips.
    pub fn of(rules: &Rules, level: u8) -> Result<Self, SimulationError> {
        let level = rules.level(level).map_err(error)?;
        let odds = ExactMethod::new(rules, level).map_err(error)?.run(&RunControl::default());
        let (hit_probability, rtp, whole_rtp, groups) = match odds.expect("nothing stops the run") {
            exact::ExactOdds::FirstDrop(odds) => {
                (odds.hit_probability, odds.rtp, odds.whole_rtp, odds.groups)
            }
            exact::ExactOdds::Strips(odds) => {
                (Some(odds.hit_probability), Some(odds.rtp), odds.whole_rtp, odds.paid_spin.groups)
            }
        };
        let groups = groups.iter().map(|group| (group.gem, group.size, group.expected)).collect();
        Ok(Self { hit_probability, rtp, whole_rtp, groups })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::frozen;

    fn json(simulation: &Simulation) -> String {
        serde_json::to_string(&(simulation.figures(), simulation.journey())).unwrap()
    }

    #[test]
    fn a_stopped_run_and_the_rest_of_it_merge_into_the_whole() {
        let (rules, go_on) = (frozen("duobao"), |_| ControlFlow::Continue(()));
        let whole = Simulation::run(&rules, &SimulationOptions::new(5000), go_on).unwrap();
        let mut reported = 0;
        let stop = |rounds| {
            reported = rounds;
            ControlFlow::Break(())
        };
        let mut first = Simulation::run(&rules, &SimulationOptions::new(1 << 40), stop).unwrap();
        assert_eq!(first.figures()[2].rounds, reported);

        let rest =
            SimulationOptions::new(5000 - reported).first_nonce(Nonce::new(reported).unwrap());
        let file = Simulation::run(&rules, &rest, go_on).unwrap().to_tally_file();
        let rest = Simulation::from_tally_file(file).unwrap();
        first.merge(&rest).unwrap();
        assert!(json(&first) == json(&whole) && whole.journey().is_some());
        assert!(first.merge(&rest).unwrap_err().to_string().contains("an overlap"));
    }

    #[test]
    fn impossible_runs_are_refused() {
        let last = Nonce::new(MAX_NONCE).unwrap();
        let options = SimulationOptions::new;
        for options in [options(0), options(9).level(4), options(2).first_nonce(last)] {
            assert!(
                Simulation::run(&frozen("duobao"), &options, |_| ControlFlow::Continue(()))
                    .is_err()
            );
        }
    }
}
