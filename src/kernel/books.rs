//! The scalar half of the kernel: prices the groups that the vectors found, and fills the tally.

use std::mem;

use fearless_simd::prelude::*;

use super::plan::{Code, MAX_SIDE, Plan};
use super::queue::{BATCH_ROUNDS, Lanes, Which};
use crate::board::Gem;
use crate::fair::Nonce;
use crate::limits::MAX_GEM_KINDS;
use crate::round::{Ending, Resolver, Shape};
use crate::rules::{Matching, Pay};
use crate::tally::{Outcome, Tally};

/// The bits of a round's label. An event is a label with a group's size, gem and shape added.
pub(super) mod label {
    /// The round's place in its batch.
    pub const SLOT: u64 = super::BATCH_ROUNDS as u64 - 1;
    pub const SIZE_SHIFT: u32 = 16;
    pub const CODE_SHIFT: u32 = 23;
    pub const SHAPE_SHIFT: u32 = 27;
    /// The round may have discarded a word, so its draws no longer line up with the blocks.
    pub const OFF_BEAT: u64 = 1 << 31;
    pub const ONE_STEP: u64 = 1 << 32;
    pub const STEPS: u64 = 0xffff * ONE_STEP;
    pub const ONE_PAYING_STEP: u64 = 1 << 48;

    pub fn slot(label: u64) -> usize {
        (label & SLOT) as usize
    }
}

/// The groups found in one pass, with each round's in order.
#[derive(Default)]
pub(super) struct Events {
    events: Vec<u64>,
    len: usize,
}

impl Events {
    /// For one vector of boards, none of which has more groups than cells.
    #[inline(always)]
    pub fn make_room(&mut self) {
        const MOST: usize = 8 * (MAX_SIDE * MAX_SIDE + 1);
        if self.events.len() < self.len + MOST {
            self.events.resize(2 * (self.len + MOST), 0);
        }
    }

    #[inline(always)]
    pub fn push<S: Simd>(&mut self, chosen: Which<S>, events: Lanes<S>) {
        events.compress(chosen).store_slice(&mut self.events[self.len..self.len + Lanes::<S>::LEN]);
        self.len += chosen.to_bitmask().count_ones() as usize;
    }
}

/// One round's sums so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Account {
    pay: u64,
    first_pay: u64,
    drills: u32,
    steps: u16,
    paying_steps: u16,
}

pub(super) struct Books<'a> {
    resolver: &'a Resolver<'a>,
    plan: &'a Plan,
    tally: &'a mut Tally,
    accounts: &'a mut [Account; BATCH_ROUNDS],
    gem_of_code: [Gem; MAX_GEM_KINDS],
}

impl<'a> Books<'a> {
    pub fn new(
        resolver: &'a Resolver<'a>,
        plan: &'a Plan,
        tally: &'a mut Tally,
        accounts: &'a mut [Account; BATCH_ROUNDS],
    ) -> Self {
        let mut gem_of_code = [Gem::from_index(0); MAX_GEM_KINDS];
        resolver.level.gems().for_each(|(gem, _)| gem_of_code[Code::of(gem).0] = gem);
        Self { resolver, plan, tally, accounts, gem_of_code }
    }

    /// The vectors know nothing of pay and play on past the cap. Those steps are dropped here.
    #[inline(never)]
    pub fn enter(&mut self, events: &mut Events) {
        let (level, cap) = (self.resolver.level, self.resolver.rules.max_pay().0);
        for &event in &events.events[..mem::take(&mut events.len)] {
            let account = &mut self.accounts[label::slot(event)];
            let (step, depth) =
                ((event / label::ONE_STEP) as u16, (event / label::ONE_PAYING_STEP) as usize);
            if account.pay >= cap && step > account.steps {
                continue;
            }
            account.steps = step;
            let (size, code) = (
                (event >> label::SIZE_SHIFT & 0x7f) as usize,
                (event >> label::CODE_SHIFT & 0xf) as usize,
            );
            if Some(Code(code)) == self.plan.drill {
                account.drills += size as u32;
                continue;
            }
            let gem = self.gem_of_code[code];
            let pay = level.listed_pay(gem, size).0 * u64::from(level.multiplier(depth));
            let shape = (self.plan.matching != Matching::Groups)
                .then(|| Shape::ALL[(event >> label::SHAPE_SHIFT & 7) as usize]);
            self.tally.add_groups(gem, size, shape, depth, Pay(pay), 1);
            account.pay += pay;
            account.first_pay += if depth == 0 { pay } else { 0 };
            account.paying_steps = depth as u16 + 1;
        }
    }

    /// Closes a batch. `played` are the labels, in order, of the rounds whose opening boards may clear.
    #[inline(never)]
    pub fn close(&mut self, first_nonce: u64, rounds: usize, played: &[u64], unfinished: &[u64]) {
        let rules = self.resolver.rules;
        let cap = rules.max_pay().0;
        let mut handed_over: Vec<_> = unfinished
            .iter()
            .map(|&l| label::slot(l))
            .filter(|&s| self.accounts[s].pay < cap)
            .collect();
        handed_over.sort_unstable_by(|a, b| b.cmp(a));
        for &label in played {
            let slot = label::slot(label);
            let nonce = first_nonce + slot as u64;
            let account = mem::take(&mut self.accounts[slot]);
            if handed_over.pop_if(|next| *next == slot).is_some() {
                let round =
                    self.resolver.round(Nonce::new(nonce).expect("a batch holds valid nonces"));
                self.tally.add_rest_of_round(self.resolver.level, &round, account.steps.into());
                continue;
            }
            let steps = usize::from(account.steps);
            let ended = match (account.pay >= cap, steps == rules.max_steps()) {
                (true, _) => Ending::MaxWin,
                (_, true) => Ending::MaxSteps,
                _ => Ending::Settled,
            };
            self.tally.add_outcome(&Outcome {
                nonce,
                pay: account.pay.min(cap),
                first_pay: account.first_pay.min(cap),
                steps,
                paying_steps: account.paying_steps.into(),
                drills: account.drills,
                ended,
            });
        }
        if played.len() < rounds {
            let first_blank =
                played.iter().enumerate().take_while(|&(n, &l)| label::slot(l) == n).count();
            let blank = Outcome {
                nonce: first_nonce + first_blank as u64,
                pay: 0,
                first_pay: 0,
                steps: 0,
                paying_steps: 0,
                drills: 0,
                ended: Ending::Settled,
            };
            self.tally.add_outcomes(&blank, (rounds - played.len()) as u64);
        }
    }
}
