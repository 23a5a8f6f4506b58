//! A game's pays, weights, strips and paylines as a workbook, which `import` reads back.

use std::fmt;

use rust_xlsxwriter::{Format, Workbook, XlsxError};

use crate::authoring::edit::{Key, RulesFile, Section};
use crate::game::rules::{GemSource, Level, Pay, Rules, Strip};
use crate::input::limits::{MAX_REEL_SETS, MAX_SIDE_REELS};

/// What one sheet says of a level or feature. Indexes count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Pays,
    Weights,
    Strips(usize),
    Refills(usize),
    SideReel(usize),
    Paylines,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pays => write!(f, "pays"),
            Self::Weights => write!(f, "weights"),
            Self::Strips(set) => write!(f, "strips {}", set + 1),
            Self::Refills(set) => write!(f, "refills {}", set + 1),
            Self::SideReel(reel) => write!(f, "side reel {}", reel + 1),
            Self::Paylines => write!(f, "paylines"),
        }
    }
}

/// Each sheet that a workbook may have for a level or feature, with its name. Pays come first, since they bring the gems.
pub(crate) fn parts(section: Section) -> impl Iterator<Item = (Part, String)> {
    let owner = match section {
        Section::Level(index) => format!("Level {}", index + 1),
        Section::Feature(index) => format!("Feature {}", index + 1),
    };
    let sets = (0..MAX_REEL_SETS).flat_map(|set| [Part::Strips(set), Part::Refills(set)]);
    let all = [Part::Pays, Part::Weights, Part::Paylines]
        .into_iter()
        .chain(sets)
        .chain((0..MAX_SIDE_REELS).map(Part::SideReel));
    all.map(move |part| (part, format!("{owner} {part}")))
}

#[derive(Clone)]
enum Value {
    Text(String),
    Number(f64),
    Blank,
}

/// A heading, and the cells below it.
type Column = (String, Vec<Value>);

/// A level has no sheet for what it takes whole from the one that it is `like`.
pub(crate) fn write(rules: &Rules, file: &RulesFile) -> Result<Vec<u8>, XlsxError> {
    let (mut workbook, bold) = (Workbook::new(), Format::new().set_bold());
    for (section, level) in rules.sections() {
        for (part, name) in parts(section) {
            let Some(columns) = columns(part, section, level, file) else { continue };
            let sheet = workbook.add_worksheet().set_name(name)?;
            sheet.write_with_format(
                0,
                0,
                format!("{}: {part}", level.name().unwrap_or(rules.name())),
                &bold,
            )?;
            if part == Part::Pays {
                sheet.write(1, 0, "Base bet")?.write(1, 1, file.pays_per())?;
            }
            for ((heading, cells), column) in columns.iter().zip(0..) {
                sheet.write_with_format(3, column, heading, &bold)?.set_column_width(column, 14)?;
                for (cell, row) in cells.iter().zip(4..) {
                    match cell {
                        Value::Text(text) => sheet.write(row, column, text)?,
                        Value::Number(number) => sheet.write(row, column, *number)?,
                        Value::Blank => continue,
                    };
                }
            }
            sheet.set_freeze_panes(4, 1)?;
        }
    }
    workbook.save_to_buffer()
}

fn columns(part: Part, section: Section, level: &Level, file: &RulesFile) -> Option<Vec<Column>> {
    let names = || level.gems().map(|(_, kind)| kind.name());
    let is_own = |key| file.own(Key::Section(section, key)).is_some();
    let gems_have = |keys: &[&str]| {
        names().any(|gem| keys.iter().any(|key| file.own(Key::Gem(section, gem, key)).is_some()))
    };
    let set = |set: usize| match level.source() {
        GemSource::Reels(reels) => reels.sets.get(set).filter(|_| is_own("reels")),
        GemSource::Weights(_) => None,
    };
    let strips = |strips: &[Strip]| {
        let stops = |strip: &Strip| {
            strip.gems().iter().map(|&gem| Value::Text(level.kind(gem).name().into())).collect()
        };
        Some(numbered("Stop", strips.iter().map(stops).collect()))
    };
    match part {
        Part::Pays => gems_have(&["pays", "min_group"]).then(|| pays(level, file.pays_per())),
        Part::Weights => (gems_have(&["weight", "refill_weight"]) && set(0).is_none())
            .then(|| weights(section, level, file)),
        Part::Strips(index) => strips(&set(index)?.strips),
        Part::Refills(index) => strips(set(index)?.refill_strips.as_ref()?),
        Part::SideReel(index) => strips(std::slice::from_ref(
            &level.side_reels().get(index).filter(|_| is_own("side_reel"))?.strip,
        )),
        Part::Paylines => is_own("paylines").then(|| {
            let from_the_top = |line: &Vec<u8>, column: usize| {
                Value::Number(level.rows() as f64 - f64::from(line[column]))
            };
            numbered(
                "Line",
                (0..level.columns())
                    .map(|column| {
                        level.paylines().iter().map(|line| from_the_top(line, column)).collect()
                    })
                    .collect(),
            )
        }),
    }
}

