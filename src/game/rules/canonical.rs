//! The canonical form of valid rules: RFC 8785 JSON with defaults left out (spec, section 1).

use serde::Deserialize;

use super::form::{
    FORMAT, GameForm, GemForm, LevelForm, MatchForm, PrizeForm, ReelSetForm, ShapeFactorsForm,
    ValueForm,
};
use super::{Bonus, Fault, GemKind, GemSource, Level, Matching, Pay, Reels, Rules, Strip, Weights};
use crate::game::board::Gem;
use crate::input::limits::{DEFAULT_MAX_SPINS, DEFAULT_MAX_STEPS, MAX_PAY_HUNDREDTHS};
use crate::input::text::excerpt;

/// Why JSON is not the form of any rules that this version knows.
pub(super) enum Unreadable {
    /// It has a later format, or a key or word that a later version may have added.
    Later(Fault),
    Invalid(Fault),
}

pub(super) fn read(json: &str) -> Result<GameForm, Unreadable> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }
    if let Ok(Versioned { format }) = serde_json::from_str(json)
        && format != FORMAT
    {
        let cause = format!("the rules have format {format}, and this gemfall reads {FORMAT}");
        let fault = Fault::new(None, cause, "upgrade gemfall");
        return Err(if format > FORMAT {
            Unreadable::Later(fault)
        } else {
            Unreadable::Invalid(fault)
        });
    }
    serde_json::from_str(json).map_err(|error| {
        let (line, message) = (Some(error.line()), error.to_string());
        let cause = format!("these are not canonical rules: {}", excerpt(&message));
        // serde names these two faults only in its message.
        if message.starts_with("unknown field") || message.starts_with("unknown variant") {
            let remedy = "if a later gemfall wrote them, upgrade; otherwise correct the spelling";
            return Unreadable::Later(Fault::new(line, cause, remedy));
        }
        let remedy = "copy all that `gemfall check --canonical` prints, or write the rules as TOML";
        Unreadable::Invalid(Fault::new(line, cause, remedy))
    })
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
            format: FORMAT,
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
        let [_line, factors @ ..] = level.shape_factors.map(|factor| unless(1, factor.into()));
        LevelForm {
            bricks: level.bricks.map(u64::from),
            cell_multipliers: unless(Vec::new(), widened(&level.cell_multipliers)),
            columns: level.columns() as u64,
            cost: unless(Pay::STAKE.0, level.cost.0),
            diagonals: unless(false, diagonals),
            feature: self.feature_of(level).and_then(|feature| feature.name.clone()),
            gems: level.gems().map(|(gem, kind)| gem_form(&level.source, gem, kind)).collect(),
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

fn gem_form(source: &GemSource, gem: Gem, kind: &GemKind) -> GemForm {
    let across = |columns: &[Weights]| -> Vec<u32> {
        columns.iter().map(|weights| weights.each()[gem.index()]).collect()
    };
    let (weights, refill_weights) = match source {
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
