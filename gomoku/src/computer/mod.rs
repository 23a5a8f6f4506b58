//! The computer's moves. They depend only on the position, the level and the draws.
//!
//! Saved games are checked by playing them again, so any change to a move needs a new version of their format.

mod easy;
mod pattern;
mod position;
mod strong;

use gemfall::Draws;
use serde::{Deserialize, Serialize};

use self::position::Position;
use crate::board::{Board, Colour, POINTS, Point};

/// The strong level's budget for a move.
pub const NODES: u32 = 80_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Easy,
    Strong,
}

impl Level {
    /// `None` on a full board. The draws decide between points that are equally good.
    pub fn choose(
        self,
        board: &Board,
        colour: Colour,
        mut draws: Draws,
        nodes: u32,
    ) -> Option<Point> {
        let mut points: Vec<_> = board.empty_points().collect();
        if points.len() == POINTS {
            return Some(Point::CENTRE);
        }
        for last in (1..points.len()).rev() {
            points.swap(last, draws.up_to(last as u16).into());
        }
        let five = |colour| points.iter().copied().find(|&point| board.makes_five(point, colour));
        five(colour).or_else(|| five(colour.other())).or_else(|| match self {
            Self::Easy => easy::choose(&mut Position::new(board), colour, &points),
            Self::Strong => strong::choose(&mut Position::new(board), colour, &points, nodes),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::board_of;
    use crate::game::Seeds;

    fn choice(level: Level, board: &Board, colour: Colour, seed: u8) -> Point {
        level.choose(board, colour, Seeds::fixed(seed).draws(0), NODES).unwrap()
    }

    #[test]
    fn both_levels_complete_a_five_and_otherwise_block_one() {
        for level in [Level::Easy, Level::Strong] {
            let choice =
                |black, white| choice(level, &board_of(black, white), Colour::Black, 0).to_string();
            assert_eq!(choice("a1 b1 d1 e1", "g8 h8 i8 j8"), "c1");
            assert_eq!(choice("g8 h8 i8", "o1 o2 o4 o5"), "o3");
            assert!(["f8", "i8", "k8"].contains(&&*choice("a1 o15", "g8 h8 j8")), "{level:?}");
        }
    }

    #[test]
    fn only_the_seed_decides_between_equal_points() {
        let replies = |seed| choice(Level::Easy, &board_of("h8", ""), Colour::White, seed);
        assert!(
            (0..8).all(|seed| replies(seed) == replies(seed))
                && (1..8).any(|seed| replies(seed) != replies(0))
        );
    }

    #[test]
    fn strong_sees_a_forced_win_through_against_itself() {
        // The first is won by fours alone, and the second needs threes.
        for (black, white) in
            [("c3 d3 e3 f5 f6 h7 i8", "b3 f8 a15 o15 o1 m1 a13"), ("h8 i8 j9 j10", "a1 a15 o1 o15")]
        {
            let mut board = board_of(black, white);
            let winner = (0..13).map(Colour::after).find(|&colour| {
                let point = choice(Level::Strong, &board, colour, 0);
                board.set(point, Some(colour));
                board.makes_five(point, colour)
            });
            assert_eq!(winner, Some(Colour::Black), "{black}");
        }
    }
}
