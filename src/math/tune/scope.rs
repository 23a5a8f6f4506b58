//! What a tuning may change, and within which limits.

use std::cmp::Reverse;

use super::error::TuneError;
use super::target::Target;
use super::weights::Dial;
use super::whole_weights::is_tunable;
use crate::authoring::edit::{Section, WeightTable};
use crate::game::board::Gem;
use crate::game::rules::{GemSource, Level, Pay, Role, Rules};
use crate::math::chances::opening_chance;
use crate::math::estimate::percent;
use crate::math::sweep::weight_sheet::find_gem;

/// What a person asked to have tuned.
pub(crate) struct Request<'a> {
    pub levels: &'a [Level],
    /// Whether the levels are judged together, as a journey.
    pub journey: bool,
    /// The grid, if pays are to change in place of weights or strips.
    pub pay_grid: Option<Pay>,
    pub hold: &'a [String],
    /// Gems, with their least and greatest chance.
    pub bounds: &'a [(String, [f64; 2])],
    pub any_order: bool,
    pub has_trigger_target: bool,
    /// Whether shares or the cap's odds are asked for.
    pub has_shape_target: bool,
}

/// One search: a level or a whole journey, and what may change for its sake.
pub(crate) struct Scope {
    pub levels: Vec<u8>,
    /// A feature buy whose RTP must hold while the feature changes for this level.
    pub buy: Option<u8>,
    pub method: Method,
    /// The levels and features that may change.
    pub sections: Vec<Section>,
    /// Their gems that may change, in the order of `sections`.
    pub(super) gems: Vec<(Section, Gem)>,
    /// With weights: those gems, and any other weights that may change.
    pub(super) dials: Vec<Dial>,
    /// Whether scatters, and weights other than the gems', may change too.
    pub(super) is_wide: bool,
    pub(super) limits: Vec<Limit>,
    /// A bet mode that costs more than the base game is tuned for its RTP alone.
    is_dearer_mode: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Method {
    Weights,
    Strips,
    Pays { grid: Pay },
}

/// One chance on the opening board must not exceed another.
pub(super) struct Limit {
    pub section: Section,
    pub lower: Chance,
    pub higher: Chance,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Chance {
    Of(Gem),
    Fixed(f64),
}

impl Method {
    fn of(level: &Level) -> Self {
        match level.source() {
            GemSource::Weights(_) => Self::Weights,
            GemSource::Reels(_) => Self::Strips,
        }
    }

    pub(super) fn changes(self) -> &'static str {
        match self {
            Self::Weights => "weights",
            Self::Strips => "strips",
            Self::Pays { .. } => "pays",
        }
    }
}

impl Limit {
    /// The logarithm of the higher chance over the lower, which is negative if the limit is broken.
    pub fn slack(&self, rules: &Rules) -> f64 {
        let value = |chance| match chance {
            Chance::Of(gem) => opening_chance(rules.section(self.section), gem).max(1e-12),
            Chance::Fixed(chance) => chance.max(1e-12),
        };
        (value(self.higher) / value(self.lower)).ln()
    }
}

/// The coarsest grid, up to a tenth of the stake, that all the game's pays are on.
pub(crate) fn present_grid(rules: &Rules) -> Pay {
    let pays =
        rules.sections().flat_map(|(_, level)| level.gems()).flat_map(|(_, kind)| kind.pays());
    Pay(pays.fold(10, |grid, pay| num_integer::gcd(grid, pay.0)))
}

/// Whether a player sees these two gems' pays as one table, as in a level, its bet modes and its feature.
pub(super) fn shares_pays(rules: &Rules, a: (Section, Gem), b: (Section, Gem)) -> bool {
    let table = |(section, gem): (Section, Gem)| {
        let level = rules.section(section);
        (level.kind(gem).role(), level.kind(gem).pays(), level.kind(gem).least_size(), level.grid())
    };
    (a.0 == b.0 || rules.total_bricks().is_none()) && table(a) == table(b) && !table(a).1.is_empty()
}

impl Request<'_> {
    /// The searches to make, in order, each with its scopes to try in turn. A search leaves the RTP of
    /// those before it as it is.
    pub fn searches(&self, rules: &Rules) -> Result<Vec<Vec<Scope>>, TuneError> {
        let mut levels: Vec<_> = self.levels.iter().collect();
        levels.sort_by_key(|level| Reverse(level.cost()));
        // The shape of the base game's wins rests on its feature, so then it goes first, along with the buy.
        if let Some(base) = self.shaped_level(rules) {
            levels.sort_by_key(|level| level.number() != base.number());
            levels.retain(|level| Some(level.number()) != self.buy_beside(rules, base));
        }
        let parts = levels.chunks(if self.journey { levels.len() } else { 1 });
        let searches = parts.map(|part| self.scopes(rules, part)).collect::<Result<Vec<_>, _>>()?;
        for (flag, name) in (self.hold.iter().map(|name| ("--hold", name)))
            .chain(self.bounds.iter().map(|(name, _)| ("--bound", name)))
        {
            let mut played = levels.iter().flat_map(|level| rules.sections_of(level));
            let names_something = |level: &Level| {
                named_gem(level, name).is_some()
                    || (flag == "--hold"
                        && level.weight_tables().any(|(table, _)| names_table(level, table, name)))
            };
            if !played.any(|section| names_something(rules.section(section))) {
                let cause = find_gem(levels[0], name).err().unwrap_or_default();
                return Err(TuneError::Refused(format!("{flag}: {cause}")));
            }
        }
        let scopes: Vec<_> = searches.iter().flatten().collect();
        for (index, scope) in scopes.iter().enumerate().filter(|_| self.pay_grid.is_some()) {
            let mut earlier = scopes[..index].iter().flat_map(|earlier| &earlier.gems);
            if earlier.any(|&a| scope.gems.iter().any(|&b| shares_pays(rules, a, b))) {
                return Err(TuneError::Refused(
                    "the levels share their pays, so only one can be tuned by them; choose it with --level, and then tune the others without --pays".into(),
                ));
            }
        }
        Ok(searches)
    }

