//! Moses's text formats.

mod export;
mod ini;
mod tables;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub use export::{FILES, export};
pub use ini::Ini;

use super::System;
use crate::io::TextReader;
use crate::lm::{self, NgramsBuilder};

/// Reads a moses.ini and the files that it names.
pub fn import(path: &Path) -> Result<System> {
    Ini::read(path)?.load()
}

impl Ini {
    /// The files that it names.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        [Some(&self.table), self.reordering.as_ref().map(|reordering| &reordering.0), self.lm.as_ref()]
            .into_iter()
            .flatten()
    }

    /// Reads those files.
    pub fn load(self) -> Result<System> {
        let read_lm = || match &self.lm {
            Some(path) => lm::read(path),
            None => NgramsBuilder::new(1).finish().context("an empty model has no duplicates"),
        };
        let read_tables = || {
            let mut table = tables::read_phrases(TextReader::open(&self.table)?, &self)?;
            if let Some((path, by_target)) = &self.reordering {
                tables::read_reordering(TextReader::open(path)?, &mut table, &self, *by_target)?;
            }
            anyhow::Ok(table)
        };
        let (table, lm) = rayon::join(read_tables, read_lm);
        let lm = lm?;
        ensure!(
            lm.orders.len() <= self.lm_order,
            "{} has order {}, and order={} is not supported for it; correct the moses.ini",
            self.lm.as_deref().unwrap_or(Path::new("")).display(),
            lm.orders.len(),
            self.lm_order
        );
        Ok(System {
            table: table?,
            lm,
            features: self.features,
            distortion_limit: self.distortion_limit,
            table_limit: self.table_limit,
            rules: None,
            classes: None,
            attachments: Vec::new(),
        })
    }
}
