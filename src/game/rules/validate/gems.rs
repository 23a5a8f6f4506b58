//! Checks a level's gems, and the weights or strips that they are dealt from.

use super::key::{Key, optional, without_repeats_or_zeros, without_trailing_repeats};
use crate::game::board::{Gem, Grid};
use crate::game::rules::form::{GemForm, LevelForm, ReelSetForm, ValueForm};
use crate::game::rules::{
    ColumnWeights, Factors, GemKind, GemSource, Pay, ReelSet, Reels, Role, Strip, Weights,
};
use crate::input::limits::{
    MAX_FACTOR, MAX_GEM_KINDS, MAX_LIST_ENTRIES, MAX_REEL_SETS, MAX_SPINS, MAX_STRIP_STOPS,
};
use crate::input::text::excerpt;

/// The sizes that a level's groups can have.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub usual_least: usize,
    pub largest: usize,
    pub cells: usize,
}

pub(super) fn kinds(key: &Key<'_>, forms: &[GemForm], sizes: Sizes) -> Option<Vec<GemKind>> {
    let kinds = key.list(forms, MAX_GEM_KINDS, |key, form| match form.counts_as {
        Some(base) => variant(key, form, base, forms),
        None => kind(key, form, sizes),
    })?;
    for (index, kind) in kinds.iter().enumerate() {
        let repeated = |name: &str, same: &dyn Fn(&GemKind) -> bool, remedy: &str| {
            let earlier = kinds[..index].iter().position(same)?;
            let cause = format!("gem {} has the same {name}", earlier + 1);
            key.entry(index).child(name).fault::<()>(cause, remedy)
        };
        repeated("name", &|other| other.name == kind.name, "give each gem of a level its own");
        let same_role = |other: &GemKind| kind.role.is_some() && other.role == kind.role;
        repeated("role", &same_role, "keep one gem of each role a level");
    }
    Some(kinds)
}

/// A gem that does nothing yet. `role` is that of the gem which it counts as.
fn bare(key: &Key<'_>, form: &GemForm, role: Option<Role>) -> Option<GemKind> {
    let name = key.child("name").name(&form.name);
    let factor = key.child("factor").whole(form.factor.unwrap_or(1), 1..=MAX_FACTOR)?;
    if let Some(role) = role.filter(|&role| role != Role::Wild && factor > 1) {
        let cause =
            format!("a factor multiplies a paying gem's group, and a {} is in none", role.name());
        return key.child("factor").fault(cause, "remove `factor`");
    }
    Some(GemKind {
        name: name?,
        role: form.role,
        counts_as: None,
        factor,
        least_size: 0,
        pays: Vec::new(),
        spins: Vec::new(),
        clears: false,
        values: None,
    })
}

fn variant(key: &Key<'_>, form: &GemForm, base: u64, all: &[GemForm]) -> Option<GemKind> {
    let counts_as = key.child("counts_as");
    let index = counts_as.whole(base, 1..=all.len())? - 1;
    let (base, name) = (&all[index], excerpt(&all[index].name));
    counts_as.refuse_if(
        base.counts_as.is_some(),
        format!("\"{name}\" is a variant itself"),
        "name a gem that has no `counts_as`",
    )?;
    if let Some(role @ (Role::Drill | Role::Multiplier)) = base.role {
        let cause = format!("\"{name}\" is a {}, which can have no variant", role.name());
        return counts_as.fault(cause, "name a paying gem, a wild, a scatter or a blocker");
    }
    let of_the_base = [
        ("role", form.role.is_some()),
        ("pays", form.pays.is_some()),
        ("spins", form.spins.is_some()),
        ("min_group", form.min_group.is_some()),
        ("clears", form.clears == Some(true)),
        ("values", form.values.is_some()),
    ];
    for (other, is_set) in of_the_base {
        let cause = format!("a variant takes this from \"{name}\"");
        key.child(other).refuse_if(is_set, cause, format!("remove `{other}` or `counts_as`"))?;
    }
    Some(GemKind { counts_as: Some(Gem::from_index(index)), ..bare(key, form, base.role)? })
}

