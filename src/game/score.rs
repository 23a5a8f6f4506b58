//! The money of a round. The one scorer prices groups, applies multipliers and caps, and says what
//! comes next. It reads a board only for its gems' factors.

use std::mem;

use crate::game::board::{Cell, Cells, Gem, Matrix, Swap};
use crate::game::fair::Nonce;
use crate::game::outcome::{Ending, Group, MultiplierGem, Round, ScatterWin, Spin, Step};
use crate::game::rules::{
    Effect, FactorRule, GemKind, Kept, Level, Matching, Moment, Pay, Role, Rules, Stops,
};
use crate::game::spin::{BoardRecord, Firing, shape_of};
use crate::input::limits::{MAX_GROUP_PAY_HUNDREDTHS, MAX_ROUND_RECORDS, MAX_SIDE_CELLS};

/// What earlier steps have built up, and what a feature may keep from one free spin to the next.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Multipliers {
    pub paying_steps: usize,
    /// How many groups each cell has been in. It is empty while they are all 0.
    groups_by_cell: Vec<usize>,
    /// The running sum of the multiplier gems' factors.
    pub factor_sum: u64,
    /// How many gems have won, on a level that may have settle effects.
    pub meter: u64,
    /// A bit for each settle effect that has been tried.
    tried: u32,
}

impl Multipliers {
    /// The state after this many paying steps, on a level without cell multipliers.
    pub fn after(paying_steps: usize) -> Self {
        Self { paying_steps, ..Self::default() }
    }

    pub fn cell_value(&self, level: &Level, cell: Cell) -> u32 {
        level.cell_multiplier(self.groups_by_cell.get(cell.number()).copied().unwrap_or(0))
    }

    /// The sum of these cells' values, or 1 if they have none (rule 9.4).
    pub fn cell_factor(&self, level: &Level, cells: Cells) -> u64 {
        if self.groups_by_cell.is_empty() {
            return 1;
        }
        cells.iter().map(|cell| u64::from(self.cell_value(level, cell))).sum::<u64>().max(1)
    }

    /// Prices cells that win in the next step (rules 3.5, 9.3, 9.4 and 12.4).
    ///
    /// `board` may be empty on a level whose gems have no factors.
    pub fn price(&self, level: &Level, gem: Gem, cells: Cells, board: &[Gem]) -> Group {
        let has_shape = level.matching().has_runs() && level.kind(gem).is_paying();
        let shape = has_shape.then(|| shape_of(level, gem, cells));
        let factors = [
            ways(level, gem, cells, board),
            gem_factor(level, cells, board),
            shape.map_or(1, |shape| level.shape_factor(shape)).into(),
            level.multiplier(self.paying_steps).into(),
            self.cell_factor(level, cells),
        ];
        let listed = level.listed_pay(gem, level.group_size(gem, cells));
        let pay = factors.into_iter().fold(listed.0, u64::saturating_mul);
        Group { gem, cells, pay: Pay(pay.min(MAX_GROUP_PAY_HUNDREDTHS)), shape }
    }

    /// Counts a paying step once it is priced.
    pub fn add_paying_step(&mut self, level: &Level, groups: &[Group]) {
        self.paying_steps += 1;
        if level.replays_on_a_board() {
            self.meter +=
                groups.iter().fold(Cells::default(), |won, group| won.union(group.cells)).len()
                    as u64;
        }
        if !level.cell_multipliers().is_empty() {
            self.groups_by_cell.resize(level.grid().cell_count(), 0);
            for cell in groups.iter().flat_map(|group| group.cells.iter()) {
                self.groups_by_cell[cell.number()] += 1;
            }
        }
    }

    /// What `feature` carries into its next free spin (rule 9.6).
    fn kept_by(self, feature: &Level) -> Self {
        let fresh = Self::default();
        let metered = feature.effects().iter().enumerate().filter(|(_, effect)| effect.meter > 0);
        let from = |kept| if feature.keeps(kept) { &self } else { &fresh };
        Self {
            paying_steps: from(Kept::Multipliers).paying_steps,
            groups_by_cell: from(Kept::CellMultipliers).groups_by_cell.clone(),
            factor_sum: from(Kept::MultiplierGems).factor_sum,
            meter: from(Kept::Meter).meter,
            tried: from(Kept::Meter).tried & metered.map(|(index, _)| 1 << index).sum::<u32>(),
        }
    }
}

/// The factor of the gem on a cell.
fn factor_at(level: &Level, board: &[Gem], cell: Cell) -> u64 {
    let gem = board.get(cell.number()).filter(|&&gem| gem != Gem::NONE);
    gem.map(|&gem| level.kind(gem)).map_or(1, GemKind::factor).into()
}

