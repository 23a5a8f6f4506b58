//! A board that keeps, for every point and colour, the patterns that a stone there makes.

use std::sync::LazyLock;

use super::pattern::{PATTERNS, Pattern, STEPS, Window};
use crate::board::{Board, Colour, DIRECTIONS, POINTS, Point};

/// What a stone at an empty point would threaten, over its four lines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Threat {
    #[default]
    None,
    Three,
    TwoThrees,
    Four,
    FourAndThree,
    /// An open four, or two fours.
    Unstoppable,
    Five,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Prospect {
    pub threat: Threat,
    pub worth: i32,
}

/// For every four patterns, read as the digits of one number.
static PROSPECTS: LazyLock<Vec<Prospect>> = LazyLock::new(|| {
    let kinds = Pattern::ALL.len();
    let patterns =
        |number: usize| [3, 2, 1, 0].map(|digit| Pattern::ALL[number / kinds.pow(digit) % kinds]);
    (0..kinds.pow(4)).map(|number| Prospect::worked_out(patterns(number))).collect()
});

impl Prospect {
    fn of(patterns: [Pattern; 4]) -> Self {
        PROSPECTS[patterns
            .iter()
            .fold(0, |number, &pattern| number * Pattern::ALL.len() + pattern as usize)]
    }

    fn worked_out(patterns: [Pattern; 4]) -> Self {
        let count = |wanted| patterns.iter().filter(|&&pattern| pattern == wanted).count();
        let threat = match (
            count(Pattern::Four) + 2 * count(Pattern::OpenFour),
            count(Pattern::OpenThree),
        ) {
            _ if count(Pattern::Five) > 0 => Threat::Five,
            (2.., _) => Threat::Unstoppable,
            (1, 1..) => Threat::FourAndThree,
            (1, 0) => Threat::Four,
            (0, 2..) => Threat::TwoThrees,
            (0, 1) => Threat::Three,
            (0, 0) => Threat::None,
        };
        // Lines that cross are worth more than their sum, since one stone then adds to several.
        let lines = patterns.map(|pattern| [0, 0, 1, 4, 4, 9, 9, 14, 14][pattern as usize]);
        let sum: i32 = lines.iter().sum();
        Self { threat, worth: sum * sum + [0, 0, 400, 0, 600, 900, 2000][threat as usize] }
    }
}

/// Its arrays are by colour first.
pub(super) struct Position {
    pub board: Board,
    windows: [[[Window; 4]; POINTS]; 2],
    /// Nothing at a point that has a stone.
    prospects: [[Prospect; POINTS]; 2],
    threat_counts: [[u8; 7]; 2],
    worths: [i32; 2],
}

impl Position {
    pub fn new(board: &Board) -> Self {
        let edges = |point: Point, direction| {
            let off_board = STEPS
                .iter()
                .enumerate()
                .filter(|&(_, &steps)| point.moved(direction, steps).is_none());
            off_board.map(|(bit, _)| 0x100 << bit).sum()
        };
        let mut windows = [[0; 4]; POINTS];
        for point in Point::all() {
            windows[point.index()] = DIRECTIONS.map(|direction| edges(point, direction));
        }
        let mut position = Self {
            board: Board::after(&[]),
            windows: [windows; 2],
            prospects: [[Prospect::default(); POINTS]; 2],
            threat_counts: [[POINTS as u8, 0, 0, 0, 0, 0, 0]; 2],
            worths: [0; 2],
        };
        for point in Point::all() {
            board.stone(point).into_iter().for_each(|colour| position.toggle(point, colour));
        }
        position
    }

    /// Puts a stone on an empty point, or takes that stone back.
    pub fn toggle(&mut self, point: Point, colour: Colour) {
        self.board.set(point, self.board.stone(point).xor(Some(colour)));
        self.review(point);
        for (line, direction) in DIRECTIONS.into_iter().enumerate() {
            for (bit, steps) in STEPS.into_iter().enumerate() {
                let Some(near) = point.moved(direction, -steps) else { continue };
                self.windows[colour as usize][near.index()][line] ^= 1 << bit;
                self.windows[colour.other() as usize][near.index()][line] ^= 0x100 << bit;
                if self.board.stone(near).is_none() {
                    self.review(near);
                }
            }
        }
    }

    /// Does some work with a stone on the board.
    pub fn with<T>(
        &mut self,
        point: Point,
        colour: Colour,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.toggle(point, colour);
        let result = work(self);
        self.toggle(point, colour);
        result
    }

    fn review(&mut self, point: Point) {
        for colour in Colour::BOTH {
            let new = match self.board.stone(point) {
                None => Prospect::of(self.patterns(point, colour)),
                Some(_) => Prospect::default(),
            };
            let side = colour as usize;
            let old = std::mem::replace(&mut self.prospects[side][point.index()], new);
            self.threat_counts[side][old.threat as usize] -= 1;
            self.threat_counts[side][new.threat as usize] += 1;
            self.worths[side] += new.worth - old.worth;
        }
    }

    pub fn patterns(&self, point: Point, colour: Colour) -> [Pattern; 4] {
        let patterns = &**PATTERNS;
        self.windows[colour as usize][point.index()].map(|window| patterns[usize::from(window)])
    }

    pub fn prospect(&self, point: Point, colour: Colour) -> Prospect {
        self.prospects[colour as usize][point.index()]
    }

    /// How many points offer this colour just this threat.
    pub fn count(&self, colour: Colour, threat: Threat) -> u8 {
        self.threat_counts[colour as usize][threat as usize]
    }

    /// The points that offer this colour at least this threat.
    pub fn points(&self, colour: Colour, least: Threat) -> impl Iterator<Item = Point> {
        Point::all().filter(move |&point| self.prospect(point, colour).threat >= least)
    }

    /// The worth of all this colour's prospects.
    pub fn worth(&self, colour: Colour) -> i32 {
        self.worths[colour as usize]
    }
}
