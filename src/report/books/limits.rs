//! What Stake Engine asks of a game, from its math SDK's checker and its approval guide.

use serde::Serialize;

use super::Mode;
use crate::game::rules::{Pay, Rules};
use crate::input::text::{counted, thousands};
use crate::math::books::Weighting;
use crate::math::declared::DeclaredRtp;
use crate::math::estimate::{STAKE, cost};
use crate::report::format::{one_in, percent};
use crate::report::simulation::declared_in_words;
use crate::report::table::Table;

pub(crate) const MOST_BOOKS: u64 = 10_000_000;
const MOST_FILE_BYTES: u64 = 4_200_000_000;
const LEAST_HIT_RATE: f64 = 0.02;

/// A mode's figures, as the service will work them out from its table.
#[derive(Serialize)]
pub(crate) struct ModeFigures {
    pub name: String,
    level: u8,
    cost: f64,
    pub books_rtp: f64,
    #[serde(flatten)]
    pub declared: DeclaredRtp,
    sd: f64,
    hit_rate: f64,
    max_pay: Pay,
    max_pay_probability: f64,
    books_off_grid: u64,
    #[serde(skip)]
    distribution: Vec<(f64, f64)>,
    /// The RTP that the weights were to give, and that of plain rounds.
    #[serde(skip)]
    aimed: (f64, Option<f64>),
}

impl ModeFigures {
    pub fn new(
        mode: &Mode<'_>,
        weighting: &Weighting,
        declared: DeclaredRtp,
        aimed: (f64, Option<f64>),
    ) -> Self {
        let (distribution, cost) = (weighting.distribution(), cost(mode.level));
        let mean = |of: &dyn Fn(f64) -> f64| {
            distribution.iter().map(|&(pay, chance)| of(pay) * chance).sum::<f64>()
        };
        let (books_rtp, (top, top_chance)) =
            (mean(&|pay| pay / cost), distribution.last().copied().unwrap_or_default());
        Self {
            name: mode.name.clone(),
            level: mode.level.number(),
            cost,
            books_rtp,
            declared,
            sd: mean(&|pay| (pay / cost - books_rtp).powi(2)).sqrt(),
            hit_rate: mean(&|pay| f64::from(pay > 0.0)),
            max_pay: Pay((top * STAKE).round() as u64),
            max_pay_probability: top_chance,
            books_off_grid: weighting.books(|pay| !pay.is_multiple_of(10)),
            distribution,
            aimed,
        }
    }

    /// The chance of a win of at least this many stakes, and what such wins pay a round.
    fn tail(&self, from: f64) -> (f64, f64) {
        let tail = self.distribution.iter().filter(|&&(pay, _)| pay >= from);
        tail.fold((0.0, 0.0), |(chance, paid), (pay, each)| (chance + each, paid + pay * each))
    }

    /// The mean win, in stakes, from the 99.9% quantile up.
    fn mean_of_top_thousandth(&self) -> f64 {
        let mut below = 0.0;
        let start = self.distribution.iter().find(|(_, chance)| {
            below += chance;
            below >= 0.999
        });
        let (chance, paid) = self.tail(start.map_or(0.0, |&(pay, _)| pay));
        paid / chance
    }

    /// Each risk measure, with its value and its limit.
    fn risks(&self) -> Vec<(String, f64, f64)> {
        let (top, cost) = (self.mean_of_top_thousandth(), self.cost);
        let [over_40_costs, over_10_000] = [40.0 * cost, 10_000.0].map(|from| self.tail(from).1);
        let named = [
            ("the top win", self.max_pay.0 as f64 / STAKE, 100_000.0),
            ("the cost", cost, 5000.0),
            ("the SD", self.sd, 60.0),
            ("the mean of the top 0.1% of wins, in costs,", top / cost, 700.0),
            ("the mean of the top 0.1% of wins", top, 50_000.0),
            ("the RTP from wins of 40 costs or more", over_40_costs / cost, 0.9),
            ("the RTP from wins of 10,000× or more", over_10_000 / cost, 0.8),
            (
                "the sum of the RTP from 40 costs and from 10,000×",
                (over_40_costs + over_10_000) / cost,
                1.5,
            ),
            (
                "the sum of the pay from 40 costs and from 10,000×",
                over_40_costs + over_10_000,
                10_000.0,
            ),
        ];
        let chances =
            [(5000, 0.05), (10_000, 0.01), (25_000, 0.005), (50_000, 0.001), (100_000, 0.0005)];
        let chances = chances.map(|(from, limit): (u32, f64)| {
            (format!("the chance of {}× or more", thousands(from)), self.tail(from.into()).0, limit)
        });
        named
            .into_iter()
            .map(|(name, value, limit)| (name.into(), value, limit))
            .chain(chances)
            .collect()
    }

