//! Why a tuning failed, and what to try.

use crate::math::estimate::percent;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum TuneError {
    #[error(
        "no {changed} were found for the target. Those tried gave {range}; the nearest gave {nearest}. \
         Choose a target nearer to that, {remedy}"
    )]
    Unreachable { changed: &'static str, range: String, nearest: String, remedy: &'static str },
    #[error(
        "the search came near the target, but three runs on fresh seeds missed it; the last gave {last}. \
         Raise --tolerance, {remedy}"
    )]
    Unconfirmed { last: String, remedy: &'static str },
    #[error(
        "cannot decide whether the target is met: prizes too rare to sample leave the RTP between {} and {}; \
         raise --tolerance, or lower max_win or the top pays",
        percent(.0[0]), percent(.0[1])
    )]
    Undecided([f64; 2]),
    #[error("{0}")]
    Refused(String),
    #[error(
        "a level's rounds brought no drill, so the bonus that they earn is unknown; raise the drill's weight"
    )]
    NoJourney,
    #[error("interrupted; nothing was written")]
    Interrupted,
}
