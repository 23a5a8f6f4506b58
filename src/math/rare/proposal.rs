//! The proposal distribution: a mixture of the true weights and of weights tilted toward one gem.
//!
//! One component fills all the holes of a refill. Its likelihood ratio is taken against the whole
//! mixture (the balance heuristic), so it is at most 1 over the true weights' share.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::Rng;

use super::board::Board;
use crate::game::board::{Gem, Grid};
use crate::game::rules::{ColumnWeights, Weights};
use crate::input::limits::MAX_GEM_KINDS;

/// A draw looks up this many random bits, and needs more only if they fall on the edge between two gems.
const LOOKUP_BITS: u32 = 10;
const LOOKUP_ENTRIES: usize = 1 << LOOKUP_BITS;

/// Each hole gets `gem` outright with chance `strength`, and is otherwise drawn from the true weights.
#[derive(Clone, Copy)]
pub(super) struct Tilt {
    pub gem: Gem,
    pub strength: f64,
}

pub(super) struct Proposal {
    /// For the opening board and then for refills, each cell's index among the distinct weight tables.
    table_of_cell: [Vec<usize>; 2],
    /// By tilt, then by weight table.
    tilted: Vec<Vec<TiltedTable>>,
}

struct TiltedTable {
    gem: Gem,
    /// The running sums of the gems' chances, up to the last gem that has one.
    running_sums: Vec<f64>,
    lookup: [Option<Gem>; LOOKUP_ENTRIES],
    /// The tilted chance over the true chance of `n` draws of the gem, and of `n` draws of others.
    ratio_of_hits: Vec<f64>,
    ratio_of_misses: Vec<f64>,
}

/// A thread's working memory for `Proposal::fill`.
pub(super) struct Draws {
    /// For each weight table, how many holes drew from it, and how many of those got each gem.
    counts: Vec<(usize, [u16; MAX_GEM_KINDS])>,
    /// Before a refill, each tilt's share of the mixture. After it, each tilt's term in the sum whose
    /// inverse is the likelihood ratio.
    pub shares: Vec<f64>,
}

pub(super) fn uniform(random: &mut ChaCha8Rng) -> f64 {
    (random.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
}

impl TiltedTable {
    fn new(weights: &Weights, Tilt { gem, strength }: Tilt, cells: usize) -> Self {
        let chance = weights.chance(gem.index());
        // A tilt never deals a gem where the game cannot.
        let strength = if chance > 0.0 { strength } else { 0.0 };
        let kinds =
            weights.each().iter().rposition(|&weight| weight > 0).map_or(0, |last| last + 1);
        let running_sums: Vec<f64> = (0..kinds)
            .scan(0.0, |sum, index| {
                *sum += (1.0 - strength) * weights.chance(index);
                *sum += if index == gem.index() { strength } else { 0.0 };
                Some(*sum)
            })
            .collect();
        let lookup = std::array::from_fn(|entry| {
            let [first, last] = [entry, entry + 1]
                .map(|edge| gem_at(&running_sums, edge as f64 / LOOKUP_ENTRIES as f64));
            (first == last).then_some(first)
        });
        let powers = |base: f64| (0..=cells).map(|n| base.powi(n as i32).min(1e300)).collect();
        Self {
            gem,
            running_sums,
            lookup,
            ratio_of_hits: powers(1.0 - strength + strength / chance.max(f64::MIN_POSITIVE)),
            ratio_of_misses: powers(1.0 - strength),
        }
    }
}

fn gem_at(running_sums: &[f64], point: f64) -> Gem {
    Gem::from_index(running_sums.partition_point(|&sum| sum <= point).min(running_sums.len() - 1))
}

impl Proposal {
    pub fn new(grid: Grid, weights: &ColumnWeights, tilts: &[Tilt]) -> Self {
        let mut distinct: Vec<&Weights> = Vec::new();
        let table_of_cell = [&weights.opening, &weights.refill].map(|columns| {
            let index_of = |cell: usize| {
                let table = &columns[cell % grid.columns];
                distinct.iter().position(|&known| known == table).unwrap_or_else(|| {
                    distinct.push(table);
                    distinct.len() - 1
                })
            };
            (0..grid.cell_count()).map(index_of).collect()
        });
        let tables = |&tilt: &Tilt| {
            distinct.iter().map(|table| TiltedTable::new(table, tilt, grid.cell_count())).collect()
        };
        Self { table_of_cell, tilted: tilts.iter().map(tables).collect() }
    }

    pub fn new_draws(&self) -> Draws {
        Draws {
            counts: vec![Default::default(); self.tilted[0].len()],
            shares: vec![0.0; self.tilted.len()],
        }
    }

    /// Fills the holes from a tilt picked by `draws.shares`, and gives the likelihood ratio.
    pub fn fill(
        &self,
        board: &mut Board,
        is_opening: bool,
        draws: &mut Draws,
        random: &mut ChaCha8Rng,
    ) -> f64 {
        let Draws { counts, shares } = draws;
        let (point, mut running_sum) = (uniform(random), 0.0);
        let passed = shares.iter().filter(|&&share| {
            running_sum += share;
            running_sum <= point
        });
        let tables = &self.tilted[passed.count().min(shares.len() - 1)];
        let table_of_cell = &self.table_of_cell[usize::from(!is_opening)];

        counts.fill(Default::default());
        let (mut bits, mut lookups_left) = (0, 0);
        board.fill(|cell| {
            if lookups_left == 0 {
                (bits, lookups_left) = (random.next_u64(), u64::BITS / LOOKUP_BITS);
            }
            let (entry, index) = (bits as usize % LOOKUP_ENTRIES, table_of_cell[cell]);
            (bits, lookups_left) = (bits >> LOOKUP_BITS, lookups_left - 1);
            let table = &tables[index];
            let gem = table.lookup[entry].unwrap_or_else(|| {
                gem_at(
                    &table.running_sums,
                    (entry as f64 + uniform(random)) / LOOKUP_ENTRIES as f64,
                )
            });
            counts[index].1[gem.index() % MAX_GEM_KINDS] += 1;
            gem
        });
        for (holes, by_gem) in &mut *counts {
            *holes = by_gem.iter().sum::<u16>().into();
        }

        let mut mixture_over_true = 0.0;
        for (share, tables) in shares.iter_mut().zip(&self.tilted) {
            for (table, (holes, by_gem)) in tables.iter().zip(&*counts) {
                let hits = usize::from(by_gem[table.gem.index() % MAX_GEM_KINDS]);
                let ratio = table.ratio_of_hits[hits] * table.ratio_of_misses[holes - hits];
                *share = (*share * ratio).min(1e300);
            }
            mixture_over_true += *share;
        }
        1.0 / mixture_over_true
    }
}
