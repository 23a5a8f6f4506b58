//! One sheet of an Excel workbook, as the cells that a CSV file of it would hold.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};

use crate::authoring::TextReader;
use crate::input::limits::{MAX_TEXT_FILE_BYTES, MAX_UNPACKED_WORKBOOK_BYTES, MAX_WORKBOOK_BYTES};
use crate::input::text::{FileFault, excerpt, normalized_name, suggestion};

const MOST_ROWS: u32 = 1 << 20;

/// A cell that is not empty. Rows and columns count from 0.
pub(super) struct FilledCell {
    pub row: usize,
    pub column: usize,
    pub text: String,
}

pub(crate) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || is_old_or_encrypted(bytes)
}

fn is_old_or_encrypted(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

fn unreadable(error: impl ToString) -> FileFault {
    let cause = format!("this is not a readable .xlsx workbook: {}", excerpt(&error.to_string()));
    FileFault::new(None, cause, "save it again as .xlsx or as CSV")
}

fn too_large(cause: &str) -> FileFault {
    FileFault::new(None, cause, "copy just the table into a workbook of its own")
}

/// The cells of the sheet with this name, or else of the first that is visible.
pub(super) fn cells(
    bytes: &[u8],
    name: Option<&str>,
    reader: &TextReader,
) -> Result<Vec<FilledCell>, FileFault> {
    if is_old_or_encrypted(bytes) {
        let cause = "this workbook is in the old .xls format, or has a password";
        return Err(FileFault::new(None, cause, "save it as .xlsx without a password, or as CSV"));
    }
    check_size(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let name = sheet_name(&workbook, name, reader)?;
    // A range would hold every cell between the first and the last, however far apart they are.
    let mut stored = workbook.worksheet_cells_reader(&name).map_err(unreadable)?;
    let (mut cells, mut size) = (Vec::new(), 0);
    while let Some(cell) = stored.next_cell().map_err(unreadable)? {
        let (text, (row, column)) = (text_of(cell.get_value()), cell.get_position());
        if text.is_empty() {
            continue;
        }
        // As CSV, a cell would also take a comma for each empty cell before it.
        let in_row = cells.last().filter(|last: &&FilledCell| last.row == row as usize);
        size += text.len() + 1 + (column as usize).abs_diff(in_row.map_or(0, |last| last.column));
        if row >= MOST_ROWS {
            return Err(unreadable("a cell lies beyond the last row"));
        }
        if size > 2 * MAX_TEXT_FILE_BYTES {
            return Err(too_large("the sheet holds more than 2 MB of text"));
        }
        cells.push(FilledCell { row: row as usize, column: column as usize, text });
    }
    Ok(cells)
}

/// Unpacks everything once, since the sizes that an archive claims may be false.
fn check_size(bytes: &[u8]) -> Result<(), FileFault> {
    if bytes.len() > MAX_WORKBOOK_BYTES {
        return Err(too_large("the workbook is larger than 16 MB"));
    }
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut left = MAX_UNPACKED_WORKBOOK_BYTES;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?.take(left + 1);
        let unpacked = io::copy(&mut part, &mut io::sink()).map_err(unreadable)?;
        left = (left.checked_sub(unpacked))
            .ok_or_else(|| too_large("the workbook unpacks to more than 64 MB"))?;
    }
    Ok(())
}

fn sheet_name(
    workbook: &Xlsx<Cursor<&[u8]>>,
    asked: Option<&str>,
    reader: &TextReader,
) -> Result<String, FileFault> {
    let sheets = workbook.sheets_metadata();
    if let Some(asked) = asked {
        let found =
            sheets.iter().find(|sheet| normalized_name(&sheet.name) == normalized_name(asked));
        return found.map(|sheet| sheet.name.clone()).ok_or_else(|| {
            let remedy = suggestion(asked, sheets.iter().map(|sheet| &*sheet.name), "its sheets");
            let cause = format!("the workbook has no sheet \"{}\"", excerpt(asked));
            FileFault::new(None, cause, remedy.unwrap_or_default())
        });
    }
    let mut visible = sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let first = visible.next().ok_or_else(|| unreadable("it has no visible sheet"))?;
    if let Some(second) = visible.next() {
        reader.note(format!(
            "its first sheet, \"{}\", was read; for another, end the path with its name, as in #{}",
            excerpt(&first.name),
            excerpt(&second.name)
        ));
    }
    Ok(first.name.clone())
}

fn text_of(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        // Excel itself keeps 15 digits, so 0.1 + 0.2 is 0.3 there.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        DataRef::String(text) => typed_text(text),
        DataRef::SharedString(text) => typed_text(text),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        // Excel turns a band such as 8-9 into a date. No reader takes this text, and its message shows it.
        DataRef::DateTime(_) | DataRef::DateTimeIso(_) | DataRef::DurationIso(_) => DATE.into(),
    }
}

/// The text `1.200` is 1200 to a German and 1.2 to a Briton, and the workbook's true numbers cannot
/// show which. It is marked so that no reader takes it, and its message shows why.
fn typed_text(text: &str) -> String {
    let text = text.trim();
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let number = text.trim_matches(['x', 'X', '×', ' ']);
    let is_ambiguous = number.split_once('.').is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && is_digits(whole)
            && is_digits(rest)
    });
    if is_ambiguous { format!("{text} (stored as text)") } else { text.into() }
}

pub(crate) const DATE: &str = "(a date)";
