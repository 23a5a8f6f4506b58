use super::*;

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
    assert!(session.check_repeat(&bet(100), third.round.nonce, third.stake, 3).is_err());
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
