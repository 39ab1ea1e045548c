//! What a change depends on besides its own block: providers, modules' versions, the backend, moves and wrappers.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;

use super::fragments::{self, Fragments};
use super::trees::start;
use super::{Node, Origins, Trace};
use crate::plan::ResourceChange;
use crate::plan::address::Address;
use crate::plan::path::Step;
use crate::schema::traits::{Merged, TRAITS};
use crate::source::graph::{ModuleInstance, Place};
use crate::source::module::Module;
use crate::source::syntax::{Access, Block, Expr};
use crate::source::{LOCK_FILE, is_local};

/// Files that can decide how Terraform is run: by a folder on their path, their name, or its ending.
const WRAPPER_FOLDERS: [&str; 6] = [".buildkite", ".circleci", ".gitea", ".github", "ci", "scripts"];
const WRAPPER_NAMES: [&str; 10] = [
    ".env",
    ".gitlab-ci",
    "atlantis",
    "azure-pipelines",
    "bitbucket-pipelines",
    "jenkinsfile",
    "justfile",
    "makefile",
    "mise",
    "taskfile",
];
const WRAPPER_ENDINGS: [&str; 7] = [".bash", ".env", ".hcl", ".mk", ".ps1", ".sh", ".tm"];

#[derive(Default)]
pub(super) struct Memory {
    wrapper: OnceCell<Trace>,
    backend: OnceCell<Trace>,
}

impl<'e> Origins<'e> {
    /// For what a workflow or a script passes to Terraform.
    pub(super) fn wrapper(&self) -> Trace {
        let find = || {
            let file =
                self.base.overlay.changed().filter_map(|(path, _)| self.shown(path)).find(|file| is_wrapper(file))?;
            Some(Trace::gap(format!("the pull request edits `{file}`, which may pass Terraform other values")))
        };
        self.surroundings.wrapper.get_or_init(|| find().unwrap_or_default()).clone()
    }

    pub(super) fn backend(&self) -> Trace {
        let find = || {
            let backends = ["backend", "cloud"].map(|kind| Step::Key(kind.to_owned()));
            let [new, old] = self.modules(self.graph.root()).map(|it| settings(it, &backends));
            (new != old).then(|| Trace::gap("the pull request edits the backend, so the base has another state"))
        };
        self.surroundings.backend.get_or_init(|| find().unwrap_or_default()).clone()
    }

    /// For a module whose code is not at hand in a tree that calls it. All that can be said is in its call.
    pub(super) fn unread(&self, scope: &Rc<ModuleInstance<'e>>) -> Option<Trace> {
        let loaded = self.loaded(scope);
        if loaded.iter().all(Option::is_some) {
            return None;
        }
        let Some(call) = scope.call_place() else {
            // A root module with no files at all is new.
            let is_new = loaded[0].is_some() && self.base.source.is_absent();
            return (!is_new).then(|| Trace::gap("the base's root module cannot be read"));
        };
        self.unread(&call.scope).or_else(|| {
            let calls = self.blocks(&call.scope, &call.address);
            let lacking = calls.into_iter().zip(loaded).find_map(|(call, loaded)| call.filter(|_| loaded.is_none()))?;
            Some(if source_of(lacking).is_some_and(is_local) {
                Trace::gap(format!("the code of `{}` cannot be read", call.qualified()))
            } else {
                self.remembered(Node::Name(scope.id, "unread".to_owned(), Vec::new()), || {
                    let files = self.files_passed(&call);
                    (self.arguments(&call) | files).indirectly() | self.version_moves(scope)
                })
            })
        })
    }

    /// Only one version of a downloaded module is at hand, so what a move changes cannot be told.
    pub(super) fn version_moves(&self, scope: &Rc<ModuleInstance<'e>>) -> Trace {
        let Some(call) = scope.call_place() else { return Trace::default() };
        self.remembered(Node::Name(scope.id, "version".to_owned(), Vec::new()), || {
            let moved = || {
                let [Some(new), Some(old)] = self.blocks(&call.scope, &call.address) else { return None };
                let argument = ["version", "source"].into_iter().find(|name| new.value(name) != old.value(name))?;
                if [new, old].iter().all(|it| source_of(it).is_some_and(is_local)) {
                    return None;
                }
                let why = format!("`{}` moves from {} to {}", call.qualified(), release(old), release(new));
                Some(Trace::gap_at(why, self.text_in(&call.scope, [Some(new), Some(old)], argument).edits().pop()))
            };
            self.version_moves(&call.scope) | moved().unwrap_or_default()
        })
    }

