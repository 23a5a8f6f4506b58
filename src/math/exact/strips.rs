//! The odds of a level with strips, from playing every combination of stops through the kernel.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use super::feature::{Caps, SpinDistribution, whole_rounds};
use super::results::{ExpectedGroups, OutOfReach, Prize, SpinOdds, StripOdds};
use crate::game::rules::{Factors, GemSource, Kept, Level, Pay, Reels, Role, Rules};
use crate::math::kernel::{Engine, Scratch, StopCounts, StopEnumerator, StopOutcome};
use crate::math::run::RunControl;

/// A few CPU-hours.
const MOST_STOPS: u64 = 100_000_000_000;
/// A thread takes this many at a time, which keeps a stop prompt even where cascades are long.
const CHUNK_STOPS: u64 = 1 << 16;
/// A bound on a multiplier gem's factors times the largest, which keeps a spin's prizes few enough to list.
const MOST_FACTOR_SPREAD: usize = 30_000;

/// The work of finding a level's exact odds from its stops.
pub(crate) struct Enumeration<'a> {
    paid: SpinStops<'a>,
    /// If the level has a feature, its stops or why they do not give its odds.
    free: Option<Result<SpinStops<'a>, String>>,
}

/// The stops of a level or of a feature.
struct SpinStops<'a> {
    rules: &'a Rules,
    level: &'a Level,
    reels: &'a Reels,
    enumerator: StopEnumerator,
    /// The combinations of each reel set, or 0 for one that is never drawn.
    by_set: Vec<u64>,
}

/// What one kind of spin can win.
struct Enumerated {
    odds: SpinOdds,
    distribution: SpinDistribution,
    first_drop_rtp: f64,
    first_drop_hits: f64,
}

impl<'a> Enumeration<'a> {
    /// It plays nothing yet, so a refusal comes at once.
    pub fn new(rules: &'a Rules, level: &'a Level) -> Result<Self, OutOfReach> {
        let paid = SpinStops::new(rules, level, MOST_STOPS)
            .map_err(|cause| OutOfReach::new(level, cause))?;
        let free = rules.feature_of(level).map(|feature| {
            if Kept::ALL.into_iter().any(|kept| keeps_something(feature, kept)) {
                return Err("it keeps multipliers or a meter from one free spin to the next".into());
            }
            SpinStops::new(rules, feature, MOST_STOPS - paid.count())
        });
        Ok(Self { paid, free })
    }

    /// The spins that `run` plays.
    pub fn count(&self) -> u64 {
        self.paid.count() + self.free.iter().flatten().map(SpinStops::count).sum::<u64>()
    }

    pub fn may_give_whole_rounds(&self) -> bool {
        !matches!(self.free, Some(Err(_)))
    }

    /// Plays every stop on the current rayon pool. `None` if `control` stopped it.
    pub fn run(&self, control: &RunControl) -> Option<StripOdds> {
        let SpinStops { rules, level, .. } = self.paid;
        let cost = level.cost().0 as f64;
        let paid = self.paid.enumerate(cost, control)?;
        let mut odds = StripOdds {
            name: rules.name().into(),
            rules_hash: rules.hash(),
            level: level.number(),
            hit_probability: paid.first_drop_hits,
            rtp: paid.first_drop_rtp,
            whole_rtp: None,
            whole_sd: None,
            whole_hit_rate: None,
            paid_spin: paid.odds,
            free_spin: None,
            notes: Vec::new(),
        };
        let SpinOdds { rtp, sd, hit_rate, trigger_probability, .. } = odds.paid_spin;
        let whole = match self.free.as_ref().filter(|_| trigger_probability > 0.0) {
            None => Ok((rtp, Some(sd), hit_rate)),
            Some(Err(cause)) => Err(cause.as_str()),
            Some(Ok(stops)) => {
                let free = stops.enumerate(cost, control)?;
                odds.free_spin = Some(free.odds);
                let caps = Caps { max_pay: rules.max_pay().0, max_spins: rules.max_spins() };
                let whole = whole_rounds(&paid.distribution, &free.distribution, caps, cost);
                whole.map(|whole| (whole.rtp, whole.sd, whole.hit_rate))
            }
        };
        match whole {
            Ok((rtp, sd, hit_rate)) => {
                (odds.whole_rtp, odds.whole_sd, odds.whole_hit_rate) =
                    (Some(rtp), sd, Some(hit_rate));
                if sd.is_none() {
                    odds.notes.push(
                        "there is no deviation of whole rounds: a cap may change its last digit"
                            .into(),
                    );
                }
            }
            Err(cause) => odds.notes.push(format!(
                "the feature has no exact odds: {cause}; `gemfall simulate` estimates whole rounds"
            )),
        }
        Some(odds)
    }
}

