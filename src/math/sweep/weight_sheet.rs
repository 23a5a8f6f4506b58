//! Reads rows of weights from a sheet, however a spreadsheet saved it.

use crate::authoring::TextReader;
use crate::authoring::decimal::Decimal;
use crate::authoring::sheets::{self as sheet, NumberFormat, Sheet, SheetFile, is_total};
use crate::game::board::Gem;
use crate::game::rules::Level;
use crate::input::limits::MAX_SWEEP_CONFIGS;
use crate::input::text::{excerpt, likeliest, normalized_name};

/// The headings of a column of labels, best first.
const LABEL_HEADINGS: [&str; 10] =
    ["name", "label", "config", "名称", "配置", "", "id", "#", "no", "no."];
/// Short headings that are no misspelt gem, however short the gems' names are.
const FIGURE_HEADINGS: [&str; 3] = ["rtp", "sd", "hit"];

/// One config. Each weight is a number in plain form.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Row {
    pub label: String,
    pub weights: Vec<(Gem, String)>,
    pub has_percent_signs: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Gem(Gem),
    Label,
    Skipped,
}

/// The gem that a header or an argument means: its name in any case, its number, or `gem 3`.
pub(crate) fn find_gem(level: &Level, typed: &str) -> Result<Gem, String> {
    let wanted = normalized_name(typed);
    let named = |same: &dyn Fn(&str) -> bool| {
        level.gems().filter(|(_, kind)| same(kind.name())).map(|(gem, _)| gem).collect::<Vec<_>>()
    };
    let number = wanted.strip_prefix("gem").unwrap_or(&wanted).trim().parse::<u8>().ok();
    match (
        &named(&|name| name == typed.trim())[..],
        &named(&|name| normalized_name(name) == wanted)[..],
    ) {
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

pub(crate) fn read_rows(
    file: &SheetFile,
    level: &Level,
    reader: &TextReader,
) -> Result<Vec<Row>, String> {
    let sheets = file.readings(reader).map_err(|fault| fault.to_string())?;
    if sheets.iter().any(|sheet| has_gems_down(sheet, level)) {
        return Err(
            "the gems are down the first column; transpose the sheet, so that each config is a row"
                .into(),
        );
    }
    let headed = sheets.iter().rev().filter_map(|sheet| Some((find_header(sheet, level)?, sheet)));
    let Some(((_, index), sheet)) = headed.max_by_key(|&((gems, _), _)| gems) else {
        return Err(format!(
            "no row names a gem of level {}; start with a header such as: name,{}",
            level.number(),
            level.gem_names().join(",")
        ));
    };
    let (header, body) = (&sheet.rows[index], &sheet.rows[index + 1..]);
    for title in &sheet.rows[..index] {
        reader.note(format!("line {} is above the header, and was skipped", title.line));
    }
    let columns = columns(header, body, level, reader)
        .map_err(|cause| format!("line {}: {cause}", header.line))?;

    let gem_columns: Vec<_> =
        (0..columns.len()).filter(|&at| matches!(columns[at], Column::Gem(_))).collect();
    let format =
        sheet.number_format(body.iter().flat_map(|row| gem_columns.iter().map(|&at| row.cell(at))));
    let body = without_totals(body, &gem_columns, format, reader);
    if !(1..=MAX_SWEEP_CONFIGS).contains(&body.len()) {
        return Err(format!(
            "it has {} rows below its header; give 1 to {MAX_SWEEP_CONFIGS} configs, one a row",
            body.len()
        ));
    }
    let rows = body.into_iter().zip(1..).map(|(row, number)| {
        read_row(level, &columns, row, format, number)
            .map_err(|cause| format!("line {}: {cause}", row.line))
    });
    rows.collect()
}

fn is_gem_name(level: &Level, cell: &str) -> bool {
    cell.parse::<u8>().is_err() && find_gem(level, cell).is_ok()
}

fn has_gems_down(sheet: &Sheet, level: &Level) -> bool {
    let names_across =
        |row: &sheet::Row| row.cells[1..].iter().any(|cell| is_gem_name(level, cell));
    sheet.rows.iter().filter(|row| is_gem_name(level, row.cell(0))).count() > 1
        && !sheet.rows.iter().any(names_across)
}

/// How many gems the header has, and its index. A title may mention a gem, so the fullest row wins.
fn find_header(sheet: &Sheet, level: &Level) -> Option<(usize, usize)> {
    let rows = || sheet.rows.iter().enumerate().take(20);
    let named = rows().map(|(index, row)| {
        (row.cells.iter().filter(|cell| is_gem_name(level, cell)).count(), index)
    });
    named.rev().max_by_key(|&(gems, _)| gems).filter(|&(gems, _)| gems > 0).or_else(|| {
        // Without names, the first row of numbers is the header if each is another gem's.
        let numbers = |row: &'_ sheet::Row| -> Vec<String> {
            row.cells.iter().filter(|cell| cell.parse::<Decimal>().is_ok()).cloned().collect()
        };
        let (index, row) =
            rows().find(|(_, row)| row.cells.len() > 1 && !numbers(row).is_empty())?;
        let mut gems: Vec<_> =
            numbers(row).iter().map(|cell| find_gem(level, cell).ok()).collect::<Option<_>>()?;
        gems.sort();
        gems.is_sorted_by(|one, next| one < next).then_some((gems.len(), index))
    })
}

fn columns(
    header: &sheet::Row,
    body: &[sheet::Row],
    level: &Level,
    reader: &TextReader,
) -> Result<Vec<Column>, String> {
    let titles: Vec<_> = header.cells.iter().map(|title| normalized_name(title)).collect();
    let cells =
        |index: usize| body.iter().map(move |row| row.cell(index)).filter(|cell| !cell.is_empty());
    let is_word = |cell: &str| cell.contains(char::is_alphabetic) && cell.parse::<f64>().is_err();
    let may_label = |&index: &usize| {
        find_gem(level, &header.cells[index]).is_err() && cells(index).next().is_some()
    };
    let titled = |heading: &&str| {
        (0..titles.len()).filter(may_label).find(|&index| titles[index] == *heading)
    };
    let label = LABEL_HEADINGS
        .iter()
        .find_map(titled)
        .or(Some(0).filter(|first| may_label(first) && cells(0).any(is_word)));

    let (mut columns, mut skipped) = (Vec::new(), Vec::new());
    for (index, title) in header.cells.iter().enumerate() {
        // A column of numbers may be a misspelt gem, and one of words cannot.
        let may_be_a_gem = || {
            let is_known = is_total(title)
                || LABEL_HEADINGS
                    .iter()
                    .chain(&FIGURE_HEADINGS)
                    .any(|known| *known == titles[index]);
            let is_alike = likeliest(title, level.gem_names()).is_some()
                || title.parse::<u8>().is_ok()
                || titles[index].starts_with("gem");
            is_alike && !is_known && !cells(index).all(is_word)
        };
        columns.push(match find_gem(level, title) {
            Ok(gem) if columns.contains(&Column::Gem(gem)) => {
                return Err(format!("`{}` has two columns; keep one", excerpt(title)));
            }
            Ok(gem) => Column::Gem(gem),
            Err(_) if label == Some(index) => Column::Label,
            Err(unknown) if may_be_a_gem() => return Err(unknown),
            Err(_) => {
                skipped.extend(cells(index).next().map(|_| format!("`{}`", excerpt(title))));
                Column::Skipped
            }
        });
    }
    if !skipped.is_empty() {
        reader.note(format!("these columns name no gem, and were skipped: {}", skipped.join(", ")));
    }
    if !header.cells.iter().any(|title| is_gem_name(level, title)) {
        let gems = header.cells.iter().filter_map(|title| find_gem(level, title).ok());
        let names: Vec<_> = gems.map(|gem| level.kind(gem).name()).collect();
        reader.note(format!(
            "line {} was taken for the header, of gems {}",
            header.line,
            names.join(", ")
        ));
    }
    Ok(columns)
}

/// Leaves out each row that is called a total or an average, and whose numbers are one.
fn without_totals<'a>(
    body: &'a [sheet::Row],
    gem_columns: &[usize],
    format: NumberFormat,
    reader: &TextReader,
) -> Vec<&'a sheet::Row> {
    let title =
        |row: &'a sheet::Row| row.cells.iter().take(gem_columns[0]).find(|cell| is_total(cell));
    let number = |row: &sheet::Row, column: usize| {
        let number =
            format.read(without_percent_sign(row.cell(column)).unwrap_or(row.cell(column)))?;
        Some((number.to_string().parse::<f64>().ok()?, number.places()))
    };
    let others: Vec<_> = body.iter().filter(|row| title(row).is_none()).collect();
    let sums: Vec<f64> = (gem_columns.iter())
        .map(|&column| {
            others.iter().filter_map(|row| number(row, column)).map(|(number, _)| number).sum()
        })
        .collect();
    // A total is shown rounded, and may leave cells empty.
    let is_sum_over = |row: &sheet::Row, divisor: f64| {
        gem_columns.iter().zip(&sums).all(|(&column, sum)| {
            number(row, column).is_none_or(|(shown, places)| {
                (shown - sum / divisor).abs() < 0.1_f64.powi(places as i32).max(shown * 1e-12)
            })
        })
    };
    let is_config = |row: &&'a sheet::Row| {
        let Some(title) = title(row) else { return true };
        let is_derived =
            !others.is_empty() && (is_sum_over(row, 1.0) || is_sum_over(row, others.len() as f64));
        let fate = if is_derived {
            "sums up the other rows, and was skipped"
        } else {
            "is not the other rows' total or average, and was kept as a config"
        };
        reader.note(format!("line {}, `{title}`, {fate}", row.line));
        !is_derived
    };
    body.iter().filter(is_config).collect()
}

