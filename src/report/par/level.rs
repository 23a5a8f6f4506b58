//! A level's page: each prize's share of the RTP, their sum, the odds, and the spread of wins.

use super::page::{
    DECIMAL, Entry, FACTOR, ONE_IN, PERCENT, Page, SCIENTIFIC, Term, WHOLE, Written, formula,
    number, text, word,
};
use super::{cycle, level_title};
use crate::authoring::edit::Section;
use crate::game::rules::Rules;
use crate::math::declared::RtpMethod;
use crate::math::estimate::{STAKE, cost};
use crate::math::lab_report::LevelReport;
use crate::math::level::{Bucket, Part};
use crate::math::paired::Batch;
use crate::math::prizes::{PrizeRow, SpinPrizes};
use crate::report::game::level_in_words;
use crate::report::lab::{LIVE_ROUNDS, TOLERANCE_NOTE};
use crate::report::odds::cap_in_words;
use crate::report::simulation::bucket_label;

/// The column in which the shares of the RTP are added up.
pub(super) const SHARE: u16 = 7;

/// The cells that most formulas divide by.
pub(super) struct Run {
    pub rounds: Term,
    pub cost: Term,
}

impl Run {
    /// What this much pay, in hundredths of the stake, adds to the RTP.
    fn share_of(&self, pay: u128) -> Term {
        Term::constant(pay as f64 / STAKE) / &self.rounds / &self.cost
    }
}

/// Gives the cell of the declared RTP.
pub(super) fn write(page: &mut Page, rules: &Rules, report: &LevelReport<'_>) -> Written<Term> {
    let LevelReport { level, figures, .. } = report;
    page.paragraph(&format!("{}: {}", rules.name(), level_title(level)), &level_in_words(level))?;
    let run = Run {
        rounds: page.figure("Rounds", 1, number(figures.rounds as f64, WHOLE))?,
        cost: page.figure("Cost, in stakes", 1, number(cost(level), DECIMAL))?,
    };
    let declared = match &report.run.exact {
        Some(odds) => cycle::write(page, &run.cost, report, odds)?,
        None => {
            let seen = |row: &PrizeRow| [row.seen.count as f64, row.seen.pay as f64];
            let parts = report.prizes.iter().map(|spins| {
                let added = spins.level.multiplier_gem().map(|_| spins.multiplier_gems.pay);
                prizes(page, &run, spins, ["Times seen", "Times seen a round"], &seen, added)
            });
            let parts = parts.collect::<Written<Vec<_>>>()?;
            reconcile(page, &run, report, &parts)?
        }
    };
    feature(page, &run, rules, report)?;
    effects(page, &run, report)?;
    odds(page, rules, report)?;
    wins(page, &run, rules, "Wins", &run.rounds, &figures.buckets)?;
    tolerances(page, report, &declared)?;
    Ok(declared)
}

/// Gives the cell with what these spins add to the RTP before the cap. `wins` gives a prize's count and pay,
/// and `added` is the pay of multiplier gems.
pub(super) fn prizes(
    page: &mut Page,
    run: &Run,
    spins: &SpinPrizes<'_>,
    [times, times_each]: [&str; 2],
    wins: &dyn Fn(&PrizeRow) -> [f64; 2],
    added: Option<u128>,
) -> Written<Term> {
    let title = match spins.section {
        Section::Level(_) => "Prizes of the paid spin",
        Section::Feature(_) => "Prizes of the free spins",
    };
    page.header([
        title,
        "Size",
        "And larger",
        "Pay, in stakes",
        "Mean multiplier",
        times,
        times_each,
        "RTP share",
    ])?;
    let mut shares = Vec::new();
    for row in &spins.rows {
        let ([count, paid], listed) = (wins(row), row.pay.0 as f64);
        let pay = page.cell(0, 3, listed / STAKE);
        let multiplier = page.cell(0, 4, if count > 0.0 { paid / (count * listed) } else { 1.0 });
        let frequency = page.cell(0, 5, count) / &run.rounds;
        let share = &pay * &multiplier * &page.cell(0, 6, frequency.value) / &run.cost;
        shares.push(page.cell(0, SHARE, share.value));
        page.row([
            text(spins.level.kind(row.gem).name()),
            number(row.size as f64, WHOLE),
            if row.and_larger { word("yes") } else { Entry::Blank },
            number(pay.value, DECIMAL),
            number(multiplier.value, FACTOR),
            number(count, WHOLE),
            formula(frequency, SCIENTIFIC),
            formula(share, PERCENT),
        ])?;
    }
    if let Some(added) = added {
        let added = formula(run.share_of(added), PERCENT);
        shares.push(page.figure("Added by multiplier gems", SHARE, added)?);
    }
    page.figure("Together, before the cap", SHARE, formula(Term::sum(&shares), PERCENT))
}

