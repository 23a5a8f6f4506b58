//! Samples one gem's prizes in stages, each longer than the last and fitted to what is still uncertain.
//!
//! The kernel plays the tilted rounds and picks out the few that matter: those with a large enough
//! group of the gem, and those that reach a cap. Only they are resolved in full and weighed.

use std::array;
use std::ops::Range;
use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::Effort;
use super::tilts::{ByPart, PARTS, TILTED_STEPS, Tilts};
use crate::board::Gem;
use crate::fair::{Key, Nonce};
use crate::kernel::{Engine, Player, Scratch};
use crate::round::{Resolver, cascade};
use crate::rules::{Level, Rules};
use crate::simulate::{Seeds, Watch};
use crate::stats::estimate::Estimate;

/// Work is counted in rounds of the kernel, and not timed, so that a run can be repeated exactly.
const WORK_OF_A_RESOLVED_STEP: f64 = 35.0;
const WORK_OF_A_CHUNK: f64 = 100_000.0;
const WORK_OF_THE_FIRST_STAGE: f64 = 300_000.0;
/// An event that this much work has not seen once is taken to be out of reach.
const WORK_BEFORE_GIVING_UP: f64 = 5_000_000.0;
/// These stages only fit the mixture.
const PILOT_STAGES: usize = 2;

/// The worth of one event, summed over the rounds that looked for it.
#[derive(Clone, Copy)]
pub(super) struct Sums {
    pub rounds: u64,
    sum: f64,
    squares: f64,
    /// `sum` and `squares`, shared among the parts that made them.
    by_part: [ByPart; 2],
}

impl Sums {
    const EMPTY: Self = Self { rounds: 0, sum: 0.0, squares: 0.0, by_part: [[0.0; PARTS]; 2] };

    fn add(&mut self, other: &Self) {
        (self.rounds, self.sum, self.squares) =
            (self.rounds + other.rounds, self.sum + other.sum, self.squares + other.squares);
        self.by_part
            .as_flattened_mut()
            .iter_mut()
            .zip(other.by_part.as_flattened())
            .for_each(|(ours, theirs)| *ours += theirs);
    }

    pub fn estimate(&self) -> Estimate {
        let rounds = self.rounds.max(1) as f64;
        Estimate {
            value: self.sum / rounds,
            standard_error: (self.squares - self.sum * self.sum / rounds).max(0.0).sqrt() / rounds,
        }
    }

    /// The interval's relative half-width, if the event was seen.
    fn margin(&self) -> Option<f64> {
        (self.squares > 0.0).then(|| self.estimate().margin() / self.estimate().value)
    }
}

pub(super) struct Sampler<'a> {
    rules: &'a Rules,
    level: &'a Level,
    gem: Gem,
    key: Key,
    tilts: Tilts<'a>,
    /// Each part's share of a stage's work, and the work of one of its rounds.
    shares: ByPart,
    costs: ByPart,
    next_nonce: u64,
}

impl<'a> Sampler<'a> {
    pub fn new(rules: &'a Rules, level: &'a Level, seeds: &Seeds, gem: Gem) -> Self {
        let (key, tilts) = (seeds.resolver(rules, level).key, Tilts::new(rules, level, gem));
        let (shares, costs) = ([1.0 / PARTS as f64; PARTS], [4.0 * WORK_OF_A_RESOLVED_STEP; PARTS]);
        Self {
            rules,
            level,
            gem,
            key,
            tilts,
            shares,
            costs,
            next_nonce: u64::from(gem.number()) << 48,
        }
    }

    /// The sums for each of the gem's pays, then for the cap.
    pub fn run(mut self, effort: Effort, watch: &Watch) -> Vec<Sums> {
        let cells = self.level.kind(self.gem).pays().len();
        let mut totals = vec![Sums::EMPTY; cells + 1];
        let (mut work, mut done, mut first_open) = (WORK_OF_THE_FIRST_STAGE, 0.0, 0);
        for number in 0.. {
            let stage = self.stage(work, first_open, watch);
            if number >= PILOT_STAGES {
                totals
                    .iter_mut()
                    .zip(&stage)
                    .skip(first_open)
                    .for_each(|(total, sums)| total.add(sums));
                // Smaller groups are let go once they are certain enough, so that fewer rounds need resolving.
                let is_open = |total: &Sums| {
                    total
                        .margin()
                        .map_or(done < WORK_BEFORE_GIVING_UP, |margin| margin > effort.precision)
                };
                let Some(open) = totals.iter().skip(first_open).position(is_open) else { break };
                first_open = (first_open + open).min(cells - 1);
                work = (1.5 * work).min(effort.most_rounds as f64 - done).min(1e11);
            }
            done += work;
            if watch.is_stopped() || work < WORK_OF_THE_FIRST_STAGE {
                break;
            }
            self.refit(&if number < PILOT_STAGES { &stage } else { &totals }[first_open..]);
        }
        totals
    }

