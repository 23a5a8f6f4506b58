use std::io::Write;
use std::net::TcpListener;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::arguments::count;
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, in_file, load_rules, read_text_file, with_notes};
use super::output::Console;
use crate::service::ledger::Location;
use crate::service::server::{self, GameSettings, Logging, Offer, Settings};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall serve --practice
  gemfall serve duobao mine.toml --listen 127.0.0.1:9000 --behind-proxy
  gemfall serve --config serve.toml --no-create

The first start prints the API key, once. /openapi.json describes the routes.")]
pub(super) struct Serve {
    /// The games on offer: rules files, or names of built-in games [default: duobao]
    rules: Vec<PathBuf>,
    /// A TOML file of settings, such as stake limits. A flag overrides the same setting in the file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The address to listen on. It speaks plain HTTP, so put a TLS proxy in front [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Refuse to start without a ledger, rather than make a new one with new keys
    #[arg(long)]
    no_create: bool,
    /// Let anonymous visitors play for points
    #[arg(long)]
    practice: bool,
    /// How many rounds a second one visitor may play for points [default: 20]
    #[arg(long, value_name = "N")]
    practice_rate: Option<NonZeroU32>,
    /// Take each visitor's address from the last entry of X-Forwarded-For
    #[arg(long)]
    behind_proxy: bool,
    /// Reveal a session when it has played this many rounds [default: 1M]
    #[arg(long, value_name = "N", value_parser = count)]
    max_session_rounds: Option<u64>,
    /// How many seconds a client may take to send a request, or leave a connection idle [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..=3600))]
    client_timeout: Option<u32>,
    /// Skip the check that each game returns less than 100% of its stakes
    #[arg(long)]
    allow_rtp_over_100: bool,
    /// Offer swap games for real stakes too, though a skilled player may beat them
    #[arg(long)]
    allow_skill: bool,
    /// Log every request too
    #[arg(long)]
    verbose: bool,
}

impl Serve {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let settings = self.settings()?;
        let logging = Logging::start(settings.verbose);
        let offers = offers(&settings)?;
        let socket = TcpListener::bind(&settings.listen).map_err(|error| {
            Failure::usage(format!(
                "cannot listen on {}: {error}; give --listen a free address such as 127.0.0.1:9000",
                settings.listen
            ))
        })?;
        let url = format!("http://{}", socket.local_addr()?);
        let mut ledger = server::open_ledger(location, &settings)?;
        let api_key =
            ledger.write(|ledger| ledger.current_key().and_then(|_| ledger.first_api_key()))?;
        let (is_new, has_api_key) = (ledger.is_new, !ledger.api_keys()?.is_empty());
        if is_new {
            tracing::warn!(ledger = %location, "made a new ledger, with new keys");
        }
        if !has_api_key {
            tracing::warn!(
                "no API key works; make one with `gemfall keys --new-api-key --name NAME`"
            );
        }
        let public_key = ledger.public_keys()?.pop().map(|key| key.public_key);

        server::serve(socket, (ledger, location), settings, offers, &logging, || {
            if console.json {
                console.json_line(
                    &json!({"url": url, "api_key": api_key, "public_key": public_key, "new_ledger": is_new}),
                )?;
            } else {
                if is_new {
                    writeln!(console, "Made a new ledger: {location}")?;
                }
                if let Some(key) = &api_key {
                    writeln!(console, "API key, shown only this once: {key}")?;
                }
                if let Some(key) = public_key {
                    writeln!(console, "Public key, to publish: {key}")?;
                }
                writeln!(console, "Listening on {url}")?;
            }
            console.flush()
        })?;
        Ok(Exit::Success)
    }

    /// The defaults, then the file, then the flags.
    fn settings(self) -> Outcome<Settings> {
        let file = match &self.config {
            None => Settings::default(),
            Some(path) => {
                let (bytes, folder) =
                    (read_text_file(path)?, path.parent().unwrap_or(Path::new("")));
                with_notes(path, |reader| Settings::parse(&bytes, folder, reader))
                    .map_err(|error| in_file(path, error))?
            }
        };
        if self.practice_rate.is_some() && !(self.practice || file.practice) {
            return Err(Failure::usage(
                "--practice-rate limits practice play; pass --practice too",
            ));
        }
        let unlimited = |rules| GameSettings { rules, ..GameSettings::default() };
        let games = match (self.rules.is_empty(), file.games.is_empty()) {
            (true, true) => vec![unlimited(DEFAULT_RULES.into())],
            (true, false) => file.games,
            (false, true) => self.rules.into_iter().map(unlimited).collect(),
            (false, false) => {
                let cause =
                    "games are named both here and in --config, whose stake limits would be lost";
                return Err(Failure::usage(format!("{cause}; name them in one place")));
            }
        };
        Ok(Settings {
            games,
            listen: self.listen.unwrap_or(file.listen),
            no_create: self.no_create || file.no_create,
            practice: self.practice || file.practice,
            practice_rate: self.practice_rate.unwrap_or(file.practice_rate),
            behind_proxy: self.behind_proxy || file.behind_proxy,
            max_session_rounds: (self.max_session_rounds.and_then(NonZeroU64::new))
                .unwrap_or(file.max_session_rounds),
            client_timeout_seconds: (self.client_timeout.and_then(NonZeroU32::new))
                .unwrap_or(file.client_timeout_seconds),
            allow_rtp_over_100: self.allow_rtp_over_100 || file.allow_rtp_over_100,
            allow_skill: self.allow_skill || file.allow_skill,
            verbose: self.verbose || file.verbose,
            ..file
        })
    }
}

fn offers(settings: &Settings) -> Outcome<Vec<Offer>> {
    let mut offers: Vec<Offer> = Vec::new();
    for game in &settings.games {
        let rules = load_rules(&game.rules)?;
        let (name, is_for_all) = (rules.name(), !game.existing_players_only);
        if offers.iter().any(|offer| offer.rules.hash() == rules.hash()) {
            return Err(Failure::usage(format!(
                "two games are named {name}, with the same rules; list it once"
            )));
        }
        if is_for_all
            && offers.iter().any(|offer| offer.rules.name() == name && !offer.existing_players_only)
        {
            return Err(Failure::usage(format!(
                "two games are named {name}; give each its own `name`, or set `existing_players_only` on the older"
            )));
        }
        offers.push(Offer::new(rules, game, settings).map_err(Failure::usage)?);
    }
    Ok(offers)
}
