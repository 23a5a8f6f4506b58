//! The scalar half of the kernel: prices the groups that the vectors found, and fills the tally.
//!
//! Ordinary groups and rounds only bump a counter here, and reach the tally in bulk at the end.

use std::hint::select_unpredictable;
use std::mem;

use super::events::{Events, label};
use super::plan::{Code, Plan};
use super::queue::BATCH_ROUNDS;
use crate::game::board::{Gem, Shape};
use crate::game::fair::Nonce;
use crate::game::round::{Ending, Resolver};
use crate::game::rules::{Matching, Pay};
use crate::math::tally::{AlreadyCounted, Outcome, Tally};

/// How many values an event's size, gem and shape can have together.
const GROUP_KEYS: usize = 1 << (label::SHAPE_SHIFT + 3 - label::SIZE_SHIFT);
/// The same for size and gem alone.
const PRICE_KEYS: usize = 1 << (label::SHAPE_SHIFT - label::SIZE_SHIFT);
const ORDINARY_DEPTHS: usize = 16;
const ORDINARY_PAYS: usize = 4096;

/// One round's sums so far.
#[derive(Clone, Copy, Default)]
struct Account {
    pay: u64,
    first_pay: u32,
    drills: u32,
    steps: u16,
    paying_steps: u16,
}

/// Counters that are all 0 between runs, so that a thread allocates them once.
pub(super) struct Counts {
    accounts: Vec<Account>,
    /// Groups by depth, then by key.
    groups: Vec<u64>,
    /// Rounds by pay.
    pays: Vec<u64>,
}

impl Counts {
    pub fn new() -> Self {
        Self {
            accounts: vec![Account::default(); BATCH_ROUNDS],
            groups: vec![0; ORDINARY_DEPTHS * GROUP_KEYS],
            pays: vec![0; ORDINARY_PAYS],
        }
    }
}

pub(super) struct Books<'a> {
    resolver: &'a Resolver<'a>,
    plan: &'a Plan,
    tally: &'a mut Tally,
    counts: &'a mut Counts,
    listed_pays: [u32; PRICE_KEYS],
    /// A round that pays less than this is neither capped nor the first with the best pay so far.
    ordinary_below: u64,
}

fn key(gem: Gem, size: usize, shape: Shape) -> usize {
    ((shape as usize) << label::SHAPE_SHIFT | Code::of(gem).0 << label::CODE_SHIFT)
        >> label::SIZE_SHIFT
        | size
}

impl<'a> Books<'a> {
    pub fn new(
        resolver: &'a Resolver<'a>,
        plan: &'a Plan,
        tally: &'a mut Tally,
        counts: &'a mut Counts,
    ) -> Self {
        let mut listed_pays = [0; PRICE_KEYS];
        for (gem, _) in resolver.level.paying_gems() {
            for size in 0..tally.sizes {
                listed_pays[key(gem, size, Shape::Line)] =
                    resolver.level.listed_pay(gem, size).0 as u32;
            }
        }
        Self { resolver, plan, tally, counts, listed_pays, ordinary_below: 0 }
    }

    /// The vectors know nothing of pay and play on past the cap. Those steps are dropped here.
    #[inline(never)]
    pub fn enter(&mut self, events: &mut Events) {
        let (multipliers, cap) =
            (self.resolver.level.multipliers(), self.resolver.rules.max_pay().0);
        let factors: [u32; 8] = std::array::from_fn(|index| {
            Shape::ALL.get(index).map_or(1, |&shape| self.resolver.level.shape_factor(shape))
        });
        let drill = self.plan.drill.map_or(usize::MAX, |code| code.0);
        let accounts = &mut self.counts.accounts[..BATCH_ROUNDS];
        let groups = &mut self.counts.groups[..ORDINARY_DEPTHS * GROUP_KEYS];
        for &event in events.take() {
            let account = &mut accounts[label::slot(event)];
            let (step, depth) =
                ((event / label::ONE_STEP) as u16, (event / label::ONE_PAYING_STEP) as usize);
            if account.pay >= cap && step > account.steps {
                continue;
            }
            let key = (event >> label::SIZE_SHIFT) as usize % GROUP_KEYS;
            let (size, code) = (key % 128, key / 128 % 16);
            let multiplier = multipliers[depth.min(multipliers.len() - 1)];
            let pay = u64::from(self.listed_pays[key % PRICE_KEYS])
                * u64::from(multiplier * factors[key / PRICE_KEYS]);
            account.pay += pay;
            account.first_pay =
                select_unpredictable(depth == 0, account.pay.min(cap) as u32, account.first_pay);
            account.drills += size as u32 * u32::from(code == drill);
            (account.steps, account.paying_steps) = (step, depth as u16 + u16::from(code != drill));
            if let Some(count) = groups.get_mut(depth * GROUP_KEYS + key) {
                *count += 1;
            } else if code != drill {
                let shape =
                    (self.plan.matching != Matching::Groups).then(|| Shape::ALL[key / PRICE_KEYS]);
                self.tally.add_groups(Code(code).gem(), size, shape, depth, Pay(pay), 1);
            }
        }
    }

