//! Rounds across sessions: the live feed, the same in pages, and the top wins. None of them shows a
//! client seed, a token or a session's secrets.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;

use super::app::App;
use super::caller::{COST_OF_A_READ, COST_OF_A_STREAM, Caller};
use super::problem::{Problem, Reply};
use super::recent_rounds::{Line, RECENT_ROUNDS, Recent};
use super::request::Query;
use crate::game::fair::Nonce;
use crate::game::rules::{Pay, RulesHash};
use crate::input::currency::Currency;
use crate::input::hex::to_hex;
use crate::service::ledger::{Issued, JournalEntry, Scope, SessionId, Stored};
use axum::Json;

const POLL: Duration = Duration::from_millis(50);

#[cfg(test)]
const EVENTS: &str = "`round` events hold a FeedEntry, and their id is its cursor. The real feed \
    leaves nothing out. A slow listener to the practice feed gets a `missed` event with `rounds`.";

struct Listener {
    caller: Caller,
    practice: bool,
    cursor: u64,
    _place: Option<OwnedSemaphorePermit>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub(super) struct Resume {
    /// The cursor of the last round that you have, or 0 for all.
    after: Option<u64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct TopWins<'a> {
    wins: Vec<Entry<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct RoundsAfter<'a> {
    /// It is empty when there is nothing newer.
    rounds: Vec<Entry<'a>>,
    /// The `after` of the next request.
    cursor: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = FeedEntry))]
struct Entry<'a> {
    /// The round's place among all rounds of its series, from 1. Top wins have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<u64>,
    session: &'a SessionId,
    #[serde(skip_serializing_if = "Option::is_none")]
    player: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<&'a Currency>,
    nonce: Nonce,
    /// In Unix seconds.
    played_at: u64,
    name: &'a str,
    rules_hash: RulesHash,
    level: u8,
    pay: Pay,
    stake: u64,
    /// What the round cost: the stake times its level's cost.
    cost: u64,
    win: u64,
    bonus_win: u64,
    /// The packed round in hex (specification, 5.6).
    packed: String,
}

impl<'a> Entry<'a> {
    fn new(stored: &'a Stored, Issued { played, packed, played_at, .. }: &Issued) -> Self {
        let rules = stored.session.rules();
        Self {
            cursor: None,
            session: &stored.id,
            player: stored.player.as_deref(),
            currency: stored.currency.as_ref(),
            nonce: played.round.nonce,
            played_at: *played_at,
            name: rules.name(),
            rules_hash: rules.hash(),
            level: played.round.level,
            pay: played.round.pay,
            stake: played.stake.get(),
            cost: played.cost,
            win: played.win,
            bonus_win: played.total_win() - played.win,
            packed: to_hex(packed),
        }
    }

    fn of(entry: &'a JournalEntry) -> Self {
        Self { cursor: Some(entry.cursor), ..Self::new(&entry.stored, &entry.issued) }
    }
}

/// Reads a page from the ledger, and gives the cursor of its end too. While the ledger is down, the
/// page is empty: the listener loses nothing by waiting, and the writer reports the failure.
async fn read_lines(app: &App, practice: bool, after: u64) -> (u64, Vec<Line>) {
    let most = app.rounds_a_page();
    let line = |entry: &JournalEntry| {
        (entry.cursor, serde_json::to_string(&Entry::of(entry)).unwrap_or_default().into())
    };
    let reading = app.store.read(move |ledger| {
        let page = ledger.last_cursor(practice).and_then(|last| {
            let most = most.min(last.saturating_sub(after));
            let entries = ledger.rounds_after(practice, after, most)?;
            Ok((after + most, entries.iter().map(line).collect()))
        });
        Ok::<_, Problem>(page.ok())
    });
    reading.await.ok().flatten().unwrap_or((after, Vec::new()))
}

impl Listener {
    /// Waits for more events. `None` ends the feed, once the listener's API key is no longer good.
    async fn next_events(&mut self) -> Option<Vec<Event>> {
        while self.practice || self.caller.has(Scope::Read) {
            let events = self.poll().await;
            if !events.is_empty() {
                return Some(events);
            }
            tokio::time::sleep(POLL).await;
        }
        None
    }

    async fn poll(&mut self) -> Vec<Event> {
        let (app, mut events) = (&*self.caller.app, Vec::new());
        let mut recent = app.feed.recent[usize::from(self.practice)].lock().await;
        if self.cursor > recent.last {
            *recent = Recent::starting_at(self.cursor);
        }
        if self.cursor == recent.last && recent.caught_up_at.is_none_or(|at| at.elapsed() >= POLL) {
            let (last, lines) = read_lines(app, self.practice, self.cursor).await;
            recent.extend(last, lines);
        }
        // Visitors may not make the server read old rounds, so one who is far behind skips them.
        if self.practice && self.cursor + (RECENT_ROUNDS as u64) < recent.last {
            let missed = json!({"rounds": recent.last - self.cursor}).to_string();
            events.push(Event::default().event("missed").data(missed));
            self.cursor = recent.last;
        }
        let (last, lines) = if self.cursor < recent.after {
            drop(recent);
            read_lines(app, self.practice, self.cursor).await
        } else {
            let first = recent.lines.partition_point(|(cursor, _)| *cursor <= self.cursor);
            let page = recent.lines.range(first..).take(app.rounds_a_page() as usize);
            let lines: Vec<_> = page.cloned().collect();
            (lines.last().map_or(recent.last, |(cursor, _)| *cursor), lines)
        };
        self.cursor = last;
        let event = |(cursor, line): Line| {
            Event::default().event("round").id(cursor.to_string()).data(line)
        };
        events.extend(lines.into_iter().map(event));
        events
    }
}

