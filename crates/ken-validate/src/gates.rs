use crate::KubeVersion;

/// The feature gates that decide whether a field is kept, by their names in Kubernetes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Gate {
    ClusterTrustBundleProjection,
    ContainerRestartRules,
    ContainerStopSignals,
    CoordinatedLeaderElection,
    CrossNamespaceVolumeDataSource,
    DRAConsumableCapacity,
    DRAExtendedResource,
    DynamicResourceAllocation,
    EnvFiles,
    HPAConfigurableTolerance,
    HostnameOverride,
    ImageVolume,
    InPlacePodVerticalScaling,
    MaxUnavailableStatefulSet,
    MutableCSINodeAllocatableCount,
    PodCertificateRequest,
    PodLevelResources,
    PreferSameTrafficDistribution,
    ProcMountType,
    SELinuxChangePolicy,
    SupplementalGroupsPolicy,
    UserNamespacesSupport,
    VolumeAttributesClass,
}

impl Gate {
    /// Whether a server with default settings has it on.
    pub(crate) fn is_on(self, version: KubeVersion) -> bool {
        match self {
            Gate::InPlacePodVerticalScaling
            | Gate::ProcMountType
            | Gate::SELinuxChangePolicy
            | Gate::SupplementalGroupsPolicy
            | Gate::UserNamespacesSupport => version.minor() >= 33,
            Gate::DynamicResourceAllocation
            | Gate::PodLevelResources
            | Gate::PreferSameTrafficDistribution
            | Gate::VolumeAttributesClass => version.minor() >= 34,
            _ => false,
        }
    }
}
