//! The table of routes, those that need no session, and what is done to every reply.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Path, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;

use super::access::Caller;
use super::problem::{PROBLEM_JSON, Problem, Reply};
use super::request::path_part;
use super::{App, AppState, Offer, feed, sessions};
use crate::game::rules::RulesHash;
use crate::service::ledger::Ledger;

const JSON: [(header::HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/json")];

pub(super) fn router(app: &Arc<App>) -> Router {
    Router::new()
        .route("/", get(async |State(app): AppState| Html(app.page.clone())))
        .route("/healthz", get(health))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(async || (JSON, include_str!("openapi.json"))))
        .route("/v1/games", get(games))
        .route("/v1/rules/{rules_hash}", get(rules))
        .route("/v1/keys", get(keys))
        .route("/v1/sessions", post(sessions::commit_real))
        .route("/v1/sessions/{session}", get(sessions::show))
        .route("/v1/sessions/{session}/rounds", post(sessions::play))
        .route("/v1/sessions/{session}/rounds/{nonce}", get(sessions::round))
        .route("/v1/sessions/{session}/rounds/{nonce}/packed", get(sessions::packed_round))
        .route("/v1/sessions/{session}/rounds/{nonce}/moves", post(sessions::swap))
        .route("/v1/sessions/{session}/reveal", post(sessions::reveal))
        .route("/v1/sessions/{session}/rotate", post(sessions::rotate))
        .route("/v1/sessions/{session}/log", get(sessions::log))
        .route("/v1/feed", get(feed::listen::<false>))
        .route("/v1/top", get(feed::top::<false>))
        .route("/v1/practice/sessions", post(sessions::commit_practice))
        .route("/v1/practice/feed", get(feed::listen::<true>))
        .route("/v1/practice/top", get(feed::top::<true>))
        .layer(middleware::from_fn_with_state(Arc::clone(app), finish))
        .with_state(Arc::clone(app))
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

async fn health(State(app): AppState) -> Reply {
    if app.store.is_failing() {
        Err(Problem::ledger_failed())
    } else {
        Ok(Json(json!({"status": "ok"})).into_response())
    }
}

async fn metrics(caller: Caller) -> Reply {
    caller.require_operator()?;
    let kind =
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    Ok((kind, caller.app.metrics.to_text()).into_response())
}

async fn games(State(app): AppState) -> Response {
    let games: Vec<_> = app.settings.games.iter().map(Offer::to_json).collect();
    Json(json!({"games": games, "practice": app.settings.practice_rate.is_some()})).into_response()
}

async fn rules(State(app): AppState, Path(hash): Path<String>) -> Reply {
    let hash: RulesHash = path_part(&hash, "game")?;
    let rules = match app.settings.games.iter().find(|offer| offer.rules.hash() == hash) {
        Some(offer) => Some(Arc::clone(&offer.rules)),
        None => app.store.read(move |ledger| ledger.rules(hash)).await?,
    };
    let rules = rules.ok_or_else(|| {
        Problem::not_found("no game here has that rules hash; /v1/games lists those on offer")
    })?;
    Ok((JSON, rules.canonical().to_owned()).into_response())
}

async fn keys(State(app): AppState) -> Reply {
    Ok(Json(json!({"keys": app.store.read(Ledger::public_keys).await?})).into_response())
}
