//! The cells of a sheet, however a spreadsheet saved it: as CSV in any dialect, or in a workbook.

pub(crate) mod numbers;
mod range;
pub(super) mod strips;
pub(crate) mod table;
pub(crate) mod workbook;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use self::range::Range;
use self::strips::StripsOf;
use self::workbook::is_workbook;
use super::TextReader;
use crate::input::limits::MAX_WORKBOOK_BYTES;
use crate::input::text::{FileFault, PATH_REMEDY};

/// The bytes of a CSV file or a workbook, and the part of it that is meant.
#[derive(Debug, Clone, Default)]
pub(crate) struct SheetFile {
    pub bytes: Vec<u8>,
    /// The file as the user wrote it, for messages.
    pub path: String,
    /// A worksheet or a defined name.
    pub name: Option<String>,
    pub range: Option<Range>,
}

pub(crate) struct Sheet {
    /// Those that are filled, row by row.
    pub cells: Vec<Cell>,
    /// What stands before the `!` of a range in it.
    address: String,
    /// From one row to the next. It is 2 in a CSV file with doubled line ends.
    row_step: usize,
}

/// Rows and columns count from 0.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cell {
    pub row: usize,
    pub column: usize,
    pub text: String,
    /// Whether a workbook stores it as a number, so that its point is surely a decimal mark.
    is_number: bool,
    /// Why a table cannot use it as it is, and the remedy.
    doubt: Option<(String, &'static str)>,
}

/// The strips in a sheet that a rules file in `folder` names.
pub(super) fn strips_in_folder(
    folder: &Path,
    path: &str,
    gems: &[&str],
    count: usize,
    reader: &TextReader,
) -> Result<Vec<Vec<u8>>, FileFault> {
    let unreadable = |cause: String| {
        FileFault::new(None, cause, "give the sheet's path, relative to the rules file")
    };
    if path.contains(char::is_control) {
        return Err(FileFault::new(
            None,
            "a backslash in the path was read as an escape",
            PATH_REMEDY,
        ));
    }
    // A rules file that was written on Windows should work everywhere.
    let (path, part) = SheetFile::locate(folder, Path::new(&path.replace('\\', "/")));
    // Opening a pipe or a device could wait for ever.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(unreadable("this is not a file".into()));
    }
    let file = part.filled_from(&path).map_err(|error| unreadable(error.to_string()))?;
    StripsOf { names: gems, kind: "gem", count }.read(&file.read(reader)?, reader)
}

impl SheetFile {
    pub fn of(bytes: &[u8]) -> Self {
        Self { bytes: bytes.into(), ..Self::default() }
    }

    /// Splits `book.xlsx#Reels!B3:F36` into the file and the rest, unless a file has that whole name.
    fn locate(folder: &Path, typed: &Path) -> (PathBuf, Self) {
        let text = typed.to_str().filter(|_| !folder.join(typed).exists()).unwrap_or_default();
        let mut marks = text.match_indices(['#', '!']).map(|(at, _)| text.split_at(at));
        let Some((path, rest)) = marks.find(|(file, _)| folder.join(file).is_file()) else {
            return (
                folder.join(typed),
                Self { path: typed.display().to_string(), ..Self::default() },
            );
        };
        let (name, range) = Range::split_off(rest.strip_prefix('#').unwrap_or(rest));
        let name = Some(name).filter(|name| !name.is_empty());
        (folder.join(path), Self { bytes: Vec::new(), path: path.into(), name, range })
    }

    pub fn open(typed: &Path) -> io::Result<Self> {
        let (path, part) = Self::locate(Path::new(""), typed);
        part.filled_from(&path)
    }

    /// Reads one byte past the limit, so that a longer file is refused at once.
    fn filled_from(mut self, path: &Path) -> io::Result<Self> {
        File::open(path)?.take(MAX_WORKBOOK_BYTES as u64 + 1).read_to_end(&mut self.bytes)?;
        Ok(self)
    }

    pub fn read(&self, reader: &TextReader) -> Result<Sheet, FileFault> {
        let (mut sheet, named_range) = match is_workbook(&self.bytes) {
            true => workbook::read(self, reader)?,
            false => (self.read_csv(reader)?, None),
        };
        if let Some(range) = self.range.or(named_range) {
            sheet.cells.retain(|cell| range.contains(cell));
        }
        match sheet.cells.is_empty() {
            true => Err(FileFault::new(
                None,
                "the sheet is empty",
                "check the file, the sheet and any range",
            )),
            false => Ok(sheet),
        }
    }

    /// The delimiter is the one that gives the most cells. Decimal commas make cells too, so one is
    /// passed over if it leaves semicolons or tabs in most rows.
    fn read_csv(&self, reader: &TextReader) -> Result<Sheet, FileFault> {
        if self.name.is_some() {
            let remedy = "end the path with the file's name, or with a range such as !B3:F36";
            return Err(FileFault::new(None, "only a workbook has named sheets", remedy));
        }
        let text = reader.text(&self.bytes)?;
        // Only a file that is typed by hand has full-width commas, and it has no quoted cells.
        let text = if text.contains(',') { text } else { text.replace('，', ",") };
        let lines = || text.trim().lines().map(str::is_empty);
        let fitness = |cells: &Vec<Cell>| {
            let unsplit = cells.iter().filter(|cell| cell.text.contains([';', '\t'])).count();
            (unsplit * 2 <= lines().filter(|is_empty| !is_empty).count(), cells.len())
        };
        let readings: Vec<_> =
            b",;\t".iter().map(|&delimiter| split(&text, delimiter)).collect::<Result<_, _>>()?;
        let cells = readings.into_iter().max_by_key(fitness).unwrap_or_default();
        // In a single column, an empty line is how Excel saves a blank cell.
        let is_doubled = cells.iter().any(|cell| cell.column > 0)
            && lines().skip(1).step_by(2).all(|is_empty| is_empty);
        Ok(Sheet { cells, address: self.path.clone(), row_step: 1 + usize::from(is_doubled) })
    }
}

fn split(text: &str, delimiter: u8) -> Result<Vec<Cell>, FileFault> {
    // Excel takes a first line such as `sep=;` as an instruction, and not as a row.
    let text = text
        .strip_prefix("sep=")
        .and_then(|rest| rest.split_once('\n'))
        .map_or(text, |(_, rest)| rest);
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    let (mut cells, mut row) = (Vec::new(), 0);
    for record in builder.from_reader(text.as_bytes()).into_records() {
        let record = record.map_err(|error| {
            FileFault::new(None, error.to_string(), "save the sheet as CSV again")
        })?;
        // The reader's position is before any empty lines that it passed over.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        row += text[start..].bytes().take_while(|&byte| byte == b'\n').count();
        let texts = record.iter().map(|text| text.trim().trim_matches('"')).enumerate();
        let filled = texts.filter(|(_, text)| !text.is_empty());
        cells.extend(filled.map(|(column, text)| Cell {
            row,
            column,
            text: text.into(),
            ..Cell::default()
        }));
        row += 1;
    }
    Ok(cells)
}

impl Sheet {
    /// Each row as a line with tabs between its cells. A row keeps its number, for messages.
    pub fn as_lines(&self) -> String {
        let mut lines = vec![String::new(); self.cells.last().map_or(0, |cell| cell.row + 1)];
        self.cells.iter().for_each(|cell| lines[cell.row] += &format!("{}\t", cell.text));
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_that_became_an_escape_is_named() {
        let fault =
            strips_in_folder(Path::new(""), "data\reels.csv", &[], 5, &TextReader::default());
        assert_eq!(fault.unwrap_err().remedy, PATH_REMEDY);
    }
}
