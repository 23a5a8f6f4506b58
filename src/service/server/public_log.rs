//! The routes of the public log. They need no key, since the log works by being widely seen.

use axum::extract::{Path, State};
use serde::{Deserialize, Serialize};

use super::app::AppState;
use super::problem::{Problem, Reply};
use super::request::{Query, path_part};
use crate::proof::public_log::SessionProof;
use crate::proof::receipt::Digest;
use crate::service::ledger::{LedgerError, SessionId};
use axum::Json;

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Path))]
pub(super) struct SeriesPath {
    /// `real` or `practice`.
    series: String,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub(super) struct Sizes {
    /// The size of the checkpoint that you kept.
    from: u64,
    /// The size of the newer checkpoint. By default, the current one.
    to: Option<u64>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub(super) struct Size {
    /// The size of the checkpoint. By default, the current one.
    size: Option<u64>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub(super) struct FirstLeaf {
    /// The number of the first leaf. By default 0.
    from: Option<u64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(super) struct Consistency {
    /// The newer checkpoint.
    checkpoint: String,
    /// The proof of RFC 6962, 2.1.2.
    hashes: Vec<Digest>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub(super) struct Leaves {
    /// Up to 1,000. The list is empty after the last leaf.
    leaves: Vec<String>,
}

/// The current checkpoint, as a C2SP signed note
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/log/{series}/checkpoint", params(SeriesPath),
    responses((status = OK, body = String))
))]
pub(super) async fn checkpoint(
    State(app): AppState,
    Path(path): Path<SeriesPath>,
) -> Reply<String> {
    let series = path_part(&path.series, "series")?;
    Ok(app.store.read(move |ledger| ledger.checkpoint(series, None)).await?.note)
}

/// The proof that a newer checkpoint extends an older one
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/log/{series}/consistency", params(SeriesPath, Sizes),
    responses((status = OK, body = Consistency))
))]
pub(super) async fn consistency(
    State(app): AppState,
    Path(path): Path<SeriesPath>,
    Query(Sizes { from, to }): Query<Sizes>,
) -> Reply<Json<Consistency>> {
    let series = path_part(&path.series, "series")?;
    if to.is_some_and(|to| to < from) {
        return Err(Problem::invalid("`from` is larger than `to`; swap them"));
    }
    let proving = app.store.read(move |ledger| {
        let signed = ledger.checkpoint(series, to)?;
        let hashes = ledger.consistency(from, &signed.head)?;
        Ok::<_, LedgerError>(Json(Consistency { checkpoint: signed.note, hashes }))
    });
    proving.await
}

/// A checkpoint with the proofs for a session's seal and close, which `verify --checkpoint` takes
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/log/{series}/sessions/{session}", operation_id = "sessionProof",
    params(SeriesPath, super::sessions::SessionPath, Size),
    responses((status = OK, body = SessionProof))
))]
pub(super) async fn session_proof(
    State(app): AppState,
    Path((series, id)): Path<(String, String)>,
    Query(Size { size }): Query<Size>,
) -> Reply<Json<SessionProof>> {
    let (series, id): (_, SessionId) = (path_part(&series, "series")?, path_part(&id, "session")?);
    let proving = app.store.read(move |ledger| {
        let signed = ledger.checkpoint(series, size)?;
        ledger.session_proof(&id, &signed)
    });
    proving.await?.map(Json).ok_or_else(|| {
        Problem::not_found("that checkpoint does not hold this session; check the series and size")
    })
}

/// The statements of seals and closes, in order
#[cfg_attr(test, utoipa::path(
    get, path = "/v1/log/{series}/leaves", params(SeriesPath, FirstLeaf),
    responses((status = OK, body = Leaves))
))]
pub(super) async fn leaves(
    State(app): AppState,
    Path(path): Path<SeriesPath>,
    Query(FirstLeaf { from }): Query<FirstLeaf>,
) -> Reply<Json<Leaves>> {
    let series = path_part(&path.series, "series")?;
    let leaves = app.store.read(move |ledger| ledger.leaves(series, from.unwrap_or(0))).await?;
    Ok(Json(Leaves { leaves }))
}
