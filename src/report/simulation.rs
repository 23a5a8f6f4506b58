//! A simulation's figures as tables, with a column for each game and level.

use std::io::{self, Write};

use super::format::{
    BOLD, one_in, percent, percent_within, shell_path, shell_word, styled, warning,
};
use super::table::{Stacked, Table};
use crate::game::board::Shape;
use crate::game::rules::Level;
use crate::input::text::thousands;
use crate::math::declared::{DeclaredRtp, RtpMethod};
use crate::math::journey::Journey;
use crate::math::level::{Bucket, LevelFigures};
use crate::math::run::Seeds;
use crate::math::study::{Figures, Game, Study};

/// Sizes and depths from this many above the least are shown as one row.
const DETAILED_ROWS: usize = 10;

struct Column<'a> {
    game: &'a Game,
    level: &'a Level,
    figures: &'a LevelFigures,
    title: String,
}

fn columns<'a>(study: &'a Study, figures: &'a Figures) -> Vec<Column<'a>> {
    let column = |((game, level, _), figures): ((&'a Game, &'a Level, _), _)| {
        let title = match (study.games.len(), game.rules.levels().len()) {
            (1, _) => format!("level {}", level.number()),
            (_, 1) => game.source.clone(),
            _ => format!("{} L{}", game.source, level.number()),
        };
        Column { game, level, figures, title }
    };
    study.levels().zip(&figures.results).map(column).collect()
}

pub(crate) fn write_simulation(
    out: &mut impl Write,
    study: &Study,
    figures: &Figures,
) -> io::Result<()> {
    for game in &study.games {
        writeln!(out, "{}, rules hash {}", styled(BOLD, game.rules.name()), game.rules.hash())?;
    }
    let Seeds { server, client, .. } = &study.seeds;
    writeln!(
        out,
        "server seed {}, client seed \"{client}\", from nonce {}\n",
        server.expose(),
        study.first_nonce
    )?;
    write!(out, "{}", Stacked(&level_tables(study, figures)))?;

    writeln!(out, "\n{}", styled(BOLD, "Replay the biggest win"))?;
    for Column { game, level, figures, title } in columns(study, figures) {
        writeln!(
            out,
            "{title}: gemfall resolve {} --level {} --nonce {} {}",
            shell_path(&game.source),
            level.number(),
            figures.max_pay_nonce,
            seed_flags(&study.seeds, &game.rules)
        )?;
    }

    // The headline goes last, where a terminal leaves it in view.
    write!(out, "\n{}", summary_table(study, figures))?;
    for journey in figures.journeys.iter().flatten() {
        write!(out, "\n{}{}\n", journey_table(journey), best_play_in_words(journey))?;
    }
    warnings(study, figures).iter().try_for_each(|text| writeln!(out, "\n{}", warning(text)))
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
        "these figures are for the {policy} policy. With moves, the RTP has no proved upper bound: a better player may get more"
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
            "the run is too short to trust the interval on {}: a few big wins carry its variance, \
             so it misses the true RTP more often than 1 time in 20. Run ten times the rounds or more",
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

/// Builds one table across the columns.
struct Section<'a> {
    columns: &'a [Column<'a>],
    table: Table,
}

impl<'a> Section<'a> {
    fn new(title: &str, columns: &'a [Column<'a>]) -> Self {
        Self { columns, table: Table::new(title, columns.iter().map(|column| &column.title)) }
    }

    /// A row that no column has a figure for is left out.
    fn row_where(&mut self, label: impl ToString, figure: impl Fn(&Column<'_>) -> Option<String>) {
        let figures: Vec<_> = self.columns.iter().map(figure).collect();
        if figures.iter().any(Option::is_some) {
            self.table.row(label, figures.into_iter().map(Option::unwrap_or_default));
        }
    }

    fn row(&mut self, label: impl ToString, figure: impl Fn(&LevelFigures) -> String) {
        self.row_where(label, |column| Some(figure(column.figures)));
    }
}

