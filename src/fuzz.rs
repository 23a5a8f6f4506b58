//! What `.ci/fuzz` feeds each parser. Checksums are added here, so that mutations get past them.

use std::io::{Cursor, ErrorKind};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use sha2::{Digest, Sha256};

use crate::authoring::TextReader;
use crate::authoring::edit::{RulesFile, Section};
use crate::authoring::import::Import;
use crate::authoring::import::workbook::Part;
use crate::authoring::sheets::SheetFile;
use crate::math::study::Study;
use crate::math::sweep::weight_sheet::read_rows;
use crate::service::server::Settings;
use crate::{
    Anchors, Bet, Fault, KeptCheckpoint, LogReader, LogWriter, Nonce, Resolver, Round, Rules,
    ServerSeed, Session, Snapshot,
};

/// The check with this name.
pub fn parser(name: &str) -> Option<fn(&[u8])> {
    Some(match name {
        "log" => log,
        "rules" => rules,
        "matrix" => matrix,
        "sheet" => sheet,
        "tally" => tally,
        "receipts" => receipts,
        "checkpoint" => checkpoint,
        "snapshot" => snapshot,
        "settings" => settings,
        _ => return None,
    })
}

fn game(name: &str) -> Rules {
    Rules::built_in(name).expect("a built-in name")
}

/// A log without its checksum. One that reads must encode to the same bytes.
fn log(body: &[u8]) {
    let bytes = [body, &Sha256::digest(body)].concat();
    if let Err(error) = crate::verify(Cursor::new(&bytes), &Anchors::default()) {
        assert_eq!(error.kind(), ErrorKind::Unsupported);
    }
    let Ok(mut reader) = LogReader::new(&bytes[..]) else { return };
    let Ok(rounds) = reader.by_ref().collect::<Result<Vec<_>, _>>() else { return };
    rounds.iter().for_each(|played| drop(played.round.frames(&reader.header().rules)));
    let mut writer = LogWriter::new(Vec::new(), reader.header()).expect("memory can be written");
    rounds.iter().for_each(|round| writer.write(round).expect("a round that was read"));
    let end = reader.finish().expect("the last round was read");
    assert_eq!(
        writer.finish_closed(end.server_seed.as_ref(), end.close.as_ref()).ok(),
        Some(bytes)
    );
}

/// Rules that parse must keep their hash in canonical form, and play.
fn rules(bytes: &[u8]) {
    let rules = match Rules::parse(bytes) {
        Ok(rules) => rules,
        Err(error) => {
            let is_explained = |fault: &Fault| !fault.cause.is_empty() && !fault.remedy.is_empty();
            return assert!(!error.faults().is_empty() && error.faults().iter().all(is_explained));
        }
    };
    assert_eq!(Rules::parse(rules.canonical()).ok().as_ref(), Some(&rules));
    if let Ok(file) = RulesFile::new(bytes, &rules) {
        assert_eq!(Rules::parse(file.text()).ok().as_ref(), Some(&rules));
    }
    assert_eq!(Rules::parse(rules.to_toml()).ok().as_ref(), Some(&rules));
    let client_seed = "fuzz".parse().expect("a valid seed");
    let resolver = Resolver::new(&rules, 1, &ServerSeed::from_bytes(&[0; 32]), &client_seed);
    assert!(resolver.expect("level 1").round(Nonce::FIRST).pay <= rules.max_pay());
}

/// A matrix file, for boards of several widths and kinds.
fn matrix(bytes: &[u8]) {
    static GAMES: LazyLock<[Rules; 3]> = LazyLock::new(|| ["duobao", "wilds", "swap"].map(game));
    for rules in &*GAMES {
        for level in rules.levels() {
            if let Ok(round) = Round::from_matrix_file(rules, level, bytes) {
                assert!(round.paid_spin.matrix.height() >= level.rows());
            }
        }
    }
}