    /// Nearly every team passes credentials from the environment, so of a provider's configuration only edits count.
    pub(super) fn provider(&self, place: &Place<'e>) -> Trace {
        let name = place.config().map_or_else(|| prefix(place.resource_type()), |it| &it.provider_config_key);
        let shared = self.remembered(Node::Name(place.scope.id, ["provider ", name].concat(), Vec::new()), || {
            let calls = place.scope.outwards().filter_map(|scope| scope.call_place());
            let handed: Trace = calls.map(|call| self.text_in_both(&call, "providers")).collect();
            let defaults = TRAITS.merged(place.resource_type()).and_then(|merged| merged.defaults.first());
            let configurations = self.configurations(place).into_iter().flat_map(|it| {
                let names = self.argument_names(&it).into_iter().filter(|name| defaults.is_none_or(|it| it != name));
                names.map(|name| self.argument(&it, &[Step::Key(name.to_owned())])).collect::<Vec<_>>()
            });
            (handed | configurations.collect()).indirectly().without_gap() | self.provider_release(place)
        });
        shared | self.text_in_both(place, "provider").indirectly()
    }

    /// An edit of an argument of a block that both trees have.
    fn text_in_both(&self, place: &Place<'e>, argument: &str) -> Trace {
        let blocks = self.blocks(&place.scope, &place.address);
        if blocks.iter().any(Option::is_none) { Trace::default() } else { self.text_in(&place.scope, blocks, argument) }
    }

    /// The provider's default tags, or the one at `path`.
    pub(super) fn defaults(&self, place: &Place<'e>, merged: &Merged, path: &[Step]) -> Trace {
        let blocks = merged.defaults.iter().flat_map(|name| [Step::Index(0), Step::Key(name.clone())]).skip(1);
        let path: Vec<_> = blocks.chain(path.iter().cloned()).collect();
        let of = |it: Place<'e>| {
            self.remembered(Node::Name(it.scope.id, it.address.clone(), path.clone()), || self.argument(&it, &path))
        };
        self.configurations(place).into_iter().map(of).collect()
    }

    /// The provider block that a resource uses or, where the plan does not tell, each that it might.
    fn configurations(&self, place: &Place<'e>) -> Vec<Place<'e>> {
        if let Some((found, _)) = place.provider(self.plan) {
            return vec![found];
        }
        let kind = prefix(place.resource_type());
        let in_scope = |scope: &Rc<ModuleInstance<'e>>| {
            let addresses = self.modules(scope).into_iter().flatten().flat_map(|module| module.blocks.keys());
            let own = addresses.filter(|it| it.strip_prefix("provider.").is_some_and(|name| name.starts_with(kind)));
            own.map(|address| Place { scope: Rc::clone(scope), address: address.clone(), key: None })
                .collect::<Vec<_>>()
        };
        place.scope.outwards().flat_map(in_scope).collect()
    }

    pub(super) fn provider_release(&self, place: &Place<'e>) -> Trace {
        let kind = prefix(place.resource_type());
        let named = place.provider(self.plan).and_then(|(_, config)| config.full_name.as_deref()?.rsplit('/').next());
        self.release_of(named.unwrap_or(kind))
    }

    /// A gap where a provider's version may differ in the base.
    pub(super) fn release_of(&self, provider: &str) -> Trace {
        self.remembered(Node::Name(0, format!("release {provider}"), Vec::new()), || {
            let is_built_in = provider == "terraform";
            let is_unlocked = self.base.overlay.is_untracked(&self.base.root.join(LOCK_FILE));
            let [new, old] = [self.head, &self.base.source].map(|tree| tree.provider_version(provider));
            match (is_unlocked, new, old) {
                _ if is_built_in => Trace::default(),
                (true, ..) | (_, None, None) if self.constraints_differ() => Trace::gap(
                    "the pull request edits which provider versions are allowed, and no lock file is committed",
                ),
                (_, Some(new), Some(old)) if new != old => {
                    Trace::gap(format!("provider `{provider}` moves from {old} to {new}"))
                }
                _ if new == old => Trace::default(),
                _ => Trace::gap(format!("the base's version of provider `{provider}` is not known")),
            }
        })
    }

    fn constraints_differ(&self) -> bool {
        let required_providers = [Step::Key("required_providers".to_owned())];
        let [new, old] = [self.head, &self.base.source].map(|tree| {
            let mut modules: Vec<_> = tree.modules().collect();
            modules.sort_by_key(|(calls, _)| *calls);
            let mut required: Vec<_> = modules
                .iter()
                .flat_map(|(_, it)| Some(settings(Some(&it.module), &required_providers)).filter(|it| !it.is_empty()))
                .collect();
            required.dedup();
            required
        });
        new != old
    }

    /// The `moved`, `import` and `removed` blocks that name a resource in one tree alone.
    pub(super) fn moves(&self, resource: &ResourceChange, place: &Place<'e>) -> Trace {
        let in_scope = |scope: &Rc<ModuleInstance<'e>>| {
            let [new, old] = self.modules(scope).map(|module| module.map_or(&[][..], |it| &it.statements));
            if (new.is_empty() && old.is_empty()) || self.loaded(scope).iter().any(Option::is_none) {
                return Trace::default();
            }
            let addresses = [Some(&*resource.address), resource.previous_address.as_deref()].into_iter().flatten();
            let depth = scope.call.names.len();
            let own: Vec<_> =
                addresses.filter_map(Address::parse).map(|address| names_below(&address, depth)).collect();
            let names_it = |block: &&Block| {
                let ends = ["from", "to"].into_iter().filter_map(|end| block.value(end));
                ends.map(plain_names).any(|names| own.iter().any(|own| own.starts_with(&names)))
            };
            let added = new.iter().filter(names_it).filter(|block| !old.contains(block));
            let gone = old.iter().filter(names_it).filter(|block| !new.contains(block));
            let imported = new.iter().filter(names_it).filter(|block| block.kind == "import" && old.contains(block));
            let edit = |spans, block: &Block| self.edit_at(scope, spans, &block.kind);
            let edits =
                added.map(|it| edit([it.span.map(start), None], it)).chain(gone.map(|it| edit([None, it.span], it)));
            let inputs =
                imported.filter(|_| resource.change.importing.is_some() || resource.change.before.text() == "null");
            edits.chain(inputs.map(|it| self.import(scope, it))).collect()
        };
        place.scope.outwards().map(in_scope).collect::<Trace>().indirectly()
    }

    fn import(&self, scope: &Rc<ModuleInstance<'e>>, block: &Block) -> Trace {
        let inputs = ["id", "identity", "for_each"].map(|name| [Step::Key(name.to_owned())]);
        inputs.iter().map(|path| self.body(&Place::outside(scope), [Some(block); 2], path, "import")).collect()
    }
}

