//! What a line that is not valid TOML most likely meant.

use crate::input::text::{PATH_REMEDY, as_pasted};

pub(super) fn remedy(line: &str) -> &'static str {
    // Names and comments may hold anything, so only the rest of the line is looked at.
    let unquoted: String = line.split(['"', '\'']).step_by(2).collect();
    let code = unquoted.split('#').next().unwrap_or_default();
    let chars: Vec<_> = code.chars().collect();
    let after_digit = |wanted: &[char]| {
        chars.windows(2).any(|pair| pair[0].is_ascii_digit() && wanted.contains(&pair[1]))
    };
    let words: Vec<_> = code.split_whitespace().collect();
    let has_bare_gap = words.windows(2).any(|pair| {
        pair[0].ends_with(|c: char| c.is_ascii_digit())
            && pair[1].starts_with(|c: char| c.is_ascii_digit())
    });

    if code.contains(['“', '”', '‘', '’']) {
        "use straight quotes (\") rather than curly ones"
    } else if code.contains(|c| ('０'..='９').contains(&c)) {
        "type the digits in half width, such as 4 for ４"
    } else if code.contains(['。', '．']) {
        "write a plain point in decimals, such as 50.5 for 50。5"
    } else if code.contains('、') {
        "put plain commas between a list's entries, such as [2, 3] for [2、3]"
    } else if code.contains(['\u{3000}', '\u{a0}', '【', '】']) || as_pasted(code) != code.trim()
    {
        "replace the full-width punctuation, non-breaking spaces or invisible characters with plain ones"
    } else if code.contains('%') {
        "leave out the % sign: weights are plain numbers, and only their ratio counts"
    } else if after_digit(&['/']) {
        "write no fractions: only the ratio of weights counts, so 1/3 and 2/3 are 1 and 2"
    } else if code.trim_start().starts_with("size") && after_digit(&['x', 'X', '×', '*']) {
        BOARD_REMEDY
    } else if after_digit(&['x', 'X', '×']) || code.contains('×') {
        "leave out the x: a pay is a plain number, and is already a multiple of the stake"
    } else if has_bare_gap {
        "put commas between the numbers and [brackets] around them; `gemfall import` reads a pasted sheet"
    } else if code.contains('{') && after_digit(&['+']) {
        "put a band of sizes in quotes, such as \"12+\" = 10"
    } else if line.contains('\\') {
        PATH_REMEDY
    } else {
        "write `key = value` with text in \"quotes\" and a point in decimals; \
         `gemfall games duobao` prints a file to start from"
    }
}

pub(super) const BOARD_REMEDY: &str =
    "for a board such as 6x5, write `columns = 6` and `rows = 5` in place of `size`";
