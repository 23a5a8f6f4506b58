//! Numbers as sheets write them, with a decimal point or a decimal comma.

use super::table::Entry;
use crate::authoring::decimal::Decimal;
use crate::input::text::{FileFault, as_pasted};

/// The decimal mark of a table, if one of its numbers shows it. `1,000` and `1.200` do not.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DecimalMark(Option<char>);

/// A cell's text without the `x` of a multiple or the `%` of a share.
pub(crate) fn bare(text: &str) -> String {
    as_pasted(text).trim_matches(['x', 'X', '×', '%']).trim().into()
}

pub(crate) fn is_number(text: &str) -> bool {
    let text = bare(text);
    text.contains(|c: char| c.is_ascii_digit())
        && text.replace(|c: char| ",.'".contains(c) || c.is_whitespace(), "").parse::<f64>().is_ok()
}

/// The last mark in a number, unless it may as well part thousands.
fn shown_mark(text: &str) -> Option<char> {
    let number = bare(text);
    let (whole, rest) = number.rsplit_once(['.', ','])?;
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    let may_be_thousands = digits == 3
        && !text.ends_with('%')
        && !whole.starts_with('0')
        && !whole.is_empty()
        && whole.rsplit(['.', ',']).next()?.len() <= 3;
    number[whole.len()..].chars().next().filter(|_| digits > 0 && !may_be_thousands)
}

impl DecimalMark {
    pub fn of<'a>(entries: impl IntoIterator<Item = Entry<'a>>) -> Self {
        Self(
            entries
                .into_iter()
                .filter(|entry| !entry.is_stored_number)
                .find_map(|entry| shown_mark(entry.text)),
        )
    }

    /// `what` is such as "a pay".
    pub fn read(self, entry: Entry<'_>, what: &str) -> Result<Decimal, FileFault> {
        let (text, mark) =
            (bare(entry.text), if entry.is_stored_number { Some('.') } else { self.0 });
        if mark.is_none() && is_number(&text) && text.contains(['.', ',']) {
            let remedy =
                "write it with no mark between thousands, or with fewer than three decimals";
            return Err(entry.fault("has a mark that may part thousands or decimals", remedy));
        }
        let (whole, fraction) = mark.and_then(|mark| text.split_once(mark)).unwrap_or((&text, ""));
        let groups: Vec<_> =
            whole.split(|c: char| ",.'".contains(c) || c.is_whitespace()).collect();
        let is_grouped_well = groups.len() == 1
            || ((1..=3).contains(&groups[0].len())
                && groups[1..].iter().all(|group| group.len() == 3));
        let number =
            format!("{}{}{fraction}", groups.concat(), if fraction.is_empty() { "" } else { "." });
        number.parse().ok().filter(|_| is_grouped_well).ok_or_else(|| {
            entry.fault(
                &format!("is not {what}"),
                format!("write a number such as 0 or 2{}5", mark.unwrap_or('.')),
            )
        })
    }

    /// Weights that count against each other, and so must all be in percent or none.
    pub fn weights(self, entries: &[Entry<'_>]) -> Result<Vec<Decimal>, FileFault> {
        let weights: Vec<_> =
            entries.iter().map(|&entry| self.read(entry, "a weight")).collect::<Result<_, _>>()?;
        let above_zero = entries.iter().zip(&weights).filter(|(_, weight)| !weight.is_zero());
        let (shares, plain): (Vec<&Entry<'_>>, Vec<_>) =
            above_zero.map(|(entry, _)| entry).partition(|entry| entry.is_percentage());
        match if shares.len() <= plain.len() { shares.first() } else { plain.first() } {
            Some(odd) => Err(odd.fault(
                "differs from the other weights, since only some are percentages",
                "format them all alike",
            )),
            None => Ok(weights),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::authoring::TextReader;
    use crate::authoring::sheets::SheetFile;

    fn numbers(text: &str) -> Result<Vec<String>, FileFault> {
        let reader = TextReader::default();
        SheetFile::of(text.as_bytes()).read(&reader)?.with_table(&[], &reader, |table| {
            let mark = DecimalMark::of(table.rows[0].clone());
            table.rows[0].iter().map(|&entry| Ok(mark.read(entry, "")?.to_string())).collect()
        })
    }

    #[test]
    fn numbers_are_read_by_the_mark_that_the_sheet_shows() {
        for text in [
            "0.5,\"1,000\",\"1,234.25\"",
            "0,5;1.000;1.234,25",
            "0,5\t1 000\t1\u{a0}234,25",
            "０.５，1E+03，1'234.25",
        ] {
            assert_eq!(numbers(text).unwrap(), ["0.5", "1000", "1234.25"], "{text}");
        }
    }

    #[test]
    fn a_mark_that_may_part_thousands_or_decimals_is_not_guessed() {
        for text in ["2,\"1,000\"", "2;1.000", "200,1.200", "200;1,200", "2,1.200x", "2,1.000.000"]
        {
            let cause = numbers(text).unwrap_err().cause;
            assert!(cause.starts_with("cell B1") && cause.contains("thousands"), "{cause}");
        }
    }
}
