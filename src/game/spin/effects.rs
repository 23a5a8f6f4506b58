//! Firing effects (rules 12.5 and 12.6). Nothing here moves a gem but `on_land`.

use super::{Board, Dealer, Odds};
use crate::game::board::{Cell, Cells, Gem};
use crate::game::outcome::{Change, Topic};
use crate::game::rules::{Effect, Moment};

/// What the effects of one moment did.
#[derive(Clone, Default)]
pub(crate) struct Firing {
    /// In the order of their cells.
    pub changes: Vec<Change>,
    /// A bit for each effect that picked a cell.
    pub fired: u32,
}

/// A gem that may set off an effect, with the group that it won in.
type Cause = (Cell, Cells);

pub(crate) fn on_win(
    board: &mut Board<'_>,
    groups: &[(Gem, Cells)],
    dealer: &mut impl Dealer,
) -> Firing {
    let causes = groups.iter().flat_map(|&(_, group)| group.iter().map(move |cell| (cell, group)));
    let mut firing = Firing::default();
    for effect in board.level.effects_on(Moment::Win) {
        firing.fire(effect, causes.clone(), board, dealer);
    }
    firing
}

/// Fires the land effects, and makes their changes.
pub(crate) fn on_land(board: &mut Board<'_>, dealer: &mut impl Dealer) -> Firing {
    let (mut firing, mut landed) = (Firing::default(), None);
    for effect in board.level.effects_on(Moment::Land) {
        let causes = landed.get_or_insert_with(|| board.take_landed()).iter();
        firing.fire(effect, causes.map(|cell| (cell, Cells::default())), board, dealer);
    }
    board.land(&firing.changes);
    firing
}

pub(crate) fn on_settle(
    effect: (usize, &Effect),
    board: &mut Board<'_>,
    dealer: &mut impl Dealer,
) -> Firing {
    // It has one area, the whole board. Cell 0 always holds a gem, and every gem is its source.
    let mut firing = Firing::default();
    firing.fire(effect, [(Cell::new(0), Cells::default())], board, dealer);
    firing
}

impl Firing {
    fn fire(
        &mut self,
        (index, effect): (usize, &Effect),
        causes: impl IntoIterator<Item = Cause>,
        board: &mut Board<'_>,
        dealer: &mut impl Dealer,
    ) {
        let (grid, topic_index) = (board.level.grid(), index as u8);
        for area in areas(effect, causes, board) {
            let is_candidate = |cell: &Cell| {
                effect.targets.contains(board.gems[cell.number()])
                    && effect.columns.contains(&grid.column_and_row(*cell).0)
            };
            let mut picked: Vec<_> = area.iter().filter(is_candidate).collect();
            if picked.is_empty()
                || board.choose(Topic::Chance(topic_index), &effect.chance, dealer) == 0
            {
                continue;
            }
            if let Some(count) = &effect.count {
                let mut left = std::mem::take(&mut picked);
                for _ in 0..board.choose(Topic::Count(topic_index), count, dealer).min(left.len()) {
                    let odds = Odds::Even(left.len());
                    picked.push(left.remove(board.draw(Topic::Pick(topic_index), odds, dealer)));
                }
            }
            if picked.is_empty() {
                continue;
            }
            let gem = effect.becomes.as_ref().map_or(Gem::NONE, |gems| {
                Gem::from_index(board.choose(Topic::Becomes(topic_index), gems, dealer) - 1)
            });
            self.fired |= 1 << index;
            for cell in picked {
                self.note(Change {
                    cell,
                    gem,
                    effect: topic_index + 1,
                    from: board.gems[cell.number()],
                });
            }
        }
    }

    /// The last word on a cell stands.
    fn note(&mut self, change: Change) {
        match self.changes.binary_search_by_key(&change.cell, |earlier| earlier.cell) {
            Ok(at) => self.changes[at] = change,
            Err(at) => self.changes.insert(at, change),
        }
    }
}

/// The gems' cells in the area of each cause that sets the effect off.
fn areas(
    effect: &Effect,
    causes: impl IntoIterator<Item = Cause>,
    board: &Board<'_>,
) -> Vec<Cells> {
    let mut areas = Vec::new();
    for (cell, group) in causes {
        if effect.sources.contains(board.gems[cell.number()])
            && group.len() >= effect.min_cells
            && board.height_of(cell) >= effect.min_height
        {
            let area = effect.area.cells(board.level.grid(), cell, group).iter();
            let area = area.filter(|cell| board.gems[cell.number()] != Gem::NONE).collect();
            if effect.each || !areas.contains(&area) {
                areas.push(area);
            }
        }
    }
    areas
}
