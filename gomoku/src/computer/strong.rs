//! The strong level. It looks for a forced win, sets aside the moves that allow one, and searches the rest.

use std::cmp::Reverse;

use super::pattern::Pattern;
use super::position::{Position, Threat};
use crate::board::{Colour, Point};

const WIN: i32 = 1 << 24;
const ROOT_WIDTH: usize = 16;
const WIDTH: usize = 9;
/// The most threats in a forced win.
const LONGEST_ATTACK: u8 = 9;
/// The most fours that a leaf of the search tries in a row.
const FOURS_AT_A_LEAF: u8 = 4;

/// Work is counted in nodes and never in time, so that every machine finds the same move.
struct Search {
    nodes_left: u32,
}

/// The order is stable, so that points of equal worth stay in the order of the draw.
fn best_first(
    position: &Position,
    colour: Colour,
    points: impl Iterator<Item = Point>,
) -> Vec<Point> {
    let mut points: Vec<_> = points.collect();
    points.sort_by_key(|&point| {
        Reverse(
            3 * position.prospect(point, colour).worth
                + 2 * position.prospect(point, colour.other()).worth,
        )
    });
    points
}

/// Every move that does not lose at once to the other colour's threat. `None` if it has no threat.
fn defences(position: &Position, colour: Colour) -> Option<Vec<Point>> {
    let other = colour.other();
    if position.count(other, Threat::Five) > 0 {
        return Some(position.points(other, Threat::Five).take(1).collect());
    }
    // A three is stopped only at a point where it could become a four. A four of one's own puts it off.
    let points = Point::all().filter(|&point| {
        position.prospect(point, other).threat >= Threat::Four
            || position.prospect(point, colour).threat >= Threat::Four
    });
    (position.count(other, Threat::Unstoppable) > 0).then(|| best_first(position, colour, points))
}

/// Whether the colour to move has won or lost whatever follows, and in how many moves.
fn decided(position: &Position, colour: Colour) -> Option<i32> {
    match position.count(colour.other(), Threat::Five) {
        _ if position.count(colour, Threat::Five) > 0 => Some(WIN - 1),
        2.. => Some(2 - WIN),
        0 if position.count(colour, Threat::Unstoppable) > 0 => Some(WIN - 3),
        _ => None,
    }
}

impl Search {
    fn spend(&mut self) -> bool {
        self.nodes_left = self.nodes_left.saturating_sub(1);
        self.nodes_left > 0
    }

    /// A move that starts a forced win of at most `threats` threats, each at least as strong as `least`.
    fn attack(
        &mut self,
        position: &mut Position,
        colour: Colour,
        least: Threat,
        threats: u8,
    ) -> Option<Point> {
        let other = colour.other();
        let moves = match decided(position, colour) {
            Some(score) if score < 0 => return None,
            Some(_) => {
                return position
                    .points(colour, Threat::Unstoppable)
                    .max_by_key(|&point| position.prospect(point, colour).threat);
            }
            None if threats == 0 => return None,
            None if position.count(other, Threat::Five) > 0 => {
                position.points(other, Threat::Five).collect()
            }
            // A three is too slow against an open three, unless it also blocks it. `refutes` sees which.
            None => best_first(position, colour, position.points(colour, least)),
        };
        moves.into_iter().find(|&point| {
            self.spend()
                && position.with(point, colour, |position| {
                    !self.refutes(position, other, least, threats - 1)
                })
        })
    }

    /// Whether the colour to move has an answer to the attack. Without nodes left, it is taken to have one.
    fn refutes(
        &mut self,
        position: &mut Position,
        colour: Colour,
        least: Threat,
        threats: u8,
    ) -> bool {
        if let Some(score) = decided(position, colour) {
            return score > 0;
        }
        defences(position, colour).is_none_or(|defences| {
            defences.into_iter().any(|point| {
                // Answering a four takes none of the attacker's threats.
                let threats =
                    threats + u8::from(position.patterns(point, colour).contains(&Pattern::Four));
                !self.spend()
                    || position.with(point, colour, |position| {
                        self.attack(position, colour.other(), least, threats).is_none()
                    })
            })
        })
    }

