//! Weights tilted toward one gem, and what a round drawn from a mixture of them is worth.

use std::array;

use crate::board::Gem;
use crate::round::{Ending, Round, Step};
use crate::rules::{Level, Role, Rules, Weights};
use crate::stats::chances::{opening_chance, shifted};

/// How far each tilt moves the gem's chance from its true value toward 1. The first is no tilt,
/// and as part of every mixture it bounds the worth of a round.
const TILTS: [f64; 7] = [0.0, 0.08, 0.17, 0.28, 0.42, 0.6, 0.8];
/// A large group often forms when one other gem clears from among its pieces. So each tilt comes plain,
/// and with each of the three commonest other gems favoured as its partner.
const PARTNERS: usize = 4;
const PARTNER_FACTOR: f64 = 4.0;
const TABLES: usize = PARTNERS * TILTS.len();
/// Each part of a mixture is a partner, a tilt for the opening board and one for the refills.
pub(super) const PARTS: usize = TABLES * TILTS.len();
/// Rows beyond the reach of this many steps are not tilted, or tilted cascades would never settle.
pub(super) const TILTED_STEPS: usize = 9;

pub(super) type ByPart = [f64; PARTS];

pub(super) struct Tilts<'a> {
    level: &'a Level,
    gem: Gem,
    /// The game under each part.
    pub games: Vec<Rules>,
    /// The logarithm of sampled over true chance: for the opening board and the refills, by column, gem and table.
    log_ratios: [Vec<Vec<[f64; TABLES]>>; 2],
}

impl<'a> Tilts<'a> {
    pub fn new(rules: &Rules, level: &'a Level, gem: Gem) -> Self {
        let chance = opening_chance(level, gem).clamp(1e-6, 1.0 - 1e-6);
        let mut others: Vec<_> =
            level.paying_gems().map(|(other, _)| other).filter(|&other| other != gem).collect();
        others.sort_by(|&a, &b| opening_chance(level, b).total_cmp(&opening_chance(level, a)));
        let tilted = |weights: &Weights, table: usize| {
            let (tilt, partner) = (
                TILTS[table % TILTS.len()],
                (table / TILTS.len()).checked_sub(1).and_then(|rank| others.get(rank)),
            );
            let rest = 1.0 - chance
                + partner.map_or(0.0, |&partner| {
                    (PARTNER_FACTOR - 1.0) * opening_chance(level, partner)
                });
            let own = rest / (1.0 - chance) * (1.0 + tilt / (1.0 - tilt) / chance);
            // Drills keep their chance: they come on the way to any prize as often as in any round.
            let moved = level.gems().filter(|(_, kind)| kind.role() != Some(Role::Drill));
            let factor = |other| {
                if other == gem {
                    own
                } else if Some(&other) == partner {
                    PARTNER_FACTOR
                } else {
                    1.0
                }
            };
            let factors: Vec<_> = moved.map(|(other, _)| (other, factor(other))).collect();
            Weights::from_whole(&shifted(weights, &factors))
                .ok()
                .filter(|_| table > 0)
                .unwrap_or_else(|| weights.clone())
        };
        let game = |part| {
            rules.reweighted(level.number(), |weights, is_refill| {
                tilted(weights, tables_of(part)[usize::from(is_refill)])
            })
        };
        let in_column = |weights: &Weights| {
            let tables: [_; TABLES] = array::from_fn(|tilt| tilted(weights, tilt));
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
        let (mut logs, mut fallen) = ([[0.0; TABLES]; 2], vec![0; grid.columns]);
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
                    mixture[part] * opening[tables_of(part)[0]] * refill[tables_of(part)[1]]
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

fn tables_of(part: usize) -> [usize; 2] {
    let opening = part / TILTS.len();
    [opening, opening - opening % TILTS.len() + part % TILTS.len()]
}
