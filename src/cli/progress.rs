//! A progress bar on a terminal, and Ctrl-C as a request to stop.

use std::future::poll_fn;
use std::io;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::math::run::RunControl;

/// The process's control. From the first call on, Ctrl-C or SIGTERM stops runs, and a second one exits.
pub(super) fn interruptible() -> &'static RunControl {
    static WATCH: OnceLock<Arc<RunControl>> = OnceLock::new();
    WATCH.get_or_init(|| {
        let control = Arc::<RunControl>::default();
        let signalled = Arc::clone(&control);
        // Without a handler the signal just ends the process, as it would have anyway.
        let _ = on_stop_signal(move || {
            if signalled.stop.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        });
        control
    })
}

/// Calls `handle` on a thread of its own for each signal that asks the process to stop.
fn on_stop_signal(handle: impl Fn() + Send + 'static) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut signals = runtime.block_on(async { stop_signals() })?;
    thread::spawn(move || {
        loop {
            runtime.block_on(poll_fn(|task| {
                let has_come = signals.iter_mut().any(|signal| signal.poll_recv(task).is_ready());
                if has_come { Poll::Ready(()) } else { Poll::Pending }
            }));
            handle();
        }
    });
    Ok(())
}

/// A hang-up counts only where Linux shows that it is not ignored, since a handler would undo `nohup`.
#[cfg(unix)]
fn stop_signals() -> io::Result<Vec<tokio::signal::unix::Signal>> {
    use tokio::signal::unix::{SignalKind, signal};
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    let hangup = ignored.filter(|mask| mask & 1 == 0).map(|_| SignalKind::hangup());
    [SignalKind::interrupt(), SignalKind::terminate()]
        .into_iter()
        .chain(hangup)
        .map(signal)
        .collect()
}

#[cfg(windows)]
fn stop_signals() -> io::Result<Vec<tokio::signal::windows::CtrlC>> {
    Ok(vec![tokio::signal::windows::ctrl_c()?])
}

/// Does `work` while a bar shows the rounds that it adds to `control`, out of `rounds` if that is known.
pub(super) fn with_bar<T>(
    label: &str,
    rounds: Option<u64>,
    control: &RunControl,
    work: impl FnOnce() -> T,
) -> T {
    with_bar_of("rounds", label, rounds, control, work)
}

/// The same as `with_bar`, for work that `control` counts in another unit.
pub(super) fn with_bar_of<T>(
    unit: &'static str,
    label: &str,
    total: Option<u64>,
    control: &RunControl,
    work: impl FnOnce() -> T,
) -> T {
    let (mut work, mut result) = (Some(work), None);
    show_bar(unit, label, total, control, &mut || result = work.take().map(|work| work()));
    result.expect("the work is done once")
}

/// It is not generic, so that it is compiled once and not for each command.
fn show_bar(
    unit: &'static str,
    label: &str,
    total: Option<u64>,
    control: &RunControl,
    work: &mut dyn FnMut(),
) {
    let style = |is_known: bool| {
        let template = match is_known {
            true => "{msg} {wide_bar} {human_pos} of {human_len} {prefix}, {eta} left",
            false => "{msg} {spinner} {human_pos} {prefix} in {elapsed}",
        };
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
    };
    control.expect(total.unwrap_or(0));
    let bar = ProgressBar::new(0).with_style(style(false));
    let bar = bar.with_message(label.to_owned()).with_prefix(unit);
    let before = control.rounds_played.load(Ordering::Relaxed);
    let (working, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
                let [done, expected] = [&control.rounds_played, &control.rounds_expected]
                    .map(|count| count.load(Ordering::Relaxed) - before);
                bar.set_style(style(total.is_some() || expected > done));
                bar.set_length(expected);
                bar.set_position(done);
            }
            bar.finish_and_clear();
        });
        let _working = working;
        work();
    });
}
