//! The live feed and the top wins. Neither shows a client seed, a token or a session's secrets.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::StreamExt;
use serde::Serialize;
use serde_json::json;
use tokio::sync::broadcast;
use tokio_stream::wrappers::BroadcastStream;
use tokio_stream::wrappers::errors::BroadcastStreamRecvError;

use super::access::{COST_OF_A_READ, COST_OF_A_STREAM, Caller};
use super::problem::{Problem, Reply};
use crate::fair::Nonce;
use crate::ledger::{Issued, SessionId, Stored};
use crate::rules::{Pay, RulesHash};

/// How far a listener may fall behind before it misses rounds.
const BACKLOG_ROUNDS: usize = 4096;
const MOST_LISTENERS: usize = 500;

/// Real rounds, then practice rounds.
pub(super) struct Feed([broadcast::Sender<Arc<str>>; 2]);

#[derive(Serialize)]
struct Entry<'a> {
    session: &'a SessionId,
    nonce: Nonce,
    name: &'a str,
    rules_hash: RulesHash,
    level: u8,
    pay: Pay,
    stake: u64,
    win: u64,
    bonus_win: u64,
    packed: String,
}

impl<'a> Entry<'a> {
    fn new(stored: &'a Stored, Issued { played, packed, .. }: &Issued) -> Self {
        let rules = stored.session.rules();
        Self {
            session: &stored.id,
            nonce: played.round.nonce,
            name: rules.name(),
            rules_hash: rules.hash(),
            level: played.round.level,
            pay: played.round.pay,
            stake: played.stake.get(),
            win: played.win,
            bonus_win: played.total_win() - played.win,
            packed: hex::encode(packed),
        }
    }
}

impl Feed {
    pub fn new() -> Self {
        Self([(); 2].map(|()| broadcast::Sender::new(BACKLOG_ROUNDS)))
    }

    pub fn publish(&self, stored: &Stored, issued: &Issued) {
        let channel = &self.0[usize::from(stored.practice)];
        if channel.receiver_count() > 0
            && let Ok(entry) = serde_json::to_string(&Entry::new(stored, issued))
        {
            // It fails only if the last listener has just left.
            let _ = channel.send(entry.into());
        }
    }
}

fn admit(caller: &Caller, practice: bool, cost: u32) -> Reply<()> {
    if practice { caller.require_practice(cost) } else { caller.require_operator() }
}

pub(super) async fn listen<const PRACTICE: bool>(caller: Caller) -> Reply {
    admit(&caller, PRACTICE, COST_OF_A_STREAM)?;
    let channel = &caller.app.feed.0[usize::from(PRACTICE)];
    if channel.receiver_count() >= MOST_LISTENERS && !caller.is_operator {
        return Err(Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "busy",
            "the feed has too many listeners; try later",
        ));
    }
    let rounds = BroadcastStream::new(channel.subscribe()).map(|received| match received {
        Ok(entry) => Event::default().event("round").data(entry),
        Err(BroadcastStreamRecvError::Lagged(rounds)) => {
            Event::default().event("missed").data(rounds.to_string())
        }
    });
    let events = futures_util::stream::iter([Event::default().comment("listening")]).chain(rounds);
    let events =
        events.map(Ok::<_, Infallible>).take_until(caller.app.stopping.clone().cancelled_owned());
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
        .into_response())
}

pub(super) async fn top<const PRACTICE: bool>(caller: Caller) -> Reply {
    admit(&caller, PRACTICE, COST_OF_A_READ)?;
    let wins = caller.app.store.read(|ledger| ledger.top_wins(PRACTICE)).await?;
    let entries: Vec<_> = wins.iter().map(|(stored, issued)| Entry::new(stored, issued)).collect();
    Ok(Json(json!({"wins": entries})).into_response())
}
