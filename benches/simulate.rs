//! Every engine against the keystream and against the reference resolver, in one run.

#[path = "support/keystream.rs"]
mod keystream;
mod support;

use std::fs;
use std::process::ExitCode;

use serde_json::Value;
use support::{Targets, run, try_run};

/// What a round of the benchmark game consumes on average.
const BLOCKS_A_ROUND: f64 = 3.233;
/// Laps interleave the cases, so that the best of each comes from the same quiet moments.
const LAPS: usize = 7;

struct Case {
    name: String,
    line: String,
    rounds: u64,
    /// The tallies of these rounds on another engine.
    expected: Value,
    best_seconds: f64,
}

impl Case {
    /// `None` if this CPU lacks the engine.
    fn new(name: &str, game: &str, engine: &str, rounds: u64) -> Option<Self> {
        let line = |engine: &str| format!("simulate {game} --rounds {rounds} --engine {engine}");
        let used = try_run(&line(engine))?.json["engine"].take();
        let mut others = ["avx512", "avx2", "sse4", "neon", "reference"]
            .into_iter()
            .filter(|&other| used != other);
        let expected = others.find_map(|other| try_run(&line(other)))?.json["results"].take();
        let name = format!("{name}, {}", used.as_str()?);
        Some(Self { name, line: line(engine), rounds, expected, best_seconds: f64::MAX })
    }

    fn lap(&mut self) {
        let ran = run(&format!("{} --threads 1", self.line));
        assert!(ran.json["results"] == self.expected, "{} gave other tallies", self.name);
        self.best_seconds = self.best_seconds.min(ran.cpu_seconds / self.rounds as f64);
    }
}

fn main() -> ExitCode {
    let mut targets = Targets::default();
    memory(&mut targets);

    let even = "tests/rules/even.toml --level 3";
    let discarding = format!("'{}' --level 3", with_weights_summing_to_a_million());
    let case = |name: &str, game: &str, engine, rounds| Case::new(name, game, engine, rounds);
    let mut cases = vec![
        (case("even level 3", even, "auto", 10_000_000), Some(1.8)),
        (case("even level 3, weights summing to 10^6", &discarding, "auto", 10_000_000), None),
        (case("wilds", "wilds", "auto", 3_000_000), None),
        (case("wilds", "wilds", "reference", 100_000), None),
        (case("match3", "match3", "auto", 3_000_000), None),
        (case("match3", "match3", "reference", 50_000), None),
        (case("even level 3", even, "avx2", 4_000_000), Some(5.0)),
        (case("even level 3", even, "sse4", 2_000_000), Some(15.0)),
        (case("even level 3", even, "sse2", 1_000_000), Some(15.0)),
        (case("even level 3", even, "reference", 300_000), None),
    ];
    for level in 1..=3 {
        let game = format!("tests/rules/duobao.toml --level {level}");
        cases.push((case(&format!("duobao level {level}"), &game, "auto", 8_000_000), Some(3.5)));
    }
    let mut cases: Vec<_> =
        cases.into_iter().filter_map(|(case, target)| Some((case?, target))).collect();
    let mut unit = f64::MAX;
    for _ in 0..LAPS {
        unit = unit.min(keystream::seconds_a_block() * BLOCKS_A_ROUND);
        cases.iter_mut().for_each(|(case, _)| case.lap());
    }

    targets.show("K, the keystream of one round", unit * 1e9, "ns");
    for (case, target) in &cases {
        let name = format!("{} ({:.2} M rounds/s)", case.name, 1e-6 / case.best_seconds);
        match target {
            Some(target) => targets.at_most(&name, case.best_seconds / unit, "K", *target),
            None => targets.show(&name, case.best_seconds / unit, "K"),
        }
    }
    let ratio = |slow: usize, fast: usize| cases[slow].0.best_seconds / cases[fast].0.best_seconds;
    targets.at_most("discarded words cost", 100.0 * (ratio(1, 0) - 1.0), "%", 25.0);
    targets.at_least("wilds against the reference", ratio(3, 2), "times", 10.0);
    targets.at_least("match3 against the reference", ratio(5, 4), "times", 10.0);
    targets.at_least("two threads against one", two_threads(even), "times", 1.9);
    targets.exit_code()
}

fn with_weights_summing_to_a_million() -> String {
    let even = include_str!("../tests/rules/even.toml");
    let uneven = even
        .replace("1, pays = [2,", "200_001, pays = [2,")
        .replace("1, pays = [4,", "199_999, pays = [4,");
    let path = format!("{}/discarding.toml", env!("CARGO_TARGET_TMPDIR"));
    fs::write(&path, uneven.replace("weight = 1,", "weight = 200_000,")).unwrap();
    path
}

fn two_threads(game: &str) -> f64 {
    let (mut one, mut two) = (f64::MAX, f64::MAX);
    for _ in 0..LAPS {
        let [alone, shared] =
            [1, 2].map(|threads| run(&format!("simulate {game} --rounds 30M --threads {threads}")));
        assert!(alone.json["results"] == shared.json["results"]);
        (one, two) = (one.min(alone.wall_seconds), two.min(shared.wall_seconds));
    }
    one / two
}

fn memory(targets: &mut Targets) {
    for power in [6, 9] {
        let ran = run(&format!("simulate even --level 3 --threads 2 --rounds 1e{power}"));
        assert_eq!(ran.json["results"][0]["rounds"], 10_u64.pow(power));
        targets.at_most(&format!("memory for 10^{power} rounds"), ran.peak_megabytes, "MB", 64.0);
    }
}
