//! The rules of a JSGF file and of those that it imports, with every name resolved.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hashbrown::HashMap;

use super::jsgf::{self, Definition, Expansion, Kind};
use super::{GrammarOptions, MAX_FILE_BYTES, Place};
use crate::io::read_text;

/// The most files in one grammar.
const MAX_FILES: usize = 256;
const EXTENSIONS: [&str; 4] = ["gram", "jsgf", "gram.gz", "jsgf.gz"];

pub struct Rules {
    pub all: Vec<Definition>,
    /// The indexes of the intents, and of the lists.
    pub intents: Vec<usize>,
    pub lists: Vec<usize>,
}

/// What a file defines and imports.
#[derive(Default)]
struct Scope {
    name: String,
    imports: Vec<(String, Place)>,
    exact: HashMap<String, usize>,
    folded: HashMap<String, usize>,
}

impl Scope {
    fn get(&self, name: &str) -> Option<usize> {
        self.exact.get(name).or_else(|| self.folded.get(&name.to_lowercase())).copied()
    }
}

#[derive(Default)]
struct Loader {
    folder: PathBuf,
    scopes: Vec<Scope>,
    /// The scope of each grammar's name, as files have asked for it.
    loaded: HashMap<String, usize>,
    rules: Vec<Definition>,
    /// The scope of each rule.
    owners: Vec<usize>,
}

impl Rules {
    pub fn read(path: &Path, text: &str, options: &GrammarOptions) -> Result<Self> {
        let mut loader = Loader { folder: path.parent().unwrap_or(path).into(), ..Loader::default() };
        loader.add(jsgf::parse(path, text)?)?;
        let start = Place { file: path.display().to_string().into(), line: 1, column: 1 };
        let public = (0..loader.rules.len()).filter(|&rule| loader.rules[rule].public).collect();
        let bare = |name: &String| name.trim_matches(['<', '>']).to_owned();
        let find = |name: String| {
            loader.scopes[0].get(&name).with_context(|| format!("{} has no rule <{name}>", path.display()))
        };
        let chosen = options.rules.iter().map(bare).map(find).collect::<Result<Vec<_>>>()?;
        let intents: Vec<usize> = if chosen.is_empty() { public } else { chosen };
        ensure!(!intents.is_empty(), "{start}: the grammar has no public rule");
        let mut lists = Vec::new();
        for name in options.lists.iter().map(bare) {
            let body = Expansion { kind: Kind::Alternatives(Vec::new()), place: start.clone() };
            let rule = match loader.scopes[0].get(&name) {
                Some(rule) => rule,
                None => loader.define(0, Definition { name, public: false, place: start.clone(), body })?,
            };
            lists.extend((!lists.contains(&rule)).then_some(rule));
        }
        loader.resolve_all()?;
        Ok(Self { all: loader.rules, intents, lists })
    }
}

