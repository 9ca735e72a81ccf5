//! The `.dnk` container: a header, a table of sections, and the sections' bytes.
//!
//! A section is named by its component and its own tag. Opening checks the header and that every
//! section lies inside the file. Each engine then checks its own sections' sizes, and uses checked
//! indexing for their contents, so that no bytes at all can make it panic.

use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::error::valid;
use crate::kernel::cast;
use crate::{Error, Result};

#[cfg(target_endian = "big")]
compile_error!("models are little-endian and used in place");

/// The first bytes of every model. The line ends reveal a transfer in text mode.
pub const MAGIC: [u8; 8] = *b"\x89DNK\r\n\x1a\n";
/// The newest format version. Every earlier one opens too.
pub const VERSION: u32 = 2;
/// A model must start at a multiple of this, which is all that an Android asset guarantees.
pub const ALIGNMENT: usize = 4;
/// Sections start at multiples of this within the file. A model so aligned is searched fastest.
pub const SECTION_ALIGNMENT: usize = 64;
/// The most sections that a file may hold.
const MAX_SECTIONS: usize = 1024;

/// Four ASCII characters that name a component or a section.
pub type Tag = [u8; 4];

/// A type that can be read from a model in place.
pub trait Plain: FromBytes + IntoBytes + Immutable + KnownLayout + Copy {}
impl<T: FromBytes + IntoBytes + Immutable + KnownLayout + Copy> Plain for T {}

/// The start of the file.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// [`MAGIC`].
    pub magic: [u8; 8],
    /// The format version, from 1.
    pub version: u32,
    /// The number of [`Section`] entries that follow.
    pub sections: u32,
    /// The length of the whole file.
    pub length: U64,
    /// The [`checksum`] of all that follows the header.
    pub checksum: U64,
}

/// An entry of the section table.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Section {
    /// The component that owns the section.
    pub component: Tag,
    /// The section's name within that component.
    pub tag: Tag,
    /// Where its bytes start, from the start of the file.
    pub offset: U64,
    /// How many bytes it has.
    pub length: U64,
}

/// The checksum of a file's body. The seed covers the header field that no other check would.
pub fn checksum(body: &[u8], sections: u32) -> u64 {
    xxhash_rust::xxh64::xxh64(body, u64::from(sections))
}

/// A view of a `.dnk` file. It is immutable, cheap to copy and can be shared between threads.
#[derive(Clone, Copy)]
pub struct Model<'m> {
    header: &'m Header,
    sections: &'m [Section],
    bytes: &'m [u8],
}

impl<'m> Model<'m> {
    /// Opens a model and verifies its checksum, which reads every byte once.
    pub fn open(bytes: &'m [u8]) -> Result<Self> {
        let model = Self::open_unverified(bytes)?;
        let body = model.bytes.get(size_of::<Header>()..).unwrap_or_default();
        valid(checksum(body, model.header.sections) == model.header.checksum.get())?;
        Ok(model)
    }

    /// Opens a model without the checksum. A damaged one may then give wrong results, but it cannot
    /// cause a panic, a hang or a read out of bounds. Bytes past the model's end are ignored.
    pub fn open_unverified(bytes: &'m [u8]) -> Result<Self> {
        if bytes.is_empty() || bytes.iter().zip(MAGIC).any(|(&byte, magic)| byte != magic) {
            return Err(Error::NotAModel);
        }
        if !bytes.as_ptr().addr().is_multiple_of(ALIGNMENT) {
            return Err(Error::Misaligned);
        }
        let header: &Header = cast(bytes).first().ok_or(Error::Truncated)?;
        if !(1..=VERSION).contains(&header.version) {
            return Err(Error::Unsupported);
        }
        let bytes = range(bytes, 0, header.length.get()).ok_or(Error::Truncated)?;
        let body = bytes.get(size_of::<Header>()..).ok_or(Error::Corrupt)?;
        valid(header.sections as usize <= MAX_SECTIONS)?;
        let sections = cast(body).get(..header.sections as usize).ok_or(Error::Corrupt)?;
        let model = Self { header, sections, bytes };
        valid(sections.iter().all(|section| model.contents(section).is_some()))?;
        Ok(model)
    }

    /// The format version of the file.
    pub fn version(&self) -> u32 {
        self.header.version
    }

    /// The whole file.
    pub fn bytes(&self) -> &'m [u8] {
        self.bytes
    }

    /// The section table.
    pub fn sections(&self) -> &'m [Section] {
        self.sections
    }

    /// The bytes of a section of this model.
    pub fn contents(&self, section: &Section) -> Option<&'m [u8]> {
        range(self.bytes, section.offset.get(), section.length.get())
    }

    /// The component with this tag, or [`Error::WrongKind`].
    pub fn component(&self, tag: Tag) -> Result<Component<'m>> {
        let present = self.sections.iter().any(|section| section.component == tag);
        present.then_some(Component { model: *self, tag }).ok_or(Error::WrongKind)
    }
}

fn range(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(length).ok()?)
}

/// The sections of a model that belong to one component.
#[derive(Clone, Copy)]
pub struct Component<'m> {
    model: Model<'m>,
    tag: Tag,
}

impl<'m> Component<'m> {
    /// The bytes of a section, if it is there.
    #[inline(never)]
    pub fn find(&self, tag: Tag) -> Option<&'m [u8]> {
        let section = self.model.sections.iter().find(|s| s.component == self.tag && s.tag == tag)?;
        self.model.contents(section)
    }

    /// A section as an array. One that is missing or ragged is [`Error::Corrupt`].
    pub fn slice<T: Plain>(&self, tag: Tag) -> Result<&'m [T]> {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        self.whole_values(tag, size_of::<T>(), align_of::<T>()).map(cast).ok_or(Error::Corrupt)
    }

    /// The part of [`slice`](Self::slice) that all types can share.
    #[inline(never)]
    fn whole_values(&self, tag: Tag, size: usize, alignment: usize) -> Option<&'m [u8]> {
        let bytes = self.find(tag)?;
        (bytes.len().is_multiple_of(size) && bytes.as_ptr().addr().is_multiple_of(alignment)).then_some(bytes)
    }

    /// A section that holds exactly one value.
    pub fn value<T: Plain>(&self, tag: Tag) -> Result<&'m T> {
        match self.slice(tag)? {
            [value] => Ok(value),
            _ => Err(Error::Corrupt),
        }
    }
}

/// Splits `count` values off the front of `bytes`, for a section that holds several arrays.
pub fn take<'m, T: Plain>(bytes: &mut &'m [u8], count: usize) -> Result<&'m [T]> {
    const { assert!(align_of::<T>() <= ALIGNMENT) };
    let values = cast(bytes).get(..count).ok_or(Error::Corrupt)?;
    *bytes = bytes.get(size_of_val(values)..).unwrap_or_default();
    Ok(values)
}