    /// Moves the work toward the parts behind the least certain events and their variance.
    fn refit(&mut self, events: &[Sums]) {
        const SPREAD_EVENLY: f64 = 0.15;
        let seen = events.iter().filter_map(|sums| Some((sums, sums.margin()?.powi(2))));
        let wanted: ByPart = array::from_fn(|part| {
            seen.clone()
                .map(|(sums, doubt)| {
                    doubt
                        * (sums.by_part[0][part] / sums.sum + sums.by_part[1][part] / sums.squares)
                })
                .sum()
        });
        let total: f64 = wanted.iter().sum();
        if total > 0.0 {
            self.shares = wanted
                .map(|share| (1.0 - SPREAD_EVENLY) * share / total + SPREAD_EVENLY / PARTS as f64);
        }
    }

    fn stage(&mut self, work: f64, first_open: usize, watch: &Watch) -> Vec<Sums> {
        let rounds: [u64; PARTS] =
            array::from_fn(|part| (work * self.shares[part] / self.costs[part]).ceil() as u64);
        let mixture = rounds.map(|count| count as f64 / rounds.iter().sum::<u64>() as f64);
        let (number, size) = (self.level.number(), self.level.min_group() + first_open);
        let filters: Vec<_> = self
            .tilts
            .games
            .iter()
            .map(|game| game.stopping_at(number, self.gem, size, TILTED_STEPS))
            .collect();
        let resolvers = filters.iter().map(|rules| Resolver {
            rules,
            level: &rules.levels()[usize::from(number) - 1],
            key: self.key.clone(),
            policy: crate::round::Policy::First,
        });
        let players: Vec<_> =
            resolvers.map(|resolver| Player::new(resolver, Engine::fastest())).collect();

        let mut chunks = Vec::new();
        for (part, count) in rounds.into_iter().enumerate() {
            let (length, end) =
                ((WORK_OF_A_CHUNK / self.costs[part]).ceil() as u64, self.next_nonce + count);
            chunks.extend(
                (self.next_nonce..end)
                    .step_by(length as usize)
                    .map(|start| (part, start..end.min(start + length))),
            );
            self.next_nonce = end;
        }
        let events = self.level.kind(self.gem).pays().len() + 1;
        let (mut stage, mut resolved_steps) = (vec![Sums::EMPTY; events], [0; PARTS]);
        // Floats are added in the chunks' order, so that threads do not change the result.
        for group in chunks.chunks(256).take_while(|_| !watch.is_stopped()) {
            let sample = |scratch: &mut Scratch, (part, nonces): &(usize, Range<u64>)| {
                let mut tally = players[*part].empty_tally();
                tally.stopped = Some(Vec::new());
                players[*part].play(nonces.clone(), scratch, &mut tally);
                watch.rounds_played.fetch_add(tally.rounds, Ordering::Relaxed);
                self.weigh(*part, tally.stopped.unwrap_or_default(), tally.rounds, &mixture)
            };
            let sampled: Vec<_> = group.par_iter().map_init(Scratch::default, sample).collect();
            for ((part, _), (sums, steps)) in group.iter().zip(sampled) {
                stage.iter_mut().zip(&sums).for_each(|(stage, sums)| stage.add(sums));
                resolved_steps[*part] += steps;
            }
        }

        let is_tuned = players[0].engine().name() != Engine::REFERENCE.name();
        let filtering = if is_tuned { 1.5 } else { self.level.grid().cell_count() as f64 * 3.0 };
        self.costs = array::from_fn(|part| {
            filtering
                + WORK_OF_A_RESOLVED_STEP * (resolved_steps[part] + 1) as f64 / rounds[part] as f64
        });
        stage
    }

    /// Resolves the picked rounds under the true pays and caps. Gives their sums, and their steps.
    fn weigh(
        &self,
        part: usize,
        picked: Vec<u64>,
        out_of: u64,
        mixture: &ByPart,
    ) -> (Vec<Sums>, usize) {
        let mut sums = vec![
            Sums { rounds: out_of, ..Sums::EMPTY };
            self.level.kind(self.gem).pays().len() + 1
        ];
        let (mut of_round, mut steps) = (vec![0.0; sums.len()], 0);
        for nonce in picked.into_iter().flat_map(Nonce::new) {
            let mut stream = self.key.stream(nonce);
            let deal = |column, row| {
                Some(Gem::from_index(stream.draw(self.tilts.weights(part, column, row), drop)))
            };
            let round = cascade::resolve(self.rules, self.level, nonce, deal)
                .expect("a keystream never runs out");
            self.tilts.weigh(&round, mixture, |event, worth, shares| {
                of_round[event] += worth;
                let [of_sum, of_squares] = &mut sums[event].by_part;
                for (part, share) in shares.iter().enumerate() {
                    of_sum[part] += worth * share;
                    of_squares[part] += worth * worth * share;
                }
            });
            for (sums, worth) in sums.iter_mut().zip(&mut of_round) {
                (sums.sum, sums.squares, *worth) =
                    (sums.sum + *worth, sums.squares + *worth * *worth, 0.0);
            }
            steps += round.steps.len() + 1;
        }
        (sums, steps)
    }
}