/// The last part of a dotted name.
fn simple(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

impl Loader {
    fn add(&mut self, file: jsgf::File) -> Result<usize> {
        let scope = self.scopes.len();
        self.loaded.entry(file.name.clone()).or_insert(scope);
        self.scopes.push(Scope { name: file.name, imports: file.imports, ..Scope::default() });
        file.definitions.into_iter().try_for_each(|definition| self.define(scope, definition).map(drop))?;
        Ok(scope)
    }

    fn define(&mut self, scope: usize, definition: Definition) -> Result<usize> {
        let (index, name) = (self.rules.len(), &definition.name);
        if let Some(earlier) = self.scopes[scope].exact.insert(name.clone(), index) {
            let line = self.rules[earlier].place.line;
            return Err(definition.place.error(format_args!("<{name}> is already defined on line {line}")));
        }
        self.scopes[scope].folded.entry(name.to_lowercase()).or_insert(index);
        self.rules.push(definition);
        self.owners.push(scope);
        Ok(index)
    }

    /// Grammar `a.b` is in `a/b.gram`, `a.b.gram` or `b.gram`, beside the main file.
    fn load(&mut self, grammar: &str, place: &Place) -> Result<usize> {
        if let Some(&scope) = self.loaded.get(grammar) {
            return Ok(scope);
        }
        let is_name = !grammar.contains(['/', '\\']) && grammar.split('.').all(|part| !part.is_empty());
        ensure!(is_name, place.error(format_args!("`{grammar}` is not the name of a grammar")));
        ensure!(self.scopes.len() < MAX_FILES, "{place}: imports are past the limit of {MAX_FILES} files");
        let stems = [
            grammar.replace('.', "/"),
            grammar.into(),
            simple(grammar).into(),
            simple(grammar).to_lowercase(),
        ];
        let mut paths =
            stems.iter().flat_map(|stem| EXTENSIONS.map(|end| self.folder.join(format!("{stem}.{end}"))));
        let path = paths.find(|path| path.is_file()).ok_or_else(|| {
            place.error(format_args!(
                "cannot find the grammar {grammar}: there is no {}.gram beside it",
                stems[0]
            ))
        })?;
        let scope = self.add(jsgf::parse(&path, &read_text(&path, MAX_FILE_BYTES)?)?)?;
        self.loaded.insert(grammar.into(), scope);
        Ok(scope)
    }

    /// Resolving a rule may load more, which are then resolved in their turn.
    fn resolve_all(&mut self) -> Result<()> {
        let mut rule = 0;
        while let Some(&scope) = self.owners.get(rule) {
            if rule == 0 || self.owners[rule - 1] != scope {
                self.check_imports(scope)?;
            }
            let empty = Expansion { kind: Kind::Sequence(Vec::new()), place: self.rules[rule].place.clone() };
            let mut body = std::mem::replace(&mut self.rules[rule].body, empty);
            self.resolve(scope, &mut body)?;
            self.rules[rule].body = body;
            rule += 1;
        }
        Ok(())
    }

    fn check_imports(&mut self, scope: usize) -> Result<()> {
        for (import, place) in self.scopes[scope].imports.clone() {
            let (grammar, rule) = import
                .rsplit_once('.')
                .ok_or_else(|| place.error("an import is <grammar.rule> or <grammar.*>"))?;
            let source = self.load(grammar, &place)?;
            if rule != "*" {
                self.public_rule(source, rule, &place)?;
            }
        }
        Ok(())
    }

    fn public_rule(&self, scope: usize, name: &str, place: &Place) -> Result<usize> {
        let (grammar, rule) = (&self.scopes[scope].name, self.scopes[scope].get(name));
        let rule = rule.filter(|&rule| self.rules[rule].public);
        rule.ok_or_else(|| place.error(format_args!("the grammar {grammar} has no public rule <{name}>")))
    }

    fn resolve(&mut self, scope: usize, expansion: &mut Expansion) -> Result<()> {
        match &mut expansion.kind {
            Kind::Word(_) => {}
            Kind::Rule(name, index) => match self.find(scope, name, &expansion.place)? {
                Some(rule) => *index = rule,
                None if name.eq_ignore_ascii_case("null") => expansion.kind = Kind::Sequence(Vec::new()),
                None if name.eq_ignore_ascii_case("void") => expansion.kind = Kind::Alternatives(Vec::new()),
                None => return Err(expansion.place.error(format_args!("the rule <{name}> is not defined"))),
            },
            Kind::Sequence(parts) => parts.iter_mut().try_for_each(|part| self.resolve(scope, part))?,
            Kind::Alternatives(choices) => {
                choices.iter_mut().try_for_each(|choice| self.resolve(scope, &mut choice.1))?
            }
            Kind::Optional(inner) | Kind::Repeat(inner) | Kind::Tagged { inner, .. } => {
                self.resolve(scope, inner)?
            }
        }
        Ok(())
    }

    fn find(&mut self, scope: usize, name: &str, place: &Place) -> Result<Option<usize>> {
        let own = &self.scopes[scope];
        let imports = own.imports.iter().filter_map(|(import, _)| import.rsplit_once('.'));
        if let Some((grammar, rule)) = name.rsplit_once('.') {
            if grammar == own.name || grammar == simple(&own.name) {
                return Ok(own.get(rule));
            }
            let full = imports
                .map(|import| import.0)
                .find(|&full| simple(full) == grammar)
                .unwrap_or(grammar)
                .to_owned();
            let source = self.load(&full, place)?;
            return self.public_rule(source, rule, place).map(Some);
        }
        if let Some(rule) = own.get(name) {
            return Ok(Some(rule));
        }
        let offered = imports.filter(|&(_, rule)| rule == "*" || rule.eq_ignore_ascii_case(name));
        let mut found = offered.filter_map(|(grammar, _)| self.scopes[self.loaded[grammar]].get(name));
        let first = found.find(|&rule| self.rules[rule].public);
        let ambiguous = found.any(|rule| self.rules[rule].public && Some(rule) != first);
        ensure!(
            !ambiguous,
            place.error(format_args!("several imports have <{name}>; write <grammar.{name}>"))
        );
        Ok(first)
    }
}
