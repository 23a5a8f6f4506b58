//! Operators, honest and not, who write their logs through the library. The audit's benchmark uses them too.

use std::path::Path;
use std::sync::Arc;
use std::{fs, iter};

use gemfall::{Bet, Header, LogWriter, PlayedRound, Rules, ServerSeed, Session};
use sha2::{Digest, Sha256};

/// In hundredths of the stake.
const BIG_WIN: u64 = 10_000;

pub struct Operator {
    pub rules: Arc<Rules>,
    /// Names the run, and so fixes all its seeds.
    pub name: String,
    pub sessions: u32,
    /// A player leaves after this many rounds.
    pub rounds: usize,
    pub conduct: Conduct,
}

/// What the operator does with its knowledge of the coming rounds. A big win is 100 stakes or more.
#[derive(Debug, Clone, Copy)]
pub enum Conduct {
    /// Nothing. Some players still raise their stakes after losses, and some after wins.
    Honest,
    /// In this percentage of the sessions, it closes this many rounds before a big win.
    Closes { percent: u32, rounds_before: usize },
    /// It closes just before a bonus prize with this number or a higher one.
    DodgesPrizes { from: usize },
    /// It takes the client seed, and reveals without a round if a big win is coming.
    Abandons,
    /// Sessions are blind. It refuses the bet in hand, and closes, if that would be a big win.
    RefusesBlindBets,
    /// It knows the client seed in advance, and takes the server seed that pays least of this many.
    Searches { seeds: u32 },
    /// The first players, this many, stake ten times as much on rounds that pay at least this.
    Tips { players: u32, least_pay: u64 },
}

/// A player's hash chain for a blind session, from link 0 to link `rounds`.
pub fn chain(name: &str, rounds: usize) -> Vec<String> {
    let hash = |text: &str| hex::encode(Sha256::digest(text));
    let before = |link: &String| Some(hash(&format!("gemfall/1/link:{link}")));
    let mut links: Vec<_> = iter::successors(Some(hash(name)), before).take(rounds + 1).collect();
    links.reverse();
    links
}

impl Operator {
    /// Writes a log for each session, with the bricks carried from one to the next.
    pub fn write_logs(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        let mut carried = None;
        for number in 0..self.sessions {
            let seeds = if let Conduct::Searches { seeds } = self.conduct { seeds } else { 1 };
            let tries = (0..seeds).map(|attempt| {
                let digest = Sha256::digest(format!("{}:{number}:{attempt}", self.name));
                let seed: ServerSeed = hex::encode(digest).parse().unwrap();
                let rules = Arc::clone(&self.rules);
                if let Conduct::RefusesBlindBets = self.conduct {
                    return self.play_blind(Session::blind_with_seed(rules, seed, carried), number);
                }
                let session = Session::with_seed(rules, seed, carried);
                self.play(session, number, u32::from(digest[0]) * 100 / 256)
            });
            let paid = |rounds: &[PlayedRound]| -> u64 {
                rounds.iter().map(|played| played.round.pay.hundredths()).sum()
            };
            let (mut session, rounds) = tries.min_by_key(|(_, rounds)| paid(rounds)).unwrap();
            let mut log = LogWriter::new(Vec::new(), &Header::of(&session)).unwrap();
            rounds.iter().for_each(|played| log.write(played).unwrap());
            session.reveal();
            let log = log.finish(session.revealed_seed()).unwrap();
            fs::write(folder.join(format!("{number}.gfr")), log).unwrap();
            carried = Some(session.carry_over(&self.rules).unwrap());
        }
    }

    fn play_blind(&self, mut session: Session, player: u32) -> (Session, Vec<PlayedRound>) {
        let (links, mut bet) = (chain(&format!("player {player}"), self.rounds), Bet::new(100));
        bet.client_seed = links[0].parse().ok();
        let rounds = links[1..].iter().map_while(|link| {
            bet.link = link.parse().ok();
            let pay = session.clone().play(&bet).unwrap().round.pay.hundredths();
            (pay < BIG_WIN).then(|| session.play(&bet).unwrap())
        });
        let rounds = rounds.collect();
        (session, rounds)
    }

    /// `percentile` is a chance number below 100.
    fn play(
        &self,
        mut session: Session,
        player: u32,
        percentile: u32,
    ) -> (Session, Vec<PlayedRound>) {
        let usual_stake = [10, 100, 100, 500][player as usize % 4];
        let mut bet = Bet::new(usual_stake);
        bet.client_seed = Some(format!("player {player}").parse().unwrap());
        let mut ahead = session.clone();
        let coming: Vec<_> = (0..self.rounds).map(|_| ahead.play(&bet).unwrap()).collect();
        let pays: Vec<_> = coming.iter().map(|played| played.round.pay.hundredths()).collect();
        let length = match (self.conduct, pays.iter().position(|&pay| pay >= BIG_WIN)) {
            (Conduct::Closes { percent, rounds_before }, Some(big_win)) if percentile < percent => {
                (big_win + 1).saturating_sub(rounds_before)
            }
            (Conduct::Abandons, Some(_)) => 0,
            (Conduct::DodgesPrizes { from }, _) => coming
                .iter()
                .take_while(|played| played.bonus.is_none_or(|bonus| bonus.prize < from))
                .count(),
            _ => self.rounds,
        };
        let rounds = (0..length).map(|nonce| {
            let last_pay = nonce.checked_sub(1).map(|before| pays[before]);
            let factor = match (self.conduct, player % 10, last_pay) {
                (Conduct::Tips { players, least_pay }, ..) if player < players => {
                    1 + 9 * u64::from(pays[nonce] >= least_pay)
                }
                (_, 3, Some(0)) | (_, 7, Some(1..)) => 2,
                _ => 1,
            };
            bet.stake = usual_stake * factor;
            session.play(&bet).unwrap()
        });
        let rounds = rounds.collect();
        (session, rounds)
    }
}
