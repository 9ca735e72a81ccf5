//! Recordings with their transcripts, as features and pronunciations.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use dunnock_core::speech::Config;
use dunnock_core::speech::front::tables::SAMPLE_RATES;
use dunnock_core::speech::front::{Averaging, Cepstra, Features, Frame, Tables};
use dunnock_core::{Score, workspace};
use rayon::prelude::*;

use crate::io::{TextReader, progress_bar, tab_fields};
use crate::speech::spoken::Spoken;
use crate::speech::{Audio, FrontEnd, RawFormat, spoken_words};

/// The longest recording.
pub const MAX_SECONDS: u32 = 120;
const RAW: RawFormat = RawFormat { sample_rate: 16_000, channels: 1 };

/// A line of a list of recordings.
pub struct Listed {
    /// The file and line, for messages.
    pub place: String,
    /// The audio.
    pub path: PathBuf,
    /// What is said in it.
    pub text: String,
}

impl Listed {
    /// Reads lines with the path of a recording, relative to the list, and after a tab its transcript.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        let (mut reader, mut all) = (TextReader::open(path)?, Vec::new());
        let folder = path.parent().unwrap_or(path);
        while reader.advance()? {
            let line = reader.line().trim();
            let mut fields = tab_fields(line);
            fields.retain(|field| !field.trim().is_empty());
            let (file, text) = match &fields[..] {
                [file, text] => (&**file, &**text),
                [] | [_] => line.split_once(' ').unwrap_or((line, "")),
                _ => bail!(reader.error(format!(
                    "expected a path, a tab and a transcript, but there are {} columns",
                    fields.len()
                ))),
            };
            if !line.is_empty() {
                let place = format!("{}:{}: {}", reader.name(), reader.line_number(), file.escape_debug());
                all.push(Self { place, path: folder.join(file.trim()), text: text.into() });
            }
        }
        ensure!(!all.is_empty(), "{} lists no recordings", path.display());
        Ok(all)
    }

    /// Its words: each as it stands if the dictionary has it so, and otherwise without punctuation.
    pub(super) fn words(&self, is_known: impl Fn(&str) -> bool) -> Vec<String> {
        let fields = crate::lm::without_markers(&self.text).split_whitespace();
        fields
            .flat_map(
                |field| if is_known(field) { vec![field.into()] } else { spoken_words(field).collect() },
            )
            .collect()
    }

    fn open(&self) -> Result<Audio> {
        Audio::open_named(&self.path, RAW)
    }
}

/// The rate that nine in ten of the recordings reach.
pub fn usual_rate(listed: &[Listed]) -> u32 {
    let mut rates: Vec<u32> =
        listed.par_iter().filter_map(|one| Some(one.open().ok()?.sample_rate())).collect();
    rates.sort_unstable();
    rates.get(rates.len() / 10).copied().unwrap_or(RAW.sample_rate)
}

/// A recording that can be learned from.
pub struct Recording<'a> {
    pub source: &'a Listed,
    /// The pronunciations of each word.
    pub words: Vec<&'a [&'a [u8]]>,
    pub frames: usize,
    /// By frame and feature.
    pub features: Vec<f32>,
}

impl Recording<'_> {
    pub fn frame(&self, index: usize) -> &[f32] {
        let width = self.features.len() / self.frames;
        &self.features[index * width..][..width]
    }
}

/// The recordings, and why others were left out.
pub struct Corpus<'a> {
    pub recordings: Vec<Recording<'a>>,
    pub skipped: Vec<String>,
}

impl<'a> Corpus<'a> {
    /// Makes features as a recogniser does, or as a listener does with [`Averaging::WORDS`].
    pub fn load(
        listed: &'a [Listed],
        spoken: &'a Spoken,
        front_end: &FrontEnd,
        averaging: Averaging,
    ) -> Result<Self> {
        let section = front_end.pack()?;
        let tables = Tables::new(&section)?;
        let load = |one: &'a Listed| {
            let words = one.words(|word| !spoken.ways(word).is_empty());
            ensure!(!words.is_empty(), "there is no transcript");
            let unknown: Vec<&String> = words.iter().filter(|word| spoken.ways(word).is_empty()).collect();
            ensure!(
                unknown.is_empty(),
                "no pronunciation of {}",
                format!("{unknown:?}").trim_matches(['[', ']'])
            );
            let features = features(one, &tables, averaging, 100)?;
            let words = words.iter().map(|word| spoken.ways(word)).collect();
            Ok(Recording { source: one, words, frames: features.len() / tables.features(), features })
        };
        let progress = progress_bar("reading recordings", Some(listed.len() as u64));
        let loaded: Vec<Result<Recording>> =
            listed.par_iter().map(load).inspect(|_| progress.inc(1)).collect();
        let mut corpus = Self { recordings: Vec::new(), skipped: Vec::new() };
        for (one, outcome) in listed.iter().zip(loaded) {
            match outcome {
                Ok(recording) => corpus.recordings.push(recording),
                Err(cause) => corpus.skipped.push(format!("{}: {cause:#}", one.place)),
            }
        }
        corpus.check().map(|()| corpus)
    }

    /// Adds each recording played at other speeds, in percent, which sounds like other speakers.
    pub fn add_speeds(&mut self, front_end: &FrontEnd, averaging: Averaging, speeds: &[u32]) -> Result<()> {
        let section = front_end.pack()?;
        let (tables, originals) = (Tables::new(&section)?, self.recordings.len());
        for &speed in speeds {
            let played = |&Recording { source, ref words, .. }: &Recording<'a>| {
                let features = features(source, &tables, averaging, speed).ok()?;
                Some(Recording {
                    source,
                    words: words.clone(),
                    frames: features.len() / tables.features(),
                    features,
                })
            };
            let more: Vec<Recording> = self.recordings[..originals].par_iter().filter_map(played).collect();
            self.recordings.extend(more);
        }
        Ok(())
    }

    /// Multiplies every frame by a matrix.
    pub fn transform(&mut self, rows: &[Vec<f32>]) {
        self.recordings.par_iter_mut().for_each(|recording| {
            let feature = |frame: &[f32], row: &[f32]| frame.iter().zip(row).map(|(a, b)| a * b).sum::<f32>();
            let frames = recording.features.chunks(rows[0].len());
            recording.features =
                frames.flat_map(|frame| rows.iter().map(move |row| feature(frame, row))).collect();
        });
    }

    /// Leaves out the recordings for which `faults` has a cause.
    pub fn skip(&mut self, faults: Vec<Option<String>>) -> Result<()> {
        for (recording, fault) in std::mem::take(&mut self.recordings).into_iter().zip(faults) {
            match fault {
                Some(cause) => self.skipped.push(format!("{}: {cause}", recording.source.place)),
                None => self.recordings.push(recording),
            }
        }
        self.check()
    }

    fn check(&self) -> Result<()> {
        let first = &self.skipped[..self.skipped.len().min(10)];
        ensure!(
            !self.recordings.is_empty(),
            "none of the {} recordings can be used:\n{}",
            self.skipped.len(),
            first.join("\n")
        );
        Ok(())
    }

    pub fn frames(&self) -> usize {
        self.recordings.iter().map(|recording| recording.frames).sum()
    }
}

