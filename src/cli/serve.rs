use std::io::{self, Write};
use std::net::TcpListener;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::arguments::count;
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, load_rules};
use super::output::Console;
use crate::math::house_edge::HouseEdge;
use crate::service::ledger::{Ledger, Location};
use crate::service::server::{self, Offer, Settings};

/// Serve the HTTP API and the browser page, until Ctrl-C
#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall serve --practice
  gemfall serve duobao mine.toml --listen 127.0.0.1:9000 --behind-proxy

The first start prints the API key, once. /openapi.json describes the routes.")]
pub(super) struct Serve {
    /// The games on offer: rules files, or names of built-in games
    #[arg(default_value = DEFAULT_RULES)]
    rules: Vec<PathBuf>,
    /// The address to listen on. It speaks plain HTTP, so put a TLS proxy in front
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
    /// Let anonymous visitors play for points
    #[arg(long)]
    practice: bool,
    /// The rounds a second that one visitor may play for points
    #[arg(long, value_name = "N", default_value = "20", requires = "practice")]
    practice_rate: NonZeroU32,
    /// Take each visitor's address from the last entry of X-Forwarded-For
    #[arg(long)]
    behind_proxy: bool,
    /// Reveal a session when it has played this many rounds
    #[arg(long, value_name = "N", default_value = "1M", value_parser = count)]
    max_session_rounds: u64,
    /// The seconds that a client may take to send a request, or leave a connection idle
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=3600))]
    client_timeout: u64,
    /// Offer games that return 100% of stakes or more
    #[arg(long)]
    allow_rtp_over_100: bool,
    /// Offer games with moves outside practice too, though a good enough player may beat them
    #[arg(long)]
    allow_skill: bool,
    /// Log every request too
    #[arg(long)]
    verbose: bool,
}

impl Serve {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let games = self.games()?;
        let socket = TcpListener::bind(&self.listen).map_err(|error| {
            Failure::usage(format!(
                "cannot listen on {}: {error}; give --listen a free address such as 127.0.0.1:9000",
                self.listen
            ))
        })?;
        let address = socket.local_addr()?;
        let mut ledger = Ledger::open_or_create(location)?;
        let api_key =
            ledger.write(|ledger| ledger.current_key().and_then(|_| ledger.first_api_key()))?;
        let public_key = ledger.public_keys()?.pop().map(|key| key.public_key);

        let level = if self.verbose { tracing::Level::DEBUG } else { tracing::Level::INFO };
        let logs = tracing_subscriber::fmt()
            .json()
            .flatten_event(true)
            .with_target(false)
            .log_internal_errors(false);
        logs.with_max_level(level).with_writer(io::stderr).init();
        for Offer { rules, best_rtp, .. } in &games {
            tracing::info!(name = rules.name(), rules_hash = %rules.hash(), best_rtp, "on offer");
        }
        let settings = Settings {
            ledger: location.clone(),
            games,
            practice_rate: self.practice.then_some(self.practice_rate),
            behind_proxy: self.behind_proxy,
            max_session_rounds: self.max_session_rounds,
            client_timeout: Duration::from_secs(self.client_timeout),
        };
        server::serve(socket, ledger, settings, || {
            if console.json {
                console.json_line(&json!({"url": format!("http://{address}"), "api_key": api_key, "public_key": public_key}))?;
            } else {
                if let Some(key) = &api_key {
                    writeln!(console, "API key, shown only this once: {key}")?;
                }
                public_key
                    .iter()
                    .try_for_each(|key| writeln!(console, "Public key, to publish: {key}"))?;
                writeln!(console, "Listening on http://{address}")?;
            }
            console.flush()
        })?;
        Ok(Exit::Success)
    }

    fn games(&self) -> Outcome<Vec<Offer>> {
        let mut games: Vec<Offer> = Vec::new();
        for source in &self.rules {
            let rules = load_rules(source)?;
            if games.iter().any(|offer| offer.rules.name() == rules.name()) {
                return Err(Failure::usage(format!(
                    "two games are named {}; give each its own `name`",
                    rules.name()
                )));
            }
            let practice_only = rules.has_moves() && !self.allow_skill;
            if practice_only && !self.practice {
                let name = rules.name();
                return Err(Failure::usage(format!(
                    "{name} has moves, so its RTP has no proved upper bound; pass --practice, or --allow-skill"
                )));
            }
            let edge = HouseEdge::measure(&rules);
            if !self.allow_rtp_over_100 {
                edge.require()?;
            }
            games.push(Offer { rules: rules.into(), best_rtp: edge.best_rtp, practice_only });
        }
        Ok(games)
    }
}
