//! Reel sets and side reels, whose strips are lists of gem names or a sheet beside the rules file.

use std::cell::Cell;

use super::node::{Node, each};
use super::{REEL_KEYS, SIDE_REEL_KEYS, reduced, wholes};
use crate::authoring::decimal::Decimal;
use crate::authoring::{StripSheets, gem_number};
use crate::game::rules::form::{ReelSetForm, SideReelForm};
use crate::input::limits::{
    MAX_REEL_SETS, MAX_SIDE_CELLS, MAX_SIDE_REELS, MAX_STRIP_STOPS, MAX_TEXT_FILE_BYTES,
};
use crate::input::text::excerpt;

const STRIPS_EXAMPLE: &str = "`strips = [[\"ruby\", \"jade\"], ...]` with a list for each column, or `strips = \"reels.csv\"`";

/// Reads the reel sets of one file.
pub(super) struct ReelReader<'a> {
    sheets: StripSheets<'a>,
    /// Bounds the work on a file whose many levels are all like one with long strips.
    stops_read: Cell<usize>,
}

impl<'a> ReelReader<'a> {
    pub fn new(sheets: StripSheets<'a>) -> Self {
        Self { sheets, stops_read: Cell::new(0) }
    }

    /// `gems` has the names of the level's gems, in order.
    pub fn sets(&self, list: &Node<'_>, gems: &[&str], columns: usize) -> Option<Vec<ReelSetForm>> {
        let example = "[[level.reels]], in double brackets, above each reel set";
        let sets = each(&list.list(MAX_REEL_SETS, example)?, |set| {
            let table = set.table(REEL_KEYS)?;
            let weight = table.optional("weight", Node::decimal);
            let strips = table.required("strips", STRIPS_EXAMPLE);
            let strips = strips.and_then(|node| self.strips(&node, gems, columns));
            let refill_strips =
                table.optional("refill_strips", |node| self.strips(node, gems, columns));
            Some((weight?.unwrap_or(Decimal::new(1, 0)), strips?, refill_strips?))
        })?;
        let weights: Vec<_> = sets.iter().map(|(weight, ..)| weight.clone()).collect();
        let weighted = sets.into_iter().zip(reduced(list, &weights, "`weight`")?);
        let form =
            |((_, strips, refill_strips), weight)| ReelSetForm { refill_strips, strips, weight };
        Some(weighted.map(form).collect())
    }

    pub fn side_reels(&self, list: &Node<'_>, gems: &[&str]) -> Option<Vec<SideReelForm>> {
        const STRIP_EXAMPLE: &str = "`strip = [\"ruby\", \"jade\"]`, or `strip = \"top.csv\"`";
        const COLUMNS_EXAMPLE: &str = "`columns = [2, 3, 4]`, in the order in which they fill";
        let example = "[[level.side_reel]], in double brackets, above each side reel";
        each(&list.list(MAX_SIDE_REELS, example)?, |reel| {
            let table = reel.table(SIDE_REEL_KEYS)?;
            let columns = table.required("columns", COLUMNS_EXAMPLE);
            let columns = columns.and_then(|node| wholes(&node, COLUMNS_EXAMPLE));
            let node = table.required("strip", STRIP_EXAMPLE)?;
            let strip = match node.as_text() {
                None => {
                    node.texts(MAX_STRIP_STOPS, STRIP_EXAMPLE, |name| gem_number(gems, name))?
                }
                Some(path) => self.sheet(&node, path, gems, 1)?.pop()?,
            };
            Some(SideReelForm { columns: columns?, strip })
        })
    }

    fn strips(&self, node: &Node<'_>, gems: &[&str], columns: usize) -> Option<Vec<Vec<u8>>> {
        // Each stop takes at least two bytes of the canonical form.
        if self.stops_read.get() > MAX_TEXT_FILE_BYTES / 2 {
            let cause = "the game's strips have more stops than a log can hold";
            return node.fault(cause, "use shorter strips or fewer reel sets");
        }
        let strips = match node.as_text() {
            Some(path) => self.sheet(node, path, gems, columns)?,
            None => each(&node.list(MAX_SIDE_CELLS, STRIPS_EXAMPLE)?, |strip| {
                strip.texts(MAX_STRIP_STOPS, STRIPS_EXAMPLE, |name| gem_number(gems, name))
            })?,
        };
        self.stops_read.update(|read| read + strips.iter().map(Vec::len).sum::<usize>());
        Some(strips)
    }

    fn sheet(
        &self,
        node: &Node<'_>,
        path: &str,
        gems: &[&str],
        count: usize,
    ) -> Option<Vec<Vec<u8>>> {
        let strips =
            node.reader().within(&excerpt(path), |reader| (self.sheets)(path, gems, count, reader));
        strips.map_or_else(
            |fault| {
                let line = fault.line.map(|line| format!(":{line}")).unwrap_or_default();
                node.fault(format!("{}{line}: {}", excerpt(path), fault.cause), fault.remedy)
            },
            Some,
        )
    }
}
