//! The JSON form of a model.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use hashbrown::HashMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Definition, Emissions, Gaussian, Mixtures, Transitions};
use crate::io::read_text;
use crate::words::Words;

const MAX_BYTES: usize = 1 << 30;

/// The aliases are hmmlearn's names.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    states: Option<Vec<Value>>,
    #[serde(alias = "startprob", alias = "startprob_")]
    start: Vec<f64>,
    #[serde(default)]
    end: Vec<f64>,
    #[serde(alias = "transmat", alias = "transmat_")]
    transitions: Option<Vec<Vec<f64>>>,
    arcs: Option<Vec<(Value, Value, f64)>>,
    symbols: Option<Vec<Value>>,
    #[serde(alias = "emissionprob", alias = "emissionprob_")]
    emissions: Option<Vec<Value>>,
    #[serde(alias = "weights_")]
    weights: Option<Value>,
    #[serde(alias = "means_")]
    means: Option<Value>,
    #[serde(alias = "covars", alias = "covars_")]
    covariances: Option<Value>,
    covariance_type: Option<String>,
}

/// Names may be strings or numbers.
fn name(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The shape and the numbers of nested arrays.
fn flatten(value: &Value, field: &str) -> Result<(Vec<usize>, Vec<f64>)> {
    fn gather(value: &Value, shape: &[usize], numbers: &mut Vec<f64>) -> Option<()> {
        let Some((&length, inner)) = shape.split_first() else {
            return value.as_f64().map(|x| numbers.push(x));
        };
        value
            .as_array()
            .filter(|items| items.len() == length)?
            .iter()
            .try_for_each(|item| gather(item, inner, numbers))
    }
    let firsts = std::iter::successors(value.as_array(), |items| items.first()?.as_array());
    let (shape, mut numbers): (Vec<usize>, _) = (firsts.map(Vec::len).collect(), Vec::new());
    gather(value, &shape, &mut numbers)
        .with_context(|| format!("`{field}` must be numbers in rows of equal length"))?;
    Ok((shape, numbers))
}

impl Fields {
    fn transitions(&self, states: &[String]) -> Result<Transitions> {
        let arcs = match (&self.transitions, &self.arcs) {
            (Some(rows), None) => {
                let square = rows.iter().all(|row| row.len() == states.len());
                ensure!(square, "each row of `transitions` must have {} values", states.len());
                return Ok(Transitions::Dense(rows.concat()));
            }
            (None, Some(arcs)) => arcs,
            _ => bail!("give either `transitions` or `arcs`"),
        };
        let mut by_name: HashMap<&str, Option<u32>> = HashMap::new();
        for (id, name) in (0..).zip(states) {
            by_name.entry(name).and_modify(|shared| *shared = None).or_insert(Some(id));
        }
        let state = |value: &Value| {
            let found = value
                .as_str()
                .map_or(value.as_u64().and_then(|id| id.try_into().ok()), |name| *by_name.get(name)?);
            found.with_context(|| format!("`arcs`: {value} is not the name or number of one state"))
        };
        let mut arcs = arcs
            .iter()
            .map(|(from, to, p)| Ok((state(from)?, state(to)?, *p)))
            .collect::<Result<Vec<_>>>()?;
        arcs.sort_by_key(|&(from, to, _)| (to, from));
        Ok(Transitions::Sparse(arcs))
    }

    fn discrete(&self, rows: &[Value]) -> Result<Emissions> {
        ensure!(rows.len() == self.start.len(), "`emissions` must have a row for each state");
        let names: Vec<String> = match &self.symbols {
            Some(symbols) => symbols.iter().map(name).collect(),
            None => (0..rows.first().and_then(Value::as_array).map_or(0, Vec::len))
                .map(|id| id.to_string())
                .collect(),
        };
        let mut symbols: Words = names.iter().collect();
        ensure!(symbols.len() == names.len(), "`symbols` names a symbol twice");
        let mut emitters = vec![Vec::new(); names.len()];
        for (state, row) in (0..).zip(rows) {
            let entries: Vec<(u32, &Value)> = match row {
                Value::Array(values) if values.len() == names.len() => (0..).zip(values).collect(),
                Value::Object(values) => values.iter().map(|(symbol, p)| (symbols.add(symbol), p)).collect(),
                _ => bail!("row {state} of `emissions` must be {} numbers, or an object", names.len()),
            };
            emitters.resize(symbols.len(), Vec::new());
            for (symbol, p) in entries {
                let p = p.as_f64().with_context(|| format!("`emissions`: {p} is not a number"))?;
                emitters[symbol as usize].extend((p != 0.0).then_some((state, p)));
            }
        }
        Ok(Emissions::Discrete(symbols, emitters))
    }

    fn gaussian(&self, means: &Value) -> Result<Emissions> {
        let (shape, means) = flatten(means, "means")?;
        let (per_state, size) = match shape[..] {
            [_, size] => (1, size),
            [_, per_state, size] => (per_state, size),
            _ => bail!("`means` must be states by dimensions, or states by mixtures by dimensions"),
        };
        Mixtures::check_sizes(size, per_state)?;
        let (owners, count) = (&shape[..shape.len() - 1], means.len() / size);
        let weights = match &self.weights {
            Some(weights) => flatten(weights, "weights")?.1,
            None => vec![1.0; self.start.len()],
        };
        ensure!(
            weights.len() == count,
            "`means` and `weights` must have an entry for each Gaussian of each state"
        );
        let (mut found, mut values) =
            flatten(self.covariances.as_ref().context("`means` needs `covariances`")?, "covariances")?;
        if owners.len() == 1 && found == [count * size, size, size] {
            // hmmlearn repeats each spherical covariance once for each dimension.
            values = values.chunks(size * size).step_by(size).flatten().copied().collect();
            found[0] = count;
        }
        let tied = self.covariance_type.as_deref() == Some("tied")
            && found == [&owners[..owners.len() - 1], &[size, size]].concat();
        let (length, sharers) = match found.strip_prefix(owners) {
            _ if tied => (size * size, if owners.len() == 1 { count } else { per_state }),
            Some([]) => (1, 1),
            Some(&[length]) if length == size => (size, 1),
            Some(&[rows, columns]) if (rows, columns) == (size, size) => (size * size, 1),
            _ => bail!("`covariances` of shape {found:?} do not suit `means` of shape {shape:?}"),
        };
        let matrices = length > size;
        let full = matrices
            && values.iter().enumerate().any(|(at, &value)| value != 0.0 && at % length % (size + 1) != 0);
        let gaussians = weights.iter().zip(means.chunks(size)).enumerate().map(|(index, (&weight, mean))| {
            let given = values[index / sharers * length..][..length].iter().copied();
            let covariance = match (full, matrices) {
                (true, _) => given.collect(),
                (false, true) => given.step_by(size + 1).collect(),
                (false, false) => given.cycle().take(size).collect(),
            };
            Gaussian { weight, mean: mean.to_vec(), covariance }
        });
        Ok(Emissions::Gaussian(Mixtures {
            dimensions: size,
            per_state,
            full,
            gaussians: gaussians.collect(),
        }))
    }
}

impl Definition {
    /// Reads a JSON file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_json(&read_text(path, MAX_BYTES)?.replace('\u{a0}', " "))
            .with_context(|| path.display().to_string())
    }

    /// Reads the JSON form.
    pub fn from_json(text: &str) -> Result<Self> {
        let fields: Fields = serde_json::from_str(text)?;
        let states: Vec<String> = match &fields.states {
            Some(names) => names.iter().map(name).collect(),
            None => (0..fields.start.len()).map(|id| id.to_string()).collect(),
        };
        let one_word = |name: &&String| !name.is_empty() && !name.contains(char::is_whitespace);
        if let Some(name) = states.iter().find(|name| !one_word(name)) {
            bail!("the state name {name:?} must be one word, because a path is written as words");
        }
        let stray = fields.means.is_none() && (fields.covariances.is_some() || fields.weights.is_some());
        ensure!(!stray, "`covariances` and `weights` need `means`");
        let emissions = match (&fields.emissions, &fields.means) {
            (None, None) if fields.symbols.is_some() => bail!("`symbols` needs `emissions`"),
            (None, None) => Emissions::Supplied,
            (Some(rows), None) => fields.discrete(rows)?,
            (None, Some(means)) => fields.gaussian(means)?,
            _ => bail!("give `emissions` or `means`, not both"),
        };
        let transitions = fields.transitions(&states)?;
        let definition = Self { states, start: fields.start, end: fields.end, transitions, emissions };
        definition.check().map(|()| definition)
    }

    /// The JSON form.
    pub fn to_json(&self) -> Value {
        let mut fields = json!({ "states": self.states, "start": self.start });
        if !self.end.is_empty() {
            fields["end"] = json!(self.end);
        }
        match &self.transitions {
            Transitions::Dense(rows) => fields["transitions"] = rows.chunks(self.states.len()).collect(),
            Transitions::Sparse(arcs) => fields["arcs"] = json!(arcs),
        }
        match &self.emissions {
            Emissions::Supplied => {}
            Emissions::Discrete(symbols, emitters) => {
                let mut rows = vec![Map::new(); self.states.len()];
                for (symbol, emitters) in symbols.iter().zip(emitters) {
                    for &(state, p) in emitters {
                        rows[state as usize].insert(symbol.into(), p.into());
                    }
                }
                (fields["symbols"], fields["emissions"]) = (symbols.iter().collect(), rows.into());
            }
            Emissions::Gaussian(mixtures) => {
                let table = |field: &dyn Fn(&Gaussian) -> Value| -> Value {
                    let states = mixtures.gaussians.chunks(mixtures.per_state);
                    states.map(|gaussians| gaussians.iter().map(field).collect::<Value>()).collect()
                };
                fields["weights"] = table(&|gaussian| gaussian.weight.into());
                fields["means"] = table(&|gaussian| json!(gaussian.mean));
                fields["covariances"] = table(&|gaussian| match mixtures.full {
                    true => gaussian.covariance.chunks(mixtures.dimensions).collect(),
                    false => json!(gaussian.covariance),
                });
            }
        }
        fields
    }
}
