//! Inside-outside over a forest, with latent subcategories, from coarse to fine.
//!
//! Each pass drops the edges that it finds unlikely. The last passes also vote: the tree whose edges have
//! the highest product of posteriors, over all those grammars, is the result.

use fearless_simd::Simd;

use super::forest::{Branch, Forest, Head};
use super::grammar::Groups;
use super::layout::{Row, SUBCATEGORIES, WORD};
use super::real::{Real, Vector};
use super::semiring::ParseScore;
use super::{Grammar, take};
use crate::{Fixed, Result, Score};

/// The words of scratch that a head needs.
pub(super) const WORDS_PER_HEAD: usize = 2 * SUBCATEGORIES + 1;

/// Rescores the forest at the start of `pool`, dropping edges whose log posterior is below `-beam`. Gives
/// the log probability of the sentence under the first voting grammar, if any parse is left.
pub(super) fn rescore<S: ParseScore>(
    grammar: &Grammar,
    forest: Forest,
    beam: S,
    mut pool: &mut [u32],
) -> Result<Option<S>> {
    let (heads, branches) = (take(&mut pool, forest.heads)?, take(&mut pool, forest.branches)?);
    let padding = pool.as_ptr().addr().wrapping_neg() / 4 % SUBCATEGORIES;
    take::<u32>(&mut pool, padding)?;
    let (inside, outside) = (take(&mut pool, forest.heads + 1)?, take(&mut pool, forest.heads + 1)?);
    let scales = take(&mut pool, forest.heads + 1)?;
    let mut pass = Pass::<S> { grammar, rows: grammar.pass(0)?, heads, branches, inside, outside, scales };
    let (header, mut likelihood) = (grammar.header, None);
    for index in 0..header.passes {
        let voters = if index < header.pruning_passes { 0 } else { header.passes - header.pruning_passes };
        pass.rows = grammar.pass(index)?;
        let Some(total) = crate::dispatch!(simd => pass.run(simd, S::ZERO.minus(beam), voters as i32)) else {
            return Ok(None);
        };
        likelihood = likelihood.or((voters > 0).then_some(total));
    }
    for at in (0..pass.heads.len()).rev() {
        let scores = edges_of(pass.branches, &pass.heads[at]).iter().map(|branch| branch.best(pass.heads));
        pass.heads[at].best = scores.max().filter(|&best| best > Fixed::FAINTEST).unwrap_or(Fixed::NOTHING);
    }
    Ok(likelihood.filter(|_| pass.heads.first().is_some_and(|root| root.best > Fixed::FAINTEST)))
}

#[inline(always)]
fn edges_of<'b>(branches: &'b mut [Branch], head: &Head) -> &'b mut [Branch] {
    branches.get_mut(head.first as usize..head.first as usize + head.count as usize).unwrap_or_default()
}

/// The vectors have one more entry than there are heads, which stands for a word or a missing child.
struct Pass<'a, S: ParseScore> {
    grammar: &'a Grammar<'a>,
    rows: Groups<'a, Row>,
    heads: &'a mut [Head],
    branches: &'a mut [Branch],
    /// Inside probabilities, scaled to sum to one.
    inside: &'a mut [Vector<S::Real>],
    /// Scaled so that the dot product with `inside` is the head's posterior.
    outside: &'a mut [Vector<S::Real>],
    /// The logs of the sums that `inside` was divided by.
    scales: &'a mut [S],
}

impl<'a, S: ParseScore> Pass<'a, S> {
    const NO_VECTOR: Vector<S::Real> = [S::Real::ZERO; SUBCATEGORIES];

    #[inline(always)]
    fn run<V: Simd>(&mut self, simd: V, least: S, voters: i32) -> Option<S> {
        let leaf = self.heads.len();
        (self.inside[leaf], self.scales[leaf]) = ([S::Real::ONE; SUBCATEGORIES], S::ZERO);
        for at in (0..leaf).rev() {
            self.gather(simd, at);
        }
        self.outside.fill(Self::NO_VECTOR);
        // The start symbol is never split.
        self.outside[0][0] = S::Real::ONE;
        let least = S::Real::from_score(least);
        for at in 0..leaf {
            self.spread(simd, at, least, voters);
        }
        Some(self.scales[0]).filter(|&total| total > S::FAINTEST)
    }

