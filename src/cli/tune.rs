use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::arguments::{LevelChoice, PolicyArgument, Threads, points, rate};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, chosen_levels, load_editable_rules};
use super::output::{Console, note};
use super::output_file::{OutputFile, require_distinct};
use super::output_kind::{OutputKind, rules_text};
use super::progress::{interruptible, with_bar};
use super::reports::warn_of_skill;
use crate::authoring::decimal::Decimal;
use crate::game::rules::{Pay, Rules};
use crate::math::tune::scope::{Request, Scope, present_grid};
use crate::math::tune::{Target, Tuned, tune};
use crate::report::format::warning;
use crate::report::tune::{level_label, side_effects, tuning_table};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall tune mine.toml --rtp 96% --out tuned.toml
  gemfall tune duobao --level 3 --rtp 94% --hit-rate 40% --hold diamond --out tuned.toml
  gemfall tune mine.toml --rtp 96%,94%,92% --pays --grid 0.05 --out mine.toml

A level's RTP here includes the bonus that its drills earn, so that changing the stake between
levels gains nothing. Drills keep their chance, and with it the journey's pace.

Bet modes are tuned in order of cost, highest first. A feature is changed together with the costliest
mode that leads to it. --hit-rate, --sd and --trigger apply to the cheapest level that is tuned.")]
pub(super) struct Tune {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// The return to reach, such as 96%. Several, such as 96%,94%, make a family of files
    #[arg(long, value_name = "RATE", value_parser = rate, value_delimiter = ',', required = true)]
    rtp: Vec<f64>,
    /// Also reach this share of rounds that pay, such as 40%
    #[arg(long, value_name = "RATE", value_parser = share_of_rounds, conflicts_with = "pays")]
    hit_rate: Option<f64>,
    /// Also reach this standard deviation, in units of a round's cost
    #[arg(long, value_name = "SD", value_parser = deviation)]
    sd: Option<f64>,
    /// Also reach free spins once in this many rounds, such as 200 or 0.5%. Without it, scatters keep their chance
    #[arg(long, value_name = "ROUNDS", value_parser = one_round_in, conflicts_with = "pays")]
    trigger: Option<f64>,
    /// Change the pays, keeping their order by size and by gem, and leave the weights or strips alone
    #[arg(long)]
    pays: bool,
    /// Make every pay a multiple of this share of the stake, such as 0.05 [default: the step that the pays already share, up to 0.1]
    #[arg(long, value_name = "STEP", value_parser = grid, requires = "pays")]
    grid: Option<Pay>,
    /// Tune only this level, by number or name [default: each level in turn]
    #[arg(long, value_name = "L")]
    level: Option<LevelChoice>,
    /// Reach the targets over the whole journey, and let the levels differ
    #[arg(long, conflicts_with = "level")]
    journey: bool,
    /// Leave this gem's chance unchanged, or with --pays its pays. Give a name or a number. May be repeated
    #[arg(long, value_name = "GEM", allow_hyphen_values = true)]
    hold: Vec<String>,
    /// Keep a gem's chance within a range, such as wild=1%..2%. May be repeated
    #[arg(long, value_name = "GEM=FROM..TO", value_parser = bound, allow_hyphen_values = true, conflicts_with = "pays")]
    bound: Vec<(String, [f64; 2])>,
    /// Let the paying gems change their order of rarity
    #[arg(long, conflicts_with = "pays")]
    any_order: bool,
    /// How far the result may be from the target RTP and hit rate, in a confirming run on fresh seeds. Halving it takes four times as long
    #[arg(long, value_name = "POINTS", default_value = "0.25%", value_parser = points)]
    tolerance: f64,
    /// The rules file to write, which may be the one that was read. Comments are kept. With several RTPs, each is added to its file's name
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    player: PolicyArgument,
    #[command(flatten)]
    threads: Threads,
}

fn share_of_rounds(text: &str) -> Result<f64, String> {
    let share = Some(rate(text)?).filter(|&share| share < 1.0);
    Ok(share.ok_or("this is a share of the rounds; ask for less than 100%")?)
}

fn deviation(text: &str) -> Result<f64, String> {
    let sd = text.trim().parse().ok().filter(|sd| (1e-3..=1e6).contains(sd));
    Ok(sd.ok_or("write a number above 0, such as 4.5")?)
}

/// Reads `200`, `1/200`, `1 in 200` and `0.5%` as a share of the rounds.
fn one_round_in(text: &str) -> Result<f64, String> {
    let rounds = ["1/", "1 in "].iter().find_map(|start| text.trim().strip_prefix(start));
    match rounds.unwrap_or(text).trim().parse::<f64>() {
        Ok(rounds) if rounds > 1.0 && rounds <= 1e6 => Ok(rounds.recip()),
        _ => {
            share_of_rounds(text)
                .or(Err("write the rounds for each trigger, such as 200, or a share such as 0.5%"
                    .into()))
        }
    }
}

fn grid(text: &str) -> Result<Pay, String> {
    let hundredths = text.trim().parse::<Decimal>().ok().and_then(|step| step.hundredths(1));
    let hundredths = hundredths.filter(|hundredths| (1..=10_000).contains(hundredths));
    Ok(Pay(hundredths.ok_or("write whole hundredths of the stake, such as 0.05 or 0.1")? as u64))
}

