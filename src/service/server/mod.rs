//! The HTTP service. `/openapi.json` describes its routes, and `docs/service.md` says how to use them.

mod access;
mod app;
mod caller;
mod catalogue;
mod feed;
mod listener;
mod logging;
mod metrics;
mod offer;
#[cfg(test)]
mod openapi;
mod problem;
mod public_log;
mod recent_rounds;
mod request;
mod rounds;
mod routes;
mod rtp_watch;
mod sessions;
mod settings;
mod store;
mod upkeep;
mod writer;

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) use logging::Logging;
pub(crate) use offer::Offer;
pub(crate) use settings::{GameSettings, Settings};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::access::Access;
use self::app::App;
use self::metrics::Metrics;
use self::recent_rounds::Feed;
use self::store::Store;
use crate::service::ledger::{Ledger, LedgerError, Location};

/// How long a stop waits for a reader or the writer, which a frozen database can hold for much longer.
const LEDGER_GRACE: Duration = Duration::from_secs(2);

/// Opens the ledger, and waits for a database server that is not up yet.
pub(crate) fn open_ledger(location: &Location, settings: &Settings) -> Result<Ledger, LedgerError> {
    let (start, seconds) = (Instant::now(), settings.wait_for_ledger_seconds);
    tracing::info!(ledger = %location, "opening the ledger; one from an older release is upgraded first");
    loop {
        match Ledger::open_to_play(location, !settings.no_create) {
            Err(LedgerError::Unreachable(cause)) if start.elapsed().as_secs() < seconds.into() => {
                tracing::warn!(cause, seconds, "waiting for the database");
                thread::sleep(Duration::from_secs(1));
            }
            opened => return opened,
        }
    }
}

/// Serves until Ctrl-C or SIGTERM, then finishes the requests in hand. `ready` is called once it listens.
pub(crate) fn serve(
    socket: std::net::TcpListener,
    (mut ledger, location): (Ledger, &Location),
    settings: Settings,
    offers: Vec<Offer>,
    logging: &Logging,
    ready: impl FnOnce() -> std::io::Result<()>,
) -> Result<(), LedgerError> {
    let metrics = Arc::new(Metrics::new(logging.dropped_lines.clone()));
    let access = Access::new(ledger.api_keys()?, &settings);
    let (runtime, timeout) = (tokio::runtime::Runtime::new()?, settings.ledger_timeout());
    let (store, writer) = Store::start(
        ledger,
        location.clone(),
        runtime.handle().clone(),
        Arc::clone(&metrics),
        timeout,
    )?;
    let app = Arc::new(App {
        settings,
        offers,
        other_sizes: Mutex::default(),
        store,
        access,
        feed: Feed::new(),
        metrics,
        page: crate::web::page(None).into(),
        stopping: CancellationToken::new(),
    });

    socket.set_nonblocking(true)?;
    let served = runtime.block_on(async move {
        let signal = listener::stop_signal()?;
        let socket = TcpListener::from_std(socket)?;
        upkeep::start(&app);
        ready()?;
        listener::accept_until(socket, &app, routes::router(&app), signal).await;
        Ok::<_, std::io::Error>(())
    });
    runtime.shutdown_timeout(LEDGER_GRACE);
    // With the runtime gone nothing can queue a write, and the writer ends after the last one.
    let stopping = Instant::now();
    while !writer.is_finished() && stopping.elapsed() < LEDGER_GRACE {
        thread::sleep(Duration::from_millis(5));
    }
    if !writer.is_finished() {
        tracing::warn!(
            "the ledger does not answer; no round that was acknowledged is waiting for it"
        );
    } else if writer.join().is_err() {
        return Err(std::io::Error::other("the ledger's writer stopped unexpectedly").into());
    }
    tracing::info!("stopped");
    Ok(served?)
}
