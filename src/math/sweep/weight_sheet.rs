//! Reads rows of weights from a CSV file, however a spreadsheet saved it.

use encoding_rs::{GBK, WINDOWS_1252};

use crate::game::board::Gem;
use crate::game::rules::Level;
use crate::game::rules::decimal::Decimal;
use crate::input::limits::{MAX_SWEEP_CONFIGS, MAX_TEXT_FILE_BYTES};
use crate::input::sheet::Sheet;
use crate::input::text::{self, excerpt, likeliest};

const LABEL_HEADERS: [&str; 9] = ["", "name", "label", "config", "id", "#", "no", "名称", "配置"];
/// A row or column with one of these titles adds the others up, and is no config or gem.
const SUM_TITLES: [&str; 7] = ["total", "sum", "average", "mean", "合计", "总计", "平均"];

/// One config. Each weight is a number in plain form.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Row {
    pub label: String,
    pub weights: Vec<(Gem, String)>,
    pub has_percent_signs: bool,
}

type Record = (usize, Vec<String>);

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Gem(Gem),
    Label,
    Note,
}

/// The gem that a header or an argument means: its name in any case, its number, or `gem 3`.
pub(crate) fn find_gem(level: &Level, typed: &str) -> Result<Gem, String> {
    let plain = |name: &str| {
        name.split_whitespace().collect::<Vec<_>>().join(" ").replace('’', "'").to_lowercase()
    };
    let wanted = plain(typed);
    let named = |same: &dyn Fn(&str) -> bool| {
        level.gems().filter(|(_, kind)| same(kind.name())).map(|(gem, _)| gem).collect::<Vec<_>>()
    };
    let number = wanted.strip_prefix("gem").unwrap_or(&wanted).trim().parse::<u8>().ok();
    match (&named(&|name| name == typed.trim())[..], &named(&|name| plain(name) == wanted)[..]) {
        ([gem], _) | (_, [gem]) => Ok(*gem),
        _ => level.gems().map(|(gem, _)| gem).find(|gem| Some(gem.number()) == number).ok_or_else(
            || {
                let names = level.gems().map(|(_, kind)| kind.name());
                let remedy = match likeliest(typed, names.clone()) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("its gems are {}", names.collect::<Vec<_>>().join(", ")),
                };
                let owner = level.name().map_or(format!("level {}", level.number()), String::from);
                format!("{owner} has no gem `{}`; {remedy}", excerpt(typed))
            },
        ),
    }
}

pub(crate) fn read_rows(bytes: &[u8], level: &Level) -> Result<Vec<Row>, String> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err("this is a workbook, not CSV; save the sheet as CSV".into());
    }
    match text::decode(bytes) {
        Ok(text) => read_text(&text, level),
        Err(error) if error.line.is_none() || bytes.len() > MAX_TEXT_FILE_BYTES => {
            Err(format!("{}; {}", error.cause, error.remedy))
        }
        // A wrong guess cannot pass, because the headers must spell the level's gems.
        Err(_) => {
            let read = |text| read_text(&text::with_unix_line_ends(text), level);
            let chinese = GBK.decode_without_bom_handling_and_without_replacement(bytes).map(read);
            let western = || read(WINDOWS_1252.decode_without_bom_handling(bytes).0);
            chinese.map_or_else(western, |rows| rows.or_else(|error| western().or(Err(error))))
        }
    }
}

