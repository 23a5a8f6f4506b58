use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::arguments::{LevelChoice, Threads};
use super::failure::{Exit, Outcome};
use super::input::{DEFAULT_RULES, chosen_levels, load_rules};
use super::output::Console;
use super::progress::with_bar_of;
use crate::math::exact::ExactMethod;
use crate::math::run::RunControl;
use crate::report::exact::write_exact;

#[derive(Args)]
#[command(after_help = "Example:\n  gemfall exact duobao --level 2")]
pub(super) struct Exact {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// Only this level, by its number or its name [default: every level]
    #[arg(long, value_name = "L")]
    level: Option<LevelChoice>,
    #[command(flatten)]
    threads: Threads,
}

impl Exact {
    pub fn run(self, console: &mut Console) -> Outcome {
        let rules = load_rules(&self.rules)?;
        let levels = chosen_levels(&rules, LevelChoice::number(self.level.as_ref(), &rules)?)?;
        // Any level's refusal comes before the work on the first.
        let methods = levels.iter().map(|level| ExactMethod::new(&rules, level));
        let methods = methods.collect::<Result<Vec<_>, _>>()?;
        self.threads.start()?;

        let (control, mut results) = (RunControl::default(), Vec::new());
        for (level, method) in levels.iter().zip(methods) {
            let label = format!("every stop of level {}", level.number());
            let odds = match method.stops() {
                Some(stops) => {
                    with_bar_of("spins", &label, Some(stops), &control, || method.run(&control))
                }
                None => method.run(&control),
            };
            let odds = odds.expect("nothing asks this run to stop");
            if console.json {
                results.push(odds);
            } else {
                write_exact(console, &rules, level, &odds)?;
                console.flush()?;
            }
        }
        if console.json {
            console.json_line(&json!({"results": results}))?;
        }
        Ok(Exit::Success)
    }
}
