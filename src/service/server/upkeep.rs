//! What the server does unasked: follow the API keys, expire idle sessions, and prune practice rounds.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use super::app::App;
use super::problem::Reply;
use super::sessions::{note_close, note_rounds};
use super::writer::Target;
use crate::proof::receipt::Closer;
use crate::service::ledger::{Due, Ledger, LedgerError, SessionId, now_unix_seconds};

const KEY_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_SWEEP_PAUSE: Duration = Duration::from_secs(60);

/// Finds the sessions that are older than a time, starting at a session number.
type Search = fn(&mut Ledger, u64, u64) -> Result<Due, LedgerError>;

pub(super) fn start(app: &Arc<App>) {
    tokio::spawn(follow_api_keys(Arc::clone(app)));
    if let Some(age) = app.settings.idle_session_seconds {
        tokio::spawn(sweep(Arc::clone(app), age, Ledger::idle_sessions, expire));
    }
    if let Some(age) = app.settings.keep_practice_seconds {
        tokio::spawn(sweep(Arc::clone(app), age, Ledger::old_practice_sessions, prune));
    }
}

async fn follow_api_keys(app: Arc<App>) {
    loop {
        tokio::time::sleep(KEY_PAUSE).await;
        // The writer reports a ledger that is down, and meanwhile the known keys stay.
        let read = app.store.read(|ledger| Ok::<_, LedgerError>(ledger.api_keys())).await;
        if let Ok(Ok(keys)) = read {
            app.access.refresh(keys);
        }
    }
}

/// Does a chore for each session that is older than `age` seconds. What fails is tried at the next sweep.
async fn sweep<F: Future<Output = Reply<()>>>(
    app: Arc<App>,
    age: NonZeroU32,
    search: Search,
    chore: fn(Arc<App>, SessionId, u64) -> F,
) {
    let (age, mut from_number) = (u64::from(age.get()), 0);
    loop {
        let (before, mut done) = (now_unix_seconds().saturating_sub(age), 0);
        let due = app.store.read_at_length(move |ledger| search(ledger, before, from_number)).await;
        if let Ok(Due { sessions, first_pending }) = due {
            from_number = first_pending;
            for id in sessions {
                done += usize::from(chore(Arc::clone(&app), id, before).await.is_ok());
            }
        }
        if done == 0 {
            tokio::time::sleep((Duration::from_secs(age) / 4).min(LONGEST_SWEEP_PAUSE)).await;
        }
    }
}

async fn expire(app: Arc<App>, id: SessionId, before: u64) -> Reply<()> {
    let noting = Arc::clone(&app);
    let expiring = app.store.write(
        Target::Session(id),
        move |ledger| {
            let mut stored = ledger.session(&id)?;
            // The player may have come back since the search.
            if stored.closed_by.is_some() || !ledger.is_idle(&id, before)? {
                return Ok(None);
            }
            let finished = ledger.reveal(&mut stored, Closer::Operator)?;
            Ok(Some((stored, finished)))
        },
        move |expired| {
            if let Some((stored, finished)) = expired {
                note_rounds(&noting, stored, finished);
                note_close(stored);
            }
        },
    );
    expiring.await.map(drop)
}

async fn prune(app: Arc<App>, id: SessionId, _before: u64) -> Reply<()> {
    app.store.write(Target::Session(id), move |ledger| Ok(ledger.prune(&id)?), |()| {}).await
}
