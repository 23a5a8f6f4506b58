//! A tally's wins, gathered by the entry of the pay table that paid them.

use super::tally::{Share, Tally};
use crate::authoring::edit::Section;
use crate::game::board::Gem;
use crate::game::rules::{Level, Pay, Role, Rules};

/// What the paid spins of a level won, or its free spins. All pay is before the cap.
pub(crate) struct SpinPrizes<'a> {
    pub section: Section,
    pub level: &'a Level,
    pub rows: Vec<PrizeRow>,
    /// The spins that multiplier gems multiplied, and what that added.
    pub multiplier_gems: Share,
}

/// An entry of a paying gem's or a scatter's pays.
pub(crate) struct PrizeRow {
    pub gem: Gem,
    /// Its index in the gem's pays.
    pub entry: usize,
    pub size: usize,
    pub and_larger: bool,
    pub pay: Pay,
    /// The wins, and their pay with every factor but that of multiplier gems.
    pub seen: Share,
}

impl<'a> SpinPrizes<'a> {
    /// The paid spins, then any free spins.
    pub fn of(rules: &'a Rules, level: &Level, tally: &Tally) -> Vec<Self> {
        let paid = (tally.seen_groups().collect(), &tally.scatters, tally.multiplier_gems);
        let free = tally.feature.as_ref().map(|feature| {
            (feature.seen_groups().collect::<Vec<_>>(), &feature.scatters, feature.multiplier_gems)
        });
        let spins = rules.sections_of(level).zip([paid].into_iter().chain(free));
        let prizes = spins.map(|(section, (mut wins, scatters, multiplier_gems))| {
            let level = rules.section(section);
            if let Some(gem) = level.gem_with(Role::Scatter) {
                wins.extend(scatters.iter().enumerate().map(|(count, &share)| (gem, count, share)));
            }
            Self { section, level, rows: rows(level, &wins), multiplier_gems }
        });
        prizes.collect()
    }

    /// The mean factor by which multiplier gems raised this row's pay, taken to be the same for all groups.
    pub fn gem_factor(&self, row: &PrizeRow) -> f64 {
        let is_multiplied = |row: &PrizeRow| Some(row.gem) != self.level.counted_scatter();
        let groups: u128 =
            self.rows.iter().filter(|row| is_multiplied(row)).map(|row| row.seen.pay).sum();
        let added = if is_multiplied(row) { self.multiplier_gems.pay } else { 0 };
        1.0 + added as f64 / groups.max(1) as f64
    }
}

fn rows(level: &Level, wins: &[(Gem, usize, Share)]) -> Vec<PrizeRow> {
    let mut rows = Vec::new();
    for (gem, kind) in level.gems() {
        let Some((first, largest)) = level.prize_sizes(gem).map(|sizes| sizes.into_inner()) else {
            continue;
        };
        for (entry, &pay) in kind.pays().iter().enumerate().filter(|(_, pay)| **pay > Pay::ZERO) {
            let size = first + entry;
            let and_larger = entry + 1 == kind.pays().len() && size < largest;
            let mut seen = Share::default();
            for &(_, won, share) in wins.iter().filter(|win| win.0 == gem) {
                if won == size || (and_larger && won > size) {
                    seen += share;
                }
            }
            rows.push(PrizeRow { gem, entry, size, and_larger, pay, seen });
        }
    }
    rows
}
