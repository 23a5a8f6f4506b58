//! The tables that break a simulation's return down.

use super::columns::{Column, Section};
use crate::game::board::Shape;
use crate::math::level::{Bucket, LevelFigures, Part, Quantile};
use crate::report::format::{one_in, percent};
use crate::report::table::Table;

/// Sizes and depths from this many above the least are shown as one row.
const DETAILED_ROWS: usize = 10;

pub(super) fn tables(columns: &[Column<'_>]) -> Vec<Table> {
    let mut of_paid_spin =
        [by_gem(columns), by_size(columns), by_shape(columns), by_depth(columns)];
    if columns.iter().any(|column| column.figures.feature.is_some()) {
        of_paid_spin.iter_mut().for_each(|table| table.header[0].insert_str(0, "Paid spin's "));
    }
    let of_rounds = [
        quantiles("Pay at quantile", columns, |level| Some(&level.quantiles)),
        buckets("Rounds by win", columns, |level| Some(&level.buckets)),
    ];
    of_rounds.into_iter().chain(of_paid_spin).collect()
}

pub(super) fn quantiles(
    title: &str,
    columns: &[Column<'_>],
    of: fn(&LevelFigures) -> Option<&[Quantile]>,
) -> Table {
    let mut section = Section::new(title, columns);
    let longest =
        columns.iter().filter_map(|column| of(column.figures)).max_by_key(|list| list.len());
    for (index, quantile) in longest.into_iter().flatten().enumerate() {
        let label = format!("{}%", (quantile.quantile * 1e6).round() / 1e4);
        section.row_where(label, |column| Some(of(column.figures)?.get(index)?.pay.to_string()));
    }
    section.table
}

pub(crate) fn bucket_label(bucket: &Bucket) -> String {
    match (bucket.from.0, bucket.below) {
        (0, _) => "nothing".into(),
        (1, Some(below)) => format!("under {below}"),
        (_, Some(below)) => format!("{} to under {below}", bucket.from),
        (_, None) => format!("{} or more", bucket.from),
    }
}

pub(super) fn buckets(
    title: &str,
    columns: &[Column<'_>],
    of: fn(&LevelFigures) -> Option<&[Part<Bucket>]>,
) -> Table {
    let mut section = Section::new(title, columns);
    for (index, bucket) in columns[0].figures.buckets.iter().enumerate() {
        section.row_where(bucket_label(&bucket.of), |column| {
            let buckets = of(column.figures)?;
            let (count, all) =
                (buckets[index].count, buckets.iter().map(|part| part.count).sum::<u64>());
            (count > 0).then(|| one_in(count as f64 / all as f64))
        });
    }
    section.table
}

fn by_gem(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("RTP by gem", columns);
    for index in 0..crate::input::limits::MAX_GEM_KINDS {
        section.row_where(format!("gem {}", index + 1), |column| {
            let (gem, kind) = column.level.paying_gems().find(|(gem, _)| gem.index() == index)?;
            Some(format!(
                "{} {:>6}",
                kind.name(),
                percent(column.figures.rtp_of(|group| group.gem == gem))
            ))
        });
    }
    section.row_where("multiplier gems", |Column { figures, .. }| {
        (figures.multiplier_gems_rtp > 0.0).then(|| percent(figures.multiplier_gems_rtp))
    });
    section.table
}

fn by_size(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("RTP by group size", columns);
    let least = columns
        .iter()
        .flat_map(|column| column.level.paying_gems().map(|(_, kind)| kind.least_size()));
    let (first, last) =
        (least.clone().min().unwrap_or(0), least.max().unwrap_or(0) + DETAILED_ROWS);
    for size in first..=last {
        section.row_where(
            if size == last { format!("{size} or more") } else { size.to_string() },
            |Column { figures, .. }| {
                let seen = figures.groups.iter().any(|part| part.of.size.min(last) == size);
                seen.then(|| percent(figures.rtp_of(|group| group.size.min(last) == size)))
            },
        );
    }
    section.table
}

fn by_shape(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("RTP by shape", columns);
    let lines = (2..=crate::input::limits::MAX_SIDE_CELLS).map(|size| (Shape::Line, Some(size)));
    for (shape, size) in lines.chain(Shape::ALL[1..].iter().map(|&shape| (shape, None))) {
        section.row_where(
            size.map_or(shape.name().into(), |size| shape.describe(size)),
            |column| {
                let parts = column.figures.shapes.iter();
                let parts = parts.filter(|part| {
                    part.of.shape == shape && size.is_none_or(|size| size == part.of.size)
                });
                parts.map(|part| part.rtp).reduce(|a, b| a + b).map(percent)
            },
        );
    }
    section.table
}

fn by_depth(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("RTP by cascade depth", columns);
    for depth in 1..=DETAILED_ROWS {
        let later = if depth == DETAILED_ROWS { " and later" } else { "" };
        section.row_where(format!("paying step {depth}{later}"), |column| {
            let parts = column
                .figures
                .depths
                .iter()
                .filter(|part| part.of.depth.min(DETAILED_ROWS) == depth);
            parts.map(|part| part.rtp).reduce(|a, b| a + b).map(percent)
        });
    }
    section.table
}
