//! Plays one round as a tree. A board that is near a big prize is refilled many times over, and one
//! that is far from any is often dropped. Each branch carries the weight that undoes both.

use std::array;

use super::guide::Guide;
use super::place::Place;
use super::survey::Survey;
use crate::game::board::{Cell, Cells, Gem};
use crate::game::fair::Stream;
use crate::game::rules::{Level, Role, Rules};
use crate::game::score::Multipliers;
use crate::game::spin::find_groups;
use crate::input::limits::MAX_GEM_KINDS;

/// The chance that a hole gets the gem outright, and is not drawn. The first bounds a refill's weight.
pub(super) const TILTS: [f64; 6] = [0.0, 0.12, 0.27, 0.45, 0.68, 0.92];
pub(super) type ByTilt = [f64; TILTS.len()];

/// A tree stops splitting after this many steps, in case the guide is far out.
const MOST_STEPS: u64 = 5_000;
const MOST_REFILLS: f64 = 100.0;

pub(super) struct Tree<'a> {
    pub rules: &'a Rules,
    pub level: &'a Level,
    pub gem: Gem,
    pub guide: &'a Guide,
}

/// A round between a fall and a refill.
#[derive(Clone)]
struct Branch {
    /// Its holes are `Gem::UNSEEN`.
    board: Vec<Gem>,
    steps: usize,
    paying_steps: usize,
    paid: [u64; MAX_GEM_KINDS],
    place: Place,
    /// The weight of each refill, and how many are still to be played.
    weight: f64,
    refills: u32,
}

fn uniform(stream: &mut Stream) -> f64 {
    f64::from(stream.word()) / 2_f64.powi(32)
}

impl Tree<'_> {
    pub fn play(&self, stream: &mut Stream, survey: &mut Survey) {
        let mut board = vec![Gem::UNSEEN; self.level.grid().cell_count()];
        let mut branches = vec![Branch {
            board: board.clone(),
            steps: 0,
            paying_steps: 0,
            paid: [0; MAX_GEM_KINDS],
            place: Place::OPENING,
            weight: 1.0,
            refills: 1,
        }];
        let mut steps = 0;
        while let Some(branch) = branches.last_mut() {
            let Some(left) = branch.refills.checked_sub(1) else {
                branches.pop();
                continue;
            };
            (branch.refills, steps) = (left, steps + 1);
            let (odds, shares) = self.refill(branch, &mut board, stream);
            let weight = odds * branch.weight;
            survey.leave(branch.place, odds);
            let mut promise = 0.0;
            let next = self.step(branch, &board, |event| {
                survey.score(branch.place, event, odds, weight);
                promise += self.guide.worth(event);
            });
            let next = next.map(|next| {
                survey.arrive(branch.place, next.place, odds);
                promise += self.guide.promise(next.place);
                let most = if steps < MOST_STEPS { MOST_REFILLS } else { 1.0 };
                let wanted = self.guide.refills(next.place, weight).min(most);
                Branch {
                    weight: weight / wanted,
                    refills: (wanted + uniform(stream)) as u32,
                    ..next
                }
            });
            survey.credit(branch.place, odds * promise, &shares);
            branches.extend(next);
        }
        survey.end_round();
    }

    /// Fills the holes under one of the tilts. Gives the odds, which are the refill's true chance
    /// over its sampled chance, and each tilt's share in making it.
    fn refill(&self, branch: &Branch, board: &mut [Gem], stream: &mut Stream) -> (f64, ByTilt) {
        let (grid, mixture) = (self.level.grid(), self.guide.mixture(branch.place));
        let mut ticket = uniform(stream);
        let passed = mixture.iter().take_while(|&&share| {
            ticket -= share;
            ticket >= 0.0
        });
        let tilt = TILTS[passed.count().min(TILTS.len() - 1)];
        let row = if branch.steps == 0 { 0 } else { grid.rows };
        // Each tilt's chance of this refill, against its true chance.
        let mut ratios = *mixture;
        board.copy_from_slice(&branch.board);
        for (cell, gem) in board.iter_mut().enumerate().filter(|(_, gem)| **gem == Gem::UNSEEN) {
            let weights = self.level.weights(grid.column_and_row(Cell::new(cell)).0, row);
            let chance = weights.chance(self.gem.index());
            *gem = if chance > 0.0 && tilt > 0.0 && uniform(stream) < tilt {
                self.gem
            } else {
                Gem::from_index(stream.draw(weights, drop))
            };
            if chance > 0.0 {
                let slope = if *gem == self.gem { 1.0 / chance - 1.0 } else { -1.0 };
                ratios = array::from_fn(|index| {
                    (ratios[index] * (1.0 + TILTS[index] * slope)).min(1e300)
                });
            }
        }
        let ratio: f64 = ratios.iter().sum();
        (1.0 / ratio, ratios.map(|part| part / ratio))
    }

    /// Clears a full board, and shows `score` each event: an index into the gem's pays, or one past
    /// them for the cap. `None` if the round ends.
    fn step(&self, branch: &Branch, board: &[Gem], mut score: impl FnMut(usize)) -> Option<Branch> {
        let (level, groups) = (self.level, find_groups(self.level, board));
        let is_paying = level.kind(groups.first()?.0).role() != Some(Role::Drill);
        let (mut paid, mut cleared, prizes) =
            (branch.paid, Cells::default(), level.kind(self.gem).pays().len());
        for (gem, cells) in groups {
            paid[gem.index()] +=
                Multipliers::after(branch.paying_steps).price(level, gem, cells).pay.0;
            cleared = cleared.union(cells);
            if gem == self.gem {
                score((cells.len() - level.min_group()).min(prizes - 1));
            }
        }
        let (pay, cap) = (paid.iter().sum::<u64>(), self.rules.max_pay().0);
        // A capped round counts in one gem's run only: that of the gem which paid most in it.
        if pay >= cap && (0..paid.len()).max_by_key(|&gem| paid[gem]) == Some(self.gem.index()) {
            score(prizes);
        }
        (pay < cap && branch.steps + 1 < self.rules.max_steps()).then(|| {
            let board = level.grid().after_fall(board, cleared);
            Branch {
                place: Place::of(level, self.gem, &board, pay, cap),
                board,
                steps: branch.steps + 1,
                paying_steps: branch.paying_steps + usize::from(is_paying),
                paid,
                weight: 0.0,
                refills: 0,
            }
        })
    }
}
