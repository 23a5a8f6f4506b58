//! A session held in the open, so that tests can change any part of it and write a log with a true checksum.

use sha2::{Digest, Sha256};

use crate::game::fair::{ClientSeed, Link, LinkChain, Nonce, ServerSeed};
use crate::game::round::{Policy, Resolver};
use crate::game::rules::Rules;
use crate::game::session::{Bet, Carried, PlayedRound, Session};
use crate::proof::log::{Header, LogWriter, pack};
use crate::proof::receipt::{Chain, Close, Closer, OperatorKey, Receipt, SealTerms};
use crate::proof::verify::Anchors;

#[derive(Clone)]
pub struct Draft {
    pub header: Header,
    pub rounds: Vec<PlayedRound>,
    pub server_seed: Option<ServerSeed>,
    pub close: Option<Close>,
}

pub fn seed(byte: u8) -> ServerSeed {
    ServerSeed::from_bytes(&[byte; 32])
}

pub fn operator(byte: u8) -> OperatorKey {
    OperatorKey::from_secret(&[byte; 32])
}

impl Draft {
    /// A revealed, unsigned session with one round for each stake.
    pub fn played(
        rules: Rules,
        client_seed: &str,
        carried: Option<Carried>,
        stakes: &[u64],
    ) -> Self {
        let mut session = Session::with_seed(rules, seed(1), carried);
        let client_seed: ClientSeed = client_seed.parse().unwrap();
        let bet = |stake| Bet { client_seed: Some(client_seed.clone()), ..Bet::new(stake) };
        let rounds = stakes
            .iter()
            .map(|&stake| {
                session
                    .start(&bet(stake))
                    .unwrap()
                    .or_else(|| session.finish_open_round(Policy::Random))
                    .unwrap()
            })
            .collect();
        Self { header: Header::of(&session), rounds, server_seed: Some(seed(1)), close: None }
    }

    /// A revealed, unsigned blind session on the chain that ends in 32 of this byte.
    pub fn blind(rules: Rules, last_link: u8, carried: Option<Carried>, rounds: u32) -> Self {
        let mut session = Session::blind_with_seed(rules, seed(1), carried);
        let chain = LinkChain::new(Link([last_link; 32]), rounds);
        let rounds = Nonce::FIRST.run_of(rounds.into()).unwrap().map(|nonce| {
            let bet = Bet::new(100).with_client_seed(chain.client_seed());
            let played = session.start(&bet.with_link(chain.link_for(nonce).unwrap())).unwrap();
            played.or_else(|| session.finish_open_round(Policy::Random)).unwrap()
        });
        let rounds = rounds.collect();
        Self { header: Header::of(&session), rounds, server_seed: Some(seed(1)), close: None }
    }

    /// A revealed, unsigned session of this many rounds on one level.
    pub fn on_level(rules: Rules, level: u8, rounds: usize) -> Self {
        let mut session = Session::with_seed(rules, seed(1), None);
        let bet = Bet::new(100).with_client_seed("lucky".parse().unwrap()).with_level(level);
        let rounds = (0..rounds).map(|_| session.play(&bet).unwrap()).collect();
        Self { header: Header::of(&session), rounds, server_seed: Some(seed(1)), close: None }
    }

    pub fn trial(rules: Rules, first: u64, rounds: u64) -> Self {
        let (client_seed, first) = ("trial".parse().unwrap(), Nonce::new(first).unwrap());
        let resolver = Resolver::new(&rules, 1, &seed(1), &client_seed).unwrap();
        let rounds = first
            .run_of(rounds)
            .unwrap()
            .map(|nonce| PlayedRound::trial(&rules, resolver.round(nonce)))
            .collect();
        let header = Header::trial(rules.into(), &seed(1), client_seed, first);
        Self { header, rounds, server_seed: Some(seed(1)), close: None }
    }

    pub fn edited(&self, edit: impl FnOnce(&mut Self)) -> Self {
        let mut copy = self.clone();
        edit(&mut copy);
        copy
    }

    pub fn unrevealed(&self) -> Self {
        self.edited(|draft| (draft.server_seed, draft.close) = (None, None))
    }

    /// Signs whatever the draft now says, as an operator can.
    pub fn signed(&self, key: &OperatorKey) -> Self {
        self.signed_as(key, 7)
    }

    pub fn signed_as(&self, key: &OperatorKey, serial: u64) -> Self {
        let Header { ref rules, commitment, blind, .. } = self.header;
        let terms = SealTerms { practice: false, blind, serial, rules: rules.hash(), commitment };
        self.edited(|draft| {
            draft.header.seal = Some(terms.signed(key));
            draft.close =
                Some(self.chain(key).0.close(key, self.rounds.len() as u64, Closer::Player));
        })
    }

    pub fn receipts(&self, key: &OperatorKey) -> Vec<Receipt> {
        self.chain(key).1
    }

    fn chain(&self, key: &OperatorKey) -> (Chain, Vec<Receipt>) {
        let Header { rules, commitment, carried, client_seed, .. } = &self.header;
        let mut chain = Chain::open(*commitment, *carried, client_seed.as_ref());
        let receipts = self
            .rounds
            .iter()
            .map(|played| chain.add(played, &pack(rules, played).unwrap()).signed(key))
            .collect();
        (chain, receipts)
    }

    /// The copies that this session's player would hold.
    pub fn anchors(&self) -> Anchors {
        Anchors {
            commitment: Some(self.header.commitment),
            rules: Some(self.header.rules.hash()),
            client_seed: self.header.client_seed.clone(),
            blind: self.header.blind,
            ..Anchors::default()
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.bytes_with(|_, _, _| {})
    }

    /// `edit` gets each round's index, stake and packed bytes.
    pub fn bytes_with(&self, edit: impl Fn(usize, &mut u64, &mut Vec<u8>)) -> Vec<u8> {
        let mut log = LogWriter::new(Vec::new(), &self.header).unwrap();
        for (index, played) in self.rounds.iter().enumerate() {
            let (mut stake, mut packed) =
                (played.stake.get(), pack(&self.header.rules, played).unwrap());
            edit(index, &mut stake, &mut packed);
            log.write_packed(stake, &packed, played.link).unwrap();
        }
        log.finish_closed(self.server_seed.as_ref(), self.close.as_ref()).unwrap()
    }
}

/// Edits the bytes before the checksum, and makes the checksum true again.
pub fn resealed(log: &[u8], edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut body = log[..log.len() - 32].to_vec();
    edit(&mut body);
    body.extend(Sha256::digest(&body));
    body
}
