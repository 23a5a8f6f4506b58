//! Whole rounds from batches of spins: the paid spins first, then the free spins that they won.

use std::ops::Range;

use super::counters::PayCounters;
use super::events::Event;
use super::keystream::{BatchKey, NONCE_WINDOW};
use super::plan::Plan;
use super::queue::BATCH_SPINS;
use super::scorer::{Account, Accounts, Scorer};
use super::wave::Waves;
use crate::game::fair::Nonce;
use crate::game::outcome::Ending;
use crate::game::round::Resolver;
use crate::input::limits::MAX_ROUND_RECORDS;
use crate::math::tally::{AlreadyCounted, FeatureOutcome, Outcome, RoundSums, Tally};

/// One thread's working memory. It is as new after each run.
#[derive(Default)]
pub(super) struct Buffers {
    pub waves: Waves,
    pub accounts: Accounts,
    pays: PayCounters,
    /// The rounds that have won free spins, and have not begun them.
    triggered: Vec<FeatureRound>,
    /// Those that are playing them, by slot.
    playing: Vec<FeatureRound>,
}

/// A round whose paid spin has won free spins.
#[derive(Clone, Copy)]
struct FeatureRound {
    /// Its pay is that of all spins so far.
    outcome: Outcome,
    feature: FeatureOutcome,
    spins_left: u32,
    records: u32,
}

/// Plays a level's rounds into a tally.
pub(super) struct Rounds<'a> {
    pub resolver: &'a Resolver<'a>,
    pub paid: &'a Plan,
    pub free: Option<&'a Plan>,
    pub buffers: &'a mut Buffers,
    pub tally: &'a mut Tally,
}

impl Rounds<'_> {
    pub fn play(mut self, mut nonces: Range<u64>) {
        if !nonces.is_empty() {
            // Rounds in which nothing happens are added in bulk, and the first may be the best.
            self.tally.offer_as_best(0, nonces.start);
        }
        while !nonces.is_empty() {
            let first = nonces.start;
            let window = first - first % NONCE_WINDOW;
            nonces.start = nonces.end.min((first + 1).next_multiple_of(BATCH_SPINS as u64));
            self.play_paid_spins(window, first..nonces.start);

            let is_last_batch = nonces.is_empty() || nonces.start.is_multiple_of(NONCE_WINDOW);
            let enough = if is_last_batch { 1 } else { BATCH_SPINS };
            while let Some(free) = self.free.filter(|_| self.buffers.triggered.len() >= enough) {
                self.buffers.accounts.groups.move_into(self.paid, self.tally.paid_spin_counts());
                self.play_features(free, window);
                self.buffers.accounts.groups.move_into(free, self.tally.free_spin_counts());
            }
        }
        self.buffers.accounts.groups.move_into(self.paid, self.tally.paid_spin_counts());
        self.buffers.pays.move_into(self.tally);
    }

    fn play_paid_spins(&mut self, window: u64, nonces: Range<u64>) {
        let Self { resolver, paid: plan, tally, .. } = self;
        let Buffers { waves, accounts, pays, triggered, .. } = &mut *self.buffers;
        let key = BatchKey { key: &resolver.key, window, spin: 0 };
        waves.start((nonces.start - window) as u32..(nonces.end - window) as u32);
        let mut scorer = Scorer { plan, accounts, counts: tally.paid_spin_counts() };
        waves.play(plan, key, &mut scorer);
        scorer.score_ends(&key, &mut waves.events.ends);

        let unfinished = unfinished_slots(plan, waves, accounts);
        let mut closer =
            PaidSpinCloser { resolver, plan, first_nonce: nonces.start, unfinished, triggered };
        let opened = closer.close_batch(accounts, pays, tally);
        tally.add_blank_rounds(nonces.end - nonces.start - opened as u64);
    }

    /// Plays all the free spins of up to a batch of triggered rounds.
    fn play_features(&mut self, plan: &Plan, window: u64) {
        let Self { resolver, tally, .. } = self;
        let Buffers { waves, accounts, triggered, playing, pays } = &mut *self.buffers;
        playing.extend(triggered.drain(triggered.len().saturating_sub(BATCH_SPINS)..));
        let (max_spins, mut spin) = (resolver.rules.max_spins(), 0);
        let mut unfinished = Vec::new();
        loop {
            // Backward, so that the round which takes a finished one's slot has been seen already.
            for slot in (0..playing.len()).rev() {
                let (round, account) = (&mut playing[slot], &mut accounts.by_slot[slot]);
                if unfinished.pop_if(|last| *last == slot).is_some() {
                    finish_by_reference(resolver, round.outcome.nonce, spin, account, tally);
                } else {
                    if spin > 0 {
                        round.add_free_spin(plan, account);
                    }
                    if round.goes_on(plan, max_spins) {
                        if plan.has_cell_multipliers()
                            && !plan.keeps_cell_multipliers
                            && account.steps > 0
                        {
                            accounts.cell_wins[slot] = [0; 64];
                        }
                        *account = round.next_account(plan, account);
                        continue;
                    }
                    pays.add(round.outcome.pay, tally);
                    tally.add_all_but_pay(&round.outcome);
                    tally.add_feature(&round.feature);
                }
                playing.swap_remove(slot);
                accounts.move_last(plan, playing.len(), slot);
                waves.effects.move_meter(playing.len(), slot);
            }
            if playing.is_empty() {
                return;
            }

            spin += 1;
            let key = BatchKey { key: &resolver.key, window, spin };
            waves.start(playing.iter().map(|round| (round.outcome.nonce - window) as u32));
            let mut scorer = Scorer { plan, accounts, counts: tally.free_spin_counts() };
            waves.play(plan, key, &mut scorer);
            scorer.score_ends(&key, &mut waves.events.ends);
            accounts.forget_opened();
            unfinished = unfinished_slots(plan, waves, accounts);
        }
    }
}

