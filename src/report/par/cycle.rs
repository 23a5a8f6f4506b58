//! The prizes of a level with strips over its whole cycle, which add up to its exact RTP.

use super::level::{Run, SHARE, prizes};
use super::page::{DECIMAL, FACTOR, ONE_IN, PERCENT, Page, Term, WHOLE, Written, formula, number};
use crate::math::estimate::{STAKE, cost};
use crate::math::exact::{SpinOdds, StripOdds};
use crate::math::lab_report::LevelReport;
use crate::math::prizes::{PrizeRow, SpinPrizes};

/// Gives the cell of the exact RTP.
pub(super) fn write(
    page: &mut Page,
    cost: &Term,
    report: &LevelReport<'_>,
    odds: &StripOdds,
) -> Written<Term> {
    let (paid, whole_rtp) = (&odds.paid_spin, report.figures.declared.rtp);
    let mut total = spin(page, cost, report, &report.prizes[0], paid)?;
    if let Some(free) = odds.free_spin.as_ref().filter(|free| free.rtp > 0.0) {
        let each = spin(page, cost, report, &report.prizes[1], free)?;
        page.figure(
            "One round in this many has free spins",
            SHARE,
            number(paid.trigger_probability.recip(), ONE_IN),
        )?;
        let spins = page.figure(
            "Free spins a round, with retriggers",
            SHARE,
            number((whole_rtp - paid.rtp) / free.rtp, "0.00000000"),
        )?;
        total =
            total + &page.figure("RTP of free spins", SHARE, formula(each * &spins, PERCENT))?;
    }
    page.header(["Whole rounds, exactly", "", "", "", "", "", "", ""])?;
    let total = page.figure("Declared RTP", SHARE, formula(total, PERCENT))?;
    page.figure("Hit rate", SHARE, number(odds.whole_hit_rate, PERCENT))?;
    page.figure("Exact SD, in costs", SHARE, number(odds.whole_sd, FACTOR))?;
    page.paragraph(
        "How to read this",
        "Every combination of stops was played. An RTP share is pay × mean multiplier × times a spin ÷ cost. With several \
         reel sets, each combination counts by its set's weight. The sections below come from the simulated rounds.",
    )?;
    Ok(total)
}

/// Gives the cell with the RTP of one such spin.
fn spin(
    page: &mut Page,
    cost_cell: &Term,
    report: &LevelReport<'_>,
    spins: &SpinPrizes<'_>,
    odds: &SpinOdds,
) -> Written<Term> {
    let (cycle, cost) = (odds.stops as f64, cost(report.level));
    page.header([
        format!("Cycle of {}", spins.level.name().unwrap_or("the level")),
        String::new(),
    ])?;
    let run = Run {
        rounds: page.figure("Combinations of stops", 1, number(cycle, WHOLE))?,
        cost: cost_cell.clone(),
    };
    page.figure(
        "Biggest win of a spin, in stakes",
        1,
        number(odds.max_pay.0 as f64 / STAKE, DECIMAL),
    )?;
    let in_cycle = |row: &PrizeRow| {
        let wins = odds.groups.iter().chain(&odds.scatters);
        let wins = wins.filter(|win| {
            win.gem == row.gem && (win.size == row.size || (row.and_larger && win.size > row.size))
        });
        let [count, pay] = wins.fold([0.0; 2], |[count, pay], win| {
            [count + win.expected * cycle, pay + win.rtp * cost * STAKE * cycle]
        });
        // Whole counts come back from their chances with an error in the last digits.
        [count, pay].map(|sum| if (sum - sum.round()).abs() < 1e-3 { sum.round() } else { sum })
    };
    let listed =
        prizes(page, &run, spins, ["Times in the cycle", "Times a spin"], &in_cycle, None)?;
    if (odds.rtp - listed.value).abs() < 1e-10 {
        return Ok(listed);
    }
    let rest = page.figure(
        "Added by multiplier gems, less what the cap cuts",
        SHARE,
        number(odds.rtp - listed.value, PERCENT),
    )?;
    page.figure("RTP of a spin", SHARE, formula(listed + &rest, PERCENT))
}
