//! A round as the events that Stake Engine's SDKs write and play.
//!
//! Boards are lists of reels, from the top down, with a padding symbol above and below. So the top
//! row on screen is row 1. The upper padding is the gem that falls in first.

use std::io;

use serde::Serialize;

use crate::game::board::{Cell, Cells, Gem};
use crate::game::fair::Nonce;
use crate::game::round::{Frame, Group, Round, Spin, Step};
use crate::game::rules::{Level, Pay, Role, Rules};
use crate::game::score::Multipliers;

/// The least pay of the win levels from 2 up, for a spin and for a whole feature. The cap is level 10.
const SPIN_WIN_LEVELS: [u64; 8] = [10, 100, 200, 500, 1500, 3000, 5000, 10_000];
const FEATURE_WIN_LEVELS: [u64; 8] = [100, 500, 1000, 2000, 5000, 10_000, 50_000, 200_000];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Book<'a> {
    id: u64,
    nonce: Nonce,
    events: Vec<Indexed<'a>>,
    payout_multiplier: Pay,
}

#[derive(Serialize)]
struct Indexed<'a> {
    index: usize,
    #[serde(flatten)]
    event: Event<'a>,
}

/// Amounts are in hundredths of the stake.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Event<'a> {
    Reveal {
        board: Vec<Vec<Symbol<'a>>>,
        padding_positions: Vec<u16>,
        game_type: &'static str,
        anticipation: Vec<usize>,
    },
    WinInfo {
        total_win: u64,
        wins: Vec<Win<'a>>,
    },
    UpdateTumbleWin {
        amount: u64,
    },
    TumbleBoard {
        exploding_symbols: Vec<Position>,
        new_symbols: Vec<Vec<Symbol<'a>>>,
    },
    UpdateGlobalMult {
        global_mult: u32,
    },
    UpdateGrid {
        grid_multipliers: Vec<Vec<u32>>,
    },
    BoardMultiplierInfo {
        mult_info: MultiplierGems,
        win_info: MultipliedWin,
    },
    Wincap {
        amount: u64,
    },
    SetWin {
        amount: u64,
        win_level: usize,
    },
    SetTotalWin {
        amount: u64,
    },
    FreeSpinTrigger {
        total_fs: usize,
        positions: Vec<Position>,
    },
    FreeSpinRetrigger {
        total_fs: usize,
        positions: Vec<Position>,
    },
    UpdateFreeSpin {
        amount: usize,
        total: usize,
    },
    FreeSpinEnd {
        amount: u64,
        win_level: usize,
    },
    FinalWin {
        amount: u64,
    },
}

#[derive(Serialize, Clone, Copy)]
struct Symbol<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    wild: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    scatter: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    multiplier: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Win<'a> {
    symbol: &'a str,
    cluster_size: usize,
    win: u64,
    positions: Vec<Position>,
    meta: Meta,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    global_mult: u32,
    cluster_mult: u64,
    win_without_mult: u64,
    /// Where the amount is shown.
    overlay: Position,
}

#[derive(Serialize, Clone, Copy)]
struct Position {
    reel: usize,
    row: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    multiplier: Option<u32>,
}

#[derive(Serialize)]
struct MultiplierGems {
    positions: Vec<Position>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MultipliedWin {
    tumble_win: u64,
    board_mult: u64,
    total_win: u64,
}

/// The round as a line of JSON.
pub(super) fn book(rules: &Rules, id: u64, round: &Round) -> io::Result<Vec<u8>> {
    let frames = round.frames(rules).map_err(io::Error::other)?;
    let (mut events, cap) = (Vec::new(), rules.max_pay().0);
    let win_level = |floors: [u64; 8], pay| {
        if pay == cap { 10 } else { 1 + floors.partition_point(|&it| it <= pay) }
    };
    for (spin, frames) in round.spins().zip(frames.chunk_by(|a, b| a.spin == b.spin)) {
        let (first, last) = (&frames[0], &frames[frames.len() - 1]);
        let spins_in_all =
            |frame: &Frame<'_>| (frame.spin + frame.spins_left as usize).min(rules.max_spins());
        if first.spin > 0 {
            // A spin without a step has only its last frame, which counts the spins that it won.
            let won = if frames.len() == 1 { spin.spins_won as usize } else { 0 };
            let total = (first.spin + first.spins_left as usize - won).min(rules.max_spins());
            events.push(Event::UpdateFreeSpin { amount: first.spin, total });
        }
        let spin_events = SpinEvents { level: first.level, spin, frames, cap };
        spin_events.cascade(&mut events);
        spin_events.last_board(&mut events);
        if last.pay.0 == cap {
            events.push(Event::Wincap { amount: cap });
        } else if spin.pay > Pay::ZERO {
            let amount = spin.pay.0;
            events.push(Event::SetWin { amount, win_level: win_level(SPIN_WIN_LEVELS, amount) });
        }
        events.push(Event::SetTotalWin { amount: last.pay.0 });
        if spin.spins_won > 0 && !round.free_spins.is_empty() {
            let (total_fs, positions) = (spins_in_all(last), spin_events.scatters());
            events.push(match first.spin {
                0 => Event::FreeSpinTrigger { total_fs, positions },
                _ => Event::FreeSpinRetrigger { total_fs, positions },
            });
        }
    }
    if !round.free_spins.is_empty() {
        let amount = round.feature_pay().0;
        events
            .push(Event::FreeSpinEnd { amount, win_level: win_level(FEATURE_WIN_LEVELS, amount) });
    }
    events.push(Event::FinalWin { amount: round.pay.0 });

    let events = events.into_iter().enumerate().map(|(index, event)| Indexed { index, event });
    let book =
        Book { id, nonce: round.nonce, events: events.collect(), payout_multiplier: round.pay };
    let mut line = serde_json::to_vec(&book)?;
    line.push(b'\n');
    Ok(line)
}

/// One spin, with its boards from playback.
struct SpinEvents<'a, 'f> {
    level: &'a Level,
    spin: &'a Spin,
    frames: &'f [Frame<'a>],
    cap: u64,
}

