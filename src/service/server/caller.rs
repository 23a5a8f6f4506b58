//! Who sent a request, and what their API key or their session's token lets them do.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use subtle::ConstantTimeEq;

use super::app::App;
use super::problem::{Problem, Reply};
use crate::proof::receipt::Digest;
use crate::service::ledger::{ApiKey, LedgerError, Scope, Stored};

/// What a request costs a visitor, in rounds.
pub(super) const COST_OF_A_READ: u32 = 1;
pub(super) const COST_OF_A_SESSION: u32 = 20;
pub(super) const COST_OF_A_STREAM: u32 = 10;

/// Whoever sent a request.
pub(super) struct Caller {
    pub app: Arc<App>,
    bearer: Option<String>,
    /// Comparing hashes shows an attacker's clock nothing of an API key.
    bearer_hash: Option<Digest>,
    address: IpAddr,
}

impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Reply<Self> {
        let authorization = parts
            .headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let bearer = authorization
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, secret)| secret.trim());

        // Only the last entry is the proxy's own; a client can write any before it.
        let forwarded = parts
            .headers
            .get_all("x-forwarded-for")
            .iter()
            .next_back()
            .filter(|_| app.settings.behind_proxy);
        let forwarded =
            forwarded.and_then(|value| address_in(value.to_str().ok()?.rsplit(',').next()?.trim()));
        let peer = parts
            .extensions
            .get::<SocketAddr>()
            .map_or(Ipv6Addr::UNSPECIFIED.into(), SocketAddr::ip);
        let address = match forwarded.unwrap_or(peer).to_canonical() {
            // One subscriber has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        Ok(Self {
            app: Arc::clone(app),
            bearer: bearer.map(Into::into),
            bearer_hash: bearer.map(Digest::of),
            address,
        })
    }
}

/// Some proxies add the visitor's port, or put an IPv6 address in brackets.
fn address_in(text: &str) -> Option<IpAddr> {
    let bare = || text.trim_start_matches('[').trim_end_matches(']').parse().ok();
    text.parse().map(|socket: SocketAddr| socket.ip()).ok().or_else(bare)
}

impl Caller {
    /// Whether the caller's API key has this scope, as of now. `None` if it sent no API key.
    fn scope_check(&self, scope: Scope) -> Option<bool> {
        self.api_key(|key| key.scopes.contains(&scope))
    }

    fn api_key<T>(&self, read: impl FnOnce(&ApiKey) -> T) -> Option<T> {
        let keys = self.app.access.api_keys.read().ok()?;
        keys.iter().find(|key| Some(key.hash) == self.bearer_hash).map(read)
    }

    pub fn api_key_name(&self) -> Reply<String> {
        self.api_key(|key| key.name.clone()).ok_or_else(|| unauthorized("the operator's API key"))
    }

    pub fn has(&self, scope: Scope) -> bool {
        self.scope_check(scope) == Some(true)
    }

    pub fn require(&self, scope: Scope) -> Reply<()> {
        match self.scope_check(scope) {
            Some(true) => Ok(()),
            Some(false) => {
                let detail =
                    format!("this needs the scope `{scope}`; make such a key with `gemfall keys`");
                Err(Problem::new(StatusCode::FORBIDDEN, "missing_scope", detail))
            }
            None => Err(unauthorized("the operator's API key")),
        }
    }

    /// Refuses at once a request that could open no session.
    pub fn require_secret(&self) -> Reply<()> {
        self.bearer
            .as_ref()
            .map(drop)
            .ok_or_else(|| unauthorized("the session's token or the operator's API key"))
    }

    /// Admits a key that may play, or the holder of this session's token. Nobody else learns whether it exists.
    pub fn require_session(&self, found: Result<Stored, LedgerError>, cost: u32) -> Reply<Stored> {
        let holds_token = |stored: &Stored| {
            self.bearer
                .as_ref()
                .is_some_and(|bearer| bearer.as_bytes().ct_eq(stored.token().as_bytes()).into())
        };
        match found {
            found if self.scope_check(Scope::Play).is_some() => {
                self.require(Scope::Play)?;
                Ok(found?)
            }
            Ok(stored) if holds_token(&stored) && stored.practice => {
                self.require_practice(cost).map(|()| stored)
            }
            Ok(stored) if holds_token(&stored) => Ok(stored),
            Ok(_) | Err(LedgerError::NoSession(_)) => {
                Err(unauthorized("this session's token or the operator's API key"))
            }
            Err(error) => Err(error.into()),
        }
    }

    pub fn require_practice(&self, cost: u32) -> Reply<()> {
        let visitors = self.app.access.visitors.as_ref();
        let visitors = visitors.ok_or_else(|| {
            Problem::not_found(
                "this server has no practice play; its operator can start it with --practice",
            )
        })?;
        let cost = NonZeroU32::new(cost).unwrap_or(NonZeroU32::MIN);
        if self.has(Scope::Play)
            || self.has(Scope::Read)
            || matches!(visitors.check_key_n(&self.address, cost), Ok(Ok(())))
        {
            Ok(())
        } else {
            Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                "too_fast",
                "practice play is rate-limited; wait a moment",
            ))
        }
    }
}

fn unauthorized(needed: &str) -> Problem {
    Problem::new(
        StatusCode::UNAUTHORIZED,
        "unauthorized",
        format!("this needs {needed}; send it as `Authorization: Bearer ...`"),
    )
}
