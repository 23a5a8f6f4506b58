//! The server's settings, with their defaults. A TOML file may give any of them.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::input::currency::Currency;
use axum::http::{HeaderValue, Uri};
use serde::Deserialize;
use std::collections::BTreeMap;

use crate::authoring::TextReader;
use crate::input::text::{PATH_REMEDY, excerpt};

/// docs/operations.md explains each.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub listen: String,
    pub practice: bool,
    pub practice_rate: NonZeroU32,
    pub behind_proxy: bool,
    pub max_session_rounds: NonZeroU64,
    pub allow_rtp_over_100: bool,
    pub allow_skill: bool,
    pub no_create: bool,
    pub verbose: bool,
    pub cors_origins: Vec<Origin>,
    pub client_timeout_seconds: NonZeroU32,
    pub ledger_timeout_seconds: NonZeroU32,
    pub wait_for_ledger_seconds: u32,
    pub idle_session_seconds: Option<NonZeroU32>,
    pub keep_practice_seconds: Option<NonZeroU32>,
    #[serde(rename = "game")]
    pub games: Vec<GameSettings>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GameSettings {
    /// A rules file, or the name of a built-in game.
    pub rules: PathBuf,
    pub min_stake: Option<u64>,
    pub max_stake: Option<u64>,
    pub max_cost: Option<u64>,
    /// Whether only the sessions that have these rules already, and their successors, may play.
    #[serde(default)]
    pub existing_players_only: bool,
    /// If there are any, the game is offered in these alone.
    #[serde(default, rename = "currency")]
    pub currencies: BTreeMap<Currency, LimitSettings>,
}

/// A limit that a currency leaves out is the game's.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LimitSettings {
    pub min_stake: Option<u64>,
    pub max_stake: Option<u64>,
    pub max_cost: Option<u64>,
}

/// A site whose pages may call the API.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Origin(pub HeaderValue);

impl Default for Settings {
    fn default() -> Self {
        const TEN: NonZeroU32 = NonZeroU32::new(10).unwrap();
        Self {
            listen: "127.0.0.1:8080".into(),
            practice: false,
            practice_rate: const { NonZeroU32::new(20).unwrap() },
            behind_proxy: false,
            max_session_rounds: const { NonZeroU64::new(1_000_000).unwrap() },
            allow_rtp_over_100: false,
            allow_skill: false,
            no_create: false,
            verbose: false,
            cors_origins: Vec::new(),
            client_timeout_seconds: TEN,
            ledger_timeout_seconds: TEN,
            wait_for_ledger_seconds: 60,
            idle_session_seconds: None,
            keep_practice_seconds: None,
            games: Vec::new(),
        }
    }
}

impl Settings {
    /// Reads a file of settings that lies in `folder`, where its rules files are looked for.
    pub fn parse(bytes: &[u8], folder: &Path, reader: &TextReader) -> Result<Self, String> {
        let text = reader.text(bytes).map_err(|fault| fault.to_string())?;
        let mut settings: Self = toml::from_str(&text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count();
            let cause = error.message().replace(char::is_control, " ");
            let remedy = remedy(text.lines().nth(line - 1).unwrap_or_default());
            format!("line {line}: {cause}; {remedy}")
        })?;
        for game in &mut settings.games {
            let path = game.rules.to_string_lossy();
            if path.contains(char::is_control) {
                let path = excerpt(&path);
                return Err(format!(
                    "a backslash in `{path}` was read as an escape; {PATH_REMEDY}"
                ));
            }
            let beside = folder.join(&game.rules);
            if beside.is_file() || game.rules.extension().is_some() {
                game.rules = beside;
            }
        }
        Ok(settings)
    }

    /// How long a client may take to send a request, or to accept any of a reply.
    pub(super) fn client_timeout(&self) -> Duration {
        Duration::from_secs(self.client_timeout_seconds.get().into())
    }

    /// How long a request waits for the ledger.
    pub(super) fn ledger_timeout(&self) -> Duration {
        Duration::from_secs(self.ledger_timeout_seconds.get().into())
    }
}

/// What to do about a line that was refused.
fn remedy(line: &str) -> &'static str {
    // Text in quotes and comments may hold anything.
    let unquoted: String = line.split(['"', '\'']).step_by(2).collect();
    if !unquoted.split('#').next().unwrap_or_default().is_ascii() {
        "replace curly quotes, full-width characters and non-breaking spaces with plain ones"
    } else if line.contains('\\') {
        PATH_REMEDY
    } else {
        "docs/operations.md lists the settings"
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let as_browsers_send_it = || {
            let uri: Uri =
                text.to_lowercase().parse().ok().filter(|_| !text.contains(['*', '@']))?;
            let (scheme, authority) = (uri.scheme_str()?, uri.authority()?.as_str());
            let default_port =
                [("http", ":80"), ("https", ":443")].into_iter().find(|it| it.0 == scheme)?.1;
            let host = authority.strip_suffix(default_port).unwrap_or(authority);
            (uri.path_and_query()? == "/").then(|| format!("{scheme}://{host}").parse().ok())?
        };
        as_browsers_send_it().map(Self).ok_or_else(|| {
            format!(
                "`{}` in cors_origins is no origin; write it like https://games.example.com, with no path or `*`",
                excerpt(&text)
            )
        })
    }
}
