//! The proposal distribution: a mixture of the true weights and of weights tilted toward one gem.
//!
//! One component fills all the holes of a refill. Its likelihood ratio is taken against the whole
//! mixture (the balance heuristic), so it is at most 1 over the true weights' share.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::Rng;

use super::MOST_GEMS;
use super::board::Board;
use crate::game::board::{Cells, Gem, Grid};
use crate::game::rules::{ColumnWeights, Weights};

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
    opening: Vec<Region>,
    refill: Vec<Region>,
    tilts: usize,
}

/// The columns that share one table of weights.
struct Region {
    cells: Cells,
    /// That table under each tilt.
    tilted: Vec<TiltedTable>,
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

    /// Draws from an entry of `lookup` that more than one gem shares.
    #[cold]
    fn gem_within(&self, entry: usize, random: &mut ChaCha8Rng) -> Gem {
        gem_at(&self.running_sums, (entry as f64 + uniform(random)) / LOOKUP_ENTRIES as f64)
    }
}

fn gem_at(running_sums: &[f64], point: f64) -> Gem {
    Gem::from_index(running_sums.partition_point(|&sum| sum <= point).min(running_sums.len() - 1))
}

impl Proposal {
    pub fn new(grid: Grid, weights: &ColumnWeights, tilts: &[Tilt]) -> Self {
        let [opening, refill] = [&weights.opening, &weights.refill].map(|columns| {
            let is_first =
                |&(column, table): &(usize, &Weights)| !columns[..column].contains(table);
            let region = |(_, table): (usize, &Weights)| {
                let tilted = |&tilt: &Tilt| TiltedTable::new(table, tilt, grid.cell_count());
                let cells =
                    grid.cells().filter(|cell| columns[cell.number() % grid.columns] == *table);
                Region { cells: cells.collect(), tilted: tilts.iter().map(tilted).collect() }
            };
            columns.iter().enumerate().filter(is_first).map(region).collect()
        });
        Self { opening, refill, tilts: tilts.len() }
    }

    pub fn tilts(&self) -> usize {
        self.tilts
    }

    /// Fills the holes from a tilt picked by `shares`, and gives the likelihood ratio. `shares` comes
    /// back as each tilt's term in the sum whose inverse is that ratio.
    pub fn fill(
        &self,
        board: &mut Board,
        is_opening: bool,
        shares: &mut [f64],
        random: &mut ChaCha8Rng,
    ) -> f64 {
        let (point, mut running_sum) = (uniform(random), 0.0);
        let passed = shares.iter().filter(|&&share| {
            running_sum += share;
            running_sum <= point
        });
        let picked = passed.count().min(shares.len() - 1);

        for Region { cells, tilted } in if is_opening { &self.opening } else { &self.refill } {
            let (table, mut bits, mut lookups_left) = (&tilted[picked], 0, 0);
            let drawn = board.fill(
                cells,
                #[inline(always)]
                || {
                    if lookups_left == 0 {
                        (bits, lookups_left) = (random.next_u64(), u64::BITS / LOOKUP_BITS);
                    }
                    let entry = bits as usize % LOOKUP_ENTRIES;
                    (bits, lookups_left) = (bits >> LOOKUP_BITS, lookups_left - 1);
                    table.lookup[entry].unwrap_or_else(|| table.gem_within(entry, random))
                },
            );
            for (share, table) in shares.iter_mut().zip(tilted) {
                let hits = usize::from(drawn.by_gem[table.gem.index() % MOST_GEMS]);
                let term = *share
                    * (table.ratio_of_hits[hits] * table.ratio_of_misses[drawn.total - hits]);
                *share = if term < 1e300 { term } else { 1e300 };
            }
        }
        1.0 / shares.iter().sum::<f64>()
    }
}