fn read_text(text: &str, level: &Level) -> Result<Vec<Row>, String> {
    let is_name = |cell: &str| cell.parse::<u8>().is_err() && find_gem(level, cell).is_ok();
    // A header has names or all numbers in order; a title may mention one gem, so the fullest row wins.
    let gems_named = |cells: &[String]| {
        let named = cells.iter().filter(|cell| is_name(cell)).count();
        let numbers = cells.iter().filter_map(|cell| cell.parse::<u8>().ok());
        if numbers.eq(level.gems().map(|(gem, _)| gem.number())) {
            level.gems().len()
        } else {
            named
        }
    };
    let mut best = (0, b',', Vec::new());
    for delimiter in *b",;\t" {
        let mut records = records(text, delimiter)?;
        let names_down = records.iter().filter(|(_, cells)| is_name(&cells[0])).count();
        if names_down > 1
            && records.iter().all(|(_, cells)| !cells[1..].iter().any(|cell| is_name(cell)))
        {
            return Err("the gems are down the first column; transpose the sheet, so that each config is a row".into());
        }
        let counts = records.iter().take(20).map(|(_, cells)| gems_named(cells));
        if let Some((index, count)) = counts
            .enumerate()
            .min_by_key(|&(_, count)| usize::MAX - count)
            .filter(|&(_, count)| count > best.0)
        {
            best = (count, delimiter, records.split_off(index));
        }
    }
    let (_, delimiter, mut records) = best;
    let header_line = records.first().map(|(line, _)| *line);
    records.retain(|(line, cells)| {
        Some(*line) == header_line || !SUM_TITLES.contains(&&*cells[0].to_lowercase())
    });
    let Some(((header_line, header), body)) = records.split_first() else {
        let names: Vec<_> = level.gems().map(|(_, kind)| kind.name()).collect();
        return Err(format!(
            "no row names a gem of level {}; start with a header such as: name,{}",
            level.number(),
            names.join(",")
        ));
    };
    if !(1..=MAX_SWEEP_CONFIGS).contains(&body.len()) {
        return Err(format!(
            "it has {} rows below its header; give 1 to {MAX_SWEEP_CONFIGS} configs, one a row",
            body.len()
        ));
    }
    let columns =
        columns(header, body, level).map_err(|cause| format!("line {header_line}: {cause}"))?;
    let is_gem = |(column, _): &(&Column, &String)| matches!(column, Column::Gem(_));
    let numbers = body
        .iter()
        .flat_map(|(_, cells)| columns.iter().zip(cells).filter(is_gem))
        .map(|(_, cell)| &**cell);
    let mark = decimal_mark(numbers, delimiter);
    let rows = body.iter().zip(1..).map(|((line, cells), number)| {
        read_row(level, &columns, cells, mark, number)
            .map_err(|cause| format!("line {line}: {cause}"))
    });
    rows.collect()
}

/// The rows that are not blank, with their line numbers.
fn records(text: &str, delimiter: u8) -> Result<Vec<Record>, String> {
    let sheet =
        Sheet::split(text, delimiter).map_err(|it| format!("{}; {}", it.cause, it.remedy))?;
    Ok(sheet.rows.into_iter().map(|row| (row.line, row.cells)).collect())
}

fn columns(header: &[String], body: &[Record], level: &Level) -> Result<Vec<Column>, String> {
    let mut columns = Vec::new();
    for (index, title) in header.iter().enumerate() {
        let cells = || {
            body.iter().filter_map(|(_, cells)| cells.get(index)).filter(|cell| !cell.is_empty())
        };
        let (lower, has_words) =
            (title.to_lowercase(), cells().any(|cell| cell.contains(char::is_alphabetic)));
        columns.push(match find_gem(level, title) {
            Ok(gem) if columns.contains(&Column::Gem(gem)) => {
                return Err(format!("`{}` has two columns; keep one", excerpt(title)));
            }
            Ok(gem) => Column::Gem(gem),
            Err(_)
                if SUM_TITLES.contains(&&*lower)
                    || (cells().next().is_none() && title.is_empty()) =>
            {
                Column::Note
            }
            Err(_)
                if !columns.contains(&Column::Label)
                    && (LABEL_HEADERS.contains(&&*lower) || (index == 0 && has_words)) =>
            {
                Column::Label
            }
            // A column of numbers may be a misspelt gem, and one of words cannot.
            Err(_)
                if cells().all(|cell| {
                    cell.contains(char::is_alphabetic) && cell.parse::<f64>().is_err()
                }) =>
            {
                Column::Note
            }
            Err(unknown) => return Err(unknown),
        });
    }
    Ok(columns)
}

/// The mark that the numbers show to be their decimal one, else the one usual with the delimiter.
fn decimal_mark<'a>(mut numbers: impl Iterator<Item = &'a str>, delimiter: u8) -> char {
    let shown = numbers.find_map(|number| {
        let at = number.rfind(['.', ','])?;
        let (whole, rest) = (&number[..at], &number[at + 1..]);
        let may_be_thousands =
            rest.len() == 3 && !rest.ends_with('%') && !whole.starts_with('0') && !whole.is_empty();
        number[at..].chars().next().filter(|_| !may_be_thousands)
    });
    shown.unwrap_or(if delimiter == b';' { ',' } else { '.' })
}

