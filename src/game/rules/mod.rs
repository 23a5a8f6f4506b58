//! A game's rules: validated, normalised and hashed.

mod canonical;
mod effect;
mod error;
pub(crate) mod form;
mod gem_kind;
mod level;
mod mechanic;
mod pay;
mod source;
mod validate;
mod weights;

pub(crate) use effect::{Area, Effect, Moment};
pub use error::{Fault, RulesError};
pub(crate) use gem_kind::Factors;
pub use gem_kind::{GemKind, Role};
pub(crate) use level::{FactorRule, Kept};
pub use level::{Level, Matching};
pub(crate) use mechanic::Mechanic;
pub use pay::Pay;
use sha2::{Digest, Sha256};
pub(crate) use source::{ColumnWeights, GemSource, ReelSet, Reels, SideReel, Stops, Strip};
pub(crate) use weights::{Choice, Weights, WeightsFault};

use self::canonical::Unreadable;
use self::form::GameForm;
use crate::input::hex::hex_value;
use crate::input::text::{counted, excerpt, suggestion};

hex_value! {
    /// The SHA-256 of the canonical form of some rules.
    RulesHash
}

/// A valid game. Two files that describe the same game give equal rules.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rules {
    name: String,
    max_pay: Pay,
    max_steps: usize,
    max_spins: usize,
    levels: Vec<Level>,
    features: Vec<Level>,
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

/// Text that is neither the number nor the name of a level of the game.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownLevel(String);

/// Why the rules in a log cannot be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NotCanonical {
    /// They have a format, a key or a word that a later version may have added.
    Later,
    Invalid,
}

impl Rules {
    /// Reads the canonical form as a person may have saved it, with any spacing and order of keys.
    pub(crate) fn from_json(text: &str) -> Result<Self, RulesError> {
        match canonical::read(text) {
            Ok(form) => Self::from_form(&form),
            Err(Unreadable::Later(fault) | Unreadable::Invalid(fault)) => Err(fault.into()),
        }
    }

    /// Reads exactly the canonical form, as a log holds it.
    pub(crate) fn from_canonical(bytes: &[u8]) -> Result<Self, NotCanonical> {
        let text = str::from_utf8(bytes).or(Err(NotCanonical::Invalid))?;
        let form = canonical::read(text).map_err(|unreadable| match unreadable {
            Unreadable::Later(_) => NotCanonical::Later,
            Unreadable::Invalid(_) => NotCanonical::Invalid,
        })?;
        let rules = Self::from_form(&form).ok().filter(|rules| rules.canonical == text);
        rules.ok_or(NotCanonical::Invalid)
    }

    /// Validates and normalises a form. Every way of making rules ends here.
    pub(crate) fn from_form(form: &GameForm) -> Result<Self, RulesError> {
        validate::validate(form).map_err(|faults| RulesError { file: None, faults })
    }

    /// Works out the canonical form, the hash and the stake step from the other fields.
    fn with_derived_fields(mut self) -> Self {
        self.canonical = serde_json::to_string(&self.form())
            .expect("the form has only text keys and whole numbers");
        self.hash = RulesHash(Sha256::digest(&self.canonical).into());
        let gems = self.levels.iter().chain(&self.features).flat_map(Level::gems);
        let common_divisor = (gems.flat_map(|(_, kind)| &kind.pays))
            .chain(self.levels.iter().map(|level| &level.cost))
            .chain(self.bonus.iter().flat_map(|bonus| &bonus.pays))
            .chain([&self.max_pay])
            .fold(Pay::STAKE.0, |divisor, pay| num_integer::gcd(divisor, pay.0));
        self.stake_step = Pay::STAKE.0 / common_divisor;
        self
    }

    /// The name shown to players.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The cap on a round's pay.
    pub fn max_pay(&self) -> Pay {
        self.max_pay
    }

    /// The cap on a spin's steps.
    pub fn max_steps(&self) -> usize {
        self.max_steps
    }

    /// The cap on a round's free spins.
    pub fn max_spins(&self) -> usize {
        self.max_spins
    }

    /// The features in order.
    pub fn features(&self) -> &[Level] {
        &self.features
    }

    /// The feature on which the free spins of one of this game's levels are played.
    pub fn feature_of(&self, level: &Level) -> Option<&Level> {
        self.features.get(level.feature?)
    }

    /// Where a round on `level` plays a spin: the level itself for spin 0, and after that its feature.
    pub(crate) fn level_of_spin<'a>(&'a self, level: &'a Level, spin: usize) -> &'a Level {
        self.feature_of(level).filter(|_| spin > 0).unwrap_or(level)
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

    /// The level that a person means by its name or its number.
    pub fn level_named(&self, typed: &str) -> Result<&Level, UnknownLevel> {
        let named =
            |levels: &'_ [Level], name| levels.iter().position(|level| level.name() == Some(name));
        if let Some(index) = named(&self.levels, typed).or(named(&self.levels, typed.trim())) {
            return Ok(&self.levels[index]);
        }
        if let Ok(number) = typed.trim().parse() {
            return self.level(number).map_err(|error| UnknownLevel(error.to_string()));
        }
        let remedy = if named(&self.features, typed).is_some() {
            "that is a feature, which is played when a level triggers it".into()
        } else {
            suggestion(typed, self.levels.iter().filter_map(Level::name), "the named levels")
                .unwrap_or_else(|| format!("give a number from 1 to {}", self.levels.len()))
        };
        Err(UnknownLevel(format!("there is no level \"{}\"; {remedy}", excerpt(typed))))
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

    /// Stakes must be multiples of this, so that no listed pay or cost is a fraction of a minor unit.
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
