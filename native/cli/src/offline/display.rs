//! Shows work while it goes on, and passes on the reasons to stop it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use dredge_core::units::format_size;
use dredge_engine::{Limits, RunControl};
use dredge_offline::{Observer, Supervision, Warning};
use indicatif::ProgressBar;
use parking_lot::Mutex;

use crate::terminal::Terminal;

pub const BAR: &str = "[{bar:30}] {percent:>3}%  ETA {eta:<4} {wide_msg}";
/// For work whose size is not known ahead.
pub const ACTIVITY: &str = "{elapsed:>4}  {wide_msg}";
const TICK: Duration = Duration::from_millis(50);

struct Display<'a> {
    terminal: &'a Terminal,
    bar: ProgressBar,
    activity: Mutex<String>,
    later_bytes: AtomicU64,
}

/// Runs `work` under a progress bar, and stops it once `must_stop`.
pub fn supervise<T>(
    terminal: &Terminal,
    template: &str,
    limits: &Limits,
    must_stop: &(dyn Fn() -> bool + Sync),
    work: impl FnOnce(Supervision) -> T,
) -> T {
    let bar = terminal.bar(template);
    let display = Display { terminal, bar, activity: Mutex::default(), later_bytes: 0.into() };
    let display = &display;
    let control = &RunControl::default();
    let (working, ended) = channel::<()>();
    let result = std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if must_stop() {
                    control.stop();
                }
                display.draw(control);
            }
        });
        let _working = working;
        work(Supervision { limits, control, observer: display })
    });
    display.bar.finish_and_clear();
    result
}

impl Display<'_> {
    fn draw(&self, control: &RunControl) {
        let progress = control.progress();
        let total = progress.bytes_total + self.later_bytes.load(Ordering::Relaxed);
        let state = match progress.waiting {
            _ if control.is_stopped() => "stopping after the running steps".into(),
            Some(wait) => format!("waiting, because {}", wait.reason),
            None => self.activity.lock().clone(),
        };
        let [done, all] = [progress.bytes_done, total].map(format_size);
        self.bar.set_length(total.max(1));
        // The estimate of the speed must not count the work of an earlier run.
        let is_first = self.bar.position() == 0 && progress.bytes_done > 0;
        if self.bar.position() != progress.bytes_done {
            self.bar.set_position(progress.bytes_done);
        }
        if is_first {
            self.bar.reset_eta();
        }
        let is_counting = progress.bytes_done < total;
        self.bar.set_message(if is_counting { format!("{done} of {all}, {state}") } else { state });
    }
}

impl Observer for Display<'_> {
    fn begins(&self, activity: &str, later_bytes: u64) {
        *self.activity.lock() = activity.into();
        self.later_bytes.store(later_bytes, Ordering::Relaxed);
    }

    fn warns(&self, warning: &Warning) {
        self.bar.suspend(|| self.terminal.note(&warning.message));
    }
}
