//! The figure that a group of straight runs makes (rule 3.10).

use super::groups::{next_in, runs};
use crate::game::board::{Cells, Direction, Gem, Shape};
use crate::game::rules::Level;

pub(crate) fn shape_of(level: &Level, gem: Gem, cells: Cells) -> Shape {
    match runs(level, level.kind(gem).least_size(), cells).take(3).collect::<Vec<_>>()[..] {
        [_] => Shape::Line,
        [(one_way, one), (other_way, other)] if at_right_angles(one_way, other_way) => {
            let Some(shared) = one.intersection(other).lowest() else { return Shape::Other };
            let passes_through = |run, (right, up): Direction| {
                let goes_on = |way| next_in(level.grid(), run, shared, way).is_some();
                goes_on((right, up)) && goes_on((-right, -up))
            };
            match (passes_through(one, one_way), passes_through(other, other_way)) {
                (false, false) => Shape::L,
                (true, true) => Shape::Cross,
                _ => Shape::T,
            }
        }
        _ => Shape::Other,
    }
}

fn at_right_angles(one: Direction, other: Direction) -> bool {
    one.0 * other.0 + one.1 * other.1 == 0
}
