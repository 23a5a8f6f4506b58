//! The HTTP service. `/openapi.json` describes its routes, and `docs/service.md` says how to use them.

mod access;
mod catalogue;
mod feed;
mod json;
mod listener;
mod logging;
mod metrics;
mod offer;
#[cfg(test)]
mod openapi;
mod problem;
mod public_log;
mod request;
mod rounds;
mod routes;
mod rtp_watch;
mod sessions;
mod settings;
mod store;
mod upkeep;
mod writer;

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use axum::body::Bytes;
pub(crate) use logging::Logging;
pub(crate) use offer::Offer;
pub(crate) use settings::{GameSettings, Settings};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::access::Access;
use self::feed::Feed;
use self::metrics::Metrics;
use self::offer::RoundSizes;
use self::store::Store;
use crate::game::rules::{Rules, RulesHash};
use crate::service::ledger::{Ledger, LedgerError, Location};

/// How long a stop waits for a reader or the writer, which a frozen database can hold for much longer.
const LEDGER_GRACE: Duration = Duration::from_secs(2);

struct App {
    settings: Settings,
    offers: Vec<Offer>,
    /// Those of games that have open sessions and are not on offer.
    other_sizes: Mutex<HashMap<RulesHash, RoundSizes>>,
    store: Store,
    access: Access,
    feed: Feed,
    metrics: Arc<Metrics>,
    page: Bytes,
    stopping: CancellationToken,
}

type AppState = axum::extract::State<Arc<App>>;

impl App {
    fn offer(&self, hash: RulesHash) -> Option<&Offer> {
        self.offers.iter().find(|offer| offer.rules.hash() == hash)
    }

    fn round_sizes(&self, rules: &Rules) -> RoundSizes {
        if let Some(offer) = self.offer(rules.hash()) {
            return offer.sizes.clone();
        }
        let mut known = self.other_sizes.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(rules.hash()).or_insert_with(|| RoundSizes::measure(rules)).clone()
    }

    /// Rules that were replaced take the limits of the game of their name, or else the lowest maximum.
    fn stakes(&self, rules: &Rules) -> RangeInclusive<u64> {
        match self.offers.iter().find(|offer| offer.rules.name() == rules.name()) {
            Some(offer) => offer.stakes.clone(),
            None => {
                1..=self.offers.iter().map(|offer| *offer.stakes.end()).min().unwrap_or(u64::MAX)
            }
        }
    }

    /// How many rounds of any games on offer are read from the ledger at once.
    fn rounds_a_page(&self) -> u64 {
        5 * self.offers.iter().map(|offer| offer.sizes.most_rounds(None)).min().unwrap_or(1)
    }
}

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
    ready: impl FnOnce() -> std::io::Result<()>,
) -> Result<(), LedgerError> {
    let (metrics, access) = (Arc::new(Metrics::new()), Access::new(ledger.api_keys()?, &settings));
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
