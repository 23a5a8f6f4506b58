//! The scalar half of the kernel: prices what the vectors found, and counts it in a tally.
//!
//! The vectors play on past the cap. What a spin finds after the step that reached it is dropped here.

use std::hint::select_unpredictable;
use std::{iter, mem};

use fearless_simd::dispatch;

use super::counters::GroupCounters;
use super::events::{Event, EventList, Events};
use super::factors::draw_factors;
use super::keystream::BatchKey;
use super::plan::Plan;
use super::planes::bits;
use super::queue::BATCH_SPINS;
use crate::input::limits::MAX_GROUP_PAY_HUNDREDTHS;
use crate::math::tally::WinCounts;

/// One spin's sums so far. A free spin starts with what its round hands on.
#[derive(Clone, Copy, Default)]
pub(super) struct Account {
    /// Before the cap.
    pub pay: u64,
    /// What the round's earlier spins paid.
    pub earlier_pay: u32,
    pub first_pay: u32,
    pub drills: u32,
    /// The running sum of the multiplier gems' factors.
    pub factor_sum: u32,
    /// Its groups, changes and landings. These two saturate, far above the limits that they are held to.
    pub records: u16,
    pub spins_won: u16,
    pub steps: u16,
    pub paying_steps: u16,
}

impl Account {
    /// What the spin may still win.
    #[inline(always)]
    pub fn room(&self, cap: u64) -> u64 {
        cap.saturating_sub(self.pay + u64::from(self.earlier_pay))
    }

    /// Counts a group, and gives the paying steps before it. `None` if an earlier step reached the cap.
    #[inline(always)]
    fn begin_group(&mut self, plan: &Plan, event: Event) -> Option<usize> {
        if self.room(plan.cap) == 0 && self.ended_before(event) {
            return None;
        }
        self.paying_steps += u16::from(event.step() > self.steps);
        self.steps = event.step();
        self.records = self.records.saturating_add(1);
        Some(usize::from(self.paying_steps) - 1)
    }

    /// For a spin that has reached the cap. If this were inlined, the compiler would make this
    /// comparison first, and the CPU cannot predict it.
    #[cold]
    #[inline(never)]
    fn ended_before(&self, event: Event) -> bool {
        event.step() > self.steps
    }

    #[inline(always)]
    fn add_pay(&mut self, plan: &Plan, depth: usize, pay: u64) {
        self.pay += pay;
        let so_far = self.pay.min(plan.cap) as u32;
        self.first_pay = select_unpredictable(depth == 0, so_far, self.first_pay);
    }
}

type BySlot = [Account; BATCH_SPINS];

/// The accounts of a batch, by slot. Whoever closes a spin resets its account and its cells' wins.
pub(super) struct Accounts {
    pub by_slot: Box<BySlot>,
    /// For each cell, how many groups it has been in, up to the last of the cell multipliers.
    pub cell_wins: Vec<[u16; 64]>,
    /// The groups that are not in the tally yet.
    pub groups: Box<GroupCounters>,
    opened: Box<Opened>,
    /// The spins whose multiplier gems count, each with the sum of its factors.
    multiplied: Vec<(Event, u32)>,
}

/// The slots in which anything was found. Most paid spins are not among them.
struct Opened {
    slots: [u16; BATCH_SPINS + 1],
    count: usize,
}

impl Opened {
    /// The account of an event's spin, which is listed if this is its first event.
    #[inline(always)]
    fn open<'a>(&mut self, by_slot: &'a mut BySlot, event: Event) -> &'a mut Account {
        let account = &mut by_slot[event.slot()];
        self.slots[self.count] = event.slot() as u16;
        self.count += usize::from(account.records == 0);
        account
    }
}

impl Default for Accounts {
    fn default() -> Self {
        let accounts = vec![Account::default(); BATCH_SPINS].into_boxed_slice();
        Self {
            by_slot: accounts.try_into().unwrap_or_else(|_| unreachable!("the length is right")),
            cell_wins: vec![[0; 64]; BATCH_SPINS],
            groups: Box::default(),
            opened: Box::new(Opened { slots: [0; BATCH_SPINS + 1], count: 0 }),
            multiplied: Vec::new(),
        }
    }
}

impl Accounts {
    #[inline(always)]
    pub fn open(&mut self, event: Event) -> &mut Account {
        self.opened.open(&mut self.by_slot, event)
    }

