//! What anyone may know before playing: the games on offer, their rules, and the public keys.

use std::sync::Arc;

use axum::extract::{Path, State};
use serde::Serialize;

use super::json::{Json, json_reply};
use super::problem::{Problem, Reply};
use super::request::path_part;
use super::{AppState, Offer};
use crate::game::rules::{Level, Pay, RulesHash};
use crate::service::ledger::{Ledger, PublishedKey};

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(super) struct Games {
    games: Vec<Game>,
    /// Whether visitors may play for points.
    practice: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct Game {
    name: String,
    rules_hash: RulesHash,
    /// How many levels it has.
    levels: usize,
    /// Each level with its price.
    modes: Vec<Mode>,
    /// Stakes are multiples of this.
    stake_step: u64,
    /// The least and the greatest stake of a new round.
    min_stake: u64,
    max_stake: u64,
    practice_only: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct Mode {
    level: u8,
    name: Option<String>,
    /// A round's price in hundredths of the stake.
    cost: Pay,
    /// The most rounds that one request may play. It is under 100 where rounds are large.
    max_rounds: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(super) struct Keys {
    keys: Vec<PublishedKey>,
}

impl Game {
    fn new(Offer { rules, practice_only, stakes, sizes }: &Offer) -> Self {
        let mode = |level: &Level| Mode {
            level: level.number(),
            name: level.name().map(Into::into),
            cost: level.cost(),
            max_rounds: sizes.most_rounds(rules.total_bricks().is_none().then(|| level.number())),
        };
        Self {
            name: rules.name().into(),
            rules_hash: rules.hash(),
            levels: rules.levels().len(),
            modes: rules.levels().iter().map(mode).collect(),
            stake_step: rules.stake_step(),
            min_stake: *stakes.start(),
            max_stake: *stakes.end(),
            practice_only: *practice_only,
        }
    }
}

/// The games on offer
#[cfg_attr(test, utoipa::path(get, path = "/v1/games", responses((status = OK, body = Games))))]
pub(super) async fn games(State(app): AppState) -> Json<Games> {
    let games = app.offers.iter().map(Game::new).collect();
    Json(Games { games, practice: app.settings.practice })
}

/// Canonical rules: exactly the bytes that give this hash
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/rules/{rules_hash}",
    params(("rules_hash" = String, Path)),
    responses((status = OK, body = Object))
))]
pub(super) async fn rules(State(app): AppState, Path(hash): Path<String>) -> Reply {
    let hash: RulesHash = path_part(&hash, "game")?;
    let rules = match app.offer(hash) {
        Some(offer) => Some(Arc::clone(&offer.rules)),
        None => app.store.read(move |ledger| ledger.rules(hash)).await?,
    };
    let rules = rules.ok_or_else(|| {
        Problem::not_found("no game here has that rules hash; /v1/games lists those on offer")
    })?;
    Ok(json_reply(rules.canonical().to_owned().into()))
}

/// The operator's public keys, oldest first
#[cfg_attr(test, utoipa::path(get, path = "/v1/keys", responses((status = OK, body = Keys))))]
pub(super) async fn keys(State(app): AppState) -> Reply<Json<Keys>> {
    Ok(Json(Keys { keys: app.store.read(Ledger::public_keys).await? }))
}
