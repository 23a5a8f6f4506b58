//! Reaches a target by changing few stops of the reel strips.
//!
//! What a stop is worth depends on its neighbours, so each candidate change is played. The strips
//! keep their lengths, so the same seeds stop them in the same places, and only the rounds that show
//! the changed stop differ. Each pass takes the changes that close the most of the gap.

use serde::Serialize;

use super::error::TuneError;
use super::measurement::Measurement;
use super::probe::{Probe, Tuner};
use super::scope::Scope;
use super::target::{PerFigure, longest};
use crate::authoring::edit::{Section, StopPlace};
use crate::game::board::Gem;
use crate::game::rules::Rules;

const CANDIDATES_A_PASS: usize = 40;
/// The shortfall, in tolerances, that is not worth another stop.
const NEAR_ENOUGH: f64 = 0.5;
pub(super) const NEAR_WHEN_EXACT: f64 = 0.15;

/// A stop that has another gem than before. All numbers count from 1.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct ChangedStop {
    /// The feature whose strips these are, unless they are the level's.
    pub feature: Option<String>,
    pub level: Option<u8>,
    pub set: usize,
    pub refill: bool,
    pub reel: usize,
    pub stop: usize,
    pub from: String,
    pub to: String,
}

#[derive(Clone, Copy, PartialEq)]
struct Change {
    place: StopPlace,
    from: Gem,
    to: Gem,
}

type Filter<'a> = &'a dyn Fn(&Change) -> bool;

impl Change {
    /// Changes of one kind tend to have like effects, wherever on the reels they are.
    fn kind(self) -> (Section, Gem, Gem) {
        (self.place.section, self.from, self.to)
    }
}

pub(super) struct StripTuner<'a> {
    old: &'a Rules,
    scope: &'a Scope,
    rules: Rules,
    passes: usize,
    /// The changes that did best in the last pass.
    best: Vec<Change>,
}

impl<'a> StripTuner<'a> {
    pub fn new(old: &'a Rules, scope: &'a Scope) -> Self {
        Self { old, scope, rules: old.clone(), passes: 0, best: Vec::new() }
    }

    /// The game with this change, unless it would break the limits or the character of its strip: no
    /// gem joins or leaves a reel, no stack is touched, and no gem comes nearer to its like than any was.
    fn with(&self, change: Change) -> Option<Rules> {
        let Change { place, from, to } = change;
        let (level, strip) = (self.rules.section(place.section), self.rules.strip_at(place));
        let count = |wanted| strip.iter().filter(|&&gem| gem == wanted).count();
        let (old, length) = (self.old.strip_at(place), strip.len());
        let is_stacked = |strip: &[Gem], stop: usize| {
            [1, length - 1].iter().any(|step| strip[(stop + step) % length] == strip[stop])
        };
        let old_stops: Vec<_> = (0..length).filter(|&stop| old[stop] == to).collect();
        let gaps = old_stops
            .iter()
            .zip(old_stops.iter().cycle().skip(1))
            .map(|(stop, next)| (next + length - stop) % length);
        // A gap wider than the window is chance, unless the gem is a wild or a scatter.
        let narrowest = gaps.min().filter(|&gap| gap > 0);
        let spacing = match level.kind(to).role() {
            Some(_) => narrowest.unwrap_or(0).max(level.rows()),
            None => narrowest.map_or(2, |gap| gap.min(level.rows()).max(2)),
        };
        let crowds = (0..length).any(|stop| {
            strip[stop] == to
                && stop.abs_diff(place.stop).min(length - stop.abs_diff(place.stop)) < spacing
        });
        let keeps_stacks =
            !is_stacked(strip, place.stop) && !old_stops.iter().all(|&stop| is_stacked(old, stop));
        let fits = strip[place.stop] == from
            && count(from) > 1
            && count(to) > 0
            && keeps_stacks
            && !crowds;
        let rules = fits.then(|| self.rules.with_stop(place, to))?;
        self.scope.require_limits(&rules).ok().map(|()| rules)
    }

