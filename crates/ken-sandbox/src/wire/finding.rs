//! The result of a test or an invariant on its way to the host.

use ken::SourceMap;
use ken_test::{Finding, Verdict};
use serde::{Deserialize, Serialize};

use super::PackedFaults;

/// What came of a [`Check`](super::Check).
#[derive(Serialize, Deserialize)]
pub struct PackedFinding {
    #[serde(with = "VerdictShape")]
    verdict: Verdict,
    faults: PackedFaults,
    detail: String,
    printed: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Verdict")]
enum VerdictShape {
    Pass,
    Fail,
    Error,
}

impl PackedFinding {
    pub fn pack(finding: Finding, sources: &SourceMap) -> postcard::Result<PackedFinding> {
        let Finding { verdict, diagnostics, detail, printed, .. } = finding;
        Ok(PackedFinding { verdict, faults: PackedFaults::pack(&diagnostics, sources)?, detail, printed })
    }

    pub fn unpack(self, sources: &SourceMap) -> Option<Finding> {
        let PackedFinding { verdict, faults, detail, printed } = self;
        Some(Finding { verdict, diagnostics: faults.unpack(sources)?, detail, printed, ..Finding::default() })
    }
}
