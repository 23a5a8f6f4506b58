//! Runs the real binary, and prints each figure beside its target.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::io::Read;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use serde_json::Value;
use wait4::Wait4;

pub const BINARY: &str = env!("CARGO_BIN_EXE_gemfall");

pub struct Run {
    /// The first value that the command printed.
    pub json: Value,
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    /// At least that of the benchmark itself, which a child inherits.
    pub peak_megabytes: f64,
}

/// `None` if the command fails.
pub fn try_run(line: &str) -> Option<Run> {
    let start = Instant::now();
    let mut command = Command::new(BINARY);
    command.args(shlex::split(line)?).arg("--json").current_dir(env!("CARGO_MANIFEST_DIR"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut output = String::new();
    child.stdout.take()?.read_to_string(&mut output).ok()?;
    let ended = child.wait4().ok().filter(|ended| ended.status.success())?;
    Some(Run {
        wall_seconds: start.elapsed().as_secs_f64(),
        json: serde_json::Deserializer::from_str(&output).into_iter().next()?.ok()?,
        cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        peak_megabytes: ended.rusage.maxrss as f64 / 1e6,
    })
}

pub fn run(line: &str) -> Run {
    try_run(line).unwrap_or_else(|| panic!("`gemfall {line}` failed"))
}

pub fn seconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64(), result)
}

/// For ratios of runs made one after the other. A shared machine's speed drifts, which changes both runs
/// of a pair alike, whereas the best run of each side may come from different moments.
pub fn median(mut ratios: Vec<f64>) -> f64 {
    ratios.sort_by(f64::total_cmp);
    ratios[ratios.len() / 2]
}

#[derive(Default)]
pub struct Targets {
    missed: bool,
}

impl Targets {
    pub fn show(&self, name: &str, figure: f64, unit: &str) {
        println!("{name:<58} {figure:>10.2} {unit}");
    }

    pub fn at_most(&mut self, name: &str, figure: f64, unit: &str, target: f64) {
        self.judge(name, figure, unit, &format!("at most {target}"), figure <= target);
    }

    pub fn at_least(&mut self, name: &str, figure: f64, unit: &str, target: f64) {
        self.judge(name, figure, unit, &format!("at least {target}"), figure >= target);
    }

    fn judge(&mut self, name: &str, figure: f64, unit: &str, target: &str, met: bool) {
        self.missed |= !met;
        self.show(
            name,
            figure,
            &format!("{unit:<10} {target}{}", if met { "" } else { ": MISSED" }),
        );
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(u8::from(self.missed))
    }
}
