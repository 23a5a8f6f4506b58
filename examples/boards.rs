//! Shows a bought feature board by board, as a game client would.

use std::error::Error;

use gemfall::{Nonce, Resolver, Rules, ServerSeed};

fn main() -> Result<(), Box<dyn Error>> {
    let rules = Rules::built_in("orbs").ok_or("no such game")?;
    let buy = rules.level_named("buy")?.number();
    let resolver = Resolver::new(&rules, buy, &ServerSeed::generate()?, &"my seed".parse()?)?;
    let round = resolver.round(Nonce::FIRST);

    let frames = round.frames(&rules)?;
    for frame in &frames {
        println!("spin {}, with {} left; paid so far {}", frame.spin, frame.spins_left, frame.pay);
        for row in frame.board.chunks(frame.level.columns()).rev() {
            println!("{}", row.iter().map(|gem| format!("{gem:>3}")).collect::<String>());
        }
        for group in frame.step.iter().flat_map(|step| &step.groups) {
            println!("  {} of gem {} pay {}", group.cells.len(), group.gem, group.pay);
        }
    }
    assert_eq!(frames.last().map(|frame| frame.pay), Some(round.pay));
    Ok(())
}
