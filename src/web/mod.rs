//! The browser page, as one HTML file that needs no network.

mod bundle;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::authoring::BUILT_INS;
use crate::game::fair::Nonce;

const STYLE: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/stage.css"),
    include_str!("style/panels.css"),
    include_str!("style/practice.css"),
);

/// A log for the page to open with.
pub(crate) struct Embedded<'a> {
    pub log: &'a [u8],
    /// The round to show first.
    pub nonce: Option<Nonce>,
}

pub(crate) fn page(embedded: Option<&Embedded<'_>>) -> String {
    let log = embedded.map(|embedded| BASE64_STANDARD.encode(embedded.log)).unwrap_or_default();
    let nonce = embedded.and_then(|embedded| embedded.nonce).map(|nonce| nonce.to_string());
    let script = bundle::script();
    // The script goes in last, so that no braces in it are taken for a slot.
    include_str!("page.html")
        .replace("{{policy}}", &policy(&script))
        .replace("{{style}}", STYLE)
        .replace("{{art}}", include_str!("art.svg"))
        .replace("{{nonce}}", &nonce.unwrap_or_default())
        .replace("{{games}}", &built_in_games())
        .replace("{{log}}", &log)
        .replace("{{script}}", &script)
}

/// One canonical form a line, in base64 so that no name can end the element that holds them.
fn built_in_games() -> String {
    let games = BUILT_INS.iter().filter_map(|game| game.rules().ok());
    let forms: Vec<String> = games.map(|rules| rules.canonical().to_owned()).collect();
    BASE64_STANDARD.encode(forms.join("\n"))
}

/// The Content-Security-Policy: only this script and this style, and no host but the page's own.
fn policy(script: &str) -> String {
    let [script, style] = [script, STYLE].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; \
         img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'"
    )
}
