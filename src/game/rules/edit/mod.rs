//! Changed copies of a game, for tuning, and rules files that take such changes.

mod file;
mod imported;
mod rewrite;

pub(crate) use self::file::{Key, RulesFile};
use super::{GemSource, Level, Pay, Rules, Weights};
use crate::game::board::Gem;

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
        Self::Level(usize::from(level.number) - 1)
    }
}

impl Rules {
    /// The levels, then the features: the order in which one may be `like` another.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (Section, &Level)> {
        let levels = (0..).map(Section::Level).zip(&self.levels);
        levels.chain((0..).map(Section::Feature).zip(&self.features))
    }

    /// Where a round of this level is played: the level, then any feature.
    pub(crate) fn sections_of(
        &self,
        level: &Level,
    ) -> impl Iterator<Item = Section> + Clone + use<> {
        [Some(Section::of_level(level)), level.feature.map(Section::Feature)].into_iter().flatten()
    }

    /// Where most of a level's play is: its feature if every round has free spins, else the level itself.
    pub(crate) fn main_section(&self, level: &Level) -> Section {
        let is_buy =
            level.counted_scatter().is_some_and(|gem| level.kind(gem).scatter_award(0).1 > 0);
        level.feature.filter(|_| is_buy).map_or(Section::of_level(level), Section::Feature)
    }

    pub(crate) fn section(&self, section: Section) -> &Level {
        match section {
            Section::Level(index) => &self.levels[index],
            Section::Feature(index) => &self.features[index],
        }
    }

    fn section_mut(&mut self, section: Section) -> &mut Level {
        match section {
            Section::Level(index) => &mut self.levels[index],
            Section::Feature(index) => &mut self.features[index],
        }
    }

    /// Every stop of the reel sets that can be drawn, with its gem.
    pub(crate) fn stops(&self, section: Section) -> impl Iterator<Item = (StopPlace, Gem)> {
        let sets = match &self.section(section).source {
            GemSource::Weights(_) => None,
            GemSource::Reels(reels) => {
                Some(reels.sets.iter().zip(reels.weights.each()).enumerate())
            }
        };
        let drawn = sets.into_iter().flatten().filter(|(_, (_, weight))| **weight > 0);
        drawn.flat_map(move |(set, (strips, _))| {
            strips.all_strips().enumerate().flat_map(move |(strip, gems)| {
                let places = (0..).map(move |stop| StopPlace { section, set, strip, stop });
                places.zip(gems.0.iter().copied())
            })
        })
    }

    /// The gems of the strip that a place is on.
    pub(crate) fn strip_at(&self, place: StopPlace) -> &[Gem] {
        match &self.section(place.section).source {
            GemSource::Weights(_) => &[],
            GemSource::Reels(reels) => {
                reels.sets[place.set].all_strips().nth(place.strip).map_or(&[], |strip| &strip.0)
            }
        }
    }

    pub(crate) fn with_stop(&self, place: StopPlace, gem: Gem) -> Self {
        let mut rules = self.clone();
        match &mut rules.section_mut(place.section).source {
            GemSource::Weights(_) => {}
            GemSource::Reels(reels) => {
                let set = &mut reels.sets[place.set];
                let mut strips =
                    set.strips.iter_mut().chain(set.refill_strips.iter_mut().flatten());
                strips.nth(place.strip).into_iter().for_each(|strip| strip.0[place.stop] = gem);
            }
        }
        rules.with_derived_fields()
    }

    /// Changes each column's weights, on the opening board and in refills.
    pub(crate) fn with_weights(
        &self,
        section: Section,
        change: impl Fn(&Weights) -> Weights,
    ) -> Self {
        let mut rules = self.clone();
        match &mut rules.section_mut(section).source {
            GemSource::Weights(weights) => {
                let tables = weights.opening.iter_mut().chain(&mut weights.refill);
                tables.for_each(|weights| *weights = change(weights));
            }
            GemSource::Reels(_) => {}
        }
        rules.with_derived_fields()
    }

    /// Replaces entries of the gems' lists of pays, each given by its index.
    pub(crate) fn with_pays(
        &self,
        pays: impl Iterator<Item = ((Section, Gem, usize), Pay)>,
    ) -> Self {
        let mut rules = self.clone();
        for ((section, gem, entry), pay) in pays {
            rules.section_mut(section).kinds[gem.index()].pays[entry] = pay;
        }
        let levels = rules.levels.iter_mut().chain(&mut rules.features);
        for kind in levels.flat_map(|level| &mut level.kinds) {
            while matches!(&kind.pays[..], [.., before, last] if before == last) {
                kind.pays.pop();
            }
        }
        rules.with_derived_fields()
    }
}
