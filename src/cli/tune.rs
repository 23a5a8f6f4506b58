use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::arguments::{LevelChoice, PolicyArgument, Threads, count, points, rate};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, chosen_levels, load_editable_rules};
use super::output::{Console, note};
use super::output_file::{OutputFile, require_distinct};
use super::output_kind::{OutputKind, rules_text};
use super::progress::{interruptible, with_bar};
use super::reports::warn_of_skill;
use crate::authoring::decimal::Decimal;
use crate::authoring::edit::RulesFile;
use crate::game::rules::{Pay, Rules};
use crate::math::tune::scope::{Request, Scope, present_grid};
use crate::math::tune::{Band, MOST_BANDS, Target, TuneError, Tuned, tune};
use crate::report::format::{percent, warning};
use crate::report::tune::{level_label, side_effects, tuning_table};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall tune mine.toml --rtp 96% --out tuned.toml
  gemfall tune duobao --level 3 --rtp 94% --hit-rate 40% --hold diamond --out tuned.toml
  gemfall tune mine.toml --rtp 96%,94%,92% --pays --grid 0.05 --out mine.toml
  gemfall tune orbs --rtp 96% --trigger 250 --share 0..20=55%,100..=25% --cap-odds 10M --out mine.toml

A level's RTP here includes the bonus that its drills earn, so that changing the stake between
levels gains nothing. Drills keep their chance, and with it the journey's pace.

Every bet mode reaches the RTP, and the other targets apply to the cheapest level that is tuned.
Gems' weights change first. Scatters, multiplier values, reel sets, heights and effects change if
the gems alone do not reach the target, and for --share or --cap-odds.

Ctrl-C keeps the versions that are done, and writes the nearest so far as FILE-unfinished.toml.")]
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
    /// Also reach free spins once in this many rounds, such as 200 or 0.5%.
    #[arg(long, value_name = "ROUNDS", value_parser = one_round_in, conflicts_with = "pays")]
    trigger: Option<f64>,
    /// Also reach these shares of the RTP from wins in bands of stakes, such as 0..5=33%,5..100=40%,100..=27%
    #[arg(long, value_name = "FROM..BELOW=SHARE", value_parser = band, value_delimiter = ',', conflicts_with = "pays")]
    share: Vec<Band>,
    /// Also reach the win cap at least once in this many rounds, such as 10M
    #[arg(long, value_name = "ROUNDS", value_parser = count, conflicts_with = "pays")]
    cap_odds: Option<u64>,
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
    /// Leave this gem's chance unchanged, or with --pays its pays. It also takes other weights, such as orb.values or effect.1. May be repeated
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

