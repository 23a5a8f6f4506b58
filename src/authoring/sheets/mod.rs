//! The cells of a sheet, however a spreadsheet saved it: as CSV in any dialect, or in a workbook.

pub(super) mod strips;
pub(crate) mod workbook;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use self::workbook::{FilledCell, is_workbook};
use super::TextReader;
use crate::authoring::decimal::Decimal;
use crate::input::limits::MAX_WORKBOOK_BYTES;
use crate::input::text::{FileFault, PATH_REMEDY, as_pasted};

/// The rows of a sheet that are not blank.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Sheet {
    pub rows: Vec<Row>,
    /// The decimal mark that is usual in this dialect.
    usual_mark: char,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Row {
    /// From 1.
    pub line: usize,
    /// Trimmed, and without the empty ones at the row's end.
    pub cells: Vec<String>,
}

/// The bytes of a CSV file or a workbook.
#[derive(Debug, Clone)]
pub(crate) struct SheetFile {
    pub bytes: Vec<u8>,
    /// The workbook's sheet, if the path ended in `#NAME`.
    pub sheet: Option<String>,
}

/// The strips in a sheet that a rules file in `folder` names.
pub(super) fn strips_in_folder(
    folder: &Path,
    path: &str,
    gems: &[&str],
    reader: &TextReader,
) -> Result<Vec<Vec<u8>>, FileFault> {
    let unreadable = |cause: String| {
        FileFault::new(None, cause, "give the sheet's path, relative to the rules file")
    };
    if path.contains(char::is_control) {
        let cause = "a backslash in the path was read as an escape";
        return Err(FileFault::new(None, cause, PATH_REMEDY));
    }
    // A rules file that was written on Windows should work everywhere.
    let path = folder.join(path.replace('\\', "/"));
    // Opening a pipe or a device could wait for ever.
    if SheetFile::locate(&path).0.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(unreadable("this is not a file".into()));
    }
    let file = SheetFile::open(&path).map_err(|error| unreadable(error.to_string()))?;
    strips::read_strips(&file.read(reader)?, gems, reader)
}

impl SheetFile {
    #[cfg(any(test, fuzzing))]
    pub fn of(bytes: &[u8]) -> Self {
        Self { bytes: bytes.into(), sheet: None }
    }

    /// Splits `book.xlsx#Pays` into the file and the sheet, unless a file has that whole name.
    pub fn locate(path: &Path) -> (PathBuf, Option<String>) {
        let text = path.to_str().filter(|_| !path.exists()).unwrap_or_default();
        let mut splits =
            text.match_indices('#').map(|(at, _)| (Path::new(&text[..at]), &text[at + 1..]));
        let split = splits.find(|(file, _)| file.is_file());
        split.map_or((path.into(), None), |(file, sheet)| (file.into(), Some(sheet.into())))
    }

    /// Reads one byte past the limit, so that a longer file is refused at once.
    pub fn open(path: &Path) -> io::Result<Self> {
        let ((path, sheet), mut bytes) = (Self::locate(path), Vec::new());
        File::open(path)?.take(MAX_WORKBOOK_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Self { bytes, sheet })
    }

    /// The ways to read the file: one for a workbook, and for CSV one for each delimiter.
    pub fn readings(&self, reader: &TextReader) -> Result<Vec<Sheet>, FileFault> {
        if is_workbook(&self.bytes) {
            let cells = workbook::cells(&self.bytes, self.sheet.as_deref(), reader)?;
            return Ok(vec![Sheet::of_cells(cells)]);
        }
        if self.sheet.is_some() {
            return Err(FileFault::new(
                None,
                "only a workbook has named sheets",
                "leave out the # and the name",
            ));
        }
        let text = reader.text(&self.bytes)?;
        // Only a file that is typed by hand has full-width commas, and it has no quoted cells.
        let text = if text.contains(',') { text } else { text.replace('，', ",") };
        b",;\t".iter().map(|&delimiter| Sheet::split(&text, delimiter)).collect()
    }

    /// The reading with the most cells. Decimal commas make cells too, so a reading is passed over if
    /// it leaves semicolons or tabs in most rows.
    pub fn read(&self, reader: &TextReader) -> Result<Sheet, FileFault> {
        let fitness = |sheet: &Sheet| {
            let cells = || sheet.rows.iter().flat_map(|row| &row.cells);
            let has_other_delimiters =
                cells().filter(|cell| cell.contains([';', '\t'])).count() * 2 > sheet.rows.len();
            (!has_other_delimiters, cells().count())
        };
        let best = self.readings(reader)?.into_iter().max_by_key(fitness);
        best.filter(|sheet| !sheet.rows.is_empty()).ok_or_else(|| {
            FileFault::new(
                None,
                "the sheet is empty",
                "check that this is the right file and sheet",
            )
        })
    }
}

impl Row {
    /// The cell in a column, which is empty beyond the row's end.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

impl Sheet {
    fn of_cells(mut cells: Vec<FilledCell>) -> Self {
        cells.sort_by_key(|cell| (cell.row, cell.column));
        let rows = cells.chunk_by(|one, next| one.row == next.row).map(|cells| {
            let mut row = Row { line: cells[0].row + 1, cells: Vec::new() };
            for cell in cells {
                row.cells.resize(cell.column, String::new());
                row.cells.push(cell.text.clone());
            }
            row
        });
        Self { rows: rows.collect(), usual_mark: '.' }
    }

