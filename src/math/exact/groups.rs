//! The expected number of connected parts of each size, by a transfer matrix.
//!
//! It is a sum over every connected set of cells: the chance that they all hold the gem, and that
//! none around them does. A sweep over the cells builds all such sets at once, and remembers only
//! the last line's worth of cells, the frontier.

use rustc_hash::FxHashMap;

/// A frontier cell outside the set, of which nothing is asked so far.
const FREE: u8 = 0;
/// A frontier cell beside the set, whose chance of holding another gem is counted already.
const BORDER: u8 = 1;
/// Cells of the set have this mark or a higher one. Equal marks are connected behind the frontier.
const FIRST_PIECE: u8 = 2;

type Frontier = [u8; 8];

/// One way to place the next cell.
struct Move {
    from: u32,
    /// `None` if the set is now complete.
    to: Option<u32>,
    /// An index into the factors of `expected_parts`.
    factor: u8,
}

const INSIDE: u8 = 4;
const NEW_BORDER: u8 = 1;
const LEFT_BECOMES_BORDER: u8 = 1;
const BELOW_BECOMES_BORDER: u8 = 2;

pub(super) struct PartCounter {
    width: usize,
    cells: usize,
    /// For each place in a line, the frontiers before it and their moves.
    places: Vec<(Vec<Frontier>, Vec<Move>)>,
}

impl PartCounter {
    pub fn new(width: usize, lines: usize) -> Self {
        let mut places: Vec<(Vec<Frontier>, Vec<Move>)> =
            (0..width).map(|_| Default::default()).collect();
        let mut numbers = FxHashMap::default();
        let mut unexplored = vec![(0, [FREE; 8])];
        numbers.insert(unexplored[0], 0);
        places[0].0.push([FREE; 8]);
        while let Some((place, frontier)) = unexplored.pop() {
            let (from, next_place) = (numbers[&(place, frontier)], (place + 1) % width);
            for (next, factor) in
                [Some(extend(frontier, place)), pass(frontier, place)].into_iter().flatten()
            {
                let to = next.map(|next| {
                    *numbers.entry((next_place, next)).or_insert_with(|| {
                        unexplored.push((next_place, next));
                        places[next_place].0.push(next);
                        places[next_place].0.len() as u32 - 1
                    })
                });
                places[place].1.push(Move { from, to, factor });
            }
        }
        Self { width, cells: width * lines, places }
    }

    /// By size, the expected parts whose cells all have chance `inside`, and whose neighbours all
    /// miss chance `joins`. The last entry holds every size from `largest` up.
    pub fn expected_parts(&self, inside: &[f64], joins: &[f64], largest: usize) -> Vec<f64> {
        let sizes = largest + 1;
        let mut complete = vec![0.0; sizes];
        let (mut sums, mut next) = (vec![0.0; self.places[0].0.len() * sizes], Vec::new());
        sums[0] = 1.0;
        for (cell, &own) in inside.iter().enumerate().take(self.cells) {
            let misses =
                |back: usize| cell.checked_sub(back).map_or(1.0, |other| 1.0 - joins[other]);
            let (left, below) = (misses(1), misses(self.width));
            let factors =
                [1.0, misses(0), 0.0, 0.0, own, own * left, own * below, own * left * below];
            next.clear();
            next.resize(self.places[(cell + 1) % self.width].0.len() * sizes, 0.0);
            for step in &self.places[cell % self.width].1 {
                let from = &sums[step.from as usize * sizes..][..sizes];
                let to = step
                    .to
                    .map_or(&mut complete[..], |to| &mut next[to as usize * sizes..][..sizes]);
                let (factor, grows) =
                    (factors[usize::from(step.factor)], step.factor & INSIDE != 0);
                to[usize::from(grows)..]
                    .iter_mut()
                    .zip(from)
                    .for_each(|(to, from)| *to += factor * from);
                if grows {
                    to[largest] += factor * from[largest];
                }
            }
            std::mem::swap(&mut sums, &mut next);
        }
        for (frontier, sums) in self.places[0].0.iter().zip(sums.chunks(sizes)) {
            if frontier.iter().max() == Some(&FIRST_PIECE) {
                complete.iter_mut().zip(sums).for_each(|(to, from)| *to += from);
            }
        }
        complete
    }
}

/// Puts the next cell into the set.
fn extend(mut frontier: Frontier, place: usize) -> (Option<Frontier>, u8) {
    let (left, below) = (place.checked_sub(1).map(|left| frontier[left]), frontier[place]);
    let mut factor = INSIDE | if below == FREE { BELOW_BECOMES_BORDER } else { 0 };
    if left == Some(FREE) {
        factor |= LEFT_BECOMES_BORDER;
        frontier[place - 1] = BORDER;
    }
    let joined =
        |mark: &&mut u8| **mark >= FIRST_PIECE && (**mark == below || Some(**mark) == left);
    frontier.iter_mut().filter(joined).for_each(|mark| *mark = u8::MAX);
    frontier[place] = u8::MAX;
    (Some(renumbered(frontier)), factor)
}

/// Leaves the next cell out. `None` if that cuts one piece of the set off from another.
fn pass(mut frontier: Frontier, place: usize) -> Option<(Option<Frontier>, u8)> {
    let below = frontier[place];
    let borders = below >= FIRST_PIECE || (place > 0 && frontier[place - 1] >= FIRST_PIECE);
    frontier[place] = if borders { BORDER } else { FREE };
    let factor = if borders { NEW_BORDER } else { 0 };
    if below < FIRST_PIECE || frontier.contains(&below) {
        return Some((Some(renumbered(frontier)), factor));
    }
    frontier.iter().all(|&mark| mark < FIRST_PIECE).then_some((None, factor))
}

/// Numbers the pieces from left to right, so that equal frontiers have equal marks.
fn renumbered(frontier: Frontier) -> Frontier {
    let (mut seen, mut count) = ([FREE; 8], 0);
    frontier.map(|mark| {
        if mark < FIRST_PIECE {
            return mark;
        }
        let index = seen.iter().position(|&other| other == mark).unwrap_or(count);
        (seen[index], count) = (mark, count.max(index + 1));
        FIRST_PIECE + index as u8
    })
}
