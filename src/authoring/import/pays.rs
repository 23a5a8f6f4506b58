//! A table of pays: gems against sizes, either way round, or a row for each gem, size and pay.

use super::weights::WEIGHTS;
use crate::authoring::TextReader;
use crate::authoring::sheets::numbers::{DecimalMark, bare, is_number};
use crate::authoring::sheets::table::{Entry, IDS, POSITIONS, SHARES, Table, index_of};
use crate::authoring::sizes::SizeBand;
use crate::game::rules::Pay;
use crate::input::limits::MAX_PAY_HUNDREDTHS;
use crate::input::text::{FileFault, as_pasted};

const NAMES: &[&str] = &["symbol", "symbols", "gem", "gems", "name", "符号", "宝石", "名称"];
const SIZES: &[&str] =
    &["count", "size", "match", "matches", "of a kind", "kind", "n", "个数", "数量"];
const PAYS: &[&str] = &["pay", "pays", "payout", "win", "prize", "award", "value", "赔率"];
const BETS: &[&str] = &["bet", "base bet", "total bet", "stake", "base stake", "底注"];

pub(super) struct GemPays<'a> {
    pub name: Entry<'a>,
    /// What strips may hold in place of the name.
    pub id: Option<&'a str>,
    /// Each pay with its least size, from the first that is above 0.
    pub pays: Vec<(usize, Pay)>,
}

/// Reads a heading such as `5`, `8-9`, `12+`, `5x`, `Count 3` or `3 of a kind`.
pub(super) fn size_band(heading: &str) -> Option<SizeBand> {
    let heading = as_pasted(heading)
        .to_lowercase()
        .replace("or more", "+")
        .replace("以上", "+")
        .replace(">=", "≥");
    let words = [
        "-of-a-kind",
        "-in-a-row",
        "of a kind",
        "in a row",
        "oak",
        "of",
        "count",
        "match",
        "pays",
        "pay",
        "symbols",
        "gems",
        "size",
        "_",
        "x",
        "×",
        "个",
        "连",
    ];
    let heading = words.iter().fold(heading, |heading, word| heading.replace(word, ""));
    SizeBand::parse(heading.trim().trim_end_matches(".0"))
}

/// The credits of one stake, if a row such as `Base bet, 20` stands above the table.
pub(super) fn base_bet(table: &Table<'_>) -> Result<Option<u64>, FileFault> {
    let is_bet = |label: Entry<'_>| {
        BETS.contains(
            &label.text.to_lowercase().split(['(', ':', '：']).next().unwrap_or_default().trim(),
        )
    };
    let Some(title) = table.titles.iter().find(|title| title.len() == 2 && is_bet(title[0])) else {
        return Ok(None);
    };
    let credits = title[1].text.parse().ok().filter(|&credits| credits > 0);
    credits.map(Some).ok_or_else(|| {
        title[1]
            .fault("is not a whole number of credits", "say what the pays are for with --pays-per")
    })
}

/// A table with a row of headings, and the columns that it is read by.
struct Layout<'a> {
    table: Table<'a>,
    names: usize,
    /// With a row for each size: the columns of the size and of the pay.
    long: Option<[usize; 2]>,
    /// Otherwise the columns that a size heads.
    wide: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn of(table: &Table<'a>, heading_rows: usize, known: &[&str]) -> Option<Self> {
        let lowest = table.rows.get(heading_rows).and(table.rows.get(heading_rows - 1))?;
        let headed = table.clone().headed(heading_rows);
        let find = |words| headed.columns().find(|&column| headed.heading(column).is_one_of(words));
        let wide: Vec<_> = headed
            .columns()
            .filter(|&column| size_band(headed.heading(column).text).is_some())
            .collect();
        let long = find(SIZES).zip(find(PAYS)).map(<[_; 2]>::from).filter(|_| wide.is_empty());
        let is_taken = |column: &usize| {
            wide.contains(column) || long.is_some_and(|long| long.contains(column))
        };
        let names =
            headed.columns().filter(|column| !is_taken(column)).rev().max_by_key(|&column| {
                let (heading, body) = (headed.heading(column), headed.body(column));
                let has_words =
                    body.clone().any(|entry| !entry.is_blank() && !is_number(entry.text));
                (
                    body.filter(|entry| index_of(known, entry.text).is_some()).count(),
                    heading.is_one_of(NAMES),
                    has_words,
                    !heading.is_one_of(POSITIONS),
                )
            })?;
        // A second row of headings has no gem's name where a row of pays has one.
        let is_heading =
            heading_rows == 1 || lowest[names].is_blank() || lowest[names].is_one_of(NAMES);
        (is_heading && (long.is_some() || !wide.is_empty())).then_some(Self {
            table: headed,
            names,
            long,
            wide,
        })
    }

    fn used(&self) -> Vec<usize> {
        self.wide
            .iter()
            .copied()
            .chain(self.long.into_iter().flatten())
            .chain([self.names])
            .collect()
    }

    /// The cells that this layout cannot explain.
    fn strays(&self) -> usize {
        let (table, used) = (&self.table, self.used());
        let unused = table.columns().filter(|column| {
            !used.contains(column) && !table.is_no_data(*column) && !self.is_of_weights(*column)
        });
        let pays = self.wide.iter().flat_map(|&column| table.body(column));
        unused.count() * table.rows.len()
            + pays.filter(|entry| !entry.is_blank() && !is_number(entry.text)).count()
    }

    fn is_of_weights(&self, column: usize) -> bool {
        self.table.heading(column).is_one_of(WEIGHTS)
            || self.table.heading(column).is_one_of(SHARES)
    }
}