fn kind(key: &Key<'_>, form: &GemForm, sizes: Sizes) -> Option<GemKind> {
    let bare = bare(key, form, form.role);
    let only_for = [
        ("clears", form.clears == Some(true), Role::Scatter),
        ("values", form.values.is_some(), Role::Multiplier),
    ];
    for (name, is_set, role) in only_for {
        key.child(name).refuse_if(
            is_set && form.role != Some(role),
            format!("only a {} has this key", role.name()),
            format!("write `role = \"{}\"`, or remove `{name}`", role.name()),
        )?;
    }
    let (bare, pays_key) = (bare?, key.child("pays"));
    let kind = match (form.role, form.pays.is_some()) {
        (None, false) => pays_key.missing("`pays = [2, 5, 10]`, a `role`, or `counts_as`"),
        (None | Some(Role::Wild), true) => {
            let typed = form.min_group.unwrap_or(sizes.usual_least as u64);
            let least_size = key.child("min_group").whole(typed, 2..=sizes.largest)?;
            let (pays, spins) = lists(key, form, sizes.largest + 1 - least_size)?;
            return Some(GemKind {
                least_size,
                pays: without_trailing_repeats(pays),
                spins,
                ..bare
            });
        }
        (Some(Role::Scatter), _) => scatter(key, form, sizes.cells, bare),
        (Some(Role::Multiplier), false) => {
            let values = factors(&key.child("values"), form.values.as_deref())?;
            Some(GemKind { values: Some(values), ..bare })
        }
        (Some(Role::Drill | Role::Wild | Role::Blocker), false) => Some(bare),
        (Some(role @ (Role::Drill | Role::Blocker | Role::Multiplier)), true) => {
            let cause = format!("a {} has no pays of its own", role.name());
            pays_key.fault(cause, "remove `pays`, or remove `role`")
        }
    };
    key.child("spins").refuse_if(
        form.spins.is_some() && form.role != Some(Role::Scatter),
        "only a scatter or a gem with `pays` wins free spins",
        "write `role = \"scatter\"`, or remove `spins`",
    )?;
    key.child("min_group").refuse_if(
        form.min_group.is_some(),
        "only a paying gem has a least group",
        "remove `min_group`",
    )?;
    kind
}

