//! Reading and writing files, and showing progress.

mod line_list;
mod lines;
mod model_file;
mod output;
mod progress;
mod text_reader;

pub use line_list::{Lines, tab_fields};
pub use lines::{map_lines, map_runs};
pub use model_file::ModelFile;
pub use output::{check_output, write_atomically};
pub use progress::progress_bar;
pub use text_reader::{MAX_LINE_BYTES, TextReader, compose_accents, open_bytes, read_text, unseen_cause};
