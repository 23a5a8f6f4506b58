//! What a stone is part of along one line. Each pattern is defined by what one more stone would make of
//! it, so that gaps and edges need no cases of their own.

use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pattern {
    /// There is no room for five.
    Dead,
    Single,
    ClosedTwo,
    OpenTwo,
    ClosedThree,
    OpenThree,
    /// One point makes five.
    Four,
    /// Two points do.
    OpenFour,
    Five,
}

impl Pattern {
    pub const ALL: [Self; 9] = [
        Self::Dead,
        Self::Single,
        Self::ClosedTwo,
        Self::OpenTwo,
        Self::ClosedThree,
        Self::OpenThree,
        Self::Four,
        Self::OpenFour,
        Self::Five,
    ];
}

/// The four points on either side of a stone, a bit for each: its own colour's stones in the low byte, and
/// in the high byte the other colour's and what lies off the board.
pub(super) type Window = u16;

/// How far from the stone each bit's point is.
pub(super) const STEPS: [isize; 8] = [-4, -3, -2, -1, 1, 2, 3, 4];

pub(super) static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let mut patterns = vec![Pattern::Dead; 1 << 16];
    // One more stone makes a larger number, whose pattern is then known already.
    for window in (0..=Window::MAX).rev() {
        let [own, blocked] = window.to_le_bytes();
        let empty = (0..8).map(|bit| 1 << bit).filter(|bit| (own | blocked) & bit == 0);
        let grown = empty.map(|bit| patterns[usize::from(window) | usize::from(bit)]);
        let fives = grown.clone().filter(|&pattern| pattern == Pattern::Five).count();
        patterns[usize::from(window)] = match grown.max() {
            _ if (own << 4).leading_ones() + (own >> 4).trailing_ones() >= 4 => Pattern::Five,
            Some(Pattern::Five) if fives > 1 => Pattern::OpenFour,
            Some(Pattern::Five) => Pattern::Four,
            Some(Pattern::OpenFour) => Pattern::OpenThree,
            Some(Pattern::Four) => Pattern::ClosedThree,
            Some(Pattern::OpenThree) => Pattern::OpenTwo,
            Some(Pattern::ClosedThree) => Pattern::ClosedTwo,
            Some(Pattern::OpenTwo | Pattern::ClosedTwo | Pattern::Single) => Pattern::Single,
            Some(Pattern::Dead) | None => Pattern::Dead,
        };
    }
    patterns
});

#[cfg(test)]
mod tests {
    use super::Pattern::*;
    use super::*;

    #[test]
    fn gaps_and_blocks_give_the_patterns_that_players_name() {
        for (line, pattern) in [
            ("...xXxxx.", Five),
            ("...xXxx..", OpenFour),
            (".x.xXx.x.", OpenFour),
            ("..oxXxx..", Four),
            ("...xX.xx.", Four),
            ("...xXx...", OpenThree),
            ("...xX.x..", OpenThree),
            (".o.xXx.o.", ClosedThree),
            ("..x.X.x..", ClosedThree),
            ("....X..x.", OpenTwo),
            ("...oXx...", ClosedTwo),
            ("....X....", Single),
            ("..oxXxxo.", Dead),
        ] {
            let bits = line.chars().filter(|&point| point != 'X').enumerate();
            let window: usize = bits
                .map(|(bit, point)| {
                    (usize::from(point == 'x') << bit) + (usize::from(point == 'o') << (bit + 8))
                })
                .sum();
            assert_eq!(PATTERNS[window], pattern, "{line}");
        }
    }
}
