//! The two sources of a round's gems: seeds, and a matrix that someone wrote down.

use super::cascade::{self, RanOut};
use super::swap::{SwapRound, may_open_with};
use super::{Policy, Round, Swap};
use crate::game::board::{Gem, Matrix, MatrixError};
use crate::game::fair::{ClientSeed, Key, Nonce, ServerSeed};
use crate::game::rules::{Level, NoSuchLevel, Rules};
use crate::input::text::counted;

pub(crate) const ENDLESS: &str = "a keystream never runs out";

/// Resolves the rounds of one level under one pair of seeds.
///
/// ```
/// use gemfall::{Nonce, Resolver, Rules, ServerSeed};
///
/// let rules = Rules::built_in("duobao").unwrap();
/// let resolver = Resolver::new(&rules, 3, &ServerSeed::generate()?, &"my seed".parse()?)?;
/// let round = resolver.round(Nonce::FIRST);
/// assert_eq!(round.matrix.columns(), 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Resolver<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) level: &'a Level,
    pub(crate) key: Key,
    pub(crate) policy: Policy,
}

impl<'a> Resolver<'a> {
    /// Derives the key of the level with this number.
    pub fn new(
        rules: &'a Rules,
        level: u8,
        server_seed: &ServerSeed,
        client_seed: &ClientSeed,
    ) -> Result<Self, NoSuchLevel> {
        Ok(Self::of_level(rules, rules.level(level)?, server_seed, client_seed))
    }

    pub(crate) fn of_level(
        rules: &'a Rules,
        level: &'a Level,
        server_seed: &ServerSeed,
        client_seed: &ClientSeed,
    ) -> Self {
        Self {
            rules,
            level,
            key: Key::for_level(server_seed, level.number(), client_seed),
            policy: Policy::First,
        }
    }

    /// Sets how moves are chosen on a level that has them. The default is the first legal one.
    #[must_use]
    pub fn with_policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// The round with this nonce.
    pub fn round(&self, nonce: Nonce) -> Round {
        self.round_showing_words(nonce, drop)
    }

    pub(crate) fn round_showing_words(&self, nonce: Nonce, see_word: impl FnMut(u32)) -> Round {
        self.resolve(nonce, self.dealer(nonce, see_word)).expect(ENDLESS)
    }

    fn resolve(
        &self,
        nonce: Nonce,
        deal: impl FnMut(usize, usize) -> Option<Gem>,
    ) -> Result<Round, RanOut> {
        if self.level.moves().is_none() {
            return cascade::resolve(self.rules, self.level, nonce, deal);
        }
        let mut whims = self.key.whims(nonce);
        SwapRound::open(self.rules, self.level, deal)?
            .finish(nonce, |board, legal| self.policy.choose(self.level, board, legal, &mut whims))
    }

    /// A round of a level with moves, after as many of these as are legal in turn.
    pub(crate) fn after(
        &self,
        nonce: Nonce,
        swaps: &[Swap],
    ) -> SwapRound<'a, impl FnMut(usize, usize) -> Option<Gem> + use<'a>> {
        let mut round =
            SwapRound::open(self.rules, self.level, self.dealer(nonce, drop)).expect(ENDLESS);
        round.follow(swaps.iter().copied()).expect(ENDLESS);
        round
    }

    fn dealer<See: FnMut(u32)>(
        &self,
        nonce: Nonce,
        mut see_word: See,
    ) -> impl FnMut(usize, usize) -> Option<Gem> + use<'a, See> {
        let (level, mut stream, mut opening) = (self.level, self.key.stream(nonce), Vec::new());
        move |column, row| {
            loop {
                let gem = Gem::from_index(stream.draw(level.weights(column, row), &mut see_word));
                if level.moves().is_none() || row >= level.rows() {
                    return Some(gem);
                }
                if may_open_with(level, &opening, gem) {
                    opening.push(gem);
                    return Some(gem);
                }
            }
        }
    }
}

impl Round {
    /// Resolves the round that a matrix file forces. Its nonce is 0, and any moves are the first legal ones.
    pub fn from_matrix_file(
        rules: &Rules,
        level: &Level,
        file: &[u8],
    ) -> Result<Self, MatrixError> {
        let matrix = Matrix::parse(file, level.columns(), level.gems().len())?;
        if let Some(cell) = misplaced_in_opening(level, &matrix) {
            let cause = format!(
                "cell {cell} of the opening board is a wild or a drill, or completes a run"
            );
            return Err(MatrixError {
                line: None,
                cause,
                remedy: "a level with moves opens with none of those".into(),
            });
        }
        let deal = |column, row| matrix.get(column, row);
        let resolved = match level.moves() {
            None => cascade::resolve(rules, level, Nonce::FIRST, deal),
            Some(_) => SwapRound::open(rules, level, deal)
                .and_then(|round| round.finish(Nonce::FIRST, |_, _| 0)),
        };
        let rows = counted(matrix.height() as u64, "row");
        resolved.map_err(|RanOut { column }| MatrixError {
            line: None,
            cause: if matrix.height() < level.rows() {
                format!("the matrix has {rows}, and the opening board alone has {}", level.rows())
            } else {
                format!("the matrix runs out in column {column} (the leftmost is 0): the cascade needs more than its {rows}")
            },
            remedy: "add rows at the top of the file".into(),
        })
    }
}

/// On a level with moves, the first cell of the opening board that would have been drawn again.
pub(crate) fn misplaced_in_opening(level: &Level, matrix: &Matrix) -> Option<usize> {
    let (gems, cells) = (matrix.gems(), level.moves().map(|_| level.grid().cell_count())?);
    (0..cells.min(gems.len())).find(|&cell| !may_open_with(level, &gems[..cell], gems[cell]))
}