/// Whether a feature keeps `kept`, and has some to keep.
fn keeps_something(feature: &Level, kept: Kept) -> bool {
    feature.keeps(kept)
        && match kept {
            Kept::Multipliers => feature.multipliers().len() > 1,
            Kept::CellMultipliers => !feature.cell_multipliers().is_empty(),
            Kept::MultiplierGems => drawn_factors(feature).is_some(),
            Kept::Meter => feature.effects().iter().any(|effect| effect.meter > 0),
        }
}

fn drawn_factors(level: &Level) -> Option<&Factors> {
    level.multiplier_gem().filter(|&(gem, _)| level.can_appear(gem)).map(|(_, factors)| factors)
}

impl<'a> SpinStops<'a> {
    fn new(rules: &'a Rules, level: &'a Level, most_stops: u64) -> Result<Self, String> {
        let reels = match level.source() {
            GemSource::Reels(reels) => reels,
            GemSource::Weights(_) => {
                return Err("it has weights, so no stops fix its cascade".into());
            }
        };
        let by_set = reels.sets.iter().zip(reels.weights.each()).map(|(set, &weight)| {
            let lengths = set.all_strips().map(|strip| strip.length() as u64);
            lengths.fold(u64::from(weight > 0), u64::saturating_mul)
        });
        let by_set: Vec<_> = by_set.collect();
        if by_set.iter().copied().fold(0, u64::saturating_add) > most_stops {
            return Err("its strips have over 10^11 combinations of stops".into());
        }
        if let Some(Factors { factors, .. }) = drawn_factors(level)
            && factors.iter().any(|&factor| factor as usize * factors.len() > MOST_FACTOR_SPREAD)
        {
            return Err("its multiplier gems can make too many different prizes".into());
        }
        let enumerator = StopEnumerator::new(rules, level, Engine::fastest())
            .map_err(|rule| format!("it has {rule}"))?;
        Ok(Self { rules, level, reels, enumerator, by_set })
    }

    fn count(&self) -> u64 {
        self.by_set.iter().sum()
    }

    fn count_set(&self, set: usize, control: &RunControl) -> Option<StopCounts> {
        let (next, stops) = (AtomicU64::new(0), self.by_set[set]);
        let by_thread = rayon::broadcast(|_| {
            let (mut scratch, mut counts) =
                (Scratch::default(), StopCounts::new(self.rules, self.level));
            loop {
                let first = next.fetch_add(CHUNK_STOPS, Ordering::Relaxed);
                if first >= stops || control.is_stopped() {
                    return counts;
                }
                let end = stops.min(first + CHUNK_STOPS);
                self.enumerator.count(set, first..end, &mut scratch, &mut counts);
                control.rounds_played.fetch_add(end - first, Ordering::Relaxed);
            }
        });
        let mut all = StopCounts::new(self.rules, self.level);
        by_thread.iter().for_each(|counts| all.merge(counts));
        (!control.is_stopped()).then_some(all)
    }

