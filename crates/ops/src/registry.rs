//! Tanks and functions by name.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use pourback_core::NDArray;
use pourback_text::Tokenizer;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::json::read;
use crate::tanks::{AnyTokenizer, Functions, Lemmatizer, Registered};
use crate::{AnyTank, Custom, Error, Plug, Result, Tank, Value};

/// The tanks, plug functions, tokenizers and lemmatizers that a saved graph may name. The default has the
/// built-in tanks.
#[derive(Debug, Clone)]
pub struct Registry {
    entries: Vec<Entry>,
    functions: Vec<Plug>,
    text: Functions,
}

/// One tank of a [`Registry`].
#[derive(Clone, Serialize)]
pub struct Entry {
    /// The name under which it is saved.
    pub name: String,
    /// What it does, in Markdown. Empty for a user's tank.
    pub summary: String,
    /// What else there is to know, such as what it keeps.
    pub details: String,
    /// The name and meaning of each parameter.
    pub parameters: Vec<(&'static str, String)>,
    #[serde(skip)]
    pub(crate) load: Arc<Load>,
    #[serde(skip)]
    pub(crate) example: Arc<MakeExample>,
}

type Load = dyn Fn(&RawValue) -> Result<AnyTank> + Send + Sync;
type MakeExample = dyn Fn(&NDArray) -> Result<Example> + Send + Sync;

/// A tank with a value for each slot.
#[derive(Debug, Clone)]
pub struct Example {
    /// The tank.
    pub tank: AnyTank,
    /// Its inputs.
    pub inputs: Vec<Value>,
}

impl Example {
    /// A tank with these inputs.
    pub fn new(tank: impl Into<AnyTank>, inputs: impl IntoIterator<Item: Into<Value>>) -> Self {
        Self { tank: tank.into(), inputs: inputs.into_iter().map(Into::into).collect() }
    }
}

impl Entry {
    /// A use of the tank in which `a` is the main input. The tank may yet refuse its type.
    pub fn example(&self, a: &NDArray) -> Result<Example> {
        (self.example)(a)
    }

    /// The tank with these parameters, which are as in a saved graph. If they name a user's tokenizer or lemmatizer,
    /// use [`Registry::tank`].
    pub fn tank(&self, parameters: &impl Serialize) -> Result<AnyTank> {
        (self.load)(&serde_json::value::to_raw_value(parameters)?)
    }

