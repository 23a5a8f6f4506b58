//! The routes of a session: commit, show, reveal, rotate and download.

use std::io::{BufWriter, Seek};
use std::sync::Arc;

use axum::Json;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use tokio_util::io::ReaderStream;
use utoipa::{IntoParams, ToSchema};

use super::App;
use super::access::{COST_OF_A_READ, COST_OF_A_SESSION, COST_OF_A_STREAM, Caller};
use super::openapi::Binary;
use super::problem::{Problem, Reply};
use super::request::{Body, path_part};
use super::routes::OCTETS;
use crate::game::rules::Rules;
use crate::proof::receipt::Closer;
use crate::service::ledger::{
    Issued, Ledger, LedgerError, NewSession, SessionId, SessionView, Stored,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct SessionPath {
    /// The session's id, or its commitment.
    pub session: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Commit)]
pub(super) struct CommitBody {
    /// A name or a rules hash. By default, the first game on offer.
    game: Option<String>,
    /// Whether each round also needs a link of the player's hash chain. By default false.
    blind: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Close)]
pub(super) struct CloseBody {
    /// With the API key: record that the player asked for this.
    by_player: Option<bool>,
}

#[derive(Serialize, ToSchema)]
struct OpenedSession {
    #[serde(flatten)]
    view: SessionView,
    /// The secret that opens this session alone.
    token: String,
}

#[derive(Serialize, ToSchema)]
struct Rotated {
    previous: SessionView,
    next: OpenedSession,
}

fn opened(stored: &Stored) -> OpenedSession {
    OpenedSession { view: stored.view(), token: stored.token() }
}

fn note_commit(app: &App, stored: &Stored) {
    app.metrics.count_session(stored);
    tracing::info!(session = %stored.id, serial = stored.serial, practice = stored.practice, "committed");
}

pub(super) fn note_close(stored: &Stored) {
    tracing::info!(session = %stored.id, rounds = stored.session.rounds(), closed_by = stored.closed_by.map(tracing::field::display), "revealed");
}

/// Commit to a new session
#[utoipa::path(
    post, path = "/v1/sessions", operation_id = "commit", request_body = Option<CommitBody>,
    security(("apiKey" = [])), responses((status = CREATED, body = OpenedSession))
)]
pub(super) async fn commit_real(caller: Caller, body: Reply<Body<CommitBody>>) -> Reply {
    caller.require_operator()?;
    commit(caller.app, body?.0, false).await
}

/// Commit to a session for points
#[utoipa::path(
    post, path = "/v1/practice/sessions", operation_id = "commitPractice",
    request_body = Option<CommitBody>, responses((status = CREATED, body = OpenedSession))
)]
pub(super) async fn commit_practice(caller: Caller, body: Reply<Body<CommitBody>>) -> Reply {
    caller.require_practice(COST_OF_A_SESSION)?;
    commit(caller.app, body?.0, true).await
}

async fn commit(app: Arc<App>, body: CommitBody, practice: bool) -> Reply {
    let mut offered = app.settings.games.iter().map(|offer| &offer.rules);
    let rules = offered.find(|rules| {
        body.game
            .as_ref()
            .is_none_or(|game| game == rules.name() || game.parse() == Ok(rules.hash()))
    });
    let rules = Arc::clone(rules.ok_or_else(|| {
        Problem::not_found("that game is not on offer; /v1/games lists those that are")
    })?);
    require_on_offer(&app, &rules, practice)?;
    let (noting, blind) = (Arc::clone(&app), body.blind.unwrap_or(false));
    let stored = app.store.write(
        None,
        move |ledger| {
            Ok(ledger.commit(&NewSession { rules: &rules, after: None, practice, blind })?)
        },
        move |stored| note_commit(&noting, stored),
    );
    Ok((StatusCode::CREATED, Json(opened(&stored.await?))).into_response())
}

fn require_on_offer(app: &App, rules: &Rules, practice: bool) -> Reply<()> {
    let detail = match app.offer(rules.hash()) {
        None => {
            "these rules are no longer on offer; play on, or reveal the session and commit to another game"
        }
        Some(offer) if offer.practice_only && !practice => {
            "this game has moves, and is for practice unless the server is started with --allow-skill"
        }
        Some(_) => return Ok(()),
    };
    Err(Problem::new(StatusCode::CONFLICT, "not_on_offer", detail))
}

pub(super) fn note_rounds<'a>(
    app: &App,
    stored: &Stored,
    rounds: impl IntoIterator<Item = &'a Issued>,
) {
    for round in rounds.into_iter().filter(|round| round.is_new) {
        app.metrics.count_round(stored, &round.played);
        app.feed.publish_own(stored, round);
    }
}

pub(super) fn session_id(caller: &Caller, text: &str) -> Reply<SessionId> {
    caller.require_secret()?;
    path_part(text, "session")
}

/// Reads a session that the caller may open.
pub(super) async fn read<T: Send + 'static>(
    caller: Caller,
    id: &str,
    cost: u32,
    work: impl FnOnce(&mut Ledger, Stored) -> Reply<T> + Send + 'static,
) -> Reply<T> {
    let (id, app) = (session_id(&caller, id)?, Arc::clone(&caller.app));
    let reading = app.store.read(move |ledger| {
        let stored = caller.require_session(ledger.session(&id), cost)?;
        work(ledger, stored)
    });
    reading.await
}

