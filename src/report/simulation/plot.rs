//! A bar chart in text of the RTP by size of win, which shows at a glance how volatile a game is.

use super::columns::{Column, Section};
use super::details::bucket_label;
use crate::report::table::Table;

/// A bar's last character, by eighths.
const PARTIAL_BLOCKS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// A bar of this share of `width` characters, padded to that width.
fn bar(share: f64, width: usize) -> String {
    let eighths = (share * (8 * width) as f64).round() as usize;
    format!("{:<width$}", "█".repeat(eighths / 8) + PARTIAL_BLOCKS[eighths % 8])
}

pub(super) fn rtp_by_win(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("RTP by size of win", columns);
    let all = columns.iter().flat_map(|column| &column.figures.buckets);
    let largest = all.map(|bucket| bucket.rtp).fold(0.0, f64::max);
    let width = if columns.len() == 1 { 24 } else { 14 };
    for (index, bucket) in columns[0].figures.buckets.iter().enumerate() {
        section.row_where(bucket_label(&bucket.of), |column| {
            let rtp = column.figures.buckets[index].rtp;
            (rtp > 0.0).then(|| format!("{} {:>5.1}%", bar(rtp / largest, width), 100.0 * rtp))
        });
    }
    section.table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_is_drawn_to_the_nearest_eighth() {
        assert_eq!([bar(1.0, 3), bar(0.5, 3), bar(0.0, 3)], ["███", "█▌ ", "   "]);
    }
}
