//! Results go to standard output; progress and warnings go to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::Result;

/// Writes a line to standard error. Messages quote users' text, so control characters are shown as escapes.
pub(crate) fn say(message: impl Display) {
    let escape = |c: char| if c.is_control() && c != '\n' { c.escape_default().collect() } else { c.to_string() };
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{}", message.to_string().chars().map(escape).collect::<String>());
}

pub(crate) fn note_all(notes: &[String]) {
    notes.iter().for_each(|note| say(format_args!("note: {note}")));
}

/// A reader that has seen enough, such as `head`, changes neither the messages nor the exit status.
struct Tolerant(io::StdoutLock<'static>);

impl Write for Tolerant {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .write(bytes)
            .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(bytes.len()) } else { Err(error) })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }
}

pub(crate) fn print<E: Into<Box<dyn std::error::Error>>>(
    write: impl FnOnce(&mut dyn Write) -> std::result::Result<(), E>,
) -> Result {
    let mut out = BufWriter::new(Tolerant(io::stdout().lock()));
    write(&mut out).map_err(Into::into)?;
    Ok(out.flush()?)
}

/// Prints `result` as one JSON document, or else `text`.
pub(crate) fn show(json: bool, result: &impl Serialize, text: impl Display) -> Result {
    match json {
        true => print(|out| {
            serde_json::to_writer_pretty(&mut *out, result).map_err(io::Error::from).and_then(|()| writeln!(out))
        }),
        false => print(|out| writeln!(out, "{}", text.to_string().trim_end())),
    }
}

/// A bar with the time left. Where standard error is a log, it is a line every half minute.
pub(crate) struct Meter {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Meter {
    /// `counter` is the template of the count, such as `{pos}/{len}`.
    pub(crate) fn new(counter: &str) -> Self {
        let style = ProgressStyle::with_template(&format!("{{bar:30}} {counter} {{msg}}, {{eta}} left"))
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: ProgressBar::no_length().with_style(style), last_line: Mutex::new(Instant::now()) }
    }

    /// `is_start` says that what is done so far took no time now, so it must not shape the estimate.
    pub(crate) fn update(&self, done: u64, total: u64, message: String, is_start: bool) {
        self.bar.set_length(total);
        self.bar.set_position(done);
        self.bar.set_message(message);
        if is_start {
            self.bar.reset_eta();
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
pub(crate) fn stop_flag() -> Result<&'static AtomicBool> {
    static STOP: AtomicBool = AtomicBool::new(false);
    static FIRST: std::sync::OnceLock<Instant> = std::sync::OnceLock::new();
    ctrlc::set_handler(|| {
        // Wrappers such as `timeout` deliver one signal twice.
        if FIRST.get_or_init(Instant::now).elapsed() > Duration::from_millis(500) {
            say("stopped; run the same command again to resume");
            std::process::exit(2);
        }
        STOP.store(true, Ordering::Relaxed);
    })?;
    Ok(&STOP)
}
