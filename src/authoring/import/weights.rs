//! A sheet of weights: one for each gem, or one for each gem on each reel.

use super::table::{Table, names_come_last};
use crate::authoring::TextReader;
use crate::authoring::decimal::Decimal;
use crate::authoring::sheets::{Sheet, counts_up, is_total, sort_by_reel};
use crate::input::text::{FileFault, excerpt, normalized_name};

/// Each gem's name, with one weight or one for each reel.
pub(crate) type WeightSheet = Vec<(String, Vec<Decimal>)>;

/// Columns with these headings only describe the weights.
const DESCRIPTIONS: [&str; 10] =
    ["%", "percent", "chance", "probability", "share", "rtp", "no", "no.", "id", "概率"];

/// `known` has the names of the gems that the game has so far, by which the sheet's layout is found.
pub(crate) fn read_weights(
    sheet: &Sheet,
    known: &[&str],
    columns: usize,
    reader: &TextReader,
) -> Result<WeightSheet, FileFault> {
    let is_known =
        |text: &str| known.iter().any(|name| normalized_name(name) == normalized_name(text));
    let typed = Table::of(sheet, reader)?;
    let labels = |table: &Table<'_>| {
        let named = |index| table.column(index).filter(|entry| is_known(entry.text)).count();
        (0..table.width())
            .filter(|&index| index < 3 || index + 1 == table.width())
            .rev()
            .map(|index| (named(index), index))
            .max_by_key(|&(named, _)| named)
    };
    let layouts =
        [typed.transposed(), typed].into_iter().filter_map(|table| Some((labels(&table)?, table)));
    let best = layouts.max_by_key(|&((named, _), _)| named).filter(|&((named, _), _)| named > 0);
    let Some(((_, label), table)) = best else {
        let remedy = format!("list the gems by name, each with its weight: {}", known.join(", "));
        return Err(FileFault::new(None, "no row or column names the game's gems", remedy));
    };

    let top = &table.0[0][label + 1..];
    if top.is_empty() && label > 0 {
        return Err(names_come_last());
    }
    let is_a_word = |text: &str| text.parse::<f64>().is_err() && text.contains(char::is_alphabetic);
    let has_headings = !is_known(table.0[0][label].text)
        && (top.iter().any(|entry| is_a_word(entry.text))
            || (top.len() > 1 && counts_up(top.iter().map(|entry| entry.text))));
    let mut used: Vec<_> = (label + 1..table.width()).collect();
    let is_left_out = |index: &mut usize| {
        let heading = table.0[0][*index].text;
        let is_words = table.column(*index).all(|entry| entry.is_blank() || is_a_word(entry.text));
        has_headings
            && (is_words || is_total(heading) || DESCRIPTIONS.contains(&&*normalized_name(heading)))
    };
    let mut left_out: Vec<_> = used.extract_if(.., is_left_out).collect();
    // Chances serve as weights where there are no others.
    if used.is_empty() && left_out.len() == 1 {
        used.append(&mut left_out);
    }
    for heading in left_out.into_iter().map(|index| table.0[0][index]) {
        reader.note(format!(
            "`{}` at {} is no reel, and was skipped",
            excerpt(heading.text),
            heading.place()
        ));
    }
    if used.len() != 1 && used.len() != columns {
        let remedy = format!("give each gem one weight, or one for each of the {columns} columns");
        return Err(FileFault::new(None, format!("each gem has {} numbers", used.len()), remedy));
    }
    if has_headings {
        sort_by_reel(&mut used, |index| table.0[0][index].text, reader);
    }

    let rows = table.gem_rows(has_headings.into(), label, reader);
    let cells = || rows.iter().flat_map(|row| used.iter().map(|&index| row[index]));
    let bare = |text: &'_ str| text.trim_end_matches(['%', '％']).trim_end().to_owned();
    let has_sign = |text: &str| bare(text) != text;
    if let Some(plain) = cells()
        .find(|entry| !has_sign(entry.text) && entry.text != "0")
        .filter(|_| cells().any(|entry| has_sign(entry.text)))
    {
        return Err(
            plain.fault("has no percent sign, and other weights have", "format them all alike")
        );
    }
    let format = sheet.number_format(cells().map(|entry| entry.text));
    let remedy =
        format!("write a weight such as 12{}5 or 0, with no mark between thousands", format.mark);
    let gem = |row: &&[_]| {
        let row: &[super::table::Entry<'_>] = row;
        let weight = |&index: &usize| {
            format
                .read(&bare(row[index].text))
                .ok_or_else(|| row[index].fault("is not a weight", &remedy))
        };
        Ok((row[label].text.to_owned(), used.iter().map(weight).collect::<Result<_, _>>()?))
    };
    rows.iter().map(gem).collect()
}
