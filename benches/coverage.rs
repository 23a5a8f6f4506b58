//! How often the 95% interval holds the true RTP of Duobao's level 3, and what the warning catches.

mod support;

use serde_json::Value;
use support::run;

fn result(rounds: u64, nonce: u64) -> Value {
    run(&format!("simulate tests/rules/duobao.toml --level 3 --rounds {rounds} --nonce {nonce}"))
        .json["results"][0]
        .take()
}

fn main() {
    let truth = result(1_000_000_000, 1 << 50);
    println!("true RTP {} within {}", truth["rtp_tighter"], truth["rtp_tighter_ci95"]);
    let holds = |interval: &Value| {
        (interval[0].as_f64()..=interval[1].as_f64()).contains(&truth["rtp_tighter"].as_f64())
    };
    println!(
        "{:>12} {:>6} {:>8} {:>8} {:>8} {:>16}",
        "rounds", "runs", "plain", "tighter", "warned", "plain, unwarned"
    );
    for (rounds, runs) in [(10_000, 1000), (100_000, 1000), (1_000_000, 600), (10_000_000, 200)] {
        let results: Vec<_> =
            (0..runs).map(|index| result(rounds, (rounds << 20) + index * rounds)).collect();
        let count = |chosen: &dyn Fn(&Value) -> bool| {
            results.iter().filter(|result| chosen(result)).count()
        };
        let share = |count: usize| format!("{:.1}%", 100.0 * count as f64 / runs as f64);
        let unwarned = count(&|result| result["short_run"] == false);
        println!(
            "{rounds:>12} {runs:>6} {:>8} {:>8} {:>8} {:>16}",
            share(count(&|result| holds(&result["rtp_ci95"]))),
            share(count(&|result| holds(&result["rtp_tighter_ci95"]))),
            share(runs as usize - unwarned),
            format!(
                "{} of {unwarned}",
                count(&|result| result["short_run"] == false && holds(&result["rtp_ci95"]))
            ),
        );
    }
}
