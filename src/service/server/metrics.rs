//! Prometheus metrics. Games are labelled by rules hash, since names are anyone's text.

use std::fmt::{self, Write};
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::encoding::{
    EncodeLabelSet, EncodeLabelValue, LabelSetEncoder, LabelValueEncoder,
};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use tracing_appender::non_blocking::ErrorCounter;

use super::rtp_watch::RtpWatch;
use crate::game::rules::RulesHash;
use crate::input::currency::Currency;
use crate::service::ledger::{Issued, Stored};

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct GameLabels {
    kind: &'static str,
    rules_hash: Shown<RulesHash>,
    #[prometheus(flatten)]
    currency: CurrencyLabel,
}

/// A session without a currency has no such label.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct CurrencyLabel(Option<Currency>);

impl EncodeLabelSet for CurrencyLabel {
    fn encode(&self, encoder: &mut LabelSetEncoder<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|currency| {
            EncodeLabelSet::encode(&[("currency", Shown(currency))], encoder)
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Shown<T>(T);

impl<T: fmt::Display> EncodeLabelValue for Shown<T> {
    fn encode(&self, encoder: &mut LabelValueEncoder<'_>) -> fmt::Result {
        write!(encoder, "{}", self.0)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RequestLabels {
    route: String,
    status: u16,
}

type GaugeByGame = Family<GameLabels, Gauge<f64, AtomicU64>>;

pub(super) struct Metrics {
    registry: Registry,
    sessions: Family<GameLabels, Counter>,
    rounds: Family<GameLabels, Counter>,
    staked: Family<GameLabels, Counter>,
    won: Family<GameLabels, Counter>,
    requests: Family<RequestLabels, Counter>,
    request_seconds: Histogram,
    writes_a_commit: Histogram,
    ledger_failures: Counter,
    dropped_log_lines: (ErrorCounter, Gauge),
    rtp_watch: RtpWatch,
    rtp: GaugeByGame,
    declared_rtp: GaugeByGame,
    rtp_tolerance: GaugeByGame,
    rtp_alarm: GaugeByGame,
}

fn game_of(stored: &Stored) -> GameLabels {
    GameLabels {
        kind: if stored.practice { "practice" } else { "real" },
        rules_hash: Shown(stored.session.rules().hash()),
        currency: CurrencyLabel(stored.currency.clone()),
    }
}

fn registered<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new(dropped_log_lines: ErrorCounter) -> Self {
        let mut registry = Registry::with_prefix("gemfall");
        let [rtp, declared_rtp, rtp_tolerance, rtp_alarm] = [
            ("rtp", "Wins over costs since the start, without bonuses"),
            ("declared_rtp", "What the levels that were played are declared to return"),
            ("rtp_tolerance", "1.96 standard deviations of the RTP"),
            ("rtp_alarm", "1 if today's rounds raise the alarm of `gemfall report`"),
        ]
        .map(|(name, help)| registered(&mut registry, name, help, GaugeByGame::default()));
        let mut by_game = |name, help| registered(&mut registry, name, help, Family::default());
        let doubling = |from, count| Histogram::new(exponential_buckets(from, 2.0, count));
        Self {
            sessions: by_game("sessions", "Sessions committed"),
            rounds: by_game("rounds", "Rounds played"),
            staked: by_game(
                "staked_minor_units",
                "What rounds cost, antes and feature buys included",
            ),
            won: by_game("won_minor_units", "Wins, bonuses included"),
            requests: registered(&mut registry, "requests", "Requests answered", Family::default()),
            request_seconds: registered(
                &mut registry,
                "request_seconds",
                "Time to answer",
                doubling(0.000_25, 14),
            ),
            writes_a_commit: registered(
                &mut registry,
                "writes_per_transaction",
                "Writes that shared a transaction",
                doubling(1.0, 9),
            ),
            ledger_failures: registered(
                &mut registry,
                "ledger_failures",
                "Transactions that failed",
                Counter::default(),
            ),
            dropped_log_lines: (
                dropped_log_lines,
                registered(
                    &mut registry,
                    "dropped_log_lines",
                    "Lines left out of a log that was read too slowly",
                    Gauge::default(),
                ),
            ),
            rtp_watch: RtpWatch::default(),
            rtp,
            declared_rtp,
            rtp_tolerance,
            rtp_alarm,
            registry,
        }
    }

    pub fn count_session(&self, stored: &Stored) {
        self.sessions.get_or_create(&game_of(stored)).inc();
    }

    pub fn count_round(&self, stored: &Stored, issued: &Issued) {
        let played = &issued.played;
        let game = game_of(stored);
        self.rounds.get_or_create(&game).inc();
        self.staked.get_or_create(&game).inc_by(played.cost);
        self.won.get_or_create(&game).inc_by(played.total_win());
        if !stored.practice {
            self.rtp_watch.add(stored, issued);
        }
    }

    pub fn count_request(&self, route: &str, status: u16, took: Duration) {
        self.requests.get_or_create(&RequestLabels { route: route.into(), status }).inc();
        self.request_seconds.observe(took.as_secs_f64());
    }

    pub fn count_commit(&self, writes: usize) {
        if writes > 0 {
            self.writes_a_commit.observe(writes as f64);
        }
    }

    pub fn count_ledger_failure(&self) {
        self.ledger_failures.inc();
    }

    pub fn to_text(&self) -> String {
        let (dropped, shown) = &self.dropped_log_lines;
        shown.set(dropped.dropped_lines() as i64);
        for ((hash, currency), rtp, comparison, alarm) in self.rtp_watch.readings() {
            let game = GameLabels {
                kind: "real",
                rules_hash: Shown(hash),
                currency: CurrencyLabel(currency),
            };
            self.rtp.get_or_create(&game).set(rtp);
            self.rtp_alarm.get_or_create(&game).set(alarm.is_some().into());
            if let Some(comparison) = comparison {
                self.declared_rtp.get_or_create(&game).set(comparison.declared_rtp);
                self.rtp_tolerance.get_or_create(&game).set(comparison.tolerance);
            }
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("writing to a string cannot fail");
        text
    }
}
