//! Why a tuning failed, and what to try.

use crate::game::rules::Rules;
use crate::math::estimate::percent;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum TuneError {
    #[error(
        "no {changed} were found for the target. The nearest gave {nearest}.{conflict} Those tried gave {range}. Choose a target nearer to that, {remedy}"
    )]
    Unreachable {
        changed: &'static str,
        range: String,
        nearest: String,
        conflict: String,
        remedy: &'static str,
    },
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
    /// With the nearest rules so far, and their figures in words.
    #[error("interrupted")]
    Interrupted(Option<Box<(Rules, String)>>),
}