fn admit(caller: &Caller, practice: bool, cost: u32) -> Reply<()> {
    if practice { caller.require_practice(cost) } else { caller.require(Scope::Read) }
}

/// The cursor to start from, by default that of the latest round.
async fn starting_cursor(app: &App, practice: bool, wanted: Option<u64>) -> Reply<u64> {
    let last = app.store.read(move |ledger| ledger.last_cursor(practice)).await?;
    match wanted {
        Some(cursor) if cursor > last => {
            let detail = format!(
                "the latest round has cursor {last}; if yours came from here, the ledger was restored and has lost rounds"
            );
            Err(Problem::new(StatusCode::CONFLICT, "beyond_last_round", detail))
        }
        _ => Ok(wanted.unwrap_or(last)),
    }
}

/// Real rounds as they are played, from now or from a cursor. `Last-Event-ID` outranks `after`
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/feed", operation_id = "feed", params(Resume), security(("apiKey" = [])),
    responses((
        status = OK, body = String, content_type = "text/event-stream", description = EVENTS
    ))
))]
pub(super) async fn real_feed(
    caller: Caller,
    headers: HeaderMap,
    Query(resume): Query<Resume>,
) -> Reply {
    let last_event = headers.get("last-event-id").filter(|id| !id.is_empty()).map(|id| {
        let cursor = id.to_str().ok().and_then(|id| id.parse().ok());
        cursor.ok_or_else(|| {
            Problem::invalid("Last-Event-ID is no cursor; send the id of a `round` event")
        })
    });
    listen(caller, false, last_event.transpose()?.or(resume.after)).await
}

/// Practice rounds as they are played
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/practice/feed", operation_id = "practiceFeed",
    responses((
        status = OK, body = String, content_type = "text/event-stream", description = EVENTS
    ))
))]
pub(super) async fn practice_feed(caller: Caller) -> Reply {
    listen(caller, true, None).await
}

async fn listen(caller: Caller, practice: bool, after: Option<u64>) -> Reply {
    admit(&caller, practice, COST_OF_A_STREAM)?;
    let app = Arc::clone(&caller.app);
    let place =
        (!caller.has(Scope::Read)).then(|| Arc::clone(&app.feed.visitors).try_acquire_owned());
    let _place = place
        .transpose()
        .map_err(|_| Problem::busy("the feed has too many listeners; try later"))?;
    let cursor = starting_cursor(&app, practice, after).await?;
    let rounds =
        stream::unfold(Listener { caller, practice, cursor, _place }, |mut listener| async {
            Some((stream::iter(listener.next_events().await?), listener))
        });
    // With this id, an EventSource that reconnects before its first round goes on from here.
    let start = Event::default().comment("listening").id(cursor.to_string());
    let events = stream::iter([start]).chain(rounds.flatten());
    let events = events.map(Ok::<_, Infallible>).take_until(app.stopping.clone().cancelled_owned());
    let events = Sse::new(events).keep_alive(KeepAlive::default());
    Ok(([("x-accel-buffering", "no")], events).into_response())
}

/// A page of the real rounds that follow a cursor, with no gap, for a wallet to reconcile
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/rounds", operation_id = "roundsAfter", params(Resume),
    security(("apiKey" = [])), responses((status = OK, body = RoundsAfter))
))]
pub(super) async fn rounds_after(caller: Caller, Query(resume): Query<Resume>) -> Reply {
    caller.require(Scope::Read)?;
    let (app, most) = (&caller.app, caller.app.rounds_a_page());
    let after = starting_cursor(app, false, resume.after.or(Some(0))).await?;
    let entries = app.store.read(move |ledger| ledger.rounds_after(false, after, most)).await?;
    let cursor = entries.last().map_or(after, |entry| entry.cursor);
    Ok(Json(RoundsAfter { rounds: entries.iter().map(Entry::of).collect(), cursor })
        .into_response())
}

/// The 20 real rounds with the greatest pays
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/top", operation_id = "top", security(("apiKey" = [])),
    responses((status = OK, body = TopWins))
))]
pub(super) async fn real_top(caller: Caller) -> Reply {
    top(caller, false).await
}

/// The 20 practice rounds with the greatest pays
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/practice/top", operation_id = "practiceTop",
    responses((status = OK, body = TopWins))
))]
pub(super) async fn practice_top(caller: Caller) -> Reply {
    top(caller, true).await
}

async fn top(caller: Caller, practice: bool) -> Reply {
    admit(&caller, practice, COST_OF_A_READ)?;
    let wins = caller.app.store.read(move |ledger| ledger.top_wins(practice)).await?;
    let wins = wins.iter().map(|(stored, issued)| Entry::new(stored, issued)).collect();
    Ok(Json(TopWins { wins }).into_response())
}
