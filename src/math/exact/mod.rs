//! The odds of the first drop, computed rather than sampled.
//!
//! The first drop is the first board without drills. If refills have the opening weights, clearing
//! the drills leaves independent cells, each drawn from its column's weights without the drill.

mod clusters;
mod groups;
mod misses;

use serde::Serialize;

use self::groups::Counter;
use super::estimate::{STAKE, percent};
use crate::game::board::{Gem, Grid};
use crate::game::rules::{Level, Matching, Role, Rules, RulesHash};

#[derive(Debug, Clone, Serialize)]
pub(crate) struct FirstDrop {
    pub name: String,
    pub rules_hash: RulesHash,
    pub level: u8,
    /// The chance that the first drop pays.
    pub hit_probability: Option<f64>,
    pub groups: Vec<ExpectedGroups>,
    /// Absent if `max_win` could cut a first drop's pay.
    pub rtp: Option<f64>,
    pub rtp_before_cap: f64,
    /// Why a figure is absent.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ExpectedGroups {
    pub gem: Gem,
    pub size: usize,
    pub expected: f64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct FirstDropMoments {
    pub rtp: f64,
    /// The expected sum of the cubes of the groups' pays: a lower bound on a round's third moment.
    pub cubes: f64,
}

pub(crate) type Quick = FirstDropMoments;

impl FirstDropMoments {
    pub fn of(rules: &Rules, level: &Level) -> Option<Self> {
        IndependentBoard::new(rules, level).ok()?.moments()
    }
}

/// Why a level has no exact odds, and what to use instead.
#[derive(Debug, Clone, thiserror::Error)]
#[error("level {level} has no exact odds: {cause}; `gemfall simulate` estimates them")]
pub(crate) struct OutOfReach {
    level: u8,
    pub cause: &'static str,
}

/// A level whose first drop has independent cells, turned so that a sweep's frontier is its short side.
pub(crate) struct IndependentBoard<'a> {
    rules: &'a Rules,
    level: &'a Level,
    /// The frontier's length, and how many such lines there are.
    width: usize,
    lines: usize,
    /// By gem, then by cell in the order of the sweep.
    chances: Vec<Vec<f64>>,
}

impl FirstDrop {
    /// The expected groups in a cell of the pay table.
    pub fn expected(&self, gem: Gem, size: usize, and_larger: bool) -> f64 {
        let in_cell = |group: &&ExpectedGroups| {
            group.gem == gem && (group.size == size || (and_larger && group.size > size))
        };
        self.groups.iter().filter(in_cell).map(|group| group.expected).sum()
    }
}

impl<'a> IndependentBoard<'a> {
    pub fn new(rules: &'a Rules, level: &'a Level) -> Result<Self, OutOfReach> {
        let refuse = |cause| Err(OutOfReach { level: level.number(), cause });
        let Grid { columns, rows } = level.grid();
        let (width, lines) = (columns.min(rows), columns.max(rows));
        if level.matching() != Matching::Groups {
            return refuse("it matches lines, and only connected groups are counted");
        }
        if width > 8 || width * lines > 80 {
            return refuse("its board has over 80 cells");
        }
        let drill = level.gem_with(Role::Drill);
        let drill_weight =
            |column: usize| drill.map_or(0, |gem| level.weights(column, 0).each()[gem.index()]);
        let total = |column: usize| f64::from(level.weights(column, 0).total());
        for column in (0..columns).filter(|&column| drill_weight(column) > 0) {
            if level.weights(column, 0) != level.weights(column, rows) {
                return refuse(
                    "the gems that replace its drills have other weights than the opening board",
                );
            }
            // Drills use up every step only if some cell is replaced by a drill time after time.
            let chain =
                (f64::from(drill_weight(column)) / total(column)).powi(rules.max_steps() as i32);
            if chain * (width * lines) as f64 > 1e-15 {
                return refuse("`max_steps` can end a round before its drills are gone");
            }
        }
        let chance = |gem: Gem, cell: usize| {
            let column = if columns <= rows { cell % width } else { cell / width };
            let weight =
                if Some(gem) == drill { 0 } else { level.weights(column, 0).each()[gem.index()] };
            f64::from(weight) / (total(column) - f64::from(drill_weight(column)))
        };
        let chances =
            level.gems().map(|(gem, _)| (0..width * lines).map(|cell| chance(gem, cell)).collect());
        Ok(Self { rules, level, width, lines, chances: chances.collect() })
    }

