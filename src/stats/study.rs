//! A finished simulation of one or more games, and its figures.

use serde::Serialize;

use super::journey::Journey;
use super::level::LevelFigures;
use crate::rules::{Level, Rules};
use crate::simulate::Seeds;
use crate::tally::Tally;

/// All that is needed to report a simulation, or to play it again.
pub(crate) struct Study {
    pub seeds: Seeds,
    pub first_nonce: u64,
    pub games: Vec<GameTallies>,
}

pub(crate) struct GameTallies {
    /// The path or built-in name by which the rules were given.
    pub source: String,
    pub rules: Rules,
    /// The levels played, by number.
    pub tallies: Vec<(u8, Tally)>,
}

#[derive(Serialize)]
pub(crate) struct Figures {
    /// In the order of `Study::levels`.
    pub results: Vec<LevelFigures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journeys: Option<Vec<Journey>>,
}

impl GameTallies {
    pub fn levels(&self) -> impl Iterator<Item = (&Level, &Tally)> {
        self.tallies
            .iter()
            .map(|(number, tally)| (&self.rules.levels()[usize::from(*number) - 1], tally))
    }

    pub fn has_all_levels(&self) -> bool {
        self.tallies.len() == self.rules.levels().len()
    }

    pub fn journey(&self) -> Option<Journey> {
        Journey::new(&self.rules, &self.levels().map(|(_, tally)| tally).collect::<Vec<_>>())
    }
}

impl Study {
    pub fn levels(&self) -> impl Iterator<Item = (&GameTallies, &Level, &Tally)> {
        self.games
            .iter()
            .flat_map(|game| game.levels().map(move |(level, tally)| (game, level, tally)))
    }

    pub fn figures(&self) -> Figures {
        let whole_games = self.games.iter().all(GameTallies::has_all_levels);
        Figures {
            results: self
                .levels()
                .map(|(game, level, tally)| LevelFigures::new(&game.rules, level, tally))
                .collect(),
            journeys: whole_games
                .then(|| self.games.iter().filter_map(GameTallies::journey).collect()),
        }
    }
}
