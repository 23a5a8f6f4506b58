//! Tables with a column for each game and level of a study.

use crate::game::rules::Level;
use crate::math::level::LevelFigures;
use crate::math::study::{Figures, Game, Study};
use crate::report::table::Table;

pub(super) struct Column<'a> {
    pub game: &'a Game,
    pub level: &'a Level,
    pub figures: &'a LevelFigures,
    pub title: String,
}

/// What tells a study's games apart. Two files often have one `name`, so it is their path, with a
/// number if even that repeats.
pub(crate) fn game_title(study: &Study, index: usize) -> String {
    let source = &study.games[index].source;
    let repeats = study.games.iter().filter(|game| game.source == *source).count() > 1;
    if repeats { format!("{source} #{}", index + 1) } else { source.clone() }
}

pub(super) fn columns<'a>(study: &'a Study, figures: &'a Figures) -> Vec<Column<'a>> {
    let games = study.games.iter().enumerate();
    let levels =
        games.flat_map(|(index, game)| game.levels().map(move |(level, _)| (index, game, level)));
    let column = |((index, game, level), figures): ((usize, &'a Game, &'a Level), _)| {
        let named_or =
            |prefix| level.name().map_or(format!("{prefix}{}", level.number()), String::from);
        let title = match (study.games.len(), game.rules.levels().len()) {
            (1, _) => named_or("level "),
            (_, 1) => game_title(study, index),
            _ => format!("{} {}", game_title(study, index), named_or("L")),
        };
        Column { game, level, figures, title }
    };
    levels.zip(&figures.results).map(column).collect()
}

/// Builds one table across the columns.
pub(super) struct Section<'a> {
    columns: &'a [Column<'a>],
    pub table: Table,
}

impl<'a> Section<'a> {
    pub fn new(title: &str, columns: &'a [Column<'a>]) -> Self {
        Self { columns, table: Table::new(title, columns.iter().map(|column| &column.title)) }
    }

    /// A row that no column has a figure for is left out.
    pub fn row_where(
        &mut self,
        label: impl ToString,
        figure: impl Fn(&Column<'_>) -> Option<String>,
    ) {
        let figures: Vec<_> = self.columns.iter().map(figure).collect();
        if figures.iter().any(Option::is_some) {
            self.table.row(label, figures.into_iter().map(Option::unwrap_or_default));
        }
    }

    pub fn row(&mut self, label: impl ToString, figure: impl Fn(&LevelFigures) -> String) {
        self.row_where(label, |column| Some(figure(column.figures)));
    }
}