/// The pays and the free spins, for at most so many sizes.
fn lists(key: &Key<'_>, form: &GemForm, sizes: usize) -> Option<(Vec<Pay>, Vec<u32>)> {
    fn by_size<T>(
        key: &Key<'_>,
        list: Option<&[u64]>,
        sizes: usize,
        check: impl Fn(&Key<'_>, u64) -> Option<T>,
    ) -> Option<Vec<T>> {
        let Some(list) = list else { return Some(Vec::new()) };
        let mut list = key.list(list, MAX_LIST_ENTRIES + 1, |key, &entry| check(key, entry))?;
        list.truncate(sizes);
        Some(list)
    }
    let pays = by_size(&key.child("pays"), form.pays.as_deref(), sizes, |key, pay| key.pay(pay));
    // Spins are mostly typed as a table by size, so a fault names no entry of their list.
    let spins = by_size(&key.child("spins"), form.spins.as_deref(), sizes, |_, spins| {
        key.child("spins").whole(spins, 0..=MAX_SPINS as u32)
    });
    Some((pays?, without_repeats_or_zeros(spins?)))
}

fn scatter(key: &Key<'_>, form: &GemForm, cells: usize, bare: GemKind) -> Option<GemKind> {
    let ((pays, spins), clears) = (lists(key, form, cells + 1)?, form.clears == Some(true));
    let kind = GemKind { pays: without_repeats_or_zeros(pays), spins, clears, ..bare };
    key.child("clears").refuse_if(
        kind.clears && kind.scatter_wins(0),
        "a scatter that clears cannot win with none on the board",
        "start its `pays` and `spins` at 1 or more, or remove `clears`",
    )?;
    Some(kind)
}

fn factors(key: &Key<'_>, values: Option<&[ValueForm]>) -> Option<Factors> {
    let Some(values) = values else {
        return key.missing("`values = [{ factor = 2, weight = 9 }, { factor = 10, weight = 1 }]`");
    };
    let factors = key.list(values, MAX_LIST_ENTRIES, |key, value| {
        key.child("factor").whole(value.factor, 1..=MAX_FACTOR)
    })?;
    let weights = key.weights(values.iter().map(|value| value.weight), "`weight`")?;
    Some(Factors { weights, factors })
}

pub(super) fn source(level: &Key<'_>, form: &LevelForm, grid: Grid) -> Option<GemSource> {
    let gems = level.child("gem");
    let Some(sets) = &form.reels else {
        return column_weights(&gems, &form.gems, grid).map(GemSource::Weights);
    };
    gems.list(&form.gems, MAX_GEM_KINDS, |key, gem| {
        key.child(if gem.weights.is_some() { "weight" } else { "refill_weight" }).refuse_if(
            gem.weights.is_some() || gem.refill_weights.is_some(),
            "this level deals from reel strips, so a weight would have no effect",
            "remove the weight, and change how often the gem is on the strips instead",
        )
    })?;
    reels(&level.child("reels"), sets, grid, form.gems.len()).map(GemSource::Reels)
}

fn column_weights(key: &Key<'_>, gems: &[GemForm], grid: Grid) -> Option<ColumnWeights> {
    let rows = key.list(gems, MAX_GEM_KINDS, |key, gem| {
        let Some(opening) = &gem.weights else {
            return key.child("weight").missing("`weight = 1`, or give the level `reels`");
        };
        let refill = gem.refill_weights.as_ref().unwrap_or(opening);
        key.child("weight").one_for_each_column(opening.len(), grid.columns, "weight")?;
        key.child("refill_weight").one_for_each_column(refill.len(), grid.columns, "weight")?;
        Some([opening.clone(), refill.clone()])
    })?;
    let tables = |part: usize, name: &str| -> Option<Vec<Weights>> {
        let table = |column: usize| {
            let what = format!("`{name}` in column {}", column + 1);
            key.weights(rows.iter().map(|row| row[part][column]), &what)
        };
        (0..grid.columns).map(table).collect()
    };
    Some(ColumnWeights { opening: tables(0, "weight")?, refill: tables(1, "refill_weight")? })
}

fn reels(key: &Key<'_>, forms: &[ReelSetForm], grid: Grid, kinds: usize) -> Option<Reels> {
    let sets = key.list(forms, MAX_REEL_SETS, |key, form| {
        let check = |name, numbers| strips(&key.child(name), numbers, grid, kinds);
        let strips = check("strips", &form.strips);
        let refill =
            optional(form.refill_strips.as_deref(), |strips| check("refill_strips", strips));
        Some(ReelSet { strips: strips?, refill_strips: refill? })
    })?;
    Some(Reels { weights: key.weights(forms.iter().map(|set| set.weight), "`weight`")?, sets })
}

fn strips(key: &Key<'_>, numbers: &[Vec<u8>], grid: Grid, kinds: usize) -> Option<Vec<Strip>> {
    key.one_for_each_column(numbers.len(), grid.columns, "strip")?;
    key.list(numbers, grid.columns, |key, numbers| strip(key, numbers, kinds))
}

pub(super) fn strip(key: &Key<'_>, numbers: &[u8], kinds: usize) -> Option<Strip> {
    key.length(numbers.len(), MAX_STRIP_STOPS)?;
    let gem = |&number: &u8| Some(Gem::from_index(key.whole(number.into(), 1..=kinds)? - 1));
    numbers.iter().map(gem).collect::<Option<_>>().map(Strip)
}
