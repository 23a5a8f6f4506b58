//! Cells in Excel's notation, such as `B3:F36` or `B:F`.

use std::fmt;

use super::Cell;

/// The first and the last of each, from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Range {
    pub rows: [usize; 2],
    pub columns: [usize; 2],
}

/// A column's name in a spreadsheet: A, B, and after Z, AA.
pub(super) fn column_letter(column: usize) -> String {
    let before = (column / 26).checked_sub(1).map(column_letter).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        let corner = |text: &str, missing_row: usize| {
            let (letters, digits) =
                text.split_at(text.find(|c: char| !c.is_ascii_uppercase()).unwrap_or(text.len()));
            let letters = Some(letters).filter(|letters| (1..=3).contains(&letters.len()))?;
            let column = letters
                .bytes()
                .fold(0, |column, letter| column * 26 + usize::from(letter - b'A') + 1);
            let row = if digits.is_empty() {
                missing_row
            } else {
                digits.parse::<usize>().ok()?.checked_sub(1)?
            };
            Some((row, column - 1))
        };
        let text = text.replace(['$', ' '], "").to_ascii_uppercase();
        let (first, last) = text.split_once(':').unwrap_or((&text, &text));
        let (first, last) = (corner(first, 0)?, corner(last, usize::MAX)?);
        let sorted = |a: usize, b: usize| [a.min(b), a.max(b)];
        Some(Self { rows: sorted(first.0, last.0), columns: sorted(first.1, last.1) })
    }

    /// The sheet's name and the range in `Reels!B3:F36` or `'Free games'!$B$3:$F$36`.
    pub fn split_off(text: &str) -> (String, Option<Self>) {
        let split =
            text.rsplit_once('!').and_then(|(name, range)| Some((name, Some(Self::parse(range)?))));
        let (name, range) = split.unwrap_or((text, None));
        let quoted = name.strip_prefix('\'').and_then(|name| name.strip_suffix('\''));
        (quoted.map_or(name.into(), |name| name.replace("''", "'")), range)
    }

    pub fn around(cells: &[&Cell]) -> Self {
        let ends = |of: fn(&&Cell) -> usize| {
            [cells.iter().map(of).min(), cells.iter().map(of).max()].map(Option::unwrap_or_default)
        };
        Self { rows: ends(|cell| cell.row), columns: ends(|cell| cell.column) }
    }

    pub fn contains(self, cell: &Cell) -> bool {
        (self.rows[0]..=self.rows[1]).contains(&cell.row)
            && (self.columns[0]..=self.columns[1]).contains(&cell.column)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [left, right] = self.columns.map(column_letter);
        write!(f, "{left}{}:{right}{}", self.rows[0] + 1, self.rows[1] + 1)
    }
}
