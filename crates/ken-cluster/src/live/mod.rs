//! Compares objects with those in a cluster, through dry runs. It writes nothing.
//!
//! The old side of an object is the live one, and the new side is what the server answers to a dry run of applying
//! it. So both have the same defaults, and the same fields of other controllers. Where the server gives no answer,
//! the manifest is compared with the part of the live object that was applied.
//!
//! | File | What it answers |
//! |---|---|
//! | `discovery`, `lookup` | Where is an object, and what is there now? |
//! | `owner`, `prune`, `contents` | Which KCLRun or Kustomization applies it, and what would that delete? |
//! | `trial`, `write` | What would applying it do, and which write shows that? |
//! | `refusal` | Why does the server refuse it, and what of that may be told? |
//! | `origins`, `spelling` | Which line set a field of the server's answer, and how did it write that? |

mod contents;
mod discovery;
mod lookup;
mod origins;
mod owner;
mod prune;
mod refusal;
mod spelling;
mod trial;
mod write;

use std::cell::OnceCell;

use futures_util::{StreamExt, stream};
use ken_object::flux::KCL;
use ken_object::{Object, Secrets};
use ken_review::Objects;
use ken_review::live::remove_bookkeeping;
use ken_source::Diagnostic;
use serde_json::Value as Json;

use self::discovery::Discovery;
use self::lookup::Located;
pub use self::owner::OwnerName;
use self::owner::{Owner, Owners};
use self::trial::{Gap, Outcome, Trials};
use crate::codes::{CANNOT_READ_CLUSTER, NOT_COMPARED};
use crate::proxy::Proxy;
use crate::{Kubectl, Result, Target};

/// How many requests are under way at one time.
const AT_ONCE: usize = 8;
/// The most objects that a message names. The rest are counted.
const MOST_NAMED: usize = 5;
/// What a Kustomization does to its folder's build, besides `commonMetadata` and `postBuild`.
const TRANSFORMS: [&str; 6] =
    ["components", "images", "namePrefix", "nameSuffix", "patches", "targetNamespace"];

/// What the user has said of how the objects reach the cluster. ken finds out the rest.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    /// Where the objects go that name no namespace.
    pub namespace: Option<String>,
    /// The owner that applies these objects, and no others.
    pub owner: Option<OwnerName>,
}

/// The two sides of a diff with a cluster.
pub struct Compared {
    /// The objects as they are, and as they would be. What an owner would prune is only in the first.
    pub sides: [Objects; 2],
    /// Warnings of what could not be found out.
    pub warnings: Vec<Diagnostic>,
    /// What the sides do not show.
    pub notes: Vec<String>,
}

/// Compares `new` with the cluster. It is an error if the cluster would refuse an object for any reason but a field
/// that cannot change. `progress` hears how far the work is.
pub fn compare(
    target: Target,
    delivery: &Delivery,
    new: Objects,
    progress: &dyn Fn(&str),
) -> std::result::Result<Compared, Vec<Diagnostic>> {
    let connect_and_compare = || -> Result<_> {
        let kubectl = Kubectl::connect(target)?;
        let proxy = Proxy::start(&kubectl)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| {
            Diagnostic::error(CANNOT_READ_CLUSTER, format!("cannot reach the cluster: {error}"))
        })?;
        runtime.block_on(async {
            let discovery = Discovery::new(&proxy).await?;
            let session = Session {
                kubectl: &kubectl,
                proxy: &proxy,
                discovery,
                progress,
                warnings: Vec::new(),
                notes: Vec::new(),
            };
            session.compare(delivery, new).await
        })
    };
    connect_and_compare().unwrap_or_else(|fault| Err(vec![*fault]))
}

/// One comparison under way.
struct Session<'a> {
    kubectl: &'a Kubectl,
    proxy: &'a Proxy,
    discovery: Discovery<'a>,
    progress: &'a dyn Fn(&str),
    warnings: Vec<Diagnostic>,
    notes: Vec<String>,
}

