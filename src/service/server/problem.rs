//! Refusals as `application/problem+json` (RFC 9457).

use std::fmt::Display;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::game::session::Refusal;
use crate::service::ledger::LedgerError;
use axum::Json;

pub(super) const PROBLEM_JSON: &str = "application/problem+json";

#[derive(Debug)]
pub(super) struct Problem {
    status: StatusCode,
    /// For programs; it never changes.
    code: &'static str,
    /// For people: the cause and the remedy.
    detail: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Problem))]
pub(super) struct ProblemBody {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// Names the refusal for programs. docs/service.md lists the codes.
    code: &'static str,
    /// The cause and the remedy.
    detail: String,
}

pub(super) type Reply<T = Response> = Result<T, Problem>;

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Display) -> Self {
        Self { status, code, detail: detail.to_string() }
    }

    pub fn not_found(detail: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", detail)
    }

    pub fn invalid(detail: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid", detail)
    }

    pub fn busy(detail: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", detail)
    }

    /// The cause is in the server's log, and not for the client.
    pub fn ledger_failed() -> Self {
        let detail = "the ledger failed, and the request may or may not have been stored; repeat it unchanged";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "ledger_failed", detail)
    }

    pub fn is_ledger_failure(&self) -> bool {
        self.code == "ledger_failed"
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self { status, code, detail } = self;
        let title = status.canonical_reason().unwrap_or_default();
        let body =
            ProblemBody { r#type: "about:blank", title, status: status.as_u16(), code, detail };
        let mut response =
            (status, [(header::CONTENT_TYPE, PROBLEM_JSON)], Json(body)).into_response();
        let extra = match status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                Some((header::RETRY_AFTER, "1"))
            }
            StatusCode::REQUEST_TIMEOUT | StatusCode::PAYLOAD_TOO_LARGE => {
                Some((header::CONNECTION, "close"))
            }
            _ => None,
        };
        response
            .headers_mut()
            .extend(extra.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal {
            Refusal::Revealed => "revealed",
            Refusal::NotRevealed => "not_revealed",
            Refusal::NoClientSeed => "no_client_seed",
            Refusal::OtherClientSeed => "other_client_seed",
            Refusal::OtherLevel { .. } | Refusal::Level(_) => "other_level",
            Refusal::Gap { .. } | Refusal::Nonce(_) => "nonce_gap",
            Refusal::PlayedOtherwise { .. } => "played_otherwise",
            Refusal::NoLink => "no_link",
            Refusal::WrongLink(_) => "wrong_link",
            Refusal::NotBlind => "not_blind",
            Refusal::TooManyLinks { .. } => "too_many_links",
            Refusal::OtherRules => "other_rules",
            Refusal::RoundOpen(_) | Refusal::NeedsMoves => "round_open",
            Refusal::NoOpenRound | Refusal::RoundOver(_) => "no_open_round",
            Refusal::IllegalSwap(_) => "illegal_swap",
            Refusal::MoveGap { .. } => "move_gap",
            Refusal::MovedOtherwise { .. } => "moved_otherwise",
            Refusal::Stake(_) => "bad_stake",
        };
        Self::new(StatusCode::CONFLICT, code, refusal)
    }
}

impl From<LedgerError> for Problem {
    fn from(error: LedgerError) -> Self {
        match error {
            LedgerError::Refused(refusal) => refusal.into(),
            LedgerError::NoSession(_) => Self::not_found(error),
            LedgerError::AlreadyCarried(_) => {
                Self::new(StatusCode::CONFLICT, "already_carried", error)
            }
            LedgerError::SpentChain => Self::new(StatusCode::CONFLICT, "spent_chain", error),
            LedgerError::BeyondLog { .. } => Self::new(StatusCode::CONFLICT, "beyond_log", error),
            LedgerError::Pruned(_) => Self::new(StatusCode::GONE, "pruned", error),
            LedgerError::Storage { .. } | LedgerError::Unreachable(_) | LedgerError::Io(_) => {
                tracing::error!(%error, "the ledger failed");
                Self::ledger_failed()
            }
        }
    }
}
