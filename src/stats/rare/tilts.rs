//! Weights tilted toward one gem, and what a round drawn from a mixture of them is worth.

use std::array;

use crate::board::Gem;
use crate::round::{Ending, Round, Step};
use crate::rules::{Level, Rules, Weights};
use crate::stats::chances::{opening_chance, shifted};

/// How far each tilt moves the gem's chance from its true value toward 1. The first is no tilt,
/// and as part of every mixture it bounds the worth of a round.
const TILTS: [f64; 7] = [0.0, 0.08, 0.17, 0.28, 0.42, 0.6, 0.8];
/// Each part of a mixture is a tilt for the opening board with one for the refills.
pub(super) const PARTS: usize = TILTS.len() * TILTS.len();
/// Rows beyond the reach of this many steps are not tilted, or tilted cascades would never settle.
pub(super) const TILTED_STEPS: usize = 9;

pub(super) type ByPart = [f64; PARTS];

pub(super) struct Tilts<'a> {
    level: &'a Level,
    gem: Gem,
    /// The game under each part.
    pub games: Vec<Rules>,
    /// The logarithm of sampled over true chance: for the opening board and the refills, by column, gem and tilt.
    log_ratios: [Vec<Vec<[f64; TILTS.len()]>>; 2],
}

impl<'a> Tilts<'a> {
    pub fn new(rules: &Rules, level: &'a Level, gem: Gem) -> Self {
        let chance = opening_chance(level, gem).clamp(1e-6, 1.0 - 1e-6);
        let tilted = |weights: &Weights, tilt: usize| {
            let factor = 1.0 + TILTS[tilt] / (1.0 - TILTS[tilt]) / chance;
            let factors: Vec<_> = level
                .gems()
                .map(|(other, _)| (other, if other == gem { factor } else { 1.0 }))
                .collect();
            Weights::from_whole(&shifted(weights, &factors))
                .ok()
                .filter(|_| tilt > 0)
                .unwrap_or_else(|| weights.clone())
        };
        let game = |part| {
            rules.reweighted(level.number(), |weights, is_refill| {
                tilted(weights, tilts_of(part)[usize::from(is_refill)])
            })
        };
        let in_column = |weights: &Weights| {
            let tables: [_; TILTS.len()] = array::from_fn(|tilt| tilted(weights, tilt));
            (0..weights.each().len())
                .map(|gem| {
                    tables.each_ref().map(|table| (table.chance(gem) / weights.chance(gem)).ln())
                })
                .collect()
        };
        let log_ratios = [level.opening_weights(), level.refill_weights()]
            .map(|columns| columns.iter().map(in_column).collect());
        Self { level, gem, games: (0..PARTS).map(game).collect(), log_ratios }
    }

    fn is_tilted(&self, row: usize) -> bool {
        row < self.level.rows() * TILTED_STEPS
    }

    /// The weights from which a part draws a place of the big matrix.
    pub fn weights(&self, part: usize, column: usize, row: usize) -> &Weights {
        let level = if self.is_tilted(row) {
            &self.games[part].levels()[usize::from(self.level.number()) - 1]
        } else {
            self.level
        };
        level.weights(column, row)
    }

    /// Shows `count` each of the gem's events in a round, with its worth and each part's share in
    /// making it. An event is an index into the gem's pays, or one past them for the cap.
    pub fn weigh(
        &self,
        round: &Round,
        mixture: &ByPart,
        mut count: impl FnMut(usize, f64, &ByPart),
    ) {
        let (level, grid) = (self.level, self.level.grid());
        let cells = level.kind(self.gem).pays().len();
        let has_gem = |step: &Step| step.groups.iter().any(|group| group.gem == self.gem);
        let (mut logs, mut fallen) = ([[0.0; TILTS.len()]; 2], vec![0; grid.columns]);
        let mut falling: Vec<_> = (0..grid.cell_count()).map(|cell| cell % grid.columns).collect();
        for (index, step) in round.steps.iter().enumerate() {
            for column in falling.drain(..) {
                let (row, zone) = (fallen[column], usize::from(fallen[column] >= grid.rows));
                if let Some(gem) = round.matrix.get(column, row).filter(|_| self.is_tilted(row)) {
                    logs[zone]
                        .iter_mut()
                        .zip(self.log_ratios[zone][column][gem.index()])
                        .for_each(|(log, ratio)| *log += ratio);
                }
                fallen[column] += 1;
            }
            falling.extend(step.cleared().iter().map(|cell| grid.column_and_row(cell).0));

            let capped = index + 1 == round.steps.len()
                && round.ended == Ending::MaxWin
                && self.paid_most_in(round);
            if has_gem(step) || capped {
                let [opening, refill] = logs.map(|logs| logs.map(|log| log.min(300.0).exp()));
                let terms: ByPart = array::from_fn(|part| {
                    mixture[part] * opening[tilts_of(part)[0]] * refill[tilts_of(part)[1]]
                });
                let worth = 1.0 / terms.iter().sum::<f64>();
                let own = step.groups.iter().filter(|group| group.gem == self.gem);
                let events =
                    own.map(|group| (group.cells.len() - level.min_group()).min(cells - 1));
                events
                    .chain(capped.then_some(cells))
                    .for_each(|event| count(event, worth, &terms.map(|term| term * worth)));
            }
        }
    }

    /// A capped round is counted in one gem's run only: that of the gem which paid most in it.
    fn paid_most_in(&self, round: &Round) -> bool {
        let groups = round.steps.iter().flat_map(|step| &step.groups);
        let paid = |gem| {
            groups.clone().filter(|group| group.gem == gem).map(|group| group.pay.0).sum::<u64>()
        };
        self.level.paying_gems().map(|(gem, _)| gem).max_by_key(|&gem| paid(gem)) == Some(self.gem)
    }
}

fn tilts_of(part: usize) -> [usize; 2] {
    [part / TILTS.len(), part % TILTS.len()]
}
