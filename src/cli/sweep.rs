use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::arguments::{SeedArguments, Threads, count, level_number};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, load_editable_rules, read_text_file, sole_level};
use super::output::{Console, OutputFile, OutputFolder, cannot_write, note, require_distinct};
use super::progress::{interruptible, with_bar};
use crate::game::board::Gem;
use crate::game::fair::ClientSeed;
use crate::game::rules::decimal::Decimal;
use crate::game::rules::edit::RulesFile;
use crate::game::rules::{Level, Rules};
use crate::input::limits::{MAX_SWEEP_CONFIGS, MAX_TALLY_ROUNDS};
use crate::math::chances::opening_chance;
use crate::math::run::Seeds;
use crate::math::sweep::{BATCHES, Config, Swept, sweep};
use crate::math::weight_sheet::{Row, find_gem, read_rows};
use crate::report::format::{percent, shell_path, shell_word, warning};
use crate::report::lab::sweep_page;
use crate::report::plots::{SweepLayout, sweep_curves};
use crate::report::simulation::seed_flags;
use crate::report::table::Table;
use crate::report::workbench::{sweep_table, write_sweep_csv};

/// Simulate many sets of weights on the same seeds, and compare each with the rules as they are
#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall sweep duobao --level 3 --vary ruby=26..34:2 --vary diamond=8,10,12 --plot sweep.svg
  gemfall sweep duobao --level 3 --configs ideas.csv --csv results.csv

Weights are in the units of the rules file. A gem that is not named keeps its weight, and one that is
named gets its new weight in every column of the board.")]
pub(super) struct Sweep {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// The level, if the game has several
    #[arg(long, value_name = "L", value_parser = level_number)]
    level: Option<u8>,
    /// A gem's name or number, and its weights as FROM..TO:STEP or as a list. Several make a grid
    #[arg(
        long,
        value_name = "GEM=WEIGHTS",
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
        let level = sole_level(&rules, self.level)?;
        let (rows, layout) = match &self.configs {
            Some(path) => from_sheet(path, level)?,
            None => grid(&self.vary, level)
                .map_err(|cause| Failure::usage(format!("--vary: {cause}")))?,
        };
        let baseline = Ok((Config { label: "as it is".into(), rules: rules.clone() }, file.text()));
        let configs = [baseline].into_iter().chain(rows.into_iter().map(|row| {
            let named: Vec<_> = row.weights.iter().map(|&(gem, _)| gem).collect();
            let (config, text) = config(file.clone(), level, row)?;
            if self.configs.is_some() {
                require_same_units(level, &config, &named)?;
            }
            Ok((config, text))
        }));
        if let Some(folder) = &self.write_rules {
            return write_rules(console, folder, level, configs);
        }
        let configs = configs.map(|config| Ok(config?.0)).collect::<Outcome<Vec<_>>>()?;
        if !(2..=MAX_TALLY_ROUNDS).contains(&self.rounds) {
            return Err(Failure::usage("an interval needs 2 to 2^45 rounds; change --rounds"));
        }
        let outputs = [&self.csv, &self.plot, &self.html].map(Option::as_deref);
        require_distinct(&outputs)?;
        let inputs = [&*self.rules, self.configs.as_deref().unwrap_or(&self.rules)];
        let [csv, plot, html] =
            outputs.map(|path| path.map(|path| OutputFile::create(path, &inputs)).transpose());
        let (csv, plot, html) = (csv?, plot?, html?);

