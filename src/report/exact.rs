//! Tables of exact odds.

use super::format::one_in;
use super::game::listed_sizes;
use super::table::Table;
use crate::game::board::Gem;
use crate::game::rules::Level;
use crate::math::exact::FirstDrop;

/// A table with a row for each size of the pay table, and a column for each paying gem.
pub(super) fn by_size(
    title: &str,
    level: &Level,
    cell: impl Fn(Gem, usize, bool) -> String,
) -> Table {
    let mut table = Table::new(title, level.paying_gems().map(|(_, kind)| kind.name()));
    for (size, label) in listed_sizes(level) {
        table
            .row(&label, level.paying_gems().map(|(gem, _)| cell(gem, size, label.ends_with('+'))));
    }
    table
}

pub(crate) fn exact_table(level: &Level, drop: &FirstDrop) -> Table {
    by_size("group size", level, |gem, size, and_larger| {
        one_in(drop.expected(gem, size, and_larger))
    })
}