pub(crate) fn summary_table(study: &Study, figures: &Figures) -> Table {
    let columns = columns(study, figures);
    let mut section = Section::new("Summary", &columns);
    let per_round =
        |count: u64, of: &LevelFigures| format!("{:.3}", count as f64 / of.rounds as f64);
    section.row("rounds", |level| thousands(level.rounds));
    let has_bonus = study.games.iter().any(|game| game.rules.bonus().is_some());
    section.row(
        if has_bonus { "RTP before any bonus, ±95%" } else { "RTP, with 95% interval" },
        |level| percent_within(level.rtp, level.margin()),
    );
    section.row_where("  with the exact first drop", |Column { figures, .. }| {
        Some(percent_within(
            figures.rtp_tighter?,
            figures.rtp_tighter_ci95?[1] - figures.rtp_tighter?,
        ))
    });
    section.row("SD, in stakes", |level| format!("{:.2}", level.sd));
    section.row("hit rate", |level| percent(level.hit_rate));
    section.row("steps a round", |level| per_round(level.steps, level));
    section.row_where("drills a round", |c| {
        (c.figures.drills > 0).then(|| per_round(c.figures.drills, c.figures))
    });
    section.row_where("moves a round", |c| {
        c.level.moves().map(|_| per_round(c.figures.moves, c.figures))
    });
    section.row("biggest win", |level| level.max_pay.to_string());
    section.row("rounds stopped by max_win", |level| thousands(level.ended_by_max_win));
    section.row("rounds stopped by max_steps", |level| thousands(level.ended_by_max_steps));
    section.row_where("RTP cut by max_win", |c| {
        (c.figures.ended_by_max_win > 0).then(|| percent(c.figures.rtp_cut_by_cap))
    });
    section.table
}

pub(crate) fn level_tables(study: &Study, figures: &Figures) -> Vec<Table> {
    let columns = &columns(study, figures);
    vec![
        quantiles(columns),
        buckets(columns),
        by_gem(columns),
        by_size(columns),
        by_shape(columns),
        by_depth(columns),
    ]
}

fn quantiles(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("Pay at quantile", columns);
    let longest =
        columns.iter().map(|column| &column.figures.quantiles).max_by_key(|list| list.len());
    for (index, quantile) in longest.into_iter().flatten().enumerate() {
        let label = format!("{}%", (quantile.quantile * 1e6).round() / 1e4);
        section
            .row_where(label, |column| Some(column.figures.quantiles.get(index)?.pay.to_string()));
    }
    section.table
}

pub(crate) fn bucket_label(bucket: &Bucket) -> String {
    match (bucket.from.0, bucket.below) {
        (0, _) => "nothing".into(),
        (1, Some(below)) => format!("under {below}"),
        (_, Some(below)) => format!("{} to under {below}", bucket.from),
        (_, None) => format!("{} or more", bucket.from),
    }
}

fn buckets(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("Rounds by win", columns);
    for (index, bucket) in
        columns.iter().take(1).flat_map(|column| &column.figures.buckets).enumerate()
    {
        section.row_where(bucket_label(&bucket.of), |Column { figures, .. }| {
            let count = figures.buckets[index].count;
            (count > 0).then(|| one_in(count as f64 / figures.rounds as f64))
        });
    }
    section.table
}

fn by_gem(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("RTP by gem", columns);
    for index in 0..crate::input::limits::MAX_GEM_KINDS {
        section.row_where(format!("gem {}", index + 1), |column| {
            let (gem, kind) = column.level.paying_gems().find(|(gem, _)| gem.index() == index)?;
            Some(format!(
                "{} {:>6}",
                kind.name(),
                percent(column.figures.rtp_of(|group| group.gem == gem))
            ))
        });
    }
    section.table
}

fn by_size(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("RTP by group size", columns);
    let least = columns.iter().map(|column| column.level.min_group());
    let (first, last) =
        (least.clone().min().unwrap_or(0), least.max().unwrap_or(0) + DETAILED_ROWS);
    for size in first..=last {
        section.row_where(
            if size == last { format!("{size} or more") } else { size.to_string() },
            |Column { figures, .. }| {
                let seen = figures.groups.iter().any(|part| part.of.size.min(last) == size);
                seen.then(|| percent(figures.rtp_of(|group| group.size.min(last) == size)))
            },
        );
    }
    section.table
}

fn by_shape(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("RTP by shape", columns);
    let lines = (2..=crate::input::limits::MAX_SIDE_CELLS).map(|size| (Shape::Line, Some(size)));
    for (shape, size) in lines.chain(Shape::ALL[1..].iter().map(|&shape| (shape, None))) {
        section.row_where(
            size.map_or(shape.name().into(), |size| shape.describe(size)),
            |column| {
                let parts = column.figures.shapes.iter();
                let parts = parts.filter(|part| {
                    part.of.shape == shape && size.is_none_or(|size| size == part.of.size)
                });
                parts.map(|part| part.rtp).reduce(|a, b| a + b).map(percent)
            },
        );
    }
    section.table
}

fn by_depth(columns: &[Column<'_>]) -> Table {
    let mut section = Section::new("RTP by cascade depth", columns);
    for depth in 1..=DETAILED_ROWS {
        let later = if depth == DETAILED_ROWS { " and later" } else { "" };
        section.row_where(format!("paying step {depth}{later}"), |column| {
            let parts = column
                .figures
                .depths
                .iter()
                .filter(|part| part.of.depth.min(DETAILED_ROWS) == depth);
            parts.map(|part| part.rtp).reduce(|a, b| a + b).map(percent)
        });
    }
    section.table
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
    let whole = percent_within(journey.rtp, journey.margin());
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
