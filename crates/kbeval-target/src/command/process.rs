//! A child process whose pipes never block the caller, and which leaves nothing behind.

use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use super::pipes::{Counted, Line, unread};
use crate::TargetError;
use crate::call::{Received, Watch, excerpt};

/// How long a process gets to end by itself.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(super) struct Process {
    child: Child,
    /// Bytes for its standard input, and where to say that they were written. `None` closes it.
    requests: Option<Sender<(Vec<u8>, Sender<()>)>>,
    /// The child's end of its standard input, to see whether it has read what was sent.
    input: PipeReader,
    output: Counted,
    lines: Receiver<Line>,
    /// How much of its output has been dealt with.
    seen: u64,
    /// How much of the next request it has been sent.
    sent_ahead: usize,
    /// The end of standard error, once that closes.
    last_words: Receiver<Vec<u8>>,
    /// Whether it owes a reply, and so cannot be expected to end when its input does.
    busy: bool,
}

impl Process {
    pub(super) fn start(mut command: Command, max_bytes: usize) -> io::Result<Self> {
        let (input, mut stdin) = io::pipe()?;
        let (output, stdout) = io::pipe()?;
        let mut child = command.stdin(input.try_clone()?).stdout(stdout).stderr(Stdio::piped()).spawn()?;
        let (requests, queue) = channel::<(Vec<u8>, Sender<()>)>();
        thread::spawn(move || {
            queue.iter().try_for_each(|(bytes, done)| stdin.write_all(&bytes).map(|()| done.send(()).unwrap_or(())))
        });
        let output = Counted::new(output);
        let last_words = tail_of(child.stderr.take().expect("it was piped"));
        let lines = output.lines(max_bytes);
        Ok(Self {
            child,
            requests: Some(requests),
            input,
            output,
            lines,
            seen: 0,
            sent_ahead: 0,
            last_words,
            busy: false,
        })
    }

    /// A process that no longer reads is noticed when its output ends, or at the timeout.
    fn write(&mut self, bytes: &[u8]) -> Receiver<()> {
        let (done, written) = channel();
        self.busy = true;
        let _ = self.requests.as_ref().map(|requests| requests.send((bytes.to_vec(), done)));
        written
    }

    /// Sends the brace that opens every request, and says whether the process took it in time.
    ///
    /// Once it has, it is done with the last request and cannot yet answer the next. So whatever it has printed
    /// since its last reply is known to be no reply to the next.
    pub(super) fn begin_request(&mut self, limit: Duration, watch: &Watch<'_>) -> Result<bool, TargetError> {
        let started = Instant::now();
        let written = self.write(b"{");
        self.sent_ahead = 1;
        if !matches!(watch.receive(&written, limit)?, Received::Message(())) {
            return Ok(false);
        }
        while unread(&self.input) > 0 {
            watch.check()?;
            if started.elapsed() > limit || !matches!(self.child.try_wait(), Ok(None)) {
                return Ok(false);
            }
            thread::sleep((started.elapsed() / 4).min(Duration::from_millis(20)));
        }
        Ok(true)
    }

    pub(super) fn send(&mut self, request: &str) {
        let rest = &request[std::mem::take(&mut self.sent_ahead)..];
        self.write(format!("{rest}\n").as_bytes());
    }

    /// The next line that is not blank.
    pub(super) fn next_line(&mut self, limit: Duration, watch: &Watch<'_>) -> Result<Received<Vec<u8>>, TargetError> {
        let started = Instant::now();
        while started.elapsed() < limit {
            match watch.receive(&self.lines, limit.saturating_sub(started.elapsed()))? {
                Received::Message(line) => {
                    self.seen = line.end;
                    if !line.bytes.trim_ascii().is_empty() {
                        self.busy = false;
                        return Ok(Received::Message(line.bytes));
                    }
                }
                Received::Nothing => break,
                Received::Closed => return Ok(Received::Closed),
            }
        }
        Ok(Received::Nothing)
    }

    /// What it has printed since its last reply.
    pub(super) fn unasked_lines(&mut self) -> Vec<Vec<u8>> {
        let printed = self.output.written();
        let mut lines = Vec::new();
        while self.seen < printed {
            let Ok(line) = self.lines.recv_timeout(GRACE) else { break };
            self.seen = line.end;
            lines.push(line.bytes);
        }
        lines
    }

    /// Closes its input, and gives it a moment to end.
    pub(super) fn close(&mut self) {
        if self.requests.take().is_some() && !self.busy {
            self.wait();
        }
    }

    /// How it ended, if it does so soon.
    pub(super) fn wait(&mut self) -> Option<ExitStatus> {
        let started = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if started.elapsed() < GRACE => thread::sleep(Duration::from_millis(2)),
                ended => return ended.ok().flatten(),
            }
        }
    }

    /// Ends it, and adds the end of its standard error to `cause`.
    pub(super) fn explain(mut self, cause: &str, without_keys: impl Fn(&[u8]) -> String) -> String {
        self.kill();
        let said = without_keys(&self.last_words.recv_timeout(GRACE).unwrap_or_default());
        match excerpt(&said[said.ceil_char_boundary(said.len().saturating_sub(280))..]) {
            said if said.is_empty() => cause.into(),
            said => format!("{cause}; its standard error ends: {said}"),
        }
    }

    /// Failures are ignored, since they mean that there is nothing left to end.
    fn kill(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.child),
            rustix::process::Signal::KILL,
        );
        #[cfg(windows)]
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &self.child.id().to_string()]).output();
        let _ = self.child.kill();
    }
}

/// The last 16 KiB of a stream, once it closes.
fn tail_of(mut stream: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, receiver) = channel();
    thread::spawn(move || {
        let (mut tail, mut chunk) = (Vec::new(), [0; 4096]);
        while let Ok(read @ 1..) = stream.read(&mut chunk) {
            tail.extend(&chunk[..read]);
            tail.drain(..tail.len().saturating_sub(1 << 14));
        }
        sender.send(tail)
    });
    receiver
}

impl Drop for Process {
    fn drop(&mut self) {
        self.close();
        self.kill();
        let _ = self.child.wait();
    }
}

#[cfg(unix)]
pub(super) fn shell(script: &str, is_isolated: bool) -> Command {
    let mut command = if is_isolated { super::isolation::bubblewrap() } else { Command::new("sh") };
    if is_isolated {
        command.arg("sh");
    }
    std::os::unix::process::CommandExt::process_group(command.arg("-c").arg(script), 0);
    command
}

#[cfg(windows)]
pub(super) fn shell(script: &str, _is_isolated: bool) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(command.arg("/C"), script);
    command
}
