//! One level's counts as a tally file holds them.
//!
//! Reading holds every count to what its rounds allow, so that no later sum can overflow.

use std::cmp::Reverse;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use super::{ConvergencePoint, LevelRun};
use crate::game::rules::Rules;
use crate::input::limits::{MAX_NONCE, MAX_TALLY_ROUNDS};
use crate::math::declared::StoredRtp;
use crate::math::tally::{FeatureTally, Moments, Share, Tally};

/// A spin has at most 1,024 steps of 257 groups, and a round's free spins stop soon after 32,768 groups.
const MOST_GROUPS_A_ROUND: u64 = 500_000;
/// The pay of a round before the cap.
const MOST_UNCAPPED_PAY_A_ROUND: u128 = 1 << 64;

/// The entries that are not 0, each as its index, count and pay.
type Sparse = Vec<(usize, u64, u128)>;
/// The least pay of each bin of a histogram, and its count.
type Bins = Vec<(u64, u64)>;

#[derive(Serialize, Deserialize)]
pub(super) struct LevelForm {
    pub level: u8,
    rounds: u64,
    steps: u64,
    moves: u64,
    drills: u64,
    moments: Moments,
    best: Option<(u64, u64)>,
    ended_by_max_win: u64,
    ended_by_max_steps: u64,
    groups: Sparse,
    shapes: Sparse,
    depths: Sparse,
    cascades: Vec<(usize, u64)>,
    by_drills: Sparse,
    buckets: Sparse,
    pays: Bins,
    #[serde(rename = "trail")]
    convergence: Vec<ConvergencePoint>,
    // The rest are left out when they count nothing, as in every file of version 1.0.0.
    #[serde(default, skip_serializing_if = "is_default")]
    ended_by_max_spins: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    scatters: Sparse,
    #[serde(default, skip_serializing_if = "is_default")]
    scatter_pay: u128,
    #[serde(default, skip_serializing_if = "is_default")]
    multiplier_gems: Share,
    #[serde(default, skip_serializing_if = "is_default")]
    firings: Vec<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    feature: Option<FeatureForm>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    refined_rtp: Option<StoredRtp>,
}

#[derive(Serialize, Deserialize)]
struct FeatureForm {
    triggers: u64,
    spins: u64,
    hits: u64,
    retriggers: u64,
    steps: u64,
    pay: u128,
    pay_squared: u128,
    best: u64,
    buckets: Sparse,
    pays: Bins,
    lengths: Sparse,
    groups: Sparse,
    scatters: Sparse,
    multiplier_gems: Share,
    #[serde(default, skip_serializing_if = "is_default")]
    firings: Vec<u64>,
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn sparse(shares: &[Share]) -> Sparse {
    let seen = shares.iter().enumerate().filter(|(_, share)| share.count > 0);
    seen.map(|(index, share)| (index, share.count, share.pay)).collect()
}

fn bins(pays: &Histogram<u64>) -> Bins {
    let bins = pays.iter_recorded();
    bins.map(|bin| (pays.lowest_equivalent(bin.value_iterated_to()), bin.count_at_value()))
        .collect()
}

/// What some number of rounds allows.
struct Limits {
    rounds: u64,
    cap: u64,
}

impl Limits {
    fn allow(&self, share: Share) -> bool {
        u128::from(share.count) <= u128::from(self.rounds) * u128::from(MOST_GROUPS_A_ROUND)
            && share.pay <= u128::from(self.rounds) * MOST_UNCAPPED_PAY_A_ROUND
    }

    fn allow_count(&self, count: u64) -> bool {
        self.allow(Share { count, pay: 0 })
    }

    fn allow_moments(&self, pay: u128, squared: u128) -> bool {
        let most_pay = u128::from(self.rounds) * u128::from(self.cap);
        pay <= most_pay && squared <= most_pay * u128::from(self.cap)
    }