/// A session as it stands
#[utoipa::path(
    get, path = "/v1/sessions/{session}", operation_id = "session", params(SessionPath),
    security(("apiKey" = []), ("token" = [])), responses((status = OK, body = OpenedSession))
)]
pub(super) async fn show(
    caller: Caller,
    Path(SessionPath { session: id }): Path<SessionPath>,
) -> Reply {
    Ok(Json(read(caller, &id, COST_OF_A_READ, |_, stored| Ok(opened(&stored))).await?)
        .into_response())
}

fn closer(caller: &Caller, body: &CloseBody) -> Closer {
    if caller.is_operator && body.by_player != Some(true) {
        Closer::Operator
    } else {
        Closer::Player
    }
}

/// End the session, and get its server seed
#[utoipa::path(
    post, path = "/v1/sessions/{session}/reveal",
    params(SessionPath), request_body = Option<CloseBody>,
    security(("apiKey" = []), ("token" = [])), responses((status = OK, body = SessionView))
)]
pub(super) async fn reveal(
    caller: Caller,
    Path(SessionPath { session: id }): Path<SessionPath>,
    body: Reply<Body<CloseBody>>,
) -> Reply {
    let (id, app) = (session_id(&caller, &id)?, Arc::clone(&caller.app));
    let (closer, noting) = (closer(&caller, &body?.0), Arc::clone(&app));
    let revealed = app.store.write(
        Some(id.clone()),
        move |ledger| {
            let mut stored = caller.require_session(ledger.session(&id), COST_OF_A_READ)?;
            let finished = ledger.reveal(&mut stored, closer)?;
            Ok((stored, finished))
        },
        move |(stored, finished)| {
            note_rounds(&noting, stored, finished);
            note_close(stored);
        },
    );
    Ok(Json(revealed.await?.0.view()).into_response())
}

/// Reveal, and start the next session with the progress carried over
#[utoipa::path(
    post, path = "/v1/sessions/{session}/rotate",
    params(SessionPath), request_body = Option<CloseBody>,
    security(("apiKey" = []), ("token" = [])), responses((status = OK, body = Rotated))
)]
pub(super) async fn rotate(
    caller: Caller,
    Path(SessionPath { session: id }): Path<SessionPath>,
    body: Reply<Body<CloseBody>>,
) -> Reply {
    let (id, app) = (session_id(&caller, &id)?, Arc::clone(&caller.app));
    let (closer, noting) = (closer(&caller, &body?.0), Arc::clone(&app));
    let rotated = app.store.write(
        Some(id.clone()),
        move |ledger| {
            let mut stored = caller.require_session(ledger.session(&id), COST_OF_A_SESSION)?;
            // Tokens derive from the signing key, so those of a replaced key may have leaked with it.
            if !caller.is_operator && !stored.practice && !ledger.has_current_key(&stored)? {
                return Err(Problem::new(
                    StatusCode::FORBIDDEN,
                    "key_changed",
                    "the signing key has changed; rotate this session with the API key",
                ));
            }
            // A retry gets the same next session. Once that is in use, the old token no longer leads to it.
            if let Some(next) = ledger.successor(&stored)? {
                let is_unused = next.session.client_seed.is_none() && next.closed_by.is_none();
                return if is_unused || caller.is_operator {
                    Ok((stored, next, None, false))
                } else {
                    Err(LedgerError::AlreadyCarried(next.id).into())
                };
            }
            require_on_offer(&caller.app, stored.session.rules(), stored.practice)?;
            let finished = ledger.reveal(&mut stored, closer)?;
            let next = ledger.commit(&NewSession {
                rules: stored.session.rules(),
                after: Some(&id),
                practice: stored.practice,
                blind: stored.session.is_blind(),
            })?;
            Ok((stored, next, finished, true))
        },
        move |(stored, next, finished, is_new)| {
            note_rounds(&noting, stored, finished);
            if *is_new {
                note_close(stored);
                note_commit(&noting, next);
            }
        },
    );
    let (stored, next, ..) = rotated.await?;
    Ok(Json(Rotated { previous: stored.view(), next: opened(&next) }).into_response())
}

/// The session's .gfr log so far
#[utoipa::path(
    get, path = "/v1/sessions/{session}/log", params(SessionPath),
    security(("apiKey" = []), ("token" = [])),
    responses((status = OK, body = inline(Binary), content_type = OCTETS))
)]
pub(super) async fn log(
    caller: Caller,
    Path(SessionPath { session: id }): Path<SessionPath>,
) -> Reply {
    // Through a temporary file, so that a slow download holds neither memory nor one of the readers.
    let written = read(caller, &id, COST_OF_A_STREAM, |ledger, stored| {
        let mut file = tempfile::tempfile().map_err(LedgerError::Io)?;
        ledger.write_log(&stored, BufWriter::new(&mut file))?;
        let length = file
            .stream_position()
            .and_then(|length| file.rewind().map(|()| length))
            .map_err(LedgerError::Io)?;
        Ok((stored.id, file, length))
    });
    let (id, file, length) = written.await?;
    let headers = [
        (header::CONTENT_TYPE, OCTETS.into()),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{id}.gfr\"")),
    ];
    Ok((headers, axum::body::Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file))))
        .into_response())
}
