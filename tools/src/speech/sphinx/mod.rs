//! Reads and writes the folders of SphinxTrain: a continuous, phonetically tied or semi-continuous model.

pub(super) mod binary;
mod mdef;
mod settings;
mod write;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use binary::{Bytes, parse_file, read_cube};

pub use write::{check_new, write};

use super::Dictionary;
use super::acoustic::{AcousticModel, Gaussians, PhoneSet};

/// The floors that Sphinx decoders put under a model's parameters.
const LEAST_WEIGHT: f32 = 1e-7;
const LEAST_TRANSITION: f32 = 1e-4;

/// The natural logarithm of the base of Sphinx's logarithms, 1.0001.
pub(super) const LOG_BASE: f64 = 9.999_500_033_329_732e-5;

/// Reads the acoustic model in `folder`.
pub fn read(folder: &Path) -> Result<AcousticModel> {
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let mut front_end = settings::read(folder)?;
    let phones = mdef::read(&folder.join("mdef"))?;
    let gaussians = read_gaussians(folder, &phones)?;
    let features: usize = gaussians.widths.iter().sum();
    // A transform is stored square, and a model is trained on its first rows.
    front_end.transform.truncate(features);
    let made = front_end.features();
    ensure!(
        made == features,
        "{}: the means have {features} features, but feat.params gives {made}",
        folder.display()
    );
    let transitions = read_transitions(&folder.join("transition_matrices"), &phones)?;
    let noises = read_noises(&folder.join("noisedict"), &phones)?;
    Ok(AcousticModel { front_end, phones, transitions, gaussians, noises })
}

fn read_noises(path: &Path, phones: &PhoneSet) -> Result<Vec<u8>> {
    let entries = if path.exists() { Dictionary::read(path, phones)?.entries } else { Vec::new() };
    let mut noises: Vec<u8> = entries.into_iter().flat_map(|entry| entry.phones).collect();
    noises.retain(|&phone| phone != phones.silence);
    noises.sort_unstable();
    noises.dedup();
    Ok(noises)
}

fn read_transitions(path: &Path, phones: &PhoneSet) -> Result<Vec<Vec<[f32; 3]>>> {
    let ([count, states, targets], values) = read_cube(path)?;
    let fits =
        phones.hmms.iter().all(|hmm| hmm.senones.len() == states && usize::from(hmm.transitions) < count);
    ensure!(fits && targets == states + 1, "{}: the matrices do not fit mdef", path.display());
    let row = |(state, counts): (usize, &[f32])| {
        let allowed = state..targets.min(state + 3);
        let stray =
            counts.iter().enumerate().any(|(target, &count)| count != 0.0 && !allowed.contains(&target));
        ensure!(!stray, "{}: a transition goes back, or skips more than one state", path.display());
        let mut row = [0.0; 3];
        row[..allowed.len()].copy_from_slice(&counts[allowed]);
        let sum: f32 = row.iter().sum();
        Ok(row.map(|count| if count > 0.0 { (count / sum).max(LEAST_TRANSITION) } else { 0.0 }))
    };
    values
        .chunks(states * targets)
        .map(|matrix| matrix.chunks(targets).enumerate().map(row).collect())
        .collect()
}

/// The codebooks, Gaussians and stream widths of `means` or `variances`.
type Shape = (usize, usize, Vec<usize>);

fn parse_vectors(bytes: &mut Bytes) -> Result<(Shape, Vec<f32>)> {
    bytes.parameter_header()?;
    let [codebooks, streams, size] = bytes.counts()?;
    let widths: Vec<usize> = (0..streams).map(|_| bytes.count()).collect::<Result<_>>()?;
    ensure!(!widths.contains(&0), "a stream has no features");
    let values = bytes.array(&[codebooks, size, widths.iter().sum()])?;
    Ok(((codebooks, size, widths), values))
}

