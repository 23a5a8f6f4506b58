use super::*;
use crate::game::fair::Nonce;
use crate::game::rules::Rules;
use crate::math::estimate::{Estimate, Z95};
use crate::math::exact::IndependentBoard;
use crate::math::run::{RunControl, Seeds, run};
use crate::math::tally::Tally;
use crate::testing::frozen;

fn odds(rules: &Rules, most_rounds: u64) -> LevelOdds {
    let effort = Effort { precision: 0.1, most_rounds };
    level_odds(rules, &rules.levels()[0], &Seeds::default(), effort, &RunControl::default())
}

fn plain(rules: &Rules, seed: &str, rounds: u64) -> Tally {
    run(&[Seeds::named(seed).job(rules, &rules.levels()[0], rounds)], &RunControl::default())
        .remove(0)
}

fn edited(name: &str, from: &str, to: &str) -> Rules {
    Rules::parse(frozen(name).canonical().replace(from, to)).unwrap()
}

#[track_caller]
fn assert_agree(value: Option<f64>, interval: Option<[f64; 2]>, other: f64, other_error: f64) {
    let error = (interval.unwrap()[1] - value.unwrap()) / Z95;
    let distance = (value.unwrap() - other).abs();
    assert!(
        distance <= 4.0 * error.hypot(other_error) + 1e-9 * other,
        "{interval:?} against {other}"
    );
}

/// Three gems on 6×6, where a round often has several groups of one prize.
fn long_cascades(source: &str) -> Rules {
    let weight = if source.is_empty() { "weight = 1," } else { "" };
    let gems = ["a", "b", "c"].map(|name| format!("{{ name = '{name}', {weight} pays = [0.1] }}"));
    let level = format!("size = 6\nmin_group = 5\ngem = [{}]\n{source}", gems.join(", "));
    Rules::parse(format!("name = 'long'\nmax_steps = 12\n[[level]]\n{level}")).unwrap()
}

#[test]
fn prizes_and_the_cap_agree_with_a_plain_run() {
    let rules = edited("reels", "200000", "20000");
    let (tally, odds) = (plain(&rules, "gemfall", 4_000_000), odds(&rules, 100_000_000));
    let agrees = |odds: Odds, count: u64| {
        let (mean, error) = (count as f64 / 4e6, (count as f64).sqrt() / 4e6);
        assert_agree(odds.frequency, odds.frequency_ci95, mean, error);
    };
    for prize in odds.prizes {
        let same = |size| size == prize.size || (prize.and_larger && size > prize.size);
        let groups = tally.seen_groups().filter(|&(gem, size, _)| gem == prize.gem && same(size));
        agrees(prize.odds, groups.map(|(.., share)| share.count).sum());
    }
    assert!(tally.ended_by_max_win > 100);
    agrees(odds.reaching_max_win, tally.ended_by_max_win);
}

#[test]
fn a_short_run_claims_no_more_precision_than_it_has() {
    let rules = Rules::built_in("hotspots").unwrap();
    let (tally, mut distances) = (plain(&rules, "truth", 6_000_000), Vec::new());
    let long = odds(&rules, 20_000_000);
    let shorter = [50_000, 500_000, 5_000_000].map(|most_rounds| odds(&rules, most_rounds));
    for sampled in shorter.into_iter().chain([long.clone()]) {
        let short = sampled.tightened_by(&plain(&rules, "short", 50_000));
        for prize in &short.prizes {
            let same = |size| size == prize.size || (prize.and_larger && size > prize.size);
            let groups =
                tally.seen_groups().filter(|&(gem, size, _)| gem == prize.gem && same(size));
            let count = groups.map(|(.., share)| share.count).sum::<u64>() as f64;
            let Some((frequency, margin)) = prize.odds.frequency.zip(prize.odds.relative_margin())
            else {
                continue;
            };
            let least = prize.odds.probability_margin().map_or(margin, |own| own.min(margin));
            assert!(least > 1e-3, "{prize:?}");
            if count > 30.0 {
                let error = (frequency * margin / Z95).hypot(count.sqrt() / 6e6);
                distances.push((frequency - count / 6e6).abs() / error);
            }
        }
        let (Odds { probability, probability_ci95, .. }, sure) =
            (short.prizes[0].odds, long.prizes[0].odds);
        if probability.is_some() {
            let error = sure.probability.unwrap() * sure.probability_margin().unwrap() / Z95;
            assert_agree(probability, probability_ci95, sure.probability.unwrap(), error);
        }
    }
    distances.sort_by(f64::total_cmp);
    let outside = distances.iter().filter(|&&distance| distance > Z95).count();
    assert!(distances.len() > 80 && outside * 10 < distances.len(), "{distances:.1?}");
    assert!(distances[distances.len() - 1] < 4.0, "{distances:.1?}");
}

