//! The unit of a tally, and the tables of it that paid spins and free spins both have.

use std::ops::AddAssign;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use crate::game::board::Gem;
use crate::game::rules::Rules;

/// The least pay of each win bucket, in hundredths of the stake.
pub(crate) const BUCKET_FLOORS: [u64; 13] =
    [0, 1, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 1_000_000];

/// How often something happened, and what those occasions paid together.
///
/// A round has under 2^19 groups, which pay under 2^59 before the cap. So neither field can
/// overflow within `MAX_TALLY_ROUNDS`, which is 2^45.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Share {
    pub count: u64,
    pub pay: u128,
}

impl Share {
    #[inline(always)]
    pub(super) fn add(&mut self, count: u64, pay: u64) {
        self.count += count;
        self.pay += u128::from(count) * u128::from(pay);
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.pay += other.pay;
    }
}

/// The tables of a tally in which one kind of spin counts its wins. Every pay is before the cap.
pub(crate) struct WinCounts<'a> {
    pub(super) sizes: usize,
    pub(super) groups: &'a mut [Share],
    /// These two are empty for free spins, whose groups are counted by gem and size alone.
    pub(super) shapes: &'a mut [Share],
    pub(super) depths: &'a mut [Share],
    pub(super) scatters: &'a mut [Share],
    pub(super) scatter_pay: Option<&'a mut u128>,
    pub(super) multiplier_gems: &'a mut Share,
    pub(super) firings: &'a mut [u64],
}

impl WinCounts<'_> {
    /// Adds `count` groups that each paid `pay`. `shape` is an index into `Shape::ALL`, and `depth`
    /// the number of paying steps before theirs.
    #[inline(always)]
    pub fn add_groups(
        &mut self,
        gem: Gem,
        size: usize,
        shape: Option<usize>,
        depth: usize,
        pay: u64,
        count: u64,
    ) {
        self.groups[gem.index() * self.sizes + size].add(count, pay);
        if let Some(share) = self.depths.get_mut(depth) {
            share.add(count, pay);
        }
        if let Some(share) = shape.and_then(|shape| self.shapes.get_mut(shape * self.sizes + size))
        {
            share.add(count, pay);
        }
    }

    /// `room` is what the cap left before this win.
    #[inline]
    pub fn add_scatter(&mut self, count: usize, pay: u64, room: u64) {
        self.scatters[count].add(1, pay);
        if let Some(sum) = &mut self.scatter_pay {
            **sum += u128::from(pay.min(room));
        }
    }

    /// Counts a moment at which these effects, a bit for each, picked cells.
    #[inline]
    pub fn add_firings(&mut self, mut fired: u32) {
        while fired != 0 {
            self.firings[fired.trailing_zeros() as usize] += 1;
            fired &= fired - 1;
        }
    }

    /// Counts a spin whose multiplier gems `added` this to its groups' pay.
    #[inline]
    pub fn add_multiplied(&mut self, added: u64) {
        self.multiplier_gems.add(1, added);
    }
}

pub(super) fn shares(count: usize) -> Vec<Share> {
    vec![Share::default(); count]
}

pub(super) fn total_pay(shares: &[Share]) -> u128 {
    shares.iter().map(|share| share.pay).sum()
}

pub(super) fn add_each<T: AddAssign + Copy>(sums: &mut [T], terms: &[T]) {
    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += term);
}

pub(super) fn bucket_of(pay: u64) -> usize {
    BUCKET_FLOORS.partition_point(|&floor| floor <= pay) - 1
}

pub(super) fn pay_histogram(rules: &Rules) -> Histogram<u64> {
    Histogram::new_with_max(rules.max_pay().0.max(2), 3).expect("the bounds are valid")
}

/// The entries that occurred in a table by some kind and then by size.
pub(super) fn seen<Kind>(
    table: &[Share],
    sizes: usize,
    kind: impl Fn(usize) -> Kind,
) -> impl Iterator<Item = (Kind, usize, Share)> {
    let occurred = table.iter().enumerate().filter(|(_, share)| share.count > 0);
    occurred.map(move |(index, &share)| (kind(index / sizes), index % sizes, share))
}
