//! Reads rows of weights from a sheet, however a spreadsheet saved it.

use crate::authoring::TextReader;
use crate::authoring::sheets::SheetFile;
use crate::authoring::sheets::numbers::{DecimalMark, is_number};
use crate::authoring::sheets::table::{Entry, SHARES, Table};
use crate::game::board::Gem;
use crate::game::rules::Level;
use crate::input::limits::MAX_SWEEP_CONFIGS;
use crate::input::text::{FileFault, excerpt, likeliest, normalized_name};

/// The headings of a column of labels, best first.
const LABELS: [&str; 10] = ["name", "label", "config", "名称", "配置", "", "id", "#", "no", "no."];
const AVERAGES: &[&str] = &["average", "mean", "平均"];

/// One config. Each weight is a number in plain form.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Row {
    pub label: String,
    pub weights: Vec<(Gem, String)>,
    pub has_percent_signs: bool,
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
    let names = level.gem_names();
    let rows = file.read(reader).and_then(|sheet| {
        sheet.with_table(&names, reader, |table| {
            let named = |table: &Table<'_>| {
                table.rows[0]
                    .iter()
                    .filter(|entry| !is_number(entry.text) && find_gem(level, entry.text).is_ok())
                    .count()
            };
            let across = table.transposed();
            let table = if named(&across) > named(&table).max(1) { across } else { table };
            configs(&table.without_totals(&names, reader), level, reader)
        })
    });
    rows.map_err(|fault| fault.to_string())
}

/// `table` has the gems across its top.
fn configs(table: &Table<'_>, level: &Level, reader: &TextReader) -> Result<Vec<Row>, FileFault> {
    let mut gems: Vec<(usize, Gem)> = Vec::new();
    for (column, heading) in table.rows[0].iter().enumerate() {
        match find_gem(level, heading.text) {
            Ok(gem) if gems.iter().any(|&(_, other)| other == gem) => {
                return Err(heading.fault("names a gem again", "keep one column for it"));
            }
            Ok(gem) => gems.push((column, gem)),
            Err(unknown)
                if !table.is_no_data(column)
                    && likeliest(heading.text, level.gem_names()).is_some()
                    && !heading.is_one_of(&LABELS) =>
            {
                return Err(heading.fault("is not a gem", unknown));
            }
            Err(_) => {}
        }
    }
    if gems.is_empty() {
        let remedy = format!("start with a header such as: name,{}", level.gem_names().join(","));
        return Err(FileFault::new(
            None,
            format!("no row names a gem of level {}", level.number()),
            remedy,
        ));
    }
    if !(1..=MAX_SWEEP_CONFIGS).contains(&(table.rows.len() - 1)) {
        let cause = format!("it has {} rows below its header", table.rows.len() - 1);
        return Err(FileFault::new(
            None,
            cause,
            format!("give 1 to {MAX_SWEEP_CONFIGS} configs, one a row"),
        ));
    }
    let others = || table.columns().filter(|column| gems.iter().all(|(at, _)| at != column));
    // Numbers without a heading, after the weights, are more likely the halves of decimals.
    let may_label = |column: &usize| !table.heading(*column).is_blank() || *column == 0;
    let label = LABELS.iter().find_map(|&word| {
        others().filter(may_label).find(|&column| table.heading(column).is_one_of(&[word]))
    });
    let label = label.or(others().next().filter(|&first| first == 0 && table.is_no_data(first)));
    let used: Vec<_> = gems.iter().map(|&(column, _)| column).chain(label).collect();
    table.require_accounted(
        &used,
        |column| table.heading(column).is_one_of(SHARES),
        "a gem's weights",
        reader,
    )?;

    let mark = DecimalMark::of(gems.iter().flat_map(|&(column, _)| table.body(column)));
    let mut rows: Vec<(Row, Vec<f64>)> = Vec::new();
    for (row, number) in table.rows[1..].iter().zip(1..) {
        let cells: Vec<Entry<'_>> = gems.iter().map(|&(column, _)| row[column]).collect();
        let (weights, name) = (
            mark.weights(&cells)?,
            label.map(|column| row[column]).filter(|name| !name.is_blank()),
        );
        // An average is shown rounded. A config may have that name too.
        let is_mean = |at: usize| {
            let mean = rows.iter().map(|(_, weights)| weights[at]).sum::<f64>() / rows.len() as f64;
            (weights[at].to_f64() - mean).abs() < 0.1_f64.powi(weights[at].places() as i32)
        };
        if let Some(name) =
            name.filter(|name| name.is_one_of(AVERAGES) && (0..gems.len()).all(is_mean))
        {
            reader.note(format!("{} sums up the rows above it, and was skipped", name.shown()));
            continue;
        }
        let config = Row {
            label: name.map_or(format!("row {number}"), |name| excerpt(name.text)),
            weights: gems
                .iter()
                .zip(&weights)
                .map(|(&(_, gem), weight)| (gem, weight.to_string()))
                .collect(),
            has_percent_signs: cells.iter().any(|cell| cell.is_percentage()),
        };
        rows.push((config, weights.iter().map(|weight| weight.to_f64()).collect()));
    }
    if gems.iter().all(|&(column, _)| is_number(table.heading(column).text)) {
        let names: Vec<_> = gems.iter().map(|&(_, gem)| level.kind(gem).name()).collect();
        reader
            .note(format!("the first row was taken for the header, of gems {}", names.join(", ")));
    }
    Ok(rows.into_iter().map(|(config, _)| config).collect())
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
        assert_eq!(read("gem,a\nrubí,1\n白玉,4").unwrap(), ["a 3=1 1=4"]);
        assert_eq!(read("1,2,3\n3,2,1").unwrap(), ["row 1 1=3 2=2 3=1"]);
    }

    #[test]
    fn nothing_is_skipped_or_assumed_without_a_note() {
        let gems = ["jade", "agate", "amber"];
        #[rustfmt::skip]
        let cases: [(_, &[u8], _, _); _] = [
            (gems, b"Ideas\nname,jade,agate\na,5,3\naverage,4,4", "a 1=5 2=3|average 1=4 2=4", "row 1 was taken for a title"),
            (gems, b"name,jade,agate\na,5,3\nb,2,1\nmean,3.5,2", "a 1=5 2=3|b 1=2 2=1", "cell A4 (`mean`) sums up"),
            (gems, b"No.,name,jade,RTP\n1,a,5,0.96", "a 1=5", "cell D1 (`RTP`)"),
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
            ("rubi,白玉\n1,2", "level 1 has no gem `rubi`; did you mean `rubí`?"),
            ("rubí,白玉\n\n1,5,2,5", "cell C3 (`2`) starts numbers"),
            ("rubí,白玉,level\n1,2,3", "cell C1 (`level`) starts numbers"),
            ("rubí,白玉\n\"1,000\",2", "no mark between thousands"),
            ("rubí;白玉\n1.000;2", "no mark between thousands"),
            ("rubí,白玉\n30%,0.7", "cell A2 (`30%`) differs"),
            ("rubí,白玉\n1,", "cell B2 (``) is not a weight"),
            ("rubí,白玉\n1,-2", "`-2`"),
            ("rubí,RUBÍ\n1,2", "names a gem again"),
            ("30,20,10", "no row names a gem"),
            ("rubí,白玉", "0 rows"),
            ("PK\x03\x04", "workbook"),
        ] {
            assert!(read(text).unwrap_err().contains(words), "{text}: {:?}", read(text));
        }
    }
}
