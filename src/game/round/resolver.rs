//! From seeds to a round.

use super::swap::SwapRound;
use super::{Policy, Round, Swap, play};
use crate::game::fair::{ClientSeed, Key, Nonce, ServerSeed};
use crate::game::rules::{Level, NoSuchLevel, Rules};
use crate::game::spin::{Dealer, SeededDealer};

const ENDLESS: &str = "a keystream never runs out";

/// Resolves the rounds of one level under one pair of seeds.
///
/// ```
/// use gemfall::{Nonce, Resolver, Rules, ServerSeed};
///
/// let rules = Rules::built_in("duobao").unwrap();
/// let resolver = Resolver::new(&rules, 3, &ServerSeed::generate()?, &"my seed".parse()?)?;
/// let round = resolver.round(Nonce::FIRST);
/// assert_eq!(round.paid_spin.matrix.columns(), 6);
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
