//! Follows each game's real rounds since the server started, for the metrics.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::game::rules::{Rules, RulesHash};
use crate::input::currency::Currency;
use crate::service::alarm::{Alarm, Outcomes};
use crate::service::ledger::{Issued, Stored, now_unix_seconds};
use crate::service::returns::{Comparison, Designs, SECONDS_A_DAY, Totals};

type GameKey = (RulesHash, Option<Currency>);

#[derive(Default)]
pub(super) struct RtpWatch {
    games: Mutex<HashMap<GameKey, Watched>>,
    designs: Mutex<Designs>,
}

#[derive(Clone)]
struct Watched {
    rules: Arc<Rules>,
    totals: Totals,
    /// The alarm judges one day, as the report does.
    day: u64,
    outcomes: Outcomes,
}

impl RtpWatch {
    pub fn add(&self, stored: &Stored, Issued { played, played_at, .. }: &Issued) {
        let (rules, day) = (&stored.session.rules, played_at / SECONDS_A_DAY);
        let mut games = self.games.lock().unwrap_or_else(PoisonError::into_inner);
        let game =
            games.entry((rules.hash(), stored.currency.clone())).or_insert_with(|| Watched {
                rules: Arc::clone(rules),
                totals: Totals::default(),
                day,
                outcomes: Outcomes::default(),
            });
        if day > game.day {
            (game.day, game.outcomes) = (day, Outcomes::default());
        }
        game.totals.add(played);
        game.outcomes.add(played);
    }

    /// Each game's actual RTP, how that compares, and today's alarm. It waits for any simulation that
    /// it needs, which runs on one core so as not to delay play.
    pub fn readings(&self) -> Vec<(GameKey, f64, Option<Comparison>, Option<Alarm>)> {
        let games = self.games.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let today = now_unix_seconds() / SECONDS_A_DAY;
        let lines = games.values().filter(|game| game.day >= today).count();
        let read = || {
            let mut designs = self.designs.lock().unwrap_or_else(PoisonError::into_inner);
            let read_game = |(key, Watched { rules, totals, day, outcomes })| {
                let alarm = (day >= today).then(|| outcomes.alarm(&rules, &mut designs, lines));
                (key, totals.rtp(), totals.compare(&rules, &mut designs), alarm.flatten())
            };
            games.into_iter().map(read_game).collect()
        };
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        one_core.map(|pool| pool.install(read)).unwrap_or_default()
    }
}
