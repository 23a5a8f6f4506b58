use super::*;
use crate::game::fair::LinkChain;
use crate::game::round::Resolver;
use crate::testing::{frozen, seeds};

/// Every round is one step of four drills, so progress is known without the seed.
fn drills_only(bricks: [u32; 2]) -> Rules {
    let level = |bricks| {
        format!(
            "[[level]]\nsize = 2\nmin_group = 2\nbricks = {bricks}\n\
             gem = [{{ name = \"drill\", weight = 1, role = \"drill\" }}]\n"
        )
    };
    let top = "name = \"t\"\nmax_steps = 1\nbonus = [{ weight = 0, pay = 1 }, { weight = 1, pay = 1_000_000 }]\n";
    Rules::parse(format!("{top}{}", bricks.map(level).concat())).unwrap()
}

fn bet(stake: u64) -> Bet {
    Bet { client_seed: Some("mine".parse().unwrap()), ..Bet::new(stake) }
}

#[test]
fn drills_move_the_player_and_earn_bonus_at_their_own_stake() {
    let mut session = Session::commit(drills_only([4, 7])).unwrap();
    let played = [1, 10, 1_000_000_000, 1].map(|stake| session.play(&bet(stake)).unwrap());
    assert_eq!(
        played.each_ref().map(|p| (p.round.level, p.progress)),
        [(1, 4), (2, 8), (2, 0), (1, 4)]
    );
    // Only three of the last round's four drills count: (4 + 40 + 3 × 10^9) × 10^6 / 11.
    let bonus = played[2].bonus.unwrap();
    assert_eq!((bonus.prize, bonus.win), (2, 272_727_276_727_272));
    assert_eq!(played.iter().filter(|played| played.bonus.is_some()).count(), 1);
}

#[test]
fn a_refused_bet_changes_nothing() {
    let mut session = Session::commit(Rules::built_in("duobao").unwrap()).unwrap();
    assert_eq!(session.play(&Bet::new(100)), Err(Refusal::NoClientSeed));
    assert!(session.play(&bet(15)).unwrap_err().to_string().contains("multiple of 10"));
    assert!(matches!(session.play(&bet(0)), Err(Refusal::Stake(_))));
    let skipping = Bet { level: Some(3), ..bet(100) };
    assert_eq!(session.play(&skipping), Err(Refusal::OtherLevel { asked: 3, reached: 1 }));
    assert_eq!((session.rounds(), &session.client_seed), (0, &None));

    session.play(&bet(100)).unwrap();
    let other = Bet { client_seed: Some("other".parse().unwrap()), ..Bet::new(100) };
    assert_eq!(session.play(&other), Err(Refusal::OtherClientSeed));
    assert_eq!(session.revealed_seed(), None);
    session.reveal();
    assert_eq!(session.play(&bet(100)), Err(Refusal::Revealed));
    assert_eq!(session.rounds(), 1);
}

#[test]
fn without_bricks_the_player_picks_the_level() {
    let mut session = Session::commit(Rules::built_in("even").unwrap()).unwrap();
    assert_eq!(session.play(&bet(100)).unwrap().round.level, 1);
    let third = session.play(&Bet { level: Some(3), ..bet(100) }).unwrap();
    assert_eq!(third.round.level, 3);
    let repeat = Request { bet: bet(100), nonce: Some(third.round.nonce), rounds: 1 };
    assert!(matches!(session.new_bets(&repeat, [&third]), Err(Refusal::PlayedOtherwise { .. })));
    assert!(matches!(session.play(&Bet { level: Some(4), ..bet(100) }), Err(Refusal::Level(_))));
}

#[test]
fn progress_carries_only_from_a_revealed_session_with_the_same_rules() {
    let rules = drills_only([4, 7]);
    let mut first = Session::commit(rules.clone()).unwrap();
    first.play(&bet(5)).unwrap();
    assert_eq!(first.carry_over(&rules), Err(Refusal::NotRevealed));
    first.reveal();
    assert_eq!(first.carry_over(&drills_only([4, 8])), Err(Refusal::OtherRules));
    let carried = first.carry_over(&rules).unwrap();
    assert_eq!(carried.progress, Progress { drills: 4, stake_sum: 20 });
    let mut second = Session::with_seed(rules, ServerSeed::generate().unwrap(), Some(carried));
    assert_eq!(second.play(&bet(5)).unwrap().round.level, 2);
}

fn blind_bet(chain: &LinkChain, nonce: u64) -> Bet {
    let link = chain.link_for(Nonce::new(nonce).unwrap()).unwrap();
    Bet::new(100).with_client_seed(chain.client_seed()).with_link(link)
}