    /// Shows each opened account to `close` with its slot, resets it, and says how many there were.
    #[inline(always)]
    pub fn close_opened(&mut self, plan: &Plan, mut close: impl FnMut(usize, &Account)) -> usize {
        let (count, by_slot) = (mem::take(&mut self.opened.count), &mut *self.by_slot);
        let slots = self.opened.slots[..count].iter().map(|&slot| usize::from(slot) % BATCH_SPINS);
        if plan.has_cell_multipliers() {
            slots.clone().for_each(|slot| self.cell_wins[slot] = [0; 64]);
        }
        for slot in slots {
            close(slot, &by_slot[slot]);
            by_slot[slot] = Account::default();
        }
        count
    }

    /// Drops the account at `slot`, and fills the gap with the batch's `last`.
    pub fn move_last(&mut self, plan: &Plan, last: usize, slot: usize) {
        self.by_slot[slot] = self.by_slot[last];
        self.by_slot[last] = Account::default();
        if plan.has_cell_multipliers() {
            self.cell_wins[slot] = self.cell_wins[last];
            self.cell_wins[last] = [0; 64];
        }
    }

    /// For a caller that closes every slot itself.
    pub fn forget_opened(&mut self) {
        self.opened.count = 0;
    }
}

pub(super) struct Scorer<'a> {
    pub plan: &'a Plan,
    pub accounts: &'a mut Accounts,
    pub counts: WinCounts<'a>,
}

impl Scorer<'_> {
    /// Prices the events of one pass.
    pub fn score_step(&mut self, events: &mut Events) {
        let Self { plan, accounts, counts } = self;
        let Accounts { by_slot, opened, groups: counters, cell_wins, .. } = &mut **accounts;
        let (groups, scatters) = (events.groups.take(), events.clearing_scatters.take());
        score_drills(plan, by_slot, opened, events.drills.take());
        if plan.prices_by_cells {
            let factors = events.group_factors.drain(..).chain(iter::repeat(0));
            let priced = groups
                .clone()
                .zip(factors)
                .map(|((event, &cells), factor)| (event, (cells, factor)));
            score_groups(plan, by_slot, opened, priced, |event, (cells, factor), depth| {
                let factor = if factor == 0 { plan.ways(cells) } else { factor };
                let factor = factor.saturating_mul(plan.cell_factor(cell_wins, event, cells));
                let pay = plan.group_pay(event, depth, factor);
                let shape = plan.has_shapes.then_some(event.shape());
                counts.add_groups(
                    plan.codes.base(event.code()),
                    event.size(),
                    shape,
                    depth,
                    pay,
                    1,
                );
                pay
            });
        } else {
            let (counters, plan) = (&mut **counters, *plan);
            score_groups(plan, by_slot, opened, groups.clone(), move |event, _, depth| {
                counters.add(plan, event, depth, counts)
            });
        }
        if !plan.listed_spins.is_empty() {
            for (event, _) in groups.clone() {
                let account = &mut by_slot[event.slot()];
                if event.step() <= account.steps {
                    account.spins_won = account
                        .spins_won
                        .saturating_add(plan.listed_spins[event.code().0][event.size()]);
                }
            }
        }
        for (event, &cells) in scatters.clone() {
            self.score_clearing_scatter(event, cells);
        }

        // Only now, since all groups of a step are priced by the wins before it.
        if self.plan.has_cell_multipliers() {
            let most = (self.plan.cell_values.len() - 1) as u16;
            for (event, &cells) in groups.chain(scatters) {
                let wins = &mut self.accounts.cell_wins[event.slot()];
                bits(cells).for_each(|cell| wins[cell] = most.min(wins[cell] + 1));
            }
        }
        self.score_effects(&mut events.effects);
    }

    /// Counts what effects did. A settle effect's step has no other event.
    pub fn score_effects(&mut self, events: &mut EventList) {
        for (event, &fired) in events.take() {
            let account = self.accounts.open(event);
            if event.step() <= account.steps || account.room(self.plan.cap) > 0 {
                account.steps = account.steps.max(event.step());
                account.records = account.records.saturating_add(event.size() as u16);
                self.counts.add_firings(fired as u32);
            }
        }
    }

    fn score_clearing_scatter(&mut self, event: Event, cells: u64) {
        let factor = self.plan.cell_factor(&self.accounts.cell_wins, event, cells);
        let account = self.accounts.open(event);
        let room = account.room(self.plan.cap);
        if let Some(depth) = account.begin_group(self.plan, event) {
            let pay = self.plan.multiplied_pay(event, depth, factor);
            account.add_pay(self.plan, depth, pay);
            let spins = self.plan.scatter_awards[event.size()].spins;
            account.spins_won = account.spins_won.saturating_add(spins);
            self.counts.add_scatter(event.size(), pay, room);
        }
    }

    /// Applies the multiplier gems on the batch's last boards, and then their scatters.
    pub fn score_ends(&mut self, key: &BatchKey<'_>, ends: &mut EventList) {
        let Self { plan, accounts, counts } = self;
        let ends = ends.take().map(|(end, _)| end);
        if let Some(factors) = &plan.factors {
            let Accounts { by_slot, multiplied, .. } = &mut **accounts;
            let is_multiplied = |end: &Event| {
                let account = &by_slot[end.slot()];
                end.multiplier_gems() > 0 && account.pay > 0 && account.room(plan.cap) > 0
            };
            multiplied.extend(ends.clone().filter(is_multiplied).map(|end| (end, 0)));
            dispatch!(plan.vectors, simd => draw_factors(simd, factors, key, multiplied));
            for (end, sum) in multiplied.drain(..) {
                let account = &mut by_slot[end.slot()];
                account.factor_sum += sum;
                let added = account.pay * u64::from(account.factor_sum - 1);
                account.pay += added;
                counts.add_multiplied(added);
            }
        }
        for end in ends.filter(|end| end.size() >= plan.least_scatters_at_end) {
            let (account, win) = (accounts.open(end), plan.scatter_awards[end.size()]);
            let room = account.room(plan.cap);
            if room > 0 && win.is_a_win() {
                account.pay += u64::from(win.pay);
                account.spins_won = account.spins_won.saturating_add(win.spins);
                counts.add_scatter(end.size(), win.pay.into(), room);
            }
        }
    }
}

