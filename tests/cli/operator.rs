//! Operators, honest and not, who write their logs through the library. The audit's benchmark uses them too.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use gemfall::{Bet, Header, LogWriter, Rules, ServerSeed, Session};
use sha2::{Digest, Sha256};

pub struct Operator {
    pub rules: Arc<Rules>,
    /// Names the run, and so fixes all its seeds.
    pub name: String,
    pub sessions: u32,
    /// A player leaves after this many rounds.
    pub rounds: u64,
    /// The percentage of wins of 100 stakes or more before which the session is closed instead.
    pub dodges: u8,
    /// Of this many server seeds, each session gets the one that pays least.
    pub seeds_tried: u32,
}

impl Operator {
    /// Writes a log for each session, with the bricks carried from one to the next.
    pub fn write_logs(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        let mut carried = None;
        for number in 0..self.sessions {
            let tries = (0..self.seeds_tried).map(|attempt| {
                let digest = Sha256::digest(format!("{}:{number}:{attempt}", self.name));
                let seed: ServerSeed = hex::encode(digest).parse().unwrap();
                let mut bet = Bet::new([10, 100, 100, 500][number as usize % 4]);
                bet.client_seed = Some(format!("player {number}").parse().unwrap());
                let (mut session, mut rounds) =
                    (Session::with_seed(Arc::clone(&self.rules), seed, carried), Vec::new());
                while session.rounds() < self.rounds {
                    let mut ahead = session.clone();
                    let next = ahead.play(&bet).unwrap();
                    if next.round.pay.hundredths() >= 10_000
                        && u32::from(digest[0]) * 100 < u32::from(self.dodges) * 256
                    {
                        break;
                    }
                    session = ahead;
                    rounds.push(next);
                }
                (session, rounds)
            });
            let (mut session, rounds) = tries
                .min_by_key(|(_, rounds)| rounds.iter().map(|played| played.win).sum::<u64>())
                .unwrap();
            let mut log = LogWriter::new(Vec::new(), &Header::of(&session)).unwrap();
            rounds.iter().for_each(|played| log.write(played).unwrap());
            session.reveal();
            fs::write(
                folder.join(format!("{number}.gfr")),
                log.finish(session.revealed_seed()).unwrap(),
            )
            .unwrap();
            carried = Some(session.carry_over(&self.rules).unwrap());
        }
    }
}
