//! The OpenAPI schemas of types whose JSON does not follow their fields.

use serde_json::json;

use crate::game::board::{Cell, Cells, Gem, Matrix, Swap};
use crate::game::fair::{ClientSeed, Commitment, Link, Nonce};
use crate::game::rules::{Pay, RulesHash};
use crate::game::session::Stake;
use crate::input::limits::{
    MAX_CLIENT_SEED_BYTES, MAX_GEM_KINDS, MAX_NONCE, MAX_SIDE_CELLS, MAX_STAKE_MINOR_UNITS,
};
use crate::proof::receipt::{Digest, PublicKey, Signature};

macro_rules! schemas {
    ($($type:ty => $name:literal: $schema:expr;)*) => {$(
        impl utoipa::PartialSchema for $type {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                serde_json::from_value($schema).expect("each of these is a schema")
            }
        }

        impl utoipa::ToSchema for $type {
            fn name() -> std::borrow::Cow<'static, str> {
                $name.into()
            }
        }
    )*};
}
pub(crate) use schemas;

pub fn hex(digits: usize) -> serde_json::Value {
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
    Commitment => "Hex32": hex(64);
    Link => "Hex32": hex(64);
    Digest => "Hex32": hex(64);
    PublicKey => "Hex32": hex(64);
    RulesHash => "Hex32": hex(64);
    Signature => "Signature": hex(128);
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

/// A body that is not text.
pub(crate) struct Binary;

schemas! {
    Binary => "Binary": json!({"type": "string", "format": "binary"});
}