fn band(text: &str) -> Result<Band, String> {
    let form = "write FROM..BELOW=SHARE with rising stakes, such as 5..20=20% or 1000..=2%";
    let ((from, below), share) = text
        .rsplit_once('=')
        .and_then(|(range, share)| Some((range.split_once("..")?, share)))
        .ok_or(form)?;
    let end = |text: &str| match text.trim() {
        "" => Ok(None),
        text => {
            text.parse().ok().filter(|stakes| (0.0..=1e6).contains(stakes)).map(Some).ok_or(form)
        }
    };
    let band = Band { from: end(from)?.unwrap_or(0.0), below: end(below)?, share: points(share)? };
    if band.holds(band.from) && band.share <= 1.0 { Ok(band) } else { Err(form.into()) }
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
        let target = self.target(&rules)?;
        let searches = self.searches(&rules, target)?;
        let paths: Vec<_> = self.rtp.iter().map(|&rtp| self.path_for(rtp)).collect();
        require_distinct(&paths.iter().map(|path| Some(&**path)).collect::<Vec<_>>())?;
        let kind = OutputKind::Rules { command: "tune", input: self.rules.clone() };
        paths.iter().try_for_each(|path| OutputFile::create(path, kind.clone()).map(drop))?;
        self.threads.start()?;

        let mut start = rules.clone();
        for (&rtp, path) in self.rtp.iter().zip(&paths) {
            let (results, unfinished) =
                self.tune_to(Target { rtp, ..target }, &start, &searches, console)?;
            let notes = results.iter().map(|it| {
                (
                    it.level,
                    format!("to {}. The target was {}", it.after.in_words, it.target.in_words()),
                )
            });
            if let Some(Unfinished { level, nearest }) = unfinished {
                let (tuned, figures) = nearest
                    .or_else(|| Some((results.last()?.rules.clone(), String::new())))
                    .ok_or_else(Failure::interrupted)?;
                let rough = (!figures.is_empty()).then(|| {
                    (
                        level,
                        format!(
                            "only roughly, since tuning was interrupted. A short run gave {figures}"
                        ),
                    )
                });
                let path = with_suffix(path, "unfinished");
                self.write(&file, [&rules, &tuned], notes.chain(rough), &path, &kind)?;
                note(warning(format!(
                    "interrupted; the nearest game so far is in {}, and can be tuned further",
                    path.display()
                )));
                return Ok(Exit::Interrupted);
            }
            let tuned = &results[results.len() - 1].rules;
            self.write(&file, [&rules, tuned], notes, path, &kind)?;
            if console.json {
                console.json_line(&json!({"results": results, "rules_hash": tuned.hash()}))?;
            } else {
                writeln!(console, "Wrote {}, with rules hash {}", path.display(), tuned.hash())?;
            }
            console.flush()?;
            side_effects(&rules, tuned, &results)
                .into_iter()
                .filter(|_| *path == paths[0])
                .for_each(|text| note(warning(text)));
            // A shape takes long to find, and the next version has the same one.
            if target.has_shape() {
                start = tuned.clone();
            }
        }
        warn_of_skill(&rules, self.player.policy);
        Ok(Exit::Success)
    }

    /// The targets of the first version.
    fn target(&self, rules: &Rules) -> Outcome<Target> {
        let mut bands = self.share.clone();
        bands.sort_by(|a, b| a.from.total_cmp(&b.from));
        let (cap, total) =
            (rules.max_pay().0 as f64 / 100.0, bands.iter().map(|band| band.share).sum::<f64>());
        let has_gap = bands.first().is_none_or(|band| band.from > 0.0)
            || bands.windows(2).any(|pair| pair[0].below != Some(pair[1].from))
            || bands.last().is_some_and(|band| !band.holds(cap));
        let refusal = match () {
            () if bands.len() > MOST_BANDS => {
                format!("has {} bands; give at most {MOST_BANDS}", bands.len())
            }
            () if bands.windows(2).any(|pair| pair[0].holds(pair[1].from)) => {
                "has bands that overlap; let each start where the last ends".into()
            }
            () if bands.iter().any(|band| band.from > cap) => {
                format!("has a band above the cap of {}; leave it out", rules.max_pay())
            }
            () if total > 1.005 || (total < 0.995 && !has_gap) => {
                format!("adds up to {:.1}%; make that 100%, or leave a band out", 100.0 * total)
            }
            () => {
                let Self { hit_rate, sd, trigger: trigger_rate, tolerance, .. } = *self;
                let (shares, cap_rate) = (
                    std::array::from_fn(|band| bands.get(band).copied()),
                    self.cap_odds.map(|rounds| 1.0 / rounds as f64),
                );
                return Ok(Target {
                    rtp: self.rtp[0],
                    hit_rate,
                    sd,
                    trigger_rate,
                    cap_rate,
                    shares,
                    tolerance,
                    policy: self.player.policy,
                    has_buy: false,
                });
            }
        };
        Err(Failure::usage(format!("--share {refusal}")))
    }

    fn searches(&self, rules: &Rules, target: Target) -> Outcome<Vec<Vec<Scope>>> {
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
            has_shape_target: target.has_shape(),
        };
        Ok(request.searches(rules)?)
    }

    /// In a family, `game.toml` becomes `game-96.toml`.
    fn path_for(&self, rtp: f64) -> PathBuf {
        if self.rtp.len() == 1 {
            return self.out.clone();
        }
        with_suffix(&self.out, &((rtp * 1e6).round() / 1e4).to_string())
    }

    /// `notes` head the file: each is for a level, or else for the journey.
    fn write(
        &self,
        file: &RulesFile,
        [old, new]: [&Rules; 2],
        notes: impl Iterator<Item = (Option<u8>, String)>,
        path: &Path,
        kind: &OutputKind,
    ) -> Outcome<()> {
        let mut file = file.clone();
        file.rewrite(old, new).ok_or_else(|| Failure::usage("the changes could not be put into this file's layout; tune the output of `gemfall check --canonical`"))?;
        OutputFile::create(path, kind.clone())?.finish_with(rules_text(
            &file.text_with_targets(notes),
            "tune",
            &self.rules,
            path,
        ))
    }

    /// Makes each search in turn. The last result has the rules with all the changes.
    fn tune_to(
        &self,
        target: Target,
        rules: &Rules,
        searches: &[Vec<Scope>],
        console: &mut Console,
    ) -> Outcome<(Vec<Tuned>, Option<Unfinished>)> {
        let (control, mut results) = (interruptible(), Vec::<Tuned>::new());
        for scopes in searches {
            let rules = results.last().map_or(rules, |last| &last.rules);
            let level = (!self.journey).then(|| scopes[0].levels[0]);
            let title = level
                .map_or(Ok("the journey".into()), |level| rules.level(level).map(level_label))?;
            let label = format!("tuning {title} to {}", percent(target.rtp));
            let tuned =
                match with_bar(&label, None, control, || tune(rules, scopes, target, control)) {
                    Ok(tuned) => tuned,
                    Err(TuneError::Interrupted(nearest)) => {
                        return Ok((
                            results,
                            Some(Unfinished { level, nearest: nearest.map(|nearest| *nearest) }),
                        ));
                    }
                    Err(error) => return Err(Failure::usage(format!("{title}: {error}"))),
                };
            for tuned in tuned.iter().filter(|_| !console.json).collect::<Vec<_>>() {
                writeln!(console, "{}", tuning_table(rules, tuned))?;
            }
            console.flush()?;
            results.extend(tuned);
        }
        Ok((results, None))
    }
}

/// A search that was interrupted.
struct Unfinished {
    level: Option<u8>,
    /// The nearest rules so far, with their figures in words.
    nearest: Option<(Rules, String)>,
}

/// Makes `game-96.toml` of `game.toml`.
fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{suffix}."));
    name.push(path.extension().unwrap_or(Path::new("toml").as_os_str()));
    path.with_file_name(name)
}
