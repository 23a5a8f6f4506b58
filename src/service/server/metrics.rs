//! Prometheus metrics. Games are labelled by rules hash, since names are anyone's text.

use std::fmt::{self, Write};
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::encoding::{EncodeLabelSet, EncodeLabelValue, LabelValueEncoder};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use super::rtp_watch::RtpWatch;
use crate::game::rules::RulesHash;
use crate::game::session::PlayedRound;
use crate::service::ledger::Stored;

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct GameLabels {
    kind: &'static str,
    rules_hash: HashLabel,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct HashLabel(RulesHash);

impl EncodeLabelValue for HashLabel {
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
    rtp_watch: RtpWatch,
    rtp: GaugeByGame,
    declared_rtp: GaugeByGame,
    rtp_tolerance: GaugeByGame,
    rtp_alarm: GaugeByGame,
}

fn game_of(stored: &Stored) -> GameLabels {
    GameLabels {
        kind: if stored.practice { "practice" } else { "real" },
        rules_hash: HashLabel(stored.session.rules().hash()),
    }
}

fn registered<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("gemfall");
        let [rtp, declared_rtp, rtp_tolerance, rtp_alarm] = [
            ("rtp", "Wins over costs since the start, without bonuses"),
            ("declared_rtp", "What the levels that were played are declared to return"),
            ("rtp_tolerance", "1.96 standard deviations of the RTP"),
            ("rtp_alarm", "1 if the RTP is over twice its tolerance from the declared one"),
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

    pub fn count_round(&self, stored: &Stored, played: &PlayedRound) {
        let game = game_of(stored);
        self.rounds.get_or_create(&game).inc();
        self.staked.get_or_create(&game).inc_by(played.cost);
        self.won.get_or_create(&game).inc_by(played.total_win());
        if !stored.practice {
            self.rtp_watch.add(&stored.session.rules, played);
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
        for (hash, rtp, comparison) in self.rtp_watch.readings() {
            let game = GameLabels { kind: "real", rules_hash: HashLabel(hash) };
            self.rtp.get_or_create(&game).set(rtp);
            self.rtp_alarm
                .get_or_create(&game)
                .set(comparison.is_some_and(|found| found.alarm).into());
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