#[test]
fn the_sampler_alone_finds_the_exact_odds_of_prizes_that_no_plain_run_sees() {
    let rules = edited("even", "\"name\":\"even\"", "\"max_steps\":1,\"name\":\"x\"");
    let level = &rules.levels()[0];
    let exact = IndependentBoard::new(&rules, level).unwrap().groups_and_rtp();
    let sampler = prize_sampler::PrizeSampler {
        rules: &rules,
        level,
        seeds: &Seeds::default(),
        effort: Effort { precision: 0.1, most_rounds: 10_000_000 },
        has_exact_first_drop: false,
        control: &RunControl::default(),
    };
    for ((gem, kind), counts) in level.paying_gems().zip(sampler.run().0) {
        let expected = exact.expected(gem, level.min_group() + kind.pays().len() - 1, true);
        let found = counts.prizes.last().unwrap().groups.mean(counts.rounds);
        assert!(expected < 2e-8 && found.margin() < 0.2 * expected);
        assert_agree(Some(found.value), Some(found.ci95()), expected, 0.0);
    }
}

#[test]
fn a_probability_is_the_share_of_rounds_on_weights_and_on_strips() {
    let strip = "['a', 'b', 'b', 'c', 'a', 'a', 'c', 'b', 'c', 'a', 'b', 'c', 'c']";
    for source in [String::new(), format!("[[level.reels]]\nstrips = [{}]", [strip; 6].join(", "))]
    {
        let rules = long_cascades(&source);
        let (prize, seeds) = (odds(&rules, 4_000_000).prizes.remove(0), Seeds::named("rounds"));
        let resolver = seeds.resolver(&rules, &rules.levels()[0]);
        let has_it = |&nonce: &Nonce| {
            resolver
                .round(nonce)
                .paid_spin
                .steps
                .iter()
                .flat_map(|step| &step.groups)
                .any(|group| group.gem == prize.gem)
        };
        let share = (0..3000).flat_map(Nonce::new).filter(has_it).count() as f64 / 3000.0;
        let Odds { frequency, probability, probability_ci95, .. } = prize.odds;
        assert_agree(probability, probability_ci95, share, (share * (1.0 - share) / 3000.0).sqrt());
        assert!(frequency.unwrap() > 1.5 * share, "{prize:?}");
    }
}

#[test]
fn a_counts_margin_allows_for_groups_that_come_together() {
    let rules = long_cascades("");
    let sampled = odds(&rules, 2_000_000);
    let counts: Vec<_> = (0..150)
        .map(|seed| {
            let mut unknown = sampled.clone();
            unknown.prizes[0].odds = Odds::default();
            unknown.tightened_by(&plain(&rules, &seed.to_string(), 300)).prizes[0].odds
        })
        .collect();
    let mean = counts.iter().flat_map(|odds| odds.frequency).sum::<f64>() / 150.0;
    let squares: f64 =
        counts.iter().flat_map(|odds| odds.frequency).map(|each| (each - mean).powi(2)).sum();
    let margins = counts.iter().flat_map(|odds| Some(odds.frequency? * odds.relative_margin()?));
    let (spread, claimed) = ((squares / 149.0).sqrt(), margins.sum::<f64>() / 150.0 / Z95);
    let if_independent = (mean / 300.0).sqrt();
    assert!((claimed / spread - 1.0).abs() < 0.17, "{claimed} against {spread}");
    assert!(claimed > 1.15 * if_independent, "{claimed} against {if_independent}");
}

#[test]
fn no_prize_is_rarer_than_on_the_first_drop_alone() {
    let rules = frozen("even");
    let exact = IndependentBoard::new(&rules, &rules.levels()[0]).unwrap().groups_and_rtp();
    let odds = odds(&rules, 10_000_000).tightened_by(&plain(&rules, "plain", 200_000));
    let known: Vec<_> = odds.prizes.iter().filter(|prize| prize.odds.frequency.is_some()).collect();
    assert!(known.len() > 40);
    for prize in known {
        let first_drop = exact.expected(prize.gem, prize.size, prize.and_larger);
        assert!(prize.odds.frequency_ci95.unwrap()[0] >= first_drop, "{prize:?}");
        assert!(prize.odds.probability <= prize.odds.frequency, "{prize:?}");
        assert!(prize.odds.probability_margin().is_none_or(|margin| margin > 1e-3), "{prize:?}");
    }
    let at_most = odds.reaching_max_win.probability_at_most.unwrap();
    assert!(odds.reaching_max_win.frequency.is_none() && (at_most * 200_000.0 - 3.84).abs() < 0.01);
}

#[test]
fn the_pay_sampler_agrees_with_plain_rounds() {
    let cell_multipliers = edited("even", "\"columns\"", "\"cell_multipliers\":[2,5],\"columns\"");
    let games =
        [frozen("wilds"), edited("reels", "200000", "500"), frozen("match3"), cell_multipliers];
    for (rules, skips_first_drop) in games.iter().zip([false, false, false, true]) {
        let (control, tally) = (RunControl::default(), plain(rules, "plain", 150_000));
        let level = &rules.levels()[0];
        let mut sampler =
            PaySampler::new(rules, level, &Seeds::default(), skips_first_drop).unwrap();
        sampler.train(20_000, &control);
        let found = sampler.sample_more(30_000, &control).mean;
        let plain =
            if skips_first_drop { Estimate::later_steps(&tally) } else { Estimate::rtp(&tally) };
        assert_agree(Some(found.value), Some(found.ci95()), plain.value, plain.standard_error);
        assert!(found.margin() < 0.15 * plain.value, "{found:?} on {}", rules.name());
    }
}
