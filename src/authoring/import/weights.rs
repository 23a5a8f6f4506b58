//! A table of weights or counts: one for each gem, or one for each gem on each reel.

use super::pays::size_band;
use crate::authoring::TextReader;
use crate::authoring::decimal::Decimal;
use crate::authoring::sheets::numbers::{DecimalMark, is_number};
use crate::authoring::sheets::table::{Entry, SHARES, Table, counts_up, index_of};
use crate::input::text::FileFault;

pub(super) const WEIGHTS: &[&str] = &["weight", "weights", "count", "stops", "权重"];

pub(super) struct GemWeights<'a> {
    pub name: Entry<'a>,
    /// One for all reels, or one for each.
    pub opening: Vec<Decimal>,
    /// The same from any columns that are headed `Refill`.
    pub refill: Vec<Decimal>,
}

/// The table with a row for each gem, and the column of their names. `known` has the gems so far.
fn oriented<'a>(table: Table<'a>, known: &[&str]) -> Result<(Table<'a>, usize), FileFault> {
    let is_known = |entry: Entry<'_>| index_of(known, entry.text).is_some();
    let best = |table: &Table<'_>| {
        let named = |column| table.rows.iter().filter(|row| is_known(row[column])).count();
        table.columns().rev().map(|column| (named(column), column)).max_by_key(|&(named, _)| named)
    };
    let layouts =
        [table.transposed(), table].into_iter().filter_map(|table| Some((best(&table)?, table)));
    let Some(((_, names), table)) =
        layouts.max_by_key(|&((named, _), _)| named).filter(|&((named, _), _)| named > 0)
    else {
        let remedy = format!("list the gems by name, each with its weight: {}", known.join(", "));
        return Err(FileFault::new(None, "no row or column names the game's gems", remedy));
    };
    let is_heading = |row: &&Vec<Entry<'_>>| {
        let others = || table.columns().filter(|&column| column != names).map(|column| row[column]);
        !is_known(row[names])
            && (!others().any(|entry| is_number(entry.text))
                || counts_up(others().filter(|entry| is_number(entry.text)))
                || others().any(|entry| entry.is_one_of(WEIGHTS)))
    };
    let heading_rows = table.rows.iter().take_while(is_heading).count();
    Ok((table.headed(heading_rows), names))
}

pub(super) fn read_weights<'a>(
    table: Table<'a>,
    known: &[&str],
    reels: usize,
    reader: &TextReader,
) -> Result<Vec<GemWeights<'a>>, FileFault> {
    let (table, names) = oriented(table, known)?;
    let mut table = table.without_totals(known, reader);
    // A footnote stands alone in its row. A misspelt gem that does is missed later.
    let is_footnote = |row: &mut Vec<Entry<'_>>| {
        index_of(known, row[names].text).is_none() && !row.iter().any(|entry| is_number(entry.text))
    };
    table.rows.extract_if(1.., is_footnote).for_each(|row| {
        reader.note(format!("{} has no weight, and was skipped", row[names].shown()))
    });

    let heading = |column: usize| table.heading(column).text.to_lowercase();
    let numeric = table.columns().filter(|&column| {
        column != names
            && (!table.is_no_data(column) || table.heading(column).number_within().is_some())
    });
    let (mut refill, numeric): (Vec<_>, Vec<_>) =
        numeric.partition(|&column| heading(column).starts_with("refill"));
    let those = |is_wanted: &dyn Fn(usize) -> bool| -> Vec<_> {
        numeric.iter().copied().filter(|&column| is_wanted(column)).collect()
    };
    let (weights, shares) = (
        those(&|column| table.heading(column).is_one_of(WEIGHTS)),
        those(&|column| table.heading(column).is_one_of(SHARES)),
    );
    // Beside a column of weights, sizes head the pays, unless they could as well number the reels.
    let sizes = those(&|column| size_band(&heading(column)).is_some());
    let are_reels =
        sizes.len() == reels && counts_up(sizes.iter().map(|&column| table.heading(column)));
    let has_pays = !weights.is_empty() && !are_reels;
    let is_other = |column| {
        shares.contains(&column)
            || (sizes.contains(&column) && (has_pays || heading(column).contains("pay")))
    };
    let mut opening = match those(&|column| !is_other(column)) {
        _ if !weights.is_empty() => weights.clone(),
        // Chances serve as weights where there are no others.
        others if others.is_empty() => shares.clone(),
        others => others,
    };
    table.require_accounted(
        &[&opening[..], &refill, &[names]].concat(),
        is_other,
        "weights",
        reader,
    )?;
    if let Some(columns) = [&opening, &refill]
        .into_iter()
        .find(|columns| columns.len() > 1 && columns.len() != reels)
        .or(opening.is_empty().then_some(&opening))
    {
        let remedy = format!("give each gem one weight, or one for each of the {reels} columns");
        return Err(FileFault::new(
            None,
            format!("each gem has {} numbers", columns.len()),
            remedy,
        ));
    }
    table.sort_by_reel(&mut opening)?;
    table.sort_by_reel(&mut refill)?;

    let mark =
        DecimalMark::of(opening.iter().chain(&refill).flat_map(|&column| table.body(column)));
    let read = |columns: &[usize]| {
        columns
            .iter()
            .map(|&column| mark.weights(&table.body(column).collect::<Vec<_>>()))
            .collect::<Result<Vec<_>, _>>()
    };
    let (opening, refill) = (read(&opening)?, read(&refill)?);
    let across = |columns: &[Vec<Decimal>], row: usize| {
        columns.iter().map(|column| column[row].clone()).collect()
    };
    Ok(table
        .body(names)
        .zip(0..)
        .map(|(name, row)| GemWeights {
            name,
            opening: across(&opening, row),
            refill: across(&refill, row),
        })
        .collect())
}
