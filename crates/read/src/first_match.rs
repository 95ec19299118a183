//! Tells which row of a table of patterns is the first to match.

use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;
use regex_automata::{Input, MatchKind, PatternSet, meta};

pub struct FirstMatch(meta::Regex);

impl FirstMatch {
    /// The patterns are constant, and are of bytes.
    pub fn among<'a>(patterns: impl IntoIterator<Item = &'a str>, ignores_case: bool) -> Self {
        // The texts are short, so a prefilter would take longer to build than it can ever save.
        let config = meta::Config::new().match_kind(MatchKind::All).auto_prefilter(false);
        let regex = meta::Builder::new()
            .configure(config.utf8_empty(false).which_captures(WhichCaptures::None))
            .syntax(syntax::Config::new().unicode(false).utf8(false).case_insensitive(ignores_case))
            .build_many(&Vec::from_iter(patterns));
        Self(regex.expect("the patterns are constant and valid"))
    }

    /// The pattern's index.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let mut matching = PatternSet::new(self.0.pattern_len());
        self.0.which_overlapping_matches(&Input::new(text), &mut matching);
        matching.iter().next().map(|pattern| pattern.as_usize())
    }
}
