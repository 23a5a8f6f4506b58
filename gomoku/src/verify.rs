//! Plays a saved game again, and holds it to its seeds and to the player's own copies.

use gemfall::{ClientSeed, Commitment};
use serde::Deserialize;

use crate::board::Colour;
use crate::game::{Ending, FORMAT, Game, commitment_to};

/// Takes a file as editors save it: in UTF-8, or with a byte order mark.
pub fn read(bytes: &[u8]) -> Result<Game, String> {
    #[derive(Deserialize)]
    struct Version {
        gemfall_gomoku: u32,
    }
    let unreadable =
        |error| format!("this is no saved game ({error}); save it again from the page");
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if is_damaged {
        return Err("this is not UTF-8 text; save it again from the page".into());
    }
    match serde_json::from_str(&text).map_err(unreadable)? {
        Version { gemfall_gomoku: FORMAT } => serde_json::from_str(&text).map_err(unreadable),
        Version { gemfall_gomoku: other } => {
            Err(format!("this game has format {other}; upgrade gemfall-gomoku to check it"))
        }
    }
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

/// The error is the first fault.
pub fn verify(
    saved: &Game,
    commitment: Option<Commitment>,
    client_seed: Option<&ClientSeed>,
) -> Result<(), String> {
    let seeds: Vec<_> = Colour::BOTH.into_iter().filter_map(|colour| saved.seeds(colour)).collect();
    require(!seeds.is_empty(), "the game has no player")?;
    require(
        seeds.iter().all(|it| commitment_to(&it.server_seed) == it.commitment),
        "a server seed does not give its commitment",
    )?;
    let own: Vec<_> =
        seeds.iter().filter(|it| commitment.is_none_or(|kept| kept == it.commitment)).collect();
    require(!own.is_empty(), "the game does not have your commitment")?;
    require(
        own.iter().any(|it| client_seed.is_none_or(|kept| *kept == it.client_seed)),
        "the game does not have your client seed",
    )?;
    if let [black, white] = seeds[..] {
        require(black.commitment != white.commitment, "both players have one commitment")?;
        require(black.is_black_against(white), "the seeds make the other player black")?;
    }

    let mut game = Game::new(saved.black.clone(), saved.white.clone());
    for (number, &point) in (1..).zip(&saved.moves) {
        if let Some(due) = game.computers_move().filter(|&due| due != point) {
            return Err(format!("move {number} is {point}, and the computer's move is {due}"));
        }
        game.play(point).map_err(|illegal| format!("move {number} is {point}, but {illegal}"))?;
    }
    match (game.ending, saved.ending) {
        (None, Some(Ending::Time)) if game.computer_to_move().is_none() => game.run_out_of_time(),
        (None, Some(Ending::Resigned | Ending::Left)) => {
            game.give_up(saved.winner.map_or(Colour::Black, Colour::other))
        }
        _ => {}
    }
    require(
        game.ending.is_some() && (game.ending, game.winner) == (saved.ending, saved.winner),
        "the moves do not give that ending and winner",
    )
}