fn read_gaussians(folder: &Path, phones: &PhoneSet) -> Result<Gaussians> {
    let (shape, means) = parse_file(&folder.join("means"), parse_vectors)?;
    let (other_shape, variances) = parse_file(&folder.join("variances"), parse_vectors)?;
    ensure!(shape == other_shape, "{}: means and variances differ in shape", folder.display());
    let (codebooks, size, widths) = shape;
    let shape = [phones.senones, widths.len(), size];
    let (exact, dump) = (folder.join("mixture_weights"), folder.join("sendump"));
    let weights = if exact.exists() || !dump.exists() {
        read_weights(&exact, shape)?
    } else {
        parse_file(&dump, |bytes| parse_dump(bytes, shape))?
    };
    let codebook_of = assign_codebooks(phones, codebooks).with_context(|| folder.display().to_string())?;
    Ok(Gaussians { widths, size, means, variances, codebook_of, weights })
}

fn assign_codebooks(phones: &PhoneSet, codebooks: usize) -> Result<Vec<usize>> {
    if codebooks == phones.senones {
        return Ok((0..codebooks).collect());
    }
    let mut codebook_of = vec![0; phones.senones];
    if codebooks > 1 {
        ensure!(
            codebooks == phones.names.len(),
            "{codebooks} codebooks are neither one a phone nor one a senone"
        );
        let in_context = phones.triphones.iter().map(|(triphone, &hmm)| (triphone.base.into(), hmm as usize));
        for (base, hmm) in in_context.chain((0..codebooks).map(|phone| (phone, phone))) {
            phones.hmms[hmm].senones.iter().for_each(|&senone| codebook_of[usize::from(senone)] = base);
        }
    }
    Ok(codebook_of)
}

fn read_weights(path: &Path, shape: [usize; 3]) -> Result<Vec<f32>> {
    let (found, mut weights) = read_cube(path)?;
    ensure!(found == shape, "{}: the shape is {found:?}, but mdef and means need {shape:?}", path.display());
    for mixture in weights.chunks_mut(shape[2]) {
        let sum: f32 = mixture.iter().sum();
        mixture.iter_mut().for_each(|weight| *weight = (*weight / sum).max(LEAST_WEIGHT).ln());
    }
    Ok(weights)
}

/// `sendump` has a byte for each weight, or half a byte that picks one of 16, by stream, Gaussian and senone.
fn parse_dump(bytes: &mut Bytes, [senones, streams, size]: [usize; 3]) -> Result<Vec<f32>> {
    bytes.swapped = bytes.rest.starts_with(&[0, 0]);
    let (mut clusters, mut bits, mut shape) = (0, 8, [senones, streams, size]);
    while let length @ 1.. = bytes.count()? {
        let line = String::from_utf8_lossy(bytes.take(length)?);
        match line.trim_end_matches('\0').split_once(' ').map(|(name, value)| (name, value.parse())) {
            Some(("cluster_count", Ok(value))) => clusters = value,
            Some(("cluster_bits", Ok(value))) => bits = value,
            Some(("model_count", Ok(value))) => shape[0] = value,
            Some(("feature_count", Ok(value))) => shape[1] = value,
            Some(("mixture_count", Ok(value))) => shape[2] = value,
            _ => {}
        }
    }
    ensure!(
        matches!((clusters, bits), (0, 8) | (15 | 16, 4)),
        "{clusters} clusters of {bits} bits are not supported"
    );
    if clusters == 0 {
        [shape[2], shape[0]] = bytes.counts()?;
    }
    ensure!(shape == [senones, streams, size], "the shape {shape:?} does not fit mdef and means");
    let centres = bytes.take(if clusters == 0 { 0 } else { 16 })?;
    let stride = (senones * bits).div_ceil(8);
    let rows = bytes.take(streams * size * stride)?;
    let weight = |senone: usize, row: &[u8]| {
        let cost = if clusters == 0 {
            row[senone]
        } else {
            centres[usize::from(row[senone / 2] >> (senone % 2 * 4) & 15)]
        };
        (f64::from(cost) * -1024.0 * LOG_BASE) as f32
    };
    Ok((0..senones).flat_map(|senone| rows.chunks(stride).map(move |row| weight(senone, row))).collect())
}
