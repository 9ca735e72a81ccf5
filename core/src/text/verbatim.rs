//! Recognises what must come through a translation untouched.

use super::chars::{is_among, Class, class, from, is_unspaced, run};

/// No placeholder, tag or name of a mailbox is looked for beyond this many bytes, which keeps time linear.
const REACH: usize = 80;

/// The length of the address, placeholder, tag or handle that starts `text`, if one does.
pub fn length(text: &str) -> Option<usize> {
    let near = &text.as_bytes()[..text.len().min(REACH)];
    let name = |start: usize| Some(start + count(near.get(start..)?, is_name)).filter(|&end| end > start);
    match near {
        [b'{', ..] | [b'$', b'{', ..] => braces(near),
        [b'%', ..] => format_specifier(near),
        [b'<', b'/' | b'a'..=b'z' | b'A'..=b'Z', ..] => Some(near.iter().position(|&byte| byte == b'>')? + 1),
        [b'&', b'#' | b'a'..=b'z', ..] => name(2).filter(|&end| near.get(end) == Some(&b';')).map(|end| end + 1),
        [b'@' | b'#' | b'$', b'a'..=b'z' | b'A'..=b'Z', ..] => {
            Some(1 + run(from(text, 1), |character| character == '_' || matches!(class(character), Class::Letter | Class::Digit | Class::Mark)))
        }
        [b'/' | b'~', ..] | [b'A'..=b'Z', b':', b'\\', ..] => path(text, near),
        [first, ..] if first.is_ascii_alphanumeric() => address(text, near),
        _ => None,
    }
}

fn is_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// `<[u8]>::contains` does the same with a search made for long slices.
fn has(bytes: &[u8], byte: &u8) -> bool {
    bytes.iter().position(|other| other == byte).is_some()
}

fn count(bytes: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| test(byte)).count()
}

/// `{name}`, `{{ name }}` or `${name}`.
fn braces(near: &[u8]) -> Option<usize> {
    let mut depth = 0;
    let closes = |&byte: &u8| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b'}' && depth == 0
    };
    Some(near.iter().position(closes)? + 1)
}

/// `%s`, `%1$d`, `%.2f`, `%@`, `%(name)s` or `%NAME%`.
fn format_specifier(near: &[u8]) -> Option<usize> {
    let rest = near.get(1..)?;
    let name = count(rest, is_name);
    if name > 1 && rest.get(name) == Some(&b'%') {
        return Some(name + 2);
    }
    let key = if rest.first() == Some(&b'(') { rest.iter().position(|&byte| byte == b')')? + 1 } else { 0 };
    let end = key + count(rest.get(key..)?, |byte| matches!(byte, b'0'..=b'9' | b'$' | b'.' | b'-' | b'+' | b'#' | b'l' | b'h' | b'z'));
    let converts = has(b"sdiufFeEgGxXocpr@", rest.get(end)?);
    (converts && !rest.get(end + 1).is_some_and(u8::is_ascii_alphabetic)).then_some(end + 2)
}

/// `/usr/bin`, `~/notes` or `C:\Users`.
fn path(text: &str, near: &[u8]) -> Option<usize> {
    let first_name = count(near.get(1..)?, is_name);
    (near.get(1 + first_name).is_some_and(|next| has(b"/:", next)) && near.get(1) != Some(&b'/') || near.starts_with(b"~/")).then(|| extent(text))
}

/// A URL or an e-mail address.
fn address(text: &str, near: &[u8]) -> Option<usize> {
    let head = count(near, |byte| is_name(byte) || has(b".+-", byte));
    let (host, rest) = near.split_at_checked(head)?;
    let is_address = match rest {
        [b':', b'/', b'/', ..] => true,
        [b'@', next, ..] => next.is_ascii_alphanumeric(),
        [b'/', ..] if has(host, &b'.') && host.last().is_some_and(u8::is_ascii_alphabetic) => true,
        _ => head > 4 && host.starts_with(b"www."),
    };
    is_address.then(|| extent(text))
}

/// The length of an address or a path, without the punctuation that follows it.
fn extent(text: &str) -> usize {
    let inside = |character| class(character) != Class::Space && !is_unspaced(character) && !is_among(character, "<>\"«»“”…");
    let mut address = text.as_bytes().get(..run(text, inside)).unwrap_or_default();
    let opens = has(address, &b'(');
    while let [rest @ .., last] = address
        && (has(b".,;:!?']}", last) || (*last == b')' && !opens))
    {
        address = rest;
    }
    address.len().max(1)
}
