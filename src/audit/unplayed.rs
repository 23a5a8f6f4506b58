//! The rounds that would have followed a session's close, which its revealed seed gives.

use super::pay_counts::PayCounts;
use crate::game::fair::Nonce;
use crate::game::round::Resolver;
use crate::game::rules::{Level, Rules};
use crate::game::session::{PlayedRound, Stake, draw_prize};
use crate::proof::verify::Summary;

/// How many rounds past a close each test looks, and its share of the false alarms.
pub(super) const WINDOWS: [(u64, f64); 4] = [(1, 0.4), (4, 0.3), (16, 0.2), (64, 0.1)];

/// The unplayed rounds on one level, in each of `WINDOWS`. The first window has one for each session.
pub(super) type Unplayed = [PayCounts; WINDOWS.len()];

/// The rounds that a revealed session would have played next, up to one that needs moves. Without
/// bricks, the player is taken to stay on the level.
pub(super) fn unplayed_rounds<'a>(
    rules: &'a Rules,
    log: &'a Summary,
    rounds: u64,
    last_level: u8,
) -> impl Iterator<Item = PlayedRound> + 'a {
    let mut progress = log.end;
    (rounds..rounds + WINDOWS[WINDOWS.len() - 1].0).map_while(move |nonce| {
        let level = rules.level_at(progress.drills).map_or(last_level, Level::number);
        let (server_seed, client_seed) = (log.server_seed.as_ref()?, log.client_seed.as_ref()?);
        let resolver = Resolver::new(rules, level, server_seed, client_seed).ok()?;
        let nonce = Nonce::new(nonce).ok().filter(|_| resolver.level.moves().is_none())?;
        let prize = |bonus: &_| draw_prize(bonus, server_seed, client_seed, nonce);
        Some(progress.settle(rules, resolver.round(nonce), Stake::TRIAL, prize))
    })
}
