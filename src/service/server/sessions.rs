//! The routes of a session: commit, list, show, reveal, rotate and download.

use std::io::{BufWriter, Seek};
use std::sync::Arc;

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use tokio_util::io::ReaderStream;

use super::app::{App, not_on_offer};
use super::caller::{COST_OF_A_READ, COST_OF_A_SESSION, COST_OF_A_STREAM, Caller};
use super::problem::{Problem, Reply};
use super::request::{Body, Query, path_part};
use super::writer::Target;
use crate::game::rules::Rules;
use crate::input::currency::Currency;
use crate::proof::receipt::Closer;
use crate::service::ledger::{
    IdempotencyKey, Issued, Ledger, LedgerError, LogInProgress, NewSession, RevealedView, Scope,
    SessionFilter, SessionId, SessionView, Stored,
};
use axum::Json;

pub(super) const OCTETS: &str = "application/octet-stream";
const PAGE_SESSIONS: u64 = 100;
const MOST_REFERENCE_BYTES: usize = 128;

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Path))]
pub(super) struct SessionPath {
    /// The session's id, or its commitment.
    pub session: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Commit))]
pub(super) struct CommitBody {
    /// A name or a rules hash. By default, the first game on offer.
    game: Option<String>,
    /// Whether each round also needs a link of the player's hash chain. By default false.
    blind: Option<bool>,
    /// Your own reference for the player of a real session, of up to 128 bytes.
    player: Option<String>,
    /// Your label for the money of a real session, such as `EUR`. Its successors keep it.
    currency: Option<Currency>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Close))]
pub(super) struct CloseBody {
    /// With the API key: record that the player asked for this.
    by_player: Option<bool>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct OpenedSession {
    #[serde(flatten)]
    view: SessionView,
    /// The secret that opens this session alone.
    token: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct Rotated<'a> {
    previous: RevealedView<'a>,
    next: OpenedSession,
}

#[derive(Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
enum ShownSession {
    WithToken(OpenedSession),
    /// For an API key that may not play.
    WithoutToken(SessionView),
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(super) struct Sessions {
    /// Up to 100, in order of serial. The list is empty after the last.
    sessions: Vec<SessionView>,
}

/// Checks text of the operator's own choosing.
fn require_reference(text: Option<&str>, what: &str) -> Reply<()> {
    let is_bad = |text: &str| {
        !(1..=MOST_REFERENCE_BYTES).contains(&text.len()) || text.contains(char::is_control)
    };
    if text.is_some_and(is_bad) {
        return Err(Problem::invalid(format!(
            "{what} must be 1 to {MOST_REFERENCE_BYTES} bytes of text on one line"
        )));
    }
    Ok(())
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
#[cfg_attr(test, utoipa::path(
    post, path = "/v1/sessions", operation_id = "commit", request_body = Option<CommitBody>,
    params((
        "Idempotency-Key" = Option<String>, Header,
        description = "Up to 128 bytes. A repeat under the same API key's name gets the same session."
    )),
    security(("apiKey" = [])), responses((status = CREATED, body = OpenedSession))
))]
pub(super) async fn commit_real(
    caller: Caller,
    headers: HeaderMap,
    body: Reply<Body<CommitBody>>,
) -> Reply {
    caller.require(Scope::Play)?;
    // Bytes that are not UTF-8 count as no text, which is refused.
    let key =
        headers.get("idempotency-key").map(|key| str::from_utf8(key.as_bytes()).unwrap_or(""));
    require_reference(key, "Idempotency-Key")?;
    let name = caller.api_key_name()?;
    commit(caller.app, body?.0, false, key.map(|key| (name, key.into()))).await
}

/// Commit to a session for points
#[cfg_attr(test, utoipa::path(
    post, path = "/v1/practice/sessions", operation_id = "commitPractice",
    request_body = Option<CommitBody>, responses((status = CREATED, body = OpenedSession))
))]
pub(super) async fn commit_practice(caller: Caller, body: Reply<Body<CommitBody>>) -> Reply {
    caller.require_practice(COST_OF_A_SESSION)?;
    let body = body?.0;
    if body.player.is_some() || body.currency.is_some() {
        return Err(Problem::invalid(
            "practice is anonymous, and for points; leave out `player` and `currency`",
        ));
    }
    commit(caller.app, body, true, None).await
}

