//! Nicknames, passwords and logins.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use axum::Json;
use axum::extract::{ConnectInfo, FromRequestParts, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, header};
use gemfall::ServerSeed;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use super::refusal::{Refusal, Reply};
use super::store::{AccountId, LOGIN_SECONDS};
use super::{App, Body};

const COOKIE: &str = "gomoku_login=";

/// Unicode's default ignorable code points, and the blank of Braille. They leave no mark on a page.
fn is_unseen(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}'..='\u{1160}' | '\u{17b4}'..='\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}'
        | '\u{fff0}'..='\u{fff8}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The same for all the nicknames that count as one. Going through upper case folds `ß` and `ς` too.
fn folded(nickname: &str) -> String {
    let seen: String = nickname.chars().filter(|&character| !is_unseen(character)).nfkc().collect();
    // Turkish has a dotless `ı` beside `i`, and both have the capital `I`.
    let parts: Vec<_> =
        seen.to_lowercase().split('ı').map(|part| part.to_uppercase().to_lowercase()).collect();
    single_spaced(&parts.join("ı").nfkc().collect::<String>())
}

/// As others will see it. It may not turn the direction of the text around it.
fn shown(typed: &str) -> Reply<String> {
    let nickname = single_spaced(&typed.nfc().collect::<String>());
    let is_control = |it: char| {
        it.is_control() || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let is_fit = nickname.chars().count() <= 20
        && !nickname.contains(is_control)
        && !folded(&nickname).is_empty();
    is_fit.then_some(nickname).ok_or(Refusal::BadNickname)
}

#[derive(Deserialize)]
pub(super) struct Credentials {
    nickname: String,
    password: String,
}

impl Credentials {
    /// Keyboards differ in how they compose the same letters.
    fn password(&self) -> String {
        self.password.nfkc().collect()
    }
}

/// A request's login.
#[derive(Clone, Copy)]
pub(super) struct Player {
    pub account: AccountId,
    pub token_hash: [u8; 32],
    pub arrived: Instant,
}

impl FromRequestParts<Arc<App>> for Player {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Reply<Self> {
        let (arrived, lines) = (Instant::now(), parts.headers.get_all(header::COOKIE).into_iter());
        let mut cookies = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        let token = cookies.find_map(|cookie| cookie.trim_ascii().strip_prefix(COOKIE.as_bytes()));
        let token_hash: [u8; 32] = Sha256::digest(token.ok_or(Refusal::NotLoggedIn)?).into();
        Ok(Self {
            account: app.in_hall(move |hall| hall.store.logged_in(&token_hash)).await?,
            token_hash,
            arrived,
        })
    }
}

type SetCookie = [(HeaderName, String); 1];

async fn log_in_as(app: &Arc<App>, account: AccountId, headers: &HeaderMap) -> Reply<SetCookie> {
    let token = ServerSeed::generate().map_err(Refusal::failed)?;
    let token_hash = Sha256::digest(token.expose());
    app.in_hall(move |hall| hall.store.add_login(&token_hash, account)).await?;
    let is_secure =
        headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let secure = if is_secure { "; Secure" } else { "" };
    Ok([(
        header::SET_COOKIE,
        format!(
            "{COOKIE}{}; Max-Age={LOGIN_SECONDS}; HttpOnly; SameSite=Strict{secure}",
            token.expose()
        ),
    )])
}

/// Argon2 is slow and large by design, so only one hash is worked out at a time.
async fn hashing<T: Send + 'static>(
    app: &App,
    work: impl FnOnce() -> Reply<T> + Send + 'static,
) -> Reply<T> {
    let turn = Arc::clone(&app.hasher).lock_owned().await;
    tokio::task::spawn_blocking(move || (work(), turn).0).await.map_err(Refusal::failed)?
}

pub(super) async fn register(
    State(app): State<Arc<App>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    body: Body<Credentials>,
) -> Reply<SetCookie> {
    let Json(credentials) = body?;
    let (nickname, password) = (shown(&credentials.nickname)?, credentials.password());
    if !(8..=200).contains(&password.chars().count()) {
        return Err(Refusal::BadPassword);
    }
    app.attempts_by_address.check_key(&peer.ip()).or(Err(Refusal::TooManyAttempts))?;
    let hash = hashing(&app, move || {
        Argon2::default().hash_password(password.as_bytes()).map_err(Refusal::failed)
    })
    .await?
    .to_string();
    let account = app
        .in_hall(move |hall| hall.store.add_account(&nickname, &folded(&nickname), &hash))
        .await?;
    log_in_as(&app, account, &headers).await
}

pub(super) async fn log_in(
    State(app): State<Arc<App>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    body: Body<Credentials>,
) -> Reply<SetCookie> {
    let Json(credentials) = body?;
    let (nickname, password) = (folded(&credentials.nickname), credentials.password());
    app.attempts_by_address.check_key(&peer.ip()).or(Err(Refusal::TooManyAttempts))?;
    // By address too, or a stranger could keep a player from logging in.
    app.attempts_by_nickname
        .check_key(&(nickname.clone(), peer.ip()))
        .or(Err(Refusal::TooManyAttempts))?;
    let (account, hash) = app.in_hall(move |hall| hall.store.password_hash(&nickname)).await?;
    let hash = PasswordHash::new(&hash).map_err(Refusal::failed)?;
    hashing(&app, move || {
        Argon2::default().verify_password(password.as_bytes(), &hash).or(Err(Refusal::WrongLogin))
    })
    .await?;
    log_in_as(&app, account, &headers).await
}

pub(super) async fn log_out(State(app): State<Arc<App>>, player: Player) -> Reply<SetCookie> {
    app.in_hall(move |hall| {
        hall.store.remove_login(&player.token_hash)?;
        hall.leave_queue(player.account);
        hall.tell(player.account);
        Ok([(header::SET_COOKIE, format!("{COOKIE}; Max-Age=0"))])
    })
    .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nicknames_that_read_alike_are_one() {
        for [one, other] in [
            ["Zoë", "ZOE\u{308}"],
            ["ａｂｃ", "ABC"],
            ["Straße", "STRASSE"],
            ["ẞ", "ss"],
            ["ΟΔΟΣ", "οδοσ"],
            ["棋 手", " 棋\u{3000}\u{200b}手"],
        ] {
            assert_eq!(folded(one), folded(other));
        }
        assert_ne!(folded("Zoe"), folded("Zoë"));
        assert_ne!(folded("ılık"), folded("ilik"));
    }

    #[test]
    fn a_nickname_can_be_seen_and_leaves_its_neighbours_alone() {
        assert!(
            ["", " ", "\u{3164}", "a\u{202e}b", "a\0", &"长".repeat(21)]
                .iter()
                .all(|typed| shown(typed).is_err())
        );
        assert_eq!(shown(" علی\u{200c}رضا ").unwrap(), "علی\u{200c}رضا");
    }
}
