//! Finds the table in a sheet, and holds its reader to one rule: each filled cell is used, or is
//! plainly no data, or stops the reading.

use super::numbers::is_number;
use super::range::{Range, column_letter};
use super::workbook::DATE;
use super::{Cell, Sheet};
use crate::authoring::TextReader;
use crate::input::text::{FileFault, excerpt, normalized_name};

/// More than any table needs. It bounds the work on a wrong file.
const MOST_CELLS: usize = 200_000;
pub(crate) const TOTALS: &[&str] = &["total", "totals", "sum", "summe", "length", "合计", "总计"];
pub(crate) const IDS: &[&str] = &["id", "code", "symbol id", "编号"];
pub(crate) const POSITIONS: &[&str] =
    &["#", "no", "no.", "pos", "position", "stop", "index", "line", "序号"];
pub(crate) const SHARES: &[&str] = &["%", "percent", "chance", "probability", "share", "概率"];
const REMARKS: &[&str] = &[
    "note",
    "notes",
    "remark",
    "remarks",
    "comment",
    "comments",
    "description",
    "rtp",
    "sd",
    "hit",
    "hit rate",
    "备注",
];

/// A cell of a table, which may be empty.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub text: &'a str,
    pub(super) row: usize,
    pub(super) column: usize,
    pub(super) is_stored_number: bool,
}

/// Rows of equal length, none of which is empty.
#[derive(Clone)]
pub(crate) struct Table<'a> {
    pub rows: Vec<Vec<Entry<'a>>>,
    /// The short rows above it.
    pub titles: Vec<Vec<Entry<'a>>>,
}

/// The index of the name in a cell, where case and spacing may differ as long as one name fits.
pub(crate) fn index_of(names: &[&str], text: &str) -> Option<usize> {
    names.iter().position(|&name| name == text).or_else(|| {
        let wanted = normalized_name(text);
        let mut fitting = (0..names.len()).filter(|&index| normalized_name(names[index]) == wanted);
        fitting.next().filter(|_| fitting.next().is_none())
    })
}

impl Entry<'_> {
    pub fn is_blank(self) -> bool {
        ["", "-", "–", "—"].contains(&self.text)
    }

    pub fn is_percentage(self) -> bool {
        self.text.ends_with(['%', '％'])
    }

    pub fn is_one_of(self, words: &[&str]) -> bool {
        words.contains(&normalized_name(self.text).trim_end_matches([':', '：']))
    }

    /// The number in a heading such as `Reel 2`.
    pub fn number_within(self) -> Option<usize> {
        self.text.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
    }

    /// Such as ``cell B3 (`12`)``.
    pub fn shown(self) -> String {
        format!("cell {}{} (`{}`)", column_letter(self.column), self.row + 1, excerpt(self.text))
    }

    pub fn fault(self, cause: &str, remedy: impl Into<String>) -> FileFault {
        let remedy = match self.text {
            DATE => {
                "format the cell as text and type it again, since Excel takes 8-9 for a date".into()
            }
            _ => remedy.into(),
        };
        FileFault::new(Some(self.row + 1), format!("{} {cause}", self.shown()), remedy)
    }
}

/// Whether these cells run 0, 1, 2 or 1, 2, 3, as positions do.
pub(crate) fn counts_up<'a>(entries: impl IntoIterator<Item = Entry<'a>>) -> bool {
    let numbers: Vec<_> = entries
        .into_iter()
        .filter(|entry| !entry.text.is_empty())
        .map(|entry| entry.text.parse().ok())
        .collect();
    numbers.len() > 1
        && (0..2).any(|first: usize| {
            numbers.iter().zip(first..).all(|(&number, due)| number == Some(due))
        })
}

/// The parts that empty rows and columns set apart. Each turn cuts one way.
fn blocks(mut cells: Vec<&Cell>, row_step: usize, turns: usize) -> Vec<Vec<&Cell>> {
    let Some(turns) = turns.checked_sub(1) else { return vec![cells] };
    let (place, step): (fn(&Cell) -> usize, _) =
        if turns % 2 == 1 { (|cell| cell.row, row_step) } else { (|cell| cell.column, 1) };
    cells.sort_by_key(|cell| place(cell));
    let parts = cells.chunk_by(|one, next| place(next) - place(one) <= step);
    parts.flat_map(|part| blocks(part.to_vec(), row_step, turns)).collect()
}