    /// A branch's children, and the log of the factor that its rows and their vectors leave out.
    #[inline(always)]
    fn scale_of(&self, branch: &Branch) -> ([usize; 2], S) {
        let leaf = self.scales.len() - 1;
        let [left, right] =
            [(branch.children[0] as usize).min(leaf), (branch.children[1] as usize).min(leaf)];
        if left < leaf {
            return ([left, right], self.scales[left].plus(self.scales[right]));
        }
        let rule = self.grammar.rules.values.get(branch.rule as usize).filter(|rule| rule.left == WORD);
        ([left, right], rule.map_or(S::NOTHING, |rule| S::from_fixed(rule.score)))
    }

    #[inline(always)]
    fn rows_of(&self, branch: &Branch) -> &'a [Row] {
        self.grammar.tensors.get(branch.rule as usize).map_or(&[], |&tensor| self.rows.get(tensor as usize))
    }

    #[inline(always)]
    fn gather<V: Simd>(&mut self, simd: V, at: usize) {
        let head = self.heads[at];
        let branches = self
            .branches
            .get(head.first as usize..head.first as usize + head.count as usize)
            .unwrap_or_default();
        let scale = branches.iter().fold(
            S::NOTHING,
            #[inline(always)]
            |most, branch| most.higher(self.scale_of(branch).1),
        );
        self.scales[at] = S::NOTHING;
        if scale <= S::FAINTEST {
            return;
        }
        let mut sums = S::Real::NO_SUMS;
        for branch in branches {
            let ([left, right], own) = self.scale_of(branch);
            if own <= S::FAINTEST {
                continue;
            }
            let (left, right, factor) =
                (&self.inside[left], &self.inside[right], S::Real::from_score(own.minus(scale)));
            for row in self.rows_of(branch) {
                let both = left[usize::from(row.left) % SUBCATEGORIES]
                    .times(right[usize::from(row.right) % SUBCATEGORIES]);
                S::Real::add_row(
                    simd,
                    &mut sums,
                    &row.roots,
                    both.times(factor.times(S::Real::from_half(row.scale))),
                );
            }
        }
        let total = S::Real::total(simd, sums);
        let mass = S::Real::dot(simd, total, [S::Real::ONE; SUBCATEGORIES]).score();
        if mass > S::from_fixed(Fixed(-70 << Fixed::FRACTION_BITS)) {
            self.inside[at] =
                S::Real::add_scaled(simd, Self::NO_VECTOR, total, S::Real::from_score(S::ZERO.minus(mass)));
            self.scales[at] = scale.plus(mass);
        }
    }

    /// Passes a head's outside vector to its children, and keeps the branches that are likely enough.
    #[inline(always)]
    fn spread<V: Simd>(&mut self, simd: V, at: usize, least: S::Real, voters: i32) {
        let (head, outside, scale) = (self.heads[at], self.outside[at], self.scales[at]);
        let alive = scale > S::FAINTEST && S::Real::dot(simd, outside, self.inside[at]) > least;
        let (first, mut kept, outside) = (head.first as usize, 0, S::Real::align(simd, outside));
        for index in first..first + if alive { head.count as usize } else { 0 } {
            let mut branch = self.branches[index];
            let (children, own) = self.scale_of(&branch);
            if own <= S::FAINTEST {
                continue;
            }
            let (left, right) = (&self.inside[children[0]], &self.inside[children[1]]);
            let (mut to_left, mut to_right) = (Self::NO_VECTOR, Self::NO_VECTOR);
            for row in self.rows_of(&branch) {
                let share = S::Real::dot_row(simd, &outside, &row.roots).times(S::Real::from_half(row.scale));
                let (b, c) = (usize::from(row.left) % SUBCATEGORIES, usize::from(row.right) % SUBCATEGORIES);
                to_left[b] = to_left[b].plus(share.times(right[c]));
                to_right[c] = to_right[c].plus(share.times(left[b]));
            }
            let factor = S::Real::from_score(own.minus(scale));
            let posterior = S::Real::dot(simd, to_left, *left).times(factor);
            if posterior > least {
                for (child, shares) in [(children[0], to_left), (children[1], to_right)] {
                    self.outside[child] = S::Real::add_scaled(simd, self.outside[child], shares, factor);
                }
                if voters > 0 {
                    branch.vote = branch.vote.plus(Fixed(posterior.score().to_fixed().0.min(0) / voters));
                }
                self.branches[first + kept] = branch;
                kept += 1;
            }
        }
        self.heads[at].count = kept as u32;
    }
}