/// Adds the paid spins of a batch to a tally, but sets aside those that won free spins.
struct PaidSpinCloser<'a> {
    resolver: &'a Resolver<'a>,
    plan: &'a Plan,
    first_nonce: u64,
    unfinished: Vec<usize>,
    triggered: &'a mut Vec<FeatureRound>,
}

impl PaidSpinCloser<'_> {
    /// Says in how many spins anything was found.
    #[inline(never)]
    fn close_batch(
        &mut self,
        accounts: &mut Accounts,
        pays: &mut PayCounters,
        tally: &mut Tally,
    ) -> usize {
        let (plan, mut sums) = (self.plan, RoundSums::default());
        // A pay below the best so far is below the cap too.
        let best = tally.best.filter(|_| self.unfinished.is_empty()).map_or(0, |(pay, _)| pay);
        let (ordinary_below, max_steps) = (best.min(RoundSums::PAY_LIMIT), plan.max_steps);
        let opened = accounts.close_opened(plan, |slot, account| {
            if account.pay < ordinary_below
                && account.spins_won == 0
                && usize::from(account.steps) < max_steps
            {
                let outcome = Outcome { pay: account.pay, ..paid_outcome(plan, 0, account) };
                pays.add(outcome.pay, tally);
                tally.add_ordinary(&outcome, &mut sums);
            } else {
                self.close_singly(slot, account, pays, tally);
            }
        });
        tally.add_sums(sums);
        opened
    }

    #[cold]
    #[inline(never)]
    fn close_singly(
        &mut self,
        slot: usize,
        account: &Account,
        pays: &mut PayCounters,
        tally: &mut Tally,
    ) {
        let outcome = paid_outcome(self.plan, self.first_nonce + slot as u64, account);
        if self.unfinished.binary_search(&slot).is_ok() {
            finish_by_reference(self.resolver, outcome.nonce, 0, account, tally);
        } else if account.spins_won > 0 && outcome.ended != Ending::MaxWin {
            let (spins_left, records) = (account.spins_won.into(), account.records.into());
            let feature = FeatureOutcome::default();
            self.triggered.push(FeatureRound { outcome, feature, spins_left, records });
        } else {
            pays.add(outcome.pay, tally);
            tally.add_all_but_pay(&outcome);
        }
    }
}

/// In order, the slots of the spins that outgrew the tape before they were over.
fn unfinished_slots(plan: &Plan, waves: &Waves, accounts: &Accounts) -> Vec<usize> {
    let is_needed = |&event: &Event| {
        let account = &accounts.by_slot[event.slot()];
        // Gems still land after the step that reaches the cap.
        account.room(plan.cap) > 0
            || (!plan.effects.on_land.is_empty() && event.step() == account.steps)
    };
    let labels = waves.unfinished().iter().map(|&label| Event(label));
    let mut slots: Vec<_> = labels.filter(is_needed).map(Event::slot).collect();
    slots.sort();
    slots
}

#[cold]
fn finish_by_reference(
    resolver: &Resolver<'_>,
    nonce: u64,
    spin: usize,
    account: &Account,
    tally: &mut Tally,
) {
    let round = resolver.round(Nonce::new(nonce).expect("a batch holds valid nonces"));
    let counted = AlreadyCounted { spins: spin, steps: account.steps.into() };
    tally.add_rest_of_round(resolver.rules, resolver.level, &round, counted);
}

#[inline(always)]
fn paid_outcome(plan: &Plan, nonce: u64, account: &Account) -> Outcome {
    let steps = usize::from(account.steps);
    Outcome {
        nonce,
        pay: account.pay.min(plan.cap),
        first_pay: account.first_pay.into(),
        steps,
        paying_steps: account.paying_steps.into(),
        drills: account.drills,
        ended: if account.pay >= plan.cap {
            Ending::MaxWin
        } else if steps == plan.max_steps {
            Ending::MaxSteps
        } else {
            Ending::Settled
        },
    }
}

impl FeatureRound {
    #[inline(always)]
    fn add_free_spin(&mut self, plan: &Plan, account: &Account) {
        let pay = account.pay.min(plan.cap - self.outcome.pay);
        self.outcome.pay += pay;
        let spins_won = if self.outcome.pay < plan.cap { account.spins_won.into() } else { 0 };
        self.feature.add_spin(pay, account.steps.into(), spins_won);
        self.spins_left = self.spins_left - 1 + spins_won;
        self.records += u32::from(account.records);
    }

    /// Whether it has another free spin. If a cap is why it has not, that becomes its ending.
    #[inline(always)]
    fn goes_on(&mut self, plan: &Plan, max_spins: usize) -> bool {
        if self.outcome.pay == plan.cap {
            self.outcome.ended = Ending::MaxWin;
        } else if self.spins_left > 0 {
            if (self.feature.spins as usize) < max_spins
                && (self.records as usize) < MAX_ROUND_RECORDS
            {
                return true;
            }
            self.outcome.ended = Ending::MaxSpins;
        }
        false
    }

    /// The next free spin's account, with what the feature keeps from the last.
    #[inline(always)]
    fn next_account(&self, plan: &Plan, last: &Account) -> Account {
        // Steps beyond the list of multipliers change nothing, and could overflow the count.
        let paying_steps = last.paying_steps.min(plan.multipliers.len() as u16);
        Account {
            earlier_pay: self.outcome.pay as u32,
            paying_steps: if plan.keeps_multipliers { paying_steps } else { 0 },
            factor_sum: if plan.keeps_multiplier_gems { last.factor_sum } else { 0 },
            ..Account::default()
        }
    }
}
