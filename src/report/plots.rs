//! What each plot shows.

use hdrhistogram::Histogram;

use super::chart::{Axis, Chart, Series, brief};
use super::tune::level_label;
use crate::game::rules::Level;
use crate::math::bankroll::RuinStats;
use crate::math::declared::DeclaredRtp;
use crate::math::estimate::{Estimate, STAKE, cost};
use crate::math::lab_report::FACTORS;
use crate::math::level::LevelFigures;
use crate::math::study::LevelRun;
use crate::math::sweep::Swept;
use crate::math::sweep::configs::Layout;

fn as_percent(fraction: f64) -> String {
    format!("{}%", brief(100.0 * fraction))
}

fn as_odds(chance: f64) -> String {
    format!("1 in {}", brief(1.0 / chance))
}

fn if_whole(number: f64) -> String {
    if number.fract() == 0.0 { brief(number) } else { String::new() }
}

fn line(points: impl Iterator<Item = (f64, f64)>) -> Vec<Series> {
    vec![Series { points: points.collect(), ..Series::default() }]
}

/// A line through estimates, with their intervals as a band.
fn banded(name: &str, estimates: impl Iterator<Item = (f64, f64, [f64; 2])> + Clone) -> Series {
    let band = estimates.clone().map(|(x, _, interval)| (x, interval));
    Series {
        name: name.into(),
        points: estimates.map(|(x, y, _)| (x, y)).collect(),
        bands: vec![band.collect()],
    }
}

pub(crate) fn win_distribution(pays: &Histogram<u64>) -> String {
    let (mut at_least, mut points) = (pays.len(), Vec::<(f64, f64)>::new());
    for bin in pays.iter_recorded() {
        let pay = pays.lowest_equivalent(bin.value_iterated_to()) as f64 / STAKE;
        let chance = at_least as f64 / pays.len() as f64;
        if pay > 0.0 && points.last().is_none_or(|&(x, y)| pay > 1.03 * x || chance < 0.9 * y) {
            points.push((pay, chance));
        }
        at_least -= bin.count_at_value();
    }
    let x = Axis::logarithmic("win, in stakes", &brief);
    Chart {
        x,
        y: Axis::logarithmic("chance of that or more", &as_odds),
        series: line(points.into_iter()),
    }
    .to_svg()
}

pub(crate) fn cascade_depth(figures: &LevelFigures) -> String {
    let points = figures
        .depths
        .iter()
        .map(|part| (part.of.depth as f64, part.of.rounds as f64 / figures.rounds as f64));
    Chart {
        x: Axis::linear("paying steps", &if_whole),
        y: Axis::logarithmic("chance of that or more", &as_odds),
        series: line(points),
    }
    .to_svg()
}

pub(crate) fn convergence(level: &Level, run: &LevelRun) -> String {
    // The earliest intervals are so wide that they would flatten the rest.
    let rounds = run.tally.rounds;
    let points = run
        .convergence
        .iter()
        .copied()
        .filter(|point| (rounds / 500..rounds).contains(&point.rounds))
        .chain([run.latest_point()]);
    let estimates = points.map(|point| {
        let rtp = point.rtp().per(cost(level));
        (point.rounds as f64, rtp.value, rtp.ci95())
    });
    Chart {
        x: Axis::logarithmic("rounds", &brief),
        y: Axis::linear("RTP", &as_percent),
        series: vec![banded("", estimates)],
    }
    .to_svg()
}

pub(crate) fn sensitivity(curves: &[(String, Vec<Swept>)]) -> String {
    let series = curves.iter().map(|(name, swept)| {
        // The allowance for unseen prizes is the same at every point, and would flatten the curves.
        let estimates = FACTORS.iter().zip(swept).map(|(&factor, result)| {
            let DeclaredRtp { rtp, standard_error, .. } = result.figures.declared;
            (factor, rtp, Estimate { value: rtp, standard_error }.ci95())
        });
        banded(name, estimates)
    });
    let x = Axis::linear("factor on one gem's weight", &brief);
    Chart { x, y: Axis::linear("RTP", &as_percent), series: series.collect() }.to_svg()
}

pub(crate) fn bankroll_fan(ruin: &RuinStats) -> String {
    let band = |low: usize, high: usize| {
        ruin.fan
            .iter()
            .map(|(rounds, at)| (*rounds as f64, [at[low] as f64, at[high] as f64]))
            .collect()
    };
    let median = ruin.fan.iter().map(|(rounds, at)| (*rounds as f64, at[3] as f64));
    let series = vec![Series {
        name: String::new(),
        points: median.collect(),
        bands: vec![band(1, 5), band(2, 4)],
    }];
    Chart { x: Axis::linear("rounds", &brief), y: Axis::linear("balance", &brief), series }.to_svg()
}

pub(crate) fn sweep_curves(level: &Level, swept: &[Swept], layout: &Layout) -> String {
    let placed: Vec<_> = layout.points.iter().zip(swept.iter().skip(1)).collect();
    let mut names: Vec<&str> = Vec::new();
    for ((name, _), _) in &placed {
        if !names.contains(&&**name) {
            names.push(name);
        }
    }
    let series = names.iter().map(|&name| {
        let on_curve = placed.iter().filter(|((curve, _), _)| curve == name);
        let mut estimates: Vec<_> = on_curve
            .map(|((_, x), result)| (*x, result.figures.declared.rtp, result.figures.declared.ci95))
            .collect();
        estimates.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut series = banded(name, estimates.iter().copied());
        if let [(x, _, interval)] = estimates[..] {
            series.bands = vec![vec![(x - 0.2, interval), (x + 0.2, interval)]];
        }
        series
    });
    let y_title = format!(
        "RTP of {}{}",
        level_label(level),
        if swept.iter().any(|result| result.rtp_with_bonus.is_some()) {
            ", without the bonus"
        } else {
            ""
        }
    );
    Chart {
        x: Axis::linear(&layout.x_title, if layout.is_counted { &if_whole } else { &brief }),
        y: Axis::linear(&y_title, &as_percent),
        series: series.collect(),
    }
    .to_svg()
}
