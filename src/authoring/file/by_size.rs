//! Tables by size, such as `{ 8 = 0.25, 10 = 0.75 }` or `{ "8-9" = 0.25, "10+" = 0.75 }`.

use super::node::Node;
use crate::authoring::sizes::SizeBand;
use crate::input::limits::MAX_LIST_ENTRIES;

/// Spells a table out as a list from size `first`. Sizes below its first key get 0.
pub(super) fn listed(
    table: &Node<'_>,
    first: usize,
    example: &str,
    read: impl Fn(&Node<'_>) -> Option<u64>,
) -> Option<Vec<u64>> {
    let mut bands = Vec::new();
    for (key, node) in table.entries(example)? {
        let Some(band) = SizeBand::parse(key).filter(|band| band.least <= MAX_LIST_ENTRIES) else {
            let remedy = format!("write the least size for each entry, up to 256: {example}");
            return node.fault("this key is not a size", remedy);
        };
        bands.push((band, read(&node)?));
    }
    bands.sort_by_key(|(band, _)| band.least);
    if bands.is_empty() {
        return table.fault("the table is empty", format!("write at least one entry: {example}"));
    }
    let sizes: Vec<_> = bands.iter().map(|&(band, _)| band).collect();
    if let Err((cause, remedy)) = SizeBand::check_sequence(&sizes) {
        return table.fault(cause, remedy);
    }
    let value_for =
        |size| bands.iter().rfind(|(band, _)| band.least <= size).map_or(0, |band| band.1);
    Some((first..=first.max(sizes[sizes.len() - 1].least)).map(value_for).collect())
}