#[test]
fn a_blind_round_is_the_ordinary_round_of_its_link() {
    let (rules, chain) = (frozen("even"), LinkChain::new(Link([3; 32]), 5));
    let mut session = Session::blind_with_seed(rules.clone(), seeds().0, None);
    assert_ne!(session.commitment(), Commitment::new(rules.hash(), &seeds().0));
    for nonce in 0..5 {
        let played = session.play(&blind_bet(&chain, nonce)).unwrap();
        let link = played.link.unwrap().as_client_seed();
        let resolver = Resolver::new(&rules, 1, &seeds().0, &link).unwrap();
        assert_eq!(played.round, resolver.round(Nonce::new(nonce).unwrap()));
    }
}

#[test]
fn a_blind_session_takes_only_the_next_link() {
    let chain = LinkChain::new(Link([3; 32]), 5);
    let mut session = Session::commit_blind(frozen("even")).unwrap();
    let fresh = session.snapshot();
    assert_eq!(session.play(&bet(100)), Err(Refusal::NoLink));
    assert_eq!(session.play(&blind_bet(&chain, 1)), Err(Refusal::WrongLink(Nonce::FIRST)));
    assert_eq!(session.snapshot(), fresh);
    session.play(&blind_bet(&chain, 0)).unwrap();
    assert!(matches!(session.play(&blind_bet(&chain, 0)), Err(Refusal::WrongLink(_))));

    let mut ordinary = Session::commit(frozen("even")).unwrap();
    assert_eq!(ordinary.play(&blind_bet(&chain, 0)), Err(Refusal::NotBlind));
}

#[test]
fn a_request_repeats_what_was_played_and_plays_the_rest() {
    let chain = LinkChain::new(Link([3; 32]), 9);
    let mut session = Session::commit_blind(frozen("even")).unwrap();
    let played = [0, 1, 2].map(|nonce| session.play(&blind_bet(&chain, nonce)).unwrap());
    let request = |first, rounds, last| Request {
        bet: blind_bet(&chain, last),
        nonce: Nonce::new(first).ok(),
        rounds,
    };
    assert_eq!(session.played_nonces(&request(1, 4, 4)), Ok(1..3));
    let new = session.new_bets(&request(1, 4, 4), &played[1..]).unwrap();
    assert_eq!(new, [blind_bet(&chain, 3), blind_bet(&chain, 4)]);
    assert!(matches!(
        session.new_bets(&request(1, 4, 5), &played[1..]),
        Err(Refusal::WrongLink(_))
    ));
    assert!(matches!(session.played_nonces(&request(4, 1, 4)), Err(Refusal::Gap { .. })));
}

fn restored(
    session: &Session,
    edit: impl Fn(&mut serde_json::Value),
) -> Result<Session, SnapshotError> {
    let mut json = serde_json::to_value(session.snapshot()).unwrap();
    edit(&mut json);
    Session::restore(session.rules().clone(), seeds().0, serde_json::from_value(json).unwrap())
}

#[test]
fn a_restored_session_goes_on_as_the_first_would() {
    let chain = LinkChain::new(Link([3; 32]), 200);
    let mut session = Session::blind_with_seed(frozen("duobao"), seeds().0, None);
    for nonce in 0..200 {
        let mut copy = restored(&session, |_| {}).unwrap();
        assert_eq!(copy.play(&blind_bet(&chain, nonce)), session.play(&blind_bet(&chain, nonce)));
    }

    let mut session = Session::with_seed(frozen("swap"), seeds().0, None);
    session.start(&bet(100)).unwrap();
    session.swap(0, session.open_round().unwrap().position.legal[0]).unwrap();
    assert_eq!(restored(&session, |_| {}).unwrap().open_round(), session.open_round());
    assert!(!serde_json::to_string(&session.snapshot()).unwrap().contains(seeds().0.expose()));
    for (key, value, error) in [
        ("/format", 2.into(), SnapshotError::LaterVersion),
        ("/blind", true.into(), SnapshotError::OtherSession),
        ("/open/swaps/0", [0, 200].into(), SnapshotError::Impossible),
        ("/open/level", 9.into(), SnapshotError::Impossible),
        ("/progress/progress", 1.into(), SnapshotError::Impossible),
    ] {
        let value: serde_json::Value = value;
        let edited = restored(&session, |json| *json.pointer_mut(key).unwrap() = value.clone());
        assert_eq!(edited.unwrap_err(), error, "{key}");
    }
}
