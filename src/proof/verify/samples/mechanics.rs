//! Logs of format 2 rules, and each way to forge what their boards and effects draw.

use std::io::Cursor;

use super::{Sample, sample};
use crate::game::outcome::{Spin, Topic};
use crate::proof::verify::forgery::{Draft, operator};
use crate::proof::verify::{Verdict, verify};
use crate::testing::frozen;

const UNEVEN: u8 = 1;
const BLASTS: u8 = 2;
const PLAIN: u8 = 3;

fn session(level: u8) -> Draft {
    Draft::on_level(frozen("mechanics"), level, 40)
}

/// Edits one round's paid spin: that of the first round whose forgery is refused for this reason.
fn forged(
    name: &'static str,
    honest: &Draft,
    reason: &'static str,
    edit: impl Fn(&mut Spin) -> Option<()>,
) -> Sample {
    let forgeries = (0..honest.rounds.len()).filter_map(|index| {
        let mut draft = honest.clone();
        edit(&mut draft.rounds[index].round.paid_spin).map(|()| draft.bytes())
    });
    let mut refused = forgeries.filter(|log| {
        let report = verify(Cursor::new(log), &honest.anchors()).unwrap();
        // Without the seed, another draw may be as good a round as the true one.
        assert!(report.verdict == Verdict::Failed || honest.server_seed.is_none(), "{name}");
        report.reason.contains(reason)
    });
    let log = refused.next().unwrap_or_else(|| panic!("no forgery of {name} gives `{reason}`"));
    sample(name, log, &honest.anchors(), Verdict::Failed, reason)
}

/// Takes the next option of the spin's last choice on this topic.
fn other_option(topic: Topic) -> impl Fn(&mut Spin) -> Option<()> {
    move |spin| {
        let made = spin.choices.iter_mut().rfind(|made| made.topic == topic)?;
        made.option = (made.option + 1) % made.options;
        Some(())
    }
}

pub(super) fn samples() -> Vec<Sample> {
    let whole = |name, level| {
        let draft = session(level);
        sample(
            name,
            draft.signed(&operator(1)).bytes(),
            &draft.anchors(),
            Verdict::Verified,
            "match",
        )
    };
    let (uneven, blasts) = (&session(UNEVEN), &session(BLASTS));
    let (open_uneven, open_blasts) = (&uneven.unrevealed(), &blasts.unrevealed());
    let beyond_options = |spin: &mut Spin| spin.choices.first_mut().map(|made| made.option = 3);
    let without_settling =
        |spin: &mut Spin| spin.steps.pop_if(|step| step.groups.is_empty()).map(drop);
    let with_empty_step = |spin: &mut Spin| {
        let mut step = spin.steps.last()?.clone();
        step.groups.clear();
        spin.steps.push(step);
        Some(())
    };
    vec![
        whole("uneven-boards", UNEVEN),
        whole("effects", BLASTS),
        whole("plain-reels", PLAIN),
        sample(
            "uneven-boards-unrevealed",
            open_uneven.bytes(),
            &uneven.anchors(),
            Verdict::Unrevealed,
            "not provable",
        ),
        forged(
            "other-height",
            uneven,
            "for the height of column 1",
            other_option(Topic::Height(0)),
        ),
        forged("other-height-unrevealed", open_uneven, "this cell", other_option(Topic::Height(0))),
        forged("height-beyond-its-options", uneven, "beyond its options", beyond_options),
        forged(
            "group-above-its-column",
            uneven,
            "a cell without a gem",
            other_option(Topic::Height(2)),
        ),
        forged(
            "other-side-reel-gem",
            uneven,
            "for the stop of side reel 1",
            other_option(Topic::SideStop(0)),
        ),
        forged(
            "other-side-reel-gem-unrevealed",
            open_uneven,
            "this cell",
            other_option(Topic::SideStop(0)),
        ),
        forged(
            "other-change",
            uneven,
            "in the log effect 1 makes",
            other_option(Topic::Becomes(0)),
        ),
        forged(
            "other-change-unrevealed",
            open_uneven,
            "this cell",
            other_option(Topic::Becomes(0)),
        ),
        forged(
            "other-landing",
            uneven,
            "in the log effect 2 makes",
            other_option(Topic::Becomes(1)),
        ),
        forged(
            "other-landing-unrevealed",
            open_uneven,
            "this cell",
            other_option(Topic::Becomes(1)),
        ),
        forged("other-pick", blasts, "no effect touches", other_option(Topic::Pick(2))),
        forged(
            "settle-step-left-out",
            open_blasts,
            "lacks a step that a settle effect makes",
            without_settling,
        ),
        forged("settle-step-added", open_blasts, "no group or effect makes", with_empty_step),
    ]
}
