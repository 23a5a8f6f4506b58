//! What the factors of a group's gems do to its pay. Few groups have any, so this is scalar code.

use fearless_simd::prelude::*;

use super::codes::{Codes, GemTest};
use super::events::GroupsFound;
use super::extended::FullBoards;
use super::plan::Plan;
use super::planes::{Lanes, MAX_FULL_PLANES, bits};
use super::queue::label;
use crate::game::rules::{FactorRule, Level};

pub(super) struct GemFactorPlan {
    has_a_factor: GemTest,
    by_code: [u16; 1 << MAX_FULL_PLANES],
    rule: FactorRule,
    most: u64,
}

impl GemFactorPlan {
    /// `None` if no gem has a factor.
    pub fn new(level: &Level, codes: &Codes) -> Option<Self> {
        let mut by_code = [1; _];
        level.gems().for_each(|(gem, kind)| by_code[codes.of(gem).0] = kind.factor() as u16);
        by_code.iter().any(|&factor| factor > 1).then(|| Self {
            has_a_factor: codes.test_for(|gem| level.kind(gem).factor() > 1),
            by_code,
            rule: level.factor_rule(),
            most: level.max_group_factor().map_or(u64::MAX, u64::from),
        })
    }

    /// For each group that holds a gem with a factor, sets its entry of `by_group` to its ways times
    /// its gems' factor.
    #[inline(always)]
    pub fn note<S: Simd>(
        &self,
        plan: &Plan,
        boards: &FullBoards<S>,
        [labels, won]: [Lanes<S>; 2],
        found: &GroupsFound<'_>,
        by_group: &mut Vec<u64>,
    ) {
        let factored = self.has_a_factor.cells(boards, won);
        for lane in bits(factored.simd_ne(0).to_bitmask()) {
            let mut planes = [0; MAX_FULL_PLANES];
            for plane in 0..MAX_FULL_PLANES {
                planes[plane] = boards.planes[plane].as_slice()[lane];
            }
            let (slot, factored) =
                (label::slot(labels.as_slice()[lane]), factored.as_slice()[lane]);
            for (index, event, cells) in found.paying() {
                if event.slot() == slot && cells & factored != 0 {
                    by_group.resize(by_group.len().max(index + 1), 0);
                    by_group[index] = self.of_group(plan, &planes, cells, cells & factored);
                }
            }
        }
    }

    #[inline(never)]
    fn of_group(
        &self,
        plan: &Plan,
        planes: &[u64; MAX_FULL_PLANES],
        group: u64,
        factored: u64,
    ) -> u64 {
        let factor_at = |cell: usize| {
            let code = planes.iter().rev().fold(0, |code, plane| code << 1 | plane >> cell & 1);
            u64::from(self.by_code[code as usize])
        };
        let joined = match self.rule {
            FactorRule::Add => bits(factored).map(factor_at).sum(),
            FactorRule::Multiply => bits(factored).map(factor_at).fold(1, u64::saturating_mul),
            FactorRule::Split => {
                let in_column =
                    |column: u32| bits(group & 0xff << (8 * column)).map(factor_at).sum::<u64>();
                return (0..8).map(|column| in_column(column).max(1)).fold(1, u64::saturating_mul);
            }
        };
        joined.min(self.most).saturating_mul(plan.ways(group))
    }
}
