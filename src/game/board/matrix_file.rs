//! Reads a big matrix that a person wrote down, top row first.

use super::{Gem, Matrix, MatrixError};
use crate::input::decimal::Decimal;
use crate::input::text::{self, QUOTES, as_pasted, counted, excerpt, loosely};

/// What a spreadsheet shows in a cell whose formula failed. It starts with `#`, and is no comment.
fn starts_with_cell_error(text: &str) -> bool {
    let word =
        text.split(|c: char| c.is_whitespace() || ",;\"".contains(c)).next().unwrap_or_default();
    let is_shouted = !word.contains(char::is_lowercase) && word.contains(char::is_alphabetic);
    is_shouted && (word.ends_with(['!', '?']) || word.starts_with("#N/") || word == "#NV")
}

/// The words of a line before any comment. Where spaces part them, a name can have none in it.
fn words(line: &str, columns: usize) -> Vec<String> {
    let line = as_pasted(line).replace('、', ",");
    let comment = line.match_indices('#').find(|&(at, _)| !starts_with_cell_error(&line[at..]));
    let content = &line[..comment.map_or(line.len(), |(at, _)| at)];
    let split = |is_separator: fn(char) -> bool| -> Vec<String> {
        let words = content.split(is_separator).map(|word| word.trim().trim_matches(QUOTES).trim());
        words.filter(|word| !word.is_empty()).map(String::from).collect()
    };
    let cells = split(|c| ",;\t".contains(c));
    if cells.len() == columns { cells } else { split(|c| ",;".contains(c) || c.is_whitespace()) }
}

impl Matrix {
    /// Reads a matrix file for a board of `columns`, whose gems have these names.
    pub(crate) fn parse(bytes: &[u8], columns: usize, names: &[&str]) -> Result<Self, MatrixError> {
        let text = text::decode(bytes).map_err(|error| MatrixError {
            line: error.line,
            cause: error.cause,
            remedy: error.remedy.into(),
        })?;
        // Excel takes a first line such as `sep=;` as an instruction, and not as a row.
        let lines = text.lines().zip(1..).skip(text.starts_with("sep=").into());
        let rows = lines.map(|(line, number)| (number, words(line, columns)));
        let rows: Vec<_> = rows.filter(|(_, words)| !words.is_empty()).collect();

        // NumPy and pandas save whole numbers as 1.0 or 1e+00.
        let by_number = |word: &str| {
            let number = usize::try_from(word.parse::<Decimal>().ok()?.whole()?).ok()?;
            number.checked_sub(1).filter(|&at| at < names.len())
        };
        let by_name = |word: &str| {
            let exact = names.iter().position(|&name| name == word);
            exact.or_else(|| {
                names.iter().position(|name| loosely(&as_pasted(name)) == loosely(word))
            })
        };
        // Gems may have numbers for names. A file that can be read as gem numbers throughout is so read.
        let has_only_numbers =
            rows.iter().flat_map(|(_, words)| words).all(|word| by_number(word).is_some());

        let mut gems = Vec::new();
        for (line, words) in &rows {
            let fault = |cause, remedy| MatrixError { line: Some(*line), cause, remedy };
            let gem = |word: &String| {
                let index = by_name(word).filter(|_| !has_only_numbers).or_else(|| by_number(word));
                index.map(Gem::from_index).ok_or_else(|| {
                    let cause = format!("`{}` is not a gem of this level", excerpt(word));
                    fault(
                        cause,
                        format!("write gem numbers from 1 to {}, or the gems' names", names.len()),
                    )
                })
            };
            gems.push(words.iter().map(gem).collect::<Result<Vec<_>, _>>()?);
            if words.len() != columns {
                return Err(fault(
                    format!("the row has {}", counted(words.len() as u64, "gem")),
                    format!("give each row {columns} gems, or choose the level that it is for"),
                ));
            }
        }
        Ok(Self::new(columns, gems.into_iter().rev().flatten().collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, MatrixError> {
        Ok(Matrix::parse(text.as_bytes(), 2, &["jade", "Cat's Eye", "1"])?.to_string())
    }

    #[test]
    fn the_last_line_is_row_zero() {
        let matrix = Matrix::parse(b"# note\n1 2 # top\n\n3\t1\n", 2, &["a", "b", "c"]).unwrap();
        assert_eq!(serde_json::to_string(&matrix).unwrap(), "[[3,1],[1,2]]");
    }

    #[test]
    fn numbers_names_quotes_and_full_width_commas_read_alike() {
        for text in [
            "1 2\n3 1",
            "sep=,\n1.0,2.0\n3.000000000000000000e+00,1E+00",
            "\"1\",\"2\",\n\"3\";\"1\"",
            "１，２\n3、1 #Top!",
            "Jade,\"cat’s eye\"\n1 jade",
        ] {
            assert_eq!(read(text).unwrap(), "1 2\n3 1\n", "{text}");
        }
    }

    #[test]
    fn faults_name_their_line() {
        for (row, cause) in [
            ("1 4", "`4`"),
            ("1 0", "`0`"),
            ("1 1.5", "`1.5`"),
            ("1", "1 gem"),
            ("#N/A,2", "`#N/A`"),
            ("1,2,#REF!", "`#REF!`"),
        ] {
            let error = read(&format!("1 2\n{row}")).unwrap_err();
            assert!(error.line == Some(2) && error.cause.contains(cause), "{error}");
        }
    }
}
