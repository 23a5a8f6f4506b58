//! Reel strips in a sheet: a column for each reel, with its gems' names from top to bottom.

use crate::authoring::sheets::{Row, Sheet, column_letter, counts_up, sort_by_reel};
use crate::authoring::{TextReader, gem_number};
use crate::input::limits::MAX_STRIP_STOPS;
use crate::input::text::{FileFault, counted, excerpt, normalized_name, thousands};

/// The number of the gem in a cell, where case and spacing may differ as long as one gem fits.
fn gem_in_cell(gems: &[&str], cell: &str) -> Result<u8, (String, String)> {
    gem_number(gems, cell).or_else(|unknown| {
        let wanted = normalized_name(cell);
        let mut fitting = gems.iter().zip(1..).filter(|(gem, _)| normalized_name(gem) == wanted);
        match (fitting.next(), fitting.next()) {
            (Some((_, number)), None) => Ok(number),
            _ => Err(unknown),
        }
    })
}

/// The strips, as gem numbers. They may differ in length, and may have headings above them, and
/// the stops' numbers or remarks beside them.
pub(crate) fn read_strips(
    sheet: &Sheet,
    gems: &[&str],
    reader: &TextReader,
) -> Result<Vec<Vec<u8>>, FileFault> {
    // A title may be a gem's name, but a row of stops names several.
    let is_of_stops =
        |row: &Row| row.cells.iter().filter(|cell| gem_in_cell(gems, cell).is_ok()).count() > 1;
    let first = sheet.rows.iter().position(is_of_stops).ok_or_else(|| {
        let remedy = format!("put each reel's gems down a column, by name: {}", gems.join(", "));
        FileFault::new(None, "no row names the level's gems", remedy)
    })?;
    let (headings, rows) = sheet.rows.split_at(first);
    // A first row of stops with misspelt gems must not pass for a heading.
    let misspelt = headings.last().filter(|row| {
        row.cells.iter().any(|cell| gem_in_cell(gems, cell).is_ok()) && row.cells.len() > 1
    });
    let (headings, rows) =
        if misspelt.is_some() { sheet.rows.split_at(first - 1) } else { (headings, rows) };
    if headings.len() > 1 {
        reader.note(format!(
            "the {} above line {} were taken for headings",
            counted(headings.len() as u64, "row"),
            rows[0].line
        ));
    }
    let heading = |column: usize| headings.last().map_or("", |row| row.cell(column));
    let cells_of = |column: usize| {
        let mut cells: Vec<_> = rows.iter().map(|row| (row.line, row.cell(column))).collect();
        while cells.pop_if(|(_, cell)| cell.is_empty()).is_some() {}
        cells
    };
    let mut columns = Vec::new();
    for column in 0..rows.iter().map(|row| row.cells.len()).max().unwrap_or(0) {
        let cells = cells_of(column);
        if cells.is_empty() || (columns.is_empty() && counts_the_stops(&cells, gems)) {
            continue;
        }
        if holds_remarks(heading(column), &cells, gems) {
            let heading = excerpt(heading(column));
            reader.note(format!("the column `{heading}` names no gem, and was skipped"));
        } else {
            columns.push(column);
        }
    }
    sort_by_reel(&mut columns, heading, reader);
    columns.into_iter().map(|column| read_strip(&cells_of(column), gems, column)).collect()
}

/// Whether a column names no gem, under a heading that numbers no reel.
fn holds_remarks(heading: &str, cells: &[(usize, &str)], gems: &[&str]) -> bool {
    !heading.is_empty()
        && !heading.contains(|c: char| c.is_ascii_digit())
        && cells.iter().all(|(_, cell)| cell.is_empty() || gem_in_cell(gems, cell).is_err())
}

/// Whether a column runs 0, 1, 2 or 1, 2, 3, and is not a strip of gems that have numbers for names.
fn counts_the_stops(cells: &[(usize, &str)], gems: &[&str]) -> bool {
    counts_up(cells.iter().map(|&(_, cell)| cell))
        && cells.iter().any(|(_, cell)| !gems.contains(cell))
}

fn read_strip(cells: &[(usize, &str)], gems: &[&str], column: usize) -> Result<Vec<u8>, FileFault> {
    let fault = |line, cause: String, remedy: String| {
        FileFault::new(Some(line), format!("in column {}, {cause}", column_letter(column)), remedy)
    };
    if let Some(&(line, _)) = cells.get(MAX_STRIP_STOPS) {
        let most = thousands(MAX_STRIP_STOPS as u64);
        return Err(fault(
            line,
            "the strip is too long".into(),
            format!("keep at most {most} stops"),
        ));
    }
    let gem = |&(line, cell): &(usize, &str)| {
        if cell.is_empty() {
            let remedy = "name a gem there, or move the gems below it up".into();
            return Err(fault(line, "the strip has an empty cell".into(), remedy));
        }
        gem_in_cell(gems, cell).map_err(|(cause, remedy)| fault(line, cause, remedy))
    };
    cells.iter().map(gem).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::authoring::sheets::SheetFile;

    fn read(text: &str) -> Result<Vec<Vec<u8>>, (Option<usize>, String)> {
        let (reader, gems) = (TextReader::default(), ["A", "10", "Wild Card"]);
        let strips =
            read_strips(&SheetFile::of(text.as_bytes()).read(&reader).unwrap(), &gems, &reader);
        strips.map_err(|fault| (fault.line, format!("{}; {}", fault.cause, fault.remedy)))
    }

    #[test]
    fn headings_stop_numbers_and_spelling_make_no_difference() {
        for text in [
            "A,10\n10,Wild Card\nA,\n",
            "Base game;;\r\nstop;reel 1;reel 2\r\n1;a;10\r\n2;10;wild  card\r\n3;A\r\n;;\r\n",
            "\tR1\t\tR2\n0\tA\t\t10\n1\t10\t\t\"Wild Card\"\n2\tA\n",
            "reel 2,reel 1,Remarks\n10,A,\nWild Card,10,checked\n,A\n",
        ] {
            assert_eq!(read(text), Ok(vec![vec![1, 2, 1], vec![2, 3]]), "{text}");
        }
    }

    #[test]
    fn a_fault_names_its_line_and_column() {
        for (text, line, words) in [
            (
                "A,10\nA,Wild Crad\n",
                Some(2),
                "in column B, the level has no gem `Wild Crad`; did you",
            ),
            ("A,10\n,10\nA,10\n", Some(2), "in column A, the strip has an empty cell"),
            ("R1,R2,R3\nA,10,W\n", Some(2), "in column C, the level has no gem `W`"),
            ("x,y\n", None, "no row names"),
            ("A,Wild\nA,10\n", Some(1), "no gem `Wild`"),
        ] {
            let (found_line, message) = read(text).unwrap_err();
            assert!(found_line == line && message.contains(words), "{found_line:?} {message}");
        }
    }
}
