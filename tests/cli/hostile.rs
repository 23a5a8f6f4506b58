//! Input past each stated limit is refused, by name, with no more than 256 MB to do it in.

use std::fs;

use sha2::{Digest, Sha256};

use crate::support::{Sandbox, finish};

#[track_caller]
fn refused(sandbox: &Sandbox, line: &str, code: i32, words: &str) {
    let script = format!("ulimit -d 262144; RAYON_NUM_THREADS=2 gemfall {line}");
    let ran = finish(&mut sandbox.shell(&script));
    let said = ran.stdout + &ran.stderr;
    assert!(ran.code == code && said.contains(words), "{line}: exit {}\n{said}", ran.code);
    assert!(said.len() < 20_000, "{line}: the refusal has {} bytes", said.len());
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn endless_files_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.copy_folder("replays/valid", "");
    sandbox.ok("resolve --server-seed 0000000000000000000000000000000000000000000000000000000000000000 --client-seed a --out s.gfr");
    for (line, code, words) in [
        ("check <(yes '# more')", 2, "1 MB"),
        ("resolve --matrix <(yes '1 2 3 4')", 2, "1 MB"),
        ("sweep --level 3 --configs <(yes ruby,beryl)", 2, "1 MB"),
        ("merge /dev/zero", 2, "not a tally file"),
        ("merge <(printf '{\"gemfall_tally\":1,'; yes)", 2, "damaged"),
        ("verify /dev/zero", 1, "not a gemfall log"),
        ("verify s.gfr --receipts <(yes '[]')", 2, "4 MB of it hold no receipt"),
        ("verify s.gfr --receipts <(printf '{\"a\":['; yes '{\"\":0},')", 2, "4 MB"),
        (
            "verify s.gfr --receipts <(yes $(head -n 1 carried-with-receipts.receipts.jsonl))",
            2,
            "over 250,000",
        ),
        ("verify s.gfr --receipts <(yes '[')", 2, "not readable JSON"),
    ] {
        refused(&sandbox, line, code, words);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn rules_past_each_limit_are_refused() {
    let sandbox = Sandbox::new();
    let gem = |name: usize| format!("{{ name = 'g{name}', weight = 1, pays = [1] }},");
    let level = format!("[[level]]\nsize = 4\nmin_group = 4\ngem = [{}{}]\n", gem(1), gem(2));
    let game = format!("name = 'x'\n{level}");
    let with = |old: &str, new: &str| game.replacen(old, new, 1);
    for (text, words) in [
        (with("size = 4", "size = 17"), "16"),
        (with("size = 4", "size = 4000000000"), "16"),
        (with("'x'", &format!("'{}'", "x".repeat(500_000))), "64 bytes"),
        (with("'x'", "'x'\nmax_steps = 1025"), "1,024"),
        (with("'x'", "'x'\nmax_win = 1000001"), "1,000,000"),
        (with("'x'", "'x'\npays_per = 1000001"), "1,000,000"),
        (with("size", "bricks = 10001\nsize"), "10,000"),
        (with("size", "multipliers = [1001]\nsize"), "1,000"),
        (with("size", "match = 'lines'\nmoves = 101\nsize"), "100"),
        (with("weight = 1", "weight = 1000000"), "1,000,000"),
        (with("weight = 1", "weight = 1e999999999"), "30 digits"),
        (with("weight = 1", &format!("weight = 0.{}", "1".repeat(900_000))), "30 digits"),
        (with("[1]", &format!("[{}]", "1,".repeat(400_000))), "256"),
        (with("gem = [", &format!("gem = [{}", (3..66).map(gem).collect::<String>())), "64"),
        (game.clone() + &level.repeat(16), "16"),
        (with("'x'", &"[".repeat(500_000)), "game.toml:1"),
        (format!("{{\"format\":1,\"levels\":{}", "[".repeat(500_000)), "not canonical"),
        ((0..90_000).map(|key| format!("k{key}=1\n")).collect::<String>() + &game, "k0"),
    ] {
        sandbox.write("game.toml", text);
        refused(&sandbox, "check game.toml", 2, words);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn arguments_past_each_limit_are_refused() {
    let sandbox = Sandbox::new();
    let play = format!("play {} --client-seed", sandbox.commit(""));
    sandbox.write("many.csv", "ruby\n".to_owned() + &"30\n".repeat(2001));
    for (line, words) in [
        (&*format!("{play} {}", "a".repeat(257)), "256"),
        (&format!("{play} a --stake 1000000010"), "1,000,000,000"),
        ("simulate --nonce 9007199254740991 --rounds 2", "nonce"),
        ("simulate --rounds 1e14", "ask for less"),
        ("simulate --level 300", "from 1 to 3"),
        (&format!("simulate {}", "duobao ".repeat(86)), "256 levels"),
        ("sweep --level 3 --vary ruby=1..1e15", "2000 configs"),
        ("sweep --level 3 --configs many.csv", "2000 configs"),
    ] {
        refused(&sandbox, line, 2, words);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_small_log_that_claims_huge_counts_is_refused() {
    let sandbox = Sandbox::new();
    let session = sandbox.commit("");
    sandbox.ok(&format!("log {session} --out empty.gfr"));
    let empty = fs::read(sandbox.path("empty.gfr")).unwrap();
    // Its end is a tag, a count of 0, no seed, no signature and the checksum.
    let (magic, header) = (&empty[..8], &empty[..empty.len() - 36]);
    let claim = |count: u64| [&[253][..], &count.to_le_bytes()].concat();
    for (body, words) in [
        ([magic, &claim(1 << 60)].concat(), "bytes for the rules"),
        ([header, &[1, 100, 2], &claim(1 << 60)].concat(), "bytes for a round"),
        ([header, &[1, 100, 2, 252, 0, 0, 0, 1]].concat(), "ends too early"),
        ([header, &[0], &claim(1 << 60), &[0, 0]].concat(), "holds 0"),
    ] {
        sandbox.write("huge.gfr", [&body[..], &Sha256::digest(&body)].concat());
        refused(&sandbox, "verify huge.gfr", 1, words);
        refused(&sandbox, "replay huge.gfr", 1, words);
    }
}

#[test]
fn a_closed_pipe_ends_any_command_quietly() {
    let sandbox = Sandbox::new();
    let session = sandbox.commit("");
    sandbox.ok(&format!("play {session} --client-seed a"));
    sandbox.ok(&format!("reveal {session} --out s.gfr"));
    for line in [
        "--help",
        "games",
        "schema",
        "check",
        "completions zsh",
        "keys",
        "replay s.gfr",
        "verify s.gfr",
        "simulate --rounds 100",
        "exact --level 1",
        "stream words",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = finish(sandbox.command(line).stdout(writer));
        assert!(
            [0, 141].contains(&ran.code) && !ran.stderr.contains("error"),
            "{line}: exit {}\n{}",
            ran.code,
            ran.stderr
        );
    }
}
