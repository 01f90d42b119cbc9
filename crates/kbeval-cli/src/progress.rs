//! Showing a job's notes and progress, and stopping it.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use kbeval::{Event, Settings, Suite};
use kbeval_run::Progress;

use crate::Result;
use crate::console::say;

/// A suite that reports to standard error.
pub(crate) fn suite(settings: Settings) -> Suite {
    let calls = Meter::new("{pos}/{len}");
    let scoring = Meter::new("{pos}/{len}");
    let download = Meter::new("{bytes}/{total_bytes}");
    Suite::from(settings).on_event(move |event| match event {
        Event::Note(note) => say(format_args!("note: {note}")),
        Event::Warning(warning) => say(format_args!("warning: {warning}")),
        Event::Calls(progress) => show_calls(&calls, progress),
        Event::Scoring { done, total, .. } => scoring.update(done, total, "scored".into(), false),
        Event::Download { file, done, total, .. } => {
            let message = format!("of {file}");
            if download.bar.message() != message {
                say(format_args!("downloading {file}"));
            }
            download.update(done, total, message, false);
        }
        _ => {}
    })
}

fn show_calls(meter: &Meter, Progress { total, done, resumed, errors, .. }: Progress) {
    match resumed {
        _ if resumed == 0 || done > resumed => {}
        _ if resumed >= total => {
            say(format_args!(
                "note: the assistant was not called, as the folder has all {total} outputs. For a new run, add --fresh"
            ));
        }
        _ => say(format_args!("resuming: {resumed} of {total} outputs are saved already")),
    }
    meter.update(
        done,
        total,
        if errors > 0 { format!("outputs, {errors} failed") } else { "outputs".into() },
        done == resumed,
    );
}

/// A bar with the time left. Where standard error is a log, it is a line every half minute.
struct Meter {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Meter {
    /// `counter` is the template of the count, such as `{pos}/{len}`.
    fn new(counter: &str) -> Self {
        let style = ProgressStyle::with_template(&format!("{{bar:30}} {counter} {{msg}}, {{eta}} left"))
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: ProgressBar::no_length().with_style(style), last_line: Mutex::new(Instant::now()) }
    }

    /// `is_start` says that what is done so far took no time now, so it must not shape the estimate.
    fn update(&self, done: u64, total: u64, message: String, is_start: bool) {
        if self.bar.is_finished() {
            self.bar.reset();
        }
        self.bar.set_length(total);
        self.bar.set_position(done);
        self.bar.set_message(message);
        if is_start {
            self.bar.reset_eta();
        }
        if done == total {
            self.bar.finish_and_clear();
        }
        if let Some(mut last) = self
            .last_line
            .lock()
            .ok()
            .filter(|last| !io::stderr().is_terminal() && last.elapsed() > Duration::from_secs(30))
        {
            *last = Instant::now();
            say(format_args!("{done}/{total} {}, {} left", self.bar.message(), HumanDuration(self.bar.eta())));
        }
    }
}

/// A flag that Ctrl-C raises. A second Ctrl-C ends the process at once.
pub(crate) fn stop_flag() -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    let (flag, first) = (Arc::clone(&stop), OnceLock::new());
    ctrlc::set_handler(move || {
        // Wrappers such as `timeout` deliver one signal twice.
        if first.get_or_init(Instant::now).elapsed() > Duration::from_millis(500) {
            say("stopped; run the same command again to resume");
            std::process::exit(2);
        }
        flag.store(true, Ordering::Relaxed);
        say("stopping; press Ctrl-C again to end at once");
    })?;
    Ok(stop)
}
