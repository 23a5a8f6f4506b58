use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::arguments::{LevelChoice, SeedArguments, Threads, count};
use super::failure::{Exit, Failure, Outcome};
use super::input::{
    DEFAULT_RULES, in_file, load_editable_rules, open_sheet, sole_level, with_notes,
};
use super::output::{Console, note};
use super::output_file::{OutputFile, OutputFolder, cannot_write, require_distinct};
use super::output_kind::OutputKind;
use super::progress::{interruptible, with_bar};
use crate::game::fair::ClientSeed;
use crate::game::rules::{Level, Rules};
use crate::input::limits::MAX_TALLY_ROUNDS;
use crate::math::paired::BATCHES;
use crate::math::run::Seeds;
use crate::math::sweep::configs::Plan;
use crate::math::sweep::{Config, Swept, sweep};
use crate::report::format::{shell_path, shell_word, warning};
use crate::report::lab::{SWEEP_TITLE, sweep_page};
use crate::report::plots::sweep_curves;
use crate::report::simulation::seed_flags;
use crate::report::sweep::{sweep_table, write_sweep_csv};
use crate::report::table::Table;

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall sweep duobao --level 3 --vary ruby=26..34:2 --vary diamond=8,10,12 --plot sweep.svg
  gemfall sweep duobao --level 3 --configs ideas.csv --csv results.csv
  gemfall sweep wilds --vary ruby.pays.5=30..50:10 --vary multipliers=1/2/3,1/2/4/8

--vary takes a gem, for its weight; GEM.pays, GEM.pays.SIZE or GEM.spins.COUNT; or one of max_win,
max_steps, max_spins, multipliers, cell_multipliers, cost and min_group. To vary a feature's gems or
keys, start with the feature's name and a dot, as in free.orb=2,3.

Values are in the units of the rules file, and act as if typed there. A gem that is not named keeps
its weight, and one that is named gets its new weight in every column of the board.")]
pub(super) struct Sweep {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// The level, by number or name, if the game has several
    #[arg(long, value_name = "L")]
    level: Option<LevelChoice>,
    /// What to vary, and its values as FROM..TO:STEP or as A,B,C. Several make a grid
    #[arg(
        long,
        value_name = "WHAT=VALUES",
        required_unless_present = "configs",
        allow_hyphen_values = true
    )]
    vary: Vec<String>,
    /// A CSV file with a column for each gem to change, and a row for each config
    #[arg(long, value_name = "FILE", conflicts_with = "vary")]
    configs: Option<PathBuf>,
    /// How many rounds each config plays
    #[arg(long, value_name = "N", default_value = "10M", value_parser = count)]
    rounds: u64,
    #[command(flatten)]
    seeds: SeedArguments,
    #[command(flatten)]
    threads: Threads,
    /// Write the results as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write the curves as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Write the curves and the table as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Play nothing, and write each config as a rules file into this new folder
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["csv", "plot", "html"])]
    write_rules: Option<PathBuf>,
}