/// Either end may be left out.
fn bound(text: &str) -> Result<(String, [f64; 2]), String> {
    let form = "write GEM=FROM..TO with rising percentages, such as wild=1%..2% or wild=..2%";
    let (gem, range) = text.rsplit_once('=').ok_or(form)?;
    let (from, to) = range.split_once("..").ok_or(form)?;
    let end = |text: &str, open| match text.trim() {
        "" => Ok(open),
        "0" | "0%" => Ok(0.0),
        text => points(text).or(Err(form)),
    };
    let (from, to) = (end(from, 0.0)?, end(to, 1.0)?);
    if from < to && from < 1.0 { Ok((gem.into(), [from, to])) } else { Err(form.into()) }
}

impl Tune {
    pub fn run(self, console: &mut Console) -> Outcome {
        let (rules, file) = load_editable_rules(&self.rules)?;
        let scopes = self.scopes(&rules)?;
        let paths: Vec<_> = self.rtp.iter().map(|&rtp| self.path_for(rtp)).collect();
        require_distinct(&paths.iter().map(|path| Some(&**path)).collect::<Vec<_>>())?;
        let kind = OutputKind::Rules { command: "tune", input: self.rules.clone() };
        paths.iter().try_for_each(|path| OutputFile::create(path, kind.clone()).map(drop))?;
        self.threads.start()?;

        // No file of a family is written until all of it is tuned.
        let mut family = Vec::new();
        for &rtp in &self.rtp {
            let results = self.tune_to(rtp, &rules, &scopes, console)?;
            let (mut file, tuned) = (file.clone(), results[results.len() - 1].rules.clone());
            file.rewrite(&rules, &tuned).ok_or_else(|| {
                Failure::usage("the changes could not be put into this file's layout; tune the output of `gemfall check --canonical`")
            })?;
            let targets = results.iter().map(|result| (result.level, result.target.in_words()));
            family.push((file.text_with_targets(targets), tuned, results));
        }
        for ((text, tuned, results), path) in family.iter().zip(&paths) {
            OutputFile::create(path, kind.clone())?.finish_with(rules_text(
                text,
                "tune",
                &self.rules,
                path,
            ))?;
            if console.json {
                console.json_line(&json!({"results": results, "rules_hash": tuned.hash()}))?;
            } else {
                writeln!(console, "Wrote {}, with rules hash {}", path.display(), tuned.hash())?;
            }
        }
        console.flush()?;
        side_effects(&rules, &family[0].1, &scopes)
            .into_iter()
            .for_each(|text| note(warning(text)));
        warn_of_skill(&rules, self.player.policy);
        Ok(Exit::Success)
    }

    fn scopes(&self, rules: &Rules) -> Outcome<Vec<Scope>> {
        if self.journey && rules.total_bricks().is_none() {
            return Err(Failure::usage(
                "this game has no bricks, and so no journey; leave --journey out",
            ));
        }
        let request = Request {
            levels: chosen_levels(rules, LevelChoice::number(self.level.as_ref(), rules)?)?,
            journey: self.journey,
            pay_grid: self.pays.then(|| self.grid.unwrap_or_else(|| present_grid(rules))),
            hold: &self.hold,
            bounds: &self.bound,
            any_order: self.any_order,
            has_trigger_target: self.trigger.is_some(),
        };
        Ok(request.scopes(rules)?)
    }

    /// In a family, `game.toml` becomes `game-96.toml`.
    fn path_for(&self, rtp: f64) -> PathBuf {
        if self.rtp.len() == 1 {
            return self.out.clone();
        }
        let mut name = self.out.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{}.", (rtp * 1e6).round() / 1e4));
        name.push(self.out.extension().unwrap_or(Path::new("toml").as_os_str()));
        self.out.with_file_name(name)
    }

    /// Tunes each scope in turn. The last result has the rules with all the changes.
    fn tune_to(
        &self,
        rtp: f64,
        rules: &Rules,
        scopes: &[Scope],
        console: &mut Console,
    ) -> Outcome<Vec<Tuned>> {
        let Self { hit_rate, sd, trigger: trigger_rate, tolerance, .. } = *self;
        let target =
            Target { rtp, hit_rate, sd, trigger_rate, tolerance, policy: self.player.policy };
        let (control, mut results) = (interruptible(), Vec::<Tuned>::new());
        for scope in scopes {
            let rules = results.last().map_or(rules, |last| &last.rules);
            let title = match self.journey {
                true => "the journey".into(),
                false => level_label(rules.level(scope.levels[0])?),
            };
            let tuned = with_bar(&format!("tuning {title}"), None, control, || {
                tune(rules, scope, target, control)
            });
            let tuned = tuned.map_err(|error| match control.is_stopped() {
                true => Failure::interrupted(),
                false => Failure::usage(format!("{title}: {error}")),
            })?;
            if !console.json {
                writeln!(console, "{}", tuning_table(rules, scope, &tuned))?;
                console.flush()?;
            }
            results.push(tuned);
        }
        Ok(results)
    }
}