        self.threads.start()?;
        let (seeds, watch, total) =
            (self.seeds.seeds(), interruptible(), self.rounds * configs.len() as u64);
        let swept = with_bar("sweeping", Some(total), watch, || {
            sweep(&configs, level.number(), &seeds, self.rounds, watch)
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
        let curves = || sweep_curves(level, &swept, &layout);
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
    let (output, mut written) = (OutputFolder::create(folder, |_| false)?, Vec::new());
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

fn from_sheet(path: &Path, level: &Level) -> Outcome<(Vec<Row>, SweepLayout)> {
    let rows = read_rows(&read_text_file(path)?, level)
        .map_err(|cause| Failure::usage(format!("{}: {cause}", path.display())))?;
    // A legend has room for 16 names.
    let name = |row: &Row| if rows.len() <= 16 { row.label.clone() } else { String::new() };
    let places = rows.iter().zip(1..).map(|(row, number)| (name(row), f64::from(number))).collect();
    Ok((
        rows,
        SweepLayout {
            x_title: "config, in the order of the file".into(),
            places,
            is_counted: true,
        },
    ))
}

/// Every combination of the weights. The first gem runs along the plot, and the others name its curves.
fn grid(arguments: &[String], level: &Level) -> Result<(Vec<Row>, SweepLayout), String> {
    let mut grid: Vec<Vec<(Gem, String)>> = vec![Vec::new()];
    for argument in arguments {
        let (name, weights) =
            argument.rsplit_once('=').ok_or("write GEM=FROM..TO:STEP, or GEM=A,B,C")?;
        let (gem, weights) = (find_gem(level, name)?, weights_of(weights)?);
        if grid[0].iter().any(|&(other, _)| other == gem) {
            return Err(format!("gem {gem} is given twice; list all its weights at once"));
        }
        if grid.len() * weights.len() > MAX_SWEEP_CONFIGS {
            return Err(format!("that makes over {MAX_SWEEP_CONFIGS} configs; take longer steps"));
        }
        grid = grid
            .iter()
            .flat_map(|row| {
                weights.iter().map(|weight| [&row[..], &[(gem, weight.to_string())]].concat())
            })
            .collect();
    }
    let label = |weights: &[(Gem, String)]| {
        weights
            .iter()
            .map(|(gem, weight)| format!("{}={weight}", level.kind(*gem).name()))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let places =
        grid.iter().map(|row| (label(&row[1..]), row[0].1.parse().unwrap_or(0.0))).collect();
    let layout = SweepLayout {
        x_title: format!("weight of {}", level.kind(grid[0][0].0).name()),
        places,
        is_counted: false,
    };
    Ok((
        grid.into_iter()
            .map(|weights| Row { label: label(&weights), weights, has_percent_signs: false })
            .collect(),
        layout,
    ))
}

fn weights_of(text: &str) -> Result<Vec<Decimal>, String> {
    let number = |text: &str| {
        text.trim()
            .parse::<Decimal>()
            .map_err(|_| format!("`{text}` is not a weight; write a number such as 12.5"))
    };
    let Some((from, rest)) = text.split_once("..") else {
        return text.split(',').map(number).collect();
    };
    let (to, step) = rest.split_once(':').unwrap_or((rest, "1"));
    Decimal::steps(number(from)?, number(to)?, number(step)?, MAX_SWEEP_CONFIGS + 1).ok_or_else(
        || format!("`{text}` is not a range; write FROM..TO:STEP, rising, with a step above 0"),
    )
}

/// Chances such as 0.3 beside weights such as 30 would hand the board to the gems without a column.
fn require_same_units(level: &Level, config: &Config, named: &[Gem]) -> Outcome<()> {
    let [before, after] = [level, config.rules.level(level.number())?].map(|level| {
        let unnamed = level.gems().map(|(gem, _)| gem).filter(|gem| !named.contains(gem));
        unnamed.map(|gem| opening_chance(level, gem)).sum::<f64>()
    });
    let shift = after * (1.0 - before) / (before * (1.0 - after));
    if before > 0.0 && before < 0.5 && !(0.2..5.0).contains(&shift) {
        return Err(Failure::usage(format!(
            "config `{}`: the gems without a column would go from {} to {}; use the units of the rules file, or give every gem a column",
            config.label,
            percent(before),
            percent(after)
        )));
    }
    Ok(())
}

/// The config, and the text of its rules file.
fn config(mut file: RulesFile, level: &Level, row: Row) -> Outcome<(Config, String)> {
    let fault = |cause: &str| Failure::usage(format!("config `{}`: {cause}", row.label));
    if row.has_percent_signs && row.weights.len() < level.gems().len() {
        // The gems left out keep weights that only mean the same if the file is in percent too.
        let typed = level.gems().filter_map(|(gem, _)| {
            file.typed_weight(level.number(), gem)?.replace('_', "").parse::<f64>().ok()
        });
        if !(80.0..=120.0).contains(&typed.sum::<f64>()) {
            return Err(fault(
                "it gives percentages for only some gems, and the rules' weights are not percentages; give every gem a column",
            ));
        }
    }
    for (gem, weight) in &row.weights {
        file.set(level.number(), *gem, "weight", Some(weight))
            .ok_or_else(|| fault("a weight is too long; round it"))?;
    }
    let text = file.text();
    let rules = Rules::parse(&text).map_err(|error| {
        fault(&format!("{}; {}", error.faults()[0].cause, error.faults()[0].remedy))
    })?;
    Ok((Config { label: row.label, rules }, text))
}
