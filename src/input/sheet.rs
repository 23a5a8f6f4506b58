//! The cells of a sheet, however a spreadsheet saved it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::limits::MAX_TEXT_FILE_BYTES;
use super::text;

/// The rows of a sheet that are not blank.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Sheet {
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Row {
    /// From 1.
    pub line: usize,
    /// Trimmed, and without the empty ones at the row's end.
    pub cells: Vec<String>,
}

/// What is wrong with a sheet, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SheetFault {
    pub line: Option<usize>,
    pub cause: String,
    pub remedy: String,
}

impl SheetFault {
    pub fn new(line: Option<usize>, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { line, cause: cause.into(), remedy: remedy.into() }
    }
}

impl Row {
    /// The cell in a column, which is empty beyond the row's end.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

/// Where the sheets that a rules file names are found.
#[derive(Clone, Copy)]
pub(crate) enum Sheets<'a> {
    Folder(&'a Path),
    /// The names and texts of a built-in game's sheets.
    Embedded(&'a [(&'a str, &'a str)]),
}

impl Sheets<'_> {
    pub fn open(self, path: &str) -> Result<Sheet, SheetFault> {
        let unreadable = |cause: String| {
            SheetFault::new(None, cause, "give the sheet's path, relative to the rules file")
        };
        let (path, mut bytes) = match self {
            Self::Folder(folder) => (folder.join(path), Vec::new()),
            Self::Embedded(sheets) => {
                let found = sheets.iter().find(|&&(name, _)| name == path);
                let (_, text) = found.ok_or_else(|| unreadable("there is no such sheet".into()))?;
                return Sheet::parse(text.as_bytes());
            }
        };
        // Opening a pipe or a device could wait for ever.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(unreadable("this is not a file".into()));
        }
        File::open(path)
            .and_then(|file| file.take(MAX_TEXT_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(error.to_string()))?;
        Sheet::parse(&bytes)
    }
}

impl Sheet {
    /// Reads CSV with commas, semicolons or tabs between its cells: whichever gives the most cells.
    pub fn parse(bytes: &[u8]) -> Result<Self, SheetFault> {
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(SheetFault::new(
                None,
                "this is a workbook, not CSV",
                "save the sheet as CSV",
            ));
        }
        let text = text::decode(bytes)
            .map_err(|error| SheetFault::new(error.line, error.cause, error.remedy))?;
        let sheets = b"\t;,".iter().map(|&delimiter| Self::split(&text, delimiter));
        let sheets = sheets.collect::<Result<Vec<_>, _>>()?;
        let cell_count = |sheet: &Self| sheet.rows.iter().map(|row| row.cells.len()).sum::<usize>();
        Ok(sheets.into_iter().max_by_key(cell_count).unwrap_or(Self { rows: Vec::new() }))
    }

    /// Reads CSV with this delimiter.
    pub fn split(text: &str, delimiter: u8) -> Result<Self, SheetFault> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        let mut rows = Vec::new();
        for record in builder.from_reader(text.as_bytes()).into_records() {
            let record = record.map_err(|error| {
                SheetFault::new(None, error.to_string(), "save the sheet as CSV again")
            })?;
            let mut cells: Vec<_> =
                record.iter().map(|cell| cell.trim().trim_matches('"').to_owned()).collect();
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            if let Some(position) = record.position().filter(|_| !cells.is_empty()) {
                // The reader's position is before any empty lines that it passed over.
                let passed = text[position.byte() as usize..].bytes().take_while(|&b| b == b'\n');
                rows.push(Row { line: position.line() as usize + passed.count(), cells });
            }
        }
        Ok(Self { rows })
    }
}

/// A column's name in a spreadsheet: A, B, and after Z, AA.
pub(crate) fn column_letter(column: usize) -> String {
    let before = (column / 26).checked_sub(1).map(column_letter).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}
