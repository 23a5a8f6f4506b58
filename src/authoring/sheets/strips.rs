//! Reel strips in a sheet: names down a column for each reel, or along a row. Paylines have the same form.

use super::Sheet;
use super::table::{Entry, POSITIONS, Table, counts_up, index_of};
use crate::authoring::TextReader;
use crate::input::limits::MAX_STRIP_STOPS;
use crate::input::text::{FileFault, counted, suggestion, thousands};

/// What the strips of a sheet must be.
pub(crate) struct StripsOf<'a> {
    /// What a stop may hold.
    pub names: &'a [&'a str],
    /// What the names are of, such as "gem".
    pub kind: &'a str,
    pub count: usize,
}

impl StripsOf<'_> {
    /// Each stop as the number of its name, from 1. Strips may differ in length.
    pub fn read(&self, sheet: &Sheet, reader: &TextReader) -> Result<Vec<Vec<u8>>, FileFault> {
        sheet.with_table(self.names, reader, |table| {
            // A first reading keeps its notes to itself.
            let fits = |table: &Table<'_>, step| {
                self.in_columns(table.clone(), step, &TextReader::default()).is_ok()
            };
            let (across, down) = (table.transposed(), sheet.row_step);
            let heads_reels = |table: &Table<'_>| {
                let is_reel = |entry: &&Entry<'_>| {
                    entry.text.to_lowercase().starts_with("reel") && entry.number_within().is_some()
                };
                table.rows[0].iter().filter(is_reel).count() > 1
            };
            if !heads_reels(&table)
                && (heads_reels(&across)
                    || (!fits(&table, down) && self.has_just_strips(&across) && fits(&across, 1)))
            {
                reader.note("each row was read as a reel");
                return self.in_columns(across, 1, reader);
            }
            self.in_columns(table, down, reader)
        })
    }

    fn is_name(&self, entry: Entry<'_>) -> bool {
        index_of(self.names, entry.text).is_some()
    }

    /// Without headings to say so, rows are reels only if they are longer than the board is wide.
    fn has_just_strips(&self, across: &Table<'_>) -> bool {
        across.rows.len() > self.count
            && across
                .rows
                .iter()
                .flatten()
                .all(|&entry| entry.text.is_empty() || self.is_name(entry))
    }

    /// `step` is how far apart in the sheet two stops in a row are.
    fn in_columns(
        &self,
        table: Table<'_>,
        step: usize,
        reader: &TextReader,
    ) -> Result<Vec<Vec<u8>>, FileFault> {
        let Self { names, kind, count } = *self;
        let is_numbered = |row: &[Entry<'_>]| {
            row.len() >= count && counts_up(row[row.len() - count..].iter().copied())
        };
        let is_of_stops = |row: &Vec<Entry<'_>>| row.iter().any(|&entry| self.is_name(entry));
        let mut first = table.rows.iter().position(is_of_stops).ok_or_else(|| {
            FileFault::new(
                None,
                format!("no cell names a {kind}"),
                format!("put each reel down a column, with these: {}", names.join(", ")),
            )
        })?;
        if first == 0 && is_numbered(&table.rows[0]) {
            if table.rows[0].iter().all(|&entry| self.is_name(entry)) {
                let remedy =
                    "head the reels with words, such as Reel 1, in place of this row or above it";
                return Err(table
                    .heading(0)
                    .fault("starts a row that could be headings or stops", remedy));
            }
            first = 1;
        }
        let table = table.headed(first).without_totals(names, reader);
        let has_names = |column| table.body(column).any(|entry| self.is_name(entry));
        let has_spare_column = table.columns().filter(|&column| has_names(column)).count() > count;
        let is_position = |column| {
            let may_be = has_spare_column || table.body(column).any(|entry| !self.is_name(entry));
            let heading = table.heading(column);
            heading.is_one_of(POSITIONS)
                || (counts_up(table.body(column)) && heading.number_within().is_none() && may_be)
        };
        let is_strip = |&column: &usize| {
            !is_position(column)
                && (table.heading(column).number_within().is_some() || has_names(column))
        };
        let mut columns: Vec<_> = table.columns().filter(is_strip).collect();
        table.require_accounted(&columns, is_position, "stops", reader)?;
        table.sort_by_reel(&mut columns)?;
        let strips: Vec<_> = columns
            .iter()
            .map(|&column| self.strip(table.body(column).collect(), step))
            .collect::<Result<_, _>>()?;
        if strips.len() != count {
            return Err(FileFault::new(
                None,
                format!("it has {}", counted(strips.len() as u64, "reel")),
                format!("give exactly {count}"),
            ));
        }
        Ok(strips)
    }

    fn strip(&self, mut stops: Vec<Entry<'_>>, step: usize) -> Result<Vec<u8>, FileFault> {
        while stops.len() > 1 && stops.pop_if(|stop| stop.text.is_empty()).is_some() {}
        if let Some(stop) = stops.get(MAX_STRIP_STOPS) {
            return Err(stop.fault(
                "makes the strip too long",
                format!("keep at most {} stops", thousands(MAX_STRIP_STOPS as u64)),
            ));
        }
        let blank = "if those are blank stops, fill them with a gem that has the role blocker, and otherwise delete them";
        if let Some(pair) = stops
            .windows(2)
            .find(|pair| pair[1].row + pair[1].column > pair[0].row + pair[0].column + step)
        {
            return Err(pair[1].fault("comes after empty cells", blank));
        }
        let number = |&stop: &Entry<'_>| match index_of(self.names, stop.text) {
            Some(index) => Ok(index as u8 + 1),
            None if stop.text.is_empty() => {
                Err(stop.fault("is among empty cells of a strip", blank))
            }
            None => {
                let remedy =
                    suggestion(stop.text, self.names.iter().copied(), "they").unwrap_or_default();
                Err(stop.fault(&format!("is no {} of the level", self.kind), remedy))
            }
        };
        stops.iter().map(number).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::authoring::sheets::SheetFile;

    fn read(text: &str) -> Result<Vec<Vec<u8>>, String> {
        let (reader, strips) = (
            TextReader::default(),
            StripsOf { names: &["A", "10", "Wild Card"], kind: "gem", count: 2 },
        );
        strips
            .read(&SheetFile::of(text.as_bytes()).read(&reader).unwrap(), &reader)
            .map_err(|fault| fault.to_string())
    }

    #[test]
    fn headings_stop_numbers_and_spelling_make_no_difference() {
        for text in [
            "A,10\n10,Wild Card\nA,\n",
            "A,10\n\n10,Wild Card\n\nA,\n\n",
            "Base game;;\r\nstop;reel 1;reel 2\r\n1;a;10\r\n2;10;wild  card\r\n3;A\r\nTotal;3;2\r\n",
            "\tR1\t\tR2\n0\tA\t\t10\n1\t10\t\t\"Wild Card\"\n2\tA\n",
            "reel 2,reel 1,Remarks\n10,A,\nWild Card,10,checked\n,A\n",
            "1,2\nA,10\n10,Wild Card\nA,\n",
            "A,10,A\n10,Wild Card\n",
            "Reel 1,A,10,A\nReel 2,10,Wild Card\n",
            "R1,R2,,,Count\nA,10,,A,2\n10,Wild Card,,Wild Card,1\nA\n",
            "R1,R2\nA,10\n10,Wild Card\nA\n\ngem,R1,R2\nA,2,0\nWild Card,0,1\n\nChecked in May",
        ] {
            assert_eq!(read(text), Ok(vec![vec![1, 2, 1], vec![2, 3]]), "{text}");
        }
    }

    #[test]
    fn a_cell_in_doubt_is_named() {
        for (text, words) in [
            ("A,10\nA,Wild Crad\n", "cell B2 (`Wild Crad`) is no gem of the level; did you mean"),
            ("A,Wild\nA,10\n", "cell B1 (`Wild`)"),
            ("A,10\n,10\nA,10\n", "cell A2 (``) is among empty cells"),
            (
                "R1,R2\nA,10\n,\nA,10\n",
                "cell A4 (`A`) comes after empty cells; if those are blank stops",
            ),
            (
                "R1,Weight,R2,Weight\nA,9,10,3\n10,3,A,9",
                "cell B1 (`Weight`) starts numbers that are not stops",
            ),
            ("R1,R2,,R1,R2\nA,10,,A,A\n10,A,,A,A", "name one of them: '!A1:B3' '!D1:E3'"),
            ("x,y\n", "no cell names a gem"),
        ] {
            assert!(read(text).unwrap_err().contains(words), "{text}: {:?}", read(text));
        }
    }
}
