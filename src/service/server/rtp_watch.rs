//! Follows each game's real return since the server started, for the alarm in the metrics.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use crate::game::rules::{Rules, RulesHash};
use crate::game::session::PlayedRound;
use crate::service::returns::{Comparison, Declared, LEAST_ROUNDS_FOR_AN_ALARM, Totals};

#[derive(Default)]
pub(super) struct RtpWatch(Mutex<HashMap<RulesHash, Watched>>);

struct Watched {
    rules: Arc<Rules>,
    totals: Totals,
    /// By level. Each is filled when its simulation ends.
    declared: BTreeMap<u8, Arc<OnceLock<Option<Declared>>>>,
}

impl RtpWatch {
    pub fn add(&self, rules: &Arc<Rules>, played: &PlayedRound) {
        let Ok(mut games) = self.0.lock() else { return };
        let new = || Watched {
            rules: Arc::clone(rules),
            totals: Totals::default(),
            declared: BTreeMap::new(),
        };
        games.entry(rules.hash()).or_insert_with(new).totals.add(played);
    }

    /// Each game's actual RTP, and its comparison once there are enough rounds and a declared RTP.
    pub fn readings(&self) -> Vec<(RulesHash, f64, Option<Comparison>)> {
        let Ok(mut games) = self.0.lock() else { return Vec::new() };
        let read = |(&hash, Watched { rules, totals, declared }): (_, &mut Watched)| {
            let has_enough = totals.effective_rounds().round() >= LEAST_ROUNDS_FOR_AN_ALARM;
            let of_level = |level| {
                *declared
                    .entry(level)
                    .or_insert_with(|| measure_in_the_background(rules, level))
                    .get()?
            };
            (hash, totals.rtp(), has_enough.then(|| totals.compare(of_level)).flatten())
        };
        games.iter_mut().map(read).collect()
    }
}

/// It takes one core, and only when someone reads the metrics, so that it delays neither a start nor play.
fn measure_in_the_background(rules: &Arc<Rules>, level: u8) -> Arc<OnceLock<Option<Declared>>> {
    let (result, rules) = (Arc::new(OnceLock::new()), Arc::clone(rules));
    let filled = Arc::clone(&result);
    thread::spawn(move || {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().ok();
        let measure = || Declared::measure(&rules, rules.level(level).ok()?);
        filled.get_or_init(|| pool?.install(measure));
    });
    result
}
