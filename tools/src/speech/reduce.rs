//! Makes mixtures smaller by merging the Gaussians that are most alike.

use libm::{expf, logf};
use rayon::prelude::*;

use super::acoustic::Gaussians;
use super::pack_mixtures::LEAST_VARIANCE;

/// A Gaussian, and its weight in each senone that is kept.
#[derive(Clone)]
struct Cluster {
    means: Vec<f32>,
    variances: Vec<f32>,
    weights: Vec<f32>,
    mass: f32,
    log_volume: f32,
}

impl Cluster {
    fn new(means: Vec<f32>, variances: Vec<f32>, weights: Vec<f32>) -> Self {
        let log_volume = variances.iter().map(|&variance| logf(variance.max(LEAST_VARIANCE))).sum();
        Self { mass: weights.iter().sum::<f32>() + 1e-9, log_volume, means, variances, weights }
    }

    fn joint_variances(&self, other: &Self) -> impl Iterator<Item = f32> {
        let share = self.mass / (self.mass + other.mass);
        (0..self.means.len()).map(move |at| {
            let gap = self.means[at] - other.means[at];
            share * self.variances[at] + (1.0 - share) * (other.variances[at] + share * gap * gap)
        })
    }

    /// Runnalls's bound on the likelihood that merging loses.
    fn loss(&self, other: &Self) -> f32 {
        let volume: f64 =
            self.joint_variances(other).map(|variance| f64::from(variance.max(LEAST_VARIANCE))).product();
        (self.mass + other.mass) * libm::log(volume) as f32
            - self.mass * self.log_volume
            - other.mass * other.log_volume
    }

    fn merged(&self, other: &Self) -> Self {
        let share = self.mass / (self.mass + other.mass);
        let means = self.means.iter().zip(&other.means).map(|(a, b)| share * a + (1.0 - share) * b).collect();
        let weights = self.weights.iter().zip(&other.weights).map(|(a, b)| a + b).collect();
        Self::new(means, self.joint_variances(other).collect(), weights)
    }
}

fn merge_down(mut clusters: Vec<Cluster>, size: usize) -> Vec<Cluster> {
    let row = |clusters: &[Cluster], a: usize| -> Vec<f32> {
        clusters[..a].iter().map(|b| clusters[a].loss(b)).collect()
    };
    let mut losses: Vec<Vec<f32>> = (0..clusters.len()).map(|a| row(&clusters, a)).collect();
    while clusters.len() > size {
        let pairs = losses
            .iter()
            .enumerate()
            .flat_map(|(a, row)| row.iter().enumerate().map(move |(b, &loss)| (loss, a, b)));
        let Some((_, later, earlier)) = pairs.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        let joint = clusters[later].merged(&clusters[earlier]);
        for gone in [later, earlier] {
            clusters.remove(gone);
            losses.remove(gone);
            losses[gone..].iter_mut().for_each(|row| _ = row.remove(gone));
        }
        clusters.push(joint);
        losses.push(row(&clusters, clusters.len() - 1));
    }
    clusters
}

/// The model with `size` Gaussians in each mixture, fitted to `senones`, which must keep those of a codebook
/// together. Other senones are left without meaning.
pub fn reduce(model: &Gaussians, senones: &[u16], size: usize) -> Gaussians {
    let (streams, features) = (model.widths.len(), model.widths.iter().sum::<usize>());
    let codebook = |&senone: &u16| model.codebook_of[usize::from(senone)];
    let groups = senones.chunk_by(|a, b| codebook(a) == codebook(b));
    let jobs: Vec<(&[u16], usize)> =
        groups.flat_map(|group| (0..streams).map(move |stream| (group, stream))).collect();
    let start = |group: &[u16], stream: usize| {
        codebook(&group[0]) * features + model.widths[..stream].iter().sum::<usize>()
    };
    let weights_of = |senone: u16, stream: usize| usize::from(senone) * streams + stream;
    let merge = |&(group, stream): &(&[u16], usize)| {
        let cluster = |index: usize| {
            let first = start(group, stream) * model.size + index * model.widths[stream];
            let part = |values: &[f32]| values[first..][..model.widths[stream]].to_vec();
            let weight = |&senone: &u16| expf(model.weights[weights_of(senone, stream) * model.size + index]);
            Cluster::new(part(&model.means), part(&model.variances), group.iter().map(weight).collect())
        };
        merge_down((0..model.size).map(cluster).collect(), size)
    };
    let shrunk = |values: &[f32]| vec![0.0; values.len() / model.size * size];
    let (mut means, mut variances, mut weights) =
        (shrunk(&model.means), shrunk(&model.variances), shrunk(&model.weights));
    for (&(group, stream), clusters) in jobs.iter().zip(jobs.par_iter().map(merge).collect::<Vec<_>>()) {
        for (index, cluster) in clusters.iter().enumerate() {
            let first = start(group, stream) * size + index * model.widths[stream];
            means[first..][..cluster.means.len()].copy_from_slice(&cluster.means);
            variances[first..][..cluster.means.len()].copy_from_slice(&cluster.variances);
            for (&senone, &weight) in group.iter().zip(&cluster.weights) {
                weights[weights_of(senone, stream) * size + index] = logf(weight);
            }
        }
    }
    Gaussians {
        widths: model.widths.clone(),
        size,
        means,
        variances,
        codebook_of: model.codebook_of.clone(),
        weights,
    }
}
