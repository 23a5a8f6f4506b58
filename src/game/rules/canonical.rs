//! The canonical form of valid rules: RFC 8785 JSON with defaults left out (spec, section 1).

use serde_json::Value;

use super::form::{
    ChoiceForm, EffectForm, GameForm, GemForm, LATEST_FORMAT, LevelForm, MatchForm, OptionForm,
    PrizeForm, ReelSetForm, ShapeFactorsForm, SideReelForm, ValueForm,
};
use super::{
    Area, Bonus, Choice, Effect, FactorRule, Fault, GemKind, GemSource, Kept, Level, Matching,
    Moment, Pay, Reels, Role, Rules, Strip, Weights,
};
use crate::game::board::{Gem, GemSet};
use crate::input::limits::{DEFAULT_MAX_SPINS, DEFAULT_MAX_STEPS, MAX_PAY_HUNDREDTHS};
use crate::input::text::excerpt;

/// Why JSON is not the form of any rules that this version knows.
pub(super) enum Unreadable {
    /// It has a later format, or a key or word that a later version may have added.
    Later(Fault),
    Invalid(Fault),
}

pub(super) fn read(json: &str) -> Result<GameForm, Unreadable> {
    let format = |game: &Value| {
        game["format"].as_u64().filter(|format| !(1..=LATEST_FORMAT).contains(format))
    };
    let game: Value = serde_json::from_str(json).unwrap_or_default();
    let is_later = format(&game) > Some(LATEST_FORMAT) || has_later_key(&game, "game");
    let fault = match (format(&game), serde_json::from_str(json)) {
        (None, Ok(form)) => return Ok(form),
        (Some(format), _) => {
            let cause = format!(
                "the rules have format {format}, and this gemfall reads 1 to {LATEST_FORMAT}"
            );
            Fault::new(None, cause, "upgrade gemfall")
        }
        (None, Err(error)) => Fault::new(
            Some(error.line()),
            format!("these are not canonical rules: {}", excerpt(&error.to_string())),
            if is_later {
                "if a later gemfall wrote them, upgrade; otherwise correct the spelling"
            } else {
                "copy all that `gemfall check --canonical` prints, or write the rules as TOML"
            },
        ),
    };
    Err(if is_later { Unreadable::Later(fault) } else { Unreadable::Invalid(fault) })
}

/// Whether the value of `key` has, at any depth, a key or a word that this version lacks (rule 5.5).
fn has_later_key(value: &Value, key: &str) -> bool {
    let keys = |keys: &'static str| keys.split_whitespace().collect();
    let known: Vec<&str> = match key {
        "game" => keys("bonus features format levels max_pay max_spins max_steps name"),
        "levels" | "features" => keys(
            "bricks cascade cell_multipliers columns cost diagonals effects factors feature gems \
             heights keep match max_group_factor min_group moves multipliers name paylines reels \
             rows shape_factors side_reels tall_columns",
        ),
        "gems" => keys(
            "clears counts_as factor min_group name pays refill_weights role spins values weights",
        ),
        "effects" => keys(
            "area becomes chance columns count each meter min_cells min_height on sources targets",
        ),
        "reels" => keys("refill_strips strips weight"),
        "side_reels" => keys("columns strip"),
        "values" => keys("factor weight"),
        "bonus" => keys("pay weight"),
        "shape_factors" => ShapeFactorsForm::KEYS.into(),
        "match" => MatchForm::NAMED.map(|(word, _)| word).into(),
        "factors" => FactorRule::NAMED.map(|(word, _)| word).into(),
        "on" => Moment::NAMED.map(|(word, _)| word).into(),
        "area" => Area::NAMED.map(|(word, _)| word).into(),
        "role" => Role::ALL.map(Role::name).into(),
        "keep" => Kept::ALL.map(Kept::name).into(),
        _ => return false,
    };
    let is_a_word = ["match", "factors", "on", "area", "role", "keep"].contains(&key);
    let is_later = |value: &Value| match value {
        Value::String(word) if is_a_word => !known.contains(&word.as_str()),
        Value::Object(object) if !is_a_word => object
            .iter()
            .any(|(key, value)| !known.contains(&key.as_str()) || has_later_key(value, key)),
        _ => false,
    };
    match (value, ["game", "shape_factors"].contains(&key) || (is_a_word && key != "keep")) {
        (single, true) => is_later(single),
        (list, false) => list.as_array().is_some_and(|list| list.iter().any(is_later)),
    }
}

impl Rules {
    /// The canonical form as data, which may be changed and given to `Rules::from_form`.
    pub(crate) fn form(&self) -> GameForm {
        let prizes = |bonus: &Bonus| {
            let prizes = bonus.pays.iter().zip(bonus.weights.each());
            prizes.map(|(pay, &weight)| PrizeForm { pay: pay.0, weight }).collect()
        };
        let forms = |levels: &[Level]| levels.iter().map(|level| self.level_form(level)).collect();
        GameForm {
            bonus: self.bonus.as_ref().map(prizes),
            features: unless(Vec::new(), forms(&self.features)),
            format: self.levels.iter().chain(&self.features).map(Level::format).fold(1, u64::max),
            levels: forms(&self.levels),
            max_pay: unless(MAX_PAY_HUNDREDTHS, self.max_pay.0),
            max_spins: unless(DEFAULT_MAX_SPINS as u64, self.max_spins as u64),
            max_steps: unless(DEFAULT_MAX_STEPS as u64, self.max_steps as u64),
            name: self.name.clone(),
        }
    }

