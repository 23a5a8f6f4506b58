//! The live feed and the top wins. Neither shows a client seed, a token or a session's secrets.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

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
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use super::access::{COST_OF_A_READ, COST_OF_A_STREAM, Caller};
use super::problem::{Problem, Reply};
use crate::game::fair::Nonce;
use crate::game::rules::{Pay, RulesHash};
use crate::service::ledger::{Follower, Issued, LedgerError, Location, SessionId, Stored};

/// How far a listener may fall behind before it misses rounds.
const BACKLOG_ROUNDS: usize = 4096;
const MOST_LISTENERS: usize = 500;

const EVENTS: &str = "`round` events hold a FeedEntry. A `missed` event has `rounds`: how many a \
    slow listener lost, or null after the server lost its database for a while.";

const FOLLOWER_PAUSE: Duration = Duration::from_millis(250);

pub(super) struct Feed {
    /// Real rounds, then practice rounds.
    channels: [broadcast::Sender<News>; 2],
    /// Whether rounds come from the ledger, which has those of other processes too.
    follows_ledger: bool,
}

#[derive(Clone)]
enum News {
    Round(Arc<str>),
    /// How many rounds, if that is known.
    Missed(Option<u64>),
}

#[derive(Serialize, ToSchema)]
struct TopWins<'a> {
    wins: Vec<Entry<'a>>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = FeedEntry)]
struct Entry<'a> {
    session: &'a SessionId,
    nonce: Nonce,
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
            cost: played.cost,
            win: played.win,
            bonus_win: played.total_win() - played.win,
            packed: hex::encode(packed),
        }
    }
}

impl Feed {
    pub fn start(
        location: &Location,
        stopping: CancellationToken,
    ) -> Result<Arc<Self>, LedgerError> {
        let follower = Follower::open(location)?;
        let channels = [(); 2].map(|()| broadcast::Sender::new(BACKLOG_ROUNDS));
        let feed = Arc::new(Self { channels, follows_ledger: follower.is_some() });
        if follower.is_some() {
            let (feed, location) = (Arc::clone(&feed), location.clone());
            thread::spawn(move || feed.follow(follower, &location, &stopping));
        }
        Ok(feed)
    }

    /// Takes a round that this server played.
    pub fn publish_own(&self, stored: &Stored, issued: &Issued) {
        if !self.follows_ledger {
            self.publish(stored, issued);
        }
    }

    fn publish(&self, stored: &Stored, issued: &Issued) {
        if self.has_listeners(stored.practice)
            && let Ok(entry) = serde_json::to_string(&Entry::new(stored, issued))
        {
            self.send(stored.practice, News::Round(entry.into()));
        }
    }

    fn has_listeners(&self, practice: bool) -> bool {
        self.channels[usize::from(practice)].receiver_count() > 0
    }

    fn send(&self, practice: bool, news: News) {
        // It fails only if there is no listener.
        let _ = self.channels[usize::from(practice)].send(news);
    }

    fn follow(
        &self,
        mut follower: Option<Follower>,
        location: &Location,
        stopping: &CancellationToken,
    ) {
        while !stopping.is_cancelled() {
            if let Some(connected) = &mut follower {
                if let Err(error) = self.pass_on(connected) {
                    tracing::warn!(%error, "the feed lost the ledger");
                    follower = None;
                }
                continue;
            }
            thread::sleep(FOLLOWER_PAUSE);
            follower = Follower::open(location).ok().flatten();
            if follower.is_some() {
                [false, true]
                    .into_iter()
                    .for_each(|practice| self.send(practice, News::Missed(None)));
            }
        }
    }

    fn pass_on(&self, follower: &mut Follower) -> Result<(), LedgerError> {
        let mut heard = follower.hear(FOLLOWER_PAUSE)?;
        heard.retain(|announced| self.has_listeners(announced.practice));
        // Like any listener, this one skips to the newest rounds when it falls behind.
        let (mut room, mut missed) = (BACKLOG_ROUNDS as u64, [0_u64; 2]);
        for announced in heard.iter_mut().rev() {
            let Range { start, end } = announced.nonces;
            let (rounds, missed) =
                (end.saturating_sub(start), &mut missed[usize::from(announced.practice)]);
            let kept = rounds.min(room);
            (room, *missed) = (room - kept, missed.saturating_add(rounds - kept));
            announced.nonces.start = end - kept;
        }
        heard.retain(|announced| !announced.nonces.is_empty());
        for (practice, missed) in
            [false, true].into_iter().zip(missed).filter(|&(_, missed)| missed > 0)
        {
            self.send(practice, News::Missed(Some(missed)));
        }
        for (stored, rounds) in follower.rounds(&heard)? {
            rounds.iter().for_each(|issued| self.publish(&stored, issued));
        }
        Ok(())
    }
}

fn admit(caller: &Caller, practice: bool, cost: u32) -> Reply<()> {
    if practice { caller.require_practice(cost) } else { caller.require_operator() }
}

/// Real rounds as they are played
#[utoipa::path(
    get, path = "/v1/feed", operation_id = "feed", security(("apiKey" = [])),
    responses((
        status = OK, body = String, content_type = "text/event-stream", description = EVENTS
    ))
)]
pub(super) async fn real_feed(caller: Caller) -> Reply {
    listen(caller, false)
}

/// Practice rounds as they are played
#[utoipa::path(
    get, path = "/v1/practice/feed", operation_id = "practiceFeed",
    responses((
        status = OK, body = String, content_type = "text/event-stream", description = EVENTS
    ))
)]
pub(super) async fn practice_feed(caller: Caller) -> Reply {
    listen(caller, true)
}

/// The 20 real rounds with the greatest pays
#[utoipa::path(
    get, path = "/v1/top", operation_id = "top", security(("apiKey" = [])),
    responses((status = OK, body = TopWins))
)]
pub(super) async fn real_top(caller: Caller) -> Reply {
    top(caller, false).await
}

/// The 20 practice rounds with the greatest pays
#[utoipa::path(
    get, path = "/v1/practice/top", operation_id = "practiceTop",
    responses((status = OK, body = TopWins))
)]
pub(super) async fn practice_top(caller: Caller) -> Reply {
    top(caller, true).await
}

fn listen(caller: Caller, practice: bool) -> Reply {
    admit(&caller, practice, COST_OF_A_STREAM)?;
    let channel = &caller.app.feed.channels[usize::from(practice)];
    if channel.receiver_count() >= MOST_LISTENERS && !caller.is_operator {
        return Err(Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "busy",
            "the feed has too many listeners; try later",
        ));
    }
    let rounds = BroadcastStream::new(channel.subscribe()).map(|received| {
        match received
            .unwrap_or_else(|BroadcastStreamRecvError::Lagged(rounds)| News::Missed(Some(rounds)))
        {
            News::Round(entry) => Event::default().event("round").data(entry),
            News::Missed(rounds) => {
                Event::default().event("missed").data(json!({"rounds": rounds}).to_string())
            }
        }
    });
    let events = futures_util::stream::iter([Event::default().comment("listening")]).chain(rounds);
    let events =
        events.map(Ok::<_, Infallible>).take_until(caller.app.stopping.clone().cancelled_owned());
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
        .into_response())
}

async fn top(caller: Caller, practice: bool) -> Reply {
    admit(&caller, practice, COST_OF_A_READ)?;
    let wins = caller.app.store.read(move |ledger| ledger.top_wins(practice)).await?;
    let entries: Vec<_> = wins.iter().map(|(stored, issued)| Entry::new(stored, issued)).collect();
    Ok(Json(TopWins { wins: entries }).into_response())
}
