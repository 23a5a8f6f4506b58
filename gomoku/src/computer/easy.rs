//! The easy level, which looks one move ahead.

use super::pattern::Pattern;
use super::position::Position;
use crate::board::{Colour, Point};

/// In sixtieths, so that each stone of a pattern can count an equal share of it.
fn score(position: &Position, colour: Colour, is_player: bool) -> i64 {
    let share = |pattern| match pattern {
        Pattern::Five => 60 * 1_000_000 / 5,
        Pattern::OpenFour => 60 * 30_000 / 4,
        Pattern::Four if is_player => 60 * 50_000 / 4,
        Pattern::Four => 60 * 25_000 / 4,
        Pattern::OpenThree => 60 * 6_000 / 3,
        Pattern::OpenTwo => 60 * 1_000 / 2,
        Pattern::ClosedThree => 60 * 500 / 3,
        Pattern::ClosedTwo => 60 * 300 / 2,
        Pattern::Single => 60 * 10,
        Pattern::Dead => 0,
    };
    let stones = Point::all().filter(|&point| position.board.stone(point) == Some(colour));
    stones.flat_map(|point| position.patterns(point, colour)).map(share).sum()
}

/// The move with the best difference of the scores, and of those, the one that the player would gain most from.
pub(super) fn choose(position: &mut Position, colour: Colour, points: &[Point]) -> Option<Point> {
    let lead = |position: &mut Position| {
        score(position, colour, false) - score(position, colour.other(), true)
    };
    points.iter().copied().max_by_key(|&point| {
        (position.with(point, colour, lead), -position.with(point, colour.other(), lead))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::board_of;

    #[test]
    fn a_pattern_counts_once_and_a_players_four_twice() {
        let points = |black, white, is_player| {
            score(&Position::new(&board_of(black, white)), Colour::Black, is_player) / 60
        };
        // Each stone is also a single in its three other lines.
        assert_eq!(points("g8 h8 j8", "", false), 6_000 + 9 * 10);
        assert_eq!(points("g8 h8 i8 j8", "f8", false), 25_000 + 12 * 10);
        assert_eq!(points("g8 h8 i8 j8", "f8", true), 50_000 + 12 * 10);
        assert_eq!(points("a1", "", false), 3 * 10);
    }
}