    pub(crate) fn new(name: &str, load: Arc<Load>, example: Arc<MakeExample>) -> Self {
        Self {
            name: name.into(),
            summary: String::new(),
            details: String::new(),
            parameters: Vec::new(),
            load,
            example,
        }
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Loads a tank that has no parameters.
pub(crate) fn without_parameters(tank: AnyTank) -> Arc<Load> {
    Arc::new(move |parameters| match read::<Option<BTreeMap<String, &RawValue>>>(parameters) {
        Ok(given) if given.iter().all(BTreeMap::is_empty) => Ok(tank.clone()),
        _ => Err(Error::Parameter("it has no parameters".into())),
    })
}

/// Reads parameters, of which all may have been left out.
pub(crate) fn parameters<T: DeserializeOwned>(json: &RawValue) -> Result<T> {
    read(json).or_else(|error| {
        if json.get() == "null" { read(&RawValue::from_string("{}".into())?) } else { Err(error) }
    })
}

impl Default for Registry {
    fn default() -> Self {
        Self::builtin().clone()
    }
}

impl Registry {
    /// The built-in tanks alone.
    pub fn builtin() -> &'static Self {
        static BUILTIN: LazyLock<Registry> = LazyLock::new(|| Registry {
            entries: crate::catalogue::entries(),
            functions: Vec::new(),
            text: Functions::default(),
        });
        &BUILTIN
    }

    /// Every tank.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The tank of this name.
    pub fn find(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// The tank of this name with these parameters, which are as in a saved graph.
    pub fn tank(&self, name: &str, parameters: &impl Serialize) -> Result<AnyTank> {
        self.load_named(name, &serde_json::value::to_raw_value(parameters)?)
    }

    /// Adds a tank that has no parameters. Its example has the main input in every slot.
    pub fn add(&mut self, tank: Custom) -> Result<()> {
        let (name, load) = (tank.name().to_owned(), without_parameters(tank.clone().into()));
        let example = move |a: &NDArray| Ok(Example::new(tank.clone(), vec![a; tank.ports().slots.len()]));
        self.insert(Entry::new(&name, load, Arc::new(example)))
    }

    /// Adds a type of tank that is saved with its parameters. Given its main input, `example` gives such a tank and
    /// all its inputs, for the [`conformance`](crate::conformance) suite.
    pub fn add_type<T: Tank + Serialize + DeserializeOwned + 'static>(
        &mut self,
        name: &str,
        example: impl Fn(&NDArray) -> Result<(T, Vec<Value>)> + Send + Sync + 'static,
    ) -> Result<()> {
        let load = |json: &RawValue| Ok(Custom::new(parameters::<T>(json)?).into());
        let example =
            move |a: &NDArray| example(a).map(|(tank, inputs)| Example::new(Custom::new(tank), inputs));
        self.insert(Entry::new(name, Arc::new(load), Arc::new(example)))
    }

    /// Adds a [function](Plug::function) for plugs.
    pub fn add_function(&mut self, function: Plug) -> Result<()> {
        match function.function_name() {
            None => {
                return Err(Error::Parameter(
                    "a constant is saved with its graph, and needs no registry".into(),
                ));
            }
            Some(name) if self.function(name).is_ok() => return Err(Error::DuplicateName(name.into())),
            Some(_) => self.functions.push(function),
        }
        Ok(())
    }

    /// Adds a tokenizer, and gives it as a parameter for tanks, which save only its name.
    pub fn add_tokenizer(&mut self, name: &str, tokenizer: Arc<dyn Tokenizer>) -> Result<AnyTokenizer> {
        Registered::add_to(&mut self.text.tokenizers, name, tokenizer).map(AnyTokenizer::Custom)
    }

    /// Adds a function from a word to its lemma, and gives it as a parameter for tanks, which save only its name.
    pub fn add_lemmatizer(
        &mut self,
        name: &str,
        lemma: impl Fn(&str) -> String + Send + Sync + 'static,
    ) -> Result<Lemmatizer> {
        Registered::add_to(&mut self.text.lemmatizers, name, Arc::new(lemma)).map(Lemmatizer::Custom)
    }

    fn insert(&mut self, entry: Entry) -> Result<()> {
        if self.find(&entry.name).is_some() {
            return Err(Error::DuplicateName(entry.name));
        }
        self.entries.push(entry);
        Ok(())
    }

    pub(crate) fn function(&self, name: &str) -> Result<&Plug> {
        let known = self.functions.iter().find(|function| function.function_name() == Some(name));
        known.ok_or_else(|| Error::Unregistered { what: "function", name: name.into() })
    }

    /// A tank from its name, or from a map of its name to its parameters. An error comes with the name.
    pub(crate) fn load(&self, json: &RawValue) -> Result<AnyTank, (String, Error)> {
        let only = |map: BTreeMap<String, _>| (map.len() == 1).then(|| map.into_iter().next()).flatten();
        let named = match json.get().starts_with('"') {
            true => read(json).ok().map(|name| (name, RawValue::NULL)),
            false => read(json).ok().and_then(only),
        };
        let unnamed = || {
            (
                "?".into(),
                Error::Parameter("a tank is a name, or a map from one name to its parameters".into()),
            )
        };
        let (name, parameters) = named.ok_or_else(unnamed)?;
        // The fits of tables that were poured in format 1 may give the family before the name.
        if name == "arithmetic" && parameters.get().starts_with('"') {
            return self.load(parameters);
        }
        self.load_named(&name, parameters).map_err(|cause| (name, cause))
    }

    fn load_named(&self, name: &str, parameters: &RawValue) -> Result<AnyTank> {
        let entry = self.find(name).ok_or_else(|| Error::Unregistered { what: "tank", name: name.into() })?;
        let mut tank = (entry.load)(parameters)?;
        self.text.supply(&mut tank).map(|()| tank)
    }
}
