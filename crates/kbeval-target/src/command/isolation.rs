//! A read-only view of the machine, through bubblewrap.

use std::process::{Command, Stdio};

use crate::TargetError;
use crate::call::excerpt;

/// `/dev` is made anew for each process, so a folder there hides none of the user's files, as one over `/tmp` could.
const SCRATCH: &str = "/dev/scratch";

/// A command that runs the program in its further arguments.
///
/// `--die-with-parent` is left out: it follows the thread that starts a process, and processes outlive their threads.
pub(super) fn bubblewrap() -> Command {
    let mut command = Command::new("bwrap");
    command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", SCRATCH]);
    command.args(["--setenv", "TMPDIR", SCRATCH, "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--"]);
    command
}

/// Fails unless a program can be isolated here.
pub(super) fn probe() -> Result<(), TargetError> {
    let cause = match bubblewrap().args(["sh", "-c", ":"]).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => {
            format!("it failed ({}): {}", output.status, excerpt(String::from_utf8_lossy(&output.stderr).trim()))
        }
        Err(error) => format!("`bwrap` cannot be started: {error}"),
    };
    Err(TargetError::fatal(format!(
        "`isolate` needs bubblewrap, on Linux with user namespaces, and {cause}. Install the package `bubblewrap`, or turn `isolate` off"
    )))
}
