//! How a run scales with its shards, and what merging a million outputs takes. Memory is read on Linux only.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use kbeval::run::Shard;
use kbeval::{Behavior, Case, Reply, Suite};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const DELAY: Duration = Duration::from_millis(200);
const CALLS_IN_FLIGHT: u32 = 4;
const CASES_PER_SHARD: u32 = 200;
const REPLY: &str = "Deleted projects stay in the trash for 30 days, and an administrator can restore them until then.";

fn cases(count: u32) -> Vec<Case> {
    let case = |at| {
        Case::new(format!("c{at}"), Behavior::Answer, format!("How long is bin {at} kept?")).with_answers(["30 days"])
    };
    (0..count).map(case).collect()
}

fn answer_slowly(stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut stream, body) = (BufReader::new(stream), format!(r#"{{"text": "{REPLY}"}}"#));
    let response = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    loop {
        let mut head = String::new();
        while stream.read_line(&mut head)? > 2 {}
        let Some(length) = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()) else {
            return Ok(());
        };
        stream.read_exact(&mut vec![0; length])?;
        std::thread::sleep(DELAY);
        stream.get_mut().write_all(response.as_bytes())?;
    }
}

fn kbeval(folder: &Path, line: &str) -> io::Result<Child> {
    Command::new(env!("CARGO_BIN_EXE_kbeval"))
        .args(line.split(' '))
        .current_dir(folder)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

fn merge(folder: &Path, shards: u32) -> io::Result<Child> {
    let folders: Vec<String> = (0..shards).map(|index| format!("s{index}")).collect();
    kbeval(folder, &format!("merge {} --out merged", folders.join(" ")))
}

fn scaling(url: &str, shards: u32) -> Result {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("cases.json"), serde_json::to_string(&cases(CASES_PER_SHARD * shards))?)?;
    let started = Instant::now();
    let run = |index| {
        format!(
            "run --cases cases.json --http {url} --concurrency {CALLS_IN_FLIGHT} --shard {index}/{shards} --out s{index}"
        )
    };
    for mut process in (0..shards).map(|index| kbeval(folder.path(), &run(index))).collect::<io::Result<Vec<_>>>()? {
        assert!(process.wait()?.success());
    }
    assert!(merge(folder.path(), shards)?.wait()?.success());
    let rate = f64::from(CASES_PER_SHARD * shards) / started.elapsed().as_secs_f64();
    let ideal = f64::from(CALLS_IN_FLIGHT * shards) / DELAY.as_secs_f64();
    println!("{shards} shards: {rate:.1} outputs a second, {:.1}% of the ideal", 100.0 * rate / ideal);
    Ok(())
}

fn peak_mib(process: &Child) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).ok()?;
    let kib: u64 =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim_end_matches("kB").trim().parse().ok()?;
    Some(kib / 1024)
}

fn merging(case_count: u32, repeats: u32, shards: u32) -> Result {
    let folder = tempfile::tempdir()?;
    let assistant = kbeval::target::from_fn("instant", |_| Ok(Reply::new(REPLY)));
    let suite = Suite::new(cases(case_count)).target(assistant).repeats(repeats).gates(["pass rate is at least 90%"]);
    for index in 0..shards {
        suite.clone().out(folder.path().join(format!("s{index}"))).run_shard(Shard::new(index, shards)?)?;
    }
    let (started, mut process, mut peak) = (Instant::now(), merge(folder.path(), shards)?, 0);
    while process.try_wait()?.is_none() {
        peak = peak_mib(&process).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(20));
    }
    assert!(process.wait()?.success());
    let seconds = started.elapsed().as_secs_f64();
    let megabytes = std::fs::read_dir(folder.path().join("merged"))?
        .flatten()
        .filter_map(|file| Some(file.metadata().ok()?.len()))
        .sum::<u64>()
        / 1_000_000;
    println!(
        "{case_count} cases × {repeats} from {shards} shards: merged and gated in {seconds:.1} s and {peak} MiB; {megabytes} MB on disk"
    );
    Ok(())
}

fn main() -> Result {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(|| answer_slowly(stream));
        }
    });
    for shards in [1, 4, 16] {
        scaling(&url, shards)?;
    }
    merging(100_000, 10, 100)?;
    merging(1_000_000, 1, 10)
}
