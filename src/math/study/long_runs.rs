//! The figures of saved runs, so that every command quotes the one RTP of a game's long run.

use std::collections::HashMap;

use super::Study;
use crate::game::rules::{Level, Rules, RulesHash};
use crate::math::declared::DeclaredRtp;

/// By rules hash and level.
#[derive(Default)]
pub(crate) struct LongRuns(HashMap<(RulesHash, u8), DeclaredRtp>);

impl LongRuns {
    pub fn add(&mut self, study: &Study) {
        for figures in study.figures().results {
            let key = (figures.rules_hash, figures.level);
            self.0.insert(key, figures.declared.or_narrower(self.0.get(&key).copied()));
        }
    }

    pub fn of(&self, rules: &Rules, level: &Level) -> Option<DeclaredRtp> {
        self.0.get(&(rules.hash(), level.number())).copied()
    }
}
