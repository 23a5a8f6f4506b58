//! The games on offer, with the limits on their stakes and on the work that one request may ask for.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::settings::{GameSettings, LimitSettings, Settings};
use crate::game::fair::Nonce;
use crate::game::rules::{Level, Rules};
use crate::game::session::PlayedRound;
use crate::input::currency::Currency;
use crate::input::limits::MAX_STAKE_MINOR_UNITS;
use crate::input::text::thousands;
use crate::math::house_edge::HouseEdge;
use crate::math::run::Seeds;
use crate::proof::log::pack;

pub(super) const MOST_ROUNDS_A_REQUEST: u64 = 100;
/// The greatest size that a request's rounds may be expected to have together.
const MOST_REQUEST_SIZE: u64 = 2_000_000;
/// The size that counts as one round against a visitor's rate.
const SIZE_OF_A_SMALL_ROUND: u64 = 10_000;
const SAMPLED_ROUNDS: u64 = 256;

pub(crate) struct Offer {
    pub rules: Arc<Rules>,
    pub practice_only: bool,
    pub existing_players_only: bool,
    /// For practice, and for a session without a currency or in a game that lists none.
    pub limits: Limits,
    pub currencies: BTreeMap<Currency, Limits>,
    pub sizes: RoundSizes,
}

/// The limits on a new round, in minor units.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(crate) struct Limits {
    pub min_stake: u64,
    pub max_stake: u64,
    /// The most that a real round may cost, which is its stake times its mode's cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cost: Option<u64>,
}

impl Limits {
    fn new(rules: &Rules, game: &GameSettings, own: LimitSettings) -> Result<Self, String> {
        let (step, max_stake) = (rules.stake_step(), own.max_stake.or(game.max_stake));
        let least =
            own.min_stake.or(game.min_stake).unwrap_or(1).clamp(1, MAX_STAKE_MINOR_UNITS + 1);
        let limits = Self {
            min_stake: least.next_multiple_of(step),
            max_stake: max_stake.unwrap_or(u64::MAX).min(MAX_STAKE_MINOR_UNITS) / step * step,
            // Whoever sets only `max_stake` does not expect a feature buy to cost 100 times that.
            max_cost: own.max_cost.or(game.max_cost).or(max_stake),
        };
        if limits.min_stake > limits.max_stake.min(limits.max_cost.unwrap_or(u64::MAX)) {
            return Err(format!(
                "min_stake, max_stake and max_cost leave {} no stake; allow a multiple of {step} up to {}",
                rules.name(),
                thousands(MAX_STAKE_MINOR_UNITS)
            ));
        }
        Ok(limits)
    }
}

/// For each level, a round's mean size: the bytes of its reply or the cells searched, whichever is more.
///
/// Requests are limited by these, and never by the rounds that they would really play. A refusal would
/// otherwise tell the player that a long cascade is coming.
#[derive(Clone)]
pub(crate) struct RoundSizes(Vec<u64>);

impl RoundSizes {
    pub(super) fn measure(rules: &Rules) -> Self {
        Self(rules.levels().iter().map(|level| mean_size(rules, level)).collect())
    }

    /// The size on one level. If that is not known, the greatest.
    fn on(&self, level: Option<u8>) -> u64 {
        let own = level.and_then(|number| self.0.get(usize::from(number).checked_sub(1)?));
        own.or(self.0.iter().max()).copied().unwrap_or(1)
    }

    pub(super) fn most_rounds(&self, level: Option<u8>) -> u64 {
        (MOST_REQUEST_SIZE / self.on(level)).clamp(1, MOST_ROUNDS_A_REQUEST)
    }

    /// What these rounds count as against a visitor's rate.
    pub(super) fn rate_cost(&self, level: Option<u8>, rounds: u64) -> u32 {
        let size = (rounds * self.on(level)).min(MOST_REQUEST_SIZE);
        rounds.max(size / SIZE_OF_A_SMALL_ROUND) as u32
    }
}

fn mean_size(rules: &Rules, level: &Level) -> u64 {
    let (resolver, mut total, mut rounds) = (Seeds::named("serve").resolver(rules, level), 0, 0);
    for nonce in Nonce::FIRST.run_of(SAMPLED_ROUNDS).into_iter().flatten() {
        let played = PlayedRound::trial(rules, resolver.round(nonce));
        let round = &played.round;
        let searched = round.spins().enumerate().map(|(number, spin)| {
            (spin.steps.len() + 1) * rules.level_of_spin(level, number).grid().cell_count()
        });
        // A reply also holds the packed round in hex, which can be the larger part.
        let bytes = serde_json::to_vec(round).map_or(0, |json| json.len())
            + pack(rules, &played).map_or(0, |packed| 2 * packed.len());
        (total, rounds) = (total + bytes.max(searched.sum()) as u64, rounds + 1);
        if total > 2 * MOST_REQUEST_SIZE {
            break;
        }
    }
    total / rounds
}

impl Offer {
    /// Checks that a game can be served, which may take a simulation. The error says why it cannot.
    pub fn new(rules: Rules, game: &GameSettings, settings: &Settings) -> Result<Self, String> {
        let name = rules.name();
        let practice_only = rules.has_moves() && !settings.allow_skill;
        if practice_only && !settings.practice {
            return Err(format!(
                "{name} has moves, so its RTP has no proved upper bound; pass --practice, or --allow-skill"
            ));
        }
        let limits = Limits::new(&rules, game, LimitSettings::default())?;
        let mut currencies = BTreeMap::new();
        for (currency, &own) in &game.currencies {
            let own = Limits::new(&rules, game, own)
                .map_err(|cause| format!("in {currency}, {cause}"))?;
            currencies.insert(currency.clone(), own);
        }
        let sizes = RoundSizes::measure(&rules);
        if sizes.on(None) > MOST_REQUEST_SIZE {
            return Err(format!(
                "a round of {name} takes about {} bytes, which is too much to serve; \
                 lower `max_steps` or `max_spins`, or make its cascades end sooner",
                thousands(sizes.on(None))
            ));
        }
        let mut best_rtp = None;
        if !settings.allow_rtp_over_100 {
            tracing::info!(
                name,
                "simulating, to check that it returns under 100%; near 100% this takes a minute or more"
            );
            let edge = HouseEdge::measure(&rules);
            edge.require().map_err(|refusal| refusal.to_string())?;
            best_rtp = Some(edge.best_rtp);
        }
        tracing::info!(name, rules_hash = %rules.hash(), best_rtp, "on offer");
        let existing_players_only = game.existing_players_only;
        Ok(Self {
            rules: rules.into(),
            practice_only,
            existing_players_only,
            limits,
            currencies,
            sizes,
        })
    }

    /// The error says why such a session may not bet.
    pub fn limits_for(
        &self,
        practice: bool,
        currency: Option<&Currency>,
    ) -> Result<&Limits, &'static str> {
        match currency.filter(|_| !self.currencies.is_empty()) {
            _ if self.practice_only && !practice => Err(
                "this game has moves, and is for practice unless the server is started with --allow-skill",
            ),
            Some(currency) => self.currencies.get(currency).ok_or(
                "this game is not on offer in that currency; /v1/games lists its currencies",
            ),
            None => Ok(&self.limits),
        }
    }
}
