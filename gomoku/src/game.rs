//! One game, as the server keeps it and as a player saves it.

use std::sync::LazyLock;

use gemfall::{ClientSeed, Commitment, Draws, Nonce, RulesHash, ServerSeed};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::board::{Board, Colour, POINTS, Point};
use crate::computer::{Level, NODES};

/// The version of a saved game. It covers how the computer chooses.
pub const FORMAT: u32 = 1;

/// What a commitment names in place of a rules file.
static RULES_HASH: LazyLock<RulesHash> = LazyLock::new(|| {
    hex::encode(Sha256::digest("gemfall-gomoku/1")).parse().expect("a hash is 64 hex digits")
});

pub fn commitment_to(server_seed: &ServerSeed) -> Commitment {
    Commitment::new(*RULES_HASH, server_seed)
}

/// The seed that the server committed to for one player, and the seed that the player then sent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Seeds {
    pub commitment: Commitment,
    #[serde(serialize_with = "write_seed", deserialize_with = "read_seed")]
    pub server_seed: ServerSeed,
    pub client_seed: ClientSeed,
}

fn write_seed<S: Serializer>(seed: &ServerSeed, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(seed.expose())
}

fn read_seed<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ServerSeed, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

impl Seeds {
    /// For play that is to be repeatable, and has nothing to hide.
    pub fn fixed(number: u8) -> Self {
        let server_seed = format!("{number:064x}").parse().expect("these are 64 hex digits");
        let client_seed = "gomoku".parse().expect("this is plain text");
        Self { commitment: commitment_to(&server_seed), server_seed, client_seed }
    }

    /// Those of a position with so many stones.
    pub fn draws(&self, stones: usize) -> Draws {
        let nonce = Nonce::new(stones as u64).expect("a board has few points");
        Draws::new(&self.server_seed, "gomoku", &self.client_seed, nonce)
    }

    /// Whether this player is black against that one. Each one's seeds toss a coin, so the server cannot
    /// choose unless it forges the seeds of one of them.
    pub fn is_black_against(&self, other: &Self) -> bool {
        (self.draws(0).up_to(1) == other.draws(0).up_to(1)) == (self.commitment < other.commitment)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seat {
    Computer(Level),
    Player {
        nickname: String,
        #[serde(flatten)]
        seeds: Seeds,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Five,
    FullBoard,
    Time,
    Resigned,
    /// A game against the computer that the player left. Nobody wins it.
    Left,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Game {
    pub gemfall_gomoku: u32,
    pub black: Seat,
    pub white: Seat,
    pub moves: Vec<Point>,
    pub ending: Option<Ending>,
    pub winner: Option<Colour>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum IllegalMove {
    #[error("the game is over")]
    Over,
    #[error("that point has a stone")]
    Taken,
}

impl Game {
    pub fn new(black: Seat, white: Seat) -> Self {
        Self { gemfall_gomoku: FORMAT, black, white, moves: Vec::new(), ending: None, winner: None }
    }

    pub fn seat(&self, colour: Colour) -> &Seat {
        [&self.black, &self.white][colour as usize]
    }

    pub fn seeds(&self, colour: Colour) -> Option<&Seeds> {
        match self.seat(colour) {
            Seat::Player { seeds, .. } => Some(seeds),
            Seat::Computer(_) => None,
        }
    }

    pub fn turn(&self) -> Colour {
        Colour::after(self.moves.len())
    }

    pub fn is_against_computer(&self) -> bool {
        Colour::BOTH.into_iter().any(|colour| self.seeds(colour).is_none())
    }

    /// The computer's level, if it is the computer's turn.
    pub fn computer_to_move(&self) -> Option<Level> {
        match (self.seat(self.turn()), self.ending) {
            (&Seat::Computer(level), None) => Some(level),
            _ => None,
        }
    }

    pub fn computers_move(&self) -> Option<Point> {
        let draws = self.seeds(self.turn().other())?.draws(self.moves.len());
        self.computer_to_move()?.choose(&Board::after(&self.moves), self.turn(), draws, NODES)
    }

    pub fn play(&mut self, point: Point) -> Result<(), IllegalMove> {
        if self.ending.is_some() {
            return Err(IllegalMove::Over);
        }
        if self.moves.contains(&point) {
            return Err(IllegalMove::Taken);
        }
        if Board::after(&self.moves).makes_five(point, self.turn()) {
            (self.ending, self.winner) = (Some(Ending::Five), Some(self.turn()));
        } else if self.moves.len() + 1 == POINTS {
            self.ending = Some(Ending::FullBoard);
        }
        self.moves.push(point);
        Ok(())
    }

    pub fn run_out_of_time(&mut self) {
        (self.ending, self.winner) = (Some(Ending::Time), Some(self.turn().other()));
    }

    /// It loses against a player, and costs nothing against the computer.
    pub fn give_up(&mut self, colour: Colour) {
        (self.ending, self.winner) = match self.is_against_computer() {
            true => (Some(Ending::Left), None),
            false => (Some(Ending::Resigned), Some(colour.other())),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_board_is_a_draw() {
        let is_black = |point: &Point| (point.column() + 2 * point.row()) % 4 < 2;
        let (black, white): (Vec<_>, Vec<_>) = Point::all().partition(is_black);
        let mut game = Game::new(Seat::Computer(Level::Easy), Seat::Computer(Level::Easy));
        (0..POINTS).for_each(|number| game.play([&black, &white][number % 2][number / 2]).unwrap());
        assert_eq!((game.ending, game.winner), (Some(Ending::FullBoard), None));
        assert_eq!(game.play(Point::CENTRE), Err(IllegalMove::Over));
    }

    #[test]
    fn just_one_of_two_players_is_black_and_each_about_as_often() {
        let (one, others) = (Seeds::fixed(0), (1..=200).map(Seeds::fixed));
        assert!(
            others
                .clone()
                .all(|other| one.is_black_against(&other) != other.is_black_against(&one))
        );
        assert!((80..120).contains(&others.filter(|other| one.is_black_against(other)).count()));
    }
}