    fn split(text: &str, delimiter: u8) -> Result<Self, FileFault> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        let mut rows = Vec::new();
        for record in builder.from_reader(text.as_bytes()).into_records() {
            let record = record.map_err(|error| {
                FileFault::new(None, error.to_string(), "save the sheet as CSV again")
            })?;
            let mut cells: Vec<_> =
                record.iter().map(|cell| cell.trim().trim_matches('"').to_owned()).collect();
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            // Excel takes a first line such as `sep=;` as an instruction, and not as a row.
            let is_instruction =
                rows.is_empty() && cells.len() == 1 && cells[0].starts_with("sep=");
            if let Some(position) =
                record.position().filter(|_| !cells.is_empty() && !is_instruction)
            {
                // The reader's position is before any empty lines that it passed over.
                let passed = text[position.byte() as usize..].bytes().take_while(|&b| b == b'\n');
                rows.push(Row { line: position.line() as usize + passed.count(), cells });
            }
        }
        Ok(Self { rows, usual_mark: if delimiter == b';' { ',' } else { '.' } })
    }

    pub fn width(&self) -> usize {
        self.rows.iter().map(|row| row.cells.len()).max().unwrap_or(0)
    }

    /// How these cells of the sheet write their numbers.
    pub fn number_format<'a>(&self, mut numbers: impl Iterator<Item = &'a str>) -> NumberFormat {
        let shown = numbers.find_map(|number| {
            let at = number.rfind(['.', ','])?;
            let (whole, rest) = (&number[..at], &number[at + 1..]);
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            let may_be_thousands = digits == 3
                && !rest.ends_with('%')
                && !whole.starts_with('0')
                && (1..=3).contains(&whole.len());
            number[at..].chars().next().filter(|_| digits > 0 && !may_be_thousands)
        });
        NumberFormat { mark: shown.unwrap_or(self.usual_mark), is_certain: shown.is_some() }
    }
}

/// The decimal mark of a sheet's numbers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NumberFormat {
    pub mark: char,
    /// Whether some number showed the mark. Only then can the other mark be taken to part thousands.
    is_certain: bool,
}

impl NumberFormat {
    pub fn read(self, cell: &str) -> Option<Decimal> {
        let (cell, other_mark) = (as_pasted(cell), if self.mark == ',' { '.' } else { ',' });
        let (whole, fraction) = cell.split_once(self.mark).unwrap_or((&cell, "0"));
        let is_separator =
            |c: char| (c == other_mark && self.is_certain) || c == '\'' || c.is_whitespace();
        let mut groups = whole.split(is_separator);
        let first = groups.next()?;
        let thousands: Vec<_> = groups.collect();
        if !thousands.is_empty()
            && (!(1..=3).contains(&first.len()) || thousands.iter().any(|group| group.len() != 3))
        {
            return None;
        }
        let whole = format!("{first}{}", thousands.concat());
        if cell.contains(self.mark) { format!("{whole}.{fraction}") } else { whole }
            .parse()
            .ok()
            .filter(|_| !first.contains(other_mark))
    }
}

/// Whether a row or column with this title adds the others up.
pub(crate) fn is_total(title: &str) -> bool {
    const TITLES: [&str; 9] =
        ["total", "totals", "sum", "summe", "average", "mean", "合计", "总计", "平均"];
    TITLES.contains(&title.to_lowercase().trim_end_matches([':', '：']))
}

/// Whether these cells run 0, 1, 2 or 1, 2, 3, as row numbers do.
pub(crate) fn counts_up<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    (0..2).any(|first: usize| {
        cells.clone().zip(first..).all(|(cell, number)| cell.parse() == Ok(number))
    })
}

/// Puts columns in the order of their reels, if headings such as `reel 2` number each reel once.
pub(crate) fn sort_by_reel<'a>(
    columns: &mut [usize],
    heading: impl Fn(usize) -> &'a str,
    reader: &TextReader,
) {
    let reel = |column: &usize| {
        let mut numbers = heading(*column).split(|c: char| !c.is_ascii_digit());
        numbers.find_map(|digits| digits.parse::<usize>().ok())
    };
    let mut reels: Vec<_> = columns.iter().filter_map(reel).collect();
    if reels.len() < columns.len() || reels.is_sorted() {
        return;
    }
    reels.sort();
    if reels[0] <= 1 && reels.windows(2).all(|pair| pair[1] - pair[0] == 1) {
        columns.sort_by_key(reel);
        reader.note("the reels are not in order, and were sorted by the numbers in their headings");
    }
}

/// A column's name in a spreadsheet: A, B, and after Z, AA.
pub(crate) fn column_letter(column: usize) -> String {
    let before = (column / 26).checked_sub(1).map(column_letter).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(text: &str) -> Vec<Option<String>> {
        let sheet = SheetFile::of(text.as_bytes()).read(&TextReader::default()).unwrap();
        let cells = || sheet.rows.iter().flat_map(|row| &row.cells).map(String::as_str);
        let format = sheet.number_format(cells());
        cells().map(|cell| format.read(cell).map(|number| number.to_string())).collect()
    }

    #[test]
    fn numbers_are_read_by_the_mark_that_the_sheet_shows() {
        let expected = ["0.5", "1000", "1234.25"].map(|number| Some(number.to_owned()));
        for text in [
            "0.5,\"1,000\",\"1,234.25\"",
            "0,5;1.000;1.234,25",
            "0,5\t1 000\t1\u{a0}234,25",
            "０.５，1E+03，1'234.25",
        ] {
            assert_eq!(numbers(text), expected, "{text}");
        }
    }

    #[test]
    fn a_backslash_that_became_an_escape_is_named() {
        let fault = strips_in_folder(Path::new(""), "data\reels.csv", &[], &TextReader::default())
            .unwrap_err();
        assert_eq!(fault.remedy, PATH_REMEDY);
    }

    #[test]
    fn a_mark_that_may_part_thousands_or_decimals_is_not_guessed() {
        assert_eq!(numbers("\"1,000\",2"), [None, Some("2".into())]);
        assert_eq!(numbers("1.000;2"), [None, Some("2".into())]);
    }
}