/// Whether a block is plainly no part of the `main` one: a remark, a side table about something else,
/// or the counts of the gems on its strips.
fn is_apart(block: &[&Cell], main: &[&Cell], gems: &[&str]) -> bool {
    let (ours, theirs) = (Range::around(block), Range::around(main));
    let named = |cells: &[&Cell]| -> Vec<_> {
        cells.iter().filter_map(|cell| index_of(gems, &cell.text)).collect()
    };
    let repeats = |named: &[usize]| (0..named.len()).any(|at| named[..at].contains(&named[at]));
    let overlap = |a: [usize; 2], b: [usize; 2]| a[0] <= b[1] && b[0] <= a[1];
    let numbers = block.iter().filter(|cell| is_number(&cell.text)).count();
    let is_one_column = ours.columns[0] == ours.columns[1];
    match &named(block)[..] {
        [] if !overlap(ours.rows, theirs.rows) => is_one_column && numbers == 0,
        [] => {
            let mut heading = block.iter().filter(|cell| cell.row == ours.rows[0]);
            ours.rows[1] != theirs.rows[1]
                && heading.all(|cell| !cell.text.contains(char::is_numeric))
        }
        gems => {
            ours.rows[0] < ours.rows[1]
                && numbers >= gems.len()
                && !repeats(gems)
                && repeats(&named(main))
        }
    }
}

impl Sheet {
    /// Hands the table to `read`. If that fails where there are several, the remedy lists their ranges.
    pub fn with_table<'a, T>(
        &'a self,
        gems: &[&str],
        reader: &TextReader,
        read: impl FnOnce(Table<'a>) -> Result<T, FileFault>,
    ) -> Result<T, FileFault> {
        let mut blocks = blocks(self.cells.iter().collect(), self.row_step, 4);
        let weight = |block: &&Vec<&Cell>| {
            (block.iter().filter(|cell| index_of(gems, &cell.text).is_some()).count(), block.len())
        };
        let main = blocks.iter().max_by_key(weight).cloned().unwrap_or_default();
        let is_table = |block: &&Vec<&Cell>| {
            block.len() > 3 && block.iter().any(|cell| cell.row != block[0].row)
        };
        let ranges: Vec<_> = blocks
            .iter()
            .filter(is_table)
            .take(8)
            .map(|block| format!("'{}!{}'", self.address, Range::around(block)))
            .collect();
        let is_scattered = blocks.len() * main.len() > 10 * MOST_CELLS;
        for block in blocks.extract_if(.., |block| {
            !is_scattered && !std::ptr::eq(block[0], main[0]) && is_apart(block, &main, gems)
        }) {
            reader.note(format!(
                "{} is no part of the table, and was skipped",
                Range::around(&block)
            ));
        }
        Table::of(blocks.concat(), gems, reader).and_then(read).map_err(|mut fault| {
            if ranges.len() > 1 {
                fault.remedy += &format!(
                    "; or, since the sheet holds several tables, name one of them: {}",
                    ranges.join(" ")
                );
            }
            fault
        })
    }
}

impl<'a> Table<'a> {
    fn of(mut cells: Vec<&'a Cell>, gems: &[&str], reader: &TextReader) -> Result<Self, FileFault> {
        cells.sort_by_key(|cell| (cell.row, cell.column));
        let mut rows: Vec<_> = cells.chunk_by(|one, next| one.row == next.row).collect();
        let entry = |cell: &&'a Cell| Entry {
            text: &cell.text,
            row: cell.row,
            column: cell.column,
            is_stored_number: cell.is_number,
        };
        let widest = rows.iter().max_by_key(|row| row.len()).copied().unwrap_or_default();
        let is_title = |row: &&&[&Cell]| {
            let is_short = (row.len() == 1 && widest.len() > 2)
                || row.last().map(|cell| cell.column) < widest.last().map(|cell| cell.column);
            row.len() <= 2
                && row.len() < widest.len()
                && is_short
                && row.iter().all(|cell| index_of(gems, &cell.text).is_none())
        };
        let titles = rows.iter().take_while(is_title).count();
        let titles: Vec<Vec<_>> =
            rows.drain(..titles).map(|row| row.iter().map(entry).collect()).collect();
        titles.iter().for_each(|title| {
            reader.note(format!("row {} was taken for a title", title[0].row + 1))
        });

