//! Every engine against the keystream and against the reference resolver, in one run.
//!
//! Name parts to run only those: `cargo bench --bench simulate -- features exact`.

#[path = "support/keystream.rs"]
mod keystream;
#[path = "support/shapes.rs"]
mod shapes;
mod support;

use std::env;
use std::process::ExitCode;

use serde_json::Value;
use support::{Targets, run, try_run};

/// What a round of the benchmark game consumes on average.
const BLOCKS_A_ROUND: f64 = 3.233;
const EVEN: &str = "tests/rules/even.toml --level 3";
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
        let seconds = ran.cpu_seconds / self.rounds as f64;
        self.best_seconds = self.best_seconds.min(seconds);
    }
}

fn main() -> ExitCode {
    let chosen: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let mut targets = Targets::default();
    let parts = [
        ("memory", memory as fn(&mut Targets)),
        ("engines", engines),
        ("features", features),
        ("exact", exact),
        ("threads", two_threads),
    ];
    for name in &chosen {
        assert!(parts.iter().any(|(part, _)| part == name), "there is no part `{name}`");
    }
    for (name, part) in parts {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            part(&mut targets);
        }
    }
    targets.exit_code()
}

fn engines(targets: &mut Targets) {
    let discarding = format!("{} --level 3", with_weights_summing_to_a_million());
    let case = |name: &str, game: &str, engine, rounds| Case::new(name, game, engine, rounds);
    let mut cases = vec![
        (case("even level 3", EVEN, "auto", 10_000_000), None),
        (case("even level 3, weights summing to 10^6", &discarding, "auto", 10_000_000), None),
        (case("wilds", "wilds", "auto", 3_000_000), None),
        (case("wilds", "wilds", "reference", 100_000), None),
        (case("match3", "match3", "auto", 3_000_000), None),
        (case("match3", "match3", "reference", 50_000), None),
        (case("even level 3", EVEN, "avx2", 4_000_000), Some(5.0)),
        (case("even level 3", EVEN, "sse4", 2_000_000), Some(15.0)),
        (case("even level 3", EVEN, "sse2", 1_000_000), Some(15.0)),
        (case("even level 3", EVEN, "reference", 300_000), None),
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
        for (case, _) in &mut cases {
            case.lap();
        }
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
}

/// Each feature game against the reference resolver, and against the benchmark game.
fn features(targets: &mut Targets) {
    let cascading =
        std::fs::read_to_string(shlex::split(&shapes::paylines()).unwrap().remove(0)).unwrap();
    let plain =
        shapes::saved("plain", &cascading.replacen("[[level]]", "[[level]]\ncascade = false", 1));
    let games = [
        ("5×5 clusters on strips", shapes::small_clusters(), 4_000_000),
        ("7×7 clusters on strips", shapes::large_clusters(), 4_000_000),
        ("30 paylines on strips", shapes::paylines(), 4_000_000),
        ("the same as plain reels", plain, 4_000_000),
        ("ways", "ways".into(), 4_000_000),
        ("hotspots", "hotspots".into(), 2_000_000),
        ("orbs", "orbs --level base".into(), 3_000_000),
        ("orbs, ante", "orbs --level ante".into(), 3_000_000),
        ("orbs, buy", "orbs --level buy".into(), 200_000),
        ("gilded", "gilded".into(), 2_000_000),
        ("canyon", "canyon".into(), 2_000_000),
        ("fuse", "fuse".into(), 1_000_000),
    ];
    let case =
        |name: &str, game: &str, engine, rounds| Case::new(name, game, engine, rounds).unwrap();
    let mut even = case("even level 3", EVEN, "auto", 4_000_000);
    let mut cases = games.map(|(name, game, rounds)| {
        (case(name, &game, "auto", rounds), case(name, &game, "reference", rounds / 20))
    });
    for _ in 0..LAPS {
        even.lap();
        for (tuned, reference) in &mut cases {
            tuned.lap();
            reference.lap();
        }
    }
    targets.show(&even.name, 1e-6 / even.best_seconds, "M rounds/s");
    for (tuned, reference) in &cases {
        let name = format!("{} ({:.2} M rounds/s)", tuned.name, 1e-6 / tuned.best_seconds);
        targets.at_least(&name, reference.best_seconds / tuned.best_seconds, "× reference", 10.0);
        let name = "  its time, against even level 3";
        targets.show(name, tuned.best_seconds / even.best_seconds, "times");
    }
    let against_cascade = cases[3].0.best_seconds / cases[2].0.best_seconds;
    targets.at_most(
        "plain reels against the same strips with a cascade",
        against_cascade,
        "times",
        1.0,
    );
}

fn exact(targets: &mut Targets) {
    let game = shapes::paylines();
    let ran = run(&format!("exact {game} --threads 1"));
    let sampled =
        run(&format!("simulate {game} --rounds 4M")).json["results"][0]["rtp"].as_f64().unwrap();
    let odds = &ran.json["results"][0];
    let [rtp, sd] = ["whole_rtp", "whole_sd"].map(|figure| odds[figure].as_f64().unwrap());
    assert!((rtp - sampled).abs() < 4.0 * sd / 2000.0, "{rtp} against {sampled}");
    let name = format!("exact, {} stops with 30 paylines", odds["paid_spin"]["stops"]);
    targets.at_most(&name, ran.cpu_seconds, "CPU-s", 20.0);
}

fn with_weights_summing_to_a_million() -> String {
    let even = include_str!("../tests/rules/even.toml");
    let uneven = even
        .replace("1, pays = [2,", "200_001, pays = [2,")
        .replace("1, pays = [4,", "199_999, pays = [4,");
    shapes::saved("discarding", &uneven.replace("weight = 1,", "weight = 200_000,"))
}

fn two_threads(targets: &mut Targets) {
    let (mut one, mut two) = (f64::MAX, f64::MAX);
    for _ in 0..LAPS {
        let [alone, shared] =
            [1, 2].map(|threads| run(&format!("simulate {EVEN} --rounds 30M --threads {threads}")));
        assert!(alone.json["results"] == shared.json["results"]);
        (one, two) = (one.min(alone.wall_seconds), two.min(shared.wall_seconds));
    }
    targets.show("two threads against one", one / two, "times");
}

fn memory(targets: &mut Targets) {
    for (game, powers) in [("even --level 3", [6, 9]), ("hotspots", [6, 8])] {
        for power in powers {
            let ran = run(&format!("simulate {game} --threads 2 --rounds 1e{power}"));
            assert_eq!(ran.json["results"][0]["rounds"], 10_u64.pow(power));
            let name = format!("memory for 10^{power} rounds of {game}");
            targets.at_most(&name, ran.peak_megabytes, "MB", 64.0);
        }
    }
}
