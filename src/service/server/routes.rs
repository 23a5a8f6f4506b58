//! The table of routes, health and metrics, and what is done to every reply.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use serde::Serialize;

use super::access::Caller;
use super::json::{Json, json_reply};
use super::problem::{PROBLEM_JSON, Problem, Reply};
use super::{App, AppState, catalogue, feed, public_log, rounds, sessions};
use crate::service::ledger::Scope;

pub(super) const OCTETS: &str = "application/octet-stream";
const OPENAPI: &str = include_str!("../../../docs/openapi.json");
/// What a page from an allowed origin may send.
const PREFLIGHT: [(header::HeaderName, &str); 3] = [
    (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST"),
    (
        header::ACCESS_CONTROL_ALLOW_HEADERS,
        "Authorization, Content-Type, Idempotency-Key, Last-Event-ID",
    ),
    (header::ACCESS_CONTROL_MAX_AGE, "3600"),
];

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(super) struct Health {
    status: &'static str,
}

/// `openapi::Api` lists the same handlers.
pub(super) fn router(app: &Arc<App>) -> Router {
    Router::new()
        .route("/", get(async |State(app): AppState| Html(app.page.clone())))
        .route("/openapi.json", get(async || json_reply(OPENAPI.into())))
        .route("/healthz", get(health))
        .route("/livez", get(liveness))
        .route("/metrics", get(metrics))
        .route("/v1/games", get(catalogue::games))
        .route("/v1/rules/{rules_hash}", get(catalogue::rules))
        .route("/v1/keys", get(catalogue::keys))
        .route("/v1/sessions", post(sessions::commit_real).get(sessions::list))
        .route("/v1/sessions/{session}", get(sessions::show))
        .route("/v1/sessions/{session}/rounds", post(rounds::play).get(rounds::list))
        .route("/v1/sessions/{session}/rounds/{nonce}", get(rounds::round))
        .route("/v1/sessions/{session}/rounds/{nonce}/packed", get(rounds::packed_round))
        .route("/v1/sessions/{session}/rounds/{nonce}/moves", post(rounds::swap))
        .route("/v1/sessions/{session}/reveal", post(sessions::reveal))
        .route("/v1/sessions/{session}/rotate", post(sessions::rotate))
        .route("/v1/sessions/{session}/log", get(sessions::log))
        .route("/v1/feed", get(feed::real_feed))
        .route("/v1/rounds", get(feed::rounds_after))
        .route("/v1/top", get(feed::real_top))
        .route("/v1/practice/sessions", post(sessions::commit_practice))
        .route("/v1/practice/feed", get(feed::practice_feed))
        .route("/v1/practice/top", get(feed::practice_top))
        .route("/v1/log/{series}/checkpoint", get(public_log::checkpoint))
        .route("/v1/log/{series}/consistency", get(public_log::consistency))
        .route("/v1/log/{series}/sessions/{session}", get(public_log::session_proof))
        .route("/v1/log/{series}/leaves", get(public_log::leaves))
        .layer(middleware::from_fn_with_state(Arc::clone(app), finish))
        .with_state(Arc::clone(app))
}

async fn finish(State(app): AppState, request: Request, next: Next) -> Response {
    let (start, route) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    let origin = request.headers().get(header::ORIGIN).cloned().filter(|origin| {
        let allowed = &app.settings.cors_origins;
        allowed.iter().any(|allowed| origin.as_bytes().eq_ignore_ascii_case(allowed.as_bytes()))
    });
    let mut response = if origin.is_some() && request.method() == Method::OPTIONS {
        (StatusCode::NO_CONTENT, PREFLIGHT).into_response()
    } else {
        next.run(request).await
    };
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
    if let Some(origin) = origin {
        let (headers, shown) = (response.headers_mut(), "Retry-After, Content-Disposition");
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static(shown));
        headers.insert(header::VARY, HeaderValue::from_static("Origin"));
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
    Ok((kind, caller.app.metrics.to_text()).into_response())
}
