//! One sheet of an Excel workbook, as the cells that a person sees in it.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufReader, Cursor, Read};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};
use quick_xml::XmlVersion;
use quick_xml::events::Event;
use zip::ZipArchive;

use super::range::{Range, column_letter};
use super::{Cell, Sheet, SheetFile};
use crate::authoring::TextReader;
use crate::input::limits::{MAX_TEXT_FILE_BYTES, MAX_UNPACKED_WORKBOOK_BYTES, MAX_WORKBOOK_BYTES};
use crate::input::text::{FileFault, excerpt, normalized_name, suggestion};

const MOST_ROWS: u32 = 1 << 20;
/// Excel turns a band such as 8-9 into a date. No reader takes this text, and its message shows it.
pub(super) const DATE: &str = "(a date)";

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;
type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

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

/// Unpacks everything once, since the sizes that an archive claims may be false.
fn open(bytes: &[u8]) -> Result<(Workbook<'_>, Archive<'_>), FileFault> {
    if is_old_or_encrypted(bytes) {
        let cause = "this workbook is in the old .xls format, or has a password";
        return Err(FileFault::new(None, cause, "save it as .xlsx without a password, or as CSV"));
    }
    if bytes.len() > MAX_WORKBOOK_BYTES {
        return Err(too_large("the workbook is larger than 16 MB"));
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut left = MAX_UNPACKED_WORKBOOK_BYTES;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?.take(left + 1);
        let unpacked = io::copy(&mut part, &mut io::sink()).map_err(unreadable)?;
        left = (left.checked_sub(unpacked))
            .ok_or_else(|| too_large("the workbook unpacks to more than 64 MB"))?;
    }
    Ok((Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?, archive))
}

pub(crate) fn sheet_names(bytes: &[u8]) -> Result<Vec<String>, FileFault> {
    Ok(open(bytes)?.0.sheet_names())
}

/// The worksheet that the file's name means, and the range if that is a defined name.
pub(super) fn read(
    file: &SheetFile,
    reader: &TextReader,
) -> Result<(Sheet, Option<Range>), FileFault> {
    let (mut workbook, mut archive) = open(&file.bytes)?;
    let (name, range) = chosen_sheet(&workbook, file.name.as_deref(), reader)?;
    let unseen = Unseen::of(&mut archive, &name)?;
    // A range of calamine's would hold every cell between the first and the last, however far apart they are.
    let mut stored = workbook.worksheet_cells_reader(&name).map_err(unreadable)?;
    let (mut cells, mut size) = (Vec::<Cell>::new(), 0);
    while let Some((cell, style)) = stored.next_cell_with_style_id().map_err(unreadable)? {
        if cell.get_position().0 >= MOST_ROWS {
            return Err(unreadable("a cell lies beyond the last row"));
        }
        let format = stored.styles().get(style).and_then(|style| style.number_format.as_ref());
        let is_percentage = format.is_some_and(|format| format.format_code.ends_with("0%"));
        let (value, (row, column)) = (cell.get_value(), cell.get_position());
        let is_number = matches!(value, DataRef::Int(_) | DataRef::Float(_));
        let cell = Cell {
            row: row as usize,
            column: column as usize,
            text: text_of(value, is_percentage),
            is_number,
            doubt: None,
        };
        let Some(cell) = unseen.doubted(cell) else { continue };
        // As CSV, a cell would also take a comma for each empty cell before it.
        let in_row = cells.last().filter(|last| last.row == cell.row);
        size += cell.text.len() + 1 + cell.column.abs_diff(in_row.map_or(0, |last| last.column));
        if size > 2 * MAX_TEXT_FILE_BYTES {
            return Err(too_large("the sheet holds more than 2 MB of text"));
        }
        cells.push(cell);
    }
    cells.sort_by_key(|cell| (cell.row, cell.column));
    Ok((Sheet { cells, address: format!("{}#{name}", file.path), row_step: 1 }, range))
}

fn chosen_sheet(
    workbook: &Workbook<'_>,
    asked: Option<&str>,
    reader: &TextReader,
) -> Result<(String, Option<Range>), FileFault> {
    let (sheets, defined) = (workbook.sheets_metadata(), workbook.defined_names());
    if let Some(asked) = asked {
        let is_asked = |name: &str| normalized_name(name) == normalized_name(asked);
        let whole = sheets
            .iter()
            .find(|sheet| is_asked(&sheet.name))
            .map(|sheet| (sheet.name.clone(), None));
        let ranges = defined
            .iter()
            .filter(|(name, _)| is_asked(name))
            .map(|(_, cells)| Range::split_off(cells));
        return match (whole, &ranges.collect::<Vec<_>>()[..]) {
            (Some(found), _) => Ok(found),
            (_, [found @ (_, Some(_))]) => Ok(found.clone()),
            (_, [_, ..]) => Err(FileFault::new(
                None,
                format!("\"{}\" is not the name of one block of cells", excerpt(asked)),
                "give the sheet and the range, as in #Reels!B3:F36",
            )),
            (_, []) => {
                let names = sheets
                    .iter()
                    .map(|sheet| &*sheet.name)
                    .chain(defined.iter().map(|(name, _)| &**name));
                let cause = format!("the workbook has no sheet or name \"{}\"", excerpt(asked));
                Err(FileFault::new(
                    None,
                    cause,
                    suggestion(asked, names, "they").unwrap_or_default(),
                ))
            }
        };
    }
    let mut visible = sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let first = visible.next().ok_or_else(|| unreadable("it has no visible sheet"))?;
    if let Some(second) = visible.next() {
        let [first, second] = [first, second].map(|sheet| excerpt(&sheet.name));
        reader.note(format!("its first sheet, \"{first}\", was read; for another, end the path with its name, as in #{second}"));
    }
    Ok((first.name.clone(), None))
}

