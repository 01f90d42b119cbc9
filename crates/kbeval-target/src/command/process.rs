//! A child process whose pipes never block the caller, and which leaves nothing behind.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use crate::call::{HIDDEN, SHORTEST_KEY, excerpt};

/// How long a process gets to end by itself.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(super) struct Process {
    child: Child,
    requests: Option<Sender<String>>,
    /// The lines of standard output that are not blank. One past the limit is cut just beyond it.
    pub(super) lines: Receiver<Vec<u8>>,
    /// The end of standard error, once that closes.
    last_words: Receiver<Vec<u8>>,
    /// Whether it owes a reply, and so cannot be expected to end when its input does.
    busy: bool,
}

impl Process {
    pub(super) fn start(script: &str, folder: Option<&Path>, max_bytes: usize) -> io::Result<Self> {
        let mut command = shell(script);
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), mut stderr) = pipes.expect("all three were piped");
        let ((requests, queue), (printed, lines), (said, last_words)) =
            (channel::<String>(), sync_channel(1), channel());
        thread::spawn(move || queue.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            loop {
                let mut line = Vec::new();
                stdout
                    .by_ref()
                    .take((max_bytes as u64).saturating_add(1))
                    .read_until(b'\n', &mut line)
                    .ok()
                    .filter(|read| *read > 0)?;
                line.pop_if(|last| *last == b'\n');
                if !line.trim_ascii().is_empty() && printed.send(line).is_err() {
                    return Some(());
                }
            }
        });
        thread::spawn(move || {
            let (mut tail, mut chunk) = (Vec::new(), [0; 4096]);
            while let Ok(read @ 1..) = stderr.read(&mut chunk) {
                tail.extend(&chunk[..read]);
                tail.drain(..tail.len().saturating_sub(1 << 14));
            }
            said.send(tail)
        });
        Ok(Self { child, requests: Some(requests), lines, last_words, busy: false })
    }

    pub(super) fn send(&mut self, line: &str) {
        self.busy = true;
        // A process that no longer reads is noticed when its output ends, or at the timeout.
        let _ = self.requests.as_ref().map(|requests| requests.send(format!("{line}\n")));
    }

    /// The same process, now that it has replied.
    pub(super) fn settled(mut self) -> Self {
        self.busy = false;
        self
    }

    /// A line that nobody asked for would be taken for the next case's reply.
    pub(super) fn is_quiet(&self) -> bool {
        self.lines.try_recv() == Err(TryRecvError::Empty)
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
    pub(super) fn explain(mut self, cause: &str) -> String {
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

/// What a command printed, without the values of the variables that it inherits and that are named like keys.
pub(super) fn without_keys(printed: &[u8]) -> String {
    let is_key =
        |name: &str| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|ending| name.to_uppercase().ends_with(ending));
    let keys = std::env::vars_os()
        .filter(|(name, _)| is_key(&name.to_string_lossy()))
        .filter_map(|(_, value)| value.into_string().ok());
    keys.filter(|key| key.len() >= SHORTEST_KEY)
        .fold(String::from_utf8_lossy(printed).into_owned(), |text, key| text.replace(&key, HIDDEN))
}

impl Drop for Process {
    fn drop(&mut self) {
        self.requests = None;
        if !self.busy {
            self.wait();
        }
        self.kill();
        let _ = self.child.wait();
    }
}

#[cfg(unix)]
fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    std::os::unix::process::CommandExt::process_group(command.arg("-c").arg(script), 0);
    command
}

#[cfg(windows)]
fn shell(script: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(command.arg("/C"), script);
    command
}