/// Leads from the prizes to the RTP of these rounds, and on to the declared RTP, whose cell it gives.
fn reconcile(
    page: &mut Page,
    run: &Run,
    report: &LevelReport<'_>,
    parts: &[Term],
) -> Written<Term> {
    let (tally, declared) = (&report.run.tally, report.figures.declared);
    page.header(["From the prizes to the RTP", "", "", "", "", "", "", "RTP"])?;
    let mut line = |label: &str, term: Term| page.figure(label, SHARE, formula(term, PERCENT));
    let all = line("All prizes", parts[1..].iter().fold(parts[0].clone(), |sum, part| sum + part))?;
    let cut =
        line("Less what the cap cut", run.share_of(tally.uncapped_pay() - tally.moments.pay))?;
    let played = line("RTP of these rounds", all - &cut)?;
    line("Check: all their pay, over their cost", run.share_of(tally.moments.pay))?;

    let replaced = match declared.method {
        RtpMethod::Sampled => None,
        RtpMethod::ExactFirstDrop => Some(("their first drops", "the exact first drop")),
        RtpMethod::ExactPaidSpin => Some(("their paid spins", "the exact paid spin")),
        RtpMethod::PaidSpinAndFeature => {
            Some(("these rounds", "the RTP with the feature played alone"))
        }
        RtpMethod::Exact => Some(("these rounds", "the exact RTP")),
        RtpMethod::ImportanceSampling | RtpMethod::ExactFirstDropAndImportanceSampling => {
            Some(("these rounds", "the RTP by importance sampling"))
        }
    };
    let total = match replaced {
        None => played,
        Some((sampled, better)) => {
            let kept = Batch::of(tally).sampled_pay(declared.method);
            let less = line(
                &format!("Less the RTP of {sampled}"),
                run.share_of(tally.moments.pay - kept),
            )?;
            let computed = Term::constant(declared.rtp - run.share_of(kept).value);
            played - &less + &line(&format!("Plus {better}"), computed)?
        }
    };
    let total = line("Declared RTP", total)?;
    page.figure("Its 95% interval, from", SHARE, number(declared.ci95[0], PERCENT))?;
    page.figure("Its 95% interval, to", SHARE, number(declared.ci95[1], PERCENT))?;
    page.paragraph(
        "How to read this",
        "An RTP share is pay × mean multiplier × times seen a round ÷ cost. The mean multiplier holds the \
         factors of the step, the cells, the gems, the shape and the ways. The counts are this run's, so a rare prize \
         may have none; the odds below come from methods that reach such prizes.",
    )?;
    Ok(total)
}

fn feature(page: &mut Page, run: &Run, rules: &Rules, report: &LevelReport<'_>) -> Written {
    let figures = report.figures;
    let Some(feature) = &figures.feature else { return Ok(()) };
    page.header([format!("Free spins on {}", feature.name), String::new()])?;
    let triggers =
        page.figure("Rounds with free spins", 1, number(feature.triggers as f64, WHOLE))?;
    let spins = page.figure("Free spins played", 1, number(feature.spins as f64, WHOLE))?;
    let paid =
        page.figure("Their pay, in stakes", 1, number(feature.total_pay as f64 / STAKE, DECIMAL))?;
    let [least, most] = feature.trigger_probability_ci95.map(|end| number(end.recip(), ONE_IN));
    let lines = [
        ("One round in", formula(&run.rounds / &triggers, ONE_IN)),
        ("Its 95% interval, from", most),
        ("Its 95% interval, to", least),
        ("Spins per feature", formula(&spins / &triggers, DECIMAL)),
        ("Mean win of a feature, in stakes", formula(&paid / &triggers, DECIMAL)),
        ("RTP of paid spins, under the cap", number(figures.paid_spin_rtp, PERCENT)),
        ("RTP of their scatters, under the cap", number(figures.scatter_rtp, PERCENT)),
        ("RTP of free spins, under the cap", formula(&paid / &run.rounds / &run.cost, PERCENT)),
    ];
    // A feature buy triggers for certain.
    let mut lines = lines
        .into_iter()
        .filter(|(label, _)| !(report.level.is_buy() && label.starts_with("Its 95%")));
    lines.try_for_each(|(label, entry)| page.figure(label, 1, entry).map(drop))?;
    wins(page, run, rules, "Wins of a feature", &triggers, &feature.buckets)
}

