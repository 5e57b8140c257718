//! Which features a server with default settings has.

use crate::KubeVersion;

/// The feature gates that decide whether a field is kept or a value is allowed, by their names in Kubernetes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Gate {
    AtomicWriteVolumeUserFields,
    ClusterTrustBundleProjection,
    ContainerRestartRules,
    ContainerStopSignals,
    CoordinatedLeaderElection,
    CrossNamespaceVolumeDataSource,
    DRAConsumableCapacity,
    DRADerivedAttributes,
    DRAExtendedResource,
    DynamicResourceAllocation,
    EmptyDirVolumeMode,
    EnvFiles,
    EvictionRequestAPI,
    GRPCContainerProbeTLS,
    GenericWorkload,
    H2CContainerProbe,
    HPAConfigurableTolerance,
    HPAGeneration,
    HPAScaleToZero,
    HostnameOverride,
    ImageVolume,
    InPlacePodVerticalScaling,
    InPlacePodVerticalScalingSchedulerPreemption,
    MaxUnavailableStatefulSet,
    MutableCSINodeAllocatableCount,
    PodCertificateRequest,
    PodLevelResources,
    PreferSameTrafficDistribution,
    ProcMountType,
    RelaxedServiceNameValidation,
    RestartAllContainersOnContainerExits,
    SELinuxChangePolicy,
    SELinuxMount,
    StatefulSetRecreateStrategy,
    StrictIPCIDRValidation,
    SupplementalGroupsPolicy,
    TaintTolerationComparisonOperators,
    UserNamespacesSupport,
    VolumeAttributesClass,
    VolumeBindMountOptions,
    VolumeLimitScaling,
    WorkloadWithJob,
}

impl Gate {
    /// Whether the gate is on by default in `version`.
    pub(crate) fn is_on(self, version: KubeVersion) -> bool {
        let since = match self {
            Gate::InPlacePodVerticalScaling
            | Gate::ProcMountType
            | Gate::SELinuxChangePolicy
            | Gate::SupplementalGroupsPolicy
            | Gate::UserNamespacesSupport => 33,
            Gate::DynamicResourceAllocation
            | Gate::PodLevelResources
            | Gate::PreferSameTrafficDistribution
            | Gate::VolumeAttributesClass => 34,
            Gate::ContainerRestartRules
            | Gate::EnvFiles
            | Gate::HPAConfigurableTolerance
            | Gate::HostnameOverride
            | Gate::ImageVolume
            | Gate::MutableCSINodeAllocatableCount => 35,
            Gate::DRAConsumableCapacity
            | Gate::DRAExtendedResource
            | Gate::RelaxedServiceNameValidation
            | Gate::RestartAllContainersOnContainerExits
            | Gate::StrictIPCIDRValidation => 36,
            Gate::ClusterTrustBundleProjection
            | Gate::HPAGeneration
            | Gate::HPAScaleToZero
            | Gate::MaxUnavailableStatefulSet
            | Gate::PodCertificateRequest
            | Gate::SELinuxMount
            | Gate::VolumeLimitScaling => 37,
            _ => return false,
        };
        version.minor() >= since
    }
}
