//! Finds the recordings that do not say what their transcripts do.
//!
//! Such a recording is far less likely through its transcript than with the best phone in every frame.

use anyhow::Result;
use rayon::prelude::*;

use super::corpus::{Corpus, Recording};
use super::counts::Aligner;
use super::scorer::Scorer;
use crate::speech::AcousticModel;
use crate::speech::pack_phones::order_senones;

/// A recording is left out if it loses this many times as much as the median one, and this many nats a frame more.
const RATIO: f64 = 2.0;
const MARGIN: f64 = 1.0;

/// How much the transcript loses for each frame of speech, in nats.
fn loss(aligner: &Aligner, senones: &[u16], recording: &Recording) -> Result<f64> {
    let forced = aligner.align(recording)?.likelihood;
    let phones = &aligner.model.phones;
    let silence = &phones.hmms[usize::from(phones.silence)].senones;
    let (mut free, mut speech) = (0.0, 0);
    for row in aligner.scorer.score(recording, senones).chunks(senones.len()) {
        let (best, senone) = row.iter().zip(senones).max_by(|a, b| a.0.total_cmp(b.0)).unwrap_or((&0.0, &0));
        (free, speech) = (free + f64::from(*best), speech + u32::from(!silence.contains(senone)));
    }
    Ok((free - forced) / f64::from(speech + 20))
}

/// Leaves out the recordings that cannot be aligned, and those that stand out by how badly they fit.
pub fn skip_misfits(model: &AcousticModel, corpus: &mut Corpus) -> Result<()> {
    let scorer = Scorer::new(&model.gaussians);
    let aligner = Aligner { model, scorer: &scorer, in_context: false, sharpness: 1.0 };
    let plain = &model.phones.hmms[..model.phones.names.len()];
    let mut senones: Vec<u16> = plain.iter().flat_map(|hmm| hmm.senones.iter().copied()).collect();
    order_senones(model, &mut senones);
    let losses: Vec<Result<f64>> =
        corpus.recordings.par_iter().map(|one| loss(&aligner, &senones, one)).collect();
    let mut sorted: Vec<f64> = losses.iter().flatten().copied().collect();
    sorted.sort_by(f64::total_cmp);
    let limit = sorted.get(sorted.len() / 2).map_or(f64::MAX, |usual| usual * RATIO + MARGIN);
    let fault = |loss: Result<f64>| match loss {
        Ok(loss) => (loss > limit).then(|| "the recording does not fit its transcript".into()),
        Err(cause) => Some(cause.to_string()),
    };
    corpus.skip(losses.into_iter().map(fault).collect())
}