    /// Fills a table, and gives its total.
    fn fill(&self, shares: &mut [Share], sparse: Sparse) -> Option<Share> {
        for (index, count, pay) in sparse {
            *shares.get_mut(index)? = Share { count, pay };
        }
        let total = shares.iter().try_fold(Share::default(), |total, share| {
            let (count, pay) =
                (total.count.checked_add(share.count)?, total.pay.checked_add(share.pay)?);
            Some(Share { count, pay })
        });
        total.filter(|&total| self.allow(total))
    }

    fn fill_counts(&self, counts: &mut [u64], stored: &[u64]) -> Option<()> {
        require(
            stored.len() == counts.len() && stored.iter().all(|&count| self.allow_count(count)),
        )?;
        counts.copy_from_slice(stored);
        Some(())
    }

    fn fill_histogram(&self, pays: &mut Histogram<u64>, bins: Bins, count: u64) -> Option<()> {
        require(
            bins.iter().map(|&(_, count)| u128::from(count)).sum::<u128>() == u128::from(count),
        )?;
        let mut bins = bins.into_iter();
        bins.try_for_each(|(pay, count)| {
            pays.record_n((pay <= self.cap).then_some(pay)?, count).ok()
        })
    }
}

impl LevelForm {
    pub fn new(run: &LevelRun) -> Self {
        let tally = &run.tally;
        let cascades = tally.cascades.iter().copied().enumerate();
        Self {
            level: run.level,
            rounds: tally.rounds,
            steps: tally.steps,
            moves: tally.moves,
            drills: tally.drills,
            moments: tally.moments,
            best: tally.best.map(|(pay, Reverse(nonce))| (pay, nonce)),
            ended_by_max_win: tally.ended_by_max_win,
            ended_by_max_steps: tally.ended_by_max_steps,
            groups: sparse(&tally.groups),
            shapes: sparse(&tally.shapes),
            depths: sparse(&tally.depths),
            cascades: cascades.filter(|&(_, count)| count > 0).collect(),
            by_drills: sparse(&tally.by_drills),
            buckets: sparse(&tally.buckets),
            pays: bins(&tally.pays),
            convergence: run.convergence.clone(),
            ended_by_max_spins: tally.ended_by_max_spins,
            scatters: sparse(&tally.scatters),
            scatter_pay: tally.scatter_pay,
            multiplier_gems: tally.multiplier_gems,
            firings: tally.firings.clone(),
            feature: tally.feature.as_ref().map(FeatureForm::new),
            refined_rtp: run.refined_rtp.map(StoredRtp::new),
        }
    }

