//! Reads recordings, a block at a time, as one channel.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use dunnock_core::speech::front::tables::SAMPLE_RATES;
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSourceStream, ReadOnlySource};

use crate::io::open_bytes;

/// The shape of headerless PCM, which is signed, 16-bit and little-endian.
#[derive(Clone, Copy)]
pub struct RawFormat {
    /// Samples a second in each channel.
    pub sample_rate: u32,
    /// Interleaved channels.
    pub channels: usize,
}

enum Source {
    Raw {
        bytes: BufReader<Box<dyn Read + Send>>,
        channels: usize,
        pending: Vec<u8>,
    },
    Encoded {
        format: Box<dyn FormatReader>,
        decoder: Box<dyn AudioDecoder>,
        track: u32,
        promised: Option<u64>,
    },
}

/// A recording that is being read.
pub struct Audio {
    source: Source,
    sample_rate: u32,
    samples: Vec<f32>,
    delivered: u64,
}

impl Audio {
    /// Opens WAV, FLAC, MP3 or Ogg, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let is_pipe = path == Path::new("-") || !path.is_file();
        let bytes: Box<dyn Read + Send + Sync> =
            if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = BufReader::new(bytes);
        ensure!(!bytes.fill_buf()?.is_empty(), "the file is empty");
        let bytes = io::Cursor::new(open_ended_header(&mut bytes)?).chain(bytes);
        let stream = MediaSourceStream::new(Box::new(ReadOnlySource::new(bytes)), Default::default());
        let probed = symphonia::default::get_probe().probe(
            &Default::default(),
            stream,
            Default::default(),
            Default::default(),
        );
        let format = probed.map_err(|error| {
            anyhow!("not whole WAV, FLAC, MP3 or Ogg Vorbis audio ({error}); raw PCM needs --raw")
        })?;
        let track = format.default_track(TrackType::Audio).context("there is no audio track")?;
        let parameters =
            track.codec_params.as_ref().and_then(|codec| codec.audio()).context("the codec is unknown")?;
        let decoder = symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default());
        let decoder = decoder.context("the codec is not supported; use PCM, FLAC, MP3 or Vorbis")?;
        let sample_rate = parameters.sample_rate.context("the sample rate is not given")?;
        // A program that writes to a pipe cannot know the length, and puts a huge one in the header.
        let promised = track.num_frames.filter(|&frames| !is_pipe && frames < 1 << 28);
        let source = Source::Encoded { track: track.id, format, decoder, promised };
        Self::new(source, sample_rate)
    }

    /// The same, but a file named `.raw` or `.pcm` that has no header is in the format `raw`.
    pub fn open_named(path: &Path, raw: RawFormat) -> Result<Self> {
        let named_raw = path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("raw") || end.eq_ignore_ascii_case("pcm"));
        if named_raw && !Self::has_header(path) { Self::open_raw(path, raw) } else { Self::open(path) }
    }

    fn new(source: Source, sample_rate: u32) -> Result<Self> {
        ensure!(
            SAMPLE_RATES.contains(&sample_rate),
            "the sample rate of {sample_rate} Hz is outside {SAMPLE_RATES:?}"
        );
        Ok(Self { source, sample_rate, samples: Vec::new(), delivered: 0 })
    }

    /// Whether an ordinary file starts as WAV, FLAC or Ogg does.
    pub fn has_header(path: &Path) -> bool {
        let mut magic = [0; 4];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
            && matches!(&magic, b"RIFF" | b"fLaC" | b"OggS")
    }

    /// Opens headerless PCM, or standard input for `-`.
    pub fn open_raw(path: &Path, RawFormat { sample_rate, channels }: RawFormat) -> Result<Self> {
        ensure!(channels > 0, "there must be a channel");
        let source = Source::Raw { bytes: BufReader::new(open_bytes(path)?), channels, pending: Vec::new() };
        Self::new(source, sample_rate)
    }

    /// Samples a second.
    pub fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    /// The samples that have arrived, with a full scale of 1, or `None` at the end.
    pub fn next_block(&mut self) -> Result<Option<&[f32]>> {
        let Some(channels) = self.read_interleaved()? else {
            if let Source::Encoded { promised: Some(promised), .. } = self.source {
                // Lossy formats count their padding in various ways, so a quarter second may be missing.
                let whole = self.delivered + u64::from(self.sample_rate / 4) >= promised;
                ensure!(whole, "the file is truncated: it holds {} of {promised} samples", self.delivered);
            }
            return Ok(None);
        };
        let frames = self.samples.len() / channels;
        if channels > 1 {
            mix_down(&mut self.samples, channels);
        }
        let peak = self.samples[..frames].iter().fold(0, |peak, sample| peak.max(sample.abs().to_bits()));
        let peak = f32::from_bits(peak);
        ensure!(
            peak <= 16.0 || !peak.is_finite(),
            "a sample is {peak}, but the full scale of floating-point audio is 1"
        );
        self.delivered += frames as u64;
        Ok(Some(&self.samples[..frames]))
    }

    /// All the remaining samples.
    pub fn read_to_end(&mut self) -> Result<Vec<f32>> {
        let mut samples = Vec::new();
        while let Some(block) = self.next_block()? {
            samples.extend(block);
        }
        Ok(samples)
    }

    /// Fills `samples`, and gives the number of channels in them.
    fn read_interleaved(&mut self) -> Result<Option<usize>> {
        match &mut self.source {
            Source::Raw { bytes, channels, pending } => {
                let arrived = bytes.fill_buf()?.len();
                pending.extend(bytes.buffer());
                bytes.consume(arrived);
                let whole = pending.len() - pending.len() % (2 * *channels);
                self.samples.clear();
                let pairs = pending[..whole].as_chunks().0.iter();
                self.samples.extend(pairs.map(|&pair| f32::from(i16::from_le_bytes(pair)) / 32768.0));
                pending.drain(..whole);
                Ok((arrived > 0).then_some(*channels))
            }
            Source::Encoded { format, decoder, track, .. } => loop {
                let packet = match format.next_packet() {
                    Err(Error::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
                        // Ogg does not give its length first, but it marks its last page.
                        ensure!(format.format_info().short_name != "ogg", "the file is truncated");
                        None
                    }
                    packet => packet.context("the audio is damaged")?,
                };
                let Some(packet) = packet else { return Ok(None) };
                if packet.track_id == *track {
                    let block = decoder.decode(&packet).context("the audio is damaged")?;
                    ensure!(
                        block.spec().rate() == self.sample_rate,
                        "the sample rate changes within the file"
                    );
                    block.copy_to_vec_interleaved(&mut self.samples);
                    return Ok(Some(block.spec().channels().count().max(1)));
                }
            },
        }
    }
}

