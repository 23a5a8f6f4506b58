//! The HTML reports of a simulation and of a sweep.

use maud::{Markup, html};

use super::bankroll::{ruin_in_words, ruin_table};
use super::exact::exact_table;
use super::format::{one_in, percent, shell_path};
use super::game::{
    bonus_table, column_chances, gem_label, level_in_words, limits_in_words, listed_sizes,
    pay_table,
};
use super::html::{document, figure, provenance, shaded};
use super::odds::{cap_in_words, odds_table};
use super::plots;
use super::simulation::{
    best_play_in_words, bucket_label, journey_table, seed_flags, summary_table, warnings,
};
use super::table::Table;
use super::workbench::{TOLERANCE_NOTE, tolerances};
use crate::game::rules::Rules;
use crate::input::text::{counted, thousands};
use crate::math::estimate::Z90;
use crate::math::level::LevelFigures;
use crate::math::study::dossier::{Dossier, GameDossier, LevelDossier};
use crate::math::study::{Figures, Study};

/// The hashes, the seeds, and the commands that give the same figures again.
pub(crate) fn facts(study: &Study) -> Vec<(String, String)> {
    let mut facts = Vec::new();
    for game in &study.games {
        facts.push((format!("Rules hash of {}", game.rules.name()), game.rules.hash().to_string()));
    }
    facts.push(("Server seed".into(), study.seeds.server.expose().into()));
    facts.push(("Client seed".into(), study.seeds.client.to_string()));
    for game in &study.games {
        let command = |level: String, rounds| {
            let (source, seeds) = (shell_path(&game.source), seed_flags(&study.seeds, &game.rules));
            (
                "Reproduce with".into(),
                format!(
                    "gemfall simulate {source}{level} --rounds {rounds} --nonce {} {seeds}",
                    study.first_nonce
                ),
            )
        };
        let rounds = game.runs[0].tally.rounds;
        if game.has_all_levels() && game.runs.iter().all(|run| run.tally.rounds == rounds) {
            facts.push(command(String::new(), rounds));
        } else {
            facts.extend(
                game.runs
                    .iter()
                    .map(|run| command(format!(" --level {}", run.level), run.tally.rounds)),
            );
        }
    }
    facts
}

pub(crate) fn simulation_page(dossier: &Dossier<'_>, figures: &Figures) -> String {
    let study = dossier.study;
    let names: Vec<_> = study.games.iter().map(|game| game.rules.name()).collect();
    let body = html! {
        p.note {
            "Each simulated round is the round that a player would get from the same seeds, level and nonce. "
            "RTP is the return to player; ± gives a 95% interval."
        }
        (provenance(&facts(study)))
        @for text in warnings(study, figures) { p.warning { "Warning: " (text) "." } }
        h2 { "Overview" }
        (summary_table(study, figures))
        @for game in &dossier.games { (game_section(game)) }
    };
    document(&format!("Payout report: {}", names.join(", ")), &body)
}

fn game_section(dossier: &GameDossier<'_>) -> Markup {
    let rules = &dossier.game.rules;
    html! {
        h2 { (rules.name()) }
        p { (limits_in_words(rules)) }
        div.pair {
            @if let Some(journey) = &dossier.journey { div { (journey_table(journey)) p { (best_play_in_words(journey)) } } }
            @if let Some(table) = bonus_table(rules) { (table) }
        }
        @if let Some(outlook) = &dossier.outlook {
            h3 { "A player's view" }
            div.pair {
                div { p { (ruin_in_words(outlook)) } (ruin_table(outlook)) }
                (figure("Balance", "The median player, the middle half, and the middle 90%.", plots::bankroll_fan(outlook)))
            }
        }
        @for level in &dossier.levels { (level_section(rules, level)) }
    }
}

fn level_section(rules: &Rules, dossier: &LevelDossier<'_>) -> Markup {
    let LevelDossier { level, run, figures, exact, odds, sensitivity } = dossier;
    let swept_rounds = sensitivity
        .first()
        .and_then(|(_, swept)| swept.first())
        .map_or(0, |swept| swept.figures.rounds);
    html! { section.level {
        h2 { (rules.name()) ", level " (level.number()) }
        p { (level_in_words(level)) "." }
        h3 { "Chances and pays" }
        (pay_table(level))
        @for table in column_chances(level) { (table) }
        h3 { "RTP by gem and group size" }
        (heat_map(dossier))
        @if figures.ended_by_max_win > 0 { p.note { "These are before the cap, which takes off " (percent(figures.rtp_cut_by_cap)) "." } }
        div.pair {
            (figure("Win distribution", "Both scales are logarithmic.", plots::win_distribution(run)))
            (figure("Cascade depth", "Drill steps are not counted.", plots::cascade_depth(dossier)))
            (figure("Convergence", "The RTP so far, with its 95% interval.", plots::convergence(run)))
            (figure("Sensitivity", &format!("{} a point, on the same seeds.", counted(swept_rounds, "round")), plots::sensitivity(dossier)))
        }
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
        @if let Some(odds) = odds {
            h3 { "Odds of each prize, cascades included" }
            p.note { "By importance sampling over " (counted(odds.rounds, "round")) ", or from this run's own count where that is tighter. " (cap_in_words(rules, odds)) }
            (odds_table(level, odds))
        }
        h3 { "Exact odds on the first drop" }
        @match exact {
            Ok(drop) => {
                p.note {
                    "Computed, not sampled, for the first board without drills. "
                    @match drop.rtp {
                        Some(rtp) => { "It returns " (format!("{:.6}%", 100.0 * rtp)) "." }
                        None => { "Before the cap, it returns " (format!("{:.6}%", 100.0 * drop.rtp_before_cap)) "." }
                    }
                }
                (exact_table(level, drop))
            }
            Err(reason) => { p.note { "This level has none: " (reason.cause) "." } }
        }
    } }
}

fn heat_map(LevelDossier { level, figures, .. }: &LevelDossier<'_>) -> Markup {
    let sizes = listed_sizes(level);
    let last = sizes.clone().last().map_or(0, |(size, _)| size);
    let shares: Vec<Vec<_>> = (level.paying_gems())
        .map(|(gem, _)| {
            sizes
                .clone()
                .map(|(size, _)| {
                    figures.rtp_of(|group| group.gem == gem && group.size.min(last) == size)
                })
                .collect()
        })
        .collect();
    let mut table = Table::new("gem", sizes.map(|(_, label)| label).chain(["all".into()]));
    for ((gem, _), shares) in level.paying_gems().zip(&shares) {
        table.row(
            gem_label(level, gem),
            shares.iter().copied().chain([shares.iter().sum()]).map(percent),
        );
    }
    let most = shares.iter().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
    shaded(&table, |row, column| shares[row].get(column).map_or(0.0, |share| share / most))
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
    for (rounds, [tolerance, from, to]) in tolerances(figures) {
        table.row(
            thousands(rounds),
            [format!("±{}", percent(tolerance)), percent(from), percent(to)],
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
    document(&format!("Sweep: {}", rules.name()), &body)
}