    /// The cheapest level, if its feature is to change for the shape of its wins. Every level that shares it must be tuned.
    fn shaped_level(&self, rules: &Rules) -> Option<&Level> {
        let base = self
            .levels
            .iter()
            .min_by_key(|level| level.cost())
            .filter(|_| self.has_shape_target)?;
        let feature =
            rules.feature_of(base).filter(|_| self.pay_grid.is_none() && !self.journey)?;
        let mut sharing =
            rules.levels().iter().filter(|level| rules.feature_of(level) == Some(feature));
        sharing.all(|level| self.levels.contains(level)).then_some(base)
    }

    fn buy_beside(&self, rules: &Rules, base: &Level) -> Option<u8> {
        let is_its_buy = |level: &&Level| {
            level.is_buy() && *level != base && rules.feature_of(level) == rules.feature_of(base)
        };
        self.levels.iter().find(is_its_buy).map(Level::number)
    }

    /// The gems alone come first, unless a shape is asked for.
    fn scopes(&self, rules: &Rules, levels: &[&Level]) -> Result<Vec<Scope>, TuneError> {
        let (narrow, wide) = (self.scope(rules, levels, false), self.scope(rules, levels, true));
        match (narrow, wide) {
            (narrow, _) if self.pay_grid.is_some() => Ok(vec![narrow?]),
            (Ok(narrow), Ok(wide)) if wide.dials == narrow.dials => Ok(vec![narrow]),
            (Ok(narrow), Ok(wide)) if !self.has_shape_target || narrow.is_dearer_mode => {
                Ok(vec![narrow, wide])
            }
            (Ok(narrow), Ok(wide)) if narrow.method == Method::Strips => Ok(vec![wide, narrow]),
            (_, Ok(only)) | (Ok(only), _) => Ok(vec![only]),
            (Err(refusal), Err(_)) => Err(refusal),
        }
    }

