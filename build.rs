//! Embeds `knowledge/<provider>/<id>.toml` with an index of types, so that a run parses only the rules that it needs.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use toml::{Table, Value};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=knowledge");
    // One string holds all the texts, so that reading the index loads none of their pages.
    let (mut index, mut texts) = (String::from("&[\n"), String::new());
    for provider in
        entries(&Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("knowledge"))?.iter().filter(|p| p.is_dir())
    {
        for file in entries(provider)?.iter().filter(|file| file.extension().is_some_and(|e| e == "toml")) {
            let text = fs::read_to_string(file)?;
            let rule: Table = text.parse().map_err(|e| format!("{}: {e}", file.display()))?;
            let id = file.file_stem().unwrap_or_default();
            writeln!(index, "({id:?}, &{:?}, {:?}),", type_globs(&rule), texts.len()..texts.len() + text.len())?;
            texts += &text;
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("rules.txt"), texts)?;
    Ok(fs::write(out.join("rules.rs"), index + "]")?)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// A test checks that this agrees with `Rule::type_globs`.
fn type_globs(rule: &Table) -> Vec<&str> {
    fn list(value: Option<&Value>) -> &[Value] {
        value.map_or(&[], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
    }
    let mut globs: Vec<_> = list(rule.get("types")).iter().filter_map(Value::as_str).collect();
    for matcher in list(rule.get("match")) {
        globs.extend(list(matcher.get("types")).iter().filter_map(Value::as_str));
        globs.extend(matcher.get("on").and_then(Value::as_table).into_iter().flat_map(Table::keys).map(String::as_str));
    }
    globs.retain(|glob| !glob.starts_with('!'));
    globs
}
