//! Where a level's or a feature's gems come from: its weights or strips, and all else that it draws.

use super::page::{Entry, PERCENT, Page, Term, WHOLE, Written, formula, number, text, word};
use crate::game::rules::{Choice, GemSource, Level, Strip, Weights};
use crate::report::game::gem_traits;

pub(super) fn write(page: &mut Page, level: &Level) -> Written {
    source(page, level)?;
    for (choice, column) in level.heights().iter().zip(1..) {
        choice_rows(page, &format!("Height of column {column}"), choice, |height| {
            height.to_string()
        })?;
    }
    for (reel, number) in level.side_reels().iter().zip(1..) {
        let title = format!("Side reel {number}");
        chances(page, level, &title, "Stops", &[counts(level, &reel.strip)])?;
        stops(page, level, &title, std::slice::from_ref(&reel.strip))?;
    }
    for (effect, number) in level.effects().iter().zip(1..) {
        let name = |gem: u32| level.gem_names()[gem as usize - 1].to_owned();
        choice_rows(page, &format!("Effect {number}: fires"), &effect.chance, |answer| {
            ["no", "yes"][answer as usize].into()
        })?;
        effect.count.iter().try_for_each(|it| {
            choice_rows(page, &format!("Effect {number}: cells picked"), it, |count| {
                count.to_string()
            })
        })?;
        effect.becomes.iter().try_for_each(|it| {
            choice_rows(page, &format!("Effect {number}: gem made"), it, name)
        })?;
    }
    Ok(())
}

/// A choice with one option has no table.
fn choice_rows(
    page: &mut Page,
    title: &str,
    choice: &Choice,
    show: impl Fn(u32) -> String,
) -> Written {
    if choice.values().len() == 1 {
        return Ok(());
    }
    page.header([title, "Weight", "Chance"])?;
    weighted_rows(
        page,
        choice.weights(),
        choice.values().iter().map(|&value| (show(value), Entry::Blank)),
    )
}

fn counts(level: &Level, strip: &Strip) -> Vec<u32> {
    level
        .gems()
        .map(|(gem, _)| strip.gems().iter().filter(|&&it| it == gem).count() as u32)
        .collect()
}

fn source(page: &mut Page, level: &Level) -> Written {
    match level.source() {
        GemSource::Weights(weights) => {
            let mut table = |title, columns: &[Weights]| {
                let is_even = columns.iter().all(|weights| *weights == columns[0]);
                let columns = if is_even { &columns[..1] } else { columns };
                let counts: Vec<_> =
                    columns.iter().map(|weights| weights.each().to_vec()).collect();
                chances(page, level, title, "Whole weight", &counts)
            };
            table("Gems", &weights.opening)?;
            if weights.refill != weights.opening {
                table("Gems in refills", &weights.refill)?;
            }
            factors(page, level)
        }
        GemSource::Reels(reels) => {
            page.header(["Reel sets", "Weight", "Chance"])?;
            let sets = (1..=reels.sets.len()).map(|set| (format!("Set {set}"), Entry::Blank));
            weighted_rows(page, &reels.weights, sets)?;
            let tables = reels.sets.iter().zip(1..).flat_map(|(set, number)| {
                let refills =
                    set.refill_strips.iter().map(move |it| (format!("Set {number}, refills"), it));
                [(format!("Set {number}"), &set.strips)].into_iter().chain(refills)
            });
            for (title, strips) in tables.clone() {
                let counts = |strip| counts(level, strip);
                chances(
                    page,
                    level,
                    &title,
                    "Stops",
                    &strips.iter().map(counts).collect::<Vec<_>>(),
                )?;
            }
            factors(page, level)?;
            tables.into_iter().try_for_each(|(title, strips)| stops(page, level, &title, strips))
        }
    }
}

/// `columns` has each gem's count in each column, or in all of them alike.
fn chances(
    page: &mut Page,
    level: &Level,
    title: &str,
    counted: &str,
    columns: &[Vec<u32>],
) -> Written {
    let titles = [counted, "Chance"].into_iter().flat_map(|what| {
        (1..=columns.len()).map(move |column| match columns.len() {
            1 => what.into(),
            _ => format!("{what}, column {column}"),
        })
    });
    page.header([title.into(), "Role".into()].into_iter().chain(titles))?;
    let cells = columns.iter().zip(2..).map(|(counts, column)| {
        let cells =
            counts.iter().enumerate().map(|(row, &count)| page.cell(row, column, count.into()));
        cells.collect::<Vec<_>>()
    });
    let cells: Vec<_> = cells.collect();
    level.gems().try_for_each(|(gem, kind)| {
        let role = Some(gem_traits(level, gem))
            .filter(|traits| !traits.is_empty())
            .map_or(Entry::Blank, |traits| word(&traits));
        let counts = cells.iter().map(|column| number(column[gem.index()].value, WHOLE));
        let chances =
            cells.iter().map(|column| formula(&column[gem.index()] / &Term::sum(column), PERCENT));
        page.row([text(kind.name()), role].into_iter().chain(counts).chain(chances))
    })
}

/// A row for each weight: its label, the weight, its chance, and one more entry.
pub(super) fn weighted_rows(
    page: &mut Page,
    weights: &Weights,
    rows: impl Iterator<Item = (String, Entry)>,
) -> Written {
    let cells =
        weights.each().iter().enumerate().map(|(row, &weight)| page.cell(row, 1, weight.into()));
    let cells: Vec<_> = cells.collect();
    cells.iter().zip(rows).try_for_each(|(cell, (label, last))| {
        page.row([
            text(label),
            number(cell.value, WHOLE),
            formula(cell / &Term::sum(&cells), PERCENT),
            last,
        ])
    })
}

fn factors(page: &mut Page, level: &Level) -> Written {
    let Some((gem, values)) = level.multiplier_gem() else { return Ok(()) };
    page.header([&format!("Factors of {}", level.kind(gem).name()), "Weight", "Chance"])?;
    let factors = values.factors.iter().map(|factor| (format!("×{factor}"), Entry::Blank));
    weighted_rows(page, &values.weights, factors)
}

fn stops(page: &mut Page, level: &Level, title: &str, strips: &[Strip]) -> Written {
    let reels = (1..=strips.len()).map(|reel| format!("Reel {reel}"));
    page.header([format!("{title}: stops from the top")].into_iter().chain(reels))?;
    (0..strips.iter().map(Strip::length).max().unwrap_or(0)).try_for_each(|stop| {
        let gems = strips.iter().map(|strip| {
            strip.gems().get(stop).map_or(Entry::Blank, |&gem| word(level.kind(gem).name()))
        });
        page.row([text(format!("Stop {}", stop + 1))].into_iter().chain(gems))
    })
}
