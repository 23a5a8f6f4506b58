//! Follows the rounds that every process plays into a PostgreSQL ledger.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::time::Duration;

use super::postgres::Listener;
use super::{Issued, Ledger, Location, Result, SessionId, Stored};

/// Says which rounds a commit stored. It holds nothing of them, since anyone who may connect can listen.
pub(crate) struct Announcement {
    pub(super) session: SessionId,
    pub practice: bool,
    pub nonces: Range<u64>,
}

pub(crate) struct Follower {
    listener: Listener,
    ledger: Ledger,
}

impl Follower {
    /// `None` for a ledger that announces nothing.
    pub fn open(location: &Location) -> Result<Option<Self>> {
        let Location::Postgres(address) = location else { return Ok(None) };
        Ok(Some(Self { listener: Listener::open(address)?, ledger: Ledger::open(location)? }))
    }

    /// After an error some announcements are lost, and a new follower is needed.
    pub fn hear(&mut self, wait: Duration) -> Result<Vec<Announcement>> {
        self.listener.hear(wait)
    }

    pub fn rounds(&mut self, announced: &[Announcement]) -> Result<Vec<(Stored, Vec<Issued>)>> {
        let sessions = self.ledger.sessions(announced.iter().map(|heard| &heard.session), "")?;
        let spans: Vec<_> = sessions
            .into_iter()
            .zip(announced)
            .filter_map(|(stored, heard)| Some((stored?, heard.nonces.clone())))
            .collect();
        let rounds = self.ledger.rounds_of_each(&spans)?;
        Ok(spans.into_iter().map(|(stored, _)| stored).zip(rounds).collect())
    }
}

impl fmt::Display for Announcement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} {}", self.session, self.practice, self.nonces.start, self.nonces.end)
    }
}

impl FromStr for Announcement {
    type Err = ();

    fn from_str(text: &str) -> std::result::Result<Self, ()> {
        let [session, practice, start, end] = text.split(' ').collect::<Vec<_>>()[..] else {
            return Err(());
        };
        Ok(Self {
            session: session.parse().map_err(drop)?,
            practice: practice.parse().map_err(drop)?,
            nonces: start.parse().map_err(drop)?..end.parse().map_err(drop)?,
        })
    }
}
