//! An audit in the terminal and as a page.

use std::io::{self, Write};

use maud::html;

use super::format::{BAD, BOLD, CAUTION, GOOD, percent, styled};
use super::html::{document, provenance};
use super::table::Table;
use crate::audit::{Audit, AuditVerdict, ClosingTest, Finding, Kind, Subject};
use crate::game::rules::Pay;
use crate::input::text::{counted, thousands};

pub(crate) const AUDIT_TITLE: &str = "Audit";
/// The terminal shows this many findings of each kind; the page and the JSON have all.
const MOST_SHOWN: usize = 10;
const LIMITS: &str = "An honest operator fails the statistical tests, taken together, at most about once in a hundred audits. \
    Only players' own copies prove that the commitments came first. \
    Only a checkpoint that someone else kept proves that no session was dropped or rewritten.";

fn headline(audit: &Audit) -> String {
    let count = |chosen: fn(Kind) -> bool| {
        audit.findings.iter().filter(|finding| chosen(finding.kind)).count() as u64
    };
    match (audit.verdict != AuditVerdict::Failed, count(|kind| kind == Kind::Unrevealed)) {
        (false, _) => format!(
            "Failed: {} in the logs, and {} failed.",
            counted(count(Kind::is_fault), "fault"),
            counted(audit.tests.failures() as u64, "statistical test")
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
    facts.extend(audit.checkpoints_cover.map(|last| {
        ("Covered".into(), format!("up to serial {last}, by the checkpoints that you gave"))
    }));
    if audit.sessions_without_rounds > 0 {
        let (empty, all) = (audit.sessions_without_rounds, audit.sessions);
        let share = percent(empty as f64 / all as f64);
        let sessions = counted(empty as u64, "session");
        facts.push(("No rounds".into(), format!("{sessions}, or {share} of all")));
    }
    let caveat = if audit.public_keys_checked { "" } else { " (compare with the published key)" };
    facts
        .extend(audit.public_keys.iter().map(|key| ("Signed by".into(), format!("{key}{caveat}"))));
    let mut games: Vec<_> = audit
        .tests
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
        Kind::TwoHistories => "Two histories",
        Kind::BadCheckpoint => "Checkpoints that the folder does not answer to",
        Kind::BadPublicLog => "Leaves that no ledger would write",
        Kind::Rewritten => "Sessions that differ from the public log",
        Kind::MissingSession => "Missing sessions",
        Kind::UnapprovedRules => "Games that are not approved",
        Kind::Overdue => "Sessions not revealed by the deadline",
        Kind::NoRounds => "Sessions that ended without a round",
        Kind::SameName => "Different games with one name",
        Kind::ForeignReceipts => "Receipts that prove nothing",
        Kind::RepeatedServerSeed => "Repeated server seeds",
        Kind::SharedLink => "Blind sessions that share a link",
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

fn level(subject: &Subject) -> String {
    format!("{} ({:.6}) level {}", subject.name, subject.rules_hash, subject.level)
}

fn result(passed: bool) -> String {
    if passed { "ok" } else { "FAILED" }.into()
}

fn least_pay(pay: Pay) -> String {
    if pay.0 == 1 { "anything".into() } else { format!("{pay} or more") }
}

/// A table whose rows end with a p-value, its threshold and the result.
struct TestTable(Table);

impl TestTable {
    fn new(title: &str, columns: &[&str]) -> Self {
        Self(Table::new(title, columns.iter().chain(&["p", "fails below", ""])))
    }

    fn row(&mut self, label: impl ToString, figures: &[String], p_value: f64, threshold: f64) {
        let chances = [p_value, threshold]
            .map(|p| if p < 0.001 { format!("{p:.1e}") } else { format!("{p:.3}") });
        self.0.row(label, figures.iter().chain(&chances).chain(&[result(p_value >= threshold)]));
    }
}

fn returns_table(audit: &Audit) -> Table {
    let columns = ["rounds", "actual", "declared", "honest range", "1.96 SD/√n", ""];
    let mut table = Table::new("RTP without bonuses", columns);
    for test in &audit.tests.returns {
        table.row(
            level(&test.subject)
                + &test.currency.as_ref().map(|label| format!(" in {label}")).unwrap_or_default(),
            [
                thousands(test.rounds),
                percent(test.rtp),
                super::simulation::percent_between(test.designed_rtp, test.designed_rtp_ci95),
                test.honest_range.map(percent).join(" to "),
                format!("±{}", percent(test.regulator_tolerance)),
                result(test.passed),
            ],
        );
    }
    table
}

/// Of the tests of one closer and one number of rounds ahead, it shows the one nearest to failing.
fn closing_table(tests: &[ClosingTest]) -> Table {
    let columns = ["sessions", "rounds", "would pay", "found", "expected"];
    let mut table = TestTable::new("The rounds after each close", &columns);
    let groups =
        tests.chunk_by(|a, b| (a.closed_by, a.rounds_ahead) == (b.closed_by, b.rounds_ahead));
    for test in
        groups.filter_map(|group| group.iter().min_by(|a, b| a.p_value.total_cmp(&b.p_value)))
    {
        let label = test
            .closed_by
            .map_or("all sessions".into(), |closer| format!("closed by the {closer}"));
        let figures = [
            thousands(test.sessions),
            format!("next {}", test.rounds_ahead),
            least_pay(test.least_pay),
            thousands(test.count),
            format!("{:.2}", test.expected),
        ];
        table.row(label, &figures, test.p_value, test.threshold);
    }
    table.0
}

/// The tables that have any rows.
fn tables(audit: &Audit) -> impl Iterator<Item = Table> {
    let mut wins = TestTable::new("Rounds that paid", &["found", "expected"]);
    for test in &audit.tests.wins {
        let figures = [thousands(test.count), format!("{:.2}", test.expected)];
        wins.row(least_pay(test.least_pay), &figures, test.p_value, test.threshold);
    }
    let mut draws = TestTable::new("Draws", &["of", "test", "draws", "statistic"]);
    for test in &audit.tests.draws {
        let figures = [
            test.of.into(),
            test.test.into(),
            thousands(test.draws),
            format!("{:.2}", test.statistic),
        ];
        draws.row(level(&test.subject), &figures, test.p_value, test.threshold);
    }
    let mut stakes = TestTable::new("Raised stakes", &["rounds", "paid", "expected"]);
    for test in &audit.tests.stakes {
        let label = test.file.as_deref().unwrap_or("all sessions").replace(char::is_control, "?");
        let expected = format!("{:.2}", test.expected_hits);
        let figures = [thousands(test.raised_rounds), thousands(test.hits), expected];
        stakes.row(label, &figures, test.p_value, test.threshold);
    }
    let all =
        [returns_table(audit), wins.0, draws.0, closing_table(&audit.tests.closing), stakes.0];
    all.into_iter().filter(|table| !table.rows.is_empty())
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
    tables(audit).try_for_each(|table| write!(out, "\n{table}"))?;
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
            "The honest range is where a fair game would land with these stakes, so it is wide after few rounds. "
            "Beside it, for comparison only, is the UK Gambling Commission's tolerance for n rounds."
        }
        @for table in tables(audit) { (table) }
    };
    document(AUDIT_TITLE, &body)
}
