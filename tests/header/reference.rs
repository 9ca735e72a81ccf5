//! Turns the header into docs/c-reference.md.

/// The section that a name belongs in, by its prefix.
fn section_of(name: &str) -> usize {
    let name = name.to_lowercase();
    let is_in =
        |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(&format!("dunnock_{prefix}")));
    SECTIONS.iter().position(|section| is_in(section.1)).unwrap_or(0)
}

const SECTIONS: [(&str, &[&str]); 9] = [
    ("Models, memory and statuses", &[]),
    ("Translation", &["transl", "phrase", "max_features", "rescor"]),
    ("N-gram models", &["lm"]),
    ("Dictation", &["asr"]),
    ("Voice commands", &["list", "slot", "event"]),
    ("Scores from a neural model", &["ctc"]),
    ("Speech to translation", &["interpret"]),
    ("Parsing", &["parse", "node"]),
    ("Hidden Markov models", &["hmm"]),
];

fn uncomment(comment: &str) -> String {
    let lines = comment.lines().filter_map(|line| line.trim().strip_prefix('*').filter(|rest| *rest != "/"));
    lines.map(str::trim).collect::<Vec<_>>().join(" ").replace("  ", " ")
}

/// A constant or an opaque type becomes an item of a list; a struct or a call gets its declaration.
fn entry(comment: &str, declaration: &str) -> (usize, bool, String) {
    let mut words = declaration.split(|next: char| !next.is_alphanumeric() && next != '_');
    let name = words.find(|word| word.to_lowercase().starts_with("dunnock_")).unwrap();
    let about = uncomment(comment);
    let (is_item, text) = if let Some(value) = declaration.strip_prefix(&format!("#define {name} ")) {
        (true, format!("- `{name}` ({}): {about}\n", value.trim()))
    } else if declaration.contains('(') && !declaration.contains('{') {
        let line = declaration.split_whitespace().collect::<Vec<_>>().join(" ").replace("struct ", "");
        (false, format!("\n### {name}\n\n`{line}`\n\n{about}\n"))
    } else if let Some((_, body)) = declaration.split_once('{') {
        let fields = body.rsplit_once('}').unwrap().0.split("/**").skip(1).map(|field| {
            let (comment, code) = field.split_once("*/").unwrap();
            let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
            format!("- `{}`: {}\n", code.trim_end_matches(';'), uncomment(comment))
        });
        (false, format!("\n### {name}\n\n{about}\n\n{}", fields.collect::<String>()))
    } else {
        (true, format!("- `{name}`: {about}\n"))
    };
    (section_of(name), !is_item, text)
}

pub fn page(header: &str) -> String {
    let mut entries: Vec<_> = (header.split("\n/**").skip(1))
        .map(|item| item.split_once("*/\n").unwrap())
        .map(|(comment, rest)| entry(comment, rest.split("\n\n").next().unwrap()))
        .collect();
    entries.sort_by_key(|entry| (entry.0, entry.1));
    let mut page = String::from(
        "# C reference\n\nGenerated from [dunnock.h](../include/dunnock.h). [C and C++](c-api.md) has the conventions.\n",
    );
    for section in entries.chunk_by(|a, b| a.0 == b.0) {
        page += &format!("\n## {}\n\n", SECTIONS[section[0].0].0);
        page.extend(section.iter().map(|entry| entry.2.as_str()));
    }
    page
}