    fn scope(&self, rules: &Rules, levels: &[&Level], is_wide: bool) -> Result<Scope, TuneError> {
        let refuse = |text: &str| Err(TuneError::Refused(text.into()));
        let is_dearer = |than: &[Level]| than.iter().any(|other| other.cost() < levels[0].cost());
        let mut sections = Vec::new();
        for section in levels.iter().flat_map(|level| self.sections_for(rules, level)) {
            if !sections.contains(&section) {
                sections.push(section);
            }
        }
        let method = match self.pay_grid {
            Some(grid) => Method::Pays { grid },
            None if is_wide => Method::Weights,
            None => Method::of(rules.section(sections[0])),
        };
        let (mut gems, mut dials, mut limits) = (Vec::new(), Vec::new(), Vec::new());
        for &section in &sections {
            let level = rules.section(section);
            // The scatter sets how often free spins come, which is what an ante is for.
            let frees_scatter = matches!(section, Section::Level(_))
                && (self.has_trigger_target || is_dearer(rules.levels()));
            let free = self.tunable_gems(level, method, frees_scatter || is_wide);
            if self.pay_grid.is_some() || free.len() > 1 {
                dials.extend(free.iter().filter(|_| method == Method::Weights).map(|gem| Dial {
                    section,
                    table: None,
                    option: gem.index(),
                }));
                gems.extend(free.into_iter().map(|gem| (section, gem)));
                limits.extend(self.limits(section, level));
                limits.extend(self.ante_limit(rules, section).filter(|_| frees_scatter));
            }
            for (table, weights) in level.weight_tables().filter(|&(table, _)| {
                is_wide && !self.hold.iter().any(|name| names_table(level, table, name))
            }) {
                let options: Vec<_> = (0..weights.each().len())
                    .filter(|&option| is_tunable(weights, option))
                    .collect();
                dials.extend(options.iter().filter(|_| options.len() > 1).map(|&option| Dial {
                    section,
                    table: Some(table),
                    option,
                }));
            }
        }
        if self.pay_grid.is_none() {
            sections.retain(|&section| {
                gems.iter().any(|&(at, _)| at == section)
                    || dials.iter().any(|dial| dial.section == section)
            });
        }
        if gems.is_empty() && dials.is_empty() {
            return refuse("too few gems are free to change; hold fewer gems, or add some");
        }
        let is_dearer_mode = is_dearer(self.levels);
        let can_trigger = |level: &&Level| {
            rules.feature_of(level).is_some()
                && rules.main_section(level) == Section::of_level(level)
        };
        if self.has_trigger_target && !is_dearer_mode && !levels.iter().any(can_trigger) {
            return refuse(
                "--trigger needs a level whose scatters win free spins by chance; leave it out, or choose another --level",
            );
        }
        let buy = self
            .shaped_level(rules)
            .filter(|&base| base == levels[0])
            .and_then(|base| self.buy_beside(rules, base));
        let levels = levels.iter().map(|level| level.number()).collect();
        let scope =
            Scope { levels, buy, method, sections, gems, dials, is_wide, limits, is_dearer_mode };
        if method == Method::Strips {
            scope.require_limits(rules)?;
        }
        Ok(scope)
    }

    /// A feature changes along with the dearest level that leads to it, whose RTP rests on it the most,
    /// or else with the level that is given a shape.
    fn sections_for(&self, rules: &Rules, level: &Level) -> Vec<Section> {
        let mut sections: Vec<_> = rules.sections_of(level).collect();
        let alike =
            rules.levels().iter().filter(|it| rules.feature_of(it) == rules.feature_of(level));
        let shaped = self
            .shaped_level(rules)
            .filter(|base| rules.feature_of(base) == rules.feature_of(level));
        let is_dearest = shaped.or(alike.min_by_key(|it| Reverse(it.cost()))) == Some(level);
        match (self.pay_grid, is_dearest) {
            (Some(_), _) => {}
            (None, true) if rules.main_section(level) != sections[0] => {
                sections = sections.split_off(1)
            }
            (None, true) => {}
            (None, false) => sections.truncate(1),
        }
        sections
    }

    fn tunable_gems(&self, level: &Level, method: Method, frees_scatter: bool) -> Vec<Gem> {
        let is_held = |gem| self.hold.iter().any(|name| named_gem(level, name) == Some(gem));
        let may_move = |gem: Gem| match level.kind(level.base_of(gem)).role() {
            None | Some(Role::Wild | Role::Blocker | Role::Multiplier) => true,
            Some(Role::Scatter) => frees_scatter,
            Some(Role::Drill) => false,
        };
        let is_free = |gem: Gem| match (method, level.source()) {
            (Method::Pays { .. }, _) => !level.kind(gem).pays().is_empty(),
            (Method::Weights, GemSource::Weights(weights)) => {
                may_move(gem)
                    && weights.opening.iter().any(|column| is_tunable(column, gem.index()))
            }
            (Method::Strips, GemSource::Reels(_)) => may_move(gem) && level.can_draw(gem),
            (Method::Weights, GemSource::Reels(_)) | (Method::Strips, GemSource::Weights(_)) => {
                false
            }
        };
        level.gems().map(|(gem, _)| gem).filter(|&gem| is_free(gem) && !is_held(gem)).collect()
    }

    /// An ante is bought for its extra scatters, so it keeps at least half of its lead over the base game.
    fn ante_limit(&self, rules: &Rules, section: Section) -> Option<Limit> {
        let (ante, base) =
            (rules.section(section), rules.levels().iter().min_by_key(|it| it.cost())?);
        let scatter = ante.gem_with(Role::Scatter)?;
        let ours = opening_chance(ante, scatter);
        let theirs = opening_chance(base, base.gem_with(Role::Scatter)?);
        let lower = Chance::Fixed((ours + theirs) / 2.0);
        let applies = ours > theirs && !self.any_order && !self.has_trigger_target;
        applies.then_some(Limit { section, lower, higher: Chance::Of(scatter) })
    }

