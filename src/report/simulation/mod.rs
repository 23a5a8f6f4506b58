//! A simulation's figures for people: a short result, and the tables behind it.

mod columns;
mod details;
mod feature;
mod plot;

use std::io::{self, Write};

pub(crate) use self::columns::game_title;
use self::columns::{Column, Section, columns};
pub(crate) use self::details::bucket_label;
use super::format::{BOLD, DIM, percent, percent_within, shell_path, shell_word, styled, warning};
use super::table::{Stacked, Table};
use crate::game::rules::Pay;
use crate::input::text::thousands;
use crate::math::declared::{DeclaredRtp, RtpMethod};
use crate::math::journey::Journey;
use crate::math::level::LevelFigures;
use crate::math::run::Seeds;
use crate::math::study::{Figures, Study};

/// What a person reads at a glance.
pub(crate) fn write_short_result(
    out: &mut impl Write,
    study: &Study,
    figures: &Figures,
) -> io::Result<()> {
    let columns = &columns(study, figures);
    write_games_and_seeds(out, study)?;
    let tables = [
        result(columns, figures).table,
        feature::rtp_by_source(columns),
        feature::firings(columns),
        plot::rtp_by_win(columns),
    ];
    write!(out, "{}", Stacked(&tables))?;
    for (title, journey) in journeys(study, figures) {
        let rtp = percent_between(journey.rtp, journey.rtp_ci95);
        writeln!(
            out,
            "\nA whole journey of {title} returns {rtp} with its bonus, in {:.1} rounds.",
            journey.rounds
        )?;
    }
    write_warnings(out, study, figures)?;
    writeln!(out, "\n{}", styled(DIM, "Add --details for more tables."))
}

/// Everything, with the result first.
pub(crate) fn write_simulation(
    out: &mut impl Write,
    study: &Study,
    figures: &Figures,
) -> io::Result<()> {
    let columns = &columns(study, figures);
    write_games_and_seeds(out, study)?;
    let mut tables = vec![summary_table(study, figures), plot::rtp_by_win(columns)];
    tables.extend(feature_tables(study, figures).into_iter().chain(details::tables(columns)));
    write!(out, "{}", Stacked(&tables))?;
    for (title, journey) in journeys(study, figures) {
        let mut table = journey_table(journey);
        table.header[0] = format!("Journey of {title}");
        write!(out, "\n{table}{}\n", best_play_in_words(journey))?;
    }
    writeln!(out, "\n{}", styled(BOLD, "Replay the biggest win"))?;
    for Column { game, level, figures, title } in columns {
        writeln!(
            out,
            "{title}: gemfall resolve {} --level {} --nonce {} {}",
            shell_path(&game.source),
            level.number(),
            figures.max_pay_nonce,
            seed_flags(&study.seeds, &game.rules)
        )?;
    }
    write_warnings(out, study, figures)
}

fn write_games_and_seeds(out: &mut impl Write, study: &Study) -> io::Result<()> {
    for (index, game) in study.games.iter().enumerate() {
        let title =
            if study.games.len() > 1 { game_title(study, index) + ": " } else { String::new() };
        writeln!(
            out,
            "{title}{}, rules hash {}",
            styled(BOLD, game.rules.name()),
            game.rules.hash()
        )?;
    }
    let Seeds { server, client, .. } = &study.seeds;
    writeln!(
        out,
        "server seed {}, client seed \"{client}\", from nonce {}\n",
        server.expose(),
        study.first_nonce
    )
}

fn write_warnings(out: &mut impl Write, study: &Study, figures: &Figures) -> io::Result<()> {
    warnings(study, figures).iter().try_for_each(|text| writeln!(out, "\n{}", warning(text)))
}

/// Each journey, with a title that tells its game from the study's others.
fn journeys<'a>(
    study: &'a Study,
    figures: &'a Figures,
) -> impl Iterator<Item = (String, &'a Journey)> {
    study.games.iter().enumerate().filter_map(|(index, game)| {
        let mut journeys = figures.journeys.iter().flatten();
        let journey = journeys.find(|journey| journey.rules_hash == game.rules.hash())?;
        Some((
            if study.games.len() > 1 { game_title(study, index) } else { journey.name.clone() },
            journey,
        ))
    })
}

/// An RTP with its 95% interval, such as `96.02% (95.81 to 96.31)`, to as many places as that needs.
pub(crate) fn percent_between(rtp: f64, [low, high]: [f64; 2]) -> String {
    let places = if high - low < 0.001 { 3 } else { 2 };
    let [rtp, low, high] = [rtp, low, high].map(|fraction| 100.0 * fraction);
    format!("{rtp:.places$}% ({low:.places$} to {high:.places$})")
}

pub(crate) fn declared_in_words(declared: &DeclaredRtp) -> String {
    if declared.method == RtpMethod::Exact {
        format!("{:.4}%", 100.0 * declared.rtp)
    } else {
        percent_between(declared.rtp, declared.ci95)
    }
}

pub(crate) fn seed_flags(seeds: &Seeds, rules: &crate::game::rules::Rules) -> String {
    let policy =
        if rules.has_moves() { format!(" --policy {}", seeds.policy) } else { String::new() };
    format!(
        "--server-seed {} --client-seed {}{policy}",
        seeds.server.expose(),
        shell_word(seeds.client.as_str())
    )
}

pub(crate) fn skill_warning(policy: crate::game::round::Policy) -> String {
    format!(
        "with moves, the RTP is a lower bound: it is what the {policy} policy gets, and a better player may get more"
    )
}

