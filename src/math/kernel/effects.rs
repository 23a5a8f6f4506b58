//! Effects on a vector of boards: which lanes each may fire in, and what they come to.

use fearless_simd::prelude::*;

use super::codes::{Codes, GemTest};
use super::events::{EventList, GroupsFound};
use super::extended::FullBoards;
use super::firing::{EffectState, Sighting};
use super::lookup::ChoiceTable;
use super::plan::Plan;
use super::planes::{LaneMask, Lanes, MAX_FULL_PLANES, at_least, bits, cells_where, only, splat};
use super::queue::label;
use crate::game::board::Gem;
use crate::game::rules::{Area, Effect, Kept, Level, Moment};

pub(super) struct EffectsPlan {
    pub on_win: Vec<EffectPlan>,
    pub on_land: Vec<EffectPlan>,
    pub on_settle: Vec<EffectPlan>,
    pub draws: bool,
    /// A bit for each effect that waits for the meter.
    pub metered: u32,
    pub keeps_meter: bool,
}

pub(super) struct EffectPlan {
    /// Its bit in a set of effects.
    pub bit: u32,
    pub rule: Effect,
    sources: GemTest,
    targets: GemTest,
    columns: u64,
    pub chance: ChoiceTable,
    pub count: Option<ChoiceTable>,
    /// Its values are codes.
    pub becomes: Option<ChoiceTable>,
    /// Whether every source that is a target gets the same fate, which takes no scalar code.
    pub is_a_mask: bool,
}

impl EffectsPlan {
    pub fn new(level: &Level, codes: &Codes) -> Self {
        let code_of = |number| codes.of(Gem::from_index(number as usize - 1)).0 as u32;
        let plan = |(index, effect): (usize, &Effect)| EffectPlan {
            bit: 1 << index,
            rule: effect.clone(),
            sources: codes.test_for(|gem| effect.sources.contains(gem)),
            targets: codes.test_for(|gem| effect.targets.contains(gem)),
            columns: cells_where(|column, _| effect.columns.contains(&column)),
            chance: ChoiceTable::new(&effect.chance, |answer| answer),
            count: effect.count.as_ref().map(|counts| ChoiceTable::new(counts, |count| count)),
            becomes: effect.becomes.as_ref().map(|gems| ChoiceTable::new(gems, code_of)),
            is_a_mask: effect.area == Area::Cell && effect.min_cells == 0 && !effect.draws(),
        };
        let [on_win, on_land, on_settle]: [Vec<_>; 3] = [Moment::Win, Moment::Land, Moment::Settle]
            .map(|moment| level.effects_on(moment).map(plan).collect());
        Self {
            draws: level.effects().iter().any(Effect::draws),
            metered: on_settle.iter().filter(|it| it.rule.meter > 0).map(|it| it.bit).sum(),
            keeps_meter: level.keeps(Kept::Meter),
            on_win,
            on_land,
            on_settle,
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.on_win.is_empty() && self.on_land.is_empty() && self.on_settle.is_empty()
    }
}

/// What the effects of one moment make of a vector of boards, which they all see as it was.
pub(super) struct Fates<'a, S: Simd> {
    plan: &'a Plan,
    boards: &'a FullBoards<S>,
    labels: Lanes<S>,
    pub planes: [Lanes<S>; MAX_FULL_PLANES],
    /// The cells that were given a gem, and those that were cleared.
    pub changed: Lanes<S>,
    pub cleared: Lanes<S>,
    fired: Lanes<S>,
}

impl<'a, S: Simd> Fates<'a, S> {
    #[inline(always)]
    pub fn new(plan: &'a Plan, boards: &'a FullBoards<S>, labels: Lanes<S>) -> Self {
        let none = splat(labels.token(), 0);
        Self {
            plan,
            boards,
            labels,
            planes: boards.planes,
            changed: none,
            cleared: none,
            fired: none,
        }
    }

    /// Fires win effects from the cells that won in `groups`, or without those, land effects from the
    /// cells that landed.
    #[inline(always)]
    pub fn fire(
        &mut self,
        effects: &[EffectPlan],
        causes: Lanes<S>,
        groups: Option<&GroupsFound<'_>>,
        state: &mut EffectState<'_>,
    ) {
        for effect in effects {
            let sources = effect.sources.cells(self.boards, causes);
            let sources = self.boards.as_tall_as(sources, effect.rule.min_height);
            if effect.is_a_mask {
                let picked = effect.targets.cells(self.boards, sources & effect.columns);
                let code = effect.becomes.as_ref().map_or(0, ChoiceTable::first);
                self.set(effect, picked, splat(picked.token(), code.into()));
                continue;
            }
            let mut may_fire = sources.simd_ne(0);
            if effect.rule.min_cells > 0 {
                may_fire &= at_least::<S>(causes.count_ones(), effect.rule.min_cells);
            }
            if may_fire.any_true() {
                let candidates = self.candidates(effect);
                if effect.rule.area == Area::Board
                    && !effect.rule.each
                    && effect.rule.min_cells == 0
                {
                    self.fire_on_boards(effect, may_fire.to_bitmask(), &candidates, state);
                    continue;
                }
                for lane in bits(may_fire.to_bitmask()) {
                    self.fire_in_lane(
                        effect,
                        lane,
                        sources.as_slice()[lane],
                        &candidates,
                        groups,
                        state,
                    );
                }
            }
        }
    }

