//! The service. One lock orders every change, and neither the computer nor a password is worked out under it.

mod accounts;
mod hall;
mod refusal;
mod routes;
mod store;

use std::error::Error;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::serve::ListenerExt;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use tokio::sync::Mutex;

use self::hall::Hall;
use self::refusal::{Refusal, Reply};
use self::store::{Store, Table};
use crate::computer::Level;

const CLOCK_TICK: Duration = Duration::from_millis(100);
const ATTEMPTS_FOR_A_NICKNAME: NonZeroU32 = NonZeroU32::new(5).unwrap();

#[derive(clap::Args)]
pub struct Settings {
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8081")]
    listen: SocketAddr,
    /// The SQLite file of accounts, games and points. It is made if it is missing
    #[arg(long, value_name = "FILE", default_value = "gomoku.db")]
    database: PathBuf,
    /// A player's time for a move
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    seconds_per_move: u16,
    /// How often one address may try to log in or register. Behind a proxy, all players have one address
    #[arg(long, value_name = "N", default_value = "30")]
    attempts_per_minute: NonZeroU32,
}

type Body<T> = Result<Json<T>, JsonRejection>;

struct App {
    hall: Arc<Mutex<Hall>>,
    hasher: Arc<Mutex<()>>,
    attempts_by_address: DefaultKeyedRateLimiter<IpAddr>,
    attempts_by_nickname: DefaultKeyedRateLimiter<(String, IpAddr)>,
}

impl App {
    async fn in_hall<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Hall) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        let mut hall = Arc::clone(&self.hall).lock_owned().await;
        tokio::task::spawn_blocking(move || work(&mut hall)).await.map_err(Refusal::failed)?
    }

    fn move_for_computer(&self, table: &Table) {
        let is_left = self
            .hall
            .blocking_lock()
            .store
            .table(table.id)
            .is_ok_and(|now| now.game.ending.is_some());
        let Some(point) = (!is_left).then(|| table.game.computers_move()).flatten() else { return };
        while matches!(
            self.hall.blocking_lock().play_for_computer(table.clone(), point),
            Err(Refusal::ServerFailed)
        ) {
            thread::sleep(Duration::from_secs(1));
        }
    }
}

/// The strong level has threads of its own, and leaves a core for everything else.
fn start_computer(
    app: Arc<App>,
    tables: mpsc::Receiver<Table>,
) -> Result<(), rayon::ThreadPoolBuildError> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let thinkers = rayon::ThreadPoolBuilder::new().num_threads((cores - 1).max(1)).build()?;
    thread::spawn(move || {
        for table in tables {
            let app = Arc::clone(&app);
            match table.game.computer_to_move() {
                Some(Level::Strong) => thinkers.spawn_fifo(move || app.move_for_computer(&table)),
                _ => app.move_for_computer(&table),
            }
        }
    });
    Ok(())
}

async fn keep_time(app: Arc<App>) {
    loop {
        tokio::time::sleep(CLOCK_TICK).await;
        // A failure has been logged, and the next tick tries again.
        let _ = app.in_hall(Hall::check_clocks).await;
        app.attempts_by_address.retain_recent();
        app.attempts_by_nickname.retain_recent();
    }
}

/// Runs until the process is ended. Every change is on disk before its answer, so that may happen at any time.
#[tokio::main]
pub async fn serve(settings: Settings) -> Result<(), Box<dyn Error>> {
    let Settings { listen, database, seconds_per_move, attempts_per_minute } = settings;
    let listener = tokio::net::TcpListener::bind(listen).await;
    let listener = listener
        .map_err(|error| format!("cannot listen on {listen}: {error}; choose another --listen"))?;
    let store = Store::open(&database).map_err(|error| {
        format!("cannot use {}: {error}; stop any other server that has it, or choose another --database", database.display())
    })?;
    let (computer, tables) = mpsc::channel();
    let app = Arc::new(App {
        hall: Arc::new(Mutex::new(Hall::open(
            store,
            Duration::from_secs(seconds_per_move.into()),
            computer,
        )?)),
        hasher: Arc::default(),
        attempts_by_address: RateLimiter::keyed(Quota::per_minute(attempts_per_minute)),
        attempts_by_nickname: RateLimiter::keyed(Quota::per_minute(ATTEMPTS_FOR_A_NICKNAME)),
    });
    start_computer(Arc::clone(&app), tables)?;
    tokio::spawn(keep_time(Arc::clone(&app)));
    println!("Play at http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    Ok(axum::serve(
        listener,
        routes::router(app).into_make_service_with_connect_info::<SocketAddr>(),
    )
    .await?)
}