impl Session<'_> {
    /// Runs the comparison. The outer error means that the cluster cannot be read, and the inner ones are its
    /// refusals.
    async fn compare(
        mut self,
        delivery: &Delivery,
        mut new: Objects,
    ) -> Result<std::result::Result<Compared, Vec<Diagnostic>>> {
        let named = match &delivery.owner {
            Some(name) => Some(self.named_owner(name).await?),
            None => None,
        };
        let namespace = delivery.namespace.as_deref().or(named.as_ref().and_then(Owner::default_namespace));
        new.items.iter().for_each(|object| _ = new.schemas.add_definition(&object.data));
        let all = self.locate(std::mem::take(&mut new.items), namespace, &new.schemas).await?;
        let owners = self.owners(&all, delivery.owner.as_ref()).await?;

        let mut old = Objects { schemas: new.schemas.clone(), ..Objects::default() };
        for definition in self.definitions(&all, &new.schemas).await? {
            old.schemas.add_definition(&definition);
        }
        new.schemas = old.schemas.clone();
        all.iter().for_each(|located| _ = new.schemas.add_definition(&located.object.data));

        let outcomes = self.try_all(&all, &owners, &new).await?;
        self.tell_of_gaps(&all, &outcomes);
        self.tell_of_owners(&all, &owners).await?;
        let mut refusals = Vec::new();
        for outcome in outcomes {
            match outcome {
                Outcome::Compared { old: before, new: after, .. } => {
                    old.items.extend(before.map(Object::without_origins));
                    new.items.push(*after);
                }
                Outcome::LeftAlone => {}
                Outcome::Refused(faults) => refusals.extend(faults),
            }
        }
        if !refusals.is_empty() {
            return Ok(Err(refusals));
        }
        for owner in &owners.all {
            for mut doomed in self.pruned(owner, &all).await? {
                remove_bookkeeping(&mut doomed, &Json::Null);
                old.items.push(Object::without_origins(doomed));
            }
        }
        Ok(Ok(Compared { sides: [old, new], warnings: self.warnings, notes: self.notes }))
    }

    async fn try_all(&self, all: &[Located], owners: &Owners, new: &Objects) -> Result<Vec<Outcome>> {
        let gather = || {
            let live: Vec<_> =
                all.iter().filter_map(|located| located.live.clone()).map(Object::without_origins).collect();
            Secrets::of(all.iter().map(|located| &located.object).chain(&live).chain(&new.secret_inputs))
        };
        let gathered = OnceCell::new();
        let secrets = || gathered.get_or_init(gather);
        let trials = Trials { proxy: self.proxy, all, owners, schemas: &new.schemas, secrets: &secrets };
        each("trying the objects", self.progress, all.iter().map(|located| trials.run(located))).await
    }

    /// Reports the objects that had no dry run.
    fn tell_of_gaps(&mut self, all: &[Located], outcomes: &[Outcome]) {
        let those = |is_meant: &dyn Fn(&Outcome) -> bool| {
            let meant = all.iter().zip(outcomes).filter(|(_, outcome)| is_meant(outcome));
            Some(some_of(meant.map(|(located, _)| located.object.identity().title())))
                .filter(|titles| !titles.is_empty())
        };
        let with = |wanted: Gap| {
            those(&|outcome| matches!(outcome, Outcome::Compared { gap, .. } if *gap == Some(wanted)))
        };
        if let Some(titles) = with(Gap::Waits) {
            self.notes.push(format!(
                "ken has judged {titles} by itself, since the cluster cannot until the change is applied"
            ));
        }
        if let Some(titles) = those(&|outcome| matches!(outcome, Outcome::LeftAlone)) {
            self.notes.push(format!("a label or an annotation keeps Flux from applying {titles}"));
        }
        if let Some(titles) = with(Gap::Encrypted) {
            self.notes.push(format!("only the keys of what is encrypted are compared, in {titles}"));
        }
        if let Some(titles) = with(Gap::Variables) {
            let message = format!("the fields with a variable of `postBuild` are not compared, in {titles}");
            self.warnings.push(Diagnostic::warning(NOT_COMPARED, message));
        }
    }

    /// Says where an owner may do more than the sides show.
    async fn tell_of_owners(&mut self, all: &[Located], owners: &Owners) -> Result<()> {
        for owner in owners.all.iter().filter(|owner| !owner.is_on_new_side) {
            let transforms: Vec<_> =
                TRANSFORMS.into_iter().filter(|key| !owner.spec[key].is_null()).collect();
            if owner.name.controller != KCL && !transforms.is_empty() {
                let message = format!(
                    "{} is not on the new side, so its `{}` were left out",
                    owner.name,
                    transforms.join("`, `")
                );
                self.warnings.push(
                    Diagnostic::warning(NOT_COMPARED, message)
                        .hint("compare the folder that holds the Kustomization"),
                );
            }
        }
        let is_all_new = owners.all.is_empty() && all.iter().all(|located| located.live.is_none());
        if is_all_new && self.discovery.find(&format!("{}/", KCL.group), KCL.kind).await?.is_some() {
            let note = "no object is in the cluster yet, so none names its owner: to see what one would prune, pass --owner";
            self.notes.push(note.to_owned());
        }
        Ok(())
    }
}

/// The results of all `work`, in order, with a few requests under way at a time. The first error ends it.
async fn each<T>(
    doing: &str,
    progress: &dyn Fn(&str),
    work: impl ExactSizeIterator<Item = impl Future<Output = Result<T>>>,
) -> Result<Vec<T>> {
    let total = work.len();
    let mut under_way = stream::iter(work).buffered(AT_ONCE);
    let mut results = Vec::new();
    while let Some(result) = under_way.next().await {
        results.push(result?);
        progress(&format!("{doing}: {} of {total}", results.len()));
    }
    Ok(results)
}

/// The first few of `titles`, and how many more there are.
fn some_of(mut titles: impl Iterator<Item = String>) -> String {
    let named = titles.by_ref().take(MOST_NAMED).collect::<Vec<_>>().join(", ");
    match titles.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
