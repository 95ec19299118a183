//! What a stopped job leaves behind: a log of a gigabyte, and the dumps of thousands of ranks.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::measure::{Cost, GB, file, hvd_trace, line_count, side_by_side};

const WORLD: u64 = 64;

pub fn all(folder: &Path) -> io::Result<()> {
    type Line = fn(u64) -> String;
    let logs: [(&str, Line); 4] = [
        ("progress lines", progress),
        ("progress lines behind [rankN]:", tagged_progress),
        ("NCCL's line for each call", nccl_call),
        ("one warning, over and over", warning),
    ];
    for (name, line) in logs {
        let path = file(folder.join("job.log"), |out| log(line, out))?;
        let costs = side_by_side(vec![line_count(&path), hvd_trace(&["status"], &path)])?;
        let ratio = costs[1].seconds / costs[0].seconds;
        println!("  1 GB log of {name}: status {ratio:.1} times wc -l, {:.0} MiB", costs[1].mebibytes);
        fs::remove_file(path)?;
    }

    let dumps = |rank, world| dump(rank, world, 200);
    scale("dumps of 200 entries", dumps, folder)?;
    let logs = |rank: u32, _| String::from_iter((0..1000).map(progress).chain(timeout(rank.into()))).into_bytes();
    scale("logs of 1,000 steps", logs, folder)
}

/// A file for each of 16,384 ranks, against a tenth of them. `content` gets the rank and the job's size.
fn scale(name: &str, content: impl Fn(u32, u32) -> Vec<u8>, parent: &Path) -> io::Result<()> {
    let written = |world: u32| {
        let folder = tempfile::tempdir_in(parent)?;
        (0..world).try_for_each(|rank| fs::write(folder.path().join(format!("rank_{rank}")), content(rank, world)))?;
        io::Result::Ok(folder)
    };
    let jobs = [written(1_638)?, written(16_384)?];
    let costs = side_by_side(jobs.iter().map(|job| hvd_trace(&["status"], job.path())).collect())?;
    let Cost { seconds, mebibytes, .. } = costs[1];
    let growth = seconds / costs[0].seconds;
    println!("  16,384 {name}: status {growth:.1} x the time for 1,638 ({seconds:.1} s), {mebibytes:.0} MiB");
    Ok(())
}

/// Ends with the timeouts of all ranks but one.
fn log(line: fn(u64) -> String, out: &mut dyn Write) -> io::Result<()> {
    let mut written = 0;
    for text in (0..).map(line) {
        out.write_all(text.as_bytes())?;
        written += text.len() as u64;
        if written >= GB {
            break;
        }
    }

    (0..WORLD).filter_map(timeout).try_for_each(|line| out.write_all(line.as_bytes()))
}

/// Rank 7 has none.
fn timeout(rank: u64) -> Option<String> {
    (rank != 7).then(|| {
        format!(
            "[rank{rank}]:[E312 09:14:07.100000000 ProcessGroupNCCL.cpp:632] [Rank {rank}] Watchdog caught collective operation \
             timeout: WorkNCCL(SeqNum=912, OpType=ALLREDUCE, NumelIn=65536, NumelOut=65536, Timeout(ms)=600000) ran for 600031 \
             milliseconds before timing out.\n"
        )
    })
}

fn progress(number: u64) -> String {
    let (minute, second, loss) = (number / 60 % 60, number % 60, 1.0 + (number * 7919 % 10_000) as f64 / 1e4);
    format!(
        "2026-03-12 08:{minute:02}:{second:02},417 INFO iteration {number} | consumed samples: {} | learning rate: 3.0E-04 | \
         lm loss: {loss:.4} | grad norm: 0.{} | tokens per second: 41870\n",
        number * 512,
        number % 997,
    )
}

fn tagged_progress(number: u64) -> String {
    format!("[rank{}]:{}", number % WORLD, progress(number / WORLD))
}

fn warning(number: u64) -> String {
    let rank = number % WORLD;
    format!(
        "[rank{rank}]:2026-03-12 08:00:00,417 WARNING failed to push metric {number}: the connection pool is full\n"
    )
}

fn nccl_call(number: u64) -> String {
    let rank = number % WORLD;
    format!(
        "node-{}:41{rank:02}:43{rank:02} [{}] NCCL INFO AllReduce: opCount {:x} sendbuff 0x7f02b8402800 recvbuff 0x7f02b8402800 \
         count 525568 datatype 7 op 0 root 0 comm 0x1661ec{rank:02x} [nranks={WORLD}] stream 0x1d650fe0\n",
        rank / 8,
        rank % 8,
        number / WORLD,
    )
}

/// A pickle as PyTorch writes it: each string once, and from the memo after that.
#[derive(Default)]
struct Pickle {
    bytes: Vec<u8>,
    memo: Vec<String>,
}

impl Pickle {
    fn raw(&mut self, codes: &[u8]) -> &mut Self {
        self.bytes.extend(codes);
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        if let Some(index) = self.memo.iter().position(|known| known == text) {
            return self.raw(&[b'h', index as u8]);
        }
        let index = self.memo.len() as u8;
        self.memo.push(text.to_owned());
        self.raw(b"X").raw(&(text.len() as u32).to_le_bytes()).raw(text.as_bytes()).raw(&[b'q', index])
    }

    fn number(&mut self, number: u32) -> &mut Self {
        self.raw(b"J").raw(&number.to_le_bytes())
    }
}

/// Rank 7 never enqueues the last collective, in which all others wait.
fn dump(rank: u32, world: u32, entries: u32) -> Vec<u8> {
    let mut pickle = Pickle::default();
    pickle
        .raw(b"\x80\x02}(")
        .text("version")
        .text("2.10")
        .text("pg_config")
        .raw(b"}(")
        .text("0")
        .raw(b"}(")
        .text("ranks");
    pickle.text(&format!("{:?}", (0..world).collect::<Vec<_>>())).raw(b"uu").text("entries").raw(b"](");
    for record in 0..entries - u32::from(rank == 7) {
        pickle.raw(b"}(").text("record_id").number(record).text("pg_id").number(0);
        pickle.text("process_group").text("0").text("default_pg").raw(b"\x86").text("thread_name").text("python3");
        pickle
            .text("collective_seq_id")
            .number(record + 1)
            .text("p2p_seq_id")
            .number(0)
            .text("op_id")
            .number(record + 1);
        pickle.text("profiling_name").text("nccl:all_reduce").text("time_created_ns").number(record);
        for (sizes, dtypes) in [("input_sizes", "input_dtypes"), ("output_sizes", "output_dtypes")] {
            pickle
                .text(sizes)
                .raw(b"](](")
                .number(record)
                .number(5120)
                .raw(b"ee")
                .text(dtypes)
                .raw(b"](")
                .text("Float")
                .raw(b"e");
        }
        pickle.text("state").text(if record + 1 == entries { "scheduled" } else { "completed" });
        pickle.text("retired").raw(b"\x88").text("timeout_ms").number(600_000).text("is_p2p").raw(b"\x89u");
    }
    pickle.raw(b"eu.");
    pickle.bytes
}
