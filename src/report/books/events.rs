//! A round as the events that Stake Engine's SDKs write and play.
//!
//! Boards are lists of reels, from the top down, with a padding symbol above and below. So the top
//! row on screen is row 1. The upper padding is the gem that falls in first. Side reels follow the
//! columns as further reels, each from the end at which its gems enter.

use std::{io, iter};

use serde::Serialize;

use crate::game::board::{Cell, Cells, Gem};
use crate::game::fair::Nonce;
use crate::game::round::{Change, Frame, Group, Round, Spin, Step};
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
    /// The SDKs have no event for gems that effects change.
    UpdateSymbols {
        symbols: Vec<PlacedSymbol<'a>>,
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

#[derive(Serialize)]
struct PlacedSymbol<'a> {
    reel: usize,
    row: usize,
    symbol: Symbol<'a>,
}

#[derive(Serialize, Clone, Copy, PartialEq)]
struct Symbol<'a> {
    name: &'a str,
    /// An upper cell of the tall gem below it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    covered: bool,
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
        let mut lanes = self.frames[0].lanes().enumerate();
        let place = lanes.find_map(|(reel, cells)| {
            Some((reel, cells.len() - cells.iter().position(|&it| it == cell)?))
        });
        let (reel, row) = place.unwrap_or_default();
        Position { reel, row, multiplier: None }
    }

    fn positions(&self, cells: Cells) -> Vec<Position> {
        cells.iter().map(|cell| self.position(cell)).collect()
    }

    /// Every reel of a frame with its padding, from the top down, once the `recast` cells hold those gems.
    /// So many gems of each side reel have `cleared`.
    fn reels(
        &self,
        frame: &Frame<'_>,
        recast: impl Iterator<Item = (Cell, Gem)>,
        cleared: &[usize],
    ) -> Vec<Vec<Symbol<'a>>> {
        let (level, mut board) = (self.level, frame.board.clone());
        recast
            .filter(|&(_, gem)| gem != Gem::NONE)
            .for_each(|(cell, gem)| board[cell.number()] = gem);
        let reel = |(index, cells): (usize, &[Cell])| {
            // Padding that never falls in is only decoration, so any paying gem will do.
            let filler = |offset: usize| {
                let gem = level.paying_gems().cycle().nth(index + offset);
                gem.map_or(Gem::from_index(0), |(gem, _)| gem)
            };
            let next = match index.checked_sub(level.columns()) {
                None => frame.standby[index].first(),
                Some(side) => self.spin.side_reels[side].get(cells.len() + cleared[index]),
            };
            let shown = cells.iter().map(|cell| board[cell.number()]);
            let gems = [filler(1)]
                .into_iter()
                .chain(shown)
                .chain([next.copied().unwrap_or_else(|| filler(0))]);

            // Multiplier gems are in no group, so from the bottom they are those of the last board, in order.
            let on_last_board =
                |cell| self.spin.multiplier_gems.iter().find(|gem| gem.cell == cell);
            let mut factors = cells.iter().filter_map(|&cell| on_last_board(cell));
            let mut symbols: Vec<Symbol<'a>> = Vec::new();
            for (row, gem) in gems.enumerate() {
                if gem == Gem::NONE {
                    symbols.push(Symbol { covered: true, ..symbols[row - 1] });
                    continue;
                }
                let (kind, role) = (level.kind(gem), level.kind(level.base_of(gem)).role());
                let mut factor = |least| factors.next().map_or(least, |gem| gem.factor);
                let drawn = kind
                    .values()
                    .map(|it| if row > 0 { factor(it.factors[0]) } else { it.factors[0] });
                symbols.push(Symbol {
                    name: kind.name(),
                    covered: false,
                    wild: role == Some(Role::Wild),
                    scatter: role == Some(Role::Scatter),
                    multiplier: drawn.or(Some(kind.factor()).filter(|&factor| factor > 1)),
                });
            }
            symbols.reverse();
            symbols
        };
        frame.lanes().enumerate().map(reel).collect()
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
        let reel = |cells: &[Cell]| {
            cells.iter().rev().map(|cell| frame.cell_multipliers[cell.number()]).collect()
        };
        let has_values = !frame.cell_multipliers.is_empty();
        has_values
            .then(|| Event::UpdateGrid { grid_multipliers: frame.lanes().map(reel).collect() })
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
            let as_first = Multipliers::default().price(self.level, gem, cells, &[]).pay.0;
            self.win(gem, cells, pay.0, as_first / u64::from(self.level.multiplier(0)), multiplier)
        });
        Event::WinInfo { total_win: step_pay(step).min(self.cap), wins: wins.collect() }
    }

    fn cascade(&self, events: &mut Vec<Event<'a>>) {
        let first = &self.frames[0];
        let has_multipliers = self.level.multipliers() != [1];
        let mut multiplier = first.multiplier;
        events
            .extend(has_multipliers.then_some(Event::UpdateGlobalMult { global_mult: multiplier }));
        let mut cleared = vec![0; self.level.lanes().len()];
        let undone = |change: &Change| (change.cell, change.from);
        let mut shown = self.reels(first, self.spin.landings.iter().map(undone), &cleared);
        let mut padding_positions =
            self.spin.stops.as_ref().map_or(Vec::new(), |stops| stops.opening.clone());
        padding_positions.resize(shown.len(), 0);
        events.push(Event::Reveal {
            padding_positions,
            game_type: if first.spin == 0 { "basegame" } else { "freegame" },
            anticipation: self.anticipation(&shown),
            board: shown.clone(),
        });
        events.extend(update(&mut shown, self.reels(first, iter::empty(), &cleared)));
        events.extend(self.grid_event(first));

        let mut so_far = 0;
        for ((step, before), after) in
            self.spin.steps.iter().zip(self.frames).zip(&self.frames[1..])
        {
            if step.is_paying(self.level) {
                if before.multiplier != multiplier {
                    multiplier = before.multiplier;
                    events.push(Event::UpdateGlobalMult { global_mult: multiplier });
                }
                so_far = (so_far + step_pay(step)).min(self.spin.pay.0);
                events.extend([
                    self.win_info(step, multiplier),
                    Event::UpdateTumbleWin { amount: so_far },
                ]);
                events.extend(self.grid_event(after));
            }
            if !self.level.cascades() {
                return;
            }
            let changed = step.changes.iter().map(|change| (change.cell, change.gem));
            events.extend(update(&mut shown, self.reels(before, changed, &cleared)));

            let going =
                before.standing_cells().filter(|&(_, standing)| step.cleared().contains(standing));
            let exploding_symbols = self.positions(going.map(|(cell, _)| cell).collect());
            exploding_symbols.iter().for_each(|place| cleared[place.reel] += 1);
            let mut new_symbols = self.reels(after, step.landings.iter().map(undone), &cleared);
            for (reel, (shown, new)) in shown.iter_mut().zip(&mut new_symbols).enumerate() {
                let explodes = |row| {
                    exploding_symbols.iter().any(|place| (place.reel, place.row) == (reel, row))
                };
                let kept: Vec<_> =
                    (0..shown.len()).filter(|&row| !explodes(row)).map(|row| shown[row]).collect();
                new.truncate(shown.len() - kept.len());
                *shown = [&new[..], &kept].concat();
            }
            events.push(Event::TumbleBoard { new_symbols, exploding_symbols });
            events.extend(update(&mut shown, self.reels(after, iter::empty(), &cleared)));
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

/// The event that turns the reels that are `shown` into those that are due, if they differ.
fn update<'a>(shown: &mut Vec<Vec<Symbol<'a>>>, due: Vec<Vec<Symbol<'a>>>) -> Option<Event<'a>> {
    let mut symbols = Vec::new();
    for (reel, (shown, due)) in shown.iter().zip(&due).enumerate() {
        let differing = due.iter().enumerate().filter(|&(row, symbol)| *symbol != shown[row]);
        symbols.extend(differing.map(|(row, &symbol)| PlacedSymbol { reel, row, symbol }));
    }
    *shown = due;
    (!symbols.is_empty()).then_some(Event::UpdateSymbols { symbols })
}

fn step_pay(step: &Step) -> u64 {
    step.groups.iter().map(|group| group.pay.0).sum()
}
