//! The page, and the routes that it calls.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::PathRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderValue, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde::Deserialize;
use serde_json::Value;

use super::accounts::{Player, log_in, log_out, register};
use super::hall::{Entry, Hall};
use super::refusal::{Refusal, Reply};
use super::store::{ByMode, GameId, Score};
use super::{App, Body};
use crate::board::Point;
use crate::computer::Level;
use crate::game::Game;

type Shared = State<Arc<App>>;
type GamePath = Result<Path<GameId>, PathRejection>;

const FILES: [(&str, &str, &str); 6] = [
    ("/", "text/html; charset=utf-8", include_str!("../../page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../../page/style.css")),
    ("/main.js", "text/javascript", include_str!("../../page/main.js")),
    ("/board.js", "text/javascript", include_str!("../../page/board.js")),
    ("/service.js", "text/javascript", include_str!("../../page/service.js")),
    ("/text.js", "text/javascript", include_str!("../../page/text.js")),
];

pub(super) fn router(app: Arc<App>) -> Router {
    let page = FILES.into_iter().fold(Router::new(), |router, (path, kind, text)| {
        router.route(path, get(([(header::CONTENT_TYPE, kind)], text)))
    });
    page.route("/api/register", post(register))
        .route("/api/login", post(log_in))
        .route("/api/logout", post(log_out))
        .route("/api/state", get(state))
        .route("/api/events", get(events))
        .route("/api/top", get(top))
        .route("/api/queue", post(join_queue).delete(leave_queue))
        .route("/api/games", get(finished_games).post(challenge))
        .route("/api/games/{id}", get(saved_game).delete(give_up))
        .route("/api/games/{id}/moves", post(play))
        .layer(DefaultBodyLimit::max(4096))
        .layer(middleware::map_response(with_headers))
        .with_state(app)
}

async fn with_headers(mut response: Response) -> Response {
    for (name, value) in [
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'; require-trusted-types-for 'script'",
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Makes a change, and answers with the player's state after it.
async fn change(
    app: &Arc<App>,
    player: Player,
    work: impl FnOnce(&mut Hall) -> Reply + Send + 'static,
) -> Reply<Json<Value>> {
    app.in_hall(move |hall| work(hall).and_then(|()| hall.state(player.account))).await.map(Json)
}

async fn state(State(app): Shared, player: Player) -> Reply<Json<Value>> {
    change(&app, player, |_| Ok(())).await
}

/// Sends the whole state at once and after each change, so that a new connection needs no history.
async fn events(
    State(app): Shared,
    Player { account, token_hash, .. }: Player,
) -> Reply<impl IntoResponse> {
    let mut changes = app.in_hall(move |hall| Ok(hall.listen(account))).await?;
    changes.mark_changed();
    let states =
        futures_util::stream::unfold((app, changes), move |(app, mut changes)| async move {
            changes.changed().await.ok()?;
            let state = app
                .in_hall(move |hall| hall.state(hall.store.logged_in(&token_hash)?))
                .await
                .ok()?;
            Some((Ok::<_, Infallible>(Event::default().data(state.to_string())), (app, changes)))
        });
    let alive = KeepAlive::new()
        .interval(Duration::from_secs(3))
        .event(Event::default().event("alive").data("-"));
    // Without this header, nginx holds the events back.
    Ok(([("x-accel-buffering", "no")], Sse::new(states).keep_alive(alive)))
}

async fn top(State(app): Shared) -> Reply<Json<ByMode<Vec<Score>>>> {
    app.in_hall(|hall| hall.store.top_scores()).await.map(Json)
}

async fn join_queue(State(app): Shared, player: Player, body: Body<Entry>) -> Reply<Json<Value>> {
    let Json(entry) = body?;
    change(&app, player, move |hall| hall.join_queue(player.account, entry)).await
}

async fn leave_queue(State(app): Shared, player: Player) -> Reply<Json<Value>> {
    change(&app, player, move |hall| {
        hall.leave_queue(player.account);
        Ok(())
    })
    .await
}

#[derive(Deserialize)]
struct Challenge {
    level: Level,
    first: bool,
    #[serde(flatten)]
    entry: Entry,
}

async fn challenge(
    State(app): Shared,
    player: Player,
    body: Body<Challenge>,
) -> Reply<Json<Value>> {
    let Json(Challenge { level, first, entry }) = body?;
    change(&app, player, move |hall| hall.challenge(player.account, entry, level, first)).await
}

#[derive(Deserialize)]
struct Move {
    number: usize,
    point: Point,
}

async fn play(
    State(app): Shared,
    player: Player,
    path: GamePath,
    body: Body<Move>,
) -> Reply<Json<Value>> {
    let (Path(id), Json(Move { number, point })) = (path?, body?);
    change(&app, player, move |hall| hall.play(player.account, id, number, point, player.arrived))
        .await
}

async fn give_up(State(app): Shared, player: Player, path: GamePath) -> Reply<Json<Value>> {
    let Path(id) = path?;
    change(&app, player, move |hall| hall.give_up(player.account, id)).await
}

async fn finished_games(
    State(app): Shared,
    Player { account, .. }: Player,
) -> Reply<Json<Vec<Value>>> {
    app.in_hall(move |hall| {
        Ok(Json(
            hall.store
                .finished_tables(account)?
                .iter()
                .map(|table| hall.view(account, table))
                .collect(),
        ))
    })
    .await
}

async fn saved_game(State(app): Shared, player: Player, path: GamePath) -> Reply<Json<Game>> {
    let Path(id) = path?;
    let (table, _) = app.in_hall(move |hall| hall.table_of(player.account, id)).await?;
    table.game.ending.map(|_| Json(table.game)).ok_or(Refusal::NotOver)
}