/// Calls `each` with every frame of a recording, played at `speed` percent.
fn analyze(one: &Listed, tables: &Tables, speed: u32, mut each: impl FnMut(&Frame<f32>)) -> Result<()> {
    let mut audio = one.open()?;
    let (rate, mut count) = (audio.sample_rate() * speed / 100, 0);
    ensure!(SAMPLE_RATES.contains(&rate), "the sample rate is out of range");
    let mut memory =
        Box::new_uninit_slice(workspace::measure(|arena| Cepstra::<f32>::new(arena, tables, rate))?);
    let mut cepstra = workspace::carve(&mut memory, |arena| Cepstra::<f32>::new(arena, tables, rate))?;
    while let Some(mut block) = audio.next_block()? {
        count += block.len();
        ensure!(
            count <= (rate * MAX_SECONDS) as usize,
            "the recording is past the limit of {MAX_SECONDS} seconds; cut it into sentences"
        );
        ensure!(block.iter().all(|sample| sample.is_finite()), dunnock_core::Error::NotFinite);
        while let Some(frame) = cepstra.push(&mut block) {
            each(&frame);
        }
    }
    while let Some(frame) = cepstra.flush() {
        each(&frame);
    }
    Ok(())
}

fn features(one: &Listed, tables: &Tables, averaging: Averaging, speed: u32) -> Result<Vec<f32>> {
    let warm_up = tables.frames(Config::default().recorded().warm_up_ms);
    let mut memory = Box::new_uninit_slice(workspace::measure(|arena| {
        Features::<f32>::new(arena, tables, warm_up, averaging)
    })?);
    let mut queue =
        workspace::carve(&mut memory, |arena| Features::<f32>::new(arena, tables, warm_up, averaging))?;
    let (mut values, mut has_speech) = (Vec::new(), false);
    let mut drain = |queue: &mut Features<f32>, ended| {
        while let Some(vector) = queue.pull(ended) {
            has_speech |= vector.speech;
            values.extend(vector.values.iter().map(|value| value.to_f32()));
        }
    };
    analyze(one, tables, speed, |frame| {
        queue.push(frame);
        drain(&mut queue, false);
    })?;
    drain(&mut queue, true);
    ensure!(has_speech, "the recording has no speech");
    Ok(values)
}

/// The mean cepstra of some of the recordings, over the frames that are not far below their loudest.
pub fn usual_mean(listed: &[Listed], front_end: &FrontEnd) -> Result<Vec<f32>> {
    const RECORDINGS: usize = 300;
    const DEPTH: f32 = 8.0;
    let section = front_end.pack()?;
    let tables = Tables::new(&section)?;
    let loud_frames = |one: &Listed| {
        let mut frames = Vec::new();
        analyze(one, &tables, 100, |frame| frames.push((frame.level.to_f32(), frame.cepstra.to_vec())))
            .ok()?;
        let peak = frames.iter().map(|frame| frame.0).fold(f32::MIN, f32::max);
        frames.retain(|frame| frame.0 > peak - DEPTH);
        Some(frames)
    };
    let some = listed.par_iter().step_by(listed.len().div_ceil(RECORDINGS));
    let frames: Vec<(f32, Vec<f32>)> = some.filter_map(loud_frames).flatten().collect();
    let mean = |at: usize| {
        frames.iter().map(|frame| f64::from(frame.1[at])).sum::<f64>() / frames.len().max(1) as f64
    };
    Ok((0..front_end.cepstra as usize).map(|at| mean(at) as f32).collect())
}