    /// Counts the gems that `won` toward the meter, and tries the settle effects in the lanes that are
    /// `live` and have none.
    #[inline(always)]
    pub fn settle(&mut self, live: LaneMask<S>, won: Lanes<S>, state: &mut EffectState<'_>) {
        if self.plan.effects.metered != 0 {
            let counts = won.count_ones();
            for (&label, &count) in self.labels.as_slice().iter().zip(counts.as_slice()) {
                state.meter(label).gems += count as u32;
            }
        }
        let mut waiting = (live & won.simd_eq(0)).to_bitmask();
        for effect in &self.plan.effects.on_settle {
            let mut due = 0;
            for lane in bits(waiting) {
                due |= u64::from(state.meter(self.labels.as_slice()[lane]).tries(effect)) << lane;
            }
            if due != 0 {
                waiting ^= self.fire_on_boards(effect, due, &self.candidates(effect), state);
            }
        }
    }

    /// Of the `idle` boards, which have no group, those on which a settle effect may act. The others have
    /// tried all theirs when it returns, and need no search.
    #[inline(always)]
    pub fn may_settle(&self, idle: LaneMask<S>, state: &mut EffectState<'_>) -> LaneMask<S> {
        let (mut undecided, mut acting) = (idle.to_bitmask(), 0);
        for effect in &self.plan.effects.on_settle {
            let candidates = self.candidates(effect);
            for lane in bits(undecided) {
                let acts = state.may_act(
                    effect,
                    self.labels.as_slice()[lane],
                    candidates.as_slice()[lane],
                );
                acting |= u64::from(acts) << lane;
            }
            undecided &= !acting;
        }
        let simd = self.labels.token();
        (Lanes::<S>::from_fn(simd, |lane| 1 << lane) & acting).simd_ne(0)
    }

    /// Fires an effect that has one area, the board, in these lanes. It gives those in which it picked a cell.
    #[inline(always)]
    fn fire_on_boards(
        &mut self,
        effect: &EffectPlan,
        lanes: u64,
        candidates: &Lanes<S>,
        state: &mut EffectState<'_>,
    ) -> u64 {
        let none = splat(candidates.token(), 0);
        let (mut cells, mut codes) = (none, none);
        for lane in bits(lanes) {
            (cells.as_mut_slice()[lane], codes.as_mut_slice()[lane]) = state.fire_on_board(
                effect,
                self.labels.as_slice()[lane],
                candidates.as_slice()[lane],
            );
        }
        self.set(effect, cells, codes);
        cells.simd_ne(0).to_bitmask()
    }

    #[inline(always)]
    fn candidates(&self, effect: &EffectPlan) -> Lanes<S> {
        effect.targets.cells(self.boards, self.boards.gems() & effect.columns)
    }

    #[inline(always)]
    fn fire_in_lane(
        &mut self,
        effect: &EffectPlan,
        lane: usize,
        sources: u64,
        candidates: &Lanes<S>,
        groups: Option<&GroupsFound<'_>>,
        state: &mut EffectState<'_>,
    ) {
        let simd = candidates.token();
        let sighting = Sighting {
            label: self.labels.as_slice()[lane],
            gems: self.boards.gems().as_slice()[lane],
            sources,
            candidates: candidates.as_slice()[lane],
        };
        let picks = state.fire(&self.plan.codes, effect, sighting, groups);
        let is_this_lane = Lanes::<S>::from_fn(simd, |lane| lane as u64).simd_eq(lane as u64);
        for &(cells, code) in picks {
            self.set(effect, only::<S>(is_this_lane, splat(simd, cells)), splat(simd, code));
        }
    }

    /// Gives each lane's cells the gem of its code, or clears them if the effect makes no gem.
    #[inline(always)]
    fn set(&mut self, effect: &EffectPlan, cells: Lanes<S>, codes: Lanes<S>) {
        self.fired |= only::<S>(cells.simd_ne(0), splat(cells.token(), effect.bit.into()));
        if effect.becomes.is_none() {
            (self.changed, self.cleared) = (self.changed & !cells, self.cleared | cells);
            return;
        }
        (self.changed, self.cleared) = (self.changed | cells, self.cleared & !cells);
        for plane in 0..MAX_FULL_PLANES {
            self.planes[plane] =
                self.planes[plane] & !cells | only::<S>((codes & (1 << plane)).simd_ne(0), cells);
        }
    }

    /// Lists, for each lane in which any did, the effects that fired and how many cells they touched.
    #[inline(always)]
    pub fn note(&self, events: &mut EventList) {
        let (any, touched) = (self.fired.simd_ne(0), (self.changed | self.cleared).count_ones());
        events.set_cells::<S>(any, self.fired);
        events.push::<S>(any, self.labels | touched << label::SIZE_SHIFT);
    }
}
