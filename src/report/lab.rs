//! The HTML reports of a simulation and of a sweep.

use maud::{Markup, html};

use super::bankroll::{ruin_in_words, ruin_table};
use super::exact::exact_table;
use super::format::{one_in, percent, shell_path};
use super::game::{
    bonus_table, column_chances, features_in_words, gem_label, level_in_words, limits_in_words,
    pay_table, payline_table,
};
use super::html::{document, figure, provenance, shaded};
use super::odds::{cap_in_words, odds_in_words, odds_table};
use super::plots;
use super::simulation::{
    best_play_in_words, bucket_label, declared_in_words, feature_tables, journey_table, seed_flags,
    summary_table, warnings,
};
use super::table::Table;
use super::tune::level_label;
use crate::authoring::edit::Section;
use crate::game::rules::{Role, Rules};
use crate::input::text::{counted, thousands};
use crate::math::estimate::{STAKE, Z90, cost, tolerance};
use crate::math::lab_report::{GameReport, LabReport, LevelReport};
use crate::math::level::LevelFigures;
use crate::math::prizes::SpinPrizes;
use crate::math::rare::{LevelOdds, Odds};
use crate::math::study::{LevelRun, Study};

/// How the titles start, which also tells the kinds of report apart.
pub(crate) const SIMULATION_TITLE: &str = "Payout report: ";
pub(crate) const SWEEP_TITLE: &str = "Sweep: ";

/// The lengths of live play for which reports give the range of the RTP.
pub(super) const LIVE_ROUNDS: [u64; 6] =
    [10_000, 100_000, 500_000, 1_000_000, 10_000_000, 100_000_000];
pub(super) const TOLERANCE_NOTE: &str =
    "The ranges lie around the declared RTP, and also allow for its own interval.";

/// The hashes, the seeds, and the commands that give the same figures again.
pub(crate) fn facts(study: &Study) -> Vec<(String, String)> {
    let mut facts = Vec::new();
    for game in &study.games {
        facts.push((format!("Rules hash of {}", game.rules.name()), game.rules.hash().to_string()));
    }
    facts.push(("Server seed".into(), study.seeds.server.expose().into()));
    facts.push(("Client seed".into(), study.seeds.client.to_string()));
    for game in &study.games {
        let (source, seeds) = (shell_path(&game.source), seed_flags(&study.seeds, &game.rules));
        let length = |run: &LevelRun| match game.precision {
            Some(margin) => format!(
                "--precision {}%",
                format!("{:.12}", 100.0 * margin).trim_end_matches('0').trim_end_matches('.')
            ),
            None => format!("--rounds {}", run.tally.rounds),
        };
        // Reports play every stop where they can, which a plain run does not.
        let report =
            if game.runs.iter().any(|run| run.exact.is_some()) { " --xlsx again.xlsx" } else { "" };
        let command = |level: String, run| {
            (
                "Reproduce with".into(),
                format!(
                    "gemfall simulate {source}{level} {} --nonce {} {seeds}{report}",
                    length(run),
                    study.first_nonce
                ),
            )
        };
        if game.has_all_levels() && game.runs.iter().all(|run| length(run) == length(&game.runs[0]))
        {
            facts.push(command(String::new(), &game.runs[0]));
        } else {
            facts.extend(
                game.runs.iter().map(|run| command(format!(" --level {}", run.level), run)),
            );
        }
    }
    facts
}

pub(super) fn top_prize_in_words(report: &LevelReport<'_>, odds: &LevelOdds) -> String {
    let level = report.level;
    let of_groups = odds
        .prizes
        .iter()
        .map(|prize| (prize.pay, prize.gem, prize.size, prize.and_larger, prize.odds));
    let scatters = report.prizes[0].rows.iter().filter(|row| !level.kind(row.gem).is_paying());
    let of_scatters = scatters.map(|row| {
        (
            row.pay,
            row.gem,
            row.size,
            row.and_larger,
            Odds::of_rounds(row.seen.count, report.figures.rounds),
        )
    });
    let top = of_groups
        .chain(of_scatters)
        .filter(|prize| level.can_win_with(prize.1))
        .max_by_key(|prize| prize.0);
    top.map_or(String::new(), |(pay, gem, size, and_larger, odds)| {
        let more = if and_larger { " or more" } else { "" };
        format!(
            "The paid spin's top prize is {pay} for {size}{more} {}: {}.",
            level.kind(gem).name(),
            odds_in_words(odds)
        )
    })
}

