//! Why a request changed nothing. The page words each code in the player's language.

use axum::Json;
use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

use crate::game::IllegalMove;

pub(super) type Reply<T = ()> = Result<T, Refusal>;

#[derive(Debug, Clone, thiserror::Error, Serialize)]
#[serde(rename_all = "snake_case", tag = "code", content = "cause")]
pub(super) enum Refusal {
    #[error("{0}")]
    BadRequest(String),
    #[error("a nickname has 1 to 20 visible characters, and no control characters")]
    BadNickname,
    #[error("a password has 8 to 200 characters")]
    BadPassword,
    #[error("that nickname is taken; choose another")]
    NicknameTaken,
    #[error("the nickname or the password is wrong")]
    WrongLogin,
    #[error("there were too many attempts; wait a minute")]
    TooManyAttempts,
    #[error("log in first")]
    NotLoggedIn,
    #[error("you have no game with that number")]
    NoSuchGame,
    #[error("that commitment has been used; send the one in /api/state")]
    StaleCommitment,
    #[error("you are in a game against a player; finish it or resign first")]
    InAGame,
    #[error("a game's seeds are secret until it is over")]
    NotOver,
    #[error("the game is over")]
    GameOver,
    #[error("your time for that move has run out")]
    TooLate,
    #[error("that move has been made already")]
    AlreadyMoved,
    #[error("it is not your turn for that move")]
    NotYourTurn,
    #[error("that point has a stone; choose an empty one")]
    Taken,
    #[error("the server could not do that, and changed nothing; try again")]
    ServerFailed,
}

impl Refusal {
    /// The cause is for the operator alone.
    pub fn failed(cause: impl std::fmt::Display) -> Self {
        eprintln!("error: {cause}");
        Self::ServerFailed
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self {
            Self::BadRequest(_) | Self::BadNickname | Self::BadPassword => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Self::WrongLogin | Self::NotLoggedIn => StatusCode::UNAUTHORIZED,
            Self::TooManyAttempts => StatusCode::TOO_MANY_REQUESTS,
            Self::NoSuchGame => StatusCode::NOT_FOUND,
            Self::ServerFailed => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::CONFLICT,
        };
        (status, Json(json!({"code": json!(self)["code"], "detail": self.to_string()})))
            .into_response()
    }
}

impl From<IllegalMove> for Refusal {
    fn from(illegal: IllegalMove) -> Self {
        match illegal {
            IllegalMove::Over => Self::GameOver,
            IllegalMove::Taken => Self::Taken,
        }
    }
}

impl From<rusqlite::Error> for Refusal {
    fn from(error: rusqlite::Error) -> Self {
        Self::failed(format_args!("the database failed: {error}"))
    }
}

impl From<JsonRejection> for Refusal {
    fn from(rejection: JsonRejection) -> Self {
        Self::BadRequest(rejection.body_text())
    }
}

impl From<PathRejection> for Refusal {
    fn from(_: PathRejection) -> Self {
        Self::NoSuchGame
    }
}
