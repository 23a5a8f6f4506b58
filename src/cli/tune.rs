use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::arguments::{PolicyArgument, Threads, level_number, points, rate};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, chosen_levels, load_editable_rules};
use super::output::{Console, OutputFile};
use super::progress::{interruptible, with_bar};
use super::reports::warn_of_skill;
use crate::game::board::Gem;
use crate::game::rules::decimal::Decimal;
use crate::game::rules::edit::RulesFile;
use crate::game::rules::{Level, Role, Rules, Weights};
use crate::math::chances::shifted;
use crate::math::tune::{Freedom, Target, tune};
use crate::math::weight_sheet::find_gem;
use crate::report::workbench::tuning_table;

/// Change the weights as little as possible to reach a target RTP, and confirm it on fresh seeds
#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall tune mine.toml --rtp 96% --out tuned.toml
  gemfall tune duobao --level 3 --rtp 94% --hit-rate 40% --hold diamond --out tuned.toml

A level's RTP here includes the bonus that its drills earn, so that changing the stake between
levels gains nothing. Drills keep their chance, and with it the journey's pace.")]
pub(super) struct Tune {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// The return to reach, such as 96%
    #[arg(long, value_name = "RATE", value_parser = rate)]
    rtp: f64,
    /// Also reach this share of rounds that pay, such as 40%
    #[arg(long, value_name = "RATE", value_parser = rate)]
    hit_rate: Option<f64>,
    /// Tune only this level [default: each level in turn]
    #[arg(long, value_name = "L", value_parser = level_number)]
    level: Option<u8>,
    /// Reach the targets over the whole journey, and let the levels differ
    #[arg(long, conflicts_with = "level")]
    journey: bool,
    /// A gem, by name or number, that keeps its chance. May be repeated
    #[arg(long, value_name = "GEM", allow_hyphen_values = true)]
    hold: Vec<String>,
    /// How far from the targets the confirming run may land. Half of it takes four times as long
    #[arg(long, value_name = "POINTS", default_value = "0.25%", value_parser = points)]
    tolerance: f64,
    /// The rules file to write. It keeps the comments, and may be the file that was read
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    player: PolicyArgument,
    #[command(flatten)]
    threads: Threads,
}

impl Tune {
    pub fn run(self, console: &mut Console) -> Outcome {
        let (mut rules, mut file) = load_editable_rules(&self.rules)?;
        if self.journey && rules.total_bricks().is_none() {
            return Err(Failure::usage(
                "this game has no bricks, and so no journey; leave --journey out",
            ));
        }
        if self.hit_rate.is_some_and(|rate| rate >= 1.0) {
            return Err(Failure::usage(
                "a hit rate is a share of the rounds; ask for less than 100%",
            ));
        }
        let freedom = self.freedom(chosen_levels(&rules, self.level)?)?;
        drop(OutputFile::create(&self.out, &[])?);
        self.threads.start()?;

        let (target, watch) = (
            Target {
                rtp: self.rtp,
                hit_rate: self.hit_rate,
                tolerance: self.tolerance,
                policy: self.player.policy,
            },
            interruptible(),
        );
        let mut results = Vec::new();
        for part in freedom.chunks(if self.journey { freedom.len() } else { 1 }) {
            let title =
                if self.journey { "the journey".into() } else { format!("level {}", part[0].0) };
            let tuned = with_bar(&format!("tuning {title}"), None, watch, || {
                tune(&rules, &part.to_vec(), target, watch)
            });
            let tuned = tuned.map_err(|error| match watch.is_stopped() {
                true => Failure::interrupted(),
                false => Failure::usage(format!("{title}: {error}")),
            })?;
            for (number, factors) in &tuned.factors {
                write_weights(&mut file, rules.level(*number)?, factors);
            }
            if !console.json {
                writeln!(console, "{}", tuning_table(&rules, &tuned))?;
                console.flush()?;
            }
            rules = tuned.rules.clone();
            results.push(tuned);
        }

        if Rules::parse(file.text()).ok().as_ref() != Some(&rules) {
            return Err(Failure::usage(
                "the weights could not be put into this file's layout; tune the output of `gemfall check --canonical`",
            ));
        }
        OutputFile::create(&self.out, &[])?.finish_with(file.text())?;
        if console.json {
            console.json_line(&json!({"results": results, "rules_hash": rules.hash()}))?;
        } else {
            writeln!(console, "Wrote {}, with rules hash {}", self.out.display(), rules.hash())?;
        }
        warn_of_skill(&rules, self.player.policy);
        Ok(Exit::Success)
    }

    fn freedom(&self, levels: &[Level]) -> Outcome<Freedom> {
        for name in &self.hold {
            if levels.iter().all(|level| find_gem(level, name).is_err()) {
                find_gem(&levels[0], name)
                    .map_err(|cause| Failure::usage(format!("--hold: {cause}")))?;
            }
        }
        let free_gems = |level: &Level| {
            let is_held = |gem| self.hold.iter().any(|name| find_gem(level, name) == Ok(gem));
            let appears = |gem: Gem| {
                level.opening_weights().iter().any(|weights| weights.each()[gem.index()] > 0)
            };
            let free = level.gems().filter(|&(gem, kind)| {
                kind.role() != Some(Role::Drill) && appears(gem) && !is_held(gem)
            });
            (level.number(), free.map(|(gem, _)| gem).collect())
        };
        Ok(levels.iter().map(free_gems).collect())
    }
}

/// Writes each column's weights with a sum in the hundreds, so that they read like percentages.
fn write_weights(file: &mut RulesFile, level: &Level, factors: &[(Gem, f64)]) {
    let as_toml = |columns: &[Weights], gem: Gem| {
        let in_column = |weights| {
            let whole = shifted(weights, factors);
            Decimal::new(whole[gem.index()].into(), whole.iter().sum::<u32>().ilog10() - 2)
                .to_string()
        };
        let numbers: Vec<_> = columns.iter().map(in_column).collect();
        if numbers.iter().all(|number| *number == numbers[0]) {
            numbers[0].clone()
        } else {
            format!("[{}]", numbers.join(", "))
        }
    };
    for (gem, _) in level.gems() {
        let (opening, refill) =
            (as_toml(level.opening_weights(), gem), as_toml(level.refill_weights(), gem));
        file.set(level.number(), gem, "weight", Some(&opening));
        file.set(
            level.number(),
            gem,
            "refill_weight",
            Some(&*refill).filter(|&refill| refill != opening),
        );
    }
}