fn numbered(heading: &str, reels: Vec<Vec<Value>>) -> Vec<Column> {
    let positions = (1..=reels.iter().map(Vec::len).max().unwrap_or(0))
        .map(|number| Value::Number(number as f64));
    let positions = (heading.into(), positions.collect());
    [positions]
        .into_iter()
        .chain(reels.into_iter().zip(1..).map(|(cells, reel)| (format!("Reel {reel}"), cells)))
        .collect()
}

/// A column for each band of sizes in which no pay changes. There are at least two, so that the base bet reads as a title.
fn pays(level: &Level, credits: u64) -> Vec<Column> {
    let gems: Vec<_> = level.gems().filter(|(_, kind)| !kind.pays().is_empty()).collect();
    let pays_for = |size| -> Vec<_> {
        gems.iter()
            .map(|&(gem, kind)| (size >= kind.least_size()).then(|| level.listed_pay(gem, size)))
            .collect()
    };
    let sizes = (0..=level.grid().cell_count()).skip_while(|&size| {
        pays_for(size).iter().all(|pay| pay.is_none_or(|pay| pay == Pay::ZERO))
    });
    let sizes: Vec<_> = sizes.collect();
    let mut starts: Vec<_> =
        sizes.chunk_by(|&one, &next| pays_for(one) == pays_for(next)).map(|band| band[0]).collect();
    while starts.len() < 2 {
        starts.push(starts.last().map_or(level.min_group(), |last| last + 1));
    }
    let band = |(index, &least): (usize, &usize)| {
        let heading = match starts.get(index + 1) {
            None => format!("{least}+"),
            Some(&next) if next == least + 1 => least.to_string(),
            Some(next) => format!("{least}-{}", next - 1),
        };
        let in_credits = |pay: Pay| Value::Number(pay.0 as f64 * credits as f64 / 100.0);
        (
            heading,
            pays_for(least).into_iter().map(|pay| pay.map_or(Value::Blank, in_credits)).collect(),
        )
    };
    let names =
        ("Gem".into(), gems.iter().map(|(_, kind)| Value::Text(kind.name().into())).collect());
    [names].into_iter().chain(starts.iter().enumerate().map(band)).collect()
}

/// In the units of the rules file, which the levels that are `like` this one share.
fn weights(section: Section, level: &Level, file: &RulesFile) -> Vec<Column> {
    let names = || level.gems().map(|(_, kind)| kind.name());
    let by_reel = |key: &str| -> Vec<Vec<f64>> {
        let weight = |gem, reel| {
            [key, "weight"].iter().find_map(|key| file.number(Key::Gem(section, gem, key), reel))
        };
        (0..level.columns())
            .map(|reel| names().map(|gem| weight(gem, reel).unwrap_or(0.0)).collect())
            .collect()
    };
    let (opening, refill) = (by_reel("weight"), by_reel("refill_weight"));
    let mut columns =
        vec![("Gem".to_owned(), names().map(|name| Value::Text(name.into())).collect())];
    for (all, each, reels) in [("Weight", "Reel", &opening), ("Refill", "Refill", &refill)]
        .into_iter()
        .take(if opening == refill { 1 } else { 2 })
    {
        let cells = |reel: &Vec<f64>| reel.iter().copied().map(Value::Number).collect();
        match reels.iter().all(|reel| *reel == reels[0]) {
            true => columns.push((all.into(), cells(&reels[0]))),
            false => columns.extend(
                reels
                    .iter()
                    .zip(1..)
                    .map(|(reel, number)| (format!("{each} {number}"), cells(reel))),
            ),
        }
    }
    columns
}
