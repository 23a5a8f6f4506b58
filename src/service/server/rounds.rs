//! The routes of a round: play it, make its moves, and fetch it again.

use std::ops::Range;
use std::sync::Arc;

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};

use super::app::App;
use super::caller::{COST_OF_A_READ, COST_OF_A_STREAM, Caller};
use super::offer::{Limits, MOST_ROUNDS_A_REQUEST};
use super::problem::{Problem, Reply};
use super::request::{Body, Query, path_part};
use super::sessions::{OCTETS, SessionPath, note_close, note_rounds, read, session_id};
use super::writer::Target;
use crate::game::fair::{ClientSeed, Link, Nonce};
use crate::game::round::Swap;
use crate::game::rules::{Level, Rules};
use crate::game::session::{Bet, Request, Stake};
use crate::proof::receipt::Closer;
use crate::service::ledger::{Issued, RoundView, SessionId, SignedOpenRound, Stored, Transaction};
use axum::Json;

const MOST_PRACTICE_SESSION_ROUNDS: u64 = 10_000;

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Path))]
pub(super) struct RoundPath {
    /// The session's id, or its commitment.
    session: String,
    #[cfg_attr(test, param(value_type = u64))]
    nonce: String,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub(super) struct FirstNonce {
    /// The first round's nonce. By default 0.
    from: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Play))]
pub(super) struct PlayBody {
    /// The first round's nonce. Repeating a request gives the stored rounds.
    nonce: Nonce,
    /// In minor units, and a multiple of the game's stake step.
    #[cfg_attr(test, schema(minimum = 1, maximum = 1_000_000_000))]
    stake: u64,
    /// The first round needs it. In a blind session it is link 0 of the chain.
    client_seed: Option<ClientSeed>,
    /// In a blind session, the link of the last of these rounds: number `nonce + rounds`.
    link: Option<Link>,
    /// Only where the player picks it. By default 1.
    level: Option<LevelChoice>,
    /// By default 1.
    #[cfg_attr(test, schema(minimum = 1, maximum = 100))]
    rounds: Option<u64>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`level` is a level's number or its name")]
#[cfg_attr(test, derive(utoipa::ToSchema))]
enum LevelChoice {
    Number(u8),
    Name(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Move))]
pub(super) struct MoveBody {
    /// The move's number in its round, from 0.
    r#move: u32,
    swap: Swap,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct Played<'a> {
    rounds: Vec<RoundView<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<SignedOpenRound>,
    /// True once the session is over, as at its limit of rounds.
    revealed: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct Rounds<'a> {
    /// Up to 100, in order. The list is empty after the last.
    rounds: Vec<RoundView<'a>>,
    /// On the last page, any round that is paid for and awaits a move.
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<SignedOpenRound>,
}

impl LevelChoice {
    fn number(self, rules: &Rules) -> Reply<u8> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Name(name) => (rules.level_named(&name).map(Level::number))
                .map_err(|error| Problem::new(StatusCode::CONFLICT, "other_level", error)),
        }
    }
}

