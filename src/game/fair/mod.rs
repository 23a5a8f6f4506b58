//! From seeds to draws: the commitment, the key and the unbiased draw (spec, section 2).

mod links;
mod seeds;

use std::fmt;

use hmac::{Hmac, KeyInit, Mac};
pub use links::{Link, LinkChain};
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
pub use seeds::{ClientSeed, ClientSeedError, Nonce, NonceError, ServerSeed};
use sha2::{Digest, Sha256};
use zeroize::Zeroize;

use crate::game::rules::{RulesHash, Weights};
use crate::input::hex::hex_value;

const WORDS_PER_BLOCK: u64 = 16;

hex_value! {
    /// The hash that binds an operator to a server seed and to rules before any round is played.
    Commitment
}

impl Commitment {
    /// Commits to these rules and this seed (rule 2.3).
    pub fn new(rules: RulesHash, server_seed: &ServerSeed) -> Self {
        Self::of_mode(false, rules, server_seed)
    }

    /// Commits to these rules and this seed for a blind session (rule 10.2).
    pub fn blind(rules: RulesHash, server_seed: &ServerSeed) -> Self {
        Self::of_mode(true, rules, server_seed)
    }

    pub(crate) fn of_mode(blind: bool, rules: RulesHash, server_seed: &ServerSeed) -> Self {
        let label = if blind { "commit-blind" } else { "commit" };
        let hasher = Sha256::new_with_prefix(format!("gemfall/1/{label}:{rules}:"));
        Self(hasher.chain_update(server_seed.expose()).finalize().into())
    }
}

/// The ChaCha20 key of one level's rounds, or of the bonus (rule 2.4).
#[derive(Clone)]
pub(crate) struct Key([u8; 32]);

impl Key {
    pub fn for_level(server_seed: &ServerSeed, level: u8, client_seed: &ClientSeed) -> Self {
        Self::labelled(server_seed, level, client_seed)
    }

    pub fn for_bonus(server_seed: &ServerSeed, client_seed: &ClientSeed) -> Self {
        Self::labelled(server_seed, "bonus", client_seed)
    }

    fn labelled(
        server_seed: &ServerSeed,
        label: impl fmt::Display,
        client_seed: &ClientSeed,
    ) -> Self {
        let mut mac = Hmac::<Sha256>::new_from_slice(server_seed.expose().as_bytes())
            .expect("HMAC takes a key of any length");
        mac.update(format!("gemfall/1/key:{label}:{client_seed}").as_bytes());
        Self(mac.finalize().into_bytes().into())
    }

    pub fn bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// The words of one round (rule 2.5).
    #[inline]
    pub fn stream(&self, nonce: Nonce) -> Stream {
        let mut words = ChaCha20Rng::from_seed(self.0);
        words.set_stream(nonce.get());
        Stream(words)
    }

    /// The words that a round's spin has for one purpose. Spin 0 is the paid one (rule 9.1).
    pub fn spin_stream(&self, nonce: Nonce, spin: usize, purpose: Purpose) -> Stream {
        self.stream_from(nonce, purpose.first_block(spin) * WORDS_PER_BLOCK)
    }

    /// Words for a simulated player's random moves. No nonce reaches their stream.
    pub fn policy_stream(&self, nonce: Nonce) -> Stream {
        let mut stream = self.stream(nonce);
        stream.0.set_stream(nonce.get() | 1 << 63);
        stream
    }

    /// A round's words without the first `skipped`.
    pub fn stream_from(&self, nonce: Nonce, skipped: u64) -> Stream {
        let mut stream = self.stream(nonce);
        stream.0.set_word_pos(skipped.into());
        stream
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        self.0.zeroize();
    }
}

/// Fair draws for a game that has no rules file, by the key and the draw of rules 2.4 to 2.6.
pub struct Draws(Stream);

impl Draws {
    /// The key's label is `game:` and then `game`, where a level's is its number. So no round has these words.
    pub fn new(
        server_seed: &ServerSeed,
        game: &str,
        client_seed: &ClientSeed,
        nonce: Nonce,
    ) -> Self {
        Self(Key::labelled(server_seed, format_args!("game:{game}"), client_seed).stream(nonce))
    }

