//! A level's gems as the chance of a miss sees them: only where each starts to pay matters.

use crate::game::rules::{Level, Pay, Role};

#[derive(PartialEq)]
pub(super) struct Colour {
    /// By column, or by cell once a board is laid out for a sweep.
    pub chances: Vec<f64>,
    /// The least size that pays. Gems that never pay are one colour, whose cells join nothing.
    pub pays_from: Option<usize>,
}

/// The colours of a level's independent cells.
pub(super) struct Palette {
    pub colours: Vec<Colour>,
    /// By column.
    pub wild: Vec<f64>,
    /// A scatter that clears and pays. Others are among the gems that never pay.
    pub scatter: Option<Colour>,
}

impl Palette {
    /// `chances` are by gem, then by column.
    pub fn new(level: &Level, chances: &[Vec<f64>]) -> Result<Self, &'static str> {
        let (mut colours, mut wild, mut scatter) =
            (Vec::<Colour>::new(), vec![0.0; level.columns()], None);
        for ((gem, kind), chances) in level.gems().zip(chances) {
            let pays_from = |least: usize| {
                let pays = |size: &usize| level.listed_pay(gem, *size) > Pay::ZERO;
                let mut sizes = least..=level.grid().cell_count();
                let first = sizes.find(pays);
                let rest_pay = sizes.all(|size| pays(&size));
                rest_pay
                    .then_some(first)
                    .ok_or("a gem pays nothing for a larger group than one that it pays for")
            };
            let pays_from = match kind.role() {
                None => pays_from(level.min_group())?,
                Some(Role::Wild) => {
                    wild.clone_from(chances);
                    continue;
                }
                Some(Role::Scatter) if kind.clears() => pays_from(1)?,
                Some(Role::Scatter | Role::Multiplier | Role::Blocker | Role::Drill) => None,
            };
            let colour = Colour { chances: chances.clone(), pays_from };
            let inert = colours.iter_mut().find(|other| other.pays_from.or(pays_from).is_none());
            if let Some(inert) = inert {
                inert.chances.iter_mut().zip(chances).for_each(|(sum, chance)| *sum += chance);
            } else if pays_from.is_some() && kind.role().is_some() {
                scatter = Some(colour);
            } else {
                colours.push(colour);
            }
        }
        Ok(Self { colours, wild, scatter })
    }
}