    pub fn first_drop(&self) -> FirstDrop {
        let mut drop = self.groups_and_rtp();
        match misses::miss_probability(self) {
            Ok(miss) => drop.hit_probability = Some((1.0 - miss).max(0.0)),
            Err(cause) => drop.notes.push(format!("there is no hit probability: {cause}")),
        }
        drop
    }

    /// All but the hit probability, which is much the slowest part.
    pub fn groups_and_rtp(&self) -> FirstDrop {
        let groups = self.expected_groups(self.width * self.lines);
        let rtp_before_cap = self.power_sum(&groups, 1);
        let capped = self.cap_may_bind().then(|| {
            let bound = percent(rtp_before_cap);
            format!("there is no exact RTP: a first drop could pay more than `max_win`; before that cap it returns {bound}")
        });
        FirstDrop {
            name: self.rules.name().into(),
            rules_hash: self.rules.hash(),
            level: self.level.number(),
            hit_probability: None,
            groups,
            rtp: capped.is_none().then_some(rtp_before_cap),
            rtp_before_cap,
            notes: capped.into_iter().collect(),
        }
    }

    /// What estimates need of the first drop, where that takes only milliseconds.
    pub fn moments(&self) -> Option<FirstDropMoments> {
        let listed = self.level.gems().map(|(_, kind)| kind.pays().len()).max()?;
        (self.width <= 7 && !self.cap_may_bind()).then(|| {
            let groups = self.expected_groups(self.level.min_group() + listed.max(1) - 1);
            FirstDropMoments { rtp: self.power_sum(&groups, 1), cubes: self.power_sum(&groups, 3) }
        })
    }

    /// The expected sum of a power of the groups' pays, in stakes.
    fn power_sum(&self, groups: &[ExpectedGroups], power: i32) -> f64 {
        let pay = |group: &ExpectedGroups| {
            (self.level.listed_pay(group.gem, group.size).0 * u64::from(self.level.multiplier(0)))
                as f64
                / STAKE
        };
        groups.iter().fold(0.0, |sum, group| sum + group.expected * pay(group).powi(power))
    }

    /// Groups larger than `largest` are counted as that size.
    fn expected_groups(&self, largest: usize) -> Vec<ExpectedGroups> {
        let counter = Counter::new(self.width, self.lines);
        let wilds = self.level.gem_with(Role::Wild).map(|wild| &self.chances[wild.index()]);
        let count = |own: &[f64]| match wilds {
            None => counter.expected_parts(own, own, largest),
            Some(wilds) => {
                let either: Vec<_> = own.iter().zip(wilds).map(|(own, wild)| own + wild).collect();
                let [all, wilds_alone] =
                    [&either, wilds].map(|inside| counter.expected_parts(inside, &either, largest));
                all.iter().zip(wilds_alone).map(|(all, alone)| (all - alone).max(0.0)).collect()
            }
        };
        let mut counted: Vec<(&[f64], Vec<f64>)> = Vec::new();
        let mut groups = Vec::new();
        for (gem, _) in self.level.paying_gems() {
            let own = &self.chances[gem.index()][..];
            let alike = counted.iter().find(|(chances, _)| *chances == own);
            let by_size = alike.map_or_else(|| count(own), |(_, by_size)| by_size.clone());
            groups.extend((self.level.min_group()..=largest).map(|size| ExpectedGroups {
                gem,
                size,
                expected: by_size[size],
            }));
            counted.push((own, by_size));
        }
        groups
    }

    /// Whether some way of cutting the cells into groups would pay over the cap.
    fn cap_may_bind(&self) -> bool {
        let (level, cells) = (self.level, self.width * self.lines);
        let most = |gems: &[Gem]| {
            let mut best = vec![0; cells + 1];
            for used in level.min_group()..=cells {
                let with_size = |size| {
                    best[used - size]
                        + gems.iter().map(|&gem| level.listed_pay(gem, size).0).max().unwrap_or(0)
                };
                best[used] = (level.min_group()..=used).map(with_size).max().unwrap_or(0);
            }
            best[cells]
        };
        let gems: Vec<_> =
            level.paying_gems().map(|(gem, _)| gem).filter(|&gem| level.can_draw(gem)).collect();
        // Wilds let every gem use the same cells.
        let bound = if self.has_wilds() { gems.chunks(1).map(most).sum() } else { most(&gems) };
        bound * u64::from(level.multiplier(0)) > self.rules.max_pay().0
    }

    fn has_wilds(&self) -> bool {
        self.level
            .gem_with(Role::Wild)
            .is_some_and(|wild| self.chances[wild.index()].iter().any(|&chance| chance > 0.0))
    }
}

#[cfg(test)]
mod tests;
