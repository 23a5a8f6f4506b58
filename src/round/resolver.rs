//! The two sources of a round's gems: seeds, and a matrix that someone wrote down.

use super::Round;
use super::cascade::{self, RanOut};
use crate::board::{Gem, Matrix, MatrixError};
use crate::fair::{ClientSeed, Key, Nonce, ServerSeed};
use crate::rules::{Level, NoSuchLevel, Rules};
use crate::text::counted;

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
        Self { rules, level, key: Key::for_level(server_seed, level.number(), client_seed) }
    }

    /// The round with this nonce.
    pub fn round(&self, nonce: Nonce) -> Round {
        self.round_showing_words(nonce, drop)
    }

    pub(crate) fn round_showing_words(&self, nonce: Nonce, mut see_word: impl FnMut(u32)) -> Round {
        let mut stream = self.key.stream(nonce);
        let deal = |column, row| {
            Some(Gem::from_index(stream.draw(self.level.weights(column, row), &mut see_word)))
        };
        cascade::resolve(self.rules, self.level, nonce, deal).expect("a keystream never runs out")
    }
}

impl Round {
    /// Resolves the round that a matrix file forces. Its nonce is 0.
    pub fn from_matrix_file(
        rules: &Rules,
        level: &Level,
        file: &[u8],
    ) -> Result<Self, MatrixError> {
        let matrix = Matrix::parse(file, level.columns(), level.gems().len())?;
        let rows = counted(matrix.height() as u64, "row");
        let deal = |column, row| matrix.get(column, row);
        cascade::resolve(rules, level, Nonce::FIRST, deal).map_err(|RanOut { column }| {
            MatrixError {
                line: None,
                cause: if matrix.height() < level.rows() {
                    format!(
                        "the matrix has {rows}, and the opening board alone has {}",
                        level.rows()
                    )
                } else {
                    format!(
                        "the matrix runs out in column {column} (the leftmost is 0): \
                     the cascade needs more than its {rows}"
                    )
                },
                remedy: "add rows at the top of the file".into(),
            }
        })
    }
}