/// A sheet, as configs for a sweep and as each thing that can be imported.
fn sheet(bytes: &[u8]) {
    static GAME: LazyLock<Rules> = LazyLock::new(|| game("duobao"));
    let (sheet, reader) = (SheetFile::of(bytes), TextReader::default());
    for row in read_rows(&sheet, &GAME.levels()[2], &reader).unwrap_or_default() {
        assert!(row.weights.iter().all(|(_, weight)| weight.parse::<f64>().is_ok()));
    }
    let file = RulesFile::new(GAME.canonical().as_bytes(), &GAME).expect("a built-in game");
    let mut import = Import::update(file, &GAME, Section::Level(2));
    let Ok(sheet) = sheet.read(&reader) else { return };
    for part in [Part::Pays, Part::Weights, Part::Strips(0), Part::Paylines] {
        drop(import.read(part, &sheet, &reader));
    }
    assert!(import.file.text().parse::<toml_edit::DocumentMut>().is_ok());
}

/// A tally file's first line. One that reads must give its figures, and save.
fn tally(line: &[u8]) {
    let checksum = format!("\n\"{}\"", hex::encode(Sha256::digest(line)));
    if let Ok(study) = Study::from_file(&[line, checksum.as_bytes()].concat()) {
        crate::report::simulation::write_simulation(&mut Vec::new(), &study, &study.figures())
            .expect("memory can be written");
        assert!(Study::from_file(study.to_file().as_bytes()).is_ok());
    }
}

/// A file of receipts or of a player's copies, which is then held against a log.
fn receipts(bytes: &[u8]) {
    if let Ok(records) = crate::read_records(bytes) {
        verify_a_signed_log(&Anchors::default().with_records(records));
    }
}

fn checkpoint(bytes: &[u8]) {
    if let Ok(checkpoint) = KeptCheckpoint::parse(bytes) {
        verify_a_signed_log(&Anchors::default().with_checkpoint(checkpoint));
    }
}

fn verify_a_signed_log(anchors: &Anchors) {
    let log = Cursor::new(include_bytes!("../tests/released/1.1.0/session.gfr"));
    crate::verify(log, anchors).expect("memory can be read");
}

/// A snapshot that restores must be the restored session's own, which then takes a bet or refuses it.
fn snapshot(bytes: &[u8]) {
    static GAME: LazyLock<Arc<Rules>> = LazyLock::new(|| {
        Rules::parse(include_str!("../tests/released/1.0.0/game.toml")).expect("valid rules").into()
    });
    let Ok(snapshot) = serde_json::from_slice::<Snapshot>(bytes) else { return };
    let seed = ServerSeed::from_bytes(&[7; 32]);
    if let Ok(mut session) = Session::restore(Arc::clone(&GAME), seed, snapshot.clone()) {
        assert_eq!(session.snapshot(), snapshot);
        drop((session.play(&Bet::new(100)), session.reveal()));
    }
}

/// A refusal is printed to a terminal, and quotes the file.
fn settings(bytes: &[u8]) {
    if let Err(error) = Settings::parse(bytes, Path::new(""), &TextReader::default()) {
        assert!(!error.contains(|c: char| c.is_control() && c != '\n'), "{error:?}");
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn the_checks_hold_for_every_sample_log_and_game() {
        let files = |folder: &str, ending: &'static str| {
            let entries = fs::read_dir(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
            let paths = entries.flatten().map(|entry| entry.path());
            let paths = paths.filter(|path| path.extension().is_some_and(|end| end == ending));
            let files: Vec<_> = paths.map(|path| fs::read(path).unwrap()).collect();
            assert!(!files.is_empty(), "{folder}");
            files.into_iter()
        };
        for log in files("replays/valid", "gfr").chain(files("replays/invalid", "gfr")) {
            super::log(&log[..log.len().saturating_sub(32)]);
        }
        files("tests/rules", "toml").for_each(|rules| super::rules(&rules));
        files("configs", "csv").for_each(|sheet| super::sheet(&sheet));
        super::rules(b"name = 'no level'");
        super::settings(b"\"\\u001b[2J\" = 1");
    }
}
