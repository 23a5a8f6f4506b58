//! The rules: 15×15, black first, and five or more in a row wins.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub const SIZE: usize = 15;
pub const POINTS: usize = SIZE * SIZE;
/// Steps in columns and rows.
pub const DIRECTIONS: [(isize, isize); 4] = [(1, 0), (0, 1), (1, 1), (1, -1)];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Colour {
    Black,
    White,
}

impl Colour {
    pub const BOTH: [Self; 2] = [Self::Black, Self::White];

    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    pub fn after(moves: usize) -> Self {
        Self::BOTH[moves % 2]
    }
}

/// It is written as a column's letter and a row's number, from `a1` at the bottom left to `o15`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Point(u8);

impl Point {
    pub const CENTRE: Self = Self(POINTS as u8 / 2);

    pub fn at(column: usize, row: usize) -> Option<Self> {
        (column < SIZE && row < SIZE).then(|| Self((row * SIZE + column) as u8))
    }

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..POINTS as u8).map(Self)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn column(self) -> usize {
        self.index() % SIZE
    }

    pub fn row(self) -> usize {
        self.index() / SIZE
    }

    pub fn moved(self, (right, up): (isize, isize), steps: isize) -> Option<Self> {
        Self::at(
            self.column().checked_add_signed(right * steps)?,
            self.row().checked_add_signed(up * steps)?,
        )
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", char::from(b'a' + self.column() as u8), self.row() + 1)
    }
}

impl FromStr for Point {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(letter, number): (&str, &str)| {
            let column = letter.as_bytes()[0].to_ascii_lowercase().checked_sub(b'a')?;
            Self::at(column.into(), number.parse::<usize>().ok()?.checked_sub(1)?)
        };
        text.split_at_checked(1)
            .and_then(read)
            .ok_or("that is no point of the board; write one from a1 to o15")
    }
}

impl TryFrom<String> for Point {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Point> for String {
    fn from(point: Point) -> Self {
        point.to_string()
    }
}

#[derive(Clone)]
pub struct Board([Option<Colour>; POINTS]);

impl Board {
    /// The board after these moves, of which black made the first.
    pub fn after(moves: &[Point]) -> Self {
        let mut board = Self([None; POINTS]);
        for (number, &point) in moves.iter().enumerate() {
            board.set(point, Some(Colour::after(number)));
        }
        board
    }

    pub fn stone(&self, point: Point) -> Option<Colour> {
        self.0[point.index()]
    }

    pub fn set(&mut self, point: Point, stone: Option<Colour>) {
        self.0[point.index()] = stone;
    }

    pub fn empty_points(&self) -> impl Iterator<Item = Point> + Clone {
        Point::all().filter(|&point| self.stone(point).is_none())
    }

    /// Whether a stone of this colour at this point is one of five or more in a row.
    pub fn makes_five(&self, point: Point, colour: Colour) -> bool {
        let run = |direction, way: isize| {
            let stones = (1..).map_while(|steps| point.moved(direction, way * steps));
            stones.take_while(|&next| self.stone(next) == Some(colour)).count()
        };
        DIRECTIONS.into_iter().any(|direction| run(direction, 1) + run(direction, -1) >= 4)
    }
}

#[cfg(test)]
pub(crate) fn board_of(black: &str, white: &str) -> Board {
    let mut board = Board::after(&[]);
    for (stones, colour) in [black, white].into_iter().zip(Colour::BOTH) {
        stones.split_whitespace().for_each(|point| board.set(point.parse().unwrap(), Some(colour)));
    }
    board
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_or_more_win_in_each_direction_but_not_round_an_edge() {
        for (stones, point, wins) in [
            ("a1 b1 d1 e1", "c1", true),
            ("o11 o12 o13 o14", "o15", true),
            ("a1 b2 c3 d4", "e5", true),
            ("a15 b14 c13 e11 f10", "d12", true),
            ("a1 b1 c1", "d1", false),
            ("m1 n1 o1 b2", "a2", false),
        ] {
            assert_eq!(
                board_of(stones, "").makes_five(point.parse().unwrap(), Colour::Black),
                wins,
                "{stones}"
            );
        }
    }

    #[test]
    fn only_points_of_the_board_are_read() {
        assert!(Point::all().all(|point| point.to_string().parse() == Ok(point)));
        assert!(
            ["", "a", "a0", "a16", "p1", "棋1", "11"]
                .iter()
                .all(|text| text.parse::<Point>().is_err())
        );
    }
}
