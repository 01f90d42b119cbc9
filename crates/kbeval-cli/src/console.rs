//! Results go to standard output; progress and warnings go to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use kbeval_report::{Format, Report};
use serde::Serialize;

use crate::Result;

pub(crate) fn escaped(text: &str) -> String {
    let escape = |c: char| if c.is_control() && c != '\n' { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(escape).collect()
}

/// Writes a line to standard error. Messages quote users' text, so control characters are shown as escapes.
pub(crate) fn say(message: impl Display) {
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{}", escaped(&message.to_string()));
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

/// Prints a report. A terminal gets no control character from it.
pub(crate) fn report(report: &Report<'_>, format: Format) -> Result {
    if !io::stdout().is_terminal() || !matches!(format, Format::Csv | Format::Xlsx | Format::Html) {
        return print(|out| report.write(format, out));
    }
    if format == Format::Xlsx {
        return Err("a workbook cannot be shown on a terminal; give --out FILE".into());
    }
    let mut bytes = Vec::new();
    report.write(format, &mut bytes)?;
    print(|out| out.write_all(escaped(&String::from_utf8_lossy(&bytes).replace("\r\n", "\n")).as_bytes()))
}
