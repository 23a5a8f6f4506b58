//! Shares runs of rounds among threads. The tallies do not depend on how they were shared.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use crate::game::fair::{ClientSeed, ServerSeed};
use crate::game::round::{Policy, Resolver};
use crate::game::rules::{Level, Rules};
use crate::math::kernel::{Engine, LevelSimulator, Scratch};
use crate::math::tally::Tally;

/// About what one core does in a second, in the unit of `Seeds::affordable_rounds`.
pub(crate) const WORK_A_SECOND: u64 = 1 << 30;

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
            policy: Policy::STRONGEST,
        }
    }

    /// Seeds that follow from these, and give rounds that are independent of theirs.
    pub fn apart(&self, purpose: &str) -> Self {
        let client = hex::encode(Sha256::digest(format!("{purpose}:{}", self.client)));
        Self { client: Self::named(&client).client, ..self.clone() }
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

    /// How many rounds take about this much work, and at least 16. The unit is a cell that the kernel
    /// searches. A round of one game can be a million times the work of another's, and a clock would
    /// make results depend on the machine.
    pub fn affordable_rounds(&self, rules: &Rules, level: &Level, work: u64) -> u64 {
        const SEARCHES_A_MOVE: u64 = 150;
        const REFERENCE_SLOWDOWN: u64 = 25;
        let mut rounds = 16;
        loop {
            let job = self.job(rules, level, rounds);
            let is_reference = job.simulator.engine().name() == Engine::REFERENCE.name();
            let tally = run(&[job], &RunControl::default()).remove(0);
            let free_searches = tally.feature.as_ref().map_or(0, |free| free.spins + free.steps);
            let searches =
                tally.rounds + tally.steps + free_searches + SEARCHES_A_MOVE * tally.moves;
            let done = searches
                * level.grid().cell_count() as u64
                * if is_reference { REFERENCE_SLOWDOWN } else { 1 };
            if done >= work / 256 || rounds >= 1 << 14 {
                return (work / done.div_ceil(rounds)).max(16);
            }
            rounds *= 4;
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
    /// What `rounds_played` should come to, where that is known only as the work goes on.
    pub rounds_expected: AtomicU64,
    pub stop: AtomicBool,
}

impl RunControl {
    /// Says that about so many rounds are left.
    pub fn expect(&self, rounds: u64) {
        self.rounds_expected.store(
            self.rounds_played.load(Ordering::Relaxed).saturating_add(rounds),
            Ordering::Relaxed,
        );
    }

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
    fn work_buys_fewer_rounds_the_larger_they_are() {
        let rounds = |spins: u32| {
            let text = format!(
                "name = 't'\nmax_spins = 1000\n[[level]]\nname = 'a'\nsize = 9\nmin_group = 9\nfeature = 'f'\n\
gem = [{{ name = 'a', weight = 1, pays = [0.01] }}, {{ name = 's', weight = 9, role = 'scatter', spins = {{ 0 = {spins} }} }}]\n\
[[feature]]\nname = 'f'\nsize = 9\nmin_group = 9\ngem = [{{ name = 'a', weight = 1, pays = [0.01] }}, {{ name = 'b', weight = 9, role = 'blocker' }}]"
            );
            let rules = Rules::parse(text).unwrap();
            Seeds::default().affordable_rounds(&rules, &rules.levels()[0], WORK_A_SECOND)
        };
        // Two boards a round against 200, and each count is rounded down.
        assert_eq!((rounds(1) as f64 / rounds(199) as f64).round(), 100.0);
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
