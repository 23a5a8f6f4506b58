//! A progress bar on a terminal, and Ctrl-C as a request to stop.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::math::run::Watch;

/// The process's watch. From the first call on, Ctrl-C or SIGTERM stops runs, and a second one exits.
pub(super) fn interruptible() -> &'static Watch {
    static WATCH: OnceLock<Arc<Watch>> = OnceLock::new();
    WATCH.get_or_init(|| {
        let watch = Arc::<Watch>::default();
        let signalled = Arc::clone(&watch);
        // Without a handler the signal just ends the process, as it would have anyway.
        let _ = ctrlc::set_handler(move || {
            if signalled.stop.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        });
        watch
    })
}

/// Does `work` while a bar shows the rounds that it adds to `watch`, out of `rounds` if that is known.
pub(super) fn with_bar<T>(
    label: &str,
    rounds: Option<u64>,
    watch: &Watch,
    work: impl FnOnce() -> T,
) -> T {
    let template = match rounds {
        Some(_) => "{msg} {wide_bar} {human_pos} of {human_len} rounds, {eta} left",
        None => "{msg} {spinner} {human_pos} rounds in {elapsed}",
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar =
        ProgressBar::new(rounds.unwrap_or(0)).with_style(style).with_message(label.to_owned());
    let before = watch.rounds_played.load(Ordering::Relaxed);
    let (working, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
                bar.set_position(watch.rounds_played.load(Ordering::Relaxed) - before);
            }
            bar.finish_and_clear();
        });
        let _working = working;
        work()
    })
}