/// How many times a group's pay counts: by ways, the product of its counts in each column.
pub(crate) fn ways(level: &Level, gem: Gem, cells: Cells, board: &[Gem]) -> u64 {
    if level.matching() != Matching::Ways || !level.kind(gem).is_paying() {
        return 1;
    }
    let (mut counts, is_split) = ([0; MAX_SIDE_CELLS], level.factor_rule() == FactorRule::Split);
    for cell in cells.iter() {
        let count = if is_split { factor_at(level, board, cell) } else { 1 };
        counts[level.grid().column_and_row(cell).0] += count;
    }
    counts.into_iter().filter(|&count| count > 0).fold(1, u64::saturating_mul)
}

/// The sum or the product of a group's factors that are above 1, or 1 if there are none.
pub(crate) fn gem_factor(level: &Level, cells: Cells, board: &[Gem]) -> u64 {
    if !level.replays_on_a_board() {
        return 1;
    }
    let factors = cells.iter().map(|cell| factor_at(level, board, cell)).filter(|&it| it > 1);
    let joined = match level.factor_rule() {
        FactorRule::Add => factors.sum::<u64>().max(1),
        FactorRule::Multiply => factors.fold(1, u64::saturating_mul),
        FactorRule::Split => 1,
    };
    level.max_group_factor().map_or(joined, |most| joined.min(most.into()))
}

/// What a spin leaves once its cascade has stopped.
pub(crate) struct SpinEnd {
    pub stops: Option<Stops>,
    pub matrix: Matrix,
    pub multiplier_gems: Vec<MultiplierGem>,
    /// The cells of the scatter that is counted on the last board, if the level has one.
    pub scatters: Option<Cells>,
    pub board: BoardRecord,
}

/// Scores one round. For each spin, call `score_step` until nothing clears or `cap_reached` says stop,
/// and then `end_spin`. `next_spin` says whether another follows.
#[derive(Clone)]
pub(crate) struct Scorer<'a> {
    rules: &'a Rules,
    /// Where the paid spin is played.
    paid_level: &'a Level,
    /// The spins that have ended. Most rounds have no free one, and so allocate nothing here.
    paid_spin: Option<Spin>,
    free_spins: Vec<Spin>,
    /// What those spins paid.
    earlier_pay: Pay,
    spins_left: u32,
    /// Its groups, changes and landings so far.
    records: usize,
    drills: u32,

    /// Where the current spin is played.
    level: &'a Level,
    steps: Vec<Step>,
    /// What the current spin has paid, before the cap.
    pay: Pay,
    spins_won: u32,
    multipliers: Multipliers,
    moves: u32,
    /// The move that the next step follows.
    swap: Option<Swap>,
}

impl<'a> Scorer<'a> {
    pub fn new(rules: &'a Rules, level: &'a Level) -> Self {
        Self {
            rules,
            paid_level: level,
            paid_spin: None,
            free_spins: Vec::new(),
            earlier_pay: Pay::ZERO,
            spins_left: 0,
            records: 0,
            drills: 0,
            level,
            steps: Vec::new(),
            pay: Pay::ZERO,
            spins_won: 0,
            multipliers: Multipliers::default(),
            moves: 0,
            swap: None,
        }
    }

