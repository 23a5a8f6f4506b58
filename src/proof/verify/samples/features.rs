//! Logs with strips, multiplier gems, scatters and free spins, and each way to forge those.

use super::{Sample, sample};
use crate::game::board::{Cell, Gem, Matrix};
use crate::game::round::Round;
use crate::proof::verify::Verdict;
use crate::proof::verify::forgery::{Draft, operator};
use crate::testing::frozen;

const BASE: u8 = 1;
const BUY: u8 = 2;
const LINES: u8 = 3;

fn session(level: u8) -> Draft {
    Draft::on_level(frozen("features"), level, 25)
}

pub(super) fn valid() -> Vec<Sample> {
    let whole = |name, level| {
        let draft = session(level);
        sample(
            name,
            draft.signed(&operator(1)).bytes(),
            &draft.anchors(),
            Verdict::Verified,
            "match",
        )
    };
    let open = session(LINES).unrevealed();
    vec![
        whole("free-spins", BASE),
        whole("feature-buy", BUY),
        whole("paylines-on-strips", LINES),
        sample(
            "strips-unrevealed",
            open.bytes(),
            &open.anchors(),
            Verdict::Unrevealed,
            "not provable",
        ),
    ]
}

/// Forges the first round in which `edit` finds something to change.
fn forge(level: u8, edit: impl Fn(&mut Round) -> Option<()>) -> Draft {
    session(level).edited(|draft| {
        draft.rounds.iter_mut().find_map(|played| edit(&mut played.round)).unwrap();
    })
}

pub(super) fn forged() -> Vec<Sample> {
    let failed = |name, draft: &Draft, reason| {
        sample(name, draft.bytes(), &draft.anchors(), Verdict::Failed, reason)
    };
    let with_stop = |stop: fn(u16) -> u16| {
        forge(LINES, move |round| {
            round.paid_spin.stops.as_mut().map(|stops| stops.opening[1] = stop(stops.opening[1]))
        })
    };
    let other_stop = with_stop(|stop| stop ^ 1);
    let other_refill_stop = forge(LINES, |round| {
        round.paid_spin.stops.as_mut()?.refill.get_mut(1).map(|stop| *stop ^= 1)
    });
    let unweighted_set = forge(LINES, |round| {
        let stops = round.paid_spin.stops.as_mut()?;
        (stops.set, stops.opening, stops.refill) = (2, vec![0; 3], Vec::new());
        Some(())
    });
    let with_factor = |factor: fn(u32) -> u32| {
        forge(BUY, move |round| {
            let gem = round.free_spins.get_mut(1)?.multiplier_gems.first_mut()?;
            gem.factor = factor(gem.factor);
            Some(())
        })
    };
    let gem_left_out = forge(BASE, |round| round.paid_spin.multiplier_gems.pop().map(drop));
    let trigger_left_out =
        forge(BASE, |round| round.paid_spin.scatter.take().map(|_| round.free_spins.clear()));
    let scatter_moved = forge(BASE, |round| {
        let cells = &mut round.paid_spin.scatter.as_mut()?.cells;
        let free = (0..12).map(Cell::new).find(|&cell| !cells.contains(cell))?;
        cells.remove(cells.lowest()?);
        cells.insert(free);
        Some(())
    });
    let other_gem = forge(BUY, |round| {
        let matrix = &mut round.free_spins.get_mut(1)?.matrix;
        let mut gems = matrix.gems().to_vec();
        gems[6] = Gem::from_index((gems[6].index() + 1) % 3);
        *matrix = Matrix::new(matrix.columns(), gems);
        Some(())
    });
    let cell_left_out = forge(BUY, |round| {
        let cells = &mut round.free_spins.get_mut(2)?.steps.first_mut()?.groups[0].cells;
        cells.remove(cells.lowest()?);
        Some(())
    });
    let spin_dropped = forge(BUY, |round| round.free_spins.pop().map(drop));
    let spin_added = session(BUY).edited(|d| d.rounds[0].round.free_spins.extend_from_within(..1));
    let spins_reordered = session(BUY).edited(|d| d.rounds[0].round.free_spins.swap(0, 1));
    vec![
        failed("other-stop", &other_stop, "cell 1: in column 1 the log has stop"),
        failed("other-stop-unrevealed", &other_stop.unrevealed(), "and its stops give gem"),
        failed("other-refill-stop", &other_refill_stop, "the log has refill stop"),
        failed("stop-beyond-the-strip", &with_stop(|_| 6), "a stop beyond its strip"),
        failed("other-reel-set", &unweighted_set, "the log has reel set 3"),
        failed("unweighted-reel-set-unrevealed", &unweighted_set.unrevealed(), "has no weight"),
        failed("other-factor", &with_factor(|factor| 7 - factor), "the log has factor"),
        failed("unlisted-factor", &with_factor(|_| 3), "free spin 2: the round has a factor"),
        failed(
            "unweighted-factor-unrevealed",
            &with_factor(|_| 50).unrevealed(),
            "factor 50 has no weight",
        ),
        failed("multiplier-gem-left-out", &gem_left_out.unrevealed(), "the log leaves it out"),
        failed("trigger-left-out", &trigger_left_out, "winning scatters are not"),
        failed(
            "trigger-left-out-unrevealed",
            &trigger_left_out.unrevealed(),
            "winning scatters are not",
        ),
        failed("scatter-moved", &scatter_moved, "winning scatters are not"),
        failed("other-gem-in-a-free-spin", &other_gem, "round 0, free spin 2, cell 6"),
        failed("cell-left-out-of-a-free-spin", &cell_left_out, "free spin 3, step 1, cell"),
        failed("free-spin-dropped", &spin_dropped, "lacks a free spin that it won"),
        failed("free-spin-added", &spin_added, "a free spin that it did not win"),
        failed("free-spins-reordered", &spins_reordered, "round 0, free spin 1, cell"),
    ]
}
