//! The chance that a small board has no paying group, at a cost that does not grow with its kinds of gem.
//!
//! Whether some cells of one gem have no paying group is a sum over the ways to cut them into
//! connected clusters, of the product of the clusters' *factors*: whole numbers that depend on shape
//! alone. So the chance of a miss is a sum over the ways to cut the whole board, in which a cluster
//! weighs its factor times its chance of being all one gem, whatever its neighbours are.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::colours::Colour;

/// Tables have an entry for every set of cells, and each paying size takes a few seconds.
const MOST_CELLS: usize = 25;
const MOST_PAYING_SIZES: usize = 2;

/// A bit for each cell, in the order of the sweep.
type Set = u32;

struct Board {
    width: usize,
    lines: usize,
    /// The cells at the start of a line.
    starts: Set,
    all: Set,
}

/// `None` if the board is too large for this method.
pub(super) fn miss_probability(width: usize, lines: usize, colours: &[Colour]) -> Option<f64> {
    let paying_sizes: BTreeSet<_> = colours.iter().filter_map(|colour| colour.pays_from).collect();
    if width * lines > MOST_CELLS || paying_sizes.len() > MOST_PAYING_SIZES {
        return None;
    }
    let starts = (0..lines).map(|line| 1 << (line * width)).sum();
    let board = Board { width, lines, starts, all: (1 << (width * lines)) - 1 };
    let (largest, clusters) = board.list_sets();
    let mut weights = vec![0.0; largest.len()];
    for least in paying_sizes {
        let factors = board.factors(least, &largest, &clusters);
        for &cluster in clusters.iter().skip(least).flatten() {
            let alike = colours.iter().filter(|colour| colour.pays_from == Some(least));
            let chance =
                |colour: &Colour| cells(cluster).map(|cell| colour.chances[cell]).product::<f64>();
            weights[cluster as usize] += factors[cluster as usize] * alike.map(chance).sum::<f64>();
        }
    }
    (0..width * lines).for_each(|cell| weights[1 << cell] = 1.0);
    Some(board.sum_over_cuts(board.all, &weights, &mut vec![0.0; weights.len()]))
}

fn cells(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let cell = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(cell)
    })
}

fn lowest(set: Set) -> Set {
    set & set.wrapping_neg()
}

impl Board {
    fn around(&self, set: Set) -> Set {
        let sideways = (set << 1) & !self.starts | (set & !self.starts) >> 1;
        (sideways | set << self.width | set >> self.width) & self.all
    }

    /// The connected part of a set that has its lowest cell.
    fn first_part(&self, set: Set) -> Set {
        let mut part = lowest(set);
        while self.around(part) & set & !part != 0 {
            part |= self.around(part) & set;
        }
        part
    }

    /// For every set, the size of its largest connected part; and the connected sets by size.
    fn list_sets(&self) -> (Vec<u8>, Vec<Vec<Set>>) {
        let mut largest = vec![0_u8; self.all as usize + 1];
        let mut clusters = vec![Vec::new(); self.width * self.lines + 1];
        for set in 1..=self.all {
            let part = self.first_part(set);
            largest[set as usize] = largest[(set ^ part) as usize].max(part.count_ones() as u8);
            if part == set {
                clusters[set.count_ones() as usize].push(set);
            }
        }
        (largest, clusters)
    }

    /// Adds up `term` over the connected parts of a set that have its lowest cell.
    fn sum_over_first_clusters(&self, set: Set, term: &mut impl FnMut(Set) -> f64) -> f64 {
        self.grow(0, lowest(set), set ^ lowest(set), term)
    }

    fn grow(
        &self,
        cluster: Set,
        mut edge: Set,
        unseen: Set,
        term: &mut impl FnMut(Set) -> f64,
    ) -> f64 {
        let mut sum = 0.0;
        while edge != 0 {
            let cell = lowest(edge);
            let reached = self.around(cell) & unseen;
            edge ^= cell;
            sum += term(cluster | cell)
                + self.grow(cluster | cell, edge | reached, unseen ^ reached, term);
        }
        sum
    }

    /// The set under each reflection of the board.
    fn images(&self, set: Set) -> impl Iterator<Item = Set> {
        let Self { width, lines, .. } = *self;
        (0..if width == lines { 8 } else { 4 }).map(move |turn| {
            let image = |cell: usize| {
                let place = if turn & 1 == 0 { cell % width } else { width - 1 - cell % width };
                let line = if turn & 2 == 0 { cell / width } else { lines - 1 - cell / width };
                1 << if turn & 4 == 0 { line * width + place } else { place * width + line }
            };
            cells(set).map(image).sum()
        })
    }

    /// Each cluster's factor for a gem that pays from `least` cells. That of one cell is 1, and those
    /// up to `least` are 0. From there the cuts of a cluster must add up to 0, which gives its factor.
    fn factors(&self, least: usize, largest: &[u8], clusters: &[Vec<Set>]) -> Vec<f64> {
        let mut factors = vec![0.0; largest.len()];
        clusters[1].iter().for_each(|&cell| factors[cell as usize] = 1.0);
        for of_one_size in clusters.iter().skip(least) {
            let distinct =
                of_one_size.par_iter().filter(|&&set| self.images(set).all(|image| image >= set));
            let factor = |&set: &Set| {
                let mut term = |first: Set| {
                    if usize::from(largest[(set ^ first) as usize]) < least {
                        factors[first as usize]
                    } else {
                        0.0
                    }
                };
                (set, -self.sum_over_first_clusters(set, &mut term))
            };
            for (set, factor) in distinct.map(factor).collect::<Vec<_>>() {
                self.images(set).for_each(|image| factors[image as usize] = factor);
            }
        }
        factors
    }

    /// The chance that these cells have no paying group. `known` has 0 where it is not known yet.
    fn sum_over_cuts(&self, set: Set, weights: &[f64], known: &mut [f64]) -> f64 {
        if set == 0 {
            return 1.0;
        }
        if known[set as usize] == 0.0 {
            let part = self.first_part(set);
            let sum = if part == set {
                self.sum_over_first_clusters(set, &mut |first| match weights[first as usize] {
                    0.0 => 0.0,
                    weight => weight * self.sum_over_cuts(set ^ first, weights, known),
                })
            } else {
                self.sum_over_cuts(part, weights, known)
                    * self.sum_over_cuts(set ^ part, weights, known)
            };
            known[set as usize] = if sum == 0.0 { f64::MIN_POSITIVE } else { sum };
        }
        known[set as usize]
    }
}