    /// The start of a forced win by fours alone, or else of the shortest by fours and threes.
    fn forced_win(&mut self, position: &mut Position, colour: Colour, nodes: u32) -> Option<Point> {
        let mut part = Self { nodes_left: nodes };
        let lengths = (1..=LONGEST_ATTACK).map(|threats| (Threat::Three, threats));
        let mut attacks =
            [(Threat::Four, 2), (Threat::Four, 2 * LONGEST_ATTACK)].into_iter().chain(lengths);
        let start =
            attacks.find_map(|(least, threats)| part.attack(position, colour, least, threats));
        self.nodes_left = self.nodes_left.saturating_sub(nodes - part.nodes_left);
        start
    }

    /// Alpha-beta: the score for the colour to move, as far as it lies between `least` and `most`.
    fn score(
        &mut self,
        position: &mut Position,
        colour: Colour,
        depth: u8,
        mut least: i32,
        most: i32,
    ) -> i32 {
        let other = colour.other();
        if let Some(score) = decided(position, colour).or((!self.spend()).then_some(0)) {
            return score;
        }
        let defences = defences(position, colour);
        let is_forced = position.count(other, Threat::Five) > 0;
        if depth == 0 && !is_forced {
            let wins = position.count(colour, Threat::FourAndThree)
                + position.count(colour, Threat::Four)
                > 0
                && self.attack(position, colour, Threat::Four, FOURS_AT_A_LEAF).is_some();
            // The colour to move gets to use its prospects first.
            return if wins {
                WIN - 20
            } else {
                3 * position.worth(colour) - 2 * position.worth(other)
            };
        }
        let moves = defences.unwrap_or_else(|| {
            let near = Point::all().filter(|&point| {
                position.prospect(point, colour).worth + position.prospect(point, other).worth > 1
            });
            best_first(position, colour, near).into_iter().take(WIDTH).collect()
        });
        if moves.is_empty() {
            return 0;
        }
        for point in moves {
            let depth = depth - u8::from(!is_forced);
            let score = -position
                .with(point, colour, |position| self.score(position, other, depth, -most, -least));
            // A later end counts for less, so that it wins soon and loses late.
            least = least.max(if score.abs() > WIN / 2 { score - score.signum() } else { score });
            if least >= most {
                break;
            }
        }
        least
    }
}

pub(super) fn choose(
    position: &mut Position,
    colour: Colour,
    points: &[Point],
    nodes: u32,
) -> Option<Point> {
    let (mut search, other) = (Search { nodes_left: nodes }, colour.other());
    if let Some(start) = search.forced_win(position, colour, nodes / 4) {
        return Some(start);
    }
    let mut moves = defences(position, colour)
        .unwrap_or_else(|| best_first(position, colour, points.iter().copied()));
    moves.truncate(ROOT_WIDTH);
    let each = nodes / 3 / ROOT_WIDTH as u32;
    let is_safe = |point: &Point| {
        position.with(*point, colour, |position| search.forced_win(position, other, each).is_none())
    };
    let safe: Vec<_> = moves.iter().copied().filter(is_safe).collect();
    if !safe.is_empty() {
        moves = safe;
    }
    if let [only] = moves[..] {
        return Some(only);
    }
    for depth in (1..=11).step_by(2) {
        let mut least = -WIN;
        for index in 0..moves.len() {
            let score = -position.with(moves[index], colour, |position| {
                search.score(position, other, depth, -WIN, -least)
            });
            if search.nodes_left == 0 {
                return moves.first().copied();
            }
            if score > least {
                least = score;
                moves[..=index].rotate_right(1);
            }
        }
    }
    moves.first().copied()
}
