//! Reads a big matrix that a person wrote down, top row first.

use crate::authoring::decimal::Decimal;
use crate::game::board::{Gem, Matrix};
use crate::game::fair::Nonce;
use crate::game::round::swap::SwapRound;
use crate::game::round::{Round, play};
use crate::game::rules::{Level, Rules};
use crate::game::score::Scorer;
use crate::game::spin::{RanOut, RecordedDealer, misplaced_in_opening};
use crate::input::text::{self, QUOTES, as_pasted, counted, excerpt, normalized_name};

/// What is wrong with a matrix file, or with a matrix that is too short for its cascade.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}\n  help: {remedy}", line.map(|n| format!("line {n}: ")).unwrap_or_default())]
#[non_exhaustive]
pub struct MatrixError {
    /// The line at fault, from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
}

impl Round {
    /// Resolves the paid spin that a matrix file forces. The nonce is 0, any moves are the first legal
    /// ones, and free spins are won but not played.
    pub fn from_matrix_file(
        rules: &Rules,
        level: &Level,
        file: &[u8],
    ) -> Result<Self, MatrixError> {
        let matrix = Matrix::parse(file, level.columns(), &level.gem_names())?;
        if let Some(cell) = misplaced_in_opening(level, &matrix) {
            let cause = format!(
                "cell {cell} of the opening board is a wild or a drill, or completes a run"
            );
            return Err(MatrixError {
                line: None,
                cause,
                remedy: "a level with moves opens with none of those".into(),
            });
        }
        let mut dealer = RecordedDealer::of_matrix(&matrix);
        let resolved = match level.moves() {
            None => {
                let mut scorer = Scorer::new(rules, level);
                play::spin(&mut scorer, &mut dealer).map(|()| scorer.into_round(Nonce::FIRST))
            }
            Some(_) => SwapRound::open(rules, level, RecordedDealer::of_matrix(&matrix))
                .and_then(|round| round.finish(Nonce::FIRST, |_, _| 0)),
        };
        if let Some(topic) = dealer.lacked {
            return Err(MatrixError {
        line: None,
        cause: format!("the spin draws {topic}, and a matrix holds only gems"),
        remedy: "resolve the round from seeds, or give that choice one value in a copy of the rules".into(),
    });
        }
        let rows = counted(matrix.height() as u64, "row");
        let round = resolved.map_err(|RanOut { column }| MatrixError {
            line: None,
            cause: if matrix.height() < level.rows() {
                format!("the matrix has {rows}, and the opening board alone has {}", level.rows())
            } else {
                format!("the matrix runs out in column {column} (the leftmost is 0): the cascade needs more than its {rows}")
            },
            remedy: "add rows at the top of the file".into(), })?;
        if !round.paid_spin.multiplier_gems.is_empty() {
            return Err(MatrixError {
        line: None,
        cause: "the last board holds a multiplier gem, and a matrix cannot say what factor it draws".into(),
        remedy: "replace that gem, or resolve the round from seeds".into(),
    });
        }
        Ok(round)
    }
}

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
            remedy: error.remedy,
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
                names
                    .iter()
                    .position(|name| normalized_name(&as_pasted(name)) == normalized_name(word))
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
