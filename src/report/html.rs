//! The parts of every HTML report. maud escapes all text that is not marked as escaped already.

use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

use super::table::Table;

pub(crate) const DISCLAIMER: &str = "gemfall is not certified by any test lab.";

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
                footer { "Made by gemfall " (env!("CARGO_PKG_VERSION")) ". " (DISCLAIMER) }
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
        @if !table.rows.is_empty() {
            div.scroll { table {
                thead { tr { @for title in &table.header { th scope="col" { (title) } } } }
                tbody { @for (row, cells) in table.rows.iter().enumerate() {
                    tr {
                        th scope="row" { (cells[0]) }
                        @for (column, cell) in cells[1..].iter().enumerate() { td style=[background(row, column)] { (cell) } }
                    }
                } }
            } }
        }
    }
}
