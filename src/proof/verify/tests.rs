use std::io::Cursor;

use proptest::prelude::*;

use super::forgery::{Draft, operator, resealed};
use super::*;
use crate::game::rules::Rules;
use crate::proof::log::LogWriter;
use crate::testing::{feature_games, frozen, games, seeded, swap_games};

fn verdict(log: &[u8], anchors: &Anchors) -> Verdict {
    verify(Cursor::new(log), anchors).unwrap().verdict
}

/// An ordinary session, one with free spins on strips, and a blind one.
fn small_sessions() -> [Draft; 3] {
    let features = Draft::on_level(frozen("features"), 3, 4);
    assert!(features.rounds.iter().any(|played| !played.round.free_spins.is_empty()));
    [small_session(), features, Draft::blind(frozen("caps"), 5, None, 3)]
}

/// The bits of a log before its checksum. Long rules are left out: their hash covers them.
fn bits_of(session: &Draft, log: &[u8]) -> std::ops::Range<usize> {
    let rules = session.header.rules.canonical().len();
    8 * if rules < 1000 { 0 } else { rules + 11 }..8 * (log.len() - 32)
}

fn small_session() -> Draft {
    Draft::played(frozen("caps"), "x", None, &[100, 100, 300, 70_000])
}

#[test]
fn any_flipped_bit_or_cut_fails() {
    let log = small_session().signed(&operator(1)).bytes();
    assert_eq!(verdict(&log, &Anchors::default()), Verdict::Consistent);
    for bit in 0..8 * log.len() {
        let mut damaged = log.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(verdict(&damaged, &Anchors::default()), Verdict::Failed, "bit {bit}");
    }
    for length in 0..log.len() {
        assert_eq!(verdict(&log[..length], &Anchors::default()), Verdict::Failed, "{length} bytes");
    }
}

#[test]
fn a_true_checksum_saves_no_flipped_bit_of_a_signed_log() {
    for session in small_sessions() {
        let log = session.signed(&operator(1)).bytes();
        assert_eq!(verdict(&log, &session.anchors()), Verdict::Verified);
        for bit in bits_of(&session, &log) {
            let forged = resealed(&log, |body| body[bit / 8] ^= 1 << (bit % 8));
            match verify(Cursor::new(forged), &session.anchors()) {
                Ok(report) => assert_eq!(report.verdict, Verdict::Failed, "bit {bit}"),
                // Only the version and the rules can make a log look like a later version's.
                Err(_) => {
                    assert!(bit / 8 < 11 + session.header.rules.canonical().len(), "bit {bit}")
                }
            }
        }
    }
}

#[test]
fn whatever_reads_is_written_back_to_the_same_bytes() {
    for session in small_sessions() {
        let (log, mut readable) = (session.bytes(), 0);
        for bit in bits_of(&session, &log) {
            let forged = resealed(&log, |body| body[bit / 8] ^= 1 << (bit % 8));
            let Ok(mut reader) = LogReader::new(&forged[..]) else { continue };
            let Ok(rounds) = reader.by_ref().collect::<Result<Vec<_>, _>>() else { continue };
            let mut writer = LogWriter::new(Vec::new(), reader.header()).unwrap();
            rounds.iter().for_each(|played| writer.write(played).unwrap());
            let server_seed = reader.finish().unwrap().server_seed;
            assert_eq!(writer.finish(server_seed.as_ref()).unwrap(), forged, "bit {bit}");
            readable += 1;
        }
        assert!(readable > 500);
    }
}

#[test]
fn a_long_blind_session_takes_at_most_32_bytes_a_round_and_its_chain_holds_across_runs() {
    let [session, other] =
        [5, 6].map(|last| Draft::blind(Rules::built_in("duobao").unwrap(), last, None, 8200));
    assert!(session.bytes().len() <= 32 * 8200);
    assert_eq!(verdict(&session.bytes(), &session.anchors()), Verdict::Verified);
    let spliced =
        session.edited(|draft| draft.rounds[8192..].clone_from_slice(&other.rounds[8192..]));
    let report = verify(Cursor::new(spliced.bytes()), &session.anchors()).unwrap();
    assert!(report.reason.starts_with("round 8192: it has a link"), "{}", report.reason);
}

#[test]
fn the_first_of_several_bad_rounds_is_named() {
    let session = Draft::played(frozen("even"), "x", None, &[100; 9000]);
    let forged = session.edited(|draft| {
        draft.rounds.swap(8000, 8999);
        draft.rounds.swap(7001, 7500);
    });
    let report = verify(Cursor::new(forged.bytes()), &session.anchors()).unwrap();
    assert_eq!(report.place.unwrap().nonce.get(), 7001);
}

#[test]
fn a_long_duobao_session_takes_at_most_32_bytes_a_round() {
    let session =
        Draft::played(Rules::built_in("duobao").unwrap(), "x", None, &[1_000_000; 20_000]);
    assert!(session.bytes().len() <= 32 * 20_000);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn sessions_of_random_games_read_back_and_verify(rules in prop_oneof![games(16), swap_games(16), feature_games(16)]) {
        let session = Draft::played(rules, "玩家:7", None, &[100, 100, 700]);
        let log = session.bytes();
        let read: Result<Vec<_>, _> = LogReader::new(&log[..]).unwrap().collect();
        prop_assert_eq!(&read.unwrap(), &session.rounds);
        prop_assert_eq!(verdict(&log, &session.anchors()), Verdict::Verified);
        prop_assert_eq!(verdict(&session.unrevealed().bytes(), &session.anchors()), Verdict::Unrevealed);
    }
}
