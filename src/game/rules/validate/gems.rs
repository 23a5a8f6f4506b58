//! Checks a level's gems, and the weights or strips that they are dealt from.

use super::key::{Key, optional, without_repeats_or_zeros, without_trailing_repeats};
use crate::game::board::{Gem, Grid};
use crate::game::rules::form::{GemForm, LevelForm, ReelSetForm, ValueForm};
use crate::game::rules::{
    ColumnWeights, Factors, GemKind, GemSource, ReelSet, Reels, Role, Strip, Weights,
};
use crate::input::limits::{
    MAX_FACTOR, MAX_GEM_KINDS, MAX_LIST_ENTRIES, MAX_REEL_SETS, MAX_SPINS, MAX_STRIP_STOPS,
};

/// `sizes` is how many sizes a paying gem's group can have.
pub(super) fn kinds(
    key: &Key<'_>,
    forms: &[GemForm],
    grid: Grid,
    sizes: usize,
) -> Option<Vec<GemKind>> {
    let kinds = key.list(forms, MAX_GEM_KINDS, |key, form| kind(key, form, grid, sizes))?;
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

fn kind(key: &Key<'_>, form: &GemForm, grid: Grid, sizes: usize) -> Option<GemKind> {
    let name = key.child("name").name(&form.name);
    let only_for = [
        ("spins", form.spins.is_some(), Role::Scatter),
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
    let plain = GemKind {
        name: name?,
        role: form.role,
        pays: Vec::new(),
        spins: Vec::new(),
        clears: false,
        values: None,
    };
    let (pays_key, pays) = (key.child("pays"), form.pays.as_deref());
    match (form.role, pays) {
        (None, None) => pays_key.missing("`pays = [2, 5, 10]`, or a `role`"),
        (None, Some(pays)) => {
            let mut pays = pays_key.list(pays, MAX_LIST_ENTRIES, |key, &pay| key.pay(pay))?;
            pays.truncate(sizes);
            Some(GemKind { pays: without_trailing_repeats(pays), ..plain })
        }
        (Some(Role::Scatter), _) => scatter(key, form, grid, plain),
        (Some(Role::Multiplier), None) => {
            let values = factors(&key.child("values"), form.values.as_deref())?;
            Some(GemKind { values: Some(values), ..plain })
        }
        (Some(Role::Drill | Role::Wild | Role::Blocker), None) => Some(plain),
        (Some(role @ (Role::Drill | Role::Wild | Role::Blocker | Role::Multiplier)), Some(_)) => {
            let cause = format!("a {} has no pays of its own", role.name());
            pays_key.fault(cause, "remove `pays`, or remove `role`")
        }
    }
}

fn scatter(key: &Key<'_>, form: &GemForm, grid: Grid, plain: GemKind) -> Option<GemKind> {
    /// Its entries are for 0 scatters up to a board full of them.
    fn by_count<T: PartialEq + Default>(
        key: &Key<'_>,
        list: Option<&[u64]>,
        grid: Grid,
        check: impl Fn(u64) -> Option<T>,
    ) -> Option<Vec<T>> {
        let Some(list) = list else { return Some(Vec::new()) };
        key.length(list.len(), MAX_LIST_ENTRIES + 1)?;
        let mut list: Vec<_> = list.iter().map(|&entry| check(entry)).collect::<Option<_>>()?;
        list.truncate(grid.cell_count() + 1);
        Some(without_repeats_or_zeros(list))
    }
    let (pays_key, spins_key) = (key.child("pays"), key.child("spins"));
    let pays = by_count(&pays_key, form.pays.as_deref(), grid, |pay| pays_key.pay(pay));
    let spins = by_count(&spins_key, form.spins.as_deref(), grid, |spins| {
        spins_key.whole(spins, 0..=MAX_SPINS as u32)
    });
    let kind = GemKind { pays: pays?, spins: spins?, clears: form.clears == Some(true), ..plain };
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
    key.list(numbers, grid.columns, |key, strip| {
        key.length(strip.len(), MAX_STRIP_STOPS)?;
        let gem = |&number: &u8| Some(Gem::from_index(key.whole(number.into(), 1..=kinds)? - 1));
        strip.iter().map(gem).collect::<Option<_>>().map(Strip)
    })
}