    /// One of the numbers from 0 to `last`, each as likely as any other.
    pub fn up_to(&mut self, last: u16) -> u16 {
        self.0.draw_evenly(usize::from(last) + 1, drop) as u16
    }
}

/// What a spin draws. Each purpose has words of its own, so that none shifts another's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Gems,
    /// The columns' heights and the side reels' stops.
    Layout,
    /// The factors of multiplier gems.
    Factors,
    Effects,
}

impl Purpose {
    pub fn first_block(self, spin: usize) -> u64 {
        ((spin as u64) << 32) + ((self as u64) << 30)
    }
}

/// One round's keystream.
pub(crate) struct Stream(ChaCha20Rng);

impl Stream {
    #[inline]
    pub fn word(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// One of `count` choices. It is for policies, where a bias below 2^-23 does no harm.
    pub fn pick(&mut self, count: usize) -> usize {
        ((u64::from(self.word()) * count as u64) >> 32) as usize
    }

    /// The index drawn from a table of `count` equal weights (rule 2.6).
    pub fn draw_evenly(&mut self, count: usize, mut see_word: impl FnMut(u32)) -> usize {
        let words_per_ticket = (1 << 32) / count as u64;
        loop {
            let word = self.word();
            see_word(word);
            let ticket = u64::from(word) / words_per_ticket;
            if ticket < count as u64 {
                return ticket as usize;
            }
        }
    }

    /// The index of the entry drawn (rule 2.6).
    #[inline(always)]
    pub fn draw(&mut self, weights: &Weights, mut see_word: impl FnMut(u32)) -> usize {
        loop {
            let word = self.word();
            see_word(word);
            if let Some(index) = entry_for(word, weights) {
                return index;
            }
        }
    }
}

/// The entry that a word draws, or `None` if the word is discarded.
#[inline]
fn entry_for(word: u32, weights: &Weights) -> Option<usize> {
    let ticket = (u64::from(word) / weights.words_per_ticket()) as u32;
    let passed: u32 = weights.running_sums().iter().map(|&sum| u32::from(sum <= ticket)).sum();
    (ticket < weights.total()).then_some(passed as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weights(each: &[u32]) -> Weights {
        Weights::from_whole(each).unwrap()
    }

    #[test]
    fn the_zero_key_gives_the_published_keystream() {
        let mut stream = Key([0; 32]).stream(Nonce::FIRST);
        let bytes: Vec<u8> = (0..4).flat_map(|_| stream.word().to_le_bytes()).collect();
        assert_eq!(hex::encode(bytes), "76b8e0ada0f13d90405d6ae55386bd28");
    }

    #[test]
    fn each_ticket_has_equally_many_words_and_the_rest_are_discarded() {
        let weights = weights(&[0, 2, 0, 1, 0]);
        let third = 1_431_655_765;
        for (word, entry) in [
            (0, Some(1)),
            (2 * third - 1, Some(1)),
            (2 * third, Some(3)),
            (3 * third - 1, Some(3)),
            (3 * third, None),
        ] {
            assert_eq!(entry_for(word, &weights), entry, "{word}");
        }
    }

    #[test]
    fn sums_that_divide_the_range_discard_nothing() {
        assert_eq!(entry_for(u32::MAX, &weights(&[1])), Some(0));
        assert_eq!(entry_for(u32::MAX, &weights(&[1, 3, 0])), Some(1));
    }

    #[test]
    fn a_seed_and_a_nonce_never_run_together() {
        let server_seed: ServerSeed = "0".repeat(64).parse().unwrap();
        let first_word = |client_seed: &str, nonce| {
            let key = Key::for_level(&server_seed, 1, &client_seed.parse().unwrap());
            key.stream(Nonce::new(nonce).unwrap()).word()
        };
        assert_ne!(first_word("a1", 1), first_word("a", 11));
    }

    #[test]
    fn a_server_seed_stays_out_of_debug_output() {
        let seed = ServerSeed::generate().unwrap();
        assert!(!format!("{seed:?}").contains(&seed.expose()[..8]));
    }
}
