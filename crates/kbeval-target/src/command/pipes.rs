//! A child's standard output as lines, each with its place, so that a line can be told to be older than a request.

use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

#[derive(Debug)]
pub(super) struct Line {
    /// How many bytes were printed up to its end.
    pub(super) end: u64,
    /// Without its line break. One past the limit is cut just beyond it.
    pub(super) bytes: Vec<u8>,
}

/// The reading end of a pipe, with a count of what was read from it.
#[derive(Debug, Clone)]
pub(super) struct Counted {
    pipe: Arc<PipeReader>,
    taken: Arc<Mutex<u64>>,
}

impl Counted {
    pub(super) fn new(pipe: PipeReader) -> Self {
        Self { pipe: Arc::new(pipe), taken: Arc::default() }
    }

    /// How many bytes have been written to the pipe so far.
    pub(super) fn written(&self) -> u64 {
        let taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
        *taken + unread(&self.pipe)
    }

    /// Reads lines on a thread of its own, until the pipe or the receiver closes.
    pub(super) fn lines(&self, max_bytes: usize) -> Receiver<Line> {
        let (sender, lines) = sync_channel(1);
        let mut reader = BufReader::new(self.clone());
        thread::spawn(move || {
            let mut end = 0;
            loop {
                let mut bytes = Vec::new();
                let limit = (max_bytes as u64).saturating_add(1);
                let Ok(read @ 1..) = reader.by_ref().take(limit).read_until(b'\n', &mut bytes) else { return };
                end += read as u64;
                bytes.pop_if(|last| *last == b'\n');
                if sender.send(Line { end, bytes }).is_err() {
                    return;
                }
            }
        });
        lines
    }
}

impl Read for Counted {
    /// The count is locked only once there is something to read, so that no byte is ever between the pipe and it.
    #[cfg(unix)]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use rustix::event::{PollFd, PollFlags, poll};
        poll(&mut [PollFd::new(&*self.pipe, PollFlags::IN)], None)?;
        let mut taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
        let read = (&*self.pipe).read(buffer)?;
        *taken += read as u64;
        Ok(read)
    }

    #[cfg(not(unix))]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = (&*self.pipe).read(buffer)?;
        *self.taken.lock().unwrap_or_else(PoisonError::into_inner) += read as u64;
        Ok(read)
    }
}

/// How many bytes wait in a pipe.
#[cfg(unix)]
pub(super) fn unread(pipe: &PipeReader) -> u64 {
    rustix::io::ioctl_fionread(pipe).unwrap_or(0)
}

#[cfg(not(unix))]
pub(super) fn unread(_: &PipeReader) -> u64 {
    0
}
