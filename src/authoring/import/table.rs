//! A sheet as a table with one row for each gem, whichever way round it was typed.

use crate::authoring::TextReader;
use crate::authoring::sheets::workbook::DATE;
use crate::authoring::sheets::{Sheet, column_letter, counts_up, is_total};
use crate::input::text::{FileFault, excerpt};

/// A cell with its place in the sheet.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry<'a> {
    pub text: &'a str,
    line: usize,
    column: usize,
}

/// Rows of equal length.
pub(super) struct Table<'a>(pub Vec<Vec<Entry<'a>>>);

impl Entry<'_> {
    pub fn is_blank(self) -> bool {
        ["", "-", "–", "—"].contains(&self.text)
    }

    /// The cell as a spreadsheet names it, such as `B3`.
    pub fn place(self) -> String {
        format!("{}{}", column_letter(self.column), self.line)
    }

    pub fn fault(self, cause: &str, remedy: impl Into<String>) -> FileFault {
        let remedy = match self.text {
            DATE => {
                "format the cell as text and type it again, since Excel takes 8-9 for a date".into()
            }
            _ => remedy.into(),
        };
        FileFault::new(
            Some(self.line),
            format!("cell {} (`{}`) {cause}", self.place(), excerpt(self.text)),
            remedy,
        )
    }
}

pub(super) fn names_come_last() -> FileFault {
    let remedy = "move them to the first column, or to the first row";
    FileFault::new(None, "the gems' names come after their numbers", remedy)
}

/// More than any table of pays or weights needs. It bounds the work on a wrong file.
const MOST_CELLS: usize = 100_000;

impl<'a> Table<'a> {
    /// The sheet without its empty columns, and without the titles and footnotes that stand alone in a row.
    pub fn of(sheet: &'a Sheet, reader: &TextReader) -> Result<Self, FileFault> {
        if sheet.rows.len() * sheet.width() > MOST_CELLS {
            return Err(FileFault::new(
                None,
                "the sheet is too large to be one table",
                "copy the table to a sheet of its own",
            ));
        }
        let is_alone = |index: &usize| {
            sheet.rows[*index].cells.iter().filter(|cell| !cell.is_empty()).count() == 1
        };
        let first = (0..sheet.rows.len()).find(|index| !is_alone(index)).unwrap_or(0);
        let (titles, rows) = sheet.rows.split_at(first);
        for title in titles {
            reader.note(format!("line {} was taken for a title", title.line));
        }
        let is_used = |&column: &usize| rows.iter().any(|row| !row.cell(column).is_empty());
        let columns: Vec<_> = (0..sheet.width()).filter(is_used).collect();
        let entries = rows.iter().map(|row| {
            columns
                .iter()
                .map(|&column| Entry { text: row.cell(column), line: row.line, column })
                .collect()
        });
        Ok(Self(entries.collect()))
    }

    pub fn width(&self) -> usize {
        self.0[0].len()
    }

    pub fn column(&self, index: usize) -> impl Iterator<Item = Entry<'a>> + Clone {
        self.0.iter().map(move |row| row[index])
    }

    pub fn transposed(&self) -> Self {
        Self((0..self.width()).map(|index| self.column(index).collect()).collect())
    }

    /// Whether a column only numbers the rows below its heading.
    pub fn numbers_the_rows(&self, index: usize) -> bool {
        let cells =
            self.column(index).skip(1).map(|entry| entry.text).filter(|text| !text.is_empty());
        self.0.len() > 2 && counts_up(cells)
    }

    /// The rows from `first` on that are of a gem, which is named in column `label`.
    pub fn gem_rows(&self, first: usize, label: usize, reader: &TextReader) -> Vec<&[Entry<'a>]> {
        let is_of_a_gem = |row: &&Vec<Entry<'_>>| {
            let total = row[..=label].iter().find(|entry| is_total(entry.text));
            total.inspect(|total| {
                reader.note(format!(
                    "`{}` at {} was taken for a total, and skipped",
                    total.text,
                    total.place()
                ))
            });
            total.is_none()
        };
        self.0[first..].iter().filter(is_of_a_gem).map(Vec::as_slice).collect()
    }
}
