//! Sorts all that a level's rounds drew into sequences, one for each kind of draw.

use std::collections::BTreeMap;

use super::sequence::Sequence;
use crate::game::outcome::{ChoiceMade, Round, Spin, Topic};
use crate::game::rules::{Choice, GemSource, Level, Rules};
use crate::game::session::PlayedRound;

#[derive(Default)]
struct Sequences {
    gems: Sequence,
    sets: Sequence,
    stops: Sequence,
    factors: Sequence,
    heights: Sequence,
    side_stops: Sequence,
    effects: Sequence,
    prizes: Sequence,
    /// Those of the rounds that would have followed a close.
    unplayed_prizes: Sequence,
}

/// Which table of its sequence each draw of a spin comes from.
struct SpinTables {
    source: SourceTables,
    /// The table of the multiplier gem, and the factor of each entry.
    factors: Option<(usize, Vec<u32>)>,
    /// By topic and number of options. Those of equal weights are added as they come up.
    choices: BTreeMap<(Topic, u16), usize>,
}

enum SourceTables {
    Weights {
        opening: Vec<usize>,
        refill: Vec<usize>,
        rows: usize,
        /// With moves, an opening board is drawn until it has no run, so its gems are not independent.
        cells_left_out: usize,
    },
    Reels {
        set: usize,
        /// For each set, one for each of its strips.
        stops: Vec<Vec<usize>>,
    },
}

pub(super) struct DrawCounts {
    sequences: Sequences,
    paid: SpinTables,
    free: Option<SpinTables>,
}

impl Sequences {
    fn of(&mut self, topic: Topic) -> &mut Sequence {
        match topic {
            Topic::Height(_) => &mut self.heights,
            Topic::SideStop(_) => &mut self.side_stops,
            Topic::Chance(_) | Topic::Count(_) | Topic::Pick(_) | Topic::Becomes(_) => {
                &mut self.effects
            }
        }
    }
}

impl SpinTables {
    fn new(level: &Level, sequences: &mut Sequences) -> Self {
        let mut choices = BTreeMap::new();
        let mut add = |topic, choice: &Choice| {
            let weights = choice.weights().each();
            choices.insert((topic, weights.len() as u16), sequences.of(topic).table(weights));
        };
        (0..).zip(level.heights()).for_each(|(column, choice)| add(Topic::Height(column), choice));
        for (index, effect) in (0..).zip(level.effects()) {
            add(Topic::Chance(index), &effect.chance);
            effect.count.iter().for_each(|choice| add(Topic::Count(index), choice));
            effect.becomes.iter().for_each(|choice| add(Topic::Becomes(index), choice));
        }
        let Sequences { gems, sets, stops, factors, .. } = sequences;
        let source = match level.source() {
            GemSource::Weights(weights) => SourceTables::Weights {
                opening: weights.opening.iter().map(|column| gems.table(column.each())).collect(),
                refill: weights.refill.iter().map(|column| gems.table(column.each())).collect(),
                rows: level.rows(),
                cells_left_out: level.moves().map_or(0, |_| level.grid().cell_count()),
            },
            GemSource::Reels(reels) => SourceTables::Reels {
                set: sets.table(reels.weights.each()),
                stops: (reels.sets.iter())
                    .map(|set| {
                        set.all_strips()
                            .map(|strip| stops.table(&vec![1; strip.length()]))
                            .collect()
                    })
                    .collect(),
            },
        };
        let factors = level.multiplier_gem().map(|(_, values)| {
            // A log shows the factor, and not which of two entries with that factor was drawn.
            let mut distinct = values.factors.clone();
            distinct.sort();
            distinct.dedup();
            let weights: Vec<_> = distinct.iter().map(|&factor| values.weight_of(factor)).collect();
            (factors.table(&weights), distinct)
        });
        Self { source, factors, choices }
    }