fn without_percent_sign(cell: &str) -> Option<&str> {
    cell.strip_suffix(['%', '％']).map(str::trim_end)
}

fn read_row(
    level: &Level,
    columns: &[Column],
    row: &sheet::Row,
    format: NumberFormat,
    number: usize,
) -> Result<Row, String> {
    if row.cells.len() > columns.len() {
        return Err("the row has more cells than the header; if its decimals have commas, separate cells with semicolons".into());
    }
    let (mut label, mut weights, mut signs) = (format!("row {number}"), Vec::new(), Vec::new());
    for (index, column) in columns.iter().enumerate() {
        let cell = row.cell(index);
        match column {
            Column::Label if !cell.is_empty() => label = excerpt(cell),
            Column::Gem(gem) => {
                let bare = without_percent_sign(cell);
                signs.push(bare.is_some());
                let weight = format.read(bare.unwrap_or(cell)).ok_or_else(|| {
                    let (name, mark) = (level.kind(*gem).name(), format.mark);
                    match cell {
                        "" => format!("the cell for {name} is empty; give it a weight, which may be 0"),
                        _ => format!("{name} has `{}`; write a weight such as 12{mark}5, with no mark between thousands", excerpt(cell)),
                    }
                })?;
                weights.push((*gem, weight.to_string()));
            }
            Column::Label | Column::Skipped => {}
        }
    }
    if signs.contains(&true) && signs.contains(&false) {
        return Err("only some weights have a percent sign; format them all alike".into());
    }
    Ok(Row { label, weights, has_percent_signs: signs.contains(&true) })
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::game::rules::Rules;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
        read_for(["白玉", "Cat's Eye", "rubí"], bytes.as_ref(), &TextReader::default())
    }

    fn read_for(gems: [&str; 3], bytes: &[u8], reader: &TextReader) -> Result<Vec<String>, String> {
        let gems =
            gems.map(|name| format!("{{ name = \"{name}\", weight = 1, pays = [1] }},")).concat();
        let rules =
            Rules::parse(format!("name = 't'\n[[level]]\nsize = 3\nmin_group = 3\ngem = [{gems}]"))
                .unwrap();
        let brief = |row: Row| {
            row.weights
                .iter()
                .fold(row.label.clone(), |text, (gem, weight)| format!("{text} {gem}={weight}"))
        };
        Ok(read_rows(&SheetFile::of(bytes), &rules.levels()[0], reader)?
            .into_iter()
            .map(brief)
            .collect())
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
            "\u{feff}Weights for 白玉;;\r\n;;\r\nNAME; 白玉 ;CAT’S EYE;\r\na;30,5 %;20%;\r\n\r\nb;1,125%;0%\r\n".into(),
            "sep=,\nidea,gem 1,Gem 2,remarks\na,\"30,5\",20,fine\nb,\"1,125\",0\nTotal,31,20\nAverage,15,10\n".into(),
        ] {
            assert_eq!(read(&bytes).unwrap(), ["a 1=30.5 2=20", "b 1=1.125 2=0"], "{}", String::from_utf8_lossy(&bytes));
        }
        assert_eq!(read("rubí;cat's eye\n1;2").unwrap(), ["row 1 3=1 2=2"]);
        assert_eq!(read("1,2,3\n3,2,1").unwrap(), ["row 1 1=3 2=2 3=1"]);
    }

    #[test]
    fn nothing_is_skipped_or_assumed_without_a_note() {
        let gems = ["jade", "agate", "amber"];
        #[rustfmt::skip]
        let cases: [(_, &[u8], _, _); _] = [
            (gems, b"name,jade,agate\na,5,3\naverage,4,4", "a 1=5 2=3|average 1=4 2=4", "kept as a config"),
            (gems, b"name,jade,agate\na,5,3\nb,2,1\nmean,3.5,2", "a 1=5 2=3|b 1=2 2=1", "line 4, `mean`, sums up"),
            (gems, b"No.,name,jade,RTP,level\n1,a,5,0.96,3", "a 1=5", "`No.`, `RTP`, `level`"),
            (gems, b"name,3,1\na,7,8", "a 3=7 1=8", "of gems amber, jade"),
            (["9", "10", "11"], b"11,9\n7,8", "row 1 3=7 1=8", "of gems 11, 9"),
        ];
        for (gems, bytes, rows, note) in cases {
            let reader = TextReader::default();
            assert_eq!(read_for(gems, bytes, &reader).unwrap().join("|"), rows);
            let notes = reader.into_notes().join("\n");
            assert!(notes.contains(note), "{notes}");
        }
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
