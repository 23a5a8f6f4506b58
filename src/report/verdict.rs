//! A verification in words: what was proved, and what was not.

use std::io::{self, Write};

use super::format::{BAD, CAUTION, GOOD, styled};
use crate::input::text::{counted, thousands};
use crate::proof::verify::{AnchorCheck, Report, Summary, Verdict};

pub(crate) fn write_verdict(
    out: &mut impl Write,
    file: &str,
    report: &Report,
    key_was_given: bool,
) -> io::Result<()> {
    let style = match report.verdict {
        Verdict::Verified => GOOD,
        Verdict::Consistent | Verdict::Unrevealed => CAUTION,
        Verdict::Failed => BAD,
    };
    writeln!(out, "{file}: {}", styled(style, report.verdict))?;
    writeln!(out, "  {}", report.reason)?;
    let Some(log) = report.log.as_ref().filter(|_| report.verdict != Verdict::Failed) else {
        return Ok(());
    };

    let mut line = |label: &str, text: String| writeln!(out, "  {label:<12} {text}");
    let anchored = |value: String, check| match check {
        AnchorCheck::Matched => format!("{value} (matches yours)"),
        _ => format!("{value} {}", styled(CAUTION, "(compare with your copy)")),
    };
    line("game", log.name.clone())?;
    line("commitment", anchored(log.commitment.to_string(), report.anchors.commitment))?;
    line("rules hash", anchored(log.rules_hash.to_string(), report.anchors.rules))?;
    if let Some(seed) = &log.client_seed {
        line("client seed", anchored(format!("\"{seed}\""), report.anchors.client_seed))?;
    }
    if log.blind {
        line("blind", "each round also needed a link that only the player could give".into())?;
    }
    line(
        "server seed",
        log.server_seed.as_ref().map_or("not revealed", |seed| seed.expose()).into(),
    )?;
    if let Some(seal) = &log.seal {
        let check = if key_was_given { AnchorCheck::Matched } else { AnchorCheck::Unchecked };
        line("signed by", anchored(seal.public_key.to_string(), check))?;
        let series = if seal.practice { "practice session" } else { "session" };
        let closed =
            log.closed_by.map(|closer| format!(", closed by the {closer}")).unwrap_or_default();
        let kept = if log.seal_kept { " (matches your seal)" } else { "" };
        line("serial", format!("{series} {}{kept}{closed}", seal.serial))?;
    }
    if let Some(coverage) = log.public_log {
        line("checkpoint", coverage.to_string())?;
    }
    line("rounds", money(report.rounds, log))?;
    if let Some(carried) = log.carried {
        let drills = counted(carried.progress.drills, "drill");
        line(
            "carried",
            format!(
                "{drills} at stakes summing to {}, from {}",
                carried.progress.stake_sum, carried.commitment
            ),
        )?;
    }
    match log.receipts {
        _ if log.trial => Ok(()),
        0 => line(
            "not proved",
            "the stakes, the number of rounds and any carried progress; only receipts prove those"
                .into(),
        ),
        proved if proved == report.rounds => {
            line("receipts", "prove every stake, and any carried progress".into())
        }
        proved => line(
            "receipts",
            format!(
                "prove the first {}; later stakes and rounds are the operator's word",
                counted(proved, "round")
            ),
        ),
    }
}

fn money(rounds: u64, log: &Summary) -> String {
    let Some([least, most]) = log.stakes else { return "none".into() };
    let stakes = if least == most {
        format!("stake {}", thousands(least))
    } else {
        format!("stakes {} to {}", thousands(least), thousands(most))
    };
    format!(
        "{} at {stakes}; {} {}, {} won",
        thousands(rounds),
        thousands(log.total_cost),
        if log.total_cost == log.total_stake { "staked" } else { "spent" },
        thousands(log.total_win)
    )
}