        let filled = || rows.iter().copied().flatten();
        if let Some((cell, (cause, remedy))) =
            filled().find_map(|cell| Some((cell, cell.doubt.as_ref()?)))
        {
            return Err(entry(cell).fault(cause, *remedy));
        }
        let mut columns: Vec<_> = filled().map(|cell| cell.column).collect();
        columns.sort();
        columns.dedup();
        if rows.len() * columns.len() > MOST_CELLS {
            return Err(FileFault::new(
                None,
                "the sheet is too large to be one table",
                RANGE_REMEDY,
            ));
        }
        let entries = |cells: &&[&'a Cell]| {
            let at = |&column| match cells.binary_search_by_key(&column, |cell| cell.column) {
                Ok(index) => entry(&cells[index]),
                Err(_) => Entry { text: "", row: cells[0].row, column, is_stored_number: false },
            };
            columns.iter().map(at).collect()
        };
        Ok(Self { rows: rows.iter().map(entries).collect(), titles })
    }

    pub fn columns(&self) -> std::ops::Range<usize> {
        0..self.rows[0].len()
    }

    pub fn heading(&self, column: usize) -> Entry<'a> {
        self.rows[0][column]
    }

    /// A column below its heading.
    pub fn body(&self, column: usize) -> impl Iterator<Item = Entry<'a>> + Clone {
        self.rows[1..].iter().map(move |row| row[column])
    }

    pub fn transposed(&self) -> Self {
        let column = |column| self.rows.iter().map(|row| row[column]).collect();
        Self { rows: self.columns().map(column).collect(), titles: self.titles.clone() }
    }

    /// The table with one row of headings in place of its first `count` rows. Each is the lowest filled cell.
    pub fn headed(mut self, count: usize) -> Self {
        let heading = |column| {
            let lowest = self.rows[..count]
                .iter()
                .map(|row| row[column])
                .rfind(|entry: &Entry<'_>| !entry.text.is_empty());
            lowest.unwrap_or(Entry { text: "", ..self.heading(column) })
        };
        let headings: Vec<_> = self.columns().map(heading).collect();
        self.rows.splice(..count, [headings]);
        self
    }

    /// Drops each row that starts with a word such as "total".
    pub fn without_totals(mut self, gems: &[&str], reader: &TextReader) -> Self {
        let label = |row: &[Entry<'a>]| row.iter().copied().find(|entry| !entry.text.is_empty());
        let is_total =
            |label: Entry<'_>| label.is_one_of(TOTALS) && index_of(gems, label.text).is_none();
        for row in self.rows.extract_if(1.., |row| label(row).is_some_and(is_total)) {
            reader.note(format!(
                "{} was taken for a total, and skipped",
                label(&row).unwrap_or(row[0]).shown()
            ));
        }
        self
    }

    /// Whether a column holds only words, or only positions, or has a heading such as "total".
    pub fn is_no_data(&self, column: usize) -> bool {
        [TOTALS, IDS, POSITIONS, REMARKS].iter().any(|words| self.heading(column).is_one_of(words))
            || !self.body(column).any(|entry| is_number(entry.text))
            || (column == 0 && counts_up(self.body(column)))
    }

    /// Stops at any column that is neither `used` nor plainly no data. `is_other` knows more of the latter.
    pub fn require_accounted(
        &self,
        used: &[usize],
        is_other: impl Fn(usize) -> bool,
        what: &str,
        reader: &TextReader,
    ) -> Result<(), FileFault> {
        for column in self.columns().filter(|column| !used.contains(column)) {
            let first =
                self.rows.iter().map(|row| row[column]).find(|entry| !entry.text.is_empty());
            let Some(first) =
                first.filter(|_| !counts_up(self.body(column)) || !self.is_no_data(column))
            else {
                continue;
            };
            if !self.is_no_data(column) && !is_other(column) {
                return Err(first.fault(
                    &format!("starts numbers that are not {what}"),
                    format!("mend their heading, or {RANGE_REMEDY}"),
                ));
            }
            reader.note(format!(
                "{} starts cells that are not {what}, and they were skipped",
                first.shown()
            ));
        }
        Ok(())
    }

    /// Puts columns in the order of their reels, if headings such as `reel 2` number them.
    pub fn sort_by_reel(&self, columns: &mut [usize]) -> Result<(), FileFault> {
        let reel = |column: &usize| {
            self.heading(*column)
                .text
                .rsplit(|c: char| !c.is_ascii_digit())
                .find_map(|digits| digits.parse::<usize>().ok())
        };
        if columns.iter().all(|column| reel(column).is_some()) {
            columns.sort_by_key(reel);
            let is_shared =
                |pair: &&[usize]| self.heading(pair[0]).text == self.heading(pair[1]).text;
            if let Some(pair) = columns.windows(2).find(is_shared) {
                return Err(self.heading(pair[1]).fault(
                    "heads a reel that the table has already",
                    "give each reel its own number",
                ));
            }
        }
        Ok(())
    }
}

const RANGE_REMEDY: &str = "end the path with just the table's cells, as in !B3:F36";
