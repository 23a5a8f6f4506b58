//! Accepts connections, drops slow clients, and stops gracefully.

use std::io;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutStream;
use tower_service::Service;

use super::app::App;

const MOST_HEAD_BYTES: usize = 16 << 10;
const GRACE: Duration = Duration::from_secs(10);

/// The handlers are in place when this returns, so that no signal is missed.
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let [mut interrupt, mut terminate] = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_shutdown()?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

pub(super) async fn accept_until(
    socket: TcpListener,
    app: &App,
    router: Router,
    stop: impl Future<Output = ()>,
) {
    let (mut stop, connections) = (pin!(stop), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(app.settings.client_timeout())
        .max_buf_size(MOST_HEAD_BYTES);
    loop {
        let (stream, peer) = match tokio::select! { accepted = socket.accept() => accepted, () = &mut stop => break }
        {
            Ok(accepted) => accepted,
            Err(error) => {
                // Most likely out of file descriptors, which timeouts will free.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        // If this fails the peer has gone, which serving it will find.
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(Some(app.settings.client_timeout()));
        let router = router.clone();
        let service = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
            request.extensions_mut().insert(peer);
            router.clone().call(request)
        });
        tokio::spawn(
            connections.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service)),
        );
    }
    tracing::info!("stopping");
    drop(socket);
    app.stopping.cancel();
    if tokio::time::timeout(GRACE, connections.shutdown()).await.is_err() {
        tracing::warn!("some clients were cut off");
    }
}
