//! Changed copies of a game, for tuning, and rules files that take such changes.

mod file;
mod imported;
mod rewrite;
mod tables;

pub(crate) use self::file::{Key, RulesFile};
pub(crate) use self::tables::WeightTable;
use crate::game::board::Gem;
use crate::game::rules::form::{GameForm, LevelForm};
use crate::game::rules::{GemSource, Level, Pay, Rules, Weights};

/// A `[[level]]` or a `[[feature]]` of a game, by its index from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Level(usize),
    Feature(usize),
}

/// A stop of a reel strip. Everything counts from 0, and a set's refill strips follow its others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct StopPlace {
    pub section: Section,
    pub set: usize,
    pub strip: usize,
    pub stop: usize,
}

impl Section {
    pub fn of_level(level: &Level) -> Self {
        Self::Level(usize::from(level.number()) - 1)
    }
}

impl Level {
    /// Whether every round has free spins.
    pub(crate) fn is_buy(&self) -> bool {
        self.counted_scatter().is_some_and(|gem| self.kind(gem).award(0).1 > 0)
    }
}

impl GameForm {
    pub(crate) fn section_mut(&mut self, section: Section) -> &mut LevelForm {
        match section {
            Section::Level(index) => &mut self.levels[index],
            Section::Feature(index) => &mut self.features.get_or_insert_default()[index],
        }
    }
}

impl Rules {
    /// The levels, then the features: the order in which one may be `like` another.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (Section, &Level)> {
        let levels = (0..).map(Section::Level).zip(self.levels());
        levels.chain((0..).map(Section::Feature).zip(self.features()))
    }

    /// Where a round of this level is played: the level, then any feature.
    pub(crate) fn sections_of(
        &self,
        level: &Level,
    ) -> impl Iterator<Item = Section> + Clone + use<> {
        [Some(Section::of_level(level)), self.feature_section(level)].into_iter().flatten()
    }

    /// Where most of a level's play is: its feature if every round has free spins, else the level itself.
    pub(crate) fn main_section(&self, level: &Level) -> Section {
        self.feature_section(level).filter(|_| level.is_buy()).unwrap_or(Section::of_level(level))
    }

    pub(crate) fn section(&self, section: Section) -> &Level {
        match section {
            Section::Level(index) => &self.levels()[index],
            Section::Feature(index) => &self.features()[index],
        }
    }

    fn feature_section(&self, level: &Level) -> Option<Section> {
        self.feature_of(level).map(|feature| Section::Feature(usize::from(feature.number()) - 1))
    }

    /// Every stop of the reel sets that can be drawn, with its gem.
    pub(crate) fn stops(&self, section: Section) -> impl Iterator<Item = (StopPlace, Gem)> {
        let sets = match self.section(section).source() {
            GemSource::Weights(_) => None,
            GemSource::Reels(reels) => {
                Some(reels.sets.iter().zip(reels.weights.each()).enumerate())
            }
        };
        let drawn = sets.into_iter().flatten().filter(|(_, (_, weight))| **weight > 0);
        drawn.flat_map(move |(set, (strips, _))| {
            strips.all_strips().enumerate().flat_map(move |(strip, gems)| {
                let places = (0..).map(move |stop| StopPlace { section, set, strip, stop });
                places.zip(gems.gems().iter().copied())
            })
        })
    }

    /// The gems of the strip that a place is on.
    pub(crate) fn strip_at(&self, place: StopPlace) -> &[Gem] {
        match self.section(place.section).source() {
            GemSource::Weights(_) => &[],
            GemSource::Reels(reels) => reels.sets[place.set]
                .all_strips()
                .nth(place.strip)
                .map_or(&[], |strip| strip.gems()),
        }
    }

    /// The game after a change, or as it is if that would make it invalid.
    pub(crate) fn changed(&self, change: impl FnOnce(&mut GameForm)) -> Self {
        let mut form = self.form();
        change(&mut form);
        Self::from_form(&form).unwrap_or_else(|_| self.clone())
    }

    pub(crate) fn with_stop(&self, place: StopPlace, gem: Gem) -> Self {
        self.changed(|form| {
            let set = &mut form.section_mut(place.section).reels.get_or_insert_default()[place.set];
            let mut strips = set.strips.iter_mut().chain(set.refill_strips.iter_mut().flatten());
            strips.nth(place.strip).into_iter().for_each(|strip| strip[place.stop] = gem.number());
        })
    }

    /// Changes each column's weights, on the opening board and in refills.
    pub(crate) fn with_weights(
        &self,
        section: Section,
        change: impl Fn(&Weights) -> Vec<u32>,
    ) -> Self {
        let GemSource::Weights(weights) = self.section(section).source() else {
            return self.clone();
        };
        let [opening, refill] = [&weights.opening, &weights.refill]
            .map(|tables| tables.iter().map(&change).collect::<Vec<_>>());
        self.changed(|form| {
            for (index, gem) in form.section_mut(section).gems.iter_mut().enumerate() {
                let across = |tables: &[Vec<u32>]| tables.iter().map(|it| it[index]).collect();
                (gem.weights, gem.refill_weights) = (Some(across(&opening)), Some(across(&refill)));
            }
        })
    }

    /// Replaces entries of the gems' lists of pays, each given by its index.
    pub(crate) fn with_pays(
        &self,
        pays: impl Iterator<Item = ((Section, Gem, usize), Pay)>,
    ) -> Self {
        self.changed(|form| {
            for ((section, gem, entry), pay) in pays {
                form.section_mut(section).gems[gem.index()].pays.get_or_insert_default()[entry] =
                    pay.0;
            }
        })
    }
}
