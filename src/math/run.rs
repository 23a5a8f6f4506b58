//! Shares runs of rounds among threads. The tallies do not depend on how they were shared.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::game::fair::{ClientSeed, ServerSeed};
use crate::game::round::{Policy, Resolver};
use crate::game::rules::{Level, Rules};
use crate::math::kernel::{Engine, LevelSimulator, Scratch};
use crate::math::tally::Tally;

/// What decides a simulation's rounds: the seeds, and on levels with moves the policy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Seeds {
    pub server: ServerSeed,
    pub client: ClientSeed,
    pub policy: Policy,
}

impl Seeds {
    /// The default server seed with a client seed of the program's own.
    pub fn named(client: &str) -> Self {
        Self {
            server: ServerSeed::from_bytes(&[0; 32]),
            client: client.parse().expect("the program's own seeds are short words"),
            policy: Policy::Greedy,
        }
    }

    pub fn with_policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    pub fn resolver<'a>(&self, rules: &'a Rules, level: &'a Level) -> Resolver<'a> {
        Resolver::of_level(rules, level, &self.server, &self.client).with_policy(self.policy)
    }

    /// A run of the fastest engine from nonce 0.
    pub fn job<'a>(&self, rules: &'a Rules, level: &'a Level, rounds: u64) -> Job<'a> {
        Job {
            simulator: LevelSimulator::new(self.resolver(rules, level), Engine::fastest()),
            nonces: 0..rounds,
        }
    }
}

impl Default for Seeds {
    fn default() -> Self {
        Self::named("gemfall")
    }
}

/// One level's rounds to play.
pub(crate) struct Job<'a> {
    pub simulator: LevelSimulator<'a>,
    pub nonces: Range<u64>,
}

/// Lets another thread follow a run, and stop it.
#[derive(Default)]
pub(crate) struct RunControl {
    pub rounds_played: AtomicU64,
    pub stop: AtomicBool,
}

impl RunControl {
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

thread_local! {
    /// Kept between runs, since a run in stages would otherwise fault its pages in afresh at each.
    static SCRATCH: Cell<Scratch> = Cell::default();
}

/// Plays the jobs side by side on the current rayon pool, and gives a tally for each.
///
/// Threads take each job's nonces in order and finish what they take. So if the run is stopped, a
/// tally is still exactly that of its first `rounds` nonces.
pub(crate) fn run(jobs: &[Job<'_>], control: &RunControl) -> Vec<Tally> {
    let next: Vec<_> = jobs.iter().map(|job| AtomicU64::new(job.nonces.start)).collect();
    let totals: Vec<_> = jobs.iter().map(|job| Mutex::new(job.simulator.empty_tally())).collect();
    rayon::broadcast(|_| {
        let mut scratch = SCRATCH.take();
        let mut turns: Vec<_> =
            (0..jobs.len()).map(|index| (index, ChunkSize::default())).collect();
        while !turns.is_empty() {
            turns.retain_mut(|(index, chunk)| {
                let job = &jobs[*index];
                let start = next[*index].fetch_add(chunk.rounds, Ordering::Relaxed);
                let nonces = start..job.nonces.end.min(start + chunk.rounds);
                if nonces.is_empty() {
                    return false;
                }
                let mut tally = job.simulator.empty_tally();
                chunk.time(|| job.simulator.play(nonces, &mut scratch, &mut tally));
                control.rounds_played.fetch_add(tally.rounds, Ordering::Relaxed);
                totals[*index].lock().expect("no thread has panicked").merge(&tally);
                !control.is_stopped()
            });
        }
        SCRATCH.set(scratch);
    });
    totals.into_iter().map(|total| total.into_inner().expect("no thread has panicked")).collect()
}

/// How many rounds a thread takes at once: enough to hide the cost of merging, and few enough that
/// a stop is prompt, whether a round takes nanoseconds or milliseconds.
struct ChunkSize {
    rounds: u64,
}

impl Default for ChunkSize {
    fn default() -> Self {
        Self { rounds: 64 }
    }
}

impl ChunkSize {
    fn time(&mut self, work: impl FnOnce()) {
        let start = Instant::now();
        work();
        match start.elapsed() {
            took if took < Duration::from_millis(1) => self.rounds *= 8,
            took if took < Duration::from_millis(12) => self.rounds *= 2,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::frozen;

    fn on_threads(threads: usize, jobs: &[Job<'_>], control: &RunControl) -> Vec<Tally> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| run(jobs, control))
    }

    #[test]
    fn the_thread_count_changes_nothing() {
        let games = ["duobao", "features"].map(frozen);
        let levels =
            games.iter().flat_map(|rules| rules.levels().iter().map(move |level| (rules, level)));
        let jobs: Vec<_> =
            levels.map(|(rules, level)| Seeds::default().job(rules, level, 50_001)).collect();
        let alone = on_threads(1, &jobs, &RunControl::default());
        assert!(alone.iter().all(|tally| tally.rounds == 50_001));
        assert!(alone == on_threads(5, &jobs, &RunControl::default()));
    }

    #[test]
    fn a_stopped_run_is_a_shorter_run() {
        let rules = frozen("duobao");
        let job = |rounds| [Seeds::default().job(&rules, &rules.levels()[0], rounds)];
        let stopped = RunControl { stop: true.into(), ..RunControl::default() };
        let partial = on_threads(3, &job(1 << 40), &stopped);
        assert!(partial[0].rounds > 0);
        assert!(partial == on_threads(1, &job(partial[0].rounds), &RunControl::default()));
    }
}
