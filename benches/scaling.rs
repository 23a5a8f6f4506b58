//! Ten times the job should take at most ten times the time, and streams no more memory.

mod support;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use support::{BINARY, Targets, run};
use wait4::Wait4;

/// Its CPU seconds and megabytes. Output goes to a file, so that this process stays small.
fn cost(folder: &Path, line: &str, output: &str) -> [f64; 2] {
    let mut command = Command::new("bash");
    command.args(["-c", &format!("exec \"$0\" {line}"), BINARY]).current_dir(folder);
    command.env_remove("GEMFALL_LEDGER").stdout(File::create(folder.join(output)).unwrap());
    let ended = command.stderr(Stdio::null()).spawn().unwrap().wait4().unwrap();
    assert!(ended.status.success(), "`gemfall {line}` failed");
    [(ended.rusage.utime + ended.rusage.stime).as_secs_f64(), ended.rusage.maxrss as f64 / 1e6]
}

/// Each job's name, whether it is a stream, and its cost at this scale.
fn jobs(scale: u64) -> Vec<(&'static str, bool, [f64; 2])> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let folder = folder.path();
    let commit =
        || run(&format!("commit --ledger {:?}", folder.join("gemfall.db"))).json["session"].take();
    let (long, signed, rounds) = (commit(), commit(), 100_000 * scale);
    cost(
        folder,
        &format!("play {signed} --client-seed a --rounds {} --json", 5000 * scale),
        "receipts",
    );
    cost(folder, &format!("reveal {signed} --out signed.gfr"), "out");
    for shard in 0..50 * scale {
        cost(
            folder,
            &format!("simulate --nonce {shard}k --rounds 1k --tally {shard}.tally"),
            "out",
        );
    }
    let configs =
        (0..200 * scale).map(|row| format!("{row},{}.{:03}\n", 30 + row / 1000, row % 1000));
    fs::write(folder.join("ideas.csv"), "name,ruby\n".to_owned() + &configs.collect::<String>())
        .unwrap();
    [
        ("play", true, format!("play {long} --client-seed a --rounds {rounds}")),
        ("reveal", true, format!("reveal {long} --out long.gfr")),
        ("verify", true, "verify long.gfr".into()),
        ("replay", true, "replay long.gfr --json".into()),
        ("verify with receipts", false, "verify signed.gfr --receipts receipts".into()),
        ("simulate", true, format!("simulate --rounds {}", 100 * rounds)),
        ("merge", true, "merge *.tally".into()),
        ("sweep", false, "sweep --level 3 --configs ideas.csv --rounds 1k".into()),
        ("export", true, format!("export --level 3 --rounds {} --out books", rounds / 2)),
    ]
    .map(|(name, is_stream, line)| (name, is_stream, cost(folder, &line, "out")))
    .into()
}

fn main() -> ExitCode {
    // A fifth is allowed for noise, and half for buffers that a small job does not fill.
    let mut targets = Targets::default();
    for ((name, is_stream, small), (.., large)) in jobs(1).into_iter().zip(jobs(10)) {
        targets.at_most(&format!("{name}, time"), large[0] / small[0], "times", 12.0);
        let most = if is_stream { 1.5 } else { 10.0 };
        targets.at_most(
            &format!("{name}, memory ({:.0} MB)", large[1]),
            large[1] / small[1],
            "times",
            most,
        );
    }
    targets.exit_code()
}
