//! Brings a ledger's tables up to date, in one transaction, when it is opened.

use super::database::{Database, Lock};
use super::{LedgerError, Location, Result, journal, public_log};

/// What makes one version of the ledger from the one before. A released step never changes.
#[derive(Clone, Copy)]
pub(super) struct Step {
    script: &'static str,
    /// Fills what the script added from what the ledger already held.
    fill: fn(&mut dyn Database) -> Result<()>,
}

pub(super) const STEPS: &[Step] = &[
    Step { script: include_str!("schema-1.sql"), fill: |_| Ok(()) },
    Step {
        script: include_str!("schema-2.sql"),
        fill: |database| {
            public_log::add_version_1_sessions(database)?;
            journal::add_version_1_rounds(database)
        },
    },
    Step { script: include_str!("schema-3.sql"), fill: |_| Ok(()) },
];

/// Gives whether the database was empty. If so, `set_up` runs in the same transaction.
pub(super) fn migrate(
    database: &mut dyn Database,
    steps: &[Step],
    location: &Location,
    set_up: impl FnOnce(&mut dyn Database) -> Result<()>,
) -> Result<bool> {
    if database.schema_version()? == steps.len() {
        return Ok(false);
    }
    database.begin()?;
    let upgrade = || {
        // Another process may have done it meanwhile.
        database.lock(Lock::Schema)?;
        let found = database.schema_version()?;
        if found > steps.len() {
            return Err(LedgerError::Storage {
                cause: format!(
                    "{location} has schema version {found}, which this gemfall does not know"
                ),
                remedy: "upgrade gemfall",
            });
        }
        for (index, step) in steps.iter().enumerate().skip(found) {
            database.upgrade_schema(step.script, index + 1)?;
            (step.fill)(database)?;
        }
        if found == 0 {
            set_up(database)?;
        }
        database.commit().map(|()| found == 0)
    };
    upgrade().inspect_err(|_| database.roll_back())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::service::ledger::Ledger;

    #[test]
    fn steps_apply_once_and_all_or_none() {
        let folder = tempfile::tempdir().unwrap();
        let location = Location::File(folder.path().join("ledger"));
        let mut ledger = Ledger::open_to_play(&location, true).unwrap();
        let key =
            ledger.write(|ledger| ledger.first_api_key()).and(ledger.api_keys()).unwrap()[0].hash;
        let mut upgrade = |scripts: &[&'static str]| {
            let more = scripts.iter().map(|&script| Step { script, fill: |_| Ok(()) });
            let steps: Vec<_> = STEPS.iter().copied().chain(more).collect();
            let migrated = migrate(&mut *ledger.database, &steps, &location, |_| Ok(()));
            (migrated.is_ok(), ledger.database.schema_version().unwrap() - STEPS.len())
        };
        let step = "ALTER TABLE api_keys ADD COLUMN note TEXT";
        assert_eq!(upgrade(&[step, "nonsense"]), (false, 0));
        assert_eq!(upgrade(&[step]), (true, 1));
        assert_eq!(upgrade(&[step]), (true, 1));
        assert_eq!(upgrade(&[]), (false, 1));
        assert_eq!(ledger.api_keys().unwrap()[0].hash, key);
    }
}
