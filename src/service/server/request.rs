//! Reading a request's body, query and path, within limits.

use std::sync::Arc;

use axum::body::to_bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::app::App;
use super::problem::{Problem, Reply};
use crate::input::limits::MAX_NONCE;
use crate::input::text::excerpt;

const MOST_BODY_BYTES: usize = 4096;

/// A JSON object. An empty body counts as `{}`.
pub(super) struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Arc<App>> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &Arc<App>) -> Reply<Self> {
        let object = read_object(request, app).await?;
        serde_json::from_str(&object).map(Self).map_err(|error| {
            Problem::invalid(format!("{}; see /openapi.json", excerpt(&error.to_string())))
        })
    }
}

/// The body's text, if it is a JSON object.
async fn read_object(request: Request, app: &App) -> Reply<String> {
    let too_large = || {
        Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("a body has at most {MOST_BODY_BYTES} bytes"),
        )
    };
    let declared = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if declared > Some(MOST_BODY_BYTES as u64) {
        return Err(too_large());
    }
    let reading = tokio::time::timeout(
        app.settings.client_timeout(),
        to_bytes(request.into_body(), MOST_BODY_BYTES),
    );
    let too_slow = |_| {
        Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            "too_slow",
            "the body did not arrive in time; send it at once",
        )
    };
    let bytes = reading.await.map_err(too_slow)?.map_err(|_| too_large())?;
    let bytes = if bytes.is_empty() { b"{}" } else { &bytes[..] };

    let malformed = |cause: String| {
        Problem::new(StatusCode::BAD_REQUEST, "malformed", format!("{cause}; send a JSON object"))
    };
    let text = str::from_utf8(bytes).map_err(|_| malformed("the body is not UTF-8".into()))?;
    let mut value: Value =
        serde_json::from_str(text).map_err(|error| malformed(error.to_string()))?;
    if !value.is_object() {
        return Err(malformed("the body is another kind of value".into()));
    }
    // The text as it came where possible, since a `Value` hides a field that is given twice.
    Ok(if drop_zero_fractions(&mut value) { value.to_string() } else { text.into() })
}

/// JSON Schema counts `100.0` as an integer, and some clients send it. Gives whether any number was such.
fn drop_zero_fractions(value: &mut Value) -> bool {
    let is_whole =
        |number: &f64| number.fract() == 0.0 && (0.0..=MAX_NONCE as f64).contains(number);
    match value {
        Value::Array(entries) => {
            entries.iter_mut().map(drop_zero_fractions).filter(|&changed| changed).count() > 0
        }
        Value::Object(fields) => {
            fields.values_mut().map(drop_zero_fractions).filter(|&changed| changed).count() > 0
        }
        _ if value.is_f64() => {
            value.as_f64().filter(is_whole).map(|whole| *value = (whole as u64).into()).is_some()
        }
        _ => false,
    }
}

/// The parameters after the `?`.
pub(super) struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Arc<App>> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<App>) -> Reply<Self> {
        let query = axum::extract::Query::try_from_uri(&parts.uri).map_err(|error| {
            Problem::invalid(format!("{}; see /openapi.json", excerpt(&error.body_text())))
        });
        Ok(Self(query?.0))
    }
}

/// A part of a path. Nothing is found at one that cannot be read.
pub(super) fn path_part<T: std::str::FromStr>(text: &str, what: &str) -> Reply<T> {
    text.parse().map_err(|_| Problem::not_found(format!("there is no such {what}; check the path")))
}
