//! The mark on a ledger that must not be played, because another copy of it is or may have been.

use super::database::{Database, values};
use super::{LedgerError, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Block {
    /// The copy that a move is making.
    Arriving,
    /// The file that a move has left behind.
    MovedAway,
    /// It has forgotten the rounds and reveals that came after it.
    Backup,
}

impl Block {
    fn name(self) -> &'static str {
        match self {
            Self::Arriving => "arriving",
            Self::MovedAway => "left",
            Self::Backup => "backup",
        }
    }

    /// The ledger's block, with the id of the move that set it.
    pub fn of(database: &mut dyn Database) -> Result<Option<(Self, [u8; 32])>> {
        let Some(mut row) = database.first("SELECT id, state FROM write_refusal", &[])? else {
            return Ok(None);
        };
        let (id, name): (_, String) = (row.bytes()?, row.text()?);
        let block =
            [Self::Arriving, Self::MovedAway, Self::Backup].into_iter().find(|b| b.name() == name);
        Ok(Some((block.ok_or_else(|| LedgerError::corrupt("write block"))?, id)))
    }

    pub fn set(self, database: &mut dyn Database, id: [u8; 32]) -> Result<()> {
        let sql = "INSERT INTO write_refusal (id, state) VALUES ($1, $2)";
        database.queue(sql, values![id, self.name()])
    }

    pub fn refusal(self) -> LedgerError {
        match self {
            Self::Arriving => LedgerError::storage(
                "this ledger has not finished arriving",
                "run `gemfall move-ledger` again",
            ),
            Self::MovedAway => LedgerError::storage(
                "this ledger has moved to PostgreSQL, and can only be read",
                "give that address to --ledger or GEMFALL_LEDGER",
            ),
            Self::Backup => LedgerError::storage(
                "this ledger is a backup, and players may know the coming rounds of its open sessions",
                "to restore it, run `gemfall close-all --yes` on it first",
            ),
        }
    }
}
