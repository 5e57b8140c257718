//! Collects faults by the address of the value at fault, and works out their paths only at the end. A valid
//! object therefore pays nothing for paths.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::{Fault, KubeVersion, Report, Unchecked, codes, metadata};
use ken_object::Blame;
use ken_source::{FieldPath, Step};

pub(crate) enum Finding {
    /// The value does not have its type, so rule faults at or below it are dropped.
    Unreadable(Fault),
    /// The value is not in OpenAPI's enum. This counts only where the server checks the value.
    Unlisted(Fault),
    /// The key is unknown.
    Misplaced(Fault),
    /// An apply cannot merge this item of a list. A create merges nothing.
    Unmergeable(Fault),
    /// The item repeats another in a list for which the server's rules refuse that too.
    Repeated(Fault),
    BrokenRule(Fault),
    /// The server takes the value, and warns of it.
    Warning(Fault),
    Unchecked(Unchecked),
    /// The server applies no rules to the value or its parts.
    Ignored,
}

pub(crate) struct Findings {
    pub(crate) version: KubeVersion,
    by_address: RefCell<FxHashMap<*const Value, Vec<Finding>>>,
}

/// What a value inherits from the findings on the values above it.
#[derive(Clone, Copy, Default)]
struct Inherited {
    unreadable: bool,
    ignored: bool,
    /// The object is sent as a create, and not as an apply.
    created: bool,
}

impl Findings {
    pub(crate) fn new(version: KubeVersion) -> Findings {
        Findings { version, by_address: RefCell::default() }
    }

    /// Records a finding. Its path is relative to `place`.
    #[cold]
    pub(crate) fn add(&self, place: &Value, finding: Finding) {
        self.by_address.borrow_mut().entry(place).or_default().push(finding);
    }

    /// Adds the findings to `report` in the order of the document. `root` is at `base`.
    pub(crate) fn finish(self, root: &Value, base: &FieldPath, report: &mut Report) {
        let mut pending = self.by_address.into_inner();
        if pending.values().flatten().all(|finding| matches!(finding, Finding::Ignored)) {
            return;
        }
        let mut faults = Vec::new();
        let mut path = base.clone();
        let of_root = Inherited { created: metadata::is_created(root), ..Inherited::default() };
        let mut stack = vec![(root, path.0.len(), None, of_root)];
        while !pending.is_empty()
            && let Some((value, depth, step, mut inherited)) = stack.pop()
        {
            path.0.truncate(depth);
            path.0.extend(step);
            if let Some(findings) = pending.remove(&std::ptr::from_ref(value)) {
                settle(findings, &path, &mut inherited, &mut faults, report);
            }
            let depth = path.0.len();
            let child = |step: Step, value| (value, depth, Some(step), inherited);
            match value {
                Value::Array(items) => {
                    stack.extend(
                        items.iter().enumerate().rev().map(|(index, item)| child(index.into(), item)),
                    );
                }
                Value::Object(map) => {
                    stack.extend(map.iter().rev().map(|(key, item)| child(key.as_str().into(), item)));
                }
                _ => {}
            }
        }
        report.faults.extend(without_echoes(faults));
    }
}

fn settle(
    findings: Vec<Finding>,
    path: &FieldPath,
    inherited: &mut Inherited,
    faults: &mut Vec<Fault>,
    report: &mut Report,
) {
    let absolute = |relative: FieldPath| FieldPath([path.0.clone(), relative.0].concat());
    inherited.ignored |= findings.iter().any(|finding| matches!(finding, Finding::Ignored));
    inherited.unreadable |= findings.iter().any(|finding| matches!(finding, Finding::Unreadable(_)));
    let is_unlisted =
        !inherited.ignored && findings.iter().any(|finding| matches!(finding, Finding::Unlisted(_)));
    let has_fault = findings.iter().any(|finding| match finding {
        Finding::BrokenRule(fault) => fault.path.is_root(),
        Finding::Unmergeable(_) => !inherited.created,
        _ => false,
    });
    for finding in findings {
        let fault = match finding {
            Finding::Unreadable(fault) | Finding::Misplaced(fault) => fault,
            Finding::Unmergeable(fault) if !inherited.created => fault,
            Finding::Repeated(fault) if !(inherited.created && inherited.ignored) => fault,
            Finding::Unlisted(fault) if is_unlisted => fault,
            Finding::BrokenRule(fault) if fault.blame == Blame::Key && fault.code == codes::INVALID_NAME => {
                fault
            }
            Finding::BrokenRule(fault) if !inherited.unreadable && !is_unlisted => fault,
            Finding::Unchecked(note) => {
                report.unchecked.push(Unchecked { path: absolute(note.path), ..note });
                continue;
            }
            Finding::Warning(warning) if !inherited.unreadable && !has_fault => {
                report.warnings.push(Fault { path: absolute(warning.path), ..warning });
                continue;
            }
            _ => continue,
        };
        faults.push(Fault { path: absolute(fault.path), ..fault });
    }
}

/// Leaves one fault for each mistake: a misspelt field is not also missing, and equal faults appear once.
pub(crate) fn without_echoes(mut faults: Vec<Fault>) -> Vec<Fault> {
    let mut said = FxHashSet::default();
    for fault in faults.iter().filter(|fault| fault.code == codes::UNKNOWN_FIELD) {
        if let (Some(meant), Some((_, parent))) = (&fault.suggestion, fault.path.0.split_last()) {
            said.insert((FieldPath(parent.to_vec()).join(meant.as_str()), codes::MISSING_FIELD));
        }
    }
    faults.retain(|fault| said.insert((fault.path.clone(), fault.code)));
    faults
}