/// A pay with an `x` is in stakes, and any other in credits, of which a stake has `credits`.
pub(super) fn read_pays<'a>(
    table: &Table<'a>,
    known: &[&str],
    credits: u64,
    reader: &TextReader,
) -> Result<Vec<GemPays<'a>>, FileFault> {
    let layouts =
        [table, &table.transposed()].map(|table| [1, 2].map(|rows| Layout::of(table, rows, known)));
    let mut layout =
        layouts.into_iter().flatten().flatten().min_by_key(Layout::strays).ok_or_else(|| {
            FileFault::new(
                None,
                "no row or column lists the sizes of groups",
                "head the columns with sizes, as in: gem, 8-9, 10-11, 12+",
            )
        })?;
    layout.table = layout.table.without_totals(known, reader);
    let Layout { table, names, long, wide } = &layout;
    table.require_accounted(
        &layout.used(),
        |column| layout.is_of_weights(column),
        "pays for a size",
        reader,
    )?;
    let ids =
        table.columns().find(|column| column != names && table.heading(*column).is_one_of(IDS));

    // For each gem, its first row, and the cells of each size and pay.
    let mut gems: Vec<(&[Entry<'a>], Vec<[Entry<'a>; 2]>)> = Vec::new();
    for row in &table.rows[1..] {
        let name = row[*names];
        let cells = wide
            .iter()
            .map(|&column| [table.heading(column), row[column]])
            .chain(long.map(|columns| columns.map(|column| row[column])));
        match gems.iter_mut().find(|(first, _)| first[*names].text == name.text) {
            _ if name.is_blank() && cells.clone().all(|[_, pay]| pay.is_blank()) => {}
            _ if name.is_blank() => {
                return Err(name.fault("names no gem", "name the gem that these pays are for"));
            }
            _ if name.text == table.heading(*names).text => {
                return Err(name.fault("heads a second table", "keep one"));
            }
            Some((_, earlier)) if long.is_some() => earlier.extend(cells),
            _ => gems.push((row, cells.collect())),
        }
    }
    let mark = DecimalMark::of(gems.iter().flat_map(|(_, cells)| cells).map(|&[_, pay]| pay));
    let gem = |(row, cells): &(&[Entry<'a>], Vec<_>)| {
        Ok(GemPays {
            name: row[*names],
            id: ids.map(|column| row[column].text),
            pays: by_size(cells, mark, credits)?,
        })
    };
    gems.iter().map(gem).collect()
}

/// Leaves out the sizes that are too small to pay, and the blank ones after the last pay.
fn by_size(
    cells: &[[Entry<'_>; 2]],
    mark: DecimalMark,
    credits: u64,
) -> Result<Vec<(usize, Pay)>, FileFault> {
    let band = |size: Entry<'_>| {
        size_band(size.text)
            .ok_or_else(|| size.fault("is not a size", "write a size such as 8, 8-9 or 12+"))
    };
    let mut cells: Vec<_> = cells
        .iter()
        .map(|&[size, pay]| Ok((band(size)?, size, pay)))
        .collect::<Result<_, FileFault>>()?;
    cells.sort_by_key(|(band, ..)| band.least);
    for pair in cells.windows(2) {
        SizeBand::check_sequence(&[pair[0].0, pair[1].0])
            .map_err(|(cause, remedy)| pair[1].1.fault(&format!("means that {cause}"), remedy))?;
    }
    while cells.pop_if(|(.., pay)| pay.is_blank()).is_some() {}
    let mut pays = Vec::new();
    for (band, _, entry) in cells {
        let hundredths = match entry.is_blank() {
            true if pays.is_empty() => continue,
            true => {
                return Err(
                    entry.fault("is blank between two pays", "give it its pay, which may be 0")
                );
            }
            false if entry.is_percentage() => {
                return Err(entry.fault("is a percentage", "write the pay as a plain number"));
            }
            false => mark
                .read(entry, "a pay")?
                .hundredths(if bare(entry.text) == as_pasted(entry.text) { credits } else { 1 }),
        };
        let hundredths =
            hundredths.filter(|&pay| pay <= MAX_PAY_HUNDREDTHS.into()).ok_or_else(|| {
                entry.fault(
                    "is not a whole number of hundredths of the stake, up to a million stakes",
                    "change it, or say with --pays-per how many credits a stake has",
                )
            })?;
        if hundredths > 0 || !pays.is_empty() {
            pays.push((band.least, Pay(hundredths as u64)));
        }
    }
    Ok(pays)
}
