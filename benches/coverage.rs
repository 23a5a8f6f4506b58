//! How often the 95% intervals hold the true RTP, and how much time importance sampling saves.

mod support;

use std::process::ExitCode;

use serde_json::Value;
use support::{Targets, run};

const DUOBAO: &str = "tests/rules/duobao.toml --level 3";
const FEATURE_GAME: &str = "benches/feature.toml";

const VOLATILE_GAME: &str = "benches/order.toml --level base";

fn result(arguments: &str) -> Value {
    run(&format!("simulate {arguments}")).json["results"][0].take()
}

fn number(value: &Value) -> f64 {
    value.as_f64().expect("the figure is a number")
}

/// Runs `arguments` under many seeds, and judges the share of declared intervals that hold `truth`.
fn coverage(targets: &mut Targets, name: &str, arguments: &str, runs: u32, truth: f64) {
    let results: Vec<_> =
        (0..runs).map(|seed| result(&format!("{arguments} --client-seed {seed}"))).collect();
    let covered = |interval: &str| {
        let holds = |result: &&Value| {
            (number(&result[interval][0])..=number(&result[interval][1])).contains(&truth)
        };
        100.0 * results.iter().filter(holds).count() as f64 / f64::from(runs)
    };
    // An interval that covers 95% of the time stays above this in 39 of 40 such trials.
    let least = (95.0 - 1.96 * (95.0 * 5.0 / f64::from(runs)).sqrt()).floor();
    let declared = covered("declared_rtp_ci95");
    targets.at_least(&format!("{name}, {runs} runs: declared"), declared, "%", least);
    targets.at_least(&format!("{name}, {runs} runs: plain"), covered("rtp_ci95"), "%", least);
}

/// The CPU time that plain rounds would need for a margin, over the time that `--precision` takes.
fn speed_up(targets: &mut Targets) {
    const MARGIN: f64 = 0.001;
    let plain = run(&format!("simulate {DUOBAO} --rounds 100M --threads 1"));
    let rounds_needed = (1.96 * number(&plain.json["results"][0]["sd"]) / MARGIN).powi(2);
    let quick = run(&format!("simulate {DUOBAO} --precision {}% --threads 1", 100.0 * MARGIN));
    let ratio = plain.cpu_seconds * rounds_needed / 1e8 / quick.cpu_seconds;
    targets.at_least("Duobao to ±0.1%, against plain rounds", ratio, "times", 5.0);
}

fn main() -> ExitCode {
    let mut targets = Targets::default();
    speed_up(&mut targets);
    let games =
        [("Duobao", DUOBAO, "--precision 0.05%"), ("feature game", FEATURE_GAME, "--rounds 200M")];
    for (name, game, length) in games {
        let truth =
            number(&result(&format!("{game} {length} --client-seed truth"))["declared_rtp"]);
        targets.show(&format!("{name}: true RTP"), 100.0 * truth, "%");
        for (rounds, runs) in [("10k", 400), ("100k", 400), ("1M", 200)] {
            let arguments = format!("{game} --rounds {rounds}");
            coverage(&mut targets, &format!("{name}, {rounds} rounds"), &arguments, runs, truth);
        }
        if game == DUOBAO {
            let arguments = format!("{game} --precision 0.6%");
            coverage(&mut targets, "Duobao, --precision 0.6%", &arguments, 100, truth);
        }
    }
    let truth = number(&result(&format!("{VOLATILE_GAME} --rounds 2G --client-seed truth"))["rtp"]);
    coverage(
        &mut targets,
        "feature apart, --precision 1%",
        &format!("{VOLATILE_GAME} --precision 1%"),
        200,
        truth,
    );
    targets.exit_code()
}
