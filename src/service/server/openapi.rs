//! The OpenAPI document, made from the handlers and from the types that they take and give.

use serde_json::json;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{Content, Ref, RefOr, ResponseBuilder, Schema};
use utoipa::{OpenApi, PartialSchema, ToSchema};

use super::problem::{PROBLEM_JSON, ProblemBody};
use super::{catalogue, feed, public_log, rounds, routes, sessions};
use crate::game::board::{Cell, Cells, Gem, Matrix, Swap};
use crate::game::fair::{ClientSeed, Commitment, Link, Nonce};
use crate::game::rules::{Pay, RulesHash};
use crate::game::session::Stake;
use crate::input::limits::{
    MAX_CLIENT_SEED_BYTES, MAX_GEM_KINDS, MAX_NONCE, MAX_SIDE_CELLS, MAX_STAKE_MINOR_UNITS,
};
use crate::proof::receipt::{Digest, PublicKey, Signature};
use crate::service::ledger::SessionId;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "gemfall",
        version = "1",
        description = "Provably fair gem cascades. gemfall holds no money: it returns each \
                       round's cost and win for your wallet. Replies may gain fields."
    ),
    paths(
        routes::health,
        routes::liveness,
        routes::metrics,
        catalogue::games,
        catalogue::rules,
        catalogue::keys,
        sessions::commit_real,
        sessions::commit_practice,
        sessions::list,
        sessions::show,
        sessions::reveal,
        sessions::rotate,
        sessions::log,
        rounds::play,
        rounds::list,
        rounds::round,
        rounds::packed_round,
        rounds::swap,
        feed::real_feed,
        feed::practice_feed,
        feed::rounds_after,
        feed::real_top,
        feed::practice_top,
        public_log::checkpoint,
        public_log::consistency,
        public_log::session_proof,
        public_log::leaves,
    ),
    components(schemas(ProblemBody))
)]
struct Api;

/// A body that is not text.
pub(super) struct Binary;

/// The document as JSON, with what all routes share added to each.
pub(super) fn document() -> String {
    let mut api = Api::openapi();
    (api.info.license, api.info.contact) = (None, None);
    let components = api.components.get_or_insert_default();
    for (name, description) in [("apiKey", "An API key."), ("token", "One session's token.")] {
        let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer);
        let scheme = SecurityScheme::Http(bearer.description(Some(description)).build());
        components.add_security_scheme(name, scheme);
    }
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let refusal = ResponseBuilder::new().description("A refusal.").content(PROBLEM_JSON, problem);
    components.responses.insert("Problem".into(), refusal.build().into());
    let paths = api.paths.paths.values_mut();
    for operation in paths.flat_map(|path| [&mut path.get, &mut path.post]).flatten() {
        operation.tags = None;
        operation.security.get_or_insert_default();
        for status in ["4XX", "503"] {
            let refusal = Ref::from_response_name("Problem").into();
            operation.responses.responses.insert(status.into(), refusal);
        }
    }
    api.to_json().expect("the document has only text keys")
}

/// Gives schemas to types whose JSON does not follow their fields.
macro_rules! schemas {
    ($($type:ty => $name:literal: $schema:expr;)*) => {$(
        impl PartialSchema for $type {
            fn schema() -> RefOr<Schema> {
                serde_json::from_value($schema).expect("each of these is a schema")
            }
        }

        impl ToSchema for $type {
            fn name() -> std::borrow::Cow<'static, str> {
                $name.into()
            }
        }
    )*};
}

fn hex(digits: usize) -> serde_json::Value {
    json!({"type": "string", "pattern": format!("^[0-9a-f]{{{digits}}}$")})
}

fn whole(least: u64, most: u64, description: &str) -> serde_json::Value {
    json!({"type": "integer", "minimum": least, "maximum": most, "description": description})
}

fn cell() -> serde_json::Value {
    whole(0, MAX_SIDE_CELLS.pow(2) as u64 - 1, "A cell: row × columns + column.")
}

fn gem() -> serde_json::Value {
    whole(1, MAX_GEM_KINDS as u64, "A gem's number in its level.")
}

schemas! {
    Binary => "Binary": json!({"type": "string", "format": "binary"});
    Commitment => "Hex32": hex(64);
    Link => "Hex32": hex(64);
    Digest => "Hex32": hex(64);
    PublicKey => "Hex32": hex(64);
    RulesHash => "Hex32": hex(64);
    Signature => "Signature": hex(128);
    SessionId => "SessionId": hex(16);
    Nonce => "Nonce": whole(0, MAX_NONCE, "A round's number in its session.");
    Pay => "Pay": whole(0, MAX_NONCE, "In hundredths of the stake.");
    Stake => "Stake": whole(1, MAX_STAKE_MINOR_UNITS, "In minor units.");
    Gem => "Gem": gem();
    Cell => "Cell": cell();
    Cells => "Cells": json!({"type": "array", "items": cell()});
    Swap => "Swap": json!({"type": "array", "items": cell(), "minItems": 2, "maxItems": 2});
    Matrix => "Matrix": json!({
        "type": "array",
        "items": {"type": "array", "items": gem()},
        "description": "Rows of gems, bottom first.",
    });
    ClientSeed => "ClientSeed": json!({
        "type": "string",
        "minLength": 1,
        "maxLength": MAX_CLIENT_SEED_BYTES,
        "pattern": r"^[^\u0000-\u001f\u007f-\u009f]+$",
        "description": "The player's own text, of at most 256 bytes.",
    });
}
