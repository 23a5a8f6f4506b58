//! The service's use of the ledger: one thread that commits writes in groups, and a few readers.

use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use tokio::sync::{Semaphore, oneshot};

use super::metrics::Metrics;
use super::problem::{Problem, Reply};
use super::writer::{Work, Write, Writer};
use crate::service::ledger::{Ledger, LedgerError, Location, SessionId, Transaction};

const MOST_WAITING_WRITES: usize = 4096;
const READERS: usize = 4;

pub(super) struct Store {
    writes: mpsc::SyncSender<Write>,
    location: Location,
    idle_readers: Mutex<Vec<Ledger>>,
    reading: Arc<Semaphore>,
    /// When the ledger last failed, unless a commit has succeeded since.
    failed_at: Arc<Mutex<Option<Instant>>>,
}

impl Store {
    pub fn start(
        ledger: Ledger,
        location: Location,
        metrics: Arc<Metrics>,
    ) -> (Self, JoinHandle<()>) {
        let (writes, queue) = mpsc::sync_channel(MOST_WAITING_WRITES);
        let failed_at = Arc::new(Mutex::new(None));
        let writer = Writer { ledger, metrics, failed_at: Arc::clone(&failed_at) };
        let writer = thread::spawn(move || writer.run(&queue));
        (
            Self {
                writes,
                location,
                idle_readers: Mutex::default(),
                reading: Arc::new(Semaphore::new(READERS)),
                failed_at,
            },
            writer,
        )
    }

    /// A failure is forgotten after a while, or a server that gets no more writes would never recover.
    pub fn is_failing(&self) -> bool {
        self.failed_at
            .lock()
            .map_or(true, |at| at.is_some_and(|at| at.elapsed() < Duration::from_secs(10)))
    }

    pub fn note_failure(&self) {
        if let Ok(mut failed_at) = self.failed_at.lock() {
            *failed_at = Some(Instant::now());
        }
    }

    /// Runs `work` on `session` in a shared transaction, so it must write nothing before it refuses.
    /// `durable` sees its result after the commit, even if the client has gone by then.
    pub async fn write<T: Send + 'static>(
        &self,
        session: Option<SessionId>,
        work: impl FnOnce(&mut Transaction<'_>) -> Reply<T> + Send + 'static,
        durable: impl FnOnce(&T) + Send + 'static,
    ) -> Reply<T> {
        let (sender, receiver) = oneshot::channel();
        let work: Work = Box::new(move |transaction| {
            let result = Some(work(transaction))
                .filter(|result| !result.as_ref().is_err_and(Problem::is_ledger_failure))?;
            Some(Box::new(move || drop(sender.send(result.inspect(durable)))))
        });
        self.writes.try_send(Write { session, work, asked_at: Instant::now() }).map_err(
            |error| match error {
                mpsc::TrySendError::Full(_) => Problem::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "busy",
                    "too many writes are waiting; try again",
                ),
                mpsc::TrySendError::Disconnected(_) => Problem::ledger_failed(),
            },
        )?;
        receiver.await.unwrap_or_else(|_| Err(Problem::ledger_failed()))
    }

    /// Readers see only what is committed.
    pub async fn read<T: Send + 'static, E: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Ledger) -> Result<T, E> + Send + 'static,
    ) -> Reply<T>
    where
        Problem: From<E>,
    {
        let turn = Arc::clone(&self.reading).acquire_owned().await;
        let (idle, location) =
            (self.idle_readers.lock().ok().and_then(|mut idle| idle.pop()), self.location.clone());
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let mut ledger = idle.map_or_else(|| Ledger::open(&location), Ok)?;
            Ok((work(&mut ledger), ledger))
        });
        let opened: Result<_, LedgerError> = task.await.map_err(|_| Problem::ledger_failed())?;
        let (result, ledger) = opened.map_err(<Problem as From<LedgerError>>::from)?;
        if let Ok(mut idle) = self.idle_readers.lock() {
            idle.push(ledger);
        }
        Ok(result?)
    }
}
