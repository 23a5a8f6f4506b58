//! Gathers from the sound logs all that the statistical tests need.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;

use super::draw_counts::DrawCounts;
use super::pay_counts::PayCounts;
use super::series::Sound;
use super::turnover::Turnover;
use super::unplayed::{Unplayed, WINDOWS, unplayed_rounds};
use crate::game::rules::{Level, Rules, RulesHash};
use crate::input::currency::Currency;
use crate::proof::log::{LogError, LogReader, Trailer};
use crate::proof::receipt::Closer;

/// A game, and the number of one of its levels.
pub(super) type LevelKey = (RulesHash, u8);

/// By level, the rounds of a session that cost more than its cheapest round before them.
pub(super) type Raised = BTreeMap<LevelKey, PayCounts>;

/// What the logs show of one level. With moves, pays depend on the players, so only draws are counted.
pub(super) struct Observed {
    pub rules: Arc<Rules>,
    number: u8,
    pub turnovers: BTreeMap<Option<Currency>, Turnover>,
    pub pays: PayCounts,
    pub draws: DrawCounts,
    /// By who closed the session.
    pub unplayed: BTreeMap<Option<Closer>, Unplayed>,
}

#[derive(Default)]
pub(super) struct Observations {
    pub levels: BTreeMap<LevelKey, Observed>,
    /// For each session in which the player raised the stake: its log, and those rounds.
    pub raised: Vec<(String, Raised)>,
}

impl Observed {
    pub fn level(&self) -> &Level {
        level_of(&self.rules, self.number)
    }
}

fn level_of(rules: &Rules, number: u8) -> &Level {
    &rules.levels()[usize::from(number) - 1]
}

impl Observations {
    fn of_level(&mut self, rules: &Arc<Rules>, number: u8) -> &mut Observed {
        self.levels.entry((rules.hash(), number)).or_insert_with(|| Observed {
            rules: Arc::clone(rules),
            number,
            turnovers: BTreeMap::new(),
            pays: PayCounts::default(),
            draws: DrawCounts::new(rules, level_of(rules, number)),
            unplayed: BTreeMap::new(),
        })
    }

    /// Reads a log again after it has verified, so that no round of a failed or repeated one is counted.
    pub fn add(&mut self, (entry, log): Sound<'_>) -> Result<Trailer, LogError> {
        let mut reader = LogReader::new(File::open(&entry.path)?)?;
        let rules = Arc::clone(&reader.header().rules);
        let (mut last_level, mut least_cost, mut raised) = (None, u64::MAX, Raised::new());
        for played in &mut reader {
            let played = played?;
            let (round, level) = (&played.round, level_of(&rules, played.round.level));
            let observed = self.of_level(&rules, round.level);
            observed.draws.add(round);
            observed.draws.add_prize(&played, true);
            if level.moves().is_none() {
                observed.turnovers.entry(entry.currency.clone()).or_default().add(&played);
                observed.pays.add(level, round.pay);
                if played.cost > least_cost {
                    raised.entry((rules.hash(), round.level)).or_default().add(level, round.pay);
                }
            }
            (last_level, least_cost) = (Some(round.level), least_cost.min(played.cost));
        }
        if !raised.is_empty() {
            self.raised.push((entry.path.display().to_string(), raised));
        }
        // The rounds after a blind session depend on links that the player never gave.
        if let Some(last_level) = last_level.filter(|_| !log.blind) {
            let unplayed = unplayed_rounds(&rules, log, entry.report.rounds, last_level);
            for (ahead, next) in (1..).zip(unplayed) {
                let (round, observed) = (&next.round, self.of_level(&rules, next.round.level));
                observed.draws.add_prize(&next, false);
                let windows = observed.unplayed.entry(log.closed_by).or_default().iter_mut();
                for (counts, _) in windows.zip(WINDOWS).filter(|(_, (rounds, _))| ahead <= *rounds)
                {
                    counts.add(level_of(&rules, round.level), round.pay);
                }
            }
        }
        reader.finish()
    }
}