/// `key` is the name of an API key, and the Idempotency-Key that it sent.
async fn commit(
    app: Arc<App>,
    body: CommitBody,
    practice: bool,
    key: Option<(String, String)>,
) -> Reply {
    require_reference(body.player.as_deref(), "`player`")?;
    let (working, noting) = (Arc::clone(&app), Arc::clone(&app));
    let committing = app.store.write(
        Target::NewSession { practice },
        move |ledger| {
            let (blind, player) = (body.blind.unwrap_or(false), body.player.as_deref());
            let is_meant = |rules: &Rules| {
                let game = body.game.as_ref();
                game.is_none_or(|game| game == rules.name() || game.parse() == Ok(rules.hash()))
            };
            let currency = body.currency.as_ref();
let idempotency_key = key.as_ref().map(|(api_key_name, text)| IdempotencyKey { api_key_name, text });
let earlier = idempotency_key.map(|key| ledger.session_by_idempotency_key(key));
            if let Some(earlier) = earlier.transpose()?.flatten() {
                let own = (earlier.session.is_blind(), earlier.player.as_deref(), earlier.currency.as_ref());
                if is_meant(earlier.session.rules()) && own == (blind, player, currency) {
                    return Ok((earlier, false));
                }
                let detail = "that Idempotency-Key made a session with another game, mode, player or currency; use a new key";
                return Err(Problem::new(StatusCode::CONFLICT, "key_reused", detail));
            }
            let meant = working.offers.iter().filter(|offer| is_meant(&offer.rules));
let offer = meant.min_by_key(|offer| offer.existing_players_only).ok_or_else(|| {
Problem::not_found("that game is not on offer; /v1/games lists those that are")
})?;
if offer.existing_players_only {
return Err(not_on_offer("that game is only for those who play it already; /v1/games lists the others"));
}
if !practice && currency.is_none() && !offer.currencies.is_empty() {
return Err(Problem::invalid("this game has limits for each currency; give `currency`"));
}
offer.limits_for(practice, currency).map_err(not_on_offer)?;
let new = NewSession { practice, blind, player, currency, idempotency_key, ..NewSession::of(&offer.rules) };
            Ok((ledger.commit(&new)?, true))
        },
        move |(stored, is_new)| {
            if *is_new {
                note_commit(&noting, stored);
            }
        },
    );
    Ok((StatusCode::CREATED, Json(opened(&committing.await?.0))).into_response())
}

pub(super) fn note_rounds<'a>(
    app: &App,
    stored: &Stored,
    rounds: impl IntoIterator<Item = &'a Issued>,
) {
    for round in rounds.into_iter().filter(|round| round.is_new) {
        app.metrics.count_round(stored, round);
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
        let found = ledger.session(&id);
        let stored =
            if caller.has(Scope::Read) { found? } else { caller.require_session(found, cost)? };
        work(ledger, stored)
    });
    reading.await
}

/// A page of the real sessions, of one player or of all
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/sessions", operation_id = "sessions", params(SessionFilter),
    security(("apiKey" = [])), responses((status = OK, body = Sessions))
))]
pub(super) async fn list(
    caller: Caller,
    Query(query): Query<SessionFilter>,
) -> Reply<Json<Sessions>> {
    caller.require(Scope::Read)?;
    require_reference(query.player.as_deref(), "`player`")?;
    let reading = caller.app.store.read(move |ledger| {
        let page = ledger.list_sessions(&query, PAGE_SESSIONS);
        page.map(|page| page.iter().map(Stored::view).collect())
    });
    Ok(Json(Sessions { sessions: reading.await? }))
}

/// A session as it stands
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/sessions/{session}", operation_id = "session", params(SessionPath),
    security(("apiKey" = []), ("token" = [])), responses((status = OK, body = ShownSession))
))]
pub(super) async fn show(
    caller: Caller,
    Path(SessionPath { session: id }): Path<SessionPath>,
) -> Reply {
    let only_reads = caller.has(Scope::Read) && !caller.has(Scope::Play);
    let stored = read(caller, &id, COST_OF_A_READ, |_, stored| Ok(stored)).await?;
    let shown = if only_reads {
        ShownSession::WithoutToken(stored.view())
    } else {
        ShownSession::WithToken(opened(&stored))
    };
    Ok(Json(shown).into_response())
}

fn closer(caller: &Caller, body: &CloseBody) -> Closer {
    if caller.has(Scope::Play) && body.by_player != Some(true) {
        Closer::Operator
    } else {
        Closer::Player
    }
}

