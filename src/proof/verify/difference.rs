//! Names the first place where a logged round departs from the one that the rules give (rule 7.3).

use super::{Failure, Place};
use crate::game::board::{Cell, Cells, Gem};
use crate::game::fair::Purpose;
use crate::game::round::playback::steps_within;
use crate::game::round::{Change, Round, Spin, Step};
use crate::game::rules::{Level, Rules};

/// `due` came from the seeds if `is_seeded`, and otherwise from the log's own draws.
pub(super) fn first_difference(
    rules: &Rules,
    level: &Level,
    due: &Round,
    logged: &Round,
    is_seeded: bool,
) -> Failure {
    let nonce = logged.nonce;
    let mut spins = due.spins().zip(logged.spins()).enumerate();
    let found = spins.find_map(|(index, (due, logged))| {
        let (level, place) = (rules.level_of_spin(level, index), Place::spin(nonce, index));
        let known_steps = steps_within(level, due, logged.matrix.height()).filter(|_| !is_seeded);
        let spins = Pair { due, logged, place };
        (spins.stops())
            .or_else(|| spins.choices(Purpose::Layout))
            .or_else(|| spins.gems())
            .or_else(|| changes(place, &due.landings, &logged.landings))
            .or_else(|| spins.steps(known_steps.unwrap_or(usize::MAX)))
            .or_else(|| spins.height())
            .or_else(|| spins.choices(Purpose::Effects))
            .or_else(|| spins.multiplier_gems())
            .or_else(|| spins.scatters())
    });
    // Equal spins win equally many more, so some spin always differs.
    found.unwrap_or_else(|| Place::round(nonce).fails("it is not the round that the rules give"))
}

/// One spin as the rules give it, and as the log has it.
struct Pair<'a> {
    due: &'a Spin,
    logged: &'a Spin,
    place: Place,
}

/// The lowest cell that is in only one of the sets, and whether that set is `due`.
fn lowest_unshared(due: Cells, logged: Cells) -> Option<(Cell, bool)> {
    let cell =
        due.union(logged).iter().find(|&cell| due.contains(cell) != logged.contains(cell))?;
    Some((cell, due.contains(cell)))
}

/// The lowest cell on which effects' changes differ.
fn changes(place: Place, due: &[Change], logged: &[Change]) -> Option<Failure> {
    let on = |changes: &[Change], cell| changes.iter().find(|change| change.cell == cell).copied();
    let cells = due.iter().chain(logged).map(|change| change.cell);
    let cell = cells.filter(|&cell| on(due, cell) != on(logged, cell)).min()?;
    let [due, logged] = [due, logged].map(|changes| match on(changes, cell) {
        None => "no effect touches this cell".into(),
        Some(Change { gem: Gem::NONE, effect, .. }) => format!("effect {effect} clears this cell"),
        Some(Change { gem, effect, .. }) => format!("effect {effect} makes this gem {gem}"),
    });
    Some(place.at_cell(cell.number()).fails(format!("in the log {logged}, and by the seeds {due}")))
}