    /// The bounds, and the paying gems' order of rarity. Of two equally likely gems, the one that
    /// pays more counts as the rarer.
    fn limits(&self, section: Section, level: &Level) -> Vec<Limit> {
        let limit = |lower, higher| Limit { section, lower, higher };
        let mut limits = Vec::new();
        for (name, [least, most]) in self.bounds {
            if let Some(gem) = named_gem(level, name) {
                limits.push(limit(Chance::Fixed(*least), Chance::Of(gem)));
                limits.push(limit(Chance::Of(gem), Chance::Fixed(*most)));
            }
        }
        let rarity = |gem| {
            let chance = (opening_chance(level, gem) * 1e12).round() as u64;
            (chance, Reverse(level.kind(gem).pays().iter().max()))
        };
        let gems = level.paying_gems().map(|(gem, _)| gem).filter(|_| !self.any_order);
        for rarer in gems.clone() {
            let commoner = gems.clone().filter(|&other| rarity(rarer) < rarity(other));
            limits.extend(commoner.map(|other| limit(Chance::Of(rarer), Chance::Of(other))));
        }
        limits
    }
}

/// The gem that `GEM` means on every level and feature, and `NAME.GEM` on the one of that name.
fn named_gem(level: &Level, typed: &str) -> Option<Gem> {
    let unqualified = || typed.strip_prefix(level.name()?)?.strip_prefix('.');
    find_gem(level, typed).ok().or_else(|| find_gem(level, unqualified()?).ok())
}

/// Whether `typed` is the table's label or the start of it, as `heights` and `free.effect.1` are.
fn names_table(level: &Level, table: WeightTable, typed: &str) -> bool {
    let label = format!("{}.", level.table_label(table));
    let unqualified = level.name().and_then(|name| typed.strip_prefix(name)?.strip_prefix('.'));
    [Some(typed), unqualified]
        .into_iter()
        .flatten()
        .any(|typed| label.starts_with(&format!("{typed}.")) && find_gem(level, typed).is_err())
}

impl Scope {
    pub(super) fn target_for(&self, target: Target) -> Target {
        if self.is_dearer_mode {
            target.rtp_alone()
        } else {
            Target { has_buy: self.buy.is_some(), ..target }
        }
    }

    pub(super) fn require_limits(&self, rules: &Rules) -> Result<(), TuneError> {
        let broken = self.limits.iter().filter(|limit| limit.slack(rules) < -1e-9);
        // A bound is what a person can mend, so it is named before any order of rarity.
        let Some(limit) =
            broken.min_by_key(|it| matches!((it.lower, it.higher), (Chance::Of(_), Chance::Of(_))))
        else {
            return Ok(());
        };
        let side = |chance| match chance {
            Chance::Of(gem) => {
                format!("the chance of {}", rules.section(limit.section).kind(gem).name())
            }
            Chance::Fixed(chance) => percent(chance),
        };
        Err(TuneError::Refused(format!(
            "{} is above {}, which the bounds, the held gems and the order of rarity do not let tuning mend; widen --bound, or add --any-order",
            side(limit.lower),
            side(limit.higher)
        )))
    }

    /// The Kullback-Leibler divergence of the new chances from the old.
    pub(super) fn divergence(&self, old: &Rules, new: &Rules) -> f64 {
        let gems = self.gems.iter().map(|&(section, gem)| Dial {
            section,
            table: None,
            option: gem.index(),
        });
        let terms = gems.chain(self.dials.iter().copied().filter(|dial| dial.table.is_some())).map(
            |dial| {
                let [old, new] = [old, new].map(|rules| dial.chance(rules));
                if old > 0.0 && new > 0.0 { new * (new / old).ln() } else { 0.0 }
            },
        );
        terms.sum()
    }

    pub(super) fn remedy(&self) -> &'static str {
        match self.method {
            Method::Pays { .. } => "take a finer --grid, hold fewer gems, or change the weights",
            Method::Weights | Method::Strips if self.limits.is_empty() => {
                "hold fewer gems, or change the pays with --pays"
            }
            Method::Weights | Method::Strips => {
                "let gems change their order of rarity with --any-order, hold or bound fewer gems, or change the pays with --pays"
            }
        }
    }
}
