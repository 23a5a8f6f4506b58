//! The player's secrets in a blind session: a hash chain, of which each bet hands over one link
//! (spec, section 10).

use std::{io, iter};

use sha2::{Digest, Sha256};

use super::{ClientSeed, Nonce};
use crate::input::hex::hex_value;

hex_value! {
    /// A link of a player's hash chain. It gives every earlier link, and no later one.
    Link
}

impl Link {
    /// Takes 32 bytes from the operating system, to be the last link of a new chain.
    pub fn generate() -> io::Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        Ok(Self(bytes))
    }

    /// The link before this one (rule 10.1).
    #[must_use]
    pub fn previous(self) -> Self {
        const PREFIX: &[u8] = b"gemfall/1/link:";
        let mut digits = [0; 64];
        hex::encode_to_slice(self.0, &mut digits).expect("32 bytes have 64 digits");
        Self(Sha256::new_with_prefix(PREFIX).chain_update(digits).finalize().into())
    }

    /// Whether this is the link after `last`, or after the client seed if no link came before.
    pub(crate) fn follows(self, last: Option<Self>, client_seed: &ClientSeed) -> bool {
        let previous = self.previous();
        last.map_or_else(|| previous.as_client_seed() == *client_seed, |last| previous == last)
    }

    /// The `count` links that end in this one, earliest first.
    pub(crate) fn run_ending_here(self, count: usize) -> Vec<Self> {
        let links = iter::successors(Some(self), |link| Some(link.previous()));
        let mut links: Vec<_> = links.take(count).collect();
        links.reverse();
        links
    }

    /// The link as the client seed of its round.
    pub fn as_client_seed(self) -> ClientSeed {
        ClientSeed::from_hex(&self.0)
    }
}

/// A player's whole chain. It serves one session, and must stay secret: whoever knows a round's link
/// and the server seed knows the round.
///
/// ```
/// use gemfall::{Bet, Link, LinkChain, Nonce, Rules, Session};
///
/// let mut session = Session::commit_blind(Rules::built_in("duobao").unwrap())?;
/// let chain = LinkChain::new(Link::generate()?, 1000);
/// let link = chain.link_for(Nonce::FIRST).unwrap();
/// session.play(&Bet::new(100).with_client_seed(chain.client_seed()).with_link(link))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct LinkChain(Vec<Link>);

impl LinkChain {
    /// The chain that ends in `last` and is good for this many rounds. It takes 32 bytes a round.
    pub fn new(last: Link, rounds: u32) -> Self {
        Self(last.run_ending_here(rounds as usize + 1))
    }

    /// The session's client seed, which is link 0.
    pub fn client_seed(&self) -> ClientSeed {
        self.0[0].as_client_seed()
    }

    /// The link to hand over with the bet for this nonce, unless the chain has run out.
    pub fn link_for(&self, nonce: Nonce) -> Option<Link> {
        self.0.get(usize::try_from(nonce.get() + 1).ok()?).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_link_hashes_to_the_one_before() {
        let last = Link([0xab; 32]);
        let expected = Sha256::digest(format!("gemfall/1/link:{}", "ab".repeat(32)));
        let chain = LinkChain::new(last, 2);
        let [first, second, third] = [0, 1, 2].map(|n| chain.link_for(Nonce::new(n).unwrap()));
        assert_eq!((first, second, third), (Some(Link(expected.into())), Some(last), None));
        assert_eq!(first.unwrap().previous().as_client_seed(), chain.client_seed());
    }
}
