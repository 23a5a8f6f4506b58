//! Ways in which an operator, who holds the ledger and its keys, can change its past. Each leaves
//! logs that all verify. The audit's benchmark uses them too.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

#[derive(Debug, Clone, Copy)]
pub enum Rewrite {
    Nothing,
    /// Deletes the session with this serial, and renumbers those after it.
    Delete(u32),
    /// The same, and also builds the public log afresh, so that the folder agrees with itself.
    DeleteAndRebuild(u32),
    /// Exports only the sessions up to this serial.
    DropAfter(u32),
    /// Shows the auditor a copy of the ledger in which the last session was played otherwise.
    SecondHistory,
    /// Plays the last session under rules of the same name with smaller pays.
    SecondGame,
    /// Never reveals the last session.
    NeverReveal,
}

/// Runs an operator's ledger in `folder`, where it leaves `game.toml`, `kept.checkpoint` as a witness
/// saw it, each session's seal and receipts as `{serial}.jsonl`, and the export as `logs`.
pub fn operate(folder: &Path, rules: &str, sessions: u32, rewrite: Rewrite) {
    let run = |line: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gemfall"));
        command.args(line.split(' ')).current_dir(folder).env_remove("GEMFALL_LEDGER");
        let output = command.output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let edit = |sql: &str| {
        rusqlite::Connection::open(folder.join("gemfall.db")).unwrap().execute_batch(sql).unwrap()
    };
    fs::write(folder.join("game.toml"), rules).unwrap();
    fs::write(folder.join("stingy.toml"), rules.replace("[2, 4,", "[1, 2,")).unwrap();
    for serial in 1..=sessions {
        let last = if serial == sessions { rewrite } else { Rewrite::Nothing };
        let game = if matches!(last, Rewrite::SecondGame) { "stingy.toml" } else { "game.toml" };
        let opened: Value = serde_json::from_slice(&run(&format!("commit {game} --json"))).unwrap();
        let id = opened["session"].as_str().unwrap();
        let play = format!("play {id} --client-seed player-{serial} --json --rounds");
        if matches!(last, Rewrite::SecondHistory) {
            fs::copy(folder.join("gemfall.db"), folder.join("other.db")).unwrap();
            run(&format!("{play} 1 --ledger other.db"));
            run(&format!("reveal {id} --ledger other.db"));
        }
        let kept = [opened.to_string().into(), run(&format!("{play} 2"))].concat();
        fs::write(folder.join(format!("{serial}.jsonl")), kept).unwrap();
        if !matches!(last, Rewrite::NeverReveal) {
            run(&format!("reveal {id}"));
        }
    }
    run("checkpoint --out kept.checkpoint");

    if let Rewrite::Delete(serial) | Rewrite::DeleteAndRebuild(serial) = rewrite {
        edit(&format!(
            "DELETE FROM sessions WHERE serial = {serial};
             UPDATE sessions SET serial = 1 - serial WHERE serial > {serial};
             UPDATE sessions SET serial = abs(serial)"
        ));
    }
    let chosen = match rewrite {
        Rewrite::DropAfter(serial) => format!(" --to-serial {serial}"),
        Rewrite::SecondHistory => " --ledger other.db".into(),
        Rewrite::DeleteAndRebuild(_) => {
            // A ledger of version 1 gets its public log when it is next opened.
            as_version_1(folder);
            " --ledger old.db".into()
        }
        _ => String::new(),
    };
    run(&format!("logs --out logs{chosen}"));
}

/// Copies the sessions of `gemfall.db` into `old.db`, a ledger with the tables of version 1.
fn as_version_1(folder: &Path) {
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/1.0.0/ledger.sqlite");
    fs::copy(released, folder.join("old.db")).unwrap();
    let old = rusqlite::Connection::open(folder.join("old.db")).unwrap();
    old.execute("ATTACH ?1 AS new", [folder.join("gemfall.db").to_str()]).unwrap();
    for table in ["rules", "signing_keys", "sessions", "rounds"] {
        let names = "SELECT group_concat(name) FROM pragma_table_info(?1, 'main')";
        let columns: String = old.query_row(names, [table], |row| row.get(0)).unwrap();
        let sql = format!(
            "PRAGMA foreign_keys = OFF; DELETE FROM main.{table};
             INSERT INTO main.{table} SELECT {columns} FROM new.{table}"
        );
        old.execute_batch(&sql).unwrap();
    }
}
