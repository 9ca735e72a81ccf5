//! The front end's settings, `feat.params`.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use dunnock_core::speech::front::tables::{MAX_WIDTH, Term};

use super::binary::read_cube;
use crate::io::TextReader;
use crate::speech::front_end::{CosineTransform, FrontEnd};

/// The settings that are resolved only once all have been read.
#[derive(Default)]
struct Layout {
    kind: Option<String>,
    /// The features that the streams take, in turn.
    selection: Option<Vec<usize>>,
    transform_rows: usize,
}

/// Reads `feat.params` and `feature_transform`, where the folder has them.
pub fn read(folder: &Path) -> Result<FrontEnd> {
    let (mut front_end, mut layout) = (FrontEnd::default(), Layout::default());
    let path = folder.join("feat.params");
    if path.exists() {
        let mut reader = TextReader::open(&path)?;
        while reader.advance()? {
            let mut fields = reader.line().split_whitespace().take_while(|field| !field.starts_with('#'));
            while let Some(name) = fields.next() {
                let value = fields.next().ok_or_else(|| reader.error(format!("{name} has no value")))?;
                set(&mut front_end, &mut layout, &name.to_lowercase(), &value.to_lowercase())
                    .map_err(|error| reader.error(format!("{name} {value}: {error}")))?;
            }
        }
    }
    let transform = folder.join("feature_transform");
    let transform = transform.exists().then(|| read_cube(&transform)).transpose()?;
    arrange(&mut front_end, layout, transform).with_context(|| path.display().to_string())?;
    Ok(front_end)
}

fn set(front: &mut FrontEnd, layout: &mut Layout, name: &str, value: &str) -> Result<()> {
    const UNSUPPORTED: &str = "this setting is not supported";
    match name {
        "-samprate" => front.sample_rate = number::<f64>(value)? as u32,
        "-frate" => front.frame_rate = number(value)?,
        "-wlen" => front.window_seconds = number(value)?,
        "-nfft" => front.fft_size = number(value)?,
        "-alpha" => front.pre_emphasis = number(value)?,
        "-nfilt" => front.filters = number(value)?,
        "-lowerf" => front.lowest_hz = number(value)?,
        "-upperf" => front.highest_hz = number(value)?,
        "-ncep" | "-ceplen" => front.cepstra = number::<u8>(value)?.into(),
        "-lifter" => front.lifter = number(value)?,
        "-round_filters" => front.round_filters = flag(value)?,
        "-unit_area" => front.unit_area = flag(value)?,
        "-dither" => front.dither = flag(value)?,
        "-remove_dc" => front.remove_dc = flag(value)?,
        "-remove_noise" => front.remove_noise = flag(value)?,
        "-cmninit" => front.usual_mean = value.split(',').map(number).collect::<Result<_>>()?,
        "-feat" => layout.kind = Some(value.into()),
        "-svspec" => layout.selection = Some(selection(value)?),
        "-ldadim" => layout.transform_rows = number(value)?,
        "-transform" => {
            front.cosine_transform = match value {
                "legacy" => CosineTransform::Legacy,
                "dct" => CosineTransform::Orthonormal,
                "htk" => CosineTransform::Htk,
                _ => bail!(UNSUPPORTED),
            }
        }
        "-cmn" => {
            ensure!(matches!(value, "none" | "batch" | "current" | "live" | "prior"), UNSUPPORTED);
            front.remove_mean = value != "none";
        }
        "-agc" => ensure!(value == "none", UNSUPPORTED),
        "-varnorm" | "-doublebw" | "-logspec" | "-smoothspec" => ensure!(!flag(value)?, UNSUPPORTED),
        // The kind of model shows in its sizes, and the others do not change the features.
        "-model" | "-seed" | "-verbose" | "-input_endian" | "-remove_silence" | "-agcthresh" => {}
        _ => bail!(UNSUPPORTED),
    }
    Ok(())
}

fn number<T: FromStr>(value: &str) -> Result<T> {
    value.parse().ok().context("expected a number in range")
}

fn flag(value: &str) -> Result<bool> {
    match value {
        "yes" | "true" | "1" => Ok(true),
        "no" | "false" | "0" => Ok(false),
        _ => bail!("expected yes or no"),
    }
}

/// The features of a list such as `0-12/13-25/26,27`.
fn selection(value: &str) -> Result<Vec<usize>> {
    let mut features = Vec::new();
    for range in value.split(['/', ',']) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        features.extend((number::<u8>(first)?..=number(last)?).map(usize::from));
        ensure!(features.len() <= MAX_WIDTH as usize, "there are more than {MAX_WIDTH} features");
    }
    Ok(features)
}

