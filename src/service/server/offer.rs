//! The games on offer.

use std::sync::Arc;

use crate::game::rules::Rules;

pub(crate) struct Offer {
    pub rules: Arc<Rules>,
    /// The most that any choice of level or way of staking returns.
    pub best_rtp: f64,
    pub practice_only: bool,
}
