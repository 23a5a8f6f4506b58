//! The routes of a session: commit, play, fetch, reveal, rotate and download.

use std::io::{BufWriter, Seek};
use std::sync::Arc;

use axum::Json;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::io::ReaderStream;

use super::App;
use super::access::{COST_OF_A_READ, COST_OF_A_SESSION, COST_OF_A_STREAM, Caller};
use super::problem::{Problem, Reply};
use super::request::{Body, path_part};
use crate::game::fair::{ClientSeed, Nonce};
use crate::game::round::Swap;
use crate::game::rules::Rules;
use crate::game::session::{Bet, OpenRound};
use crate::proof::receipt::Closer;
use crate::service::ledger::{
    Issued, Ledger, LedgerError, NewSession, Play, Receipted, SessionId, SessionView, Stored,
    Transaction,
};

const MOST_ROUNDS_A_REQUEST: u64 = 100;
const MOST_PRACTICE_SESSION_ROUNDS: u64 = 10_000;
const OCTETS: &str = "application/octet-stream";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CommitBody {
    /// A name or a rules hash; by default the first game on offer.
    game: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PlayBody {
    nonce: Nonce,
    stake: u64,
    client_seed: Option<ClientSeed>,
    level: Option<u8>,
    rounds: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CloseBody {
    /// Lets the operator say that it only passes on the player's wish.
    by_player: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MoveBody {
    r#move: u32,
    swap: Swap,
}

#[derive(Serialize)]
struct Opened {
    #[serde(flatten)]
    view: SessionView,
    token: String,
}

#[derive(Serialize)]
struct RoundReply<'a> {
    #[serde(flatten)]
    round: Receipted<'a>,
    total_win: u64,
    packed: String,
}

#[derive(Serialize)]
struct Played<'a> {
    rounds: Vec<RoundReply<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<OpenRound>,
    revealed: bool,
}

fn opened(stored: &Stored) -> Opened {
    Opened { view: stored.view(), token: stored.token() }
}

fn round_reply<'a>(stored: &Stored, issued: &'a Issued) -> RoundReply<'a> {
    RoundReply {
        round: issued.receipted(&stored.key),
        total_win: issued.played.total_win(),
        packed: hex::encode(&issued.packed),
    }
}

fn note_commit(app: &App, stored: &Stored) {
    app.metrics.count_session(stored);
    tracing::info!(session = %stored.id, serial = stored.serial, practice = stored.practice, "committed");
}

fn note_close(stored: &Stored) {
    tracing::info!(session = %stored.id, rounds = stored.session.rounds(), closed_by = stored.closed_by.map(tracing::field::display), "revealed");
}

pub(super) async fn commit_real(caller: Caller, body: Reply<Body<CommitBody>>) -> Reply {
    caller.require_operator()?;
    commit(caller.app, body?.0, false).await
}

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
    let noting = Arc::clone(&app);
    let stored = app.store.write(
        None,
        move |ledger| Ok(ledger.commit(&NewSession { rules: &rules, after: None, practice })?),
        move |stored| note_commit(&noting, stored),
    );
    Ok((StatusCode::CREATED, Json(opened(&stored.await?))).into_response())
}

