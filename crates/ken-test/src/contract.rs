//! Reads `contract.yaml`, and sets the tests that name its promises beside them.

use std::collections::BTreeMap;

use ken_policy::form::Form;
use ken_review::contract::{Contract, Evidence, Promise, Status, Target};
use ken_source::{Diagnostic, SourceFile, SourceMap};
use ken_yaml::Node;

use crate::{Check, Finding, Result, codes};

/// The name of a contract's file.
pub const FILE: &str = "contract.yaml";

const STATUSES: [(&str, Status); 3] =
    [("met", Status::Met), ("partial", Status::Partial), ("unmet", Status::Unmet)];
const TARGETS: [(&str, Target); 3] =
    [("keep", Target::Keep), ("commit", Target::Commit), ("drop", Target::Drop)];

/// Reads a contract. No two of its promises may share an id.
pub fn read(file: &SourceFile) -> Result<Contract> {
    let form = Form { file, code: codes::BAD_CONTRACT };
    let document = form.document(&["guarantees", "invariants", "nonGuarantees", "notValidatedLocally"])?;
    let promises = |key, read: fn(Form, &Node) -> Result<Promise>| {
        form.list(&document, key)?.iter().map(|node| read(form, node)).collect::<Result<Vec<_>>>()
    };
    let sentences =
        |key| form.list(&document, key)?.iter().map(|node| sentence(form, node)).collect::<Result<_>>();
    let contract = Contract {
        file: file.name().to_owned(),
        guarantees: promises("guarantees", guarantee)?,
        invariants: promises("invariants", sentence_or_named)?,
        non_guarantees: sentences("nonGuarantees")?,
        not_validated_locally: promises("notValidatedLocally", sentence_or_named)?,
    };
    let mut seen = BTreeMap::new();
    let all = contract.promises().chain(&contract.not_validated_locally);
    for promise in all.filter(|promise| !promise.id.is_empty()) {
        if let Some(first) = seen.insert(&promise.id, promise.span) {
            return Err(form.repeated(format!("the id `{}`", promise.id), promise.span, first));
        }
    }
    Ok(contract)
}

fn guarantee(form: Form, node: &Node) -> Result<Promise> {
    form.map(node, &["id", "statement", "status", "target"])?;
    let standing = (form.choice(node, "status", STATUSES)?, form.choice(node, "target", TARGETS)?);
    Ok(Promise { standing: Some(standing), ..named(form, node)? })
}

fn sentence_or_named(form: Form, node: &Node) -> Result<Promise> {
    if node.get("id").or(node.get("statement")).is_some() {
        return form.map(node, &["id", "statement"]).and_then(|()| named(form, node));
    }
    let statement = sentence(form, node)?;
    Ok(Promise { id: String::new(), statement, standing: None, span: node.span, tests: Vec::new() })
}

fn named(form: Form, node: &Node) -> Result<Promise> {
    let id = form.required(node, "id")?;
    let statement = sentence(form, form.required(node, "statement")?)?;
    Ok(Promise { id: form.word(id)?, statement, standing: None, span: id.span, tests: Vec::new() })
}

fn sentence(form: Form, node: &Node) -> Result<String> {
    Ok(form.text(node)?.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The errors of a check that names an id which `contract`, the one that covers it, does not have.
pub fn unknown_claims(check: &Check, contract: Option<&Contract>) -> Vec<Diagnostic> {
    let ids = || contract.into_iter().flat_map(Contract::promises).map(|promise| promise.id.as_str());
    let unknown = check.claims.iter().filter(|claim| ids().all(|id| id != claim.id));
    let errors = unknown.map(|claim| {
        let (place, hint) = match contract {
            Some(contract) if contract.not_validated_locally.iter().any(|promise| promise.id == claim.id) => {
                ("which is not validated locally".to_owned(), "if this test shows it, make it a guarantee")
            }
            Some(contract) => {
                (format!("which is not in {}", contract.file), "add it there, or correct the id")
            }
            None => (format!("but no {FILE} covers it"), "add one in this folder, or above it in the module"),
        };
        Diagnostic::error(codes::UNKNOWN_GUARANTEE, format!("{} names `{}`, {place}", check.name, claim.id))
            .at(claim.span, "")
            .suggest(&claim.id, ids())
            .hint(hint)
    });
    errors.collect()
}

/// Adds the result of `check` to each promise that it names.
pub fn add_evidence(contract: &mut Contract, check: &Check, sources: &SourceMap) {
    let promises = contract.guarantees.iter_mut().chain(&mut contract.invariants);
    for promise in promises.filter(|promise| check.claims.iter().any(|claim| claim.id == promise.id)) {
        let place = sources.locate(check.span.start).map(|place| format!("{}:{}", place.file, place.line));
        let passed = check.finding.as_ref().map(Finding::passed);
        let culprits = check.finding.as_ref().map(culprits).unwrap_or_default();
        promise.tests.push(Evidence {
            name: check.name.clone(),
            place: place.unwrap_or_default(),
            passed,
            culprits,
            observation: None,
        });
    }
}

fn culprits(finding: &Finding) -> Vec<String> {
    let broken = finding.diagnostics.iter().filter(|fault| fault.code == codes::INVARIANT_BROKEN);
    // A rule without its own message is reported by its source code, which does not belong in a report for every
    // reader.
    let told = broken.filter_map(|fault| fault.message.split("assertion failed:").next());
    let told = told.map(|text| text.trim_end_matches([':', ' '])).filter(|text| !text.is_empty());
    let mut culprits: Vec<_> = told.map(str::to_owned).collect();
    if !culprits.is_empty() && !finding.detail.is_empty() {
        culprits.push("and further objects".to_owned());
    }
    culprits
}

/// An error for each guarantee that claims to be met with no test.
pub fn unproven(contract: &Contract) -> impl Iterator<Item = Diagnostic> {
    contract.guarantees.iter().filter(|promise| promise.is_unproven()).map(|Promise { id, span, .. }| {
        Diagnostic::error(codes::UNPROVEN_GUARANTEE, format!("`{id}` claims to be met, but no test holds it"))
            .at(*span, "")
            .hint(format!(
                "write `Holds: {id}` in a test's docstring or `holds: [{id}]` in a case, or change its status"
            ))
    })
}
