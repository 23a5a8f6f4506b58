//! What anyone may know before playing: the games on offer, their rules, and the public keys.

use axum::http::header;
use axum::response::IntoResponse;
use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use serde::Serialize;

use super::app::AppState;
use super::offer::{Limits, Offer};
use super::problem::{Problem, Reply};
use super::request::path_part;
use crate::game::rules::{Level, RulesHash};
use crate::input::currency::Currency;
use crate::service::ledger::{Ledger, LevelPrice, PublishedKey};
use axum::Json;

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(super) struct Games {
    games: Vec<Game>,
    /// These take no new session. Sessions that have them play on, and can be rotated.
    games_for_existing_players: Vec<Game>,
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
    #[serde(flatten)]
    limits: Limits,
    /// If there are any, a new real session must name one, and has its limits.
    currencies: BTreeMap<Currency, Limits>,
    practice_only: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct Mode {
    #[serde(flatten)]
    price: LevelPrice,
    /// The most rounds that one request may play. It is under 100 where rounds are large.
    max_rounds: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(super) struct Keys {
    keys: Vec<PublishedKey>,
}

impl Game {
    fn new(Offer { rules, practice_only, limits, currencies, sizes, .. }: &Offer) -> Self {
        let mode = |level: &Level| Mode {
            price: LevelPrice::of(level),
            max_rounds: sizes.most_rounds(rules.total_bricks().is_none().then(|| level.number())),
        };
        Self {
            name: rules.name().into(),
            rules_hash: rules.hash(),
            levels: rules.levels().len(),
            modes: rules.levels().iter().map(mode).collect(),
            stake_step: rules.stake_step(),
            limits: *limits,
            currencies: currencies.clone(),
            practice_only: *practice_only,
        }
    }
}

/// The games on offer
#[cfg_attr(test, utoipa::path(get, path = "/v1/games", responses((status = OK, body = Games))))]
pub(super) async fn games(State(app): AppState) -> Json<Games> {
    let [games, games_for_existing_players] = [false, true].map(|wanted| {
        app.offers
            .iter()
            .filter(|offer| offer.existing_players_only == wanted)
            .map(Game::new)
            .collect()
    });
    Json(Games { games, games_for_existing_players, practice: app.settings.practice })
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
    Ok(([(header::CONTENT_TYPE, "application/json")], rules.canonical().to_owned()).into_response())
}

/// The operator's public keys, oldest first
#[cfg_attr(test, utoipa::path(get, path = "/v1/keys", responses((status = OK, body = Keys))))]
pub(super) async fn keys(State(app): AppState) -> Reply<Json<Keys>> {
    Ok(Json(Keys { keys: app.store.read(Ledger::public_keys).await? }))
}