impl Sweep {
    pub fn run(self, console: &mut Console) -> Outcome {
        let (rules, file) = load_editable_rules(&self.rules)?;
        let level = sole_level(&rules, LevelChoice::number(self.level.as_ref(), &rules)?)?;
        let plan = match &self.configs {
            Some(path) => {
                let sheet = open_sheet(path)?;
                with_notes(path, |reader| Plan::from_sheet(&rules, level, &file, &sheet, reader))
                    .map_err(|cause| in_file(path, cause))?
            }
            None => Plan::grid(&rules, level, &file, &self.vary)
                .map_err(|cause| Failure::usage(format!("--vary: {cause}")))?,
        };
        let source = self.configs.as_deref().unwrap_or(&self.rules);
        if let Some(folder) = &self.write_rules {
            return with_notes(source, |reader| {
                let configs = plan.configs(reader).map(|config| config.map_err(Failure::usage));
                write_rules(console, folder, level, configs)
            });
        }
        let configs: Result<Vec<_>, String> =
            with_notes(source, |reader| plan.configs(reader).map(|config| Ok(config?.0)).collect());
        let configs = configs.map_err(Failure::usage)?;
        if !(2..=MAX_TALLY_ROUNDS).contains(&self.rounds) {
            return Err(Failure::usage("an interval needs 2 to 2^45 rounds; change --rounds"));
        }
        require_distinct(
            &[&self.configs, &self.csv, &self.plot, &self.html].map(Option::as_deref),
        )?;
        let create = |path: &Option<PathBuf>, kind| {
            path.as_deref().map(|path| OutputFile::create(path, kind)).transpose()
        };
        let (csv, plot) =
            (create(&self.csv, OutputKind::SweepCsv)?, create(&self.plot, OutputKind::Plot)?);
        let html = create(&self.html, OutputKind::Report(SWEEP_TITLE))?;

        self.threads.start()?;
        let (seeds, control, total) =
            (self.seeds.seeds(), interruptible(), self.rounds * configs.len() as u64);
        let swept = with_bar("sweeping", Some(total), control, || {
            sweep(&configs, level.number(), &seeds, self.rounds, control)
        });
        let table = print_sweep(console, level, &swept, &seeds)?;
        if swept.len() < configs.len() {
            return Err(Failure::interrupted());
        }
        super::reports::warn_of_skill(&rules, seeds.policy);
        if let Some(mut csv) = csv {
            write_sweep_csv(&mut csv, level, &swept)?;
            csv.finish()?;
        }
        let curves = || sweep_curves(level, &swept, &plan.layout);
        plot.map(|file| file.finish_with(curves())).transpose()?;
        html.map(|file| {
            file.finish_with(sweep_page(&rules, &self.facts(&rules, level), &table, curves()))
        })
        .transpose()?;
        Ok(Exit::Success)
    }

    fn facts(&self, rules: &Rules, level: &Level) -> Vec<(String, String)> {
        let path = |path: &Path| shell_path(&path.to_string_lossy());
        let varied = self.vary.iter().map(|vary| format!("--vary {}", shell_word(vary)));
        let configs: Vec<_> = varied
            .chain(self.configs.iter().map(|file| format!("--configs {}", path(file))))
            .collect();
        let (source, seeds) = (path(&self.rules), seed_flags(&self.seeds.seeds(), rules));
        let command = format!(
            "gemfall sweep {source} --level {} {} --rounds {} {seeds}",
            level.number(),
            configs.join(" "),
            self.rounds
        );
        let skill = level.moves().map(|_| {
            ("Warning".into(), crate::report::simulation::skill_warning(self.seeds.seeds().policy))
        });
        [("Rules hash".into(), rules.hash().to_string()), ("Reproduce with".into(), command)]
            .into_iter()
            .chain(skill)
            .collect()
    }
}

/// `json!` cannot hold a sum beyond 64 bits.
#[derive(Serialize)]
struct Json<'a> {
    results: &'a [Swept],
    server_seed: &'a str,
    client_seed: &'a ClientSeed,
}

pub(super) fn print_sweep(
    console: &mut Console,
    level: &Level,
    swept: &[Swept],
    seeds: &Seeds,
) -> Outcome<Table> {
    let table = sweep_table(level, swept);
    if console.json {
        console.json_line(&Json {
            results: swept,
            server_seed: seeds.server.expose(),
            client_seed: &seeds.client,
        })?;
    } else {
        write!(console, "{table}")?;
    }
    console.flush()?;
    if swept.iter().any(|result| result.figures.short_run) {
        note(warning(
            "some runs are too short to trust their intervals; raise --rounds before choosing between close configs",
        ));
    }
    Ok(table)
}

fn write_rules(
    console: &mut Console,
    folder: &Path,
    level: &Level,
    configs: impl Iterator<Item = Outcome<(Config, String)>>,
) -> Outcome {
    let (output, mut written) = (OutputFolder::create(folder, |_| Vec::new())?, Vec::new());
    for (index, config) in configs.enumerate() {
        let (file, (Config { label, .. }, text)) = (format!("{index:04}.toml"), config?);
        fs::write(
            output.draft().join(&file),
            format!("{text}\n# Level {} as in the sweep's config: {label}\n", level.number()),
        )
        .map_err(|error| cannot_write(folder, &error))?;
        written.push((file, label));
    }
    output.finish()?;
    if console.json {
        let configs: Vec<_> =
            written.iter().map(|(file, label)| json!({"file": file, "label": label})).collect();
        console
            .json_line(&json!({"level": level.number(), "batches": BATCHES, "configs": configs}))?;
    } else {
        for (file, label) in &written {
            writeln!(console, "{}  {label}", folder.join(file).display())?;
        }
    }
    Ok(Exit::Success)
}
