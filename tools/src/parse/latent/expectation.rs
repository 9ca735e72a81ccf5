//! The E step: inside and outside probabilities of subcategories, on trees whose symbols are known.

use dunnock_core::dispatch;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::{Latent, Node, Vector, ZEROS};

/// The vectors of one tree. Past its nodes is one more entry, for a missing child.
#[derive(Default)]
struct Tree {
    /// Scaled to sum to one, by `factors`.
    inside: Vec<Vector>,
    factors: Vec<f32>,
    /// Scaled so that the dot product with `inside` is one.
    outside: Vec<Vector>,
}

/// Sums in a fixed order, so that every processor trains the same model.
#[inline(always)]
fn sum<V: Simd>(values: f32x16<V>) -> f32 {
    let (low, high) = values.split();
    let (low, high) = (low + high).split();
    let four = low + high;
    (four[0] + four[2]) + (four[1] + four[3])
}

impl Latent<'_> {
    /// Adds to `counts` each row's expected uses, still to be multiplied by its weights.
    #[inline(always)]
    fn both_passes<V: Simd>(&self, simd: V, nodes: &[Node], tree: &mut Tree, counts: &mut [Vec<Vector>]) {
        let children = |node: &Node| node.children.map(|child| child.unwrap_or(nodes.len()));
        let lanes = |row: &super::Row| (usize::from(row.children[0]) % 16, usize::from(row.children[1]) % 16);
        tree.inside.resize(nodes.len() + 1, ZEROS);
        tree.factors.resize(nodes.len(), 0.0);
        tree.inside[nodes.len()] = [1.0; 16];
        for (at, node) in nodes.iter().enumerate() {
            let [left, right] = children(node);
            let (left, right, mut inside) =
                (&tree.inside[left], &tree.inside[right], f32x16::splat(simd, 0.0));
            for row in &self.tensors[node.tensor] {
                let (b, c) = lanes(row);
                inside += f32x16::load_array(simd, row.weights) * (left[b] * right[c]);
            }
            tree.factors[at] = 1.0 / sum(inside).max(1e-30);
            tree.inside[at] = (inside * tree.factors[at]).into();
        }
        tree.outside.clear();
        tree.outside.resize(nodes.len() + 1, ZEROS);
        tree.outside[nodes.len() - 1][0] = 1.0 / tree.inside[nodes.len() - 1][0].max(1e-30);
        for (at, node) in nodes.iter().enumerate().rev() {
            let ([first, second], outside) =
                (children(node), f32x16::load_array(simd, tree.outside[at]) * tree.factors[at]);
            let (left, right, mut to_left, mut to_right) =
                (&tree.inside[first], &tree.inside[second], ZEROS, ZEROS);
            for (row, count) in self.tensors[node.tensor].iter().zip(&mut counts[node.tensor]) {
                let ((b, c), share) = (lanes(row), sum(f32x16::load_array(simd, row.weights) * outside));
                to_left[b] += share * right[c];
                to_right[c] += share * left[b];
                *count = (f32x16::load_array(simd, *count) + outside * (left[b] * right[c])).into();
            }
            (tree.outside[first], tree.outside[second]) = (to_left, to_right);
        }
    }

    fn each_tree(&self, mut visit: impl FnMut(&[Node], &Tree)) -> Vec<Vec<Vector>> {
        let mut counts: Vec<Vec<Vector>> = self.tensors.iter().map(|rows| vec![ZEROS; rows.len()]).collect();
        let mut tree = Tree::default();
        for nodes in &self.corpus.trees {
            dispatch!(simd => self.both_passes(simd, nodes, &mut tree, &mut counts));
            visit(nodes, &tree);
        }
        counts
    }

    /// The expected uses of each row by each subcategory of its parent.
    pub(super) fn expected_counts(&self) -> Vec<Vec<Vector>> {
        let mut counts = self.each_tree(|_, _| {});
        for (counts, row) in counts.iter_mut().flatten().zip(self.tensors.iter().flatten()) {
            counts.iter_mut().zip(row.weights).for_each(|(count, weight)| *count *= weight);
        }
        counts
    }

    /// For each pair of halves, an estimate of the log-likelihood that merging them would lose.
    pub(super) fn merging_losses(&self, halves: &[Vec<[usize; 2]>]) -> Vec<Vec<f64>> {
        let mut losses: Vec<Vec<f64>> = halves.iter().map(|pairs| vec![0.0; pairs.len()]).collect();
        self.each_tree(|nodes, tree| {
            for ((node, inside), outside) in nodes.iter().zip(&tree.inside).zip(&tree.outside) {
                for (&[a, b], loss) in halves[node.symbol].iter().zip(&mut losses[node.symbol]) {
                    let shares = self.shares(node.symbol, [a, b]);
                    let merged = (shares[0] * inside[a] + shares[1] * inside[b]) * (outside[a] + outside[b]);
                    *loss -= libm::log1p(
                        f64::from(merged - inside[a] * outside[a] - inside[b] * outside[b]).max(-0.999_999),
                    );
                }
            }
        });
        losses
    }
}