    /// The level or feature of the current spin.
    pub fn level(&self) -> &'a Level {
        self.level
    }

    /// The index of the current spin, where 0 is the paid one.
    pub fn spin(&self) -> usize {
        usize::from(self.paid_spin.is_some()) + self.free_spins.len()
    }

    /// The free spins that have been won and not begun.
    pub fn spins_left(&self) -> u32 {
        self.spins_left
    }

    pub fn multipliers(&self) -> &Multipliers {
        &self.multipliers
    }

    pub fn moves(&self) -> u32 {
        self.moves
    }

    /// What the round has paid so far, up to the cap.
    pub fn round_pay(&self) -> Pay {
        Pay(self.earlier_pay.0 + self.pay.0).min(self.rules.max_pay())
    }

    fn is_capped(&self) -> bool {
        self.round_pay() == self.rules.max_pay()
    }

    /// Why the current spin may have no further step (rule 3.9).
    pub fn cap_reached(&self) -> Option<Ending> {
        if self.is_capped() {
            Some(Ending::MaxWin)
        } else if !self.level.cascades() && !self.steps.is_empty() {
            Some(Ending::Settled)
        } else if self.steps.len() == self.rules.max_steps() {
            Some(Ending::MaxSteps)
        } else {
            None
        }
    }

    /// Each move's cascade starts at the first multiplier (rule 8.4).
    pub fn begin_move(&mut self, swap: Swap) {
        (self.swap, self.moves) = (Some(swap), self.moves + 1);
        self.multipliers = Multipliers::default();
    }

    /// Prices a step's groups and adds it (rule 3.5). `board` is as for `Multipliers::price`.
    pub fn score_step(
        &mut self,
        groups: impl IntoIterator<Item = (Gem, Cells)>,
        board: &[Gem],
    ) -> &Step {
        let priced = |(gem, cells)| self.multipliers.price(self.level, gem, cells, board);
        let step = Step {
            groups: groups.into_iter().map(priced).collect(),
            swap: self.swap.take(),
            changes: Vec::new(),
            landings: Vec::new(),
            fired: 0,
        };
        if step.is_drills(self.level) {
            self.drills += step.won().len() as u32;
        } else if step.is_paying(self.level) {
            self.multipliers.add_paying_step(self.level, &step.groups);
        }
        for group in &step.groups {
            self.pay.0 += group.pay.0;
            let kind = self.level.kind(group.gem);
            if !kind.spins().is_empty() {
                self.spins_won += kind.award(self.level.group_size(group.gem, group.cells)).1;
            }
        }
        self.records += step.groups.len();
        self.steps.push(step);
        &self.steps[self.steps.len() - 1]
    }

    /// Adds to the last step what effects did before and after its fall.
    pub fn add_effects(&mut self, before: Firing, after: Firing) {
        self.records += before.changes.len() + after.changes.len();
        if let Some(step) = self.steps.last_mut() {
            step.fired = before.fired | after.fired;
            (step.changes, step.landings) = (before.changes, after.changes);
        }
    }

    /// The next settle effect to try, with its index. It then counts as tried (rule 12.8).
    pub fn next_settle_effect(&mut self) -> Option<(usize, &'a Effect)> {
        let Multipliers { meter, tried, .. } = &mut self.multipliers;
        let mut effects = self.level.effects_on(Moment::Settle);
        let due = effects.find(|(index, it)| *tried >> index & 1 == 0 && *meter >= it.meter.into());
        due.inspect(|(index, _)| *tried |= 1 << index)
    }

    /// Applies the multiplier gems and counts the scatters (rule 9.5).
    pub fn end_spin(&mut self, end: SpinEnd) -> &Spin {
        let SpinEnd { stops, matrix, multiplier_gems, scatters, board } = end;
        let BoardRecord { heights, side_reels, opening, choices } = board;
        self.records += opening.changes.len();
        if !multiplier_gems.is_empty() && self.pay > Pay::ZERO && !self.is_capped() {
            let factors = multiplier_gems.iter().map(|gem| u64::from(gem.factor));
            self.multipliers.factor_sum += factors.sum::<u64>();
            self.pay.0 *= self.multipliers.factor_sum;
        }
        let scatter = scatters.filter(|_| !self.is_capped()).and_then(|cells| {
            let kind = self.level.kind(self.level.gem_with(Role::Scatter)?);
            let (pay, spins) = kind.award(cells.len());
            (self.pay.0, self.spins_won) = (self.pay.0 + pay.0, self.spins_won + spins);
            kind.scatter_wins(cells.len()).then_some(ScatterWin { cells, pay })
        });

        let spins_won = if self.is_capped() { 0 } else { self.spins_won };
        let ended = self.cap_reached().unwrap_or(match self.level.moves() {
            None => Ending::Settled,
            Some(moves) if moves == self.moves => Ending::OutOfMoves,
            Some(_) => Ending::NoLegalMove,
        });
        let pay = Pay(self.round_pay().0 - self.earlier_pay.0);
        (self.earlier_pay, self.pay, self.spins_won) = (self.round_pay(), Pay::ZERO, 0);
        self.spins_left += spins_won;
        let steps = mem::take(&mut self.steps);
        let spin = Spin {
            matrix,
            heights,
            side_reels,
            landings: opening.changes,
            fired: opening.fired,
            choices,
            steps,
            multiplier_gems,
            scatter,
            spins_won,
            pay,
            ended,
            stops,
        };
        if self.paid_spin.is_none() {
            return self.paid_spin.insert(spin);
        }
        self.free_spins.push(spin);
        &self.free_spins[self.free_spins.len() - 1]
    }

    /// Begins the next free spin and gives its feature, unless the round is over (rules 9.6 and 9.7).
    pub fn next_spin(&mut self) -> Option<&'a Level> {
        if self.spins_left == 0 || self.is_capped() || self.has_most_spins() {
            return None;
        }
        let feature = self.rules.feature_of(self.paid_level)?;
        let built_up = mem::take(&mut self.multipliers);
        if self.spin() > 1 {
            self.multipliers = built_up.kept_by(feature);
        }
        (self.level, self.spins_left) = (feature, self.spins_left - 1);
        Some(feature)
    }

    fn has_most_spins(&self) -> bool {
        self.spin() > self.rules.max_spins() || self.records >= MAX_ROUND_RECORDS
    }

    /// The round of the spins that have ended. There must be at least the paid one.
    pub fn into_round(self, nonce: Nonce) -> Round {
        let cap = if self.is_capped() {
            Some(Ending::MaxWin)
        } else {
            (self.spins_left > 0 && self.has_most_spins()).then_some(Ending::MaxSpins)
        };
        let paid_spin = self.paid_spin.expect("the paid spin has ended");
        Round {
            nonce,
            level: self.paid_level.number(),
            free_spins: self.free_spins,
            pay: self.earlier_pay,
            drills: self.drills,
            ended: cap.unwrap_or(paid_spin.ended),
            paid_spin,
        }
    }
}
