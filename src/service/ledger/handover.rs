//! Moves a SQLite ledger to PostgreSQL, so that at no moment can both copies be played.
//!
//! There are three commits: the copy, blocked as `arriving`; the file, blocked as `left`; and the
//! copy's unblocking. The same command finishes a move that was cut short anywhere.

use super::copy::{Copied, TABLES, copy_tables};
use super::database::{Database, Lock, values};
use super::encryption::Secrets;
use super::postgres::{Address, Postgres};
use super::write_block::Block;
use super::{Ledger, LedgerError, Location, Result, schema};

/// `progress` is told of each page of rows.
pub(crate) fn move_ledger(from: &Location, to: &Address, progress: impl Fn(u64)) -> Result<Copied> {
    if !matches!(from, Location::File(_)) {
        let remedy = "name its file with --ledger";
        return Err(LedgerError::storage("only a SQLite ledger can be moved", remedy));
    }
    // Closing either connection rolls back whatever an error leaves open.
    let (mut ledger, secrets) = (Ledger::open(from)?, Secrets::given_for_postgres()?);
    let (source, mut target) = (&mut *ledger.database, Postgres::open(to)?);
    schema::migrate(&mut target, schema::STEPS, &Location::Postgres(to.clone()), |_| Ok(()))?;

    source.begin()?;
    let id = match Block::of(source)? {
        Some((Block::MovedAway, id)) => id,
        Some((block @ (Block::Arriving | Block::Backup), _)) => return Err(block.refusal()),
        None => {
            let mut id = [0; 32];
            getrandom::fill(&mut id).map_err(std::io::Error::other)?;
            target.begin()?;
            make_room(&mut target, source, to)?;
            // A plain file is encrypted only for as long as it is being copied.
            source.queue("SAVEPOINT unchanged", &[])?;
            if let Secrets::Plain = Secrets::of(source)? {
                secrets.encrypt_all(source)?;
            }
            copy_tables(source, &mut target, progress)?;
            source.queue("ROLLBACK TO unchanged", &[])?;
            Block::Arriving.set(&mut target, id)?;
            target.commit()?;
            Block::MovedAway.set(source, id)?;
            id
        }
    };
    source.commit()?;

    target.run("DELETE FROM write_refusal WHERE id = $1", values![id])?;
    if Block::of(&mut target)?.is_some() || first_key(&mut target)? != first_key(source)? {
        return Err(LedgerError::storage(
            format!("{from} has moved already, and not to {to}"),
            "use the database that it went to",
        ));
    }
    Copied::count(source)
}

/// The first signing key, which tells one ledger from another.
fn first_key(database: &mut dyn Database) -> Result<Option<[u8; 32]>> {
    let row = database.first("SELECT secret FROM signing_keys WHERE number = 1", &[])?;
    row.map(|mut row| Secrets::of(database)?.decrypt(row.bytes()?)).transpose()
}

/// Only the copy from an unfinished move of this same ledger is replaced.
fn make_room(target: &mut Postgres, source: &mut dyn Database, to: &Address) -> Result<()> {
    target.lock(Lock::Numbering)?;
    let key = first_key(target)?;
    if key.is_some() && (Block::of(target)?.is_none() || key != first_key(source)?) {
        return Err(LedgerError::storage(
            format!("{to} holds a ledger already"),
            "move into an empty database, or drop the schema `gemfall` if that ledger was only a trial",
        ));
    }
    let tables = TABLES.map(|(table, _)| table).join(", ");
    target.queue(&format!("TRUNCATE write_refusal, {tables}"), &[])
}
