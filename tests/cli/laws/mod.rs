//! What must hold for every input, tried on the real recordings. `docs/evidence.md` lists the laws.
//!
//! Each law draws a few seeded cases for each sample. `LAW_CASES=50 cargo test --test cli laws` draws more.
//! To hold another producer to them, add its recording to `SAMPLES`.

mod agreement;
mod less_evidence;
mod planted;
mod recording;
mod regions;
mod samples;
mod strangers;
