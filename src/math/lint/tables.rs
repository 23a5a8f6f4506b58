//! Warnings that a level's keys show by themselves.

use crate::game::board::Gem;
use crate::game::rules::{GemKind, GemSource, Kept, Level, Pay, ReelSet, Role, Rules, Strip};

pub(super) fn warnings(rules: &Rules, level: &Level) -> Vec<String> {
    let mut found: Vec<_> =
        level.gems().flat_map(|(gem, kind)| gem_warnings(rules, level, gem, kind)).collect();
    if level.matching().has_runs() && level.min_group() > level.columns().max(level.rows()) {
        let (least, grid) = (level.min_group(), level.grid());
        found.push(format!("no line of {least} fits a {grid} board; lower `min_group`"));
    }
    let can_be_plain = level.moves().is_none() && level.gem_with(Role::Drill).is_none();
    if rules.max_steps() == 1 && level.cascades() && can_be_plain {
        found.push("`max_steps = 1` still clears and refills once, and scatters and multiplier gems are counted after that; \
                for plain reels, write `cascade = false` instead".into());
    }
    let lines = level.paylines();
    found.extend(lines.iter().enumerate().filter_map(|(index, line)| {
        let earlier = lines[..index].iter().position(|earlier| earlier == line)? + 1;
        Some(format!(
            "line {} repeats line {earlier}, which so pays twice; check its rows",
            index + 1
        ))
    }));
    found
}

fn gem_warnings(rules: &Rules, level: &Level, gem: Gem, kind: &GemKind) -> Vec<String> {
    let (name, pays, mut found) = (kind.name(), kind.pays(), Vec::new());
    // A level that is like another cannot remove a gem, only stop drawing it.
    let mut all_levels = rules.levels().iter().chain(rules.features());
    let is_drawn_elsewhere = all_levels.any(|other| {
        other.name().is_some()
            && other
                .gems()
                .any(|(gem, kind)| kind.name() == name && other.gems_in_play().contains(gem))
    });
    if !level.gems_in_play().contains(gem) && !level.can_appear(gem) && !is_drawn_elsewhere {
        found.push(match level.source() {
            GemSource::Weights(_) => format!(
                "\"{name}\" has weight 0 everywhere and never appears; give it a weight, or remove it"
            ),
            GemSource::Reels(_) => format!(
                "\"{name}\" is on no strip and never appears; put it on one, or remove it"
            ),
        });
    }
    let least = kind.least_size();
    if let Some(index) = pays.windows(2).position(|pair| pair[1] < pair[0]) {
        let (size, pay, next) = (least + index, pays[index], pays[index + 1]);
        found.push(format!(
            "\"{name}\" pays {pay} for {size} and only {next} for {}; check the order of its pays",
            size + 1
        ));
    }
    let zeros = pays.iter().take_while(|&&pay| pay == Pay::ZERO).count();
    if zeros > 0 && zeros == pays.len() && kind.is_paying() && kind.spins().is_empty() {
        found.push(format!(
            "\"{name}\" pays nothing at any size up to {}; check its `pays`, which `like` may have brought from another board",
            level.largest_group()
        ));
    } else if zeros > 1 && (zeros + 1 == least || zeros == least) {
        found.push(format!(
            "\"{name}\" pays nothing below size {}, as if its list starts at size {}; a list starts at \
             `min_group`, so remove the zeros",
            least + zeros,
            least - zeros ));
    } else if kind.is_paying() && level.cascades() {
        let wins = |&size: &usize| kind.award(size) != (Pay::ZERO, 0);
        if let Some(first) =
            (least..=level.largest_group()).find(wins).filter(|&first| first > least)
        {
            found.push(format!("groups of \"{name}\" smaller than {first} clear and pay nothing; give the gem `min_group = {first}`, or pays for them"));
        }
    }
    if let Some(top) = pays.iter().max().filter(|&&top| top > rules.max_pay()) {
        found.push(format!(
            "\"{name}\" lists {top}, which the cap of {} never pays in full; raise `max_win`, or lower the pay",
            rules.max_pay()
        ));
    }
    match kind.role().filter(|_| level.can_appear(gem)) {
        Some(Role::Drill) if level.bricks().is_none() => found.push(format!(
            "\"{name}\" is a drill with no bricks to break; add `bricks` if it should bring progress"
        )),
        Some(Role::Scatter) if pays.is_empty() && kind.spins().is_empty() => found.push(format!(
            "\"{name}\" is a scatter that wins nothing on this board; give it `pays` or `spins`"
        )),
        Some(Role::Drill | Role::Wild | Role::Blocker | Role::Scatter | Role::Multiplier) | None => {}
    }
    found
}

