//! The PAR sheet: a workbook of probabilities and returns. Names are written as text, never as formulas.

use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};

use super::game::{level_in_words, limits_in_words};
use super::html::DISCLAIMER;
use super::lab::facts;
use super::odds::cap_in_words;
use super::simulation::{bucket_label, warnings};
use super::workbench::{TOLERANCE_NOTE, tolerances};
use crate::game::rules::{Level, Role, Rules, Weights};
use crate::math::estimate::{STAKE, Z90};
use crate::math::level::GemAndSize;
use crate::math::study::Figures;
use crate::math::study::dossier::{Dossier, GameDossier, LevelDossier};

const WHOLE: &str = "#,##0";
const DECIMAL: &str = "#,##0.00";
const PERCENT: &str = "0.0000%";
const SCIENTIFIC: &str = "0.000E+00";

enum Entry {
    Text(String),
    /// Text among numbers.
    Word(&'static str),
    Number(f64, &'static str),
    Blank,
}

fn text(text: impl ToString) -> Entry {
    Entry::Text(text.to_string())
}

fn number(number: impl Into<Option<f64>>, format: &'static str) -> Entry {
    number
        .into()
        .filter(|number| number.is_finite())
        .map_or(Entry::Blank, |number| Entry::Number(number, format))
}

/// Writes a worksheet from the top down.
struct Page<'a> {
    sheet: &'a mut Worksheet,
    row: u32,
}

impl<'a> Page<'a> {
    fn new(workbook: &'a mut Workbook, name: &str) -> Result<Self, XlsxError> {
        let sheet =
            workbook.add_worksheet().set_name(name)?.set_landscape().set_print_fit_to_pages(1, 0);
        sheet.set_footer("&L&A&R&P").set_column_range_width(1, 17, 18)?.set_column_width(0, 30)?;
        Ok(Self { sheet, row: 0 })
    }

    fn row(&mut self, entries: impl IntoIterator<Item = Entry>) -> Result<(), XlsxError> {
        for (entry, column) in entries.into_iter().zip(0..) {
            match entry {
                Entry::Text(text) => self.sheet.write_string(self.row, column, text)?,
                Entry::Word(word) => self.sheet.write_string_with_format(
                    self.row,
                    column,
                    word,
                    &Format::new().set_align(FormatAlign::Right),
                )?,
                Entry::Number(number, format) => self.sheet.write_number_with_format(
                    self.row,
                    column,
                    number,
                    &Format::new().set_num_format(format),
                )?,
                Entry::Blank => continue,
            };
        }
        self.row += 1;
        Ok(())
    }