fn read_row(
    level: &Level,
    columns: &[Column],
    cells: &[String],
    mark: char,
    number: usize,
) -> Result<Row, String> {
    if cells.len() > columns.len() {
        return Err("the row has more cells than the header; if its decimals have commas, separate cells with semicolons".into());
    }
    let (mut label, mut weights, mut signs) = (format!("row {number}"), Vec::new(), Vec::new());
    for (index, column) in columns.iter().enumerate() {
        let cell = cells.get(index).map_or("", String::as_str);
        match column {
            Column::Label if !cell.is_empty() => label = excerpt(cell),
            Column::Gem(gem) => {
                let bare = cell.strip_suffix(['%', '％']).map(str::trim_end);
                signs.push(bare.is_some());
                let weight = plain_number(bare.unwrap_or(cell), mark).ok_or_else(|| {
                    let name = level.kind(*gem).name();
                    match cell {
                        "" => format!("the cell for {name} is empty; give it a weight, which may be 0"),
                        _ => format!("{name} has `{}`; write a weight such as 12{mark}5, with no mark between thousands", excerpt(cell)),
                    }
                })?;
                weights.push((*gem, weight));
            }
            Column::Label | Column::Note => {}
        }
    }
    if signs.contains(&true) && signs.contains(&false) {
        return Err("only some weights have a percent sign; format them all alike".into());
    }
    Ok(Row { label, weights, has_percent_signs: signs.contains(&true) })
}

fn plain_number(cell: &str, mark: char) -> Option<String> {
    let other_mark = if mark == ',' { '.' } else { ',' };
    let number: Decimal =
        Some(cell).filter(|cell| !cell.contains(other_mark))?.replace(mark, ".").parse().ok()?;
    Some(number.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::rules::Rules;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
        let gems = ["白玉", "Cat's Eye", "rubí"]
            .map(|name| format!("{{ name = \"{name}\", weight = 1, pays = [1] }},"))
            .concat();
        let rules =
            Rules::parse(format!("name = 't'\n[[level]]\nsize = 3\nmin_group = 3\ngem = [{gems}]"))
                .unwrap();
        let brief = |row: Row| {
            row.weights
                .iter()
                .fold(row.label.clone(), |text, (gem, weight)| format!("{text} {gem}={weight}"))
        };
        Ok(read_rows(bytes.as_ref(), &rules.levels()[0])?.into_iter().map(brief).collect())
    }

    #[test]
    fn sheets_read_alike_however_they_were_saved() {
        let clean = "name,白玉,Cat's Eye\na,30.5,20\nb,1.125,0\n";
        let utf16: Vec<_> = format!("\u{feff}{}", clean.replace(',', "\t"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in [
            clean.into(),
            utf16,
            GBK.encode(clean).0.into_owned(),
            "\u{feff}Weights for 白玉;;\r\n;;\r\nNAME; 白玉 ;CAT’S EYE;\r\na;30,5 %;20%;\r\n\r\nb;1,125%;0%\r\n".into(),
            "sep=,\nidea,gem 1,Gem 2,remarks\na,\"30,5\",20,fine\nb,\"1,125\",0\nTotal,31,20\nAverage,15,10\n".into(),
        ] {
            assert_eq!(read(&bytes).unwrap(), ["a 1=30.5 2=20", "b 1=1.125 2=0"], "{}", String::from_utf8_lossy(&bytes));
        }
        assert_eq!(read(WINDOWS_1252.encode("rubí;cat's eye\n1;2").0).unwrap(), ["row 1 3=1 2=2"]);
        assert_eq!(read("1,2,3\n3,2,1").unwrap(), ["row 1 1=3 2=2 3=1"]);
    }

    #[test]
    fn what_could_be_misread_is_refused_with_its_line() {
        for (text, words) in [
            ("rubi,白玉\n1,2", "line 1: level 1 has no gem `rubi`; did you mean `rubí`?"),
            ("rubí,白玉\n\n1,5,2,5", "line 3: the row has more cells"),
            ("rubí,白玉\n\"1,000\",2", "no mark between thousands"),
            ("rubí;白玉\n1.000;2", "no mark between thousands"),
            ("rubí,白玉\n30%,0.7", "only some weights"),
            ("rubí,白玉\n1,", "the cell for 白玉 is empty"),
            ("rubí,白玉\n1,-2", "`-2`"),
            ("rubí,RUBÍ\n1,2", "two columns"),
            ("gem,1,2,3\nrubí,1,2,3\n白玉,4,5,6", "transpose"),
            ("30,20,10", "no row names a gem"),
            ("rubí,白玉", "0 rows"),
            ("PK\x03\x04", "workbook"),
        ] {
            assert!(read(text).unwrap_err().contains(words), "{text}: {:?}", read(text));
        }
    }
}
