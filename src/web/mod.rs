//! The browser page, as one HTML file that needs no network.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::fair::Nonce;

/// A log for the page to open with.
pub(crate) struct Embedded<'a> {
    pub log: &'a [u8],
    /// The round to show first.
    pub nonce: Option<Nonce>,
}

pub(crate) fn page(embedded: Option<&Embedded<'_>>) -> String {
    let log = embedded.map(|embedded| BASE64_STANDARD.encode(embedded.log)).unwrap_or_default();
    let nonce = embedded.and_then(|embedded| embedded.nonce).map(|nonce| nonce.to_string());
    include_str!("page.html")
        .replace("{{nonce}}", &nonce.unwrap_or_default())
        .replace("{{log}}", &log)
}