pub(crate) fn warnings(study: &Study, figures: &Figures) -> Vec<String> {
    let mut found = Vec::from_iter(study.policy().map(skill_warning));
    let short: Vec<_> = columns(study, figures)
        .into_iter()
        .filter(|c| c.figures.short_run)
        .map(|c| c.title)
        .collect();
    if !short.is_empty() {
        found.push(format!(
            "on {}, the run is too short to have seen enough of the big wins. The RTP's interval allows \
             for that, but the SD and the plain mean may be well off; run ten times the rounds or more",
            short.join(", ")
        ));
    }
    for game in study
        .games
        .iter()
        .filter(|game| game.rules.total_bricks().is_some() && game.has_all_levels())
    {
        match figures.journeys.iter().flatten().find(|journey| journey.rules_hash == game.rules.hash()) {
            None => found.push(format!("{} has no journey figures, since a level's rounds brought no drill; run more rounds", game.source)),
            Some(journey) if journey.best_rtp >= 1.0 => found.push(format!(
                "a player of {} who stakes high on level {} and low elsewhere can get {}, and so beat the house; retune that level",
                game.source,
                journey.best_level,
                percent(journey.best_rtp)
            )),
            Some(_) => {}
        }
    }
    found
}

fn result<'a>(columns: &'a [Column<'a>], figures: &Figures) -> Section<'a> {
    let mut section = Section::new("Result", columns);
    let has_bonus = columns.iter().any(|column| column.game.rules.bonus().is_some());
    section.row(if has_bonus { "RTP before the bonus" } else { "RTP (95% interval)" }, |level| {
        declared_in_words(&level.declared)
    });
    section.row("  method", |level| level.declared.method.to_string());
    section.row_where("  against the first game", |column| {
        let is_this = |result: usize| std::ptr::eq(&figures.results[result], column.figures);
        let found = figures.differences.iter().find(|difference| is_this(difference.result))?;
        Some(found.rtp.in_points())
    });
    let has_costs = columns.iter().any(|column| column.figures.cost != Pay::STAKE);
    if has_costs {
        section.row("cost of a round", |level| level.cost.to_string());
    }
    section.row("hit rate", |level| percent(level.hit_rate));
    section.row(if has_costs { "SD, in costs" } else { "SD, in stakes" }, |level| {
        format!("{:.2}", level.sd)
    });
    feature::add_trigger_rows(&mut section);
    section.row("biggest win", |level| level.max_pay.to_string());
    section.row("rounds", |level| thousands(level.rounds));
    section
}

/// The result, and the other figures that are one number for each level.
pub(crate) fn summary_table(study: &Study, figures: &Figures) -> Table {
    let columns = columns(study, figures);
    let mut section = result(&columns, figures);
    let per_round =
        |count: u64, of: &LevelFigures| format!("{:.3}", count as f64 / of.rounds as f64);
    section.row("their plain mean, ±95%", |level| percent_within(level.rtp, level.margin()));
    section.row("steps a round", |level| per_round(level.steps, level));
    section.row_where("drills a round", |c| {
        (c.figures.drills > 0).then(|| per_round(c.figures.drills, c.figures))
    });
    section.row_where("moves a round", |c| {
        c.level.moves().map(|_| per_round(c.figures.moves, c.figures))
    });
    section.row("rounds stopped by max_win", |level| thousands(level.ended_by_max_win));
    section.row("rounds stopped by max_steps", |level| thousands(level.ended_by_max_steps));
    section.row_where("rounds stopped by max_spins", |c| {
        c.figures.feature.as_ref().map(|_| thousands(c.figures.ended_by_max_spins))
    });
    section.row_where("RTP cut by max_win", |c| {
        (c.figures.ended_by_max_win > 0).then(|| percent(c.figures.rtp_cut_by_cap))
    });
    section.table
}

/// The RTP by source, the effects, then the feature's odds and wins. A game without them has no such table.
pub(crate) fn feature_tables(study: &Study, figures: &Figures) -> Vec<Table> {
    let columns = &columns(study, figures);
    let tables = [feature::rtp_by_source(columns), feature::firings(columns)]
        .into_iter()
        .chain(feature::tables(columns));
    tables.filter(|table| !table.rows.is_empty()).collect()
}

pub(crate) fn journey_table(journey: &Journey) -> Table {
    let levels = journey.levels.iter();
    let titles = levels.clone().map(|leg| format!("level {}", leg.level));
    let mut table =
        Table::new(format!("Journey of {}", journey.name), titles.chain(["whole".into()]));
    let rounds = levels.clone().map(|leg| leg.rounds).chain([journey.rounds]);
    table.row("expected rounds", rounds.map(|rounds| format!("{rounds:.2}")));
    table.row(
        "bonus that drills earn",
        levels.clone().map(|leg| leg.bonus_rtp).chain([journey.bonus_rtp]).map(percent),
    );
    let whole = percent_between(journey.rtp, journey.rtp_ci95);
    table.row("RTP with the bonus", levels.map(|leg| percent(leg.rtp_with_bonus)).chain([whole]));
    table
}

pub(crate) fn best_play_in_words(journey: &Journey) -> String {
    format!(
        "At best a player gets {} by staking high only on level {}, and {} by leaving before the bonus.",
        percent(journey.best_rtp),
        journey.best_level,
        percent(journey.best_rtp_leaving_early)
    )
}
