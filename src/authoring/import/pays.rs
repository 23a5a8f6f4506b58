//! A sheet of pays: gems down and sizes across, or the other way round.

use super::table::{Entry, Table, names_come_last};
use crate::authoring::TextReader;
use crate::authoring::decimal::Decimal;
use crate::authoring::sheets::workbook::DATE;
use crate::authoring::sheets::{NumberFormat, Sheet};
use crate::authoring::sizes::SizeBand;
use crate::input::text::{FileFault, as_pasted, excerpt};

pub(crate) struct PaySheet {
    /// Each gem's name, with the least size for each of its pays. A gem with a role may have none.
    pub gems: Vec<(String, Vec<(usize, Decimal)>)>,
    /// Whether the pays have an `x`, and so are multiples of the stake whatever `pays_per` is.
    pub are_multiples: bool,
}

/// Reads a heading such as `5`, `8-9`, `12+`, `5x` or `3 of a kind`.
fn size_band(heading: &str) -> Option<SizeBand> {
    let heading = as_pasted(heading)
        .to_lowercase()
        .replace(" or more", "+")
        .replace("以上", "+")
        .replace(">=", "≥");
    let words = ["of a kind", "oak", "symbols", "gems", "size", "x", "×", "个", "连"];
    SizeBand::parse(&words.iter().fold(heading, |heading, word| heading.replace(word, "")))
}

/// The columns that are headed by a size, in order of size.
fn size_columns(table: &Table<'_>) -> Vec<(usize, SizeBand)> {
    let mut sizes: Vec<_> = (1..table.width())
        .filter_map(|index| Some((index, size_band(table.0[0][index].text)?)))
        .collect();
    sizes.sort_by_key(|(_, band)| band.least);
    sizes
}

/// How well the first row serves as a heading of sizes. Gems may have numbers for names too.
fn share_of_sizes(table: &Table<'_>) -> usize {
    let dates = table.0[0].iter().filter(|entry| entry.text == DATE).count();
    100 * (size_columns(table).len() + dates) / (table.width() - 1).max(1)
}

/// Whether sizes head every column but the last, which is of words.
fn has_names_last(table: &Table<'_>) -> bool {
    let last = table.width() - 1;
    let is_word = |entry: Entry<'_>| bare(entry.text).contains(char::is_alphabetic);
    last > 0
        && table.0[0][..last].iter().all(|entry| size_band(entry.text).is_some())
        && table.column(last).skip(1).all(is_word)
}

pub(crate) fn read_pays(sheet: &Sheet, reader: &TextReader) -> Result<PaySheet, FileFault> {
    let typed = Table::of(sheet, reader)?;
    if has_names_last(&typed) {
        return Err(names_come_last());
    }
    let transposed = typed.transposed();
    // With a column of row numbers, the transposed table seems to be headed by sizes 1, 2 and 3.
    let is_transposed = share_of_sizes(&transposed) > share_of_sizes(&typed)
        && (size_columns(&typed).is_empty() || !typed.numbers_the_rows(0));
    let table = if is_transposed { transposed } else { typed };
    let (sizes, headings) = (size_columns(&table), &table.0[0]);
    if sizes.is_empty() || table.0.len() < 2 {
        let remedy = "head the columns with sizes, as in: gem, 8-9, 10-11, 12+";
        return Err(FileFault::new(None, "no row or column lists the sizes of groups", remedy));
    }
    let bands: Vec<_> = sizes.iter().map(|&(_, band)| band).collect();

    let is_other = |index: &usize| !sizes.iter().any(|(size, _)| size == index);
    let label = (0..table.width())
        .filter(is_other)
        .find(|&index| !table.numbers_the_rows(index))
        .unwrap_or(0);
    for heading in (0..table.width())
        .filter(is_other)
        .filter(|&index| index != label)
        .map(|index| headings[index])
    {
        // A band that Excel made a date of, or a size with a slip in it, must not lose its pays.
        if heading.text == DATE || heading.text.contains(|c: char| c.is_ascii_digit()) {
            return Err(
                heading.fault("is not a size", "write a size such as 8, 8-9 or 12+, as text")
            );
        }
        reader.note(format!(
            "`{}` at {} is no size, and was skipped",
            excerpt(heading.text),
            heading.place()
        ));
    }
    SizeBand::check_sequence(&bands)
        .map_err(|(cause, remedy)| FileFault::new(None, cause, remedy))?;

    let rows = table.gem_rows(1, label, reader);
    let cells = || rows.iter().flat_map(|row| sizes.iter().map(|&(index, _)| row[index]));
    let format = sheet.number_format(cells().map(|entry| entry.text));
    let gems = rows.iter().map(|row| {
        let pays: Vec<_> = sizes.iter().map(|&(index, band)| (band.least, row[index])).collect();
        if row[label].is_blank() {
            return Err(row[label].fault("names no gem", "name the gem that these pays are for"));
        }
        Ok((row[label].text.to_owned(), gem_pays(&pays, format)?))
    });
    Ok(PaySheet {
        gems: gems.collect::<Result<_, _>>()?,
        are_multiples: cells().any(|entry| bare(entry.text) != entry.text),
    })
}

fn bare(pay: &str) -> &str {
    pay.trim_matches(['x', 'X', '×', 'ｘ']).trim()
}

/// Leaves out the sizes that are too small to pay, and the blank ones after the last pay.
fn gem_pays(
    cells: &[(usize, Entry<'_>)],
    format: NumberFormat,
) -> Result<Vec<(usize, Decimal)>, FileFault> {
    let end = cells.iter().rposition(|(_, entry)| !entry.is_blank()).map_or(0, |last| last + 1);
    let mut pays = Vec::new();
    for &(size, entry) in &cells[..end] {
        if entry.is_blank() {
            if pays.is_empty() {
                continue;
            }
            return Err(entry.fault("is blank between two pays", "give it its pay, which may be 0"));
        }
        let remedy = format!(
            "write a number such as 2{0}5 or 2{0}5x, with no mark between thousands",
            format.mark
        );
        let pay =
            format.read(bare(entry.text)).ok_or_else(|| entry.fault("is not a pay", remedy))?;
        if !(pays.is_empty() && pay.is_zero()) {
            pays.push((size, pay));
        }
    }
    Ok(pays)
}
