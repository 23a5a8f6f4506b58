//! The canonical form: RFC 8785 JSON with defaults left out.
//!
//! Fields are declared in alphabetical order, which is the order that the RFC asks for.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::{Bonus, Fault, Level, Matching, Pay, Role, Rules, RulesError, Weights, file};
use crate::input::limits::{DEFAULT_MAX_STEPS, MAX_PAY_HUNDREDTHS};
use crate::input::text::excerpt;

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GameForm {
    #[serde(skip_serializing_if = "Option::is_none")]
    bonus: Option<Vec<PrizeForm>>,
    format: u64,
    levels: Vec<LevelForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_pay: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_steps: Option<usize>,
    name: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PrizeForm {
    pay: u64,
    weight: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LevelForm {
    #[serde(skip_serializing_if = "Option::is_none")]
    bricks: Option<u32>,
    columns: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagonals: Option<bool>,
    gems: Vec<GemForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#match: Option<String>,
    min_group: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    moves: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    multipliers: Option<Vec<u32>>,
    rows: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    shape_factors: Option<BTreeMap<String, u32>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GemForm {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pays: Option<Vec<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refill_weights: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<Role>,
    weights: Vec<u32>,
}

pub(super) fn write(
    name: &str,
    max_pay: Pay,
    max_steps: usize,
    levels: &[Level],
    bonus: Option<&Bonus>,
) -> String {
    let prizes = |bonus: &Bonus| {
        let prizes = bonus.pays.iter().zip(bonus.weights.each());
        prizes.map(|(pay, &weight)| PrizeForm { pay: pay.0, weight }).collect()
    };
    let form = GameForm {
        bonus: bonus.map(prizes),
        format: FORMAT,
        levels: levels.iter().map(level_form).collect(),
        max_pay: unless(MAX_PAY_HUNDREDTHS, max_pay.0),
        max_steps: unless(DEFAULT_MAX_STEPS, max_steps),
        name: name.into(),
    };
    serde_json::to_string(&form).expect("the form has only text keys and whole numbers")
}

fn unless<T: PartialEq>(default: T, value: T) -> Option<T> {
    (value != default).then_some(value)
}

fn level_form(level: &Level) -> LevelForm {
    let gems = level.gems().map(|(gem, kind)| {
        let across = |columns: &[Weights]| -> Vec<u32> {
            columns.iter().map(|weights| weights.each()[gem.index()]).collect()
        };
        GemForm {
            name: kind.name.clone(),
            pays: unless(Vec::new(), kind.pays.iter().map(|pay| pay.0).collect()),
            refill_weights: unless(across(&level.opening_weights), across(&level.refill_weights)),
            role: kind.role,
            weights: across(&level.opening_weights),
        }
    });
    let factors =
        file::SHAPE_KEYS.iter().zip(&level.shape_factors[1..]).filter(|&(_, &factor)| factor != 1);
    LevelForm {
        bricks: level.bricks,
        columns: level.columns(),
        diagonals: unless(false, level.matching == Matching::LinesAndDiagonals),
        gems: gems.collect(),
        r#match: (level.matching != Matching::Groups).then(|| "lines".into()),
        min_group: level.min_group,
        multipliers: unless(vec![1], level.multipliers.clone()),
        moves: level.moves,
        rows: level.rows(),
        shape_factors: unless(
            BTreeMap::new(),
            factors.map(|(&key, &factor)| (key.into(), factor)).collect(),
        ),
    }
}

/// Reads canonical rules by way of the file format, so that both pass the same checks.
pub(super) fn read(json: &str) -> Result<Rules, RulesError> {
    file::read(&to_toml(json)?).map_err(|mut error| {
        // The user never saw the lines of the intermediate text.
        error.faults.iter_mut().for_each(|fault| fault.line = None);
        error
    })
}

pub(super) fn to_toml(json: &str) -> Result<String, RulesError> {
    let form: GameForm = serde_json::from_str(json).map_err(|error| {
        Fault::new(
            Some(error.line()),
            format!("these are not canonical rules: {}", excerpt(&error.to_string())),
            "copy all that `gemfall check --canonical` prints, or write the rules as TOML",
        )
    })?;
    if form.format != FORMAT {
        let cause =
            format!("the rules have format {}, and this gemfall reads {FORMAT}", form.format);
        return Err(Fault::new(None, cause, "upgrade gemfall").into());
    }
    Ok(as_toml(&form))
}

fn as_toml(form: &GameForm) -> String {
    /// These values are spelt alike in JSON and TOML, but for DEL, which no name may hold.
    fn put(toml: &mut String, key: &str, value: Option<impl Serialize>) {
        if let Some(json) = value.and_then(|value| serde_json::to_string(&value).ok()) {
            let _ = writeln!(toml, "{key} = {json}");
        }
    }
    let mut toml = String::from("pays_per = 100\n");
    put(&mut toml, "name", Some(&form.name));
    put(&mut toml, "max_steps", form.max_steps);
    if let Some(max_pay) = form.max_pay {
        let _ = writeln!(toml, "max_win = {max_pay}e-2");
    }
    for prize in form.bonus.iter().flatten() {
        let _ = writeln!(toml, "[[bonus]]\nweight = {}\npay = {}", prize.weight, prize.pay);
    }
    for level in &form.levels {
        toml.push_str("[[level]]\n");
        put(&mut toml, "columns", Some(level.columns));
        put(&mut toml, "rows", Some(level.rows));
        put(&mut toml, "min_group", Some(level.min_group));
        put(&mut toml, "match", level.r#match.as_ref());
        put(&mut toml, "diagonals", level.diagonals);
        put(&mut toml, "multipliers", level.multipliers.as_ref());
        put(&mut toml, "bricks", level.bricks);
        put(&mut toml, "moves", level.moves);
        for (shape, factor) in level.shape_factors.iter().flatten() {
            put(
                &mut toml,
                &format!("shape_factors.{}", serde_json::Value::from(&**shape)),
                Some(factor),
            );
        }
        for gem in &level.gems {
            toml.push_str("[[level.gem]]\n");
            put(&mut toml, "name", Some(&gem.name));
            put(&mut toml, "weight", Some(&gem.weights));
            put(&mut toml, "refill_weight", gem.refill_weights.as_ref());
            put(&mut toml, "pays", gem.pays.as_ref());
            put(&mut toml, "role", gem.role);
        }
    }
    toml
}