impl<'a> SpinEvents<'a, '_> {
    fn position(&self, cell: Cell) -> Position {
        let (reel, row) = self.level.grid().column_and_row(cell);
        Position { reel, row: self.level.rows() - row, multiplier: None }
    }

    fn positions(&self, cells: Cells) -> Vec<Position> {
        cells.iter().map(|cell| self.position(cell)).collect()
    }

    /// A column with its padding, from the top down.
    fn reel(&self, frame: &Frame<'_>, column: usize) -> Vec<Symbol<'a>> {
        let (level, grid) = (self.level, self.level.grid());
        // Padding that never falls in is only decoration, so any paying gem will do.
        let filler = |offset: usize| {
            let gem = level.paying_gems().cycle().nth(column + offset);
            gem.map_or(Gem::from_index(0), |(gem, _)| gem)
        };
        let shown = (0..grid.rows).map(|row| frame.board[grid.cell(column, row).number()]);
        let above = frame.standby[column].first().copied().unwrap_or_else(|| filler(0));
        // Multiplier gems never clear, so from the bottom they are those of the last board, in order.
        let in_column = |cell| grid.column_and_row(cell).0 == column;
        let mut factors = self.spin.multiplier_gems.iter().filter(|gem| in_column(gem.cell));
        let symbols =
            [filler(1)].into_iter().chain(shown).chain([above]).enumerate().map(|(row, gem)| {
                let kind = level.kind(gem);
                let mut factor = |least| factors.next().map_or(least, |gem| gem.factor);
                Symbol {
                    name: kind.name(),
                    wild: kind.role() == Some(Role::Wild),
                    scatter: kind.role() == Some(Role::Scatter),
                    multiplier: kind
                        .values()
                        .map(|it| if row > 0 { factor(it.factors[0]) } else { it.factors[0] }),
                }
            });
        let mut symbols: Vec<_> = symbols.collect();
        symbols.reverse();
        symbols
    }

    /// The reels that land while one more scatter would win free spins count up from 1.
    fn anticipation(&self, board: &[Vec<Symbol<'_>>]) -> Vec<usize> {
        let spins = self.level.gem_with(Role::Scatter).map(|gem| self.level.kind(gem).spins());
        let needed = spins.and_then(|spins| spins.iter().position(|&spins| spins > 0));
        let (mut seen, mut waited) = (0, 0);
        let count = |reel: &Vec<Symbol<'_>>| {
            waited += usize::from(needed.is_some_and(|needed| needed > 1 && seen + 1 >= needed));
            seen += reel[1..reel.len() - 1].iter().filter(|symbol| symbol.scatter).count();
            waited
        };
        board.iter().map(count).collect()
    }

    fn grid_event(&self, frame: &Frame<'_>) -> Option<Event<'a>> {
        let grid = self.level.grid();
        let reel = |column| {
            let cells = (0..grid.rows).rev().map(|row| grid.cell(column, row));
            cells.map(|cell| frame.cell_multipliers[cell.number()]).collect()
        };
        let has_values = !frame.cell_multipliers.is_empty();
        has_values
            .then(|| Event::UpdateGrid { grid_multipliers: (0..grid.columns).map(reel).collect() })
    }

    fn win(
        &self,
        gem: Gem,
        cells: Cells,
        pay: u64,
        unmultiplied: u64,
        global_mult: u32,
    ) -> Win<'a> {
        let positions = self.positions(cells);
        let overlay =
            positions.get(positions.len() / 2).copied().unwrap_or(self.position(Cell::new(0)));
        let cluster_mult =
            pay.checked_div(unmultiplied.saturating_mul(global_mult.into())).unwrap_or(1);
        Win {
            symbol: self.level.kind(gem).name(),
            cluster_size: cells.len(),
            win: pay.min(self.cap),
            positions,
            meta: Meta {
                global_mult,
                cluster_mult,
                win_without_mult: unmultiplied.min(self.cap),
                overlay,
            },
        }
    }

    fn win_info(&self, step: &Step, multiplier: u32) -> Event<'a> {
        let wins = step.groups.iter().map(|&Group { gem, cells, pay, .. }| {
            let as_first = Multipliers::default().price(self.level, gem, cells).pay.0;
            self.win(gem, cells, pay.0, as_first / u64::from(self.level.multiplier(0)), multiplier)
        });
        Event::WinInfo { total_win: step_pay(step).min(self.cap), wins: wins.collect() }
    }

    fn cascade(&self, events: &mut Vec<Event<'a>>) {
        let (first, columns) = (&self.frames[0], 0..self.level.columns());
        let has_multipliers = self.level.multipliers() != [1];
        let mut shown = first.multiplier;
        events.extend(has_multipliers.then_some(Event::UpdateGlobalMult { global_mult: shown }));
        let board: Vec<_> = columns.clone().map(|column| self.reel(first, column)).collect();
        events.push(Event::Reveal {
            padding_positions: self
                .spin
                .stops
                .as_ref()
                .map_or(vec![0; board.len()], |stops| stops.opening.clone()),
            game_type: if first.spin == 0 { "basegame" } else { "freegame" },
            anticipation: self.anticipation(&board),
            board,
        });
        events.extend(self.grid_event(first));

        let mut so_far = 0;
        for ((step, before), after) in
            self.spin.steps.iter().zip(self.frames).zip(&self.frames[1..])
        {
            if !step.is_drills(self.level) {
                if before.multiplier != shown {
                    shown = before.multiplier;
                    events.push(Event::UpdateGlobalMult { global_mult: shown });
                }
                so_far = (so_far + step_pay(step)).min(self.spin.pay.0);
                events.extend([
                    self.win_info(step, shown),
                    Event::UpdateTumbleWin { amount: so_far },
                ]);
                events.extend(self.grid_event(after));
            }
            let exploding_symbols = self.positions(step.cleared());
            let new_symbols = columns.clone().map(|column| {
                let mut reel = self.reel(after, column);
                reel.truncate(
                    exploding_symbols.iter().filter(|place| place.reel == column).count(),
                );
                reel
            });
            events
                .push(Event::TumbleBoard { new_symbols: new_symbols.collect(), exploding_symbols });
        }
    }

    /// What the multiplier gems and the scatters add once the cascade has stopped.
    fn last_board(&self, events: &mut Vec<Event<'a>>) {
        if let [.., before, last] = self.frames
            && last.factor_sum > before.factor_sum
        {
            let positions = (self.spin.multiplier_gems.iter())
                .map(|gem| Position { multiplier: Some(gem.factor), ..self.position(gem.cell) });
            let tumble_win: u64 = self.spin.steps.iter().map(step_pay).sum();
            let total_win = tumble_win.saturating_mul(last.factor_sum).min(self.spin.pay.0);
            events.push(Event::BoardMultiplierInfo {
                mult_info: MultiplierGems { positions: positions.collect() },
                win_info: MultipliedWin { tumble_win, board_mult: last.factor_sum, total_win },
            });
            events.push(Event::UpdateTumbleWin { amount: total_win });
        }
        let paying = self.spin.scatter.filter(|scatter| scatter.pay > Pay::ZERO);
        if let Some((scatter, gem)) = paying.zip(self.level.counted_scatter()) {
            let win = self.win(gem, scatter.cells, scatter.pay.0, scatter.pay.0, 1);
            events.push(Event::WinInfo { total_win: win.win, wins: vec![win] });
        }
    }

    /// The scatters that won spins. Those that clear have left the board by now, and are not shown again.
    fn scatters(&self) -> Vec<Position> {
        self.spin.scatter.map(|scatter| self.positions(scatter.cells)).unwrap_or_default()
    }
}

fn step_pay(step: &Step) -> u64 {
    step.groups.iter().map(|group| group.pay.0).sum()
}
