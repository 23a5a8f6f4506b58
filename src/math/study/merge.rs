//! Joins runs over adjoining nonces into exactly the result of one run.

use super::{ConvergencePoint, Study};
use crate::input::limits::MAX_TALLY_ROUNDS;

impl Study {
    /// Why `other` is not a run of the same rounds, apart from its nonces.
    pub fn mismatch(&self, other: &Self) -> Option<String> {
        let games = |study: &Self| {
            let games = study
                .games
                .iter()
                .map(|game| format!("{} (rules hash {})", game.rules.name(), game.rules.hash()));
            games.collect::<Vec<_>>().join(", ")
        };
        let levels = |study: &Self| study.levels().map(|(.., run)| run.level).collect::<Vec<_>>();
        if games(self) != games(other) {
            Some(format!("other rules: {}, against {}", games(other), games(self)))
        } else if self.seeds.server != other.seeds.server {
            Some("another server seed".into())
        } else if self.seeds.client != other.seeds.client {
            Some(format!(
                "another client seed: \"{}\", against \"{}\"",
                other.seeds.client, self.seeds.client
            ))
        } else if levels(self) != levels(other) {
            Some(format!("other levels: {:?}, against {:?}", levels(other), levels(self)))
        } else if self.policy() != other.policy() {
            Some(format!("another policy: {}, against {}", other.seeds.policy, self.seeds.policy))
        } else {
            None
        }
    }

    /// Adds a run that starts where this one ends. The error completes the sentence "it has ...".
    pub fn append(&mut self, next: &Self) -> Result<(), String> {
        if let Some(mismatch) = self.mismatch(next) {
            return Err(format!("{mismatch}; merge only shards of one run"));
        }
        for ((_, _, run), (_, _, more)) in self.levels().zip(next.levels()) {
            let (end, start, level) =
                (self.first_nonce + run.tally.rounds, next.first_nonce, run.level);
            if start < end {
                let last = end.min(start + more.tally.rounds) - 1;
                return Err(format!(
                    "an overlap: nonces {start} to {last} of level {level} are counted already; leave one shard out"
                ));
            }
            if start > end {
                return Err(format!(
                    "a gap before it: nonces {end} to {} of level {level} are missing; simulate them with --nonce {end} --rounds {}",
                    start - 1,
                    start - end
                ));
            }
            if run.tally.rounds + more.tally.rounds > MAX_TALLY_ROUNDS {
                return Err("more rounds than one tally can count; merge fewer shards".into());
            }
        }
        self.games.iter_mut().for_each(|game| game.precision = None);
        for (run, (_, _, more)) in
            self.games.iter_mut().flat_map(|game| &mut game.runs).zip(next.levels())
        {
            let base = run.latest_point();
            for ConvergencePoint { rounds, pay, pay_squared } in &more.convergence {
                run.add_point(ConvergencePoint {
                    rounds: base.rounds + rounds,
                    pay: base.pay + pay,
                    pay_squared: base.pay_squared + pay_squared,
                });
            }
            run.tally.merge(&more.tally);
            // Both describe the level and not its nonces, so the narrower one serves for all.
            run.refined_rtp =
                run.refined_rtp.map(|own| own.or_narrower(more.refined_rtp)).or(more.refined_rtp);
        }
        Ok(())
    }
}