/// Reads a WAV header, or the start of any other file. A recorder that writes to a pipe may leave the lengths
/// at zero; they become the greatest, which stands for unknown.
fn open_ended_header(bytes: &mut impl Read) -> Result<Vec<u8>> {
    const MAX_HEADER: u64 = 1 << 16;
    let mut header = Vec::new();
    let mut read = |count: u64, header: &mut Vec<u8>| {
        io::Result::Ok(bytes.take(count).read_to_end(header)? as u64 == count)
    };
    let length_at =
        |header: &[u8], at: usize| u32::from_le_bytes(std::array::from_fn(|byte| header[at + byte]));
    if !read(12, &mut header)? || !header.starts_with(b"RIFF") {
        return Ok(header);
    }
    while header.len() < MAX_HEADER as usize && read(8, &mut header)? {
        let chunk = header.len() - 8;
        let length = u64::from(length_at(&header, chunk + 4));
        if header[chunk..].starts_with(b"data") {
            if length == 0 && length_at(&header, 4) as usize <= chunk {
                [4, chunk + 4].into_iter().for_each(|at| header[at..at + 4].fill(u8::MAX));
            }
            break;
        }
        read(length.next_multiple_of(2).min(MAX_HEADER), &mut header)?;
    }
    Ok(header)
}

/// Leaves the mean of the channels at the front of `samples`. Where they cancel, as with a balanced or
/// miswired input, it leaves the loudest instead.
fn mix_down(samples: &mut [f32], channels: usize) {
    const CANCELLED: f32 = 0.05;
    let energy =
        |channel: usize| samples.iter().skip(channel).step_by(channels).map(|sample| sample * sample).sum();
    let (loudest, most): (usize, f32) = (0..channels)
        .map(|at| (at, energy(at)))
        .max_by(|a, b| f32::total_cmp(&a.1, &b.1))
        .unwrap_or_default();
    let summed: f32 = samples.chunks_exact(channels).map(|frame| frame.iter().sum::<f32>().powi(2)).sum();
    for index in 0..samples.len() / channels {
        let frame = &samples[index * channels..][..channels];
        samples[index] = if summed < CANCELLED * most {
            frame[loudest]
        } else {
            frame.iter().sum::<f32>() / channels as f32
        };
    }
}