    /// Stops that could go back to their old gem, the kinds of change that did best, and a spread of others.
    fn candidates(&self) -> Vec<(Change, Rules)> {
        let mut all = Vec::new();
        for &section in &self.scope.sections {
            let free =
                || self.scope.gems.iter().filter(|(at, _)| *at == section).map(|&(_, gem)| gem);
            for (place, from) in
                self.rules.stops(section).filter(|(_, gem)| free().any(|it| it == *gem))
            {
                all.extend(free().filter(|&to| to != from).map(|to| Change { place, from, to }));
            }
        }
        // Fibonacci hashing shuffles the list the same way on every run, and anew in each pass.
        let mut shuffled: Vec<_> = all.iter().zip((self.passes * all.len()) as u64..).collect();
        shuffled.sort_by_key(|(_, index)| {
            index.wrapping_mul(*index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        });

        let undoes =
            |change: &Change| self.old.strip_at(change.place)[change.place.stop] == change.to;
        let did_well = |change: &Change| self.best.contains(change);
        let is_like = |change: &Change| self.best.iter().any(|best| best.kind() == change.kind());
        let mut chosen: Vec<(Change, Rules)> = Vec::new();
        // Each filter fills the list up to so many eighths.
        let picks: [(Filter<'_>, usize); 4] =
            [(&undoes, 1), (&did_well, 2), (&is_like, 5), (&|_| true, 8)];
        for (is_wanted, eighths) in picks {
            for &(&change, _) in shuffled.iter().filter(|(change, _)| is_wanted(change)) {
                if chosen.len() >= CANDIDATES_A_PASS * eighths / 8 {
                    break;
                }
                if chosen.iter().all(|(other, _)| *other != change) {
                    chosen.extend(self.with(change).map(|rules| (change, rules)));
                }
            }
        }
        chosen
    }

    /// Each candidate, with how much of each figure's shortfall it makes up.
    fn effects(
        &mut self,
        probe: &mut Probe<'_>,
        rounds: u64,
    ) -> Result<Vec<(Change, PerFigure)>, TuneError> {
        self.passes += 1;
        let (target, seed) = (probe.target, format!("stops-{}", self.passes));
        let before = target.shortfalls(probe.read(&self.rules, rounds, &seed)?.figures);
        let effect = |(change, rules)| {
            Ok((
                change,
                less(before, target.shortfalls(probe.read(&rules, rounds, &seed)?.figures)),
            ))
        };
        self.candidates().into_iter().map(effect).collect()
    }

    /// Makes the changes that close the most of `short`.
    fn take_best(
        &mut self,
        mut effects: Vec<(Change, PerFigure)>,
        mut short: PerFigure,
        near: f64,
    ) {
        let (gap, mut first_gain) = (length(short), None);
        loop {
            let left_by = |effect: PerFigure| length(less(short, effect));
            effects.sort_by(|a, b| left_by(b.1).total_cmp(&left_by(a.1)));
            if first_gain.is_none() {
                self.best = effects.iter().rev().take(4).map(|&(change, _)| change).collect();
            }
            let Some((change, effect)) = effects.pop() else { return };
            let (left, gain) = (less(short, effect), length(short) - left_by(effect));
            let is_taken = match first_gain {
                // The first pass only finds the kinds of change to look at, unless one is enough.
                None => gain > 0.4 * near && (self.passes > 1 || longest(&left) < near),
                // The next pass may find a stronger change. Effects add up only roughly, so it
                // also has the last part of the gap.
                Some(first) => gain > 0.7 * first && length(left) > gap / 3.0,
            };
            if !is_taken {
                return;
            }
            first_gain.get_or_insert(gain);
            if let Some(rules) = self.with(change) {
                (self.rules, short) = (rules, left);
            }
        }
    }
}

fn less(a: PerFigure, b: PerFigure) -> PerFigure {
    std::array::from_fn(|figure| a[figure] - b[figure])
}

fn length(shortfalls: PerFigure) -> f64 {
    shortfalls.into_iter().fold(0.0, f64::hypot)
}

impl Tuner for StripTuner<'_> {
    fn rules(&self) -> Rules {
        self.rules.clone()
    }

    fn correct(
        &mut self,
        probe: &mut Probe<'_>,
        measurement: &Measurement,
    ) -> Result<(), TuneError> {
        let (target, unchanged) = (probe.target, self.rules.hash());
        let short = target.shortfalls(measurement.figures);
        // A stop that only chased the measurement's own error would have to be undone.
        let near = if measurement.margin() == 0.0 { NEAR_WHEN_EXACT } else { NEAR_ENOUGH };
        if longest(&short) < near.max(2.0 * measurement.error / target.tolerance) {
            return Ok(());
        }
        let rounds = measurement
            .rounds_for(target.tolerance * (longest(&short) / 6.0).max(2.0 * near).max(0.5));
        for _ in 0..4 {
            let effects = self.effects(probe, rounds)?;
            self.take_best(effects, short, near);
            if self.rules.hash() != unchanged {
                break;
            }
        }
        Ok(())
    }
}

pub(super) fn changed_stops(scope: &Scope, old: &Rules, new: &Rules) -> Vec<ChangedStop> {
    let stops = scope.sections.iter().flat_map(|&section| old.stops(section));
    let changed = stops.filter_map(|(place, from)| {
        let (level, to) = (old.section(place.section), new.strip_at(place)[place.stop]);
        let is_feature = matches!(place.section, Section::Feature(_));
        (from != to).then(|| ChangedStop {
            feature: level.name().filter(|_| is_feature).map(String::from),
            level: (!is_feature).then(|| level.number()),
            set: place.set + 1,
            refill: place.strip >= level.columns(),
            reel: place.strip % level.columns() + 1,
            stop: place.stop + 1,
            from: level.kind(from).name().into(),
            to: level.kind(to).name().into(),
        })
    });
    changed.collect()
}
