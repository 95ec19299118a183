//! Removes the temporary files when a signal ends the program.

use std::ffi::c_int;
use std::sync::{Once, mpsc};
use std::{fs, thread};

use hvd_read::temporary;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

pub fn clean_up_on_any() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        let (ready, until_ready) = mpsc::channel::<()>();
        // Without a thread or a handler, a signal just leaves the files.
        let _ = thread::Builder::new().spawn(move || {
            let signals = Signals::new([SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal)));
            drop(ready);
            if let Ok(mut signals) = signals {
                signals.forever().for_each(clean_up_and_end);
            }
        });
        let _ = until_ready.recv();
    });
}

fn clean_up_and_end(signal: c_int) {
    temporary::remove_all_and(|| drop(emulate_default_handler(signal)));
}

/// `nohup` ignores SIGHUP, and a script's `&` SIGINT; a handler would undo that. Where the system
/// does not tell, SIGHUP is left alone.
fn is_ignored(signal: c_int) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.map_or(signal == SIGHUP, |mask| mask >> (signal - 1) & 1 == 1)
}
