//! The parts of every HTML report. maud escapes all text that is not marked as escaped already.

use std::ops::Range;

use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

use super::table::Table;

pub(crate) const DISCLAIMER: &str = "gemfall is not certified by any test lab.";

/// The date in UTC, such as `2026-03-31`.
pub(super) fn today() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%d").to_string()
}

pub(crate) fn document(title: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { (title) }
                (body)
                footer { "Made by gemfall " (env!("CARGO_PKG_VERSION")) " on " (today()) ". " (DISCLAIMER) }
            }
        }
    };
    page.into_string()
}

/// What identifies a run, and repeats it.
pub(crate) fn provenance(facts: &[(String, String)]) -> Markup {
    html! { dl { @for (name, value) in facts { dt { (name) } dd { code { (value) } } } } }
}

pub(crate) fn figure(title: &str, caption: &str, svg: String) -> Markup {
    html! { figure { figcaption { b { (title) ". " } (caption) } div role="img" aria-label=(title) { (PreEscaped(svg)) } } }
}

impl Render for Table {
    fn render(&self) -> Markup {
        shaded(self, |_, _| 0.0)
    }
}

/// A table whose figures have backgrounds from white at 0 to blue at 1, by row and column.
pub(crate) fn shaded(table: &Table, shade: impl Fn(usize, usize) -> f64) -> Markup {
    let background = |row, column| {
        Some(shade(row, column))
            .filter(|&shade| shade > 0.0)
            .map(|shade| format!("background: rgb(0 114 178 / {:.2})", 0.6 * shade))
    };
    html! {
        @for columns in fitting_columns(table) {
            div.scroll { table {
                thead { tr { th scope="col" { (table.header[0]) } @for column in columns.clone() { th scope="col" { (table.header[column]) } } } }
                tbody { @for (row, cells) in table.rows.iter().enumerate() {
                    tr {
                        th scope="row" { (cells[0]) }
                        @for column in columns.clone() { td style=[background(row, column - 1)] { (cells.get(column).map_or("", String::as_str)) } }
                    }
                } }
            } }
        }
    }
}

/// Cuts a table's figures into runs of columns that fit the page beside the labels, so that none is
/// hidden behind a scroll bar or cut off in print.
fn fitting_columns(table: &Table) -> Vec<Range<usize>> {
    /// In pixels: the page within its margins, a cell's padding, and characters of a wide bold font.
    const PAGE: usize = 1000;
    const PADDING: usize = 16;
    let text_width = |text: &String| -> usize {
        let widths = text.chars().map(|it| match it {
            ' ' | '.' | ',' | 'i' | 'l' | '(' | ')' => 6,
            '%' | 'M' | 'W' | 'm' | 'w' | '\u{2e80}'.. => 15,
            'A'..='Z' | '±' | '×' | '+' => 12,
            _ => 9,
        });
        widths.sum()
    };
    let width = |column: usize| {
        let cells = table.rows.iter().chain([&table.header]).filter_map(|cells| cells.get(column));
        PADDING + cells.map(text_width).max().unwrap_or(0)
    };
    let (mut runs, mut room) = (Vec::<Range<usize>>::new(), 0);
    for column in (1..table.header.len()).filter(|_| !table.rows.is_empty()) {
        match runs.last_mut() {
            Some(run) if width(column) <= room => run.end += 1,
            _ => {
                runs.push(column..column + 1);
                room = PAGE.saturating_sub(width(0));
            }
        }
        room = room.saturating_sub(width(column));
    }
    runs
}
