//! Learns which boards lead to the prizes that are still uncertain. A poor guide costs time, never bias.
//!
//! Boards are sorted into a few hundred places. The rounds so far make a Markov chain over them, which
//! gives each place's promise: the worth of the events that follow it, on average. Finer places did
//! worse, since each was learnt from fewer boards.

use rustc_hash::FxHashMap;

use super::place::Place;
use super::survey::{Survey, Traffic};
use super::tree::{ByTilt, TILTS};

/// The refills of a board of weight 1 that promises nothing, and what a whole round's promise adds.
const BASE_REFILLS: f64 = 0.1;
const REFILLS_A_PROMISE: f64 = 2.0;
/// The share of the steps that is spread evenly over places, and of the refills over tilts.
const EXPLORING_SHARE: f64 = 0.1;
const EVEN_MIXTURE: ByTilt = [1.0 / TILTS.len() as f64; TILTS.len()];
const REFILLS_TO_FIT_A_MIXTURE: u64 = 300;
const STEPS_AHEAD: usize = 40;

pub(super) struct Guide {
    worths: Vec<f64>,
    advice: FxHashMap<Place, Advice>,
}

struct Advice {
    promise: f64,
    refills_a_weight: f64,
    least_refills: f64,
    mixture: ByTilt,
}

impl Guide {
    /// `worths` says how much each event matters.
    pub fn new(survey: &Survey, worths: Vec<f64>) -> Self {
        let promises = promises(survey, &worths);
        let promise_of = |place| promises.get(&place).copied().unwrap_or(0.0);
        let of_a_round = promise_of(Place::OPENING).max(f64::MIN_POSITIVE);
        let exploring = EXPLORING_SHARE * survey.steps as f64 / survey.places.len() as f64;
        let advice = survey.places.iter().map(|(&place, traffic)| {
            // A promise that is too low makes heavy branches, which cost far more than idle ones.
            let near = place.neighbours().map(|near| promise_of(near) / 2.0);
            let promise = near.into_iter().fold(promise_of(place), f64::max);
            let advice = Advice {
                promise,
                refills_a_weight: BASE_REFILLS + REFILLS_A_PROMISE * promise / of_a_round,
                least_refills: (exploring / traffic.refills as f64).min(1.0),
                mixture: mixture(traffic),
            };
            (place, advice)
        });
        Self { worths, advice: advice.collect() }
    }

    pub fn worth(&self, event: usize) -> f64 {
        self.worths[event]
    }

    pub fn promise(&self, place: Place) -> f64 {
        self.advice.get(&place).map_or(0.0, |advice| advice.promise)
    }

    /// How many times a board of this weight should be refilled, on average.
    pub fn refills(&self, place: Place, weight: f64) -> f64 {
        let refills =
            |advice: &Advice| (weight * advice.refills_a_weight).max(advice.least_refills);
        self.advice.get(&place).map_or(1.0, refills)
    }

    pub fn mixture(&self, place: Place) -> &ByTilt {
        self.advice.get(&place).map_or(&EVEN_MIXTURE, |advice| &advice.mixture)
    }
}

fn promises(survey: &Survey, worths: &[f64]) -> FxHashMap<Place, f64> {
    let mut promises = FxHashMap::<Place, f64>::default();
    for _ in 0..STEPS_AHEAD {
        for (&place, traffic) in &survey.places {
            let now = traffic.events.iter().map(|(&event, odds)| odds * worths[event]);
            let later =
                traffic.onward.iter().filter_map(|(to, odds)| Some(odds * promises.get(to)?));
            // The odds should add up to the refills. The greater keeps a few lucky ones from misleading.
            let promise = now.chain(later).sum::<f64>() / traffic.odds.max(traffic.refills as f64);
            promises.insert(place, promise);
        }
    }
    promises
}

fn mixture(traffic: &Traffic) -> ByTilt {
    let credit: f64 = traffic.credit.iter().sum();
    if !credit.is_normal() || traffic.refills < REFILLS_TO_FIT_A_MIXTURE {
        return EVEN_MIXTURE;
    }
    traffic
        .credit
        .map(|part| (1.0 - EXPLORING_SHARE) * part / credit + EXPLORING_SHARE * EVEN_MIXTURE[0])
}