    fn add(&mut self, spin: &Spin, sequences: &mut Sequences) {
        for &ChoiceMade { topic, option, options } in &spin.choices {
            let sequence = sequences.of(topic);
            let table = self
                .choices
                .entry((topic, options))
                .or_insert_with(|| sequence.table(&vec![1; options.into()]));
            sequence.add(*table, option.into());
        }
        match &self.source {
            SourceTables::Weights { opening, refill, rows, cells_left_out } => {
                for (cell, gem) in spin.matrix.gems().iter().enumerate().skip(*cells_left_out) {
                    let (column, row) = (cell % opening.len(), cell / opening.len());
                    let tables = if row < *spin.heights.get(column).unwrap_or(rows) {
                        opening
                    } else {
                        refill
                    };
                    sequences.gems.add(tables[column], gem.index());
                }
            }
            SourceTables::Reels { set, stops } => {
                let drawn = spin.stops.as_ref().expect("a spin on reels has stops");
                sequences.sets.add(*set, drawn.set);
                let drawn_stops = drawn.opening.iter().chain(&drawn.refill);
                for (&table, &stop) in stops[drawn.set].iter().zip(drawn_stops) {
                    sequences.stops.add(table, stop.into());
                }
            }
        }
        if let Some((table, factors)) = &self.factors {
            let entries = spin.multiplier_gems.iter().map(|gem| factors.binary_search(&gem.factor));
            entries.flatten().for_each(|entry| sequences.factors.add(*table, entry));
        }
    }
}

impl DrawCounts {
    pub fn new(rules: &Rules, level: &Level) -> Self {
        let mut sequences = Sequences::default();
        let paid = SpinTables::new(level, &mut sequences);
        let free = rules.feature_of(level).map(|feature| SpinTables::new(feature, &mut sequences));
        if let Some(bonus) = rules.bonus() {
            sequences.prizes.table(bonus.weights.each());
            sequences.unplayed_prizes.table(bonus.weights.each());
        }
        Self { sequences, paid, free }
    }

    pub fn add(&mut self, round: &Round) {
        self.paid.add(&round.paid_spin, &mut self.sequences);
        if let Some(free) = &mut self.free {
            round.free_spins.iter().for_each(|spin| free.add(spin, &mut self.sequences));
        }
    }

    pub fn add_prize(&mut self, round: &PlayedRound, was_played: bool) {
        let Sequences { prizes, unplayed_prizes, .. } = &mut self.sequences;
        let sequence = if was_played { prizes } else { unplayed_prizes };
        round.bonus.iter().for_each(|bonus| sequence.add(0, bonus.prize - 1));
    }