    /// `cost` is in hundredths of the stake.
    fn enumerate(&self, cost: f64, control: &RunControl) -> Option<Enumerated> {
        let (mut outcomes, mut groups) = (BTreeMap::new(), BTreeMap::new());
        let (mut first_drop_rtp, mut first_drop_hits, mut most_groups) = (0.0, 0.0, 0);
        for (set, &weight) in
            self.reels.weights.each().iter().enumerate().filter(|(_, weight)| **weight > 0)
        {
            let counts = self.count_set(set, control)?;
            let each =
                f64::from(weight) / f64::from(self.reels.weights.total()) / self.by_set[set] as f64;
            for (&outcome, &count) in &counts.outcomes {
                let (sum, chance) = outcomes.entry(outcome).or_insert((0, 0.0));
                (*sum, *chance) = (*sum + count, *chance + each * count as f64);
            }
            let scatters = self.level.gem_with(Role::Scatter).into_iter().flat_map(|gem| {
                counts
                    .tally
                    .scatters
                    .iter()
                    .enumerate()
                    .map(move |(count, &share)| (gem, count, share))
            });
            for (gem, size, share) in counts.tally.seen_groups().chain(scatters) {
                let group = groups.entry((gem, size)).or_insert(ExpectedGroups {
                    gem,
                    size,
                    expected: 0.0,
                    rtp: 0.0,
                });
                group.expected += each * share.count as f64;
                group.rtp += each * share.pay as f64 / cost;
            }
            first_drop_rtp += each * counts.first_pay as f64 / cost;
            first_drop_hits += each * counts.first_hits as f64;
            most_groups = most_groups.max(counts.most_groups.into());
        }

        let (mut chances, mut prizes) = (BTreeMap::new(), BTreeMap::new());
        let (cap, factors) = (self.rules.max_pay().0, drawn_factors(self.level));
        let mut factor_sums = FactorSums::new(factors);
        for (outcome, (count, chance)) in outcomes {
            let StopOutcome { step_pay, multiplier_gems, scatter_pay, spins_won } = outcome;
            for (&factor, share) in factor_sums.of(multiplier_gems.into()) {
                let pay = cap.min(u64::from(step_pay) * factor.max(1) + u64::from(scatter_pay));
                let spins_won = if pay < cap { usize::from(spins_won) } else { 0 };
                *chances.entry((pay, spins_won)).or_insert(0.0) += chance * share;
                let prize = Prize {
                    pay: Pay(pay),
                    probability: 0.0,
                    count: factors.is_none().then_some(0),
                };
                let prize = prizes.entry(pay).or_insert(prize);
                prize.probability += chance * share;
                prize.count = prize.count.map(|sum| sum + count);
            }
        }
        let distribution = SpinDistribution { chances, most_groups };
        let mean = |of: &dyn Fn(f64, usize) -> f64| {
            let terms = distribution.chances.iter();
            terms.fold(0.0, |sum, (&(pay, spins), chance)| {
                sum + chance * of(pay as f64 / cost, spins)
            })
        };
        let rtp = mean(&|pay, _| pay);
        let (groups, scatters) =
            groups.into_values().partition(|group| self.level.kind(group.gem).is_paying());
        let odds = SpinOdds {
            stops: self.count(),
            rtp,
            sd: mean(&|pay, _| (pay - rtp).powi(2)).sqrt(),
            hit_rate: mean(&|pay, _| f64::from(pay > 0.0)),
            trigger_probability: mean(&|_, spins| f64::from(spins > 0)),
            max_pay: Pay(prizes.keys().copied().next_back().unwrap_or(0)),
            prizes: prizes.into_values().collect(),
            groups,
            scatters,
        };
        Some(Enumerated { odds, distribution, first_drop_rtp, first_drop_hits })
    }
}

/// The chance of each sum of the multiplier gems' factors, by the number of gems.
struct FactorSums<'a> {
    factors: Option<&'a Factors>,
    by_gems: Vec<BTreeMap<u64, f64>>,
}

impl<'a> FactorSums<'a> {
    fn new(factors: Option<&'a Factors>) -> Self {
        Self { factors, by_gems: vec![BTreeMap::from([(0, 1.0)])] }
    }

    fn of(&mut self, gems: usize) -> &BTreeMap<u64, f64> {
        while let Some(Factors { weights, factors }) =
            self.factors.filter(|_| self.by_gems.len() <= gems)
        {
            let mut next = BTreeMap::new();
            for (&factor, &weight) in
                factors.iter().zip(weights.each()).filter(|(_, weight)| **weight > 0)
            {
                for (sum, chance) in &self.by_gems[self.by_gems.len() - 1] {
                    let share = f64::from(weight) / f64::from(weights.total());
                    *next.entry(sum + u64::from(factor)).or_insert(0.0) += chance * share;
                }
            }
            self.by_gems.push(next);
        }
        &self.by_gems[gems]
    }
}
