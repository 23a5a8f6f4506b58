//! What a run of trees saw: its events, and how its boards went from place to place.

use std::collections::BTreeMap;

use super::place::Place;
use super::tree::ByTilt;
use crate::math::estimate::Estimate;

pub(super) struct Survey {
    pub rounds: u64,
    pub steps: u64,
    /// For each event, the sum of the rounds' totals, and of their squares.
    sums: Vec<[f64; 2]>,
    this_round: Vec<f64>,
    pub places: BTreeMap<Place, Traffic>,
}

/// The refills at one place, each counted by its odds, and what became of them.
#[derive(Default)]
pub(super) struct Traffic {
    pub refills: u64,
    pub odds: f64,
    pub onward: BTreeMap<Place, f64>,
    pub events: BTreeMap<usize, f64>,
    /// How much of the refills' promise each tilt made.
    pub credit: ByTilt,
}

impl Survey {
    pub fn new(events: usize) -> Self {
        let (sums, this_round) = (vec![[0.0; 2]; events], vec![0.0; events]);
        Self { rounds: 0, steps: 0, sums, this_round, places: BTreeMap::new() }
    }

    fn at(&mut self, place: Place) -> &mut Traffic {
        self.places.entry(place).or_default()
    }

    pub fn leave(&mut self, place: Place, odds: f64) {
        self.steps += 1;
        let traffic = self.at(place);
        (traffic.refills, traffic.odds) = (traffic.refills + 1, traffic.odds + odds);
    }

    pub fn arrive(&mut self, from: Place, to: Place, odds: f64) {
        *self.at(from).onward.entry(to).or_default() += odds;
    }

    pub fn score(&mut self, from: Place, event: usize, odds: f64, weight: f64) {
        self.this_round[event] += weight;
        *self.at(from).events.entry(event).or_default() += odds;
    }

    pub fn credit(&mut self, from: Place, promise: f64, shares: &ByTilt) {
        if promise > 0.0 {
            self.at(from)
                .credit
                .iter_mut()
                .zip(shares)
                .for_each(|(sum, share)| *sum += promise * share);
        }
    }

    /// Branches of one round are not independent, so the round is the sample.
    pub fn end_round(&mut self) {
        self.rounds += 1;
        for ([sum, squares], total) in self.sums.iter_mut().zip(&mut self.this_round) {
            (*sum, *squares, *total) = (*sum + *total, *squares + *total * *total, 0.0);
        }
    }

    pub fn add(&mut self, other: &Self) {
        (self.rounds, self.steps) = (self.rounds + other.rounds, self.steps + other.steps);
        let sums = self.sums.as_flattened_mut().iter_mut().zip(other.sums.as_flattened());
        sums.for_each(|(ours, theirs)| *ours += theirs);
        for (&place, theirs) in &other.places {
            let ours = self.at(place);
            (ours.refills, ours.odds) = (ours.refills + theirs.refills, ours.odds + theirs.odds);
            theirs
                .onward
                .iter()
                .for_each(|(&to, odds)| *ours.onward.entry(to).or_default() += odds);
            theirs
                .events
                .iter()
                .for_each(|(&event, odds)| *ours.events.entry(event).or_default() += odds);
            ours.credit.iter_mut().zip(theirs.credit).for_each(|(ours, theirs)| *ours += theirs);
        }
    }

    /// Each event's frequency in a round.
    pub fn estimates(&self) -> Vec<Estimate> {
        let rounds = self.rounds.max(1) as f64;
        let estimate = |&[sum, squares]: &[f64; 2]| Estimate {
            value: sum / rounds,
            standard_error: (squares - sum * sum / rounds).max(0.0).sqrt() / rounds,
        };
        self.sums.iter().map(estimate).collect()
    }
}
