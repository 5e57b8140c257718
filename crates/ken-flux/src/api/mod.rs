//! The KCLRun API, and the names under which the controller owns objects. They are those of
//! flux-kcl-controller, so that either controller can carry on from the other.

mod inventory;
mod kind;
pub mod rollout;
mod run;
mod status;

use ken_object::flux::KCL;

pub use inventory::{Inventory, Target};
pub use kind::Kind;
pub use run::{
    ArgumentsReference, Decryption, HealthCheckExprs, Key, Reference, Run, SecretKey, parse_duration,
};
pub use status::{Condition, Status, timestamp};

pub const GROUP: &str = KCL.group;
pub const VERSION: &str = "v1alpha1";
pub const API_VERSION: &str = "krm.kcl.dev.fluxcd/v1alpha1";
pub const KIND: &str = KCL.kind;

pub const FINALIZER: &str = "finalizers.krm.kcl.dev.fluxcd";
pub const FIELD_MANAGER: &str = KCL.field_manager;
pub const STATUS_MANAGER: &str = "gotk-flux-kcl-controller";
pub const NAME_LABEL: &str = KCL.name_label;
pub const NAMESPACE_LABEL: &str = KCL.namespace_label;

pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";
pub const APPROVE_PRUNE: &str = "krm.kcl.dev.fluxcd/approve-prune";

/// The reasons of conditions and Events.
pub mod reason {
    pub const ACCESS_DENIED: &str = "AccessDenied";
    pub const APPLY_FAILED: &str = "ApplyFailed";
    pub const ARTIFACT_FAILED: &str = "ArtifactFailed";
    pub const COMPILE_FAILED: &str = "CompileFailed";
    pub const COMPILE_WARNED: &str = "CompileWarned";
    pub const DECRYPTION_FAILED: &str = "DecryptionFailed";
    pub const DEPENDENCY_NOT_READY: &str = "DependencyNotReady";
    pub const HEALTH_CHECK_FAILED: &str = "HealthCheckFailed";
    pub const INVALID_CEL_EXPRESSION: &str = "InvalidCELExpression";
    pub const OWNERSHIP_CONFLICT: &str = "OwnershipConflict";
    pub const PLAIN_SECRET: &str = "PlainSecret";
    pub const PROGRESSING: &str = "Progressing";
    pub const PROGRESSING_WITH_RETRY: &str = "ProgressingWithRetry";
    pub const PRUNE_FAILED: &str = "PruneFailed";
    pub const PRUNE_NOT_APPROVED: &str = "PruneNotApproved";
    pub const RECONCILIATION_FAILED: &str = "ReconciliationFailed";
    pub const RECONCILIATION_SUCCEEDED: &str = "ReconciliationSucceeded";
    pub const REPORTED: &str = "Reported";
    pub const ROLLBACK_FAILED: &str = "RollbackFailed";
    pub const ROLLED_BACK: &str = "RolledBack";
    pub const ROLLING_OUT: &str = "RollingOut";
    pub const ROLLOUT_AWAITS_APPROVAL: &str = "RolloutAwaitsApproval";
    pub const ROLLOUT_FAILED: &str = "RolloutFailed";
    pub const ROLLOUT_HALTED: &str = "RolloutHalted";
    pub const STORAGE_OPERATION_FAILED: &str = "StorageOperationFailed";
    pub const SUCCEEDED: &str = "Succeeded";
}