fn terms(kind: &str, cepstra: u16) -> Result<Vec<Term>> {
    let (value, delta, long, second) = (Term::STATIC, Term::DELTA, Term::LONG_DELTA, Term::ACCELERATION);
    let run = |kinds: &[u16], range: std::ops::Range<u16>| -> Vec<Term> {
        kinds.iter().flat_map(|&kind| range.clone().map(move |cepstrum| Term { kind, cepstrum })).collect()
    };
    let around_power = |kinds| {
        [run(kinds, 1..cepstra), run(&[value, delta, second], 0..1), run(&[second], 1..cepstra)].concat()
    };
    Ok(match kind {
        "1s_c" | "cep" => run(&[value], 0..cepstra),
        "1s_c_d" | "cep_dcep" => run(&[value, delta], 0..cepstra),
        "1s_c_d_dd" => run(&[value, delta, second], 0..cepstra),
        "1s_c_d_ld_dd" => run(&[value, delta, long, second], 0..cepstra),
        "s3_1x39" | "1s_12c_12d_3p_12dd" => around_power(&[value, delta][..]),
        "s2_4x" => around_power(&[value, delta, long][..]),
        _ => bail!("-feat {kind}: this setting is not supported"),
    })
}

fn arrange(front: &mut FrontEnd, layout: Layout, transform: Option<([usize; 3], Vec<f32>)>) -> Result<()> {
    front.terms = terms(layout.kind.as_deref().unwrap_or("1s_c_d_dd"), front.cepstra as u16)?;
    if let Some(([_, rows, columns], values)) = transform {
        let features = front.terms.len();
        ensure!(columns == features, "feature_transform takes {columns} features, but there are {features}");
        let rows = if (1..rows).contains(&layout.transform_rows) { layout.transform_rows } else { rows };
        front.transform = values.chunks(columns).take(rows).map(<[f32]>::to_vec).collect();
    }
    match layout.selection {
        Some(selection) if front.transform.is_empty() => front.terms = select(&front.terms, &selection)?,
        Some(selection) => front.transform = select(&front.transform, &selection)?,
        None => {}
    }
    front.check()
}

fn select<T: Clone>(features: &[T], selection: &[usize]) -> Result<Vec<T>> {
    let pick = |&index: &usize| {
        features.get(index).cloned().with_context(|| format!("-svspec: there is no feature {index}"))
    };
    selection.iter().map(pick).collect()
}

/// `feat.params` for a front end whose features fill streams of these widths.
pub fn to_text(front: &FrontEnd, widths: &[usize]) -> Result<String> {
    let flag = |on: bool| if on { "yes" } else { "no" };
    let places = |kind| -> Option<Vec<usize>> {
        let all = terms(kind, front.cepstra as u16).ok()?;
        let place = |term: &Term| {
            all.iter().position(|other| (other.kind, other.cepstrum) == (term.kind, term.cepstrum))
        };
        front.terms.iter().map(place).collect()
    };
    let kinds = ["1s_c_d_dd", "s2_4x", "s3_1x39", "1s_c_d", "1s_c", "1s_c_d_ld_dd"].into_iter();
    let fitting = kinds.filter_map(|kind| Some((kind, places(kind)?)));
    let (kind, places) =
        fitting.min_by_key(|(_, places)| !places.is_sorted()).context("no -feat has these features")?;
    let transform = match front.cosine_transform {
        CosineTransform::Legacy => "legacy",
        CosineTransform::Orthonormal => "dct",
        CosineTransform::Htk => "htk",
    };
    let FrontEnd {
        sample_rate,
        frame_rate,
        window_seconds,
        pre_emphasis,
        filters,
        lowest_hz,
        highest_hz,
        cepstra,
        lifter,
        ..
    } = front;
    let mut text = format!(
        "-samprate {sample_rate}\n-frate {frame_rate}\n-wlen {window_seconds}\n-nfft {}\n-alpha {pre_emphasis}\n\
         -nfilt {filters}\n-lowerf {lowest_hz}\n-upperf {highest_hz}\n-ncep {cepstra}\n-ceplen {cepstra}\n\
         -lifter {lifter}\n-transform {transform}\n-round_filters {}\n-unit_area {}\n-dither {}\n-remove_dc {}\n\
         -remove_noise {}\n-cmn {}\n-feat {kind}\n",
        front.fft_size,
        flag(front.round_filters),
        flag(front.unit_area),
        flag(front.dither),
        flag(front.remove_dc),
        flag(front.remove_noise),
        if front.remove_mean { "batch" } else { "none" },
    );
    if !front.usual_mean.is_empty() {
        text += &format!(
            "-cmninit {}\n",
            front.usual_mean.iter().map(f32::to_string).collect::<Vec<_>>().join(",")
        );
    }
    if kind != "s2_4x" && (widths.len() > 1 || !places.is_sorted()) {
        let mut places =
            if front.transform.is_empty() { places } else { (0..front.features()).collect() }.into_iter();
        let mut stream = |&width: &usize| {
            places.by_ref().take(width).map(|at| at.to_string()).collect::<Vec<_>>().join(",")
        };
        text += &format!("-svspec {}\n", widths.iter().map(&mut stream).collect::<Vec<_>>().join("/"));
    }
    Ok(text)
}
