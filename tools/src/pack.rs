//! Writes the `.dnk` container that [`dunnock_core::format`] defines.

use anyhow::Result;
use dunnock_core::Model;
use dunnock_core::format::{self, Header, SECTION_ALIGNMENT, Section, Tag};
use zerocopy::{Immutable, IntoBytes};

use crate::io::ModelFile;

/// Collects sections and lays them out as a model. The same sections give the same bytes.
#[derive(Clone, Default)]
pub struct Packer {
    sections: Vec<(Tag, Tag, Vec<u8>)>,
    version: u32,
}

impl Packer {
    /// Adds a section, which is a value or an array, in place of any of the same name.
    pub fn add<T: IntoBytes + Immutable + ?Sized>(&mut self, component: Tag, tag: Tag, contents: &T) {
        self.add_bytes(component, tag, contents.as_bytes().to_vec());
    }

    /// The same without a copy.
    pub fn add_bytes(&mut self, component: Tag, tag: Tag, contents: Vec<u8>) {
        self.sections.retain(|section| (section.0, section.1) != (component, tag));
        self.sections.push((component, tag, contents));
    }

    /// Copies the component `from` of another model, under the name `to`.
    pub fn copy_component(&mut self, model: &Model, from: Tag, to: Tag) {
        for section in model.sections().iter().filter(|section| section.component == from) {
            self.copy_section(model, section, to);
        }
    }

    /// Copies every section of another model.
    pub fn copy_all(&mut self, model: &Model) {
        model.sections().iter().for_each(|section| self.copy_section(model, section, section.component));
    }

    fn copy_section(&mut self, model: &Model, section: &Section, component: Tag) {
        self.require_version(model.version());
        self.add(component, section.tag, model.contents(section).unwrap_or_default());
    }

    /// Notes that a section needs this format version. A file has the lowest that will do, so that older
    /// libraries open it if they can.
    pub fn require_version(&mut self, version: u32) {
        self.version = self.version.max(version);
    }

    /// The length that the file would have.
    pub fn size(&self) -> usize {
        self.table().1
    }

    fn table(&self) -> (Vec<Section>, usize) {
        let mut end = size_of::<Header>() + self.sections.len() * size_of::<Section>();
        let entries = self.sections.iter().map(|&(component, tag, ref contents)| {
            let offset = end.next_multiple_of(SECTION_ALIGNMENT);
            end = offset + contents.len();
            Section { component, tag, offset: (offset as u64).into(), length: (contents.len() as u64).into() }
        });
        (entries.collect(), end)
    }

    /// The finished model.
    pub fn finish(self) -> Result<ModelFile> {
        let (table, length) = self.table();
        ModelFile::build(length, |file| {
            for (entry, (_, _, contents)) in table.iter().zip(self.sections) {
                file[entry.offset.get() as usize..][..contents.len()].copy_from_slice(&contents);
            }
            let (head, body) = file.split_at_mut(size_of::<Header>());
            body[..size_of_val(&*table)].copy_from_slice(table.as_bytes());
            let sections = table.len() as u32;
            let header = Header {
                magic: format::MAGIC,
                version: self.version.max(1),
                sections,
                length: (length as u64).into(),
                checksum: format::checksum(body, sections).into(),
            };
            head.copy_from_slice(header.as_bytes());
        })
    }
}