/// Play rounds; they are durable before the reply leaves
#[cfg_attr(test, utoipa::path(
    post, path = "/v1/sessions/{session}/rounds", params(SessionPath), request_body = PlayBody,
    security(("apiKey" = []), ("token" = [])), responses((status = OK, body = Played))
))]
pub(super) async fn play(
    caller: Caller,
    Path(path): Path<SessionPath>,
    body: Reply<Body<PlayBody>>,
) -> Reply {
    let id = session_id(&caller, &path.session)?;
    let PlayBody { nonce, stake, client_seed, link, level, rounds } = body?.0;
    let rounds = rounds.unwrap_or(1);
    if !(1..=MOST_ROUNDS_A_REQUEST).contains(&rounds) {
        let detail = format!("a request plays 1 to {MOST_ROUNDS_A_REQUEST} rounds");
        return Err(Problem::invalid(detail));
    }
    let (first, end) = (nonce.get(), nonce.get() + rounds);
    let playing = advance(caller, id, first..end, move |caller, ledger, stored, limit| {
        let next = stored.session.rounds();
        if stored.closed_by.is_none() && first <= next && end > limit.max(next) {
            let detail = format!(
                "a session plays at most {limit} rounds, and this one has had {next}; \
                 ask for fewer, or rotate it"
            );
            return Err(Problem::new(StatusCode::CONFLICT, "round_limit", detail));
        }
        let level = level.map(|level| level.number(stored.session.rules())).transpose()?;
        require_budget(caller, stored, level, rounds)?;
        // A repeat gets its stored rounds, whatever has become of the limits.
        let started = next + u64::from(stored.session.pending.is_some());
        if stored.closed_by.is_none() && end > started {
            require_limits(&caller.app, stored, stake, level)?;
        }
        let bet = Bet { stake, client_seed, level, link };
        Ok(ledger.play(stored, &Request { bet, nonce: Some(nonce), rounds })?)
    });
    playing.await
}

fn require_budget(caller: &Caller, stored: &Stored, level: Option<u8>, rounds: u64) -> Reply<()> {
    let rules = stored.session.rules();
    // With bricks, the rounds of one request may be on any level.
    let (sizes, level) =
        (caller.app.round_sizes(rules), rules.total_bricks().is_none().then(|| level.unwrap_or(1)));
    let most = sizes.most_rounds(level);
    if rounds > most {
        return Err(Problem::invalid(format!(
            "these rounds are large, so a request plays at most {most} of them"
        )));
    }
    // Each round has been counted once already.
    match sizes.rate_cost(level, rounds) - rounds as u32 {
        extra @ 1.. if stored.practice => caller.require_practice(extra),
        _ => Ok(()),
    }
}

fn require_limits(app: &App, stored: &Stored, stake: u64, level: Option<u8>) -> Reply<()> {
    let (rules, &Limits { min_stake, max_stake, max_cost }) =
        (stored.session.rules(), app.limits_for(stored)?);
    // The session words the refusal of a stake or a level that no server would take.
    let (Ok(stake), Ok(level)) = (Stake::new(stake, rules), rules.level(level.unwrap_or(1))) else {
        return Ok(());
    };
    if !(min_stake..=max_stake).contains(&stake.get()) {
        let detail = format!("this game takes stakes from {min_stake} to {max_stake}");
        return Err(Problem::new(StatusCode::CONFLICT, "stake_limit", detail));
    }
    let cost = stake.times(level.cost());
    match max_cost.filter(|&most| cost > most && !stored.practice) {
        Some(most) => {
            let detail =
                format!("that round costs {cost}, and the limit is {most}; lower the stake");
            Err(Problem::new(StatusCode::CONFLICT, "cost_limit", detail))
        }
        None => Ok(()),
    }
}

