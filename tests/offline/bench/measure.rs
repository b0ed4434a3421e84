//! Watches a process from outside: its time, its writes, its memory and its folder.

use std::collections::HashSet;
use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use dredge_core::units::format_size;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use walkdir::WalkDir;

use crate::Result;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    /// Far below the time on all its threads, it shows a machine that was busy with other work.
    pub processor_seconds: f64,
    pub written: u64,
    pub memory: u64,
    /// The furthest that the folder rose above its smallest size so far.
    pub extra_disk: u64,
}

pub fn measure(command: &mut Command, folder: &Path) -> Result<Cost> {
    until_written(command, folder, u64::MAX)
}

/// Kills the process once it has written `limit` bytes.
pub fn until_written(command: &mut Command, folder: &Path, limit: u64) -> Result<Cost> {
    let (mut cost, mut smallest) = (Cost::default(), disk_bytes(folder));
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).spawn()?;
    let (id, pid) = (child.id(), Pid::from_child(&child));
    let count = |file: &str, label: &str| {
        let text = std::fs::read_to_string(format!("/proc/{id}/{file}")).ok()?;
        text.split_once(label)?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    // It is not yet reaped, so that its last counts can be read.
    let ended = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    loop {
        let has_ended = waitid(WaitId::Pid(pid), ended)?.is_some();
        cost.seconds = start.elapsed().as_secs_f64();
        cost.written = count("io", "wchar:").ok_or("Cannot read the process's writes.")?;
        cost.memory = cost.memory.max(count("status", "VmHWM:").unwrap_or(0) << 10);
        let now = disk_bytes(folder);
        smallest = smallest.min(now);
        cost.extra_disk = cost.extra_disk.max(now - smallest);
        if has_ended {
            cost.processor_seconds = processor_seconds(id).unwrap_or(0.0);
            break;
        } else if cost.written >= limit {
            child.kill()?;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    match child.wait()? {
        status if status.success() || cost.written >= limit => Ok(cost),
        status => Err(format!("{command:?} ended with {status}.").into()),
    }
}

fn processor_seconds(process: u32) -> Option<f64> {
    const TICKS_A_SECOND: f64 = 100.0;
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let user_and_system = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    user_and_system.map(|ticks| Some(ticks.parse::<f64>().ok()? / TICKS_A_SECOND)).sum()
}

/// With the space that is allocated ahead, and each file once however many links it has.
pub fn disk_bytes(folder: &Path) -> u64 {
    let files = WalkDir::new(folder).into_iter().flatten().filter(|e| e.file_type().is_file());
    let mut seen = HashSet::new();
    let files = files.filter_map(|entry| entry.metadata().ok()).filter(|m| seen.insert(m.ino()));
    files.map(|metadata| metadata.blocks() * 512).sum()
}

/// The median time and writes, and the highest peaks.
pub fn typical(costs: &[Cost]) -> Cost {
    let mut sorted = costs.to_vec();
    sorted.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let peak = |figure: fn(&Cost) -> u64| costs.iter().map(figure).max().unwrap_or(0);
    let middle = sorted.get(sorted.len() / 2).copied().unwrap_or_default();
    Cost { memory: peak(|cost| cost.memory), extra_disk: peak(|cost| cost.extra_disk), ..middle }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [written, disk, memory] = [self.written, self.extra_disk, self.memory].map(format_size);
        write!(f, "{:.2} s, {:.1} s of processor, ", self.seconds, self.processor_seconds)?;
        write!(f, "wrote {written}, extra disk {disk}, memory {memory}")
    }
}