fn is_wrapper(file: &str) -> bool {
    let path = Path::new(file);
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_prose = name.ends_with(".md") || name == "codeowners" || name == LOCK_FILE;
    !is_prose
        && (path.iter().any(|folder| WRAPPER_FOLDERS.iter().any(|it| folder == *it))
            || WRAPPER_NAMES.iter().any(|start| name.starts_with(start))
            || WRAPPER_ENDINGS.iter().any(|ending| name.ends_with(ending)))
}

/// These parts of a module's `terraform` blocks.
fn settings<'m, 'p>(module: Option<&'m Module>, parts: &'p [Step]) -> Fragments<'m, 'p> {
    let blocks = || module.into_iter().flat_map(|module| &module.settings);
    parts.chunks(1).flat_map(|part| blocks().flat_map(move |block| fragments::of_block(Some(block), part))).collect()
}

fn prefix(resource_type: &str) -> &str {
    resource_type.split('_').next().unwrap_or_default()
}

fn source_of(call: &Block) -> Option<&str> {
    call.value("source")?.as_str()
}

/// Its version or its `ref`. The rest of an address can hold a password.
fn release(call: &Block) -> String {
    let reference = || source_of(call)?.split_once("ref=")?.1.split('&').next();
    let version = call.value("version").and_then(Expr::as_str).or_else(reference);
    version.map_or_else(|| "another source".to_owned(), |version| format!("`{version}`"))
}

/// An address's names inside the module that is `depth` calls deep, with no instance keys.
fn names_below(address: &Address, depth: usize) -> Vec<String> {
    let calls = address.calls().skip(depth).flat_map(|name| ["module", name]);
    calls.chain([address.resource_type.as_str(), &address.name]).map(str::to_owned).collect()
}

/// The same for a reference. What cannot be read has no names, and so stands for every address.
fn plain_names(reference: &Expr) -> Vec<String> {
    let Expr::Reference(root, accesses) = reference else { return Vec::new() };
    let mut rest =
        accesses.iter().map(|access| if let Access::Key(key) = access { key.as_str() } else { None }).peekable();
    let mut names = vec![root.clone()];
    while let Some(Some(name)) = rest.next() {
        names.push(name.to_owned());
        if names[names.len() - 2] != "module" {
            break;
        }
        // A quoted instance key reads like a name, so the call then stands for all that is in it.
        match rest.next().and_then(|next| next.or_else(|| rest.next()?)) {
            Some(next) if next == "module" || (next.contains('_') && rest.len() == 1) => names.push(next.to_owned()),
            _ => break,
        }
    }
    names
}
