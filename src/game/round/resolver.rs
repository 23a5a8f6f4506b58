//! The two ways to get a round: from seeds, and from a matrix that someone wrote down.

use super::swap::SwapRound;
use super::{Policy, Round, Swap, play};
use crate::game::board::{Matrix, MatrixError};
use crate::game::fair::{ClientSeed, Key, Nonce, ServerSeed};
use crate::game::rules::{Level, NoSuchLevel, Rules};
use crate::game::score::Scorer;
use crate::game::spin::{Dealer, RanOut, RecordedDealer, SeededDealer, misplaced_in_opening};
use crate::input::text::counted;

const ENDLESS: &str = "a keystream never runs out";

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
        let mut dealer = SeededDealer::new(&self.key, nonce, see_word);
        match self.level.moves() {
            None => play::round(self.rules, self.level, nonce, &mut dealer).expect(ENDLESS),
            Some(_) => {
                let round = SwapRound::open(self.rules, self.level, dealer).expect(ENDLESS);
                self.finish(nonce, round, self.policy)
            }
        }
    }

    /// A round of a level with moves, after as many of these as are legal in turn.
    pub(crate) fn after(
        &self,
        nonce: Nonce,
        swaps: &[Swap],
    ) -> SwapRound<'a, impl Dealer + use<'_>> {
        let dealer = SeededDealer::new(&self.key, nonce, drop);
        let mut round = SwapRound::open(self.rules, self.level, dealer).expect(ENDLESS);
        round.follow(swaps.iter().copied()).expect(ENDLESS);
        round
    }

    /// Makes the moves that are left by a policy.
    pub(crate) fn finish(
        &self,
        nonce: Nonce,
        round: SwapRound<'_, impl Dealer>,
        policy: Policy,
    ) -> Round {
        let mut words = self.key.policy_stream(nonce);
        let choose = |board: &[_], legal: &[_]| policy.choose(self.level, board, legal, &mut words);
        round.finish(nonce, choose).expect(ENDLESS)
    }
}

impl Round {
    /// Resolves the paid spin that a matrix file forces. The nonce is 0, any moves are the first legal
    /// ones, and free spins are won but not played.
    pub fn from_matrix_file(
        rules: &Rules,
        level: &Level,
        file: &[u8],
    ) -> Result<Self, MatrixError> {
        let matrix = Matrix::parse(file, level.columns(), &level.gem_names())?;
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
        if level.multiplier_gem().is_some_and(|(gem, _)| matrix.gems().contains(&gem)) {
            return Err(MatrixError {
                line: None,
                cause: "the matrix holds a multiplier gem, and cannot say what factor it draws"
                    .into(),
                remedy: "replace that gem, or resolve the round from seeds".into(),
            });
        }
        let mut dealer = RecordedDealer(&matrix);
        let resolved = match level.moves() {
            None => {
                let mut scorer = Scorer::new(rules, level);
                play::spin(&mut scorer, &mut dealer).map(|()| scorer.into_round(Nonce::FIRST))
            }
            Some(_) => SwapRound::open(rules, level, dealer)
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
