//! Ranks that entered one collective with different ops, sizes or dtypes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::meeting::{Group, Groups};
use crate::model::Rank;
use crate::model::progress::Signature;

pub struct Mismatch {
    pub group: String,
    pub number: i64,
    /// The commonest first.
    pub variants: Vec<(Signature, Vec<Rank>)>,
}

impl Mismatch {
    /// Nobody, unless more than half agree with each other.
    pub fn minority(&self) -> Vec<Rank> {
        let mut others: Vec<Rank> = self.variants[1..].iter().flat_map(|variant| variant.1.clone()).collect();
        others.sort_unstable();
        if self.variants[0].1.len() > others.len() { others } else { Vec::new() }
    }
}

pub fn find(groups: &Groups) -> Vec<Mismatch> {
    groups.all.iter().filter_map(in_group).collect()
}

/// Looks at the first collective that some member has not finished, or else at the last of all.
fn in_group(group: &Group) -> Option<Mismatch> {
    let counters = || group.views.values().filter_map(|(_, view)| view.collectives);
    let unfinished = counters().filter_map(|own| own.finished.filter(|&finished| finished < own.enqueued)).min();
    let first_recorded = || group.views.values().filter_map(|(_, view)| Some(view.signatures.first()?.0)).max();
    let number = match unfinished {
        None if counters().any(|own| own.finished.is_none()) => first_recorded()?,
        _ => unfinished.map(|finished| finished + 1).or(counters().map(|own| own.enqueued).min())?,
    };
    let entered =
        group.views.iter().filter(|(_, (_, view))| view.collectives.is_some()).filter_map(|(rank, (_, view))| {
            Some((*rank, &view.signatures.iter().find(|(other, _)| *other == number)?.1))
        });
    let entered: Vec<(Rank, &Signature)> = entered.collect();

    // What one rank did not record is no difference.
    let with_size = entered.iter().all(|(_, signature)| signature.elements.is_some());
    let with_dtype = entered.iter().all(|(_, signature)| signature.dtype.is_some());
    let mut variants: BTreeMap<_, (Signature, Vec<Rank>)> = BTreeMap::new();
    for (rank, signature) in entered {
        let compared = (
            signature.collective,
            signature.elements.filter(|_| with_size),
            signature.dtype.as_ref().filter(|_| with_dtype),
        );
        variants.entry(compared).or_insert_with(|| (signature.clone(), Vec::new())).1.push(rank);
    }
    let mut variants: Vec<_> = variants.into_values().collect();
    variants.sort_by_key(|(_, ranks)| (Reverse(ranks.len()), ranks[0]));
    (variants.len() > 1).then(|| Mismatch { group: group.name.to_owned(), number, variants })
}
