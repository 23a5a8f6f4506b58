//! The PAR sheet: a workbook of probabilities and returns, whose formulas lead from each prize to the
//! declared RTP.

mod cycle;
mod gems;
mod level;
mod page;
mod words;

use rust_xlsxwriter::{Workbook, XlsxError};

use self::page::{DECIMAL, Entry, PERCENT, Page, Term, WHOLE, Written, formula, number, text};
use super::html::{DISCLAIMER, today};
use super::lab::{facts, top_prize_in_words};
use super::odds::cap_in_words;
use super::simulation::warnings;
use super::tune::level_label;
use crate::authoring::edit::Section;
use crate::game::rules::{Level, Rules};
use crate::math::estimate::{STAKE, Z90, cost};
use crate::math::journey::Journey;
use crate::math::lab_report::{GameReport, LabReport, LevelReport};

pub(crate) fn par_sheet(report: &LabReport<'_>) -> Result<Vec<u8>, XlsxError> {
    let (mut summary, mut pages) = (Page::new("Summary")?, Vec::new());
    summary.header(["PAR sheet"])?;
    summary
        .paragraph("Made by", &format!("gemfall {}. {DISCLAIMER}", env!("CARGO_PKG_VERSION")))?;
    summary.paragraph("Date", &today())?;
    let warnings =
        warnings(report.study, report.figures).into_iter().map(|it| ("Warning".into(), it));
    for (name, value) in facts(report.study).into_iter().chain(warnings) {
        summary.paragraph(&name, &value)?;
    }

    for (game, index) in report.games.iter().zip(1..) {
        let rules = &game.game.rules;
        let prefix = if report.games.len() > 1 { format!("Game {index} ") } else { String::new() };
        let new_page = |name: String| Page::new(&format!("{prefix}{name}"));
        let mut page = new_page("Rules".into())?;
        words::write(&mut page, rules)?;
        pages.push(page);

        let mut declared = Vec::new();
        for level in &game.levels {
            let mut page = new_page(format!("Level {}", level.level.number()))?;
            declared.push(level::write(&mut page, rules, level)?.on(&page));
            pages.push(page);
        }
        let played = game.levels.iter().flat_map(|level| rules.sections_of(level.level));
        for (section, level) in
            rules.sections().filter(|(at, _)| played.clone().any(|it| it == *at))
        {
            let kind = if matches!(section, Section::Level(_)) { "Level" } else { "Feature" };
            let mut page = new_page(format!("{kind} {} gems", level.number()))?;
            page.paragraph(rules.name(), &section_title(section, level))?;
            gems::write(&mut page, level)?;
            pages.push(page);
        }
        game_summary(&mut summary, game, declared)?;
    }
    let mut workbook = Workbook::new();
    [summary].into_iter().chain(pages).for_each(|page| workbook.push_worksheet(page.sheet));
    workbook.save_to_buffer()
}

/// Such as `Level 2 (ante)` or `Feature 1 (free)`.
fn section_title(section: Section, level: &Level) -> String {
    let kind = if matches!(section, Section::Level(_)) { "Level" } else { "Feature" };
    level_label(level).replacen("level", kind, 1)
}

fn level_title(level: &Level) -> String {
    section_title(Section::of_level(level), level)
}

/// `declared` has each level's cell with its declared RTP.
fn game_summary(page: &mut Page, report: &GameReport<'_>, declared: Vec<Term>) -> Written {
    let rules = &report.game.rules;
    let titles = [
        "Cost, in stakes",
        if rules.bonus().is_some() { "Declared RTP, without bonus" } else { "Declared RTP" },
        "RTP low, 95%",
        "RTP high, 95%",
        "Hit rate",
        "SD, in costs",
        "Volatility index, 90%",
        "Rounds",
    ];
    page.header([rules.name()].into_iter().chain(titles))?;
    for (report, declared) in report.levels.iter().zip(declared) {
        let LevelReport { level, figures, .. } = report;
        page.row([
            text(level_title(level)),
            number(cost(level), DECIMAL),
            formula(declared, PERCENT),
            number(figures.declared.ci95[0], PERCENT),
            number(figures.declared.ci95[1], PERCENT),
            number(report.hit_rate(), PERCENT),
            number(report.sd(), DECIMAL),
            formula(Term::constant(Z90) * &page.cell(0, 6, report.sd()), DECIMAL),
            number(figures.rounds as f64, WHOLE),
        ])?;
    }
    page.header(["Method of the declared RTP"])?;
    for LevelReport { level, figures, .. } in &report.levels {
        page.paragraph(&level_title(level), &figures.declared.method.to_string())?;
    }
    page.header(["Top awards"])?;
    for report @ LevelReport { level, figures, odds, .. } in &report.levels {
        let seen = format!(
            "The biggest win of this run was {}, at nonce {}.",
            figures.max_pay, figures.max_pay_nonce
        );
        let odds = odds
            .iter()
            .flat_map(|odds| [cap_in_words(rules, odds), top_prize_in_words(report, odds)]);
        page.paragraph(
            &level_title(level),
            odds.chain([seen]).collect::<Vec<_>>().join(" ").trim(),
        )?;
    }
    report.journey.map_or(Ok(()), |journey| journey_summary(page, journey))?;
    bonus_summary(page, rules)
}

fn journey_summary(page: &mut Page, journey: &Journey) -> Written {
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
    page.row([text("Best way of staking"), Entry::Blank, number(journey.best_rtp, PERCENT)])
}

fn bonus_summary(page: &mut Page, rules: &Rules) -> Written {
    let Some(bonus) = rules.bonus() else { return Ok(()) };
    page.header(["Bonus", "Weight", "Chance", "Pay, in stakes"])?;
    let prizes = bonus.pays.iter().zip(1..);
    let prizes = prizes
        .map(|(pay, prize)| (format!("Prize {prize}"), number(pay.0 as f64 / STAKE, DECIMAL)));
    gems::weighted_rows(page, &bonus.weights, prizes)
}
