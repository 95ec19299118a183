//! The progress bar, which is drawn only on a terminal.

use std::time::Duration;

use hvd_read::monitor::Progress;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const READING: &str = "{spinner} {wide_bar} {bytes} of {total_bytes}, {eta} left";
const READING_WITHOUT_END: &str = "{spinner} {bytes} read, {elapsed}";
const ANALYSING: &str = "{spinner} {total_bytes} read, analysing, {elapsed}";

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let bar = Self(ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr_with_hz(10)));
        bar.begin(None);
        if !bar.0.is_hidden() {
            bar.0.enable_steady_tick(Duration::from_millis(200));
        }
        bar
    }

    pub fn clear(&self) {
        self.0.finish_and_clear();
    }

    fn show(&self, template: &str) {
        self.0.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
    }

    fn total(&self) -> Option<u64> {
        self.0.length().filter(|&length| length > 0)
    }
}

impl Progress for Bar {
    fn begin(&self, total: Option<u64>) {
        self.show(if total.is_some() { READING } else { READING_WITHOUT_END });
        self.0.update(|state| {
            state.set_pos(0);
            state.set_len(total.unwrap_or(0));
        });
    }

    fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
        if self.total().is_some_and(|total| self.0.position() >= total) {
            self.show(ANALYSING);
        }
    }

    fn restart(&self) {
        self.0.reset();
        self.begin(self.total());
    }
}
