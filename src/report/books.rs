//! Rounds in Stake Engine's publish format: a book of events for each, and a table of their weights.

use std::io::{self, Write};

use serde::Serialize;

use crate::game::board::{Cell, Gem};
use crate::game::round::Round;
use crate::game::rules::{Level, Pay, Rules};

pub(crate) const INDEX_FILE: &str = "index.json";
pub(crate) const BOOKS_FILE: &str = "books_base.jsonl.zst";
pub(crate) const TABLE_FILE: &str = "lookUpTable_base_0.csv";

pub(crate) fn index() -> String {
    format!(
        r#"{{"modes":[{{"name":"base","cost":1.0,"events":"{BOOKS_FILE}","weights":"{TABLE_FILE}"}}]}}"#
    )
}

/// A pay that the format cannot hold: it takes only whole tenths of the stake.
pub(crate) fn unfit_pay(rules: &Rules, level: &Level) -> Option<Pay> {
    let listed = level.gems().flat_map(|(_, kind)| kind.pays());
    let paid = listed
        .flat_map(|pay| level.multipliers().iter().map(|&factor| Pay(pay.0 * u64::from(factor))));
    paid.chain([rules.max_pay()]).find(|pay| !pay.0.is_multiple_of(10))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Book<'a> {
    id: u64,
    events: Vec<Indexed<'a>>,
    payout_multiplier: Pay,
}

#[derive(Serialize)]
struct Indexed<'a> {
    index: usize,
    #[serde(flatten)]
    event: Event<'a>,
}

/// Boards are lists of columns, and rows count from the top, as in that engine's own games.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Event<'a> {
    Reveal { board: Vec<Vec<Symbol<'a>>> },
    WinInfo { total_win: u64, wins: Vec<Win<'a>> },
    TumbleBoard { exploding_symbols: Vec<Position>, new_symbols: Vec<Vec<Symbol<'a>>> },
    SetTotalWin { amount: Pay },
    FinalWin { amount: Pay },
}

#[derive(Serialize)]
struct Symbol<'a> {
    name: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Win<'a> {
    symbol: &'a str,
    cluster_size: usize,
    win: Pay,
    positions: Vec<Position>,
}

#[derive(Serialize)]
struct Position {
    reel: usize,
    row: usize,
}

pub(crate) fn write_book(
    books: &mut impl Write,
    table: &mut impl Write,
    rules: &crate::game::rules::Rules,
    level: &Level,
    id: u64,
    round: &Round,
) -> io::Result<()> {
    let grid = level.grid();
    let frames =
        round.frames(rules).map_err(|_| io::Error::other("a resolved round lacks rows"))?;
    let position = |cell: Cell| {
        let (reel, row) = grid.column_and_row(cell);
        Position { reel, row: grid.rows - 1 - row }
    };
    let top_of = |board: &[Gem], column: usize, count: usize| {
        let gems =
            (0..grid.rows).rev().take(count).map(|row| board[grid.cell(column, row).number()]);
        gems.map(|gem| Symbol { name: level.kind(gem).name() }).collect()
    };

    let mut events = vec![Event::Reveal {
        board: (0..grid.columns)
            .map(|column| top_of(&frames[0].board, column, grid.rows))
            .collect(),
    }];
    for (step, after) in round.steps.iter().zip(&frames[1..]) {
        if !step.is_drills(level) {
            let wins = step.groups.iter().map(|group| Win {
                symbol: level.kind(group.gem).name(),
                cluster_size: group.cells.len(),
                win: group.pay,
                positions: group.cells.iter().map(position).collect(),
            });
            events.push(Event::WinInfo {
                total_win: step.groups.iter().map(|group| group.pay.0).sum(),
                wins: wins.collect(),
            });
        }
        let exploding_symbols: Vec<_> = step.cleared().iter().map(position).collect();
        let holes = |column| exploding_symbols.iter().filter(|place| place.reel == column).count();
        let new_symbols =
            (0..grid.columns).map(|column| top_of(&after.board, column, holes(column))).collect();
        events.push(Event::TumbleBoard { exploding_symbols, new_symbols });
    }
    events
        .extend([Event::SetTotalWin { amount: round.pay }, Event::FinalWin { amount: round.pay }]);

    let events =
        events.into_iter().enumerate().map(|(index, event)| Indexed { index, event }).collect();
    serde_json::to_writer(&mut *books, &Book { id, events, payout_multiplier: round.pay })?;
    writeln!(books)?;
    writeln!(table, "{id},1,{}", round.pay.0)
}