/// Make a move in an open round
#[cfg_attr(test, utoipa::path(
    post, path = "/v1/sessions/{session}/rounds/{nonce}/moves", operation_id = "move",
    params(RoundPath), request_body = MoveBody,
    security(("apiKey" = []), ("token" = [])), responses((status = OK, body = Played))
))]
pub(super) async fn swap(
    caller: Caller,
    Path(path): Path<RoundPath>,
    body: Reply<Body<MoveBody>>,
) -> Reply {
    let (id, MoveBody { r#move: number, swap }) = (session_id(&caller, &path.session)?, body?.0);
    let nonce = Nonce::new(path_part(&path.nonce, "round")?).map_err(Problem::not_found)?;
    let moving = advance(caller, id, nonce.get()..nonce.get() + 1, move |_, ledger, stored, _| {
        Ok(Vec::from_iter(ledger.swap(stored, nonce, number, swap)?))
    });
    moving.await
}

/// Runs `act` on a session and its limit of rounds. Reveals the session if it reaches that limit.
async fn advance(
    caller: Caller,
    id: SessionId,
    nonces: Range<u64>,
    act: impl FnOnce(&Caller, &mut Transaction<'_>, &mut Stored, u64) -> Reply<Vec<Issued>>
    + Send
    + 'static,
) -> Reply {
    let (app, noting) = (Arc::clone(&caller.app), Arc::clone(&caller.app));
    let cost = (nonces.end - nonces.start) as u32;
    let advanced = app.store.write(
        Target::Session(id),
        move |ledger| {
            let mut stored = caller.require_session(ledger.session(&id), cost)?;
            let mut limit = caller.app.settings.max_session_rounds.get();
            if stored.practice {
                limit = limit.min(MOST_PRACTICE_SESSION_ROUNDS);
            }
            let mut issued = act(&caller, ledger, &mut stored, limit)?;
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
    let played = Played {
        rounds: issued.iter().map(|round| RoundView::new(&stored, round)).collect(),
        open: stored.open_round().filter(|open| nonces.contains(&open.round.position.nonce.get())),
        revealed: stored.closed_by.is_some(),
    };
    Ok(Json(played).into_response())
}

async fn stored_round(caller: Caller, path: &RoundPath) -> Reply<(Stored, Issued)> {
    caller.require_secret()?;
    let nonce: u64 = path_part(&path.nonce, "round")?;
    let reading = read(caller, &path.session, COST_OF_A_READ, move |ledger, stored| {
        match ledger.rounds(&stored, nonce..nonce.saturating_add(1))?.pop() {
            Some(issued) => Ok((stored, issued)),
            None => Err(Problem::not_found(format!(
                "that round is not played; the next is nonce {}",
                stored.session.rounds()
            ))),
        }
    });
    reading.await
}

/// A page of a session's rounds
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/sessions/{session}/rounds", operation_id = "rounds",
    params(SessionPath, FirstNonce),
    security(("apiKey" = []), ("token" = [])), responses((status = OK, body = Rounds))
))]
pub(super) async fn list(
    caller: Caller,
    Path(path): Path<SessionPath>,
    Query(first): Query<FirstNonce>,
) -> Reply {
    let (app, from) = (Arc::clone(&caller.app), first.from.unwrap_or(0));
    let reading = read(caller, &path.session, 10 * COST_OF_A_STREAM, move |ledger, stored| {
        let most = app.round_sizes(stored.session.rules()).most_rounds(None);
        let issued = ledger.rounds(&stored, from..from.saturating_add(most))?;
        let rounds = issued.iter().map(|issued| RoundView::new(&stored, issued)).collect();
        let open = stored.open_round().filter(|open| {
            (from..from.saturating_add(most)).contains(&open.round.position.nonce.get())
        });
        Ok(Json(Rounds { rounds, open }).into_response())
    });
    reading.await
}

/// A past round
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/sessions/{session}/rounds/{nonce}", params(RoundPath),
    security(("apiKey" = []), ("token" = [])), responses((status = OK, body = RoundView))
))]
pub(super) async fn round(caller: Caller, Path(path): Path<RoundPath>) -> Reply {
    let (stored, issued) = stored_round(caller, &path).await?;
    Ok(Json(RoundView::new(&stored, &issued)).into_response())
}

/// A past round in the compact encoding
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/sessions/{session}/rounds/{nonce}/packed", operation_id = "packedRound",
    params(RoundPath), security(("apiKey" = []), ("token" = [])),
    responses((status = OK, body = inline(crate::testing::schemas::Binary), content_type = OCTETS))
))]
pub(super) async fn packed_round(caller: Caller, Path(path): Path<RoundPath>) -> Reply {
    let (_, issued) = stored_round(caller, &path).await?;
    Ok(([(header::CONTENT_TYPE, OCTETS)], issued.packed).into_response())
}
