//! Generates `docs/openapi.json` from the handlers and from the types that they take and give.
//!
//! The server only includes that file. Generating it in a test keeps the generator out of the build.

use std::{env, fs};

use utoipa::OpenApi;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};

use super::problem::{PROBLEM_JSON, ProblemBody};
use super::{catalogue, feed, public_log, rounds, routes, sessions};
use crate::service::ledger::SessionId;
use crate::testing::schemas::{hex, schemas};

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

schemas! {
    SessionId => "SessionId": hex(16);
}

/// The document as JSON, with what all routes share added to each.
fn document() -> String {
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
    api.to_pretty_json().unwrap() + "\n"
}

#[test]
fn the_served_document_describes_the_handlers() {
    let (path, generated) = (concat!(env!("CARGO_MANIFEST_DIR"), "/docs/openapi.json"), document());
    if env::var_os("GEMFALL_WRITE_OPENAPI").is_some() {
        fs::write(path, &generated).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == generated,
        "docs/openapi.json is out of date; run `GEMFALL_WRITE_OPENAPI=1 cargo test --lib openapi`"
    );
}
