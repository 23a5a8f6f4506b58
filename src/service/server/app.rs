//! What all routes share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::Bytes;
use axum::http::StatusCode;
use tokio_util::sync::CancellationToken;

use super::access::Access;
use super::metrics::Metrics;
use super::offer::{Limits, Offer, RoundSizes};
use super::problem::{Problem, Reply};
use super::recent_rounds::Feed;
use super::settings::Settings;
use super::store::Store;
use crate::game::rules::{Rules, RulesHash};
use crate::service::ledger::Stored;

pub(super) struct App {
    pub settings: Settings,
    pub offers: Vec<Offer>,
    /// Those of games that have sessions and are not on offer.
    pub other_sizes: Mutex<HashMap<RulesHash, RoundSizes>>,
    pub store: Store,
    pub access: Access,
    pub feed: Feed,
    pub metrics: Arc<Metrics>,
    pub page: Bytes,
    pub stopping: CancellationToken,
}

pub(super) type AppState = axum::extract::State<Arc<App>>;

pub(super) fn not_on_offer(detail: &str) -> Problem {
    Problem::new(StatusCode::CONFLICT, "not_on_offer", detail)
}

impl App {
    pub fn offer(&self, hash: RulesHash) -> Option<&Offer> {
        self.offers.iter().find(|offer| offer.rules.hash() == hash)
    }

    /// The limits on a session's new bets. It has none to make unless its very rules are on offer.
    pub fn limits_for(&self, stored: &Stored) -> Reply<&Limits> {
        let offer = self.offer(stored.session.rules().hash()).ok_or_else(|| {
            not_on_offer("these rules are no longer on offer; reveal the session, and commit to a game that is")
        })?;
        offer.limits_for(stored.practice, stored.currency.as_ref()).map_err(not_on_offer)
    }

    pub fn round_sizes(&self, rules: &Rules) -> RoundSizes {
        if let Some(offer) = self.offer(rules.hash()) {
            return offer.sizes.clone();
        }
        let mut known = self.other_sizes.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(rules.hash()).or_insert_with(|| RoundSizes::measure(rules)).clone()
    }

    /// How many rounds of any games on offer are read from the ledger at once.
    pub fn rounds_a_page(&self) -> u64 {
        5 * self.offers.iter().map(|offer| offer.sizes.most_rounds(None)).min().unwrap_or(1)
    }
}