    fn header(&mut self, titles: impl IntoIterator<Item = impl ToString>) -> Result<(), XlsxError> {
        self.row += u32::from(self.row > 0);
        // Programs do not agree on fitting a row to its wrapped text.
        self.sheet.set_row_height(self.row, 32)?;
        let format = Format::new()
            .set_bold()
            .set_text_wrap()
            .set_background_color(0xE3_EE_F6)
            .set_border_bottom(FormatBorder::Thin);
        for (title, column) in titles.into_iter().zip(0..) {
            let align = if column == 0 { FormatAlign::Left } else { FormatAlign::Right };
            self.sheet.write_string_with_format(
                self.row,
                column,
                title.to_string(),
                &format.clone().set_align(align),
            )?;
        }
        self.row += 1;
        Ok(())
    }
}

pub(crate) fn par_sheet(dossier: &Dossier<'_>, figures: &Figures) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    let mut page = Page::new(&mut workbook, "Summary")?;
    page.header(["PAR sheet"])?;
    page.row([
        text("Made by"),
        text(format!("gemfall {}. {DISCLAIMER}", env!("CARGO_PKG_VERSION"))),
    ])?;
    let warnings =
        warnings(dossier.study, figures).into_iter().map(|warning| ("Warning".into(), warning));
    facts(dossier.study)
        .into_iter()
        .chain(warnings)
        .try_for_each(|(name, value)| page.row([text(name), text(value)]))?;
    dossier.games.iter().try_for_each(|game| summary(&mut page, game))?;

    for (game, index) in dossier.games.iter().zip(1..) {
        for level in &game.levels {
            let prefix =
                if dossier.games.len() > 1 { format!("Game {index} ") } else { String::new() };
            let mut page =
                Page::new(&mut workbook, &format!("{prefix}Level {}", level.level.number()))?;
            page.row([text(format!(
                "{}, level {}: {}",
                game.game.rules.name(),
                level.level.number(),
                level_in_words(level.level)
            ))])?;
            weights(&mut page, level.level)?;
            prizes(&mut page, &game.game.rules, level)?;
            spread(&mut page, level)?;
        }
    }
    workbook.save_to_buffer()
}

fn summary(
    page: &mut Page<'_>,
    GameDossier { game, levels, journey, .. }: &GameDossier<'_>,
) -> Result<(), XlsxError> {
    let titles = [
        "Rounds",
        if game.rules.bonus().is_some() { "RTP without bonus" } else { "RTP" },
        "RTP low, 95%",
        "RTP high, 95%",
        "Hit rate",
        "SD",
        "Volatility index, 90%",
        "Biggest win",
        "RTP with the exact first drop",
    ];
    page.header([game.rules.name()].into_iter().chain(titles))?;
    for LevelDossier { figures, .. } in levels {
        let rates = [figures.rtp, figures.rtp_ci95[0], figures.rtp_ci95[1], figures.hit_rate]
            .map(|rate| number(rate, PERCENT));
        let spreads = [figures.sd, Z90 * figures.sd, figures.max_pay.0 as f64 / STAKE]
            .map(|stakes| number(stakes, DECIMAL));
        page.row(
            [text(format!("Level {}", figures.level)), number(figures.rounds as f64, WHOLE)]
                .into_iter()
                .chain(rates)
                .chain(spreads)
                .chain([number(figures.rtp_tighter, PERCENT)]),
        )?;
    }
    page.row([text(limits_in_words(&game.rules))])?;
    if let Some(journey) = journey {
        page.header([
            "Journey",
            "Expected rounds",
            "RTP with bonus",
            "RTP low, 95%",
            "RTP high, 95%",
            "Bonus RTP",
        ])?;
        for leg in &journey.levels {
            let rates = [Some(leg.rtp_with_bonus), None, None, Some(leg.bonus_rtp)]
                .map(|rate| number(rate, PERCENT));
            page.row(
                [text(format!("Level {}", leg.level)), number(leg.rounds, DECIMAL)]
                    .into_iter()
                    .chain(rates),
            )?;
        }
        let rates = [journey.rtp, journey.rtp_ci95[0], journey.rtp_ci95[1], journey.bonus_rtp]
            .map(|rate| number(rate, PERCENT));
        page.row([text("Whole"), number(journey.rounds, DECIMAL)].into_iter().chain(rates))?;
        page.row([text("Best way of staking"), Entry::Blank, number(journey.best_rtp, PERCENT)])?;
    }
    if let Some(bonus) = game.rules.bonus() {
        page.header(["Bonus", "Weight", "Chance", "Pay, in stakes"])?;
        for (index, (pay, &weight)) in bonus.pays.iter().zip(bonus.weights.each()).enumerate() {
            let chance = number(bonus.weights.chance(index), PERCENT);
            page.row([
                text(format!("Prize {}", index + 1)),
                number(f64::from(weight), WHOLE),
                chance,
                number(pay.0 as f64 / STAKE, DECIMAL),
            ])?;
        }
    }
    Ok(())
}

fn weights(page: &mut Page<'_>, level: &Level) -> Result<(), XlsxError> {
    let mut table = |title: &str, columns: &[Weights]| {
        let columns = if columns.iter().all(|weights| *weights == columns[0]) {
            &columns[..1]
        } else {
            columns
        };
        let place = |column: usize| {
            if columns.len() > 1 { format!(", column {}", column + 1) } else { String::new() }
        };
        let titles = ["Whole weight", "Chance"].into_iter().flat_map(|what| {
            (0..columns.len()).map(move |column| format!("{what}{}", place(column)))
        });
        page.header([title.into(), "Role".into()].into_iter().chain(titles))?;
        level.gems().try_for_each(|(gem, kind)| {
            let weights =
                columns.iter().map(|weights| number(f64::from(weights.each()[gem.index()]), WHOLE));
            let chances =
                columns.iter().map(|weights| number(weights.chance(gem.index()), PERCENT));
            page.row(
                [text(kind.name()), kind.role().map(Role::name).map_or(Entry::Blank, Entry::Word)]
                    .into_iter()
                    .chain(weights)
                    .chain(chances),
            )
        })
    };
    table("Gems", level.opening_weights())?;
    if level.refill_weights() == level.opening_weights() {
        Ok(())
    } else {
        table("Gems in refills", level.refill_weights())
    }
}

fn prizes(
    page: &mut Page<'_>,
    rules: &Rules,
    LevelDossier { level, figures, exact, odds, .. }: &LevelDossier<'_>,
) -> Result<(), XlsxError> {
    page.header([
        "Prizes",
        "Group size",
        "And larger",
        "Pay, in stakes",
        "Times seen",
        "RTP share",
        "Frequency, with cascades",
        "Relative margin, 95%",
        "One round in",
        "Exact frequency on the first drop",
    ])?;
    for (gem, kind) in level.paying_gems() {
        for (pay, size) in kind.pays().iter().zip(level.min_group()..) {
            let and_larger = size + 1 == level.min_group() + kind.pays().len()
                && size < level.grid().cell_count();
            let in_cell = |group: &GemAndSize| {
                group.gem == gem && (group.size == size || (and_larger && group.size > size))
            };
            let seen =
                figures.groups.iter().filter(|part| in_cell(&part.of)).map(|part| part.count);
            let sampled = odds
                .iter()
                .flat_map(|odds| &odds.prizes)
                .find(|cell| (cell.gem, cell.size) == (gem, size))
                .map(|cell| cell.odds);
            page.row([
                text(kind.name()),
                number(size as f64, WHOLE),
                if and_larger { Entry::Word("yes") } else { Entry::Blank },
                number(pay.0 as f64 / STAKE, DECIMAL),
                number(seen.sum::<u64>() as f64, WHOLE),
                number(figures.rtp_of(in_cell), PERCENT),
                sampled.map_or(Entry::Blank, |odds| {
                    odds.frequency
                        .map_or(Entry::Word("too rare"), |frequency| number(frequency, SCIENTIFIC))
                }),
                number(sampled.and_then(|odds| odds.relative_margin()), "0.0%"),
                number(
                    sampled.and_then(|odds| odds.frequency).map(f64::recip),
                    "[<1000000000]#,##0.0;0.000E+00",
                ),
                number(
                    exact.as_ref().ok().map(|drop| drop.expected(gem, size, and_larger)),
                    SCIENTIFIC,
                ),
            ])?;
        }
    }
    for (label, rtp) in [("Cut by the cap", -figures.rtp_cut_by_cap), ("RTP", figures.rtp)] {
        page.row([
            text(label),
            Entry::Blank,
            Entry::Blank,
            Entry::Blank,
            Entry::Blank,
            number(rtp + 0.0, PERCENT),
        ])?;
    }
    page.row(odds.iter().map(|odds| text(cap_in_words(rules, odds))))
}

fn spread(
    page: &mut Page<'_>,
    LevelDossier { figures, .. }: &LevelDossier<'_>,
) -> Result<(), XlsxError> {
    page.header(["Wins", "Rounds", "Share of rounds", "RTP share"])?;
    for bucket in &figures.buckets {
        let (count, rounds) = (bucket.count as f64, figures.rounds as f64);
        page.row([
            text(bucket_label(&bucket.of)),
            number(count, WHOLE),
            number(count / rounds, PERCENT),
            number(bucket.rtp, PERCENT),
        ])?;
    }
    page.header(["Rounds played", "Tolerance, 1.96 × SD / √rounds", "RTP from", "RTP to"])?;
    tolerances(figures).try_for_each(|(rounds, rates)| {
        let rates = rates.map(|rate| number(rate, PERCENT));
        page.row([number(rounds as f64, WHOLE)].into_iter().chain(rates))
    })?;
    page.row([text(TOLERANCE_NOTE)])
}
