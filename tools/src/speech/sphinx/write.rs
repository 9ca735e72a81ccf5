//! Writes an acoustic model as the folder that [`read`](super::read) takes.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use zerocopy::IntoBytes;

use super::{mdef, settings};
use crate::io::write_atomically;
use crate::speech::AcousticModel;

/// Fails unless `folder` is new or empty, since files of another model would spoil this one.
pub fn check_new(folder: &Path) -> Result<()> {
    let is_free = !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{} is there already; name a new folder", folder.display());
    let parent = folder.parent().filter(|parent| !parent.as_os_str().is_empty());
    ensure!(
        parent.is_none_or(Path::is_dir),
        "cannot write {}: the folder above it is not there",
        folder.display()
    );
    Ok(())
}

/// Writes a model into a new folder.
pub fn write(model: &AcousticModel, folder: &Path) -> Result<()> {
    check_new(folder)?;
    std::fs::create_dir_all(folder).with_context(|| format!("cannot write {}", folder.display()))?;
    let text = |name: &str, text: &str| {
        write_atomically(&folder.join(name), |file| Ok(file.write_all(text.as_bytes())?))
    };
    let array = |name: &str, shape: &[usize], values: &[f32]| {
        write_atomically(&folder.join(name), |file| write_array(file, shape, values))
    };
    let AcousticModel { front_end, phones, transitions, gaussians, noises } = model;
    text("feat.params", &settings::to_text(front_end, &gaussians.widths)?)?;
    if let [first, ..] = &front_end.transform[..] {
        array(
            "feature_transform",
            &[1, front_end.transform.len(), first.len()],
            &front_end.transform.concat(),
        )?;
    }
    let shape =
        [&[gaussians.codebooks(), gaussians.widths.len(), gaussians.size], &gaussians.widths[..]].concat();
    array("means", &shape, &gaussians.means)?;
    array("variances", &shape, &gaussians.variances)?;
    let weights: Vec<f32> = gaussians.weights.iter().map(|&weight| libm::expf(weight)).collect();
    array("mixture_weights", &[phones.senones, gaussians.widths.len(), gaussians.size], &weights)?;
    let states = transitions[0].len();
    let row = |(state, row): (usize, &[f32; 3])| {
        let row = *row;
        (0..=states).map(move |target: usize| row.get(target.wrapping_sub(state)).copied().unwrap_or(0.0))
    };
    let matrices: Vec<f32> =
        transitions.iter().flat_map(|matrix| matrix.iter().enumerate().flat_map(row)).collect();
    array("transition_matrices", &[transitions.len(), states, states + 1], &matrices)?;
    let name = |phone: u8| phones.names.word(phone.into());
    let pauses = ["<s>", "</s>", "<sil>"].map(|word| format!("{word} {}\n", name(phones.silence)));
    let noises = noises.iter().map(|&noise| format!("[{}] {}\n", name(noise).trim_matches('+'), name(noise)));
    text("noisedict", &pauses.into_iter().chain(noises).collect::<String>())?;
    // Last, since a folder counts as a model by this file.
    text("mdef", &mdef::to_text(phones, transitions.len()))
}

fn write_array(file: &mut dyn Write, shape: &[usize], values: &[f32]) -> Result<()> {
    let counts: Vec<u32> =
        [0x1122_3344].iter().chain(shape).chain([&values.len()]).map(|&count| count as u32).collect();
    [b"s3\nversion 1.0\n  endhdr\n", counts.as_bytes(), values.as_bytes()]
        .into_iter()
        .try_for_each(|part| Ok(file.write_all(part)?))
}
