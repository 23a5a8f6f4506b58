//! The HTTP service. `/openapi.json` describes its routes, and `docs/service.md` says how to use them.

mod access;
mod catalogue;
mod feed;
mod listener;
mod metrics;
mod offer;
mod openapi;
mod problem;
mod public_log;
mod request;
mod rounds;
mod routes;
mod sessions;
mod store;
mod writer;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use offer::Offer;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::access::Access;
use self::feed::Feed;
use self::metrics::Metrics;
use self::store::Store;
use crate::game::rules::RulesHash;
use crate::service::ledger::{Ledger, LedgerError, Location};

pub(crate) struct Settings {
    pub ledger: Location,
    pub games: Vec<Offer>,
    /// The rounds a second that one visitor may play for points, if any may.
    pub practice_rate: Option<std::num::NonZeroU32>,
    /// Whether a proxy in front adds each visitor's address to `X-Forwarded-For`.
    pub behind_proxy: bool,
    pub max_session_rounds: u64,
    /// How long a client may take to send a request, or to accept any of a reply.
    pub client_timeout: Duration,
}

struct App {
    settings: Settings,
    store: Store,
    access: Access,
    feed: Arc<Feed>,
    metrics: Arc<Metrics>,
    page: axum::body::Bytes,
    openapi: axum::body::Bytes,
    stopping: CancellationToken,
}

type AppState = axum::extract::State<Arc<App>>;

impl App {
    fn offer(&self, hash: RulesHash) -> Option<&Offer> {
        self.settings.games.iter().find(|offer| offer.rules.hash() == hash)
    }
}

/// Serves until Ctrl-C or SIGTERM, then finishes the requests in hand. `ready` is called once it listens.
pub(crate) fn serve(
    socket: std::net::TcpListener,
    mut ledger: Ledger,
    settings: Settings,
    ready: impl FnOnce() -> std::io::Result<()>,
) -> Result<(), LedgerError> {
    let metrics = Arc::new(Metrics::new());
    let access = Access::new(ledger.api_key_hash()?, &settings);
    let (store, writer) = Store::start(ledger, settings.ledger.clone(), Arc::clone(&metrics));
    let (page, stopping) = (crate::web::page(None).into(), CancellationToken::new());
    let feed = Feed::start(&settings.ledger, stopping.clone())?;
    let openapi = openapi::document().into();
    let app = Arc::new(App { settings, store, access, feed, metrics, page, openapi, stopping });

    socket.set_nonblocking(true)?;
    tokio::runtime::Runtime::new()?.block_on(async move {
        let signal = listener::stop_signal()?;
        let socket = TcpListener::from_std(socket)?;
        tokio::spawn(keep_fresh(Arc::clone(&app)));
        ready()?;
        listener::accept_until(socket, &app, routes::router(&app), signal).await;
        Ok::<_, std::io::Error>(())
    })?;
    // With the runtime gone nothing can queue a write, and the writer ends after the last one.
    writer.join().map_err(|_| std::io::Error::other("the ledger's writer stopped unexpectedly"))?;
    tracing::info!("stopped");
    Ok(())
}

/// Picks up an API key that the command line replaced, forgets idle visitors, and finds out if the ledger is gone.
async fn keep_fresh(app: Arc<App>) {
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        match app.store.read(Ledger::api_key_hash).await {
            Ok(hash) => app.access.refresh(hash),
            Err(_) => app.store.note_failure(),
        }
    }
}