    fn level_form(&self, level: &Level) -> LevelForm {
        let (matching, diagonals) = match level.matching {
            Matching::Groups => (MatchForm::Groups, false),
            Matching::Lines => (MatchForm::Lines, false),
            Matching::LinesAndDiagonals => (MatchForm::Lines, true),
            Matching::Anywhere => (MatchForm::Anywhere, false),
            Matching::Ways => (MatchForm::Ways, false),
            Matching::Paylines => (MatchForm::Paylines, false),
        };
        let from_the_top =
            |line: &Vec<u8>| line.iter().map(|&row| level.rows() as u64 - u64::from(row)).collect();
        let side_reels = level.side_reels.iter().map(|reel| SideReelForm {
            columns: from_one(&reel.columns),
            strip: reel.strip.gems().iter().map(|gem| gem.number()).collect(),
        });
        let [_line, factors @ ..] = level.shape_factors.map(|factor| unless(1, factor.into()));
        LevelForm {
            bricks: level.bricks.map(u64::from),
            cascade: unless(true, level.cascades),
            effects: unless(
                Vec::new(),
                level.effects.iter().map(|it| effect_form(level, it)).collect(),
            ),
            factors: unless(FactorRule::Add, level.factor_rule),
            heights: unless(Vec::new(), level.heights.iter().map(choice_form).collect()),
            max_group_factor: level.max_group_factor.map(u64::from),
            side_reels: unless(Vec::new(), side_reels.collect()),
            tall_columns: unless(Vec::new(), from_one(&level.tall_columns)),
            cell_multipliers: unless(Vec::new(), widened(&level.cell_multipliers)),
            columns: level.columns() as u64,
            cost: unless(Pay::STAKE.0, level.cost.0),
            diagonals: unless(false, diagonals),
            feature: self.feature_of(level).and_then(|feature| feature.name.clone()),
            gems: level.gems().map(|(gem, kind)| gem_form(level, gem, kind)).collect(),
            keep: unless(Vec::new(), level.keep.clone()),
            matching: unless(MatchForm::Groups, matching),
            min_group: level.min_group as u64,
            moves: level.moves.map(u64::from),
            multipliers: unless(vec![1], widened(&level.multipliers)),
            name: level.name.clone(),
            paylines: unless(Vec::new(), level.paylines.iter().map(from_the_top).collect()),
            reels: match &level.source {
                GemSource::Weights(_) => None,
                GemSource::Reels(reels) => Some(reel_forms(reels)),
            },
            rows: level.rows() as u64,
            shape_factors: unless(ShapeFactorsForm::default(), ShapeFactorsForm::new(factors)),
        }
    }
}

fn unless<T: PartialEq>(default: T, value: T) -> Option<T> {
    (value != default).then_some(value)
}

fn widened(numbers: &[u32]) -> Vec<u64> {
    numbers.iter().map(|&number| number.into()).collect()
}

fn from_one(columns: &[usize]) -> Vec<u64> {
    columns.iter().map(|&column| column as u64 + 1).collect()
}

fn choice_form(choice: &Choice) -> ChoiceForm {
    choice.options().map(|(value, weight)| OptionForm { value: value.into(), weight }).collect()
}

fn effect_form(level: &Level, effect: &Effect) -> EffectForm {
    let unless_all = |gems: GemSet| {
        let numbers: Vec<_> = gems.iter().map(|gem| gem.number().into()).collect();
        (numbers.len() < level.kinds.len()).then_some(numbers)
    };
    EffectForm {
        area: effect.area,
        becomes: effect.becomes.as_ref().map(choice_form),
        chance: (effect.chance.values() != [1]).then(|| choice_form(&effect.chance)),
        columns: (effect.columns.len() < level.columns()).then(|| from_one(&effect.columns)),
        count: effect.count.as_ref().map(choice_form),
        each: unless(false, effect.each),
        meter: unless(0, effect.meter.into()),
        min_cells: unless(0, effect.min_cells as u64),
        min_height: unless(1, effect.min_height as u64),
        on: effect.on,
        sources: unless_all(effect.sources),
        targets: unless_all(effect.targets),
    }
}

fn gem_form(level: &Level, gem: Gem, kind: &GemKind) -> GemForm {
    let across = |columns: &[Weights]| -> Vec<u32> {
        columns.iter().map(|weights| weights.each()[gem.index()]).collect()
    };
    let (weights, refill_weights) = match &level.source {
        GemSource::Weights(weights) => {
            let opening = across(&weights.opening);
            (Some(opening.clone()), unless(opening, across(&weights.refill)))
        }
        GemSource::Reels(_) => (None, None),
    };
    let values = kind.values.as_ref().map(|values| {
        let entries = values.factors.iter().zip(values.weights.each());
        entries.map(|(&factor, &weight)| ValueForm { factor: factor.into(), weight }).collect()
    });
    GemForm {
        clears: unless(false, kind.clears),
        counts_as: kind.counts_as.map(|base| base.number().into()),
        factor: unless(1, kind.factor.into()),
        min_group: unless(level.min_group as u64, kind.least_size as u64)
            .filter(|_| kind.is_paying()),
        name: kind.name.clone(),
        pays: unless(Vec::new(), kind.pays.iter().map(|pay| pay.0).collect()),
        refill_weights,
        role: kind.role,
        spins: unless(Vec::new(), widened(&kind.spins)),
        values,
        weights,
    }
}

fn reel_forms(reels: &Reels) -> Vec<ReelSetForm> {
    let numbers = |strips: &Vec<Strip>| {
        strips.iter().map(|strip| strip.gems().iter().map(|gem| gem.number()).collect()).collect()
    };
    let sets = reels.sets.iter().zip(reels.weights.each());
    sets.map(|(set, &weight)| ReelSetForm {
        refill_strips: set.refill_strips.as_ref().map(numbers),
        strips: numbers(&set.strips),
        weight,
    })
    .collect()
}