/// End the session, and get its server seed
#[cfg_attr(test, utoipa::path(
    post, path = "/v1/sessions/{session}/reveal",
    params(SessionPath), request_body = Option<CloseBody>,
    security(("apiKey" = []), ("token" = [])), responses((status = OK, body = RevealedView))
))]
pub(super) async fn reveal(
    caller: Caller,
    Path(SessionPath { session: id }): Path<SessionPath>,
    body: Reply<Body<CloseBody>>,
) -> Reply {
    let (id, app) = (session_id(&caller, &id)?, Arc::clone(&caller.app));
    let (closer, noting) = (closer(&caller, &body?.0), Arc::clone(&app));
    let revealed = app.store.write(
        Target::Session(id),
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
    let (stored, finished) = revealed.await?;
    Ok(Json(RevealedView::new(&stored, finished.as_ref())).into_response())
}

/// Reveal, and start the next session with the progress carried over
#[cfg_attr(test, utoipa::path(
    post, path = "/v1/sessions/{session}/rotate",
    params(SessionPath), request_body = Option<CloseBody>,
    security(("apiKey" = []), ("token" = [])), responses((status = OK, body = Rotated))
))]
pub(super) async fn rotate(
    caller: Caller,
    Path(SessionPath { session: id }): Path<SessionPath>,
    body: Reply<Body<CloseBody>>,
) -> Reply {
    let (id, app) = (session_id(&caller, &id)?, Arc::clone(&caller.app));
    let (closer, noting) = (closer(&caller, &body?.0), Arc::clone(&app));
    let rotated = app.store.write(
        Target::Session(id),
        move |ledger| {
            let mut stored = caller.require_session(ledger.session(&id), COST_OF_A_SESSION)?;
            // Tokens derive from the signing key, so those of a replaced key may have leaked with it.
            if !caller.has(Scope::Play) && !stored.practice && !ledger.has_current_key(&stored)? {
                return Err(Problem::new(
                    StatusCode::FORBIDDEN,
                    "key_changed",
                    "the signing key has changed; rotate this session with the API key",
                ));
            }
            // A retry gets the same next session. Once that is in use, the old token no longer leads to it.
            if let Some(next) = ledger.successor(&stored)? {
                let is_unused = next.session.client_seed.is_none() && next.closed_by.is_none();
                return if is_unused || caller.has(Scope::Play) {
                    let finished = ledger.reveal(&mut stored, closer)?;
                    Ok((stored, next, finished, false))
                } else {
                    Err(LedgerError::AlreadyCarried(next.id).into())
                };
            }
            caller.app.limits_for(&stored)?;
            let finished = ledger.reveal(&mut stored, closer)?;
            let next = ledger.commit(&NewSession {
                after: Some(&id),
                ..NewSession::of(stored.session.rules())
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
    let (stored, next, finished, _) = rotated.await?;
    let previous = RevealedView::new(&stored, finished.as_ref());
    Ok(Json(Rotated { previous, next: opened(&next) }).into_response())
}

/// The session's .gfr log so far
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/sessions/{session}/log", params(SessionPath),
    security(("apiKey" = []), ("token" = [])),
    responses((status = OK, body = inline(crate::testing::schemas::Binary), content_type = OCTETS))
))]
pub(super) async fn log(
    caller: Caller,
    Path(SessionPath { session: id }): Path<SessionPath>,
) -> Reply {
    let app = Arc::clone(&caller.app);
    let stored = read(caller, &id, COST_OF_A_STREAM, |_, stored| Ok(stored)).await?;
    // Through a temporary file, so that a slow download holds neither memory nor one of the readers.
    let (id, file) = (stored.id, tempfile::tempfile().map_err(LedgerError::from)?);
    let mut log = LogInProgress::start(stored, BufWriter::new(file))?;
    // Each page is a turn of its own at a reader, so that long logs hold up no other request.
    while !log.has_all_rounds() {
        log = app.store.read(move |ledger| log.add_page(ledger).map(|()| log)).await?;
    }
    let rewound =
        |mut file: std::fs::File| Ok((file.stream_position()?, file.rewind().map(|()| file)?));
    let file = log.finish()?.into_inner().map_err(std::io::Error::from);
    let (length, file) = file.and_then(rewound).map_err(LedgerError::from)?;
    let headers = [
        (header::CONTENT_TYPE, OCTETS.into()),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{id}.gfr\"")),
    ];
    Ok((headers, axum::body::Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file))))
        .into_response())
}
