//! NumPy arrays of floats with a row for each step, read a block at a time.

use std::io::{self, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::half::f16;
use npyz::half::slice::HalfFloatSliceExt;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use zerocopy::IntoBytes;

use crate::io::open_bytes;

/// A block has about this many values.
const BLOCK_VALUES: usize = 1 << 14;
const MAX_HEADER_BYTES: u64 = 1 << 16;
/// The header of an array of numbers has two.
const MAX_BRACKETS: usize = 6;

/// Whether a file is named as a NumPy array.
pub fn is_npy(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    name.ends_with(".npy") || name.ends_with(".npy.gz")
}

/// Counts opening brackets, since the time to parse a header grows exponentially with their depth.
struct FewBrackets<R>(R, usize);

impl<R: Read> Read for FewBrackets<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1 += memchr::memchr3_iter(b'(', b'[', b'{', &buffer[..count]).count();
        if self.1 > MAX_BRACKETS {
            Err(io::Error::other("its header is not that of plain numbers"))
        } else {
            Ok(count)
        }
    }
}

/// An array that is being read.
pub struct NpyRows {
    source: BufReader<Box<dyn Read + Send>>,
    /// The number of rows.
    pub rows: usize,
    /// The length of each.
    pub width: usize,
    /// How many have been given out.
    pub position: usize,
    value_bytes: usize,
    is_swapped: bool,
    is_by_columns: bool,
    bytes: Vec<u8>,
    values: Vec<f32>,
}

impl NpyRows {
    /// Opens an array of float16, float32 or float64: of steps, of steps by values, or a batch of one of those.
    pub fn open(path: &Path) -> Result<Self> {
        let mut source = BufReader::new(open_bytes(path)?);
        let header = NpyHeader::from_reader(FewBrackets((&mut source).take(MAX_HEADER_BYTES), 0))
            .context("not a .npy file")?;
        let (rows, width) = match *header.shape() {
            [rows] => (rows, 1),
            [rows, width] | [1, rows, width] | [rows, 1, width] if width > 0 => (rows, width),
            _ => bail!("expected an array of steps by values, found shape {:?}", header.shape()),
        };
        let kind = match header.dtype() {
            DType::Plain(kind) if kind.type_char() == TypeChar::Float && kind.size_field() <= 8 => kind,
            _ => bail!("expected float16, float32 or float64"),
        };
        Ok(Self {
            source,
            rows: rows.try_into()?,
            width: width.try_into()?,
            position: 0,
            value_bytes: kind.size_field() as usize,
            is_swapped: kind.endianness() == Endianness::Big,
            is_by_columns: header.order() == Order::Fortran,
            bytes: Vec::new(),
            values: Vec::new(),
        })
    }

    /// Some whole rows, or `None` at the end.
    pub fn next_block(&mut self) -> Result<Option<&[f32]>> {
        let left = self.rows - self.position;
        let rows = if self.is_by_columns { left } else { left.min(BLOCK_VALUES.div_ceil(self.width)) };
        let length = rows.saturating_mul(self.width).saturating_mul(self.value_bytes);
        self.bytes.clear();
        ensure!(
            (&mut self.source).take(length as u64).read_to_end(&mut self.bytes)? == length,
            "the file is truncated"
        );
        self.convert();
        if self.is_by_columns {
            let transposed =
                (0..self.values.len()).map(|at| self.values[at % self.width * rows + at / self.width]);
            self.values = transposed.collect();
        }
        self.position += rows;
        Ok((rows > 0).then_some(&self.values))
    }

    fn convert(&mut self) {
        if self.is_swapped {
            self.bytes.chunks_exact_mut(self.value_bytes).for_each(<[u8]>::reverse);
        }
        self.values.resize(self.bytes.len() / self.value_bytes, 0.0);
        if self.value_bytes == 2 {
            let halves: Vec<f16> =
                self.bytes.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes)).collect();
            halves.convert_to_f32_slice(&mut self.values);
        } else if self.value_bytes == 4 {
            self.values.as_mut_bytes().copy_from_slice(&self.bytes);
        } else {
            let doubles = self.bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
            self.values.iter_mut().zip(doubles).for_each(|(value, double)| *value = double as f32);
        }
    }
}
