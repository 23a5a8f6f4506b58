//! A million rounds of a signed `duobao` session: the log's size, writing, reading and verifying it,
//! and the same for a blind session.

mod support;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use gemfall::{Link, LinkChain, LogReader, LogWriter, Nonce};
use support::{BINARY, Run, Targets, median, run, seconds};

const ROUNDS: u64 = 1_000_000;

fn main() -> ExitCode {
    let mut targets = Targets::default();
    let folder = tempfile::tempdir().unwrap();
    let [ledger, log] = ["ledger.db", "session.gfr"].map(|name| folder.path().join(name));
    let committed = run(&format!("commit --ledger {ledger:?}")).json;
    let session = committed["session"].as_str().unwrap();
    let mut play = Command::new(BINARY);
    play.args([
        "play",
        session,
        "--client-seed",
        "bench",
        "--rounds",
        &ROUNDS.to_string(),
        "--ledger",
    ]);
    let (took, played) = seconds(|| play.arg(&ledger).stdout(Stdio::null()).status().unwrap());
    assert!(played.success());
    targets.show("play into the ledger", took * 1e6 / ROUNDS as f64, "µs a round");

    let revealed = run(&format!("reveal {session} --out {log:?} --ledger {ledger:?}"));
    targets.at_most("reveal and write the log, memory", revealed.peak_megabytes, "MB", 64.0);
    targets.at_most(
        "log size a round",
        fs::metadata(&log).unwrap().len() as f64 / ROUNDS as f64,
        "bytes",
        32.0,
    );

    let line = format!(
        "verify {log:?} --rules duobao --client-seed bench --commitment {}",
        committed["commitment"]
    );
    let runs = [(); 3].map(|()| verified(&line));
    let best = runs.iter().min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds)).unwrap();
    targets.show("verify", best.cpu_seconds, "CPU s");
    targets.show("verify, on all cores", best.wall_seconds, "s");
    targets.at_most("verify, memory", best.peak_megabytes, "MB", 64.0);

    blind(&mut targets, folder.path(), &line);

    let reader = || LogReader::new(File::open(&log).unwrap()).unwrap();
    let (took, won) = seconds(|| reader().map(|played| played.unwrap().total_win()).sum::<u64>());
    assert_eq!(best.json["log"]["total_win"], won);
    targets.show("decode", took * 1e6 / ROUNDS as f64, "µs a round");

    let rounds: Vec<_> = reader().take(100_000).map(Result::unwrap).collect();
    let mut header = reader().header().clone();
    header.seal = None;
    let (took, bytes) = seconds(|| {
        let mut writer = LogWriter::new(Vec::new(), &header).unwrap();
        rounds.iter().for_each(|played| writer.write(played).unwrap());
        writer.finish(None).unwrap()
    });
    assert!(LogReader::new(&bytes[..]).unwrap().map(Result::unwrap).eq(rounds.iter().cloned()));
    targets.show("encode", took * 1e6 / rounds.len() as f64, "µs a round");
    targets.exit_code()
}

fn blind(targets: &mut Targets, folder: &Path, verify_ordinary: &str) {
    const PAIRS: usize = 11;
    const REQUEST_ROUNDS: u64 = 4000;
    let [ledger, log] = ["blind.db", "blind.gfr"].map(|name| folder.join(name));
    let committed = run(&format!("commit --blind --ledger {ledger:?}")).json;
    let session = committed["session"].as_str().unwrap();
    let chain = LinkChain::new(Link::generate().unwrap(), ROUNDS as u32);
    let client_seed = chain.client_seed();
    for last in (REQUEST_ROUNDS - 1..ROUNDS).step_by(REQUEST_ROUNDS as usize) {
        let link = chain.link_for(Nonce::new(last).unwrap()).unwrap();
        let flags =
            format!("--client-seed {client_seed} --link {link} --rounds {REQUEST_ROUNDS} --ledger");
        let mut play = Command::new(BINARY);
        play.args(["play", session]).args(flags.split(' ')).arg(&ledger).stdout(Stdio::null());
        assert!(play.status().unwrap().success());
    }
    run(&format!("reveal {session} --out {log:?} --ledger {ledger:?}"));
    let bytes = fs::metadata(&log).unwrap().len() as f64 / ROUNDS as f64;
    targets.at_most("blind log size a round", bytes, "bytes", 32.0);

    let commitment = &committed["commitment"];
    let line = format!(
        "verify {log:?} --blind --rules duobao --client-seed {client_seed} --commitment {commitment}"
    );
    let pairs = [(); PAIRS].map(|()| (verified(&line), verified(verify_ordinary)));
    let ratios = pairs.iter().map(|(blind, ordinary)| blind.cpu_seconds / ordinary.cpu_seconds);
    targets.at_most("verify blind", median(ratios.collect()), "× ordinary", 1.5);
    targets.at_most("verify blind, memory", pairs[0].0.peak_megabytes, "MB", 64.0);
}

fn verified(line: &str) -> Run {
    let ran = run(line);
    assert!(ran.json["verdict"] == "verified" && ran.json["rounds"] == ROUNDS);
    ran
}