/// Whether the board can ever hold enough scatters to win free spins.
pub(super) fn trigger_warning(level: &Level) -> Option<String> {
    let scatter = level.gem_with(Role::Scatter)?;
    let needed = level.kind(scatter).spins().iter().position(|&spins| spins > 0)?;
    // The bounds below count one gem as it is dealt to the columns.
    let is_only_dealt = level.forms_of(scatter).count() == 1
        && level.side_reels().is_empty()
        && level.effects().iter().all(|effect| effect.gems_made().all(|gem| gem != scatter));
    let (at_opening, later) = is_only_dealt.then(|| most_on_the_board(level, scatter))?;
    let at_most = if level.cascades() { later } else { at_opening };
    if at_most < needed {
        Some(format!(
            "its feature can never trigger: that takes {needed} scatters, and the board holds at most \
             {at_most}; deal the scatter in more columns, or lower the keys of its `spins`"
        ))
    } else {
        (at_opening < needed && at_opening > 0).then(|| {
            format!(
                "its feature triggers only once scatters have piled up in a cascade: that takes {needed}, \
                 and an opening board holds at most {at_opening}; check the keys of the scatter's `spins`"
            )
        })
    }
}

/// The most of a gem that an opening board can hold, and a bound for any later board.
fn most_on_the_board(level: &Level, gem: Gem) -> (usize, usize) {
    let (columns, rows) = (0..level.columns(), level.rows());
    match level.source() {
        GemSource::Weights(weights) => {
            let draws = |column, row| weights.at(column, row, rows).each()[gem.index()] > 0;
            let opening = columns.clone().filter(|&column| draws(column, 0)).count();
            let ever = columns.filter(|&column| draws(column, 0) || draws(column, rows)).count();
            (rows * opening, rows * ever)
        }
        GemSource::Reels(reels) => {
            let in_view = |strip: &Strip| {
                let from = |stop| (0..rows).filter(|&row| strip.gem(stop, row) == gem).count();
                (0..strip.length()).map(from).max().unwrap_or(0)
            };
            let ever = |set: &ReelSet, column: usize| {
                let refill = set.refill_strips.as_ref().unwrap_or(&set.strips);
                if refill[column].gems().contains(&gem) {
                    rows
                } else {
                    in_view(&set.strips[column])
                }
            };
            let opening = reels.drawn_sets().map(|set| set.strips.iter().map(in_view).sum());
            let later = reels.drawn_sets().map(|set| columns.clone().map(|at| ever(set, at)).sum());
            (opening.max().unwrap_or(0), later.max().unwrap_or(0))
        }
    }
}

pub(super) fn feature_warnings(rules: &Rules, feature: &Level) -> Vec<String> {
    let is_absent = |kept| match kept {
        Kept::Multipliers => feature.multipliers().len() == 1,
        Kept::CellMultipliers => feature.cell_multipliers().is_empty(),
        Kept::MultiplierGems => {
            feature.multiplier_gem().is_none_or(|(gem, _)| !feature.can_appear(gem))
        }
        Kept::Meter => feature.effects().iter().all(|effect| effect.meter == 0),
    };
    let absent = Kept::ALL.into_iter().filter(|&kept| feature.keeps(kept) && is_absent(kept));
    let absent = absent.map(|kept| {
        format!("it keeps `{}`, and has none to keep; add them, or correct `keep`", kept.name())
    });
    let mut played = rules.levels().iter().filter_map(|level| rules.feature_of(level));
    let is_played = played.any(|played| played.number() == feature.number());
    let unused = (!is_played).then(|| "no level plays it; name it in a level's `feature`".into());
    absent.chain(unused).collect()
}