    /// `None` if the counts are not those of any rounds.
    pub fn read(self, rules: &Rules, first_nonce: u64) -> Option<LevelRun> {
        let (level, rounds) = (rules.level(self.level).ok()?, self.rounds);
        require(
            (1..=MAX_TALLY_ROUNDS).contains(&rounds) && first_nonce <= MAX_NONCE - (rounds - 1),
        )?;
        let limits = Limits { rounds, cap: rules.max_pay().0 };

        let Moments { pay, pay_squared, first, first_squared, first_times_pay } = self.moments;
        require(
            limits.allow_moments(pay, pay_squared)
                && first <= pay
                && first_squared.max(first_times_pay) <= pay_squared
                && 2 * first_times_pay <= pay_squared + first_squared,
        )?;
        let (best, best_nonce) = self.best?;
        require(best <= limits.cap && (first_nonce..first_nonce + rounds).contains(&best_nonce))?;
        let endings = [self.ended_by_max_win, self.ended_by_max_steps, self.ended_by_max_spins];
        require(endings.iter().all(|&count| count <= rounds))?;
        require(limits.allow_count(self.steps.max(self.drills).max(self.moves)))?;
        require(limits.allow(self.multiplier_gems))?;
        require(self.convergence.iter().all(|point| {
            (1..=rounds).contains(&point.rounds)
                && limits.allow_moments(point.pay, point.pay_squared)
        }))?;

        let mut tally = Tally {
            rounds,
            steps: self.steps,
            moves: self.moves,
            drills: self.drills,
            moments: self.moments,
            best: Some((best, Reverse(best_nonce))),
            ended_by_max_win: self.ended_by_max_win,
            ended_by_max_steps: self.ended_by_max_steps,
            ended_by_max_spins: self.ended_by_max_spins,
            scatter_pay: self.scatter_pay,
            multiplier_gems: self.multiplier_gems,
            ..Tally::new(rules, level)
        };
        let (all_rounds, all_groups) =
            (Share { count: rounds, pay }, limits.fill(&mut tally.groups, self.groups)?);
        require(limits.fill(&mut tally.depths, self.depths)? == all_groups)?;
        require(
            [Share::default(), all_groups].contains(&limits.fill(&mut tally.shapes, self.shapes)?),
        )?;
        require(limits.fill(&mut tally.by_drills, self.by_drills)? == all_rounds)?;
        require(limits.fill(&mut tally.buckets, self.buckets)? == all_rounds)?;
        require(limits.fill(&mut tally.scatters, self.scatters)?.pay >= self.scatter_pay)?;
        limits.fill_histogram(&mut tally.pays, self.pays, rounds)?;
        limits.fill_counts(&mut tally.firings, &self.firings)?;
        require(
            self.cascades.iter().map(|&(_, count)| u128::from(count)).sum::<u128>()
                == u128::from(rounds),
        )?;
        for (index, count) in self.cascades {
            *tally.cascades.get_mut(index)? += count;
        }
        match (self.feature, &mut tally.feature) {
            (Some(form), Some(feature)) => form.read_into(feature, &limits)?,
            (None, None) => {}
            (Some(_), None) | (None, Some(_)) => return None,
        }
        require(self.scatter_pay + tally.feature_pay() <= pay)?;

        let refined_rtp = match self.refined_rtp {
            Some(stored) => Some(stored.read()?),
            None => None,
        };
        Some(LevelRun {
            level: self.level,
            tally,
            convergence: self.convergence,
            refined_rtp,
            needs_features: false,
            exact: None,
        })
    }
}

impl FeatureForm {
    fn new(tally: &FeatureTally) -> Self {
        Self {
            triggers: tally.triggers,
            spins: tally.spins,
            hits: tally.hits,
            retriggers: tally.retriggers,
            steps: tally.steps,
            pay: tally.pay,
            pay_squared: tally.pay_squared,
            best: tally.best,
            buckets: sparse(&tally.buckets),
            pays: bins(&tally.pays),
            lengths: sparse(&tally.lengths),
            groups: sparse(&tally.groups),
            scatters: sparse(&tally.scatters),
            multiplier_gems: tally.multiplier_gems,
            firings: tally.firings.clone(),
        }
    }

    fn read_into(self, tally: &mut FeatureTally, limits: &Limits) -> Option<()> {
        require(
            self.triggers <= limits.rounds
                && self.best <= limits.cap
                && self.hits.max(self.retriggers) <= self.spins
                && limits.allow_count(self.steps)
                && limits.allow_moments(self.pay, self.pay_squared)
                && limits.allow(self.multiplier_gems),
        )?;
        let all_triggers = Share { count: self.triggers, pay: self.pay };
        require(limits.fill(&mut tally.buckets, self.buckets)? == all_triggers)?;
        require(limits.fill(&mut tally.lengths, self.lengths)? == all_triggers)?;
        let spins = tally.lengths.iter().zip(0..).map(|(share, spins)| share.count * spins);
        require(spins.sum::<u64>() == self.spins)?;
        limits.fill(&mut tally.groups, self.groups)?;
        limits.fill_counts(&mut tally.firings, &self.firings)?;
        limits.fill(&mut tally.scatters, self.scatters)?;
        limits.fill_histogram(&mut tally.pays, self.pays, self.triggers)?;
        (tally.triggers, tally.spins, tally.steps) = (self.triggers, self.spins, self.steps);
        (tally.hits, tally.retriggers) = (self.hits, self.retriggers);
        (tally.pay, tally.pay_squared, tally.best) = (self.pay, self.pay_squared, self.best);
        tally.multiplier_gems = self.multiplier_gems;
        Some(())
    }
}
