//! The spans that mark steps: the profiler's own, and those of inference servers.

use hvd_model::ranks::StepSpan;
use hvd_model::selection::StepLabel;

use crate::chrome::number;
use crate::chrome::plain::Event;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mark {
    pub number: Option<u64>,
    pub label: Option<StepLabel>,
}

impl Mark {
    pub fn of(event: &Event) -> Option<Self> {
        let mark = Self::named(event.name)?;
        // That repeats a span of the host over its kernels.
        (!event.is("gpu_user_annotation")).then_some(mark)
    }

    fn named(name: &[u8]) -> Option<Self> {
        let label = match name.first()? {
            b'P' => {
                let number = u64::try_from(number::integer(name.strip_prefix(b"ProfilerStep#")?)?).ok()?;
                return Some(Self { number: Some(number), label: None });
            }
            b's' => of_sglang(name)?,
            b'e' => of_vllm(name)?,
            _ => return None,
        };
        Some(Self { number: None, label: Some(label) })
    }
}

/// Such as `step[EXTEND bs=2 toks=4096]`.
fn of_sglang(name: &[u8]) -> Option<StepLabel> {
    let mut words = name.strip_prefix(b"step[")?.split(|&byte| byte == b' ');
    let mode = words.next()?;
    words.next()?.starts_with(b"bs=").then(|| StepLabel::named(mode).unwrap_or(StepLabel::Other))
}

/// Such as `execute_context_1(512)_generation_7(7)`, with the requests that are read and those that are answered.
fn of_vllm(name: &[u8]) -> Option<StepLabel> {
    let counts = std::str::from_utf8(name.strip_prefix(b"execute_")?).ok()?;
    let has_requests = |word: &str| {
        let (_, after) = counts.split_once(word)?;
        let (requests, _) = after.split_once('(')?;
        Some(requests.parse::<u64>().ok()? > 0)
    };
    Some(match (has_requests("context_")?, has_requests("_generation_")?) {
        (true, false) => StepLabel::Prefill,
        (false, true) => StepLabel::Decode,
        (true, true) => StepLabel::Mixed,
        (false, false) => StepLabel::Idle,
    })
}

/// Leaves one mark for each step, in order of time.
pub fn tidy(steps: &mut Vec<StepSpan>) {
    // A server may also step the profiler, and its own marks say more.
    if steps.iter().any(|step| step.label.is_some()) {
        steps.retain(|step| step.label.is_some());
    }
    steps.sort_by_key(|step| (step.start, step.number, std::cmp::Reverse(step.end)));
    steps.dedup_by(|inner, outer| inner.number == outer.number && inner.end <= outer.end);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn label(name: &str) -> Option<StepLabel> {
        Mark::named(name.as_bytes())?.label
    }

    #[test]
    fn a_servers_marks_tell_the_kind_of_step() {
        assert_eq!(label("step[EXTEND bs=2 toks=4096]"), Some(StepLabel::Extend));
        assert_eq!(label("step[DECODE bs=16]"), Some(StepLabel::Decode));
        assert_eq!(label("step[NOVEL bs=1]"), Some(StepLabel::Other));
        assert_eq!(label("execute_context_2(900)_generation_0(0)"), Some(StepLabel::Prefill));
        assert_eq!(label("execute_context_0(0)_generation_31(31)"), Some(StepLabel::Decode));
        assert_eq!(label("execute_context_1(40)_generation_31(31)"), Some(StepLabel::Mixed));
    }

    #[test]
    fn names_that_only_begin_alike_mark_nothing() {
        for name in ["step[3]", "step", "execute_model", "execute_context_menu", "ProfilerStep#", ""] {
            assert_eq!(Mark::named(name.as_bytes()), None, "{name}");
        }
    }
}