fn effects(page: &mut Page, run: &Run, report: &LevelReport<'_>) -> Written {
    let free =
        report.figures.feature.iter().map(|feature| ("Effects in free spins", &feature.effects));
    for (title, effects) in
        [("Effects in paid spins", &report.figures.effects)].into_iter().chain(free)
    {
        if !effects.is_empty() {
            page.header([title, "Times fired", "Times a round"])?;
        }
        for firings in effects {
            let count = page.cell(0, 1, firings.count as f64);
            page.row([
                text(format!("Effect {}", firings.effect)),
                number(count.value, WHOLE),
                formula(&count / &run.rounds, SCIENTIFIC),
            ])?;
        }
    }
    Ok(())
}

fn odds(page: &mut Page, rules: &Rules, report: &LevelReport<'_>) -> Written {
    let LevelReport { level, odds: Some(odds), exact, .. } = report else { return Ok(()) };
    page.header([
        "Odds of the paid spin's prizes",
        "Size",
        "And larger",
        "Times a round, with cascades",
        "Relative margin, 95%",
        "Share of rounds with it",
        "One round in",
        "Times on the first drop, exact",
    ])?;
    for prize in &odds.prizes {
        let probability = prize.odds.probability;
        page.row([
            text(level.kind(prize.gem).name()),
            number(prize.size as f64, WHOLE),
            if prize.and_larger { word("yes") } else { Entry::Blank },
            prize
                .odds
                .frequency
                .map_or(word("too rare"), |frequency| number(frequency, SCIENTIFIC)),
            number(prize.odds.relative_margin(), "0.0%"),
            number(probability, SCIENTIFIC),
            formula(Term::constant(1.0) / &page.cell(0, 5, probability.unwrap_or(0.0)), ONE_IN),
            number(
                exact
                    .as_ref()
                    .ok()
                    .map(|drop| drop.expected(prize.gem, prize.size, prize.and_larger)),
                SCIENTIFIC,
            ),
        ])?;
    }
    match cap_in_words(rules, odds) {
        words if words.is_empty() => Ok(()),
        words => page.paragraph("The cap", &words),
    }
}

/// `all` is the cell that counts the rounds or features in the buckets.
fn wins(
    page: &mut Page,
    run: &Run,
    rules: &Rules,
    title: &str,
    all: &Term,
    buckets: &[Part<Bucket>],
) -> Written {
    page.header([title, "Times seen", "Share", "Pay, in stakes", "RTP share"])?;
    buckets.iter().filter(|bucket| bucket.of.from <= rules.max_pay()).try_for_each(|bucket| {
        let (count, paid) = (
            page.cell(0, 1, bucket.count as f64),
            page.cell(0, 3, bucket.total_pay as f64 / STAKE),
        );
        page.row([
            text(bucket_label(&bucket.of)),
            number(count.value, WHOLE),
            formula(&count / all, PERCENT),
            number(paid.value, DECIMAL),
            formula(&paid / &run.rounds / &run.cost, PERCENT),
        ])
    })
}

fn tolerances(page: &mut Page, report: &LevelReport<'_>, declared: &Term) -> Written {
    let figures = report.figures;
    page.header([
        "Tolerance of the live RTP",
        "Rounds played",
        "1.96 × SD / √rounds",
        "RTP from",
        "Declared RTP",
        "RTP to",
    ])?;
    let sd = page.figure("SD, in costs", 1, number(report.sd(), FACTOR))?;
    for rounds in LIVE_ROUNDS {
        let [from, to] = figures.declared.live_band(report.sd(), rounds);
        page.row([
            Entry::Blank,
            number(rounds as f64, WHOLE),
            formula(Term::constant(1.96) * &sd / &page.cell(0, 1, rounds as f64).sqrt(), PERCENT),
            number(from, PERCENT),
            formula(declared.clone(), PERCENT),
            number(to, PERCENT),
        ])?;
    }
    page.paragraph("", TOLERANCE_NOTE)
}