    /// Closes a batch. `played` are the labels, in order, of the rounds whose opening boards may
    /// clear, and `unfinished` those of the rounds that outgrew the tape.
    #[inline(never)]
    pub fn close(&mut self, first_nonce: u64, rounds: usize, played: &[u64], unfinished: &[u64]) {
        let max_steps = self.plan.max_steps;
        let mut unfinished: Vec<_> = unfinished.iter().map(|&label| label::slot(label)).collect();
        unfinished.sort_unstable_by(|a, b| b.cmp(a));
        let (mut steps, mut drills, mut first, mut first_squared, mut first_times_pay) =
            (0, 0, 0, 0, 0);
        for &label in played {
            let slot = label::slot(label);
            let account = mem::take(&mut self.counts.accounts[slot]);
            let is_unfinished = unfinished.pop_if(|next| *next == slot).is_some();
            if account.pay >= self.ordinary_below
                || usize::from(account.steps) == max_steps
                || is_unfinished
            {
                self.close_singly(first_nonce + slot as u64, account, is_unfinished);
                continue;
            }
            let first_pay = u64::from(account.first_pay);
            self.counts.pays[account.pay as usize] += 1;
            self.tally.add_course(account.paying_steps.into(), account.drills, account.pay);
            steps += u64::from(account.steps);
            drills += u64::from(account.drills);
            first += first_pay;
            first_squared += first_pay * first_pay;
            first_times_pay += first_pay * account.pay;
        }
        self.tally.steps += steps;
        self.tally.drills += drills;
        self.tally.moments.first += u128::from(first);
        self.tally.moments.first_squared += u128::from(first_squared);
        self.tally.moments.first_times_pay += u128::from(first_times_pay);

        // The first of the rounds in which nothing cleared may be the best so far.
        if let Some(other_blanks) = (rounds - played.len()).checked_sub(1) {
            let first_blank = played
                .iter()
                .zip(0..)
                .take_while(|&(&label, slot)| label::slot(label) == slot)
                .count();
            self.close_singly(first_nonce + first_blank as u64, Account::default(), false);
            self.counts.pays[0] += other_blanks as u64;
            self.tally.cascades[0] += other_blanks as u64;
            self.tally.by_drills[0].count += other_blanks as u64;
        }
    }

    #[cold]
    fn close_singly(&mut self, nonce: u64, account: Account, is_unfinished: bool) {
        let (cap, steps) = (self.resolver.rules.max_pay().0, usize::from(account.steps));
        if is_unfinished && account.pay < cap {
            let round = self.resolver.round(Nonce::new(nonce).expect("a batch holds valid nonces"));
            let counted = AlreadyCounted { spins: 0, steps };
            return self.tally.add_rest_of_round(
                self.resolver.rules,
                self.resolver.level,
                &round,
                counted,
            );
        }
        self.ordinary_below =
            self.ordinary_below.max((account.pay + 1).min(cap).min(ORDINARY_PAYS as u64));
        self.tally.add_outcome(&Outcome {
            nonce,
            pay: account.pay.min(cap),
            first_pay: account.first_pay.into(),
            steps,
            paying_steps: account.paying_steps.into(),
            drills: account.drills,
            ended: match (account.pay >= cap, steps == self.plan.max_steps) {
                (true, _) => Ending::MaxWin,
                (_, true) => Ending::MaxSteps,
                _ => Ending::Settled,
            },
        });
    }

    /// Moves the counters into the tally.
    pub fn finish(self) {
        let level = self.resolver.level;
        for (pay, count) in self.counts.pays.iter_mut().enumerate().filter(|(_, count)| **count > 0)
        {
            self.tally.add_pays(pay as u64, mem::take(count));
        }
        let has_shapes = self.plan.matching != Matching::Groups;
        for (depth, counts) in self.counts.groups.chunks_exact_mut(GROUP_KEYS).enumerate() {
            for (gem, kind) in level.gems() {
                for &shape in if has_shapes { &Shape::ALL[..] } else { &[Shape::Line] } {
                    for size in 1..self.tally.sizes {
                        let count = &mut counts[key(gem, size, shape)];
                        if *count == 0 {
                            continue;
                        }
                        let count = mem::take(count);
                        if kind.role().is_none() {
                            let pay = Pay(level.listed_pay(gem, size).0
                                * u64::from(level.multiplier(depth) * level.shape_factor(shape)));
                            self.tally.add_groups(
                                gem,
                                size,
                                has_shapes.then_some(shape),
                                depth,
                                pay,
                                count,
                            );
                        }
                    }
                }
            }
        }
    }
}