fn text_of(value: &DataRef<'_>, is_percentage: bool) -> String {
    // Excel itself keeps 15 digits, so 0.1 + 0.2 is 0.3 there.
    let rounded = |number: f64| format!("{number:.14e}").parse().unwrap_or(number);
    let shown = |number: f64| {
        if is_percentage {
            format!("{}%", rounded(100.0 * number))
        } else {
            rounded(number).to_string()
        }
    };
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => shown(*number as f64),
        DataRef::Float(number) => shown(*number),
        DataRef::String(text) => text.trim().into(),
        DataRef::SharedString(text) => text.trim().into(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(_) | DataRef::DateTimeIso(_) | DataRef::DurationIso(_) => DATE.into(),
    }
}

/// What calamine does not tell of a worksheet.
#[derive(Default)]
struct Unseen {
    /// These two count from 1.
    hidden_rows: HashSet<usize>,
    hidden_columns: Vec<[usize; 2]>,
    /// The formulas that give no text, by row and column.
    formulas: HashSet<(usize, usize)>,
    /// A program that writes formulas without working them out asks for this, and may store 0.
    recalculates_on_opening: bool,
}

/// Calls `visit` with the name and the attributes of each element in a part of the archive.
fn each_element(
    archive: &mut Archive<'_>,
    part: &str,
    mut visit: impl FnMut(&str, &HashMap<String, String>),
) -> Result<(), FileFault> {
    let (mut xml, mut buffer) = (
        quick_xml::Reader::from_reader(BufReader::new(archive.by_name(part).map_err(unreadable)?)),
        Vec::new(),
    );
    loop {
        match xml.read_event_into(&mut buffer).map_err(unreadable)? {
            Event::Eof => return Ok(()),
            Event::Start(element) | Event::Empty(element) => {
                let attributes = element.attributes().flatten().filter_map(|it| {
                    Some((
                        it.key.local_name().as_ref().to_owned(),
                        it.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned(),
                    ))
                });
                visit(element.local_name().as_ref(), &attributes.collect());
            }
            _ => {}
        }
        buffer.clear();
    }
}

impl Unseen {
    fn of(archive: &mut Archive<'_>, sheet: &str) -> Result<Self, FileFault> {
        let is_set = |flag: Option<&String>| flag.is_some_and(|flag| flag == "1" || flag == "true");
        let (mut unseen, mut id, mut part, mut cell) = (Self::default(), None, String::new(), None);
        each_element(archive, "xl/workbook.xml", |name, has| match name {
            "sheet" if has.get("name").is_some_and(|name| name == sheet) => {
                id = has.get("id").cloned()
            }
            _ => unseen.recalculates_on_opening |= is_set(has.get("fullCalcOnLoad")),
        })?;
        each_element(archive, "xl/_rels/workbook.xml.rels", |_, has| {
            if let Some(target) = has.get("Target").filter(|_| has.get("Id") == id.as_ref()) {
                part = target.strip_prefix('/').map_or(format!("xl/{target}"), String::from);
            }
        })?;
        each_element(archive, &part, |name, has| {
            let number =
                |key| has.get(key).and_then(|number: &String| number.parse::<usize>().ok());
            match name {
                "row" if is_set(has.get("hidden")) => unseen.hidden_rows.extend(number("r")),
                "col" if is_set(has.get("hidden")) => unseen
                    .hidden_columns
                    .extend(number("min").zip(number("max")).map(<[_; 2]>::from)),
                "c" => {
                    cell = has
                        .get("r")
                        .filter(|_| has.get("t").is_none_or(|kind| kind != "str"))
                        .cloned()
                }
                "f" => unseen.formulas.extend(
                    cell.as_deref()
                        .and_then(Range::parse)
                        .map(|cell| (cell.rows[0], cell.columns[0])),
                ),
                _ => {}
            }
        })?;
        Ok(unseen)
    }

    /// The cell with any reason not to trust it, unless it is empty.
    fn doubted(&self, mut cell: Cell) -> Option<Cell> {
        let is_unsaved = cell.text.is_empty() || (cell.text == "0" && self.recalculates_on_opening);
        let is_hidden = |&[first, last]: &[usize; 2]| (first..=last).contains(&(cell.column + 1));
        if is_unsaved && self.formulas.contains(&(cell.row, cell.column)) {
            cell.text = "(a formula)".into();
            cell.doubt = Some((
                "has no saved value".into(),
                "open the workbook in Excel or LibreOffice, recalculate it, and save it",
            ));
        } else if self.hidden_rows.contains(&(cell.row + 1)) {
            cell.doubt = Some((
                format!("is in row {}, which is hidden", cell.row + 1),
                "show the row if it counts, and otherwise delete it",
            ));
        } else if self.hidden_columns.iter().any(is_hidden) {
            cell.doubt = Some((
                format!("is in column {}, which is hidden", column_letter(cell.column)),
                "show the column if it counts, and otherwise delete it",
            ));
        }
        Some(cell).filter(|cell| !cell.text.is_empty())
    }
}
