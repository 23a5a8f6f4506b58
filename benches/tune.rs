//! How long a producer's order takes, from one target to three versions of three bet modes.

mod support;

use std::process::ExitCode;

use support::{Targets, run};

const GAME: &str = "benches/order.toml";
const FEEL: &str = "--hit-rate 33.3% --trigger 250";
const SHAPE: &str = "--share 0..5=33%,5..20=20%,20..100=20%,100..1000=25%,1000..=2% --cap-odds 10M";

fn main() -> ExitCode {
    let (mut targets, folder) =
        (Targets::default(), tempfile::tempdir().expect("a folder can be made"));
    let out = shlex::try_quote(&folder.path().join("game.toml").to_string_lossy())
        .expect("a path has no NUL")
        .into_owned();

    // The unit makes the targets the same on a slower machine. It is about four CPU-seconds.
    let plain = run(&format!("simulate {GAME} --level base --rounds 40M"));
    targets.show("the unit: 40M plain rounds", plain.cpu_seconds, "CPU-s");
    let units = |line: &str| run(line).cpu_seconds / plain.cpu_seconds;

    let sd = plain.json["results"][0]["sd"].as_f64().expect("a result has an SD");
    let plain_units = (1.96 * sd / 0.003).powi(2) / 40e6;
    let precise = units(&format!("simulate {GAME} --level base --precision 0.3%"));
    targets.at_most("the RTP to ±0.3%, against plain rounds", precise / plain_units, "times", 0.34);

    let base =
        units(&format!("tune {GAME} --level base --rtp 96.5% {FEEL} --tolerance 1% --out {out}"));
    targets.at_most("the base game: RTP, hit rate and trigger", base, "units", 3.75);
    let order = units(&format!(
        "tune {GAME} --rtp 96.5%,94%,92% {FEEL} {SHAPE} --tolerance 0.5% --out {out}"
    ));
    targets.at_most("the whole order", order, "units", 150.0);
    targets.exit_code()
}