fn require_on_offer(app: &App, rules: &Rules, practice: bool) -> Reply<()> {
    let detail = match app.settings.games.iter().find(|offer| offer.rules.hash() == rules.hash()) {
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

fn note_rounds<'a>(app: &App, stored: &Stored, rounds: impl IntoIterator<Item = &'a Issued>) {
    for round in rounds.into_iter().filter(|round| round.is_new) {
        app.metrics.count_round(stored, &round.played);
        app.feed.publish_own(stored, round);
    }
}

fn session_id(caller: &Caller, text: &str) -> Reply<SessionId> {
    caller.require_secret()?;
    path_part(text, "session")
}

/// Reads a session that the caller may open.
async fn read<T: Send + 'static>(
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

pub(super) async fn show(caller: Caller, Path(id): Path<String>) -> Reply {
    Ok(Json(read(caller, &id, COST_OF_A_READ, |_, stored| Ok(opened(&stored))).await?)
        .into_response())
}

pub(super) async fn play(
    caller: Caller,
    Path(id): Path<String>,
    body: Reply<Body<PlayBody>>,
) -> Reply {
    let id = session_id(&caller, &id)?;
    let PlayBody { nonce, stake, client_seed, level, rounds } = body?.0;
    let request = Play {
        bet: Bet { stake, client_seed, level },
        nonce: Some(nonce),
        rounds: rounds.unwrap_or(1),
    };
    if !(1..=MOST_ROUNDS_A_REQUEST).contains(&request.rounds) {
        return Err(Problem::invalid(format!(
            "a request plays 1 to {MOST_ROUNDS_A_REQUEST} rounds"
        )));
    }
    let playing = advance(
        caller,
        id,
        nonce.get()..nonce.get() + request.rounds,
        move |ledger, stored, limit| {
            let (next, end) = (stored.session.rounds(), nonce.get() + request.rounds);
            if stored.closed_by.is_none() && nonce.get() <= next && end > limit.max(next) {
                let detail = format!(
                    "a session plays at most {limit} rounds, and this one has had {next}; ask for fewer, or rotate it"
                );
                return Err(Problem::new(StatusCode::CONFLICT, "round_limit", detail));
            }
            Ok(ledger.play(stored, &request)?)
        },
    );
    playing.await
}

pub(super) async fn swap(
    caller: Caller,
    Path((id, nonce)): Path<(String, String)>,
    body: Reply<Body<MoveBody>>,
) -> Reply {
    let (id, MoveBody { r#move: number, swap }) = (session_id(&caller, &id)?, body?.0);
    let nonce = Nonce::new(path_part(&nonce, "round")?).map_err(Problem::not_found)?;
    advance(caller, id, nonce.get()..nonce.get() + 1, move |ledger, stored, _| {
        Ok(Vec::from_iter(ledger.swap(stored, nonce, number, swap)?))
    })
    .await
}

/// Plays on in a session, which `act` is given with its limit of rounds, and reveals it at that limit.
async fn advance(
    caller: Caller,
    id: SessionId,
    nonces: std::ops::Range<u64>,
    act: impl FnOnce(&mut Transaction<'_>, &mut Stored, u64) -> Reply<Vec<Issued>> + Send + 'static,
) -> Reply {
    let (app, noting) = (Arc::clone(&caller.app), Arc::clone(&caller.app));
    let cost = (nonces.end - nonces.start) as u32;
    let advanced = app.store.write(
        Some(id.clone()),
        move |ledger| {
            let mut stored = caller.require_session(ledger.session(&id), cost)?;
            let limit = caller.app.settings.max_session_rounds.min(if stored.practice {
                MOST_PRACTICE_SESSION_ROUNDS
            } else {
                u64::MAX
            });
            let mut issued = act(ledger, &mut stored, limit)?;
            let closes = stored.closed_by.is_none() && stored.session.rounds() >= limit;
            if closes {
                issued.extend(ledger.reveal(&mut stored, Closer::Limit)?);
            }
            Ok((stored, issued, closes))
        },
        move |(stored, issued, closes)| {
            note_rounds(&noting, stored, issued);
            if *closes {
                note_close(stored);
            }
        },
    );
    // Signing takes longer than the write, so it is left to the request's own thread.
    let (stored, issued, _) = advanced.await?;
    let rounds = issued.iter().map(|round| round_reply(&stored, round)).collect();
    Ok(Json(Played {
        rounds,
        open: stored
            .session
            .open_round()
            .filter(|open| nonces.contains(&open.position.nonce.get())),
        revealed: stored.closed_by.is_some(),
    })
    .into_response())
}

async fn stored_round(caller: Caller, id: &str, nonce: &str) -> Reply<(Stored, Issued)> {
    caller.require_secret()?;
    let nonce: u64 = path_part(nonce, "round")?;
    read(caller, id, COST_OF_A_READ, move |ledger, stored| {
        let missing = || {
            Problem::not_found(format!(
                "that round is not played; the next is nonce {}",
                stored.session.rounds()
            ))
        };
        let issued =
            ledger.rounds(&stored, nonce..nonce.saturating_add(1))?.pop().ok_or_else(missing)?;
        Ok((stored, issued))
    })
    .await
}

pub(super) async fn round(caller: Caller, Path((id, nonce)): Path<(String, String)>) -> Reply {
    let (stored, issued) = stored_round(caller, &id, &nonce).await?;
    Ok(Json(round_reply(&stored, &issued)).into_response())
}

pub(super) async fn packed_round(
    caller: Caller,
    Path((id, nonce)): Path<(String, String)>,
) -> Reply {
    Ok(([(header::CONTENT_TYPE, OCTETS)], stored_round(caller, &id, &nonce).await?.1.packed)
        .into_response())
}

fn closer(caller: &Caller, body: &CloseBody) -> Closer {
    if caller.is_operator && body.by_player != Some(true) {
        Closer::Operator
    } else {
        Closer::Player
    }
}

pub(super) async fn reveal(
    caller: Caller,
    Path(id): Path<String>,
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

pub(super) async fn rotate(
    caller: Caller,
    Path(id): Path<String>,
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
    Ok(Json(json!({"previous": stored.view(), "next": opened(&next)})).into_response())
}

pub(super) async fn log(caller: Caller, Path(id): Path<String>) -> Reply {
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
