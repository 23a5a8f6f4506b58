//! The games on offer, each with the return that the simulator finds for it.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::game::rules::Rules;
use crate::math::estimate::{Estimate, percent};
use crate::math::kernel::Engine;
use crate::math::run::{Seeds, Watch};
use crate::math::study::{Game, Study};

pub(crate) struct Offer {
    pub rules: Arc<Rules>,
    /// The most that any choice of level or way of staking returns.
    pub best_rtp: f64,
    pub practice_only: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a player of {name} can get back about {} of stakes; retune it with `gemfall tune`, or pass --allow-rtp-over-100",
    percent(*best_rtp)
)]
pub(crate) struct OverpayingGame {
    name: String,
    best_rtp: f64,
}

impl Offer {
    /// Simulates the game, for longer the nearer it is to 100%.
    pub fn measure(rules: Rules) -> Self {
        let levels = 1..=rules.levels().len() as u8;
        let games = vec![Game::new(String::new(), rules.clone(), levels)];
        let mut study = Study {
            seeds: Seeds::named("serve").with_policy(crate::game::round::Policy::Lookahead),
            first_nonce: 0,
            games,
        };
        let is_tuned = !study.engines(Engine::fastest()).contains(Engine::REFERENCE.name());
        let (enough, most) = match (is_tuned, rules.has_moves()) {
            (true, false) => (1 << 20, 1 << 26),
            (false, true) => (1 << 10, 1 << 12),
            _ => (1 << 14, 1 << 18),
        };
        let mut rounds = 1 << 8;
        loop {
            study.play_to(
                &vec![rounds; rules.levels().len()],
                Engine::fastest(),
                &Watch::default(),
            );
            let game = &study.games[0];
            let by_level = game.levels().map(|(_, run)| Estimate::rtp(&run.tally));
            let best = by_level
                .clone()
                .map(|rtp| rtp.value)
                .chain(game.journey().map(|journey| journey.best_rtp))
                .fold(0.0, f64::max);
            let doubt = 4.0 * by_level.map(|rtp| rtp.standard_error).fold(0.0, f64::max);
            // A short run can show that a game pays too much, but misses the rare wins that could make it so.
            if best - doubt > 1.0 || (best + doubt < 1.0 && rounds >= enough) || rounds >= most {
                return Self { rules: Arc::new(rules), best_rtp: best, practice_only: false };
            }
            rounds *= 4;
        }
    }

    pub fn require_house_edge(&self) -> Result<(), OverpayingGame> {
        if self.best_rtp < 1.0 {
            Ok(())
        } else {
            Err(OverpayingGame { name: self.rules.name().into(), best_rtp: self.best_rtp })
        }
    }

    pub(super) fn to_json(&self) -> Value {
        json!({
            "name": self.rules.name(),
            "rules_hash": self.rules.hash(),
            "levels": self.rules.levels().len(),
            "stake_step": self.rules.stake_step(),
            "practice_only": self.practice_only,
        })
    }
}