    pub fn named(&self) -> [(&'static str, &Sequence); 9] {
        let Sequences {
            gems,
            sets,
            stops,
            factors,
            heights,
            side_stops,
            effects,
            prizes,
            unplayed_prizes,
        } = &self.sequences;
        [
            ("gems", gems),
            ("reel sets", sets),
            ("stops", stops),
            ("factors", factors),
            ("heights", heights),
            ("side reel stops", side_stops),
            ("effects' choices", effects),
            ("prizes", prizes),
            ("unplayed prizes", unplayed_prizes),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::board::{Gem, Matrix};
    use crate::game::fair::Nonce;
    use crate::math::run::Seeds;
    use crate::testing::frozen;

    /// Its paid spin is on strips, and its free spins have multiplier gems.
    const STRIPS: &str = r#"
        name = "strips"
        [[level]]
        size = 3
        match = "anywhere"
        min_group = 7
        feature = "free"
        gem = [{ name = "a", pays = [1] }, { name = "b", pays = [1] }, { name = "s", role = "scatter", spins = { 0 = 2 } }]
        reels = [
          { weight = 2, strips = [["a", "b", "s", "a", "b"], ["a", "b", "b", "a"], ["a", "b", "a"]] },
          { strips = [["a", "b"], ["b", "a"], ["a", "b"]], refill_strips = [["b", "a", "a"], ["a", "b"], ["b"]] },
        ]
        [[feature]]
        name = "free"
        size = 3
        match = "anywhere"
        min_group = 7
        gem = [
          { name = "a", weight = 2, pays = [1] },
          { name = "m", weight = 1, role = "multiplier", values = [{ factor = 2, weight = 3 }, { factor = 5, weight = 2 }, { factor = 9, weight = 1 }] },
        ]"#;

    /// The p-values for one kind of draw over some rounds, after `tamper` has had each.
    fn p_values(rules: &Rules, of: &str, seed: &str, tamper: impl Fn(&mut Round)) -> Vec<f64> {
        let resolver = Seeds::named(seed).resolver(rules, &rules.levels()[0]);
        let mut counts = DrawCounts::new(rules, resolver.level);
        for nonce in Nonce::FIRST.run_of(400).unwrap() {
            let mut round = resolver.round(nonce);
            tamper(&mut round);
            counts.add(&round);
        }
        let (_, sequence) = counts.named().into_iter().find(|(name, _)| *name == of).unwrap();
        sequence.results().into_iter().map(|(.., p_value)| p_value).collect()
    }

    #[test]
    fn honest_draws_give_even_p_values() {
        let (strips, mechanics) = (Rules::parse(STRIPS).unwrap(), frozen("mechanics"));
        for (rules, of) in [
            (&frozen("reels"), "gems"),
            (&strips, "stops"),
            (&strips, "factors"),
            (&mechanics, "gems"),
            (&mechanics, "heights"),
            (&mechanics, "effects' choices"),
        ] {
            let runs: Vec<_> =
                (0..200).map(|seed| p_values(rules, of, &seed.to_string(), |_| {})).collect();
            // In 400 rounds, effects draw often enough for only two of the three tests to be run.
            for test in 0..if of == "effects' choices" { 2 } else { 3 } {
                let below = |bound| runs.iter().filter(|run| run[test] < bound).count();
                let (half, twentieth) = (below(0.5), below(0.05));
                assert!(
                    (80..=120).contains(&half) && (3..=19).contains(&twentieth),
                    "{of}, test {test}: {half} and {twentieth}"
                );
            }
        }
    }

    #[test]
    fn each_kind_of_tampering_is_seen() {
        let (reels, strips) = (frozen("reels"), Rules::parse(STRIPS).unwrap());
        let with_gems = |tamper: fn(&mut Vec<Gem>)| {
            p_values(&reels, "gems", "a", |round| {
                let mut gems = round.paid_spin.matrix.gems().to_vec();
                tamper(&mut gems);
                round.paid_spin.matrix = Matrix::new(6, gems);
            })
        };
        assert!(with_gems(|gems| gems[2] = Gem::from_index(0))[0] < 1e-6);
        let copied =
            with_gems(|gems| (2..30).step_by(6).for_each(|cell| gems[cell + 1] = gems[cell]));
        assert!(copied[1] < 1e-6 && copied[2] < 1e-6);

        let fixed_stop = |round: &mut Round| round.paid_spin.stops.as_mut().unwrap().opening[0] = 0;
        assert!(p_values(&strips, "stops", "a", fixed_stop)[0] < 1e-6);
        let first_set = |round: &mut Round| round.paid_spin.stops.as_mut().unwrap().set = 0;
        assert!(p_values(&strips, "reel sets", "a", first_set)[0] < 1e-6);
        let low_factors = |round: &mut Round| {
            round.free_spins[0].multiplier_gems.iter_mut().for_each(|gem| gem.factor = 2);
        };
        assert!(p_values(&strips, "factors", "a", low_factors)[0] < 1e-6);
        let first_options =
            |round: &mut Round| round.paid_spin.choices.iter_mut().for_each(|made| made.option = 0);
        for of in ["heights", "side reel stops", "effects' choices"] {
            assert!(p_values(&frozen("mechanics"), of, "a", first_options)[0] < 1e-6, "{of}");
        }
    }
}