/// The scorer's parts come as separate arguments, so that the compiler knows that they do not overlap.
#[inline(never)]
fn score_drills<'a>(
    plan: &Plan,
    by_slot: &mut BySlot,
    opened: &mut Opened,
    drills: impl Iterator<Item = (Event, &'a u64)>,
) {
    for (event, _) in drills {
        let account = opened.open(by_slot, event);
        if account.room(plan.cap) > 0 {
            account.steps = event.step();
            account.drills += event.size() as u32;
            account.records = account.records.saturating_add(1);
        }
    }
}

/// `count_group` takes a group's event, cells and depth, and gives its pay.
#[inline(never)]
fn score_groups<Cells>(
    plan: &Plan,
    by_slot: &mut BySlot,
    opened: &mut Opened,
    groups: impl Iterator<Item = (Event, Cells)>,
    mut count_group: impl FnMut(Event, Cells, usize) -> u64,
) {
    for (event, cells) in groups {
        let account = opened.open(by_slot, event);
        if let Some(depth) = account.begin_group(plan, event) {
            account.add_pay(plan, depth, count_group(event, cells, depth));
        }
    }
}

impl Plan {
    /// What a group pays after `depth` paying steps, if its cells multiply that by `factor`.
    #[inline(always)]
    pub fn group_pay(&self, event: Event, depth: usize, factor: u64) -> u64 {
        self.multiplied_pay(
            event,
            depth,
            factor.saturating_mul(self.shape_factors[event.shape()].into()),
        )
    }

    #[inline(always)]
    fn multiplied_pay(&self, event: Event, depth: usize, factor: u64) -> u64 {
        let listed = u64::from(self.listed_pays[event.code().0][event.size()]);
        let multiplier = u64::from(self.multipliers[depth.min(self.multipliers.len() - 1)]);
        (listed * multiplier).saturating_mul(factor).min(MAX_GROUP_PAY_HUNDREDTHS)
    }

    /// The product of a group's cells in each of its columns, on a level that pays by ways.
    #[inline(always)]
    pub fn ways(&self, cells: u64) -> u64 {
        /// The cells in a column, or 1 if there are none.
        const FACTORS: [u8; 256] = {
            let (mut factors, mut column) = ([1; 256], 1);
            while column < 256 {
                factors[column] = column.count_ones() as u8;
                column += 1;
            }
            factors
        };
        if !self.pays_by_ways {
            return 1;
        }
        cells.to_le_bytes().iter().map(|&column| u64::from(FACTORS[usize::from(column)])).product()
    }

    /// The sum of the cells' multipliers, or 1 if that is 0.
    #[inline(always)]
    fn cell_factor(&self, cell_wins: &[[u16; 64]], event: Event, cells: u64) -> u64 {
        if !self.has_cell_multipliers() {
            return 1;
        }
        let wins = &cell_wins[event.slot()];
        bits(cells)
            .map(|cell| u64::from(self.cell_values[usize::from(wins[cell])]))
            .sum::<u64>()
            .max(1)
    }
}
