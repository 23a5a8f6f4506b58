//! A game's rules, its generator and its scaling, in sentences.

use super::page::{Page, Written, text, word};
use super::section_title;
use crate::game::rules::{GemSource, Level, Matching, Role, Rules};
use crate::input::text::counted;
use crate::report::game::{features_in_words, level_in_words, limits_in_words, payline_table};

const CASCADE: &str = "Each round deals a fresh board. Every group on it pays and clears, the gems above fall, \
    and new ones fill the gaps from the top. That step repeats until nothing clears.";
const GENERATOR: &str = "ChaCha20 with 20 rounds, read as little-endian 32-bit words. The key is \
    HMAC-SHA256 of the level's number and the player's client seed, under a server seed of 256 bits from the \
    operating system. The round's nonce is the stream, and each spin of a round has blocks of its own. \
    A hash of the server seed and the rules is published before play.";
const SCALING: &str = "A draw from whole weights with the sum W takes a word and divides it by floor(2^32 / W). \
    If the quotient is W or more, the word is discarded and the next is taken. Otherwise the result is the first \
    entry whose running sum of weights exceeds the quotient. So each entry has exactly the chance of its weight \
    over W, with no modulo bias.";

pub(super) fn write(page: &mut Page, rules: &Rules) -> Written {
    page.header([format!("Rules of {}", rules.name())])?;
    page.paragraph(
        "A round",
        if rules.sections().any(|(_, level)| level.cascades()) {
            CASCADE
        } else {
            "Each round deals a fresh board, and every group on it pays."
        },
    )?;
    page.paragraph("Limits", &limits_in_words(rules))?;
    if let Some(bricks) = rules.total_bricks() {
        let bonus = rules.bonus().map_or(
            "",
            |_| " A bonus prize is then drawn, and paid on the mean stake of those drills.",
        );
        let journey = format!(
            "Each drill breaks a brick, and a level's last brick leads to the next level. After {} the journey starts again, and surplus drills are dropped.{bonus}",
            counted(bricks, "brick")
        );
        page.paragraph("The journey", &journey)?;
    }
    for (section, level) in rules.sections() {
        page.header([section_title(section, level)])?;
        page.paragraph("Board", &format!("{}.", level_in_words(level)))?;
        page.paragraph("Dealing", dealing(level))?;
        page.paragraph("Groups", groups(level))?;
        for (_, kind) in level.gems() {
            if let Some(base) = kind.counts_as() {
                page.paragraph(
                    kind.name(),
                    &format!(
                        "A variant. It is matched, counted and paid as {}.",
                        level.kind(base).name()
                    ),
                )?;
            }
            kind.role().map_or(Ok(()), |role| page.paragraph(kind.name(), role_in_words(role)))?;
        }
        features_in_words(rules, level).iter().try_for_each(|words| page.paragraph("", words))?;
        if let Some(paylines) = payline_table(level) {
            page.header(paylines.header)?;
            for cells in paylines.rows {
                page.row(
                    [text(&cells[0])].into_iter().chain(cells[1..].iter().map(|row| word(row))),
                )?;
            }
        }
    }
    page.header(["Random numbers"])?;
    page.paragraph("Generator", GENERATOR)?;
    page.paragraph("Scaling", SCALING)
}

fn dealing(level: &Level) -> &'static str {
    match level.source() {
        GemSource::Weights(_) if level.moves().is_some() => {
            "Each gem is a draw from its column's weights, and the opening board has no run. The player then swaps neighbouring gems, and each swap starts a cascade."
        }
        GemSource::Weights(_) => "Each gem is an independent draw from its column's weights.",
        GemSource::Reels(_) => {
            "A spin draws a reel set by weight, and then each reel's stop with equal chances. New gems continue the strip upward, or come from a refill strip with a stop of its own, if the set has one."
        }
    }
}

fn groups(level: &Level) -> &'static str {
    match level.matching() {
        Matching::Groups => "Gems of one kind that are connected by their edges are a group.",
        Matching::Lines | Matching::LinesAndDiagonals => {
            "A straight run of one kind is a group, and runs that share a cell count as one."
        }
        Matching::Anywhere => "All the gems of one kind are a group, wherever they are.",
        Matching::Ways => {
            "The gems of one kind in an unbroken run of columns from the left are a group. Its size is the number of columns."
        }
        Matching::Paylines => "Each payline pays its best unbroken run of one kind from the left.",
    }
}

fn role_in_words(role: Role) -> &'static str {
    match role {
        Role::Drill => "A drill. Drills clear alone, before any group, and pay nothing.",
        Role::Wild => "A wild. It stands for any paying gem, and may be in several groups at once.",
        Role::Blocker => "A blocker. It falls like a gem, and is in no group.",
        Role::Scatter => "A scatter. It wins by its count on the board, and no wild stands for it.",
        Role::Multiplier => "A multiplier gem. It falls like a gem, and is in no group.",
    }
}
