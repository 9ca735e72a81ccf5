//! From the two directions' posteriors to one set of links.

use clap::ValueEnum;

use super::positions::Posteriors;
use super::{Link, MAX_WORDS};

/// The least product of its two posteriors at which a link is kept: an even chance in each.
const AGREEMENT: f32 = 0.25;

/// How to join the two directions.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Method {
    /// Links that the two directions together find probable
    #[default]
    Posterior,
    /// The best source of each target word
    Forward,
    /// The best target of each source word
    Backward,
    /// Links in both of those
    Intersection,
    /// Links in either
    Union,
    /// The intersection, grown into the union wherever a word is still unlinked
    GrowDiagFinalAnd,
}

impl Method {
    pub(super) fn links(self, both: &[Posteriors; 2]) -> Vec<Link> {
        let [forward, backward] = [0, 1].map(|direction| move || best_links(&both[direction], direction));
        let intersection = || {
            let backward = backward();
            forward().into_iter().filter(|link| backward.contains(link)).collect()
        };
        let union = || [forward(), backward()].concat();
        let mut links = match self {
            Self::Posterior => {
                let all = (0..both[0].givens)
                    .flat_map(|source| (0..both[1].givens).map(move |target| (source, target)));
                let agreed = all.filter(|&(source, target)| {
                    both[0].get(target, source) * both[1].get(source, target) >= AGREEMENT
                });
                agreed.map(|(source, target)| [source as u8, target as u8]).collect()
            }
            Self::Forward => forward(),
            Self::Backward => backward(),
            Self::Intersection => intersection(),
            Self::Union => union(),
            Self::GrowDiagFinalAnd => grow(intersection(), &union()),
        };
        links.sort_unstable();
        links.dedup();
        links
    }
}

/// The most probable link of each generated word, unless it more probably has none.
fn best_links(posteriors: &Posteriors, direction: usize) -> Vec<Link> {
    let best = |(generated, &unlinked): (usize, &f32)| {
        let given = (0..posteriors.givens)
            .rev()
            .max_by(|&a, &b| posteriors.get(generated, a).total_cmp(&posteriors.get(generated, b)))?;
        let link =
            if direction == 0 { [given as u8, generated as u8] } else { [generated as u8, given as u8] };
        (posteriors.get(generated, given) >= unlinked).then_some(link)
    };
    posteriors.unlinked.iter().enumerate().filter_map(best).collect()
}

fn grow(mut links: Vec<Link>, union: &[Link]) -> Vec<Link> {
    let mut linked = [[false; MAX_WORDS + 1]; 2];
    let mark = |linked: &mut [[bool; MAX_WORDS + 1]; 2], link: Link| {
        (0..2).for_each(|side| linked[side][usize::from(link[side])] = true)
    };
    let free = |linked: &[[bool; MAX_WORDS + 1]; 2], link: Link| {
        (0..2).filter(|&side| !linked[side][usize::from(link[side])]).count()
    };
    links.iter().for_each(|&link| mark(&mut linked, link));
    let mut next = 0;
    while let Some(&from) = links.get(next) {
        for &link in
            union.iter().filter(|link| link[0].abs_diff(from[0]) <= 1 && link[1].abs_diff(from[1]) <= 1)
        {
            if free(&linked, link) > 0 {
                mark(&mut linked, link);
                links.push(link);
            }
        }
        next += 1;
    }
    for &link in union {
        if free(&linked, link) == 2 {
            mark(&mut linked, link);
            links.push(link);
        }
    }
    links
}
