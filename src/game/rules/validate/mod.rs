//! Turns a form into valid, normalised rules, or lists its faults (spec, section 1).

mod effects;
mod gems;
mod key;
mod layout;
mod level;

use std::cell::RefCell;

use self::key::{Key, optional};
use self::level::Section;
use super::form::{GameForm, LevelForm, PrizeForm};
use super::{Bonus, Fault, Level, Pay, Rules, RulesHash};
use crate::input::limits::{
    DEFAULT_MAX_SPINS, DEFAULT_MAX_STEPS, MAX_LEVELS, MAX_LIST_ENTRIES, MAX_PAY_HUNDREDTHS,
    MAX_SPINS, MAX_STEPS, MAX_TEXT_FILE_BYTES, MAX_TOTAL_BRICKS,
};
use crate::input::text::{excerpt, thousands};

/// The faults name their keys, and have no lines.
pub(super) fn validate(form: &GameForm) -> Result<Rules, Vec<Fault>> {
    let faults = RefCell::default();
    let rules = game(&Key::root(&faults), form);
    let faults = faults.into_inner();
    rules.filter(|_| faults.is_empty()).ok_or(faults)
}

fn game(root: &Key<'_>, form: &GameForm) -> Option<Rules> {
    let name = root.child("name").name(&form.name);
    let max_pay = cap(&root.child("max_win"), form.max_pay.unwrap_or(MAX_PAY_HUNDREDTHS));
    let max_steps = optional(form.max_steps, |n| root.child("max_steps").whole(n, 1..=MAX_STEPS));
    let max_spins = optional(form.max_spins, |n| root.child("max_spins").whole(n, 1..=MAX_SPINS));
    let bonus = optional(form.bonus.as_deref(), |prizes| bonus(&root.child("bonus"), prizes));

    let feature_forms = form.features.as_deref().unwrap_or_default();
    let section = |section: Section, forms: &[LevelForm]| {
        let mut number = 0;
        root.child(section.key()).list(forms, MAX_LEVELS, |key, form| {
            number += 1;
            level::level(key, section, number, form, feature_forms)
        })
    };
    let levels = section(Section::Level, &form.levels);
    let features = optional(form.features.as_deref(), |forms| section(Section::Feature, forms));
    let (levels, features) = (levels?, features?.unwrap_or_default());
    check_names(root, &levels, &features);
    check_journey(root, &levels, form.bonus.is_some())?;

    let rules = Rules {
        name: name?,
        max_pay: max_pay?,
        max_steps: max_steps?.unwrap_or(DEFAULT_MAX_STEPS),
        max_spins: max_spins?.unwrap_or(DEFAULT_MAX_SPINS),
        levels,
        features,
        bonus: bonus?,
        canonical: String::new(),
        hash: RulesHash([0; 32]),
        stake_step: 1,
    }
    .with_derived_fields();
    root.refuse_if(
        rules.canonical.len() > MAX_TEXT_FILE_BYTES,
        format!(
            "the canonical form has {} bytes, and a log holds at most {}",
            thousands(rules.canonical.len() as u64),
            thousands(MAX_TEXT_FILE_BYTES as u64)
        ),
        "use shorter strips or fewer reel sets; each level that is `like` another repeats its strips",
    )?;
    Some(rules)
}

fn cap(key: &Key<'_>, hundredths: u64) -> Option<Pay> {
    key.refuse_if(hundredths == 0, "the cap is 0", "write at least 0.01, or leave the key out")?;
    key.pay(hundredths)
}

fn bonus(key: &Key<'_>, prizes: &[PrizeForm]) -> Option<Bonus> {
    let pays = key.list(prizes, MAX_LIST_ENTRIES, |key, prize| key.child("pay").pay(prize.pay))?;
    Some(Bonus { weights: key.weights(prizes.iter().map(|prize| prize.weight), "`weight`")?, pays })
}

fn check_names(root: &Key<'_>, levels: &[Level], features: &[Level]) {
    let mut taken = Vec::new();
    for (section, levels) in [(Section::Level, levels), (Section::Feature, features)] {
        for (index, level) in levels.iter().enumerate() {
            let Some(name) = level.name() else { continue };
            root.child(section.key()).entry(index).child("name").refuse_if(
                taken.contains(&name),
                format!("an earlier level or feature is named \"{}\" too", excerpt(name)),
                "give each its own name",
            );
            taken.push(name);
        }
    }
}

fn check_journey(root: &Key<'_>, levels: &[Level], has_bonus: bool) -> Option<()> {
    let bricks: u32 = levels.iter().filter_map(Level::bricks).sum();
    if bricks == 0 {
        let cause = "a bonus ends a journey, and there is none";
        return root.child("bonus").refuse_if(has_bonus, cause, "give every level `bricks`");
    }
    if let Some(index) = levels.iter().position(|level| level.bricks.is_none()) {
        return root.child("level").entry(index).fault(
            "`bricks` is missing here, and set on another level",
            "give every level `bricks`, or none",
        );
    }
    root.child("level").entry(levels.len() - 1).refuse_if(
        bricks > MAX_TOTAL_BRICKS,
        format!("the levels have {} `bricks` in all", thousands(bricks)),
        format!("keep the sum to {}", thousands(MAX_TOTAL_BRICKS)),
    )
}
