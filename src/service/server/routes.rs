//! The table of routes, health and metrics, and what is done to every reply.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use serde::Serialize;
use tower_http::cors::{AllowOrigin, CorsLayer};

use super::app::{App, AppState};
use super::caller::Caller;
use super::problem::{PROBLEM_JSON, Problem, Reply};
use super::{catalogue, feed, public_log, rounds, sessions};
use crate::service::ledger::Scope;
use axum::Json;

const OPENAPI: &str = include_str!("../../../docs/openapi.json");

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(super) struct Health {
    status: &'static str,
}

/// `openapi::Api` lists the same handlers.
pub(super) fn router(app: &Arc<App>) -> Router {
    let with_parameters = Router::new()
        // Other sites add parameters of their own to a link to the page.
        .route("/", get(async |State(app): AppState| Html(app.page.clone())))
        .route("/v1/sessions", get(sessions::list))
        .route("/v1/sessions/{session}/rounds", get(rounds::list))
        .route("/v1/feed", get(feed::real_feed))
        .route("/v1/rounds", get(feed::rounds_after))
        .route("/v1/log/{series}/consistency", get(public_log::consistency))
        .route("/v1/log/{series}/sessions/{session}", get(public_log::session_proof))
        .route("/v1/log/{series}/leaves", get(public_log::leaves));
    let router = Router::new()
        .route(
            "/openapi.json",
            get(async || ([(header::CONTENT_TYPE, "application/json")], OPENAPI)),
        )
        .route("/healthz", get(health))
        .route("/livez", get(liveness))
        .route("/metrics", get(metrics))
        .route("/v1/games", get(catalogue::games))
        .route("/v1/rules/{rules_hash}", get(catalogue::rules))
        .route("/v1/keys", get(catalogue::keys))
        .route("/v1/sessions", post(sessions::commit_real))
        .route("/v1/sessions/{session}", get(sessions::show))
        .route("/v1/sessions/{session}/rounds", post(rounds::play))
        .route("/v1/sessions/{session}/rounds/{nonce}", get(rounds::round))
        .route("/v1/sessions/{session}/rounds/{nonce}/packed", get(rounds::packed_round))
        .route("/v1/sessions/{session}/rounds/{nonce}/moves", post(rounds::swap))
        .route("/v1/sessions/{session}/reveal", post(sessions::reveal))
        .route("/v1/sessions/{session}/rotate", post(sessions::rotate))
        .route("/v1/sessions/{session}/log", get(sessions::log))
        .route("/v1/top", get(feed::real_top))
        .route("/v1/practice/sessions", post(sessions::commit_practice))
        .route("/v1/practice/feed", get(feed::practice_feed))
        .route("/v1/practice/top", get(feed::practice_top))
        .route("/v1/log/{series}/checkpoint", get(public_log::checkpoint))
        .route_layer(middleware::from_fn(refuse_parameters))
        .merge(with_parameters)
        .layer(middleware::from_fn_with_state(Arc::clone(app), finish))
        .with_state(Arc::clone(app));
    if app.settings.cors_origins.is_empty() {
        return router;
    }
    let own_headers = ["idempotency-key", "last-event-id"].map(HeaderName::from_static);
    let cors = CorsLayer::new()
        .allow_origin(AllowOrigin::list(app.settings.cors_origins.iter().map(|it| it.0.clone())))
        .allow_methods([Method::GET, Method::POST])
        .allow_headers([[header::AUTHORIZATION, header::CONTENT_TYPE], own_headers].concat())
        .expose_headers([header::RETRY_AFTER, header::CONTENT_DISPOSITION])
        .max_age(Duration::from_secs(3600));
    router.layer(cors)
}

async fn refuse_parameters(request: Request, next: Next) -> Reply {
    match request.uri().query() {
        None | Some("") => Ok(next.run(request).await),
        Some(_) => Err(Problem::invalid("this route takes no query parameters; see /openapi.json")),
    }
}

async fn finish(State(app): AppState, request: Request, next: Next) -> Response {
    let (start, route) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    let mut response = next.run(request).await;
    if response.status().is_client_error()
        && response.headers().get(header::CONTENT_TYPE).is_none_or(|kind| kind != PROBLEM_JSON)
    {
        // The router's own refusals.
        let problem = match response.status() {
            StatusCode::METHOD_NOT_ALLOWED => Problem::new(
                response.status(),
                "wrong_method",
                "this route takes another method; see /openapi.json",
            ),
            _ => Problem::not_found("there is no such route; see /openapi.json"),
        };
        response = problem.into_response();
    }
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    let (route, status) =
        (route.as_ref().map_or("other", MatchedPath::as_str), response.status().as_u16());
    app.metrics.count_request(route, status, start.elapsed());
    tracing::debug!(route, status, micros = start.elapsed().as_micros() as u64, "answered");
    response
}

/// Readiness: whether a round could be stored now
#[cfg_attr(test, utoipa::path(get, path = "/healthz", responses((status = OK, body = Health))))]
pub(super) async fn health(State(app): AppState) -> Reply<Json<Health>> {
    if app.store.is_ready() { Ok(liveness().await) } else { Err(Problem::ledger_failed()) }
}

/// Liveness: whether the server answers, whatever the state of the ledger
#[cfg_attr(test, utoipa::path(get, path = "/livez", responses((status = OK, body = Health))))]
pub(super) async fn liveness() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// Prometheus metrics
#[cfg_attr(test, utoipa::path(
    get, path = "/metrics", security(("apiKey" = [])),
    responses((status = OK, body = String, content_type = "application/openmetrics-text"))
))]
pub(super) async fn metrics(caller: Caller) -> Reply {
    caller.require(Scope::Metrics)?;
    let kind =
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    // The first reading after a level is played simulates it.
    let text = tokio::task::spawn_blocking(move || caller.app.metrics.to_text()).await;
    Ok((kind, text.map_err(Problem::busy)?).into_response())
}
