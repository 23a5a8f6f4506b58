//! A game's rules: read from a file, validated, normalised and hashed.

mod builtin;
mod canonical;
pub(crate) mod decimal;
#[cfg(feature = "cli")]
pub(crate) mod edit;
mod error;
mod file;
mod level;
mod node;
mod pay;
mod weights;

pub(crate) use builtin::{BUILT_INS, built_in};
pub use error::{Fault, RulesError};
pub use level::{GemKind, Level, Matching, Role};
pub use pay::Pay;
use sha2::{Digest, Sha256};
pub(crate) use weights::Weights;

use crate::input::hex::hex_value;
use crate::input::text::{self, counted};

hex_value! {
    /// The SHA-256 of the canonical form of some rules.
    RulesHash
}

/// The JSON Schema of a rules file.
pub(crate) const SCHEMA: &str = include_str!("schema.json");

/// A valid game. Two files that describe the same game give equal rules.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rules {
    name: String,
    max_pay: Pay,
    max_steps: usize,
    levels: Vec<Level>,
    bonus: Option<Bonus>,
    canonical: String,
    hash: RulesHash,
    stake_step: u64,
}

/// The prizes at the end of a journey.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Bonus {
    pub weights: Weights,
    pub pays: Vec<Pay>,
}

/// A level number that the game does not have.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("there is no level {asked}: the game has {}, numbered from 1", counted(*levels, "level"))]
pub struct NoSuchLevel {
    asked: u8,
    levels: u8,
}

impl Rules {
    /// Reads a rules file: TOML, or the canonical JSON if it starts with `{`.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self, RulesError> {
        let text = text::decode(bytes.as_ref())
            .map_err(|error| Fault::new(error.line, error.cause, error.remedy))?;
        if text.trim_start().starts_with('{') { canonical::read(&text) } else { file::read(&text) }
    }

    /// The built-in game of this name, such as `duobao`.
    pub fn built_in(name: &str) -> Option<Self> {
        Self::parse(built_in(name)?.text).ok()
    }

    fn new(
        name: String,
        max_pay: Pay,
        max_steps: usize,
        levels: Vec<Level>,
        bonus: Option<Bonus>,
    ) -> Self {
        let canonical = canonical::write(&name, max_pay, max_steps, &levels, bonus.as_ref());
        let hash = RulesHash(Sha256::digest(&canonical).into());
        let listed = levels.iter().flat_map(Level::gems).flat_map(|(_, kind)| &kind.pays);
        let common_divisor = listed
            .chain(bonus.iter().flat_map(|bonus| &bonus.pays))
            .chain([&max_pay])
            .fold(Pay::STAKE.0, |divisor, pay| num_integer::gcd(divisor, pay.0));
        let stake_step = Pay::STAKE.0 / common_divisor;
        Self { name, max_pay, max_steps, levels, bonus, canonical, hash, stake_step }
    }

    /// The same game with one level's weights replaced, on the opening board and in refills.
    pub(crate) fn reweighted(&self, number: u8, change: impl Fn(&Weights) -> Weights) -> Self {
        let mut levels = self.levels.clone();
        let Level { opening_weights, refill_weights, .. } = &mut levels[usize::from(number) - 1];
        opening_weights
            .iter_mut()
            .chain(refill_weights)
            .for_each(|weights| *weights = change(weights));
        Self::new(self.name.clone(), self.max_pay, self.max_steps, levels, self.bonus.clone())
    }

    /// The name shown to players.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The cap on a round's pay.
    pub fn max_pay(&self) -> Pay {
        self.max_pay
    }

    /// The cap on a round's steps.
    pub fn max_steps(&self) -> usize {
        self.max_steps
    }

    /// The levels in order.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// The level with this number, from 1.
    pub fn level(&self, number: u8) -> Result<&Level, NoSuchLevel> {
        let found = usize::from(number).checked_sub(1).and_then(|index| self.levels.get(index));
        found.ok_or(NoSuchLevel { asked: number, levels: self.levels.len() as u8 })
    }

    /// The drills that end a journey, if the levels have bricks.
    pub fn total_bricks(&self) -> Option<u32> {
        self.levels.iter().map(Level::bricks).sum()
    }

    /// The level that a player with this many drills is on, if the levels have bricks.
    pub(crate) fn level_at(&self, drills: u32) -> Option<&Level> {
        let mut bricks_so_far = 0;
        self.levels.iter().find(|level| {
            bricks_so_far += level.bricks().unwrap_or(0);
            bricks_so_far > drills
        })
    }

    /// Whether a player's moves decide any level's pay.
    pub(crate) fn has_moves(&self) -> bool {
        self.levels.iter().any(|level| level.moves.is_some())
    }

    pub(crate) fn bonus(&self) -> Option<&Bonus> {
        self.bonus.as_ref()
    }

    /// Stakes must be multiples of this, so that no listed pay is a fraction of a minor unit.
    pub fn stake_step(&self) -> u64 {
        self.stake_step
    }

    /// Exactly the text that is hashed.
    pub fn canonical(&self) -> &str {
        &self.canonical
    }

    /// The hash that a commitment binds.
    pub fn hash(&self) -> RulesHash {
        self.hash
    }
}

#[cfg(test)]
mod tests;
