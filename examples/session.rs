//! Plays a blind session through a restart, writes its log, and verifies it as its player would.

use std::error::Error;
use std::io::Cursor;

use gemfall::{
    Anchors, Bet, Header, Link, LinkChain, LogWriter, Nonce, Rules, ServerSeed, Session, Verdict,
    verify,
};

fn main() -> Result<(), Box<dyn Error>> {
    // The operator commits, and stores the secret seed.
    let rules = Rules::built_in("orbs").ok_or("no such game")?;
    let server_seed = ServerSeed::generate()?;
    let mut session = Session::blind_with_seed(rules.clone(), server_seed.clone(), None);

    // The player keeps the commitment, and then makes a chain of secrets: one for each round.
    let chain = LinkChain::new(Link::generate()?, 100);
    let kept = Anchors::new(session.commitment(), rules.hash(), chain.client_seed()).blind();

    let ante = rules.level_named("ante")?.number();
    let mut rounds = Vec::new();
    for nonce in Nonce::FIRST.run_of(100)? {
        let link = chain.link_for(nonce).ok_or("the chain is used up")?;
        let bet = Bet::new(100).with_client_seed(chain.client_seed()).with_level(ante);
        rounds.push(session.play(&bet.with_link(link))?);

        // A server stores this with the round before it replies, and so survives a restart.
        let stored = serde_json::to_string(&session.snapshot())?;
        session =
            Session::restore(rules.clone(), server_seed.clone(), serde_json::from_str(&stored)?)?;
    }
    session.reveal();

    let mut log = LogWriter::new(Vec::new(), &Header::of(&session))?;
    rounds.iter().try_for_each(|round| log.write(round))?;
    let log = log.finish(session.revealed_seed())?;

    let report = verify(Cursor::new(&log), &kept)?;
    let summary = report.log.ok_or("the log could not be read")?;
    println!("{}: paid {}, won {}", report.verdict, summary.total_cost, summary.total_win);
    assert_eq!((report.verdict, summary.total_cost), (Verdict::Verified, 12_500));
    Ok(())
}
