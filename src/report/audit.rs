//! An audit in the terminal and as a page.

use std::io::{self, Write};

use maud::html;

use super::format::{BAD, BOLD, CAUTION, GOOD, percent, styled};
use super::html::{document, provenance};
use super::table::Table;
use crate::audit::{Audit, AuditVerdict, Finding, Kind, Subject};
use crate::input::text::{counted, thousands};

/// The terminal shows this many findings of each kind; the page and the JSON have all.
const MOST_SHOWN: usize = 10;
const LIMITS: &str = "An honest operator fails the statistical tests, taken together, at most about once in a hundred audits. \
    Only players' own copies prove that the commitments came first, and that no session after the last serial is missing.";

fn headline(audit: &Audit) -> String {
    let failed = audit
        .returns
        .iter()
        .map(|test| test.passed)
        .chain(audit.gems.iter().map(|test| test.passed));
    let failed =
        failed.chain(audit.closing.iter().map(|test| test.passed)).filter(|passed| !passed).count();
    let count = |chosen: fn(Kind) -> bool| {
        audit.findings.iter().filter(|finding| chosen(finding.kind)).count() as u64
    };
    match (audit.verdict != AuditVerdict::Failed, count(|kind| kind == Kind::Unrevealed)) {
        (false, _) => format!(
            "Failed: {} in the logs, and {} failed.",
            counted(count(Kind::is_fault), "fault"),
            counted(failed as u64, "statistical test")
        ),
        (true, 0) => "Passed: nothing was found against the operator.".into(),
        (true, open) => {
            format!("Passed so far, with {} not revealed yet.", counted(open, "session"))
        }
    }
}

fn facts(audit: &Audit) -> Vec<(String, String)> {
    let (logs, sessions) =
        (counted(audit.logs as u64, "log"), counted(audit.sessions as u64, "sound session"));
    let mut facts = vec![(
        "Read".into(),
        format!("{logs}: {sessions} with {}", counted(audit.rounds, "round")),
    )];
    facts.extend(
        audit.serials.map(|[first, last]| ("Serials".into(), format!("{first} to {last}"))),
    );
    let caveat = if audit.public_keys_checked { "" } else { " (compare with the published key)" };
    facts
        .extend(audit.public_keys.iter().map(|key| ("Signed by".into(), format!("{key}{caveat}"))));
    let mut games: Vec<_> = audit
        .returns
        .iter()
        .map(|test| ("Game".into(), format!("{} {}", test.subject.rules_hash, test.subject.name)))
        .collect();
    games.dedup();
    [facts, games].concat()
}

fn title(kind: Kind) -> &'static str {
    match kind {
        Kind::Failed => "Logs that fail verification",
        Kind::TwoHistories => "Sessions with two histories",
        Kind::RepeatedServerSeed => "Repeated server seeds",
        Kind::MissingSerials => "Missing serials",
        Kind::RepeatedSerial => "Repeated serials",
        Kind::BadCarriedState => "Carried state that does not follow",
        Kind::Unrevealed => "Unrevealed sessions",
        Kind::NotRead => "Files that were not read",
        Kind::Unsigned => "Unsigned logs",
        Kind::RepeatedClientSeed => "Repeated client seeds",
        Kind::EarlierSessionAbsent => "Carried state that cannot be checked",
        Kind::ReturnUntested => "Returns that depend on the players",
        Kind::LeftOut => "Left out of the statistics",
    }
}

fn by_kind(audit: &Audit) -> impl Iterator<Item = &[Finding]> {
    audit.findings.chunk_by(|a, b| a.kind == b.kind)
}