impl Pair<'_> {
    fn choices(&self, purpose: Purpose) -> Option<Failure> {
        let mut pairs = self.due.choices.iter().zip(&self.logged.choices);
        let (due, logged) = pairs.find(|(due, logged)| due != logged)?;
        (due.topic.purpose() == purpose).then(|| {
            self.place.fails(format!(
                "for {} the log has option {}, and the seeds give option {}",
                due.topic,
                logged.option + 1,
                due.option + 1
            ))
        })
    }

    fn stops(&self) -> Option<Failure> {
        let (due, logged) = self.due.stops.as_ref().zip(self.logged.stops.as_ref())?;
        if due.set != logged.set {
            let (logged, due) = (logged.set + 1, due.set + 1);
            let cause = format!("the log has reel set {logged}, and the seeds give set {due}");
            return Some(self.place.fails(cause));
        }
        let lists =
            [("stop", &due.opening, &logged.opening), ("refill stop", &due.refill, &logged.refill)];
        lists.into_iter().find_map(|(name, due, logged)| {
            let column = due.iter().zip(logged).position(|(due, logged)| due != logged)?;
            Some(self.place.at_cell(column).fails(format!(
                "in column {column} the log has {name} {}, and the seeds give {}",
                logged[column], due[column]
            )))
        })
    }

    fn gems(&self) -> Option<Failure> {
        let mut gems = self.due.matrix.gems().iter().zip(self.logged.matrix.gems()).enumerate();
        let (cell, (due, logged)) = gems.find(|(_, (due, logged))| due != logged)?;
        let (column, row) = (cell % self.due.matrix.columns(), cell / self.due.matrix.columns());
        Some(self.place.at_cell(cell).fails(format!(
            "in row {row}, column {column} of the big matrix the log has gem {logged}, and the seeds give gem {due}"
        )))
    }

    fn steps(&self, known_steps: usize) -> Option<Failure> {
        let count = self.due.steps.len().max(self.logged.steps.len()).min(known_steps);
        // An effect that another overruled shows only in the choices.
        let shown = |spin: &Spin, at| {
            spin.steps.get(at).map(|step: &Step| Step { fired: 0, ..step.clone() })
        };
        let index = (0..count).find(|&at| shown(self.due, at) != shown(self.logged, at))?;
        let (due, logged) = (self.due.steps.get(index), self.logged.steps.get(index));
        let place = Place { step: Some(index + 1), ..self.place };
        if let (None, Some(swap)) = (due, logged.and_then(|step| step.swap)) {
            return Some(place.fails(format!("swapping {swap} is not a legal move")));
        }
        if let Some((due, logged)) = due
            .zip(logged)
            .filter(|(due, logged)| (due.swap, &due.groups) == (logged.swap, &logged.groups))
        {
            return changes(place, &due.changes, &logged.changes)
                .or_else(|| changes(place, &due.landings, &logged.landings));
        }
        let [due, logged] =
            [due, logged].map(|step| step.map(|step| step.won()).unwrap_or_default());
        Some(match lowest_unshared(due, logged) {
            Some((cell, true)) => place
                .at_cell(cell.number())
                .fails("the rules clear this cell, and the log does not"),
            Some((cell, false)) => {
                place.at_cell(cell.number()).fails("the log clears this cell, and the rules do not")
            }
            None => place
                .fails("the log clears the right cells, as other gems or groups than the rules do"),
        })
    }

    fn height(&self) -> Option<Failure> {
        let (logged, due) = (self.logged.matrix.height(), self.due.matrix.height());
        let cause = format!("the log's matrix has {logged} rows, and the cascade draws {due}");
        (logged != due).then(|| self.place.fails(cause))
    }

    fn multiplier_gems(&self) -> Option<Failure> {
        let (due, logged) = (&self.due.multiplier_gems, &self.logged.multiplier_gems);
        let [due_cells, logged_cells] =
            [due, logged].map(|gems| gems.iter().map(|gem| gem.cell).collect());
        if let Some((cell, is_due)) = lowest_unshared(due_cells, logged_cells) {
            return Some(self.place.at_cell(cell.number()).fails(if is_due {
                "the last board has a multiplier gem here, and the log leaves it out"
            } else {
                "the log has a multiplier gem here, and the last board has none"
            }));
        }
        let (due, logged) = due.iter().zip(logged).find(|(due, logged)| due != logged)?;
        Some(self.place.at_cell(due.cell.number()).fails(format!(
            "the log has factor {}, and the seeds give {}",
            logged.factor, due.factor
        )))
    }

    fn scatters(&self) -> Option<Failure> {
        let [due, logged] = [self.due, self.logged].map(|spin| spin.scatter.map(|win| win.cells));
        let unshared = lowest_unshared(due.unwrap_or_default(), logged.unwrap_or_default());
        let place = Place { cell: unshared.map(|(cell, _)| cell.number()), ..self.place };
        (due != logged).then(|| place.fails("the log's winning scatters are not the last board's"))
    }
}