pub(crate) fn simulation_page(report: &LabReport<'_>) -> String {
    let LabReport { study, figures, games } = report;
    let names: Vec<_> = study.games.iter().map(|game| game.rules.name()).collect();
    let body = html! {
        p.note {
            "Each simulated round is the round that a player would get from the same seeds, level and nonce. "
            "RTP is the return to player, as a share of what the rounds cost. Ranges and ± give 95% intervals."
        }
        (provenance(&facts(study)))
        @for text in warnings(study, figures) { p.warning { "Warning: " (text) "." } }
        h2 { "Overview" }
        (summary_table(study, figures))
        @for table in feature_tables(study, figures) { (table) }
        @for game in games { (game_section(game)) }
    };
    document(&format!("{SIMULATION_TITLE}{}", names.join(", ")), &body)
}

fn game_section(report: &GameReport<'_>) -> Markup {
    let rules = &report.game.rules;
    html! {
        h2 { (rules.name()) }
        p { (limits_in_words(rules)) }
        @if let Some(journey) = report.journey { (journey_table(journey)) p { (best_play_in_words(journey)) } }
        @if let Some(table) = bonus_table(rules) { (table) }
        @if let Some(ruin) = &report.ruin {
            h3 { "A player's view" }
            div.pair {
                div { p { (ruin_in_words(ruin)) } (ruin_table(ruin)) }
                (figure("Balance", "The median player, the middle half, and the middle 90%.", plots::bankroll_fan(ruin)))
            }
        }
        @for level in &report.levels { (level_section(rules, level)) }
    }
}

fn level_section(rules: &Rules, report: &LevelReport<'_>) -> Markup {
    let LevelReport { level, figures, .. } = report;
    html! { section.level {
        h2 { (rules.name()) ", " (level_label(level)) }
        p { (level_in_words(level)) "." }
        p { "The declared RTP is " b { (declared_in_words(&figures.declared)) } ". Its method: " (figures.declared.method) "." }
        @for spins in &report.prizes { (spins_section(rules, report, spins)) }
        @if figures.ended_by_max_win > 0 { p.note { "These shares are before the cap, which takes off " (percent(figures.rtp_cut_by_cap)) "." } }
        div.pair { (level_plots(rules, report)) }
        div.pair {
            div { h3 { "Wins by size" } (bucket_table(figures)) }
            div {
                h3 { "Tolerance of the live RTP" }
                (tolerance_table(figures))
                p.note {
                    "1.96 × SD / √rounds, for SD " (format!("{:.2}", figures.sd)) ". The volatility index at 90% is "
                    (format!("{:.2}", Z90 * figures.sd)) ". Pays are skewed, so short runs leave this band more often above than below. "
                    (TOLERANCE_NOTE)
                }
            }
        }
        (odds_section(rules, report))
    } }
}

/// The pay table of the level or of its feature, and what each entry returned.
fn spins_section(rules: &Rules, report: &LevelReport<'_>, spins: &SpinPrizes<'_>) -> Markup {
    let is_feature = matches!(spins.section, Section::Feature(_));
    let place = match (is_feature, report.prizes.len()) {
        (true, _) => " in free spins",
        (false, 1) => "",
        (false, _) => " in the paid spin",
    };
    let rtp = |pay: u128| pay as f64 / (report.figures.rounds as f64 * STAKE * cost(report.level));
    html! {
        h3 { "Chances and pays" (place) }
        @if is_feature { p { (spins.level.name().unwrap_or_default()) ": " (level_in_words(spins.level)) "." } }
        p { (features_in_words(rules, spins.level).join(" ")) }
        (pay_table(spins.level))
        @for table in column_chances(spins.level).into_iter().chain(payline_table(spins.level)) { (table) }
        h3 { "RTP by gem and size" (place) }
        (heat_map(spins, &rtp))
        @if spins.level.multiplier_gem().is_some() { p { "Multiplier gems add " (percent(rtp(spins.multiplier_gems.pay))) " to that." } }
    }
}

fn level_plots(rules: &Rules, report: &LevelReport<'_>) -> Markup {
    let LevelReport { level, run, sensitivity, .. } = report;
    let depths = match level.gem_with(Role::Drill) {
        Some(_) => "Of the paid spin. Drill steps are not counted.",
        None => "Of the paid spin.",
    };
    html! {
        (figure("Win distribution", "Both scales are logarithmic.", plots::win_distribution(&run.tally.pays)))
        @if let Some(feature) = run.tally.feature.as_ref().filter(|feature| feature.triggers > 0) {
            (figure("Wins of a feature", "What a round's free spins pay together.", plots::win_distribution(&feature.pays)))
        }
        (figure("Cascade depth", depths, plots::cascade_depth(report.figures)))
        (figure("Convergence", "The plain mean so far, with its 95% interval.", plots::convergence(level, run)))
        @if let Some(point) = sensitivity.first().and_then(|(_, swept)| swept.first()) {
            @let place = if rules.main_section(level) == Section::of_level(level) { "" } else { " The weights are the feature's." };
            @let caption = format!("{} a point, on the same seeds. Bands show the sampling error.{place}", counted(point.figures.rounds, "round"));
            (figure("Sensitivity", &caption, plots::sensitivity(sensitivity)))
        }
    }
}