fn tables(audit: &Audit) -> [Table; 3] {
    let level = |subject: &Subject| {
        format!("{} ({:.6}) level {}", subject.name, subject.rules_hash, subject.level)
    };
    let result = |passed| if passed { "ok" } else { "FAILED" }.to_owned();
    let chance =
        |chance: f64| if chance < 0.001 { format!("{chance:.1e}") } else { format!("{chance:.3}") };

    let mut returns = Table::new(
        "RTP without bonuses",
        ["rounds", "actual", "designed", "honest range", "1.96 SD/√n", ""],
    );
    for test in &audit.returns {
        let range = test.honest_range.map(percent).join(" to ");
        let tolerance = format!("±{}", percent(test.regulator_tolerance));
        returns.row(
            level(&test.subject),
            [
                thousands(test.rounds),
                percent(test.rtp),
                percent(test.designed_rtp),
                range,
                tolerance,
                result(test.passed),
            ],
        );
    }
    let mut gems = Table::new("Drawn gems", ["test", "draws", "statistic", "p", "fails below", ""]);
    for test in &audit.gems {
        let statistic = format!("{:.2}", test.statistic);
        gems.row(
            level(&test.subject),
            [
                test.test.into(),
                thousands(test.draws),
                statistic,
                chance(test.p_value),
                chance(test.threshold),
                result(test.passed),
            ],
        );
    }
    let mut closing = Table::new(
        "The round after each close",
        ["sessions", "would pay", "found", "expected", "p", "fails below", ""],
    );
    for test in &audit.closing {
        let pay = if test.least_pay.0 == 1 {
            "anything".into()
        } else {
            format!("{} or more", test.least_pay)
        };
        let counts =
            [thousands(test.sessions), pay, thousands(test.count), format!("{:.2}", test.expected)];
        let label = test
            .closed_by
            .map_or("all sessions".into(), |closer| format!("closed by the {closer}"));
        closing.row(
            label,
            counts.into_iter().chain([
                chance(test.p_value),
                chance(test.threshold),
                result(test.passed),
            ]),
        );
    }
    [returns, gems, closing]
}

pub(crate) fn write_audit(out: &mut impl Write, audit: &Audit) -> io::Result<()> {
    facts(audit).iter().try_for_each(|(name, value)| writeln!(out, "{name:<10} {value}"))?;
    for findings in by_kind(audit) {
        let kind = findings[0].kind;
        writeln!(
            out,
            "\n{} {}",
            styled(
                if kind.is_fault() { BAD } else { CAUTION },
                if kind.is_fault() { "fault:" } else { "note:" }
            ),
            styled(BOLD, title(kind))
        )?;
        for Finding { file, detail, .. } in findings.iter().take(MOST_SHOWN) {
            writeln!(out, "  {}", format!("{file}: {detail}").replace(char::is_control, "?"))?;
        }
        if findings.len() > MOST_SHOWN {
            writeln!(
                out,
                "  and {} more, which --json and --html list",
                findings.len() - MOST_SHOWN
            )?;
        }
    }
    tables(audit)
        .iter()
        .filter(|table| !table.rows.is_empty())
        .try_for_each(|table| write!(out, "\n{table}"))?;
    writeln!(
        out,
        "\n{}\n\n{}",
        LIMITS.replace(". ", ".\n"),
        styled(if audit.verdict == AuditVerdict::Failed { BAD } else { GOOD }, headline(audit))
    )
}

pub(crate) fn audit_page(audit: &Audit, command: String) -> String {
    let body = html! {
        p.alarm[audit.verdict == AuditVerdict::Failed] { b { (headline(audit)) } }
        (provenance(&[facts(audit), vec![("Reproduce with".into(), command)]].concat()))
        @for findings in by_kind(audit) {
            details open {
                summary { b { (if findings[0].kind.is_fault() { "Fault: " } else { "Note: " }) (title(findings[0].kind)) } " (" (findings.len()) ")" }
                ul { @for finding in findings { li { code { (finding.file) } ": " (finding.detail) } } }
            }
        }
        h2 { "Statistical tests" }
        p.note { (LIMITS) }
        p.note {
            "The honest range is where the designed game puts these stakes, so few rounds make it wide. "
            "Beside it, for comparison only, is the UK Gambling Commission's tolerance for n rounds."
        }
        @for table in tables(audit) { (table) }
    };
    document("Audit", &body)
}
