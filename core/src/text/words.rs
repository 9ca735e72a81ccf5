//! Splitting at white space.

/// The words of `text`, exactly as [`str::split_whitespace`] gives them, but eight bytes at a time.
#[inline]
pub fn split_words(text: &str) -> SplitWords<'_> {
    SplitWords { rest: text }
}

/// The iterator of [`split_words`].
#[derive(Clone)]
pub struct SplitWords<'t> {
    rest: &'t str,
}

impl<'t> SplitWords<'t> {
    /// The text after the last word that was given out.
    pub fn rest(&self) -> &'t str {
        self.rest
    }
}

impl<'t> Iterator for SplitWords<'t> {
    type Item = &'t str;

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn next(&mut self) -> Option<&'t str> {
        let mut end = 0;
        loop {
            end += printable_prefix(self.rest.as_bytes().get(end..)?);
            let (word, after) = self.rest.split_at_checked(end)?;
            let mut chars = after.chars();
            match chars.next() {
                Some(next) if !is_space(next) => end += next.len_utf8(),
                None if end == 0 => return None,
                _ => {
                    self.rest = chars.as_str();
                    if end > 0 {
                        return Some(word);
                    }
                }
            }
        }
    }
}

/// Unicode's White_Space, without the table that the standard library links for it.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn is_space(character: char) -> bool {
    character == ' '
        || matches!(character, '\t'..='\r' | '\u{85}' | '\u{a0}' | '\u{1680}' | '\u{2000}'..='\u{200a}')
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{202f}' | '\u{205f}' | '\u{3000}')
}

/// How many bytes at the start are ASCII and above the space.
#[inline(always)]
fn printable_prefix(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let mut rest = bytes;
    // Eight bytes at a time gain nothing on a microcontroller.
    while let Some((chunk, tail)) = rest.split_first_chunk().filter(|_| crate::kernel::VECTORS) {
        let chunk = u64::from_le_bytes(*chunk);
        let stops = (chunk.wrapping_sub(ONES * 0x21) | chunk) & (ONES * 0x80);
        if stops != 0 {
            return bytes.len() - rest.len() + stops.trailing_zeros() as usize / 8;
        }
        rest = tail;
    }
    bytes.len() - rest.len() + rest.iter().take_while(|byte| (0x21..0x80).contains(*byte)).count()
}
