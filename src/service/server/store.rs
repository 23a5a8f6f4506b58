//! The service's use of the ledger: one thread that commits writes in groups, and a few readers.
//! No request waits for either beyond a deadline.

use std::any::Any;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

use super::metrics::Metrics;
use super::problem::{Problem, Reply};
use super::writer::{LastCommit, Target, Work, Write, Writer};
use crate::service::ledger::{Ledger, LedgerError, Location, Transaction};

const MOST_WAITING_WRITES: usize = 4096;
const READERS: usize = 4;
/// A writer that has not committed for this long is stuck, since even an idle one commits each second.
const MOST_TIME_BETWEEN_COMMITS: Duration = Duration::from_secs(5);

/// Work for a reader. Its result has no type of its own, so that all routes share one compiled task.
type Read = Box<dyn FnOnce(&mut Ledger) -> Box<dyn Any + Send> + Send>;

pub(super) struct Store {
    writes: mpsc::SyncSender<Write>,
    location: Location,
    idle_readers: Arc<Mutex<Vec<Ledger>>>,
    reading: Arc<Semaphore>,
    last_commit: LastCommit,
    timeout: Duration,
}

impl Store {
    pub fn start(
        ledger: Ledger,
        location: Location,
        runtime: Handle,
        metrics: Arc<Metrics>,
        timeout: Duration,
    ) -> Result<(Self, JoinHandle<()>), LedgerError> {
        // A reader that was opened later could find another file at the ledger's path.
        let readers = (0..READERS).map(|_| Ledger::open(&location)).collect::<Result<_, _>>()?;
        let (writes, queue) = mpsc::sync_channel(MOST_WAITING_WRITES);
        let last_commit = Arc::new(Mutex::new(Some(Instant::now())));
        let writer = Writer {
            ledger,
            runtime,
            metrics,
            last_commit: Arc::clone(&last_commit),
            timeout,
            practice_resumes_at: Instant::now(),
        };
        let (idle_readers, reading) =
            (Arc::new(Mutex::new(readers)), Semaphore::new(READERS).into());
        let store = Self { writes, location, idle_readers, reading, last_commit, timeout };
        Ok((store, thread::spawn(move || writer.run(&queue))))
    }

    /// Whether a round could be stored now.
    pub fn is_ready(&self) -> bool {
        let last_commit = self.last_commit.lock().ok().and_then(|last| *last);
        last_commit.is_some_and(|last| last.elapsed() < MOST_TIME_BETWEEN_COMMITS)
    }

    /// Runs `work` in a shared transaction, so it must write nothing before it refuses.
    /// `durable` sees its result after the commit, even if the client has gone by then.
    pub async fn write<T: Send + 'static>(
        &self,
        target: Target,
        work: impl FnOnce(&mut Transaction<'_>) -> Reply<T> + Send + 'static,
        durable: impl FnOnce(&T) + Send + 'static,
    ) -> Reply<T> {
        let (sender, receiver) = oneshot::channel();
        let work: Work = Box::new(move |transaction| {
            let result = Some(work(transaction))
                .filter(|result| !result.as_ref().is_err_and(Problem::is_ledger_failure))?;
            Some(Box::new(move || drop(sender.send(result.inspect(durable)))))
        });
        match self.writes.try_send(Write { target, work, asked_at: Instant::now() }) {
            Ok(()) => {
                self.in_time(async { receiver.await.map_err(|_| Problem::ledger_failed())? }).await
            }
            Err(mpsc::TrySendError::Full(_)) => {
                Err(Problem::busy("too many writes are waiting; try again"))
            }
            Err(mpsc::TrySendError::Disconnected(_)) => Err(Problem::ledger_failed()),
        }
    }

    /// Readers see only what is committed.
    pub async fn read<T: Send + 'static, E: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Ledger) -> Result<T, E> + Send + 'static,
    ) -> Reply<T>
    where
        Problem: From<E>,
    {
        let read = self.on_a_reader_in_time(Box::new(|ledger| Box::new(work(ledger))));
        Ok(unboxed::<Result<T, E>>(read.await?)??)
    }

    /// The same for work that may rightly take long. Each of its statements still has the database's own limit.
    pub async fn read_at_length<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Ledger) -> Result<T, LedgerError> + Send + 'static,
    ) -> Reply<T> {
        let read = self.on_a_reader(Box::new(|ledger| Box::new(work(ledger))));
        Ok(unboxed::<Result<T, LedgerError>>(read.await?)??)
    }

    async fn on_a_reader_in_time(&self, work: Read) -> Reply<Box<dyn Any + Send>> {
        self.in_time(self.on_a_reader(work)).await
    }

    async fn on_a_reader(&self, work: Read) -> Reply<Box<dyn Any + Send>> {
        let turn =
            self.in_time(async { Ok(Arc::clone(&self.reading).acquire_owned().await) }).await?;
        let (readers, location) = (Arc::clone(&self.idle_readers), self.location.clone());
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let idle = readers.lock().ok().and_then(|mut idle| idle.pop());
            let mut ledger = idle.map_or_else(|| Ledger::open(&location), Ok)?;
            let result = work(&mut ledger);
            if let Ok(mut idle) = readers.lock() {
                idle.push(ledger);
            }
            Ok::<_, LedgerError>(result)
        });
        Ok(task.await.map_err(|_| Problem::ledger_failed())??)
    }

    async fn in_time<T>(&self, work: impl Future<Output = Reply<T>>) -> Reply<T> {
        tokio::time::timeout(self.timeout, work).await.unwrap_or_else(|_| Err(self.too_late()))
    }

    fn too_late(&self) -> Problem {
        tracing::error!(seconds = self.timeout.as_secs(), "the ledger did not answer in time");
        Problem::ledger_failed()
    }
}

fn unboxed<T: 'static>(result: Box<dyn Any + Send>) -> Reply<T> {
    result.downcast().map(|result| *result).map_err(|_| Problem::ledger_failed())
}