fn odds_section(rules: &Rules, report: &LevelReport<'_>) -> Markup {
    let LevelReport { level, exact, odds, .. } = report;
    let first_drop = match level.gem_with(Role::Drill) {
        Some(_) => "the first board without drills",
        None => "the opening board",
    };
    html! {
        @if let Some(odds) = odds {
            h3 { "Rounds that have each prize of the paid spin, cascades included" }
            p.note { "By importance sampling, or from this run's own count where that is tighter. " (cap_in_words(rules, odds)) }
            (odds_table(level, odds))
        }
        h3 { "Exact odds on the first drop" }
        @match exact {
            Ok(drop) => {
                p.note {
                    "Computed, not sampled, for " (first_drop) ". "
                    @match drop.rtp {
                        Some(rtp) => { "It returns " (format!("{:.6}%", 100.0 * rtp)) "." }
                        None => { "Before the cap, it returns " (format!("{:.6}%", 100.0 * drop.rtp_before_cap)) "." }
                    }
                }
                (exact_table(level, drop))
            }
            Err(reason) => { p.note { "This level has none: " (reason.cause) "." } }
        }
    }
}

/// A gem's last pay covers all larger sizes, and so does its last share.
fn heat_map(spins: &SpinPrizes<'_>, rtp: &dyn Fn(u128) -> f64) -> Markup {
    let mut sizes: Vec<_> = spins.rows.iter().map(|row| row.size).collect();
    sizes.sort();
    sizes.dedup();
    let mut table = Table::new("gem", sizes.iter().map(usize::to_string).chain(["all".into()]));
    let mut shares = Vec::new();
    for rows in spins.rows.chunk_by(|a, b| a.gem == b.gem) {
        let by_size = sizes.iter().map(|&size| rows.iter().find(|row| row.size == size));
        let cells = by_size.clone().map(|row| {
            row.map_or(String::new(), |row| {
                percent(rtp(row.seen.pay)) + if row.and_larger { "+" } else { "" }
            })
        });
        let all = percent(rtp(rows.iter().map(|row| row.seen.pay).sum()));
        table.row(gem_label(spins.level, rows[0].gem), cells.chain([all]));
        shares
            .push(by_size.map(|row| row.map_or(0.0, |row| rtp(row.seen.pay))).collect::<Vec<_>>());
    }
    let most = shares.iter().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
    html! {
        (shaded(&table, |row, column| shares[row].get(column).map_or(0.0, |share| share / most)))
        @if spins.rows.iter().any(|row| row.and_larger) { p.note { "A share with + covers all larger sizes too." } }
    }
}

fn bucket_table(figures: &LevelFigures) -> Table {
    let mut table = Table::new("win", ["rounds", "odds", "RTP"]);
    for bucket in figures.buckets.iter().filter(|bucket| bucket.count > 0) {
        table.row(
            bucket_label(&bucket.of),
            [
                thousands(bucket.count),
                one_in(bucket.count as f64 / figures.rounds as f64),
                percent(bucket.rtp),
            ],
        );
    }
    table
}

fn tolerance_table(figures: &LevelFigures) -> Table {
    let mut table = Table::new("rounds", ["tolerance", "from", "to"]);
    for rounds in LIVE_ROUNDS {
        let [from, to] = figures.declared.live_band(figures.sd, rounds).map(percent);
        table.row(
            thousands(rounds),
            [format!("±{}", percent(tolerance(figures.sd, rounds))), from, to],
        );
    }
    table
}

pub(crate) fn sweep_page(
    rules: &Rules,
    facts: &[(String, String)],
    table: &Table,
    svg: String,
) -> String {
    let body = html! {
        (provenance(facts))
        (figure("RTP", "Bands are 95% intervals.", svg))
        p.note { "Every config plays the same seeds, so the differences are tighter than the returns." }
        (table)
    };
    document(&format!("{SWEEP_TITLE}{}", rules.name()), &body)
}
