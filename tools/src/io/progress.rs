//! Progress bars, which show only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar on standard error for a stage of `steps` steps, or a counter if that is unknown. It clears
/// itself when dropped.
pub fn progress_bar(stage: &str, steps: Option<u64>) -> ProgressBar {
    let (bar, template) = match steps {
        Some(steps) => (ProgressBar::new(steps), "{msg:28} {wide_bar} {percent:>3}% {elapsed:>4}"),
        None => (ProgressBar::no_length(), "{msg:28} {spinner} {human_pos} {elapsed:>4}"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style).with_message(stage.to_owned()).with_finish(ProgressFinish::AndClear)
}