    /// The limits beyond which the service does not take the books at all.
    pub fn require_acceptable(&self, file_bytes: u64) -> Result<(), String> {
        let cause = if self.books_off_grid > 0 {
            format!(
                "Stake Engine takes only pays in tenths of the stake, and would refuse {}; run `gemfall tune --pays --grid 0.1`, and keep max_win on that grid",
                counted(self.books_off_grid, "book")
            )
        } else if self.hit_rate < LEAST_HIT_RATE {
            format!(
                "wins come {}, and Stake Engine needs at least 1 in 50; run `gemfall tune --hit-rate`",
                one_in(self.hit_rate)
            )
        } else if file_bytes > MOST_FILE_BYTES {
            format!(
                "the books take {} bytes, and Stake Engine takes 4.2 GB; lower --rounds",
                thousands(file_bytes)
            )
        } else {
            return Ok(());
        };
        Err(format!("nothing was written, because of the mode {}: {cause}", self.name))
    }

    fn warnings(&self, rules: &Rules) -> Vec<String> {
        let (mut found, (aim, plain)) = (Vec::new(), self.aimed);
        if (self.books_rtp - aim).abs() > 1e-6 {
            found.push(format!("no weights give these books {}, since their pays are all on one side of it; raise --rounds", percent(aim)));
        } else if let Some(plain) = plain.filter(|plain| (aim / plain - 1.0).abs() > 0.05) {
            found.push(format!(
                "the rounds behind the books return {}, so the weights bend the odds of wins to reach {}; raise --rounds",
                percent(plain),
                percent(aim)
            ));
        }
        if !(9600.0..=9670.0).contains(&(self.books_rtp * 1e4).round()) {
            found.push(format!(
                "the RTP is {}, and the service asks for 96.00% to 96.70%; tune the game, and then export with --rtp",
                percent(self.books_rtp)
            ));
        }
        if self.cost == 1.0 && self.sd < 0.6 {
            found.push(format!(
                "the SD is {:.2}, and the service asks for at least 0.6; tune with --sd",
                self.sd
            ));
        }
        if self.max_pay < rules.max_pay() || self.max_pay_probability < 1e-7 {
            found.push(format!(
                "the top book pays {}, at {}, and max_win is {}; the service asks that the stated top win come at least once in 10 million rounds, so raise --rounds, or else lower max_win",
                self.max_pay,
                one_in(self.max_pay_probability),
                rules.max_pay()
            ));
        }
        for (measure, value, limit) in
            self.risks().into_iter().filter(|(_, value, limit)| value > limit)
        {
            found.push(format!("{measure} is {value:.4}, over the service's risk limit of {limit}, which lowers the bets that it allows"));
        }
        found
    }
}

pub(crate) fn warnings(rules: &Rules, modes: &[ModeFigures]) -> Vec<String> {
    let of_mode = |mode: &ModeFigures| {
        mode.warnings(rules)
            .into_iter()
            .map(|text| format!("{}: {text}", mode.name))
            .collect::<Vec<_>>()
    };
    let mut found: Vec<_> = modes.iter().flat_map(of_mode).collect();
    let range = |of: &dyn Fn(&ModeFigures) -> f64| {
        modes.iter().map(of).fold((f64::MAX, 0.0), |(low, high), it| (it.min(low), it.max(high)))
    };
    let ((cheapest, _), (low, high)) = (range(&|mode| mode.cost), range(&|mode| mode.books_rtp));
    if cheapest != 1.0 {
        found.push(format!("the cheapest mode costs {cheapest} stakes, and the service asks for a base game that costs 1"));
    }
    if high - low > 0.005 {
        found.push(format!(
            "the modes return {} to {}, and the service asks that they lie within 0.5 points; tune them all to one RTP",
            percent(low),
            percent(high)
        ));
    }
    found
}

pub(crate) fn modes_table(modes: &[ModeFigures]) -> Table {
    let titles =
        ["cost", "RTP of the books", "declared RTP", "SD", "hit rate", "top book", "its odds"];
    let mut table = Table::new("mode", titles);
    for mode in modes {
        let figures = [
            mode.cost.to_string(),
            percent(mode.books_rtp),
            declared_in_words(&mode.declared),
            format!("{:.2}", mode.sd),
            percent(mode.hit_rate),
            mode.max_pay.to_string(),
            one_in(mode.max_pay_probability),
        ];
        table.row(&mode.name, figures);
    }
    table
}
